"""Multidirected edges by MBANG (Liu, Robeva and Wang 2021): which errors share one cause."""

import warnings
from collections.abc import Sequence
from functools import cache
from itertools import combinations

from scipy.special import chdtrc

from symid.errors import SymidWarning
from symid.linear.discovery.problem import Problem
from symid.linear.discovery.working_errors import WorkingError
from symid.progress import tracked
from symid.tables.tally import Array

LARGEST_EDGE = 6
SHARED_SETS = 1_000  # of one size that are tested


def shared_causes(
    problem: Problem, errors: Sequence[WorkingError], pairs: Sequence[tuple[int, ...]]
) -> list[tuple[int, ...]]:
    """Return the maximal shared sets: with shared subsets, and a cumulant that is not 0."""
    maximal: list[tuple[int, ...]] = []
    shared = list(pairs)
    for size in range(3, LARGEST_EDGE + 1):
        known = set(shared)
        candidates = [
            (*part, v)
            for part in shared
            for v in range(part[-1] + 1, problem.size)
            if known.issuperset(combinations((*part, v), size - 1))
        ]
        if len(candidates) > SHARED_SETS:
            problem_text = f"Too many sets of {size} errors may share a cause, so none was tested."
            warnings.warn(problem_text, SymidWarning, stacklevel=2)
            break
        larger = [
            group
            for group in tracked(candidates, "Merging hidden causes", len(candidates))
            if _p_value(problem, [errors[v] for v in group]) < problem.alpha / len(candidates)
        ]
        covered = {part for group in larger for part in combinations(group, size - 1)}
        maximal += [part for part in shared if part not in covered]
        shared = larger
    return maximal + shared


def _p_value(problem: Problem, group: list[WorkingError]) -> float:
    """Test the joint cumulant, and for symmetric causes those that repeat one member."""
    sample = problem.sample

    @cache
    def product(members: tuple[int, ...]) -> Array:
        values: Array = group[members[0]].values
        return values * product(members[1:]) if members[1:] else values

    @cache
    def dual(members: tuple[int, ...]) -> Array:
        """Return y such that cum(z, members) = E[z y] for every z of mean 0."""
        result = product(members).copy()
        for inside, outside in _splits(members):
            result -= dual(inside) * product(outside).mean()
        return result

    def wald(members: tuple[int, ...]) -> float:
        """Return the squared cumulant over its variance."""
        influence = product(members).copy()
        for inside, outside in _splits(members):
            influence += product(inside) * partition_weight(outside)
        for at, member in enumerate(members):
            others = dual(members[:at] + members[at + 1 :])
            influence += group[member].drift(sample.x @ others / len(others))
        value = (group[members[0]].values * dual(members[1:])).mean()
        return float(sample.rows * value**2 / max(influence.var(), 1e-12))

    @cache
    def partition_weight(members: tuple[int, ...]) -> float:
        """Return the derivative of a cumulant by the moment of all its members but these."""
        rest = sum(product(a).mean() * partition_weight(b) for a, b in _splits(members))
        return float(-product(members).mean() - rest)

    everyone = tuple(range(len(group)))
    repeats = [tuple(sorted((*everyone, again))) for again in everyone if len(group) % 2]
    largest = max(map(wald, [everyone, *repeats]))
    return float(chdtrc(1, largest)) * (1 + len(repeats))


def _splits(members: tuple[int, ...]) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Return every way to part `members` into a first and a second group, neither empty."""
    return [
        (
            tuple(v for at, v in enumerate(members) if mask >> at & 1),
            tuple(v for at, v in enumerate(members) if not mask >> at & 1),
        )
        for mask in range(1, (1 << len(members)) - 1)
    ]

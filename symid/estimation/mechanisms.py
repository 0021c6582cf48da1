"""Structural models of a graph: a mechanism for each vertex, random or given."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from symid.errors import DataError
from symid.graph.mixed import MixedGraph
from symid.tables.tally import Array

# From the parents' columns, a generator and the number of rows, to the vertex's column.
Equation = Callable[[Mapping[str, Array], np.random.Generator, int], Array]


@dataclass(frozen=True)
class Additive:
    """A linear equation with normal noise or, with `levels`, a multinomial logistic one.

    `effects` has for each parent a row for each line: of a slope, or of a term for each level.
    """

    levels: int | None
    intercepts: Array
    effects: Mapping[str, Array]

    def lines(self, parents: Mapping[str, Array], rows: int) -> Array:
        """Return the linear predictors: one, or one for each level but the first."""
        lines = np.repeat(self.intercepts[:, None], rows, 1)
        for name, effect in self.effects.items():
            if parents[name].dtype.kind not in "biuf":
                raise DataError(f"{name!r} holds text, so its children need equations as well.")
            is_slope = effect.shape[1] == 1
            lines += effect * parents[name] if is_slope else effect.take(parents[name], 1)
        return lines

    def thresholds(self, parents: Mapping[str, Array], rows: int) -> Array:
        """Return the values of uniform noise above which each further level is taken."""
        lines = np.vstack([np.zeros(rows), self.lines(parents, rows)])
        totals = np.exp(lines - lines.max(0)).cumsum(0)
        return np.asarray(totals[:-1] / totals[-1])

    def __call__(self, parents: Mapping[str, Array], rng: np.random.Generator, rows: int) -> Array:
        if self.levels is None:
            return np.asarray(self.lines(parents, rows)[0] + rng.standard_normal(rows))
        return np.asarray((rng.random(rows) > self.thresholds(parents, rows)).sum(0))


class Model(NamedTuple):
    """Each vertex's parents and equation, causes first. A hidden `A<->B` stands for that edge."""

    parents: Mapping[str, tuple[str, ...]]
    equations: Mapping[str, Equation]

    def levels(self, name: str) -> int | None:
        """Return how many values a random discrete vertex takes, and otherwise None."""
        equation = self.equations[name]
        return equation.levels if isinstance(equation, Additive) else None

    def draw(self, name: str, values: Mapping[str, Array], rows: int, *seed: int) -> Array:
        """Return a vertex's column. One seed gives it the same noise in every world."""
        rng = np.random.default_rng([*seed, *name.encode(errors="backslashreplace")])
        parents = {parent: values[parent] for parent in self.parents[name]}
        try:
            column = np.asarray(self.equations[name](parents, rng, rows))
        except KeyError as error:
            raise DataError(
                f"The equation of {name!r} reads {error}, but its parents are {list(parents)}."
            ) from error
        if column.shape != (rows,):
            raise DataError(
                f"The equation of {name!r} must return {rows:,} values, not shape {column.shape}."
            )
        return column.astype(np.int64) if column.dtype == bool else column


def random_model(
    graph: MixedGraph,
    levels: Mapping[str, int],
    continuous: Collection[str],
    given: Mapping[str, Equation],
    seed: int,
) -> Model:
    """Return a model with the `given` equations, and random ones for all other vertices."""
    sizes: dict[str, int | None] = {}
    parents: dict[str, list[str]] = {}
    unlevelled = {*continuous, *given}
    for a, b in graph.bidirected:
        parents[f"{a}<->{b}"] = []
        sizes[f"{a}<->{b}"] = None if unlevelled & {a, b} else 2
    for name in graph.unprojected.names:
        parents[name], sizes[name] = [], None if name in unlevelled else levels.get(name, 2)
    for a, b in graph.directed:
        parents[b].append(a)
    for a, b in graph.bidirected:
        parents[a].append(f"{a}<->{b}")
        parents[b].append(f"{a}<->{b}")

    rng = np.random.default_rng(seed)
    equations: dict[str, Equation] = {}
    for name, causes in parents.items():
        lines = (sizes[name] or 2) - 1
        effects = {}
        for cause in causes:
            # Strong enough to confound, and scaled so that no chance comes close to 0 or 1.
            slopes = rng.choice([-1, 1], (lines, 1)) * rng.uniform(0.5, 1, (lines, 1))
            size = sizes[cause]
            scores = rng.permutation(np.linspace(-1, 1, size)) if size else np.ones(1)
            effects[cause] = slopes * scores / len(causes) ** 0.5
        intercepts = rng.uniform(-0.5, 0.5, lines) * (name in graph.unprojected.number)
        equations[name] = given.get(name) or Additive(sizes[name], intercepts, effects)
    return Model({name: tuple(causes) for name, causes in parents.items()}, equations)

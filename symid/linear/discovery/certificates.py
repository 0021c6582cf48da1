"""BANG's certificates: parents whose errors are independent of the error that they leave."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from graphlib import TopologicalSorter
from itertools import combinations, count
from math import comb

import numpy as np
from scipy.special import chdtrc, chdtri

from symid.linear.discovery.contrasts import cross_moments
from symid.linear.discovery.problem import FitTest, Parents, Problem, below
from symid.linear.discovery.working_errors import WorkingError, fit_error, independence
from symid.progress import tracked
from symid.tables.tally import Array

PARENT_SETS = 500  # of one size that are tried for one vertex, the most dependent first
_CACHED_ROWS = 5_000_000  # over all the errors that are kept for reuse

Errors = list[WorkingError]


def parents_of(errors: Errors) -> tuple[Parents, ...]:
    """Return each vertex's parents."""
    return tuple(error.parents for error in errors)


class Certifier:
    """Fits and tests on one sample, each made once."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.sample = problem, problem.sample
        self._fit = lru_cache(min(20 * problem.size, _CACHED_ROWS // self.sample.x.shape[1]))(
            self._numbered_error
        )
        self._numbers: dict[tuple[int, ...], int] = {}
        self._tests: dict[frozenset[int], FitTest] = {}

    def _numbered_error(self, v: int, causes: tuple[WorkingError, ...]) -> WorkingError:
        number = self._numbers.setdefault((v, *(c.number for c in causes)), len(self._numbers))
        return fit_error(self.sample, v, causes, number)

    def test(self, first: WorkingError, second: WorkingError) -> FitTest:
        """Return the test that two errors are independent."""
        key = frozenset((first.number, second.number))
        if key not in self._tests:
            self._tests[key] = independence(first, second, self.sample.rows)
        return self._tests[key]

    def dependent(self, first: WorkingError, second: WorkingError) -> bool:
        return self.test(first, second).p_value < self.problem.pair_level

    def settled(self, parents: Sequence[Parents]) -> Errors:
        """Return every vertex's error, less mere ancestors and parents no longer certified."""
        errors: dict[int, WorkingError] = {}
        for v in TopologicalSorter(dict(enumerate(parents))).static_order():
            errors[v] = self._pruned(v, [errors[u] for u in parents[v]])
        return [errors[v] for v in range(len(parents))]

    def _pruned(self, v: int, causes: Errors) -> WorkingError:
        while True:
            error = self._fit(v, tuple(causes))
            walds = (error.weights / error.se(self.sample.rows)) ** 2
            optional = np.flatnonzero(~self.problem.required[list(error.parents), v])
            if walds[optional].min(initial=np.inf) < self.problem.critical:
                del causes[optional[walds[optional].argmin()]]
            elif failed := [causes[at] for at in optional if self.dependent(causes[at], error)]:
                causes.remove(max(failed, key=lambda cause: self.test(cause, error).statistic))
            else:
                return error

    def grown(self, errors: Errors, allowed: Array) -> Errors:
        """Return the errors once no further parents can be certified.

        A certificate is an accepted null, so each round takes only the one that explains most.
        """
        visited = {parents_of(errors)}
        for _ in tracked(count(), "Certifying parents"):
            for parents in self._certified(errors, allowed):
                proposed = self.settled(parents)
                if parents_of(proposed) not in visited:
                    visited.add(parents_of(proposed))
                    errors = proposed
                    break
            else:
                break
        return errors

    def _certified(self, errors: Errors, allowed: Array) -> Iterator[list[Parents]]:
        """Yield the graphs that add certified parents to one vertex, the most telling first."""
        problem, graph = self.problem, parents_of(errors)
        moments = cross_moments(np.array([error.features for error in errors]))
        dependence = self.sample.rows * (moments**2).sum(axis=(1, 3))
        loadings = np.array([error.loadings for error in errors])
        pools = {}
        for v in np.flatnonzero(allowed.any(axis=0)).tolist():
            near = allowed[:, v] & (dependence[v] > chdtri(9, problem.alpha))
            near[[*graph[v], *below(graph, [v])]] = False
            pools[v] = [u for u in np.argsort(-dependence[v]).tolist() if near[u]]
        largest = max(map(len, pools.values()), default=0)
        for sizes in (range(1, 4), range(4, largest + 1)):
            options = [
                option
                for v, pool in pools.items()
                for size in sizes
                if size <= min(len(pool), problem.max_parents - len(graph[v]))
                for option in self._screened(errors[v], pool, size, moments, loadings)
            ]
            for *_, v, own in sorted(options):
                error = self._fit(v, tuple(errors[u] for u in own))
                if not any(self.dependent(errors[u], error) for u in own):
                    yield [*graph[:v], own, *graph[v + 1 :]]

    def _screened(
        self, error: WorkingError, pool: list[int], size: int, moments: Array, loadings: Array
    ) -> Iterator[tuple[float, float, int, Parents]]:
        """Yield (share of variance left, misfit, vertex, parents) for sets that pass a rough test.

        It needs no pass over the rows, and leaves few sets for the full test.
        """
        v, rows = error.vertex, self.sample.rows
        while comb(len(pool), size) > PARENT_SETS:
            pool = pool[:-1]
        sets = np.array([(*more, *error.parents) for more in combinations(pool, size)])
        systems = loadings[sets[:, :, None], 0, sets[:, None]] + 1e-12 * np.eye(sets.shape[1])
        inverse = np.linalg.inv(systems)
        weights = np.vecdot(inverse, loadings[sets, 0, v][:, None])
        remainder = np.zeros((len(sets), len(loadings)))
        remainder[:, v], remainder[np.arange(len(sets))[:, None], sets] = 1, -weights
        variances = np.vecdot(remainder @ self.sample.correlation, remainder)
        instruments = moments[sets[:, :, None], 0, sets[:, None], 0]
        weight_variances = np.vecdot(inverse @ instruments, inverse) * variances[:, None] / rows
        needed = (weights**2 > self.problem.critical * weight_variances)[:, :size].all(axis=1)
        leaks = np.vecdot(loadings[sets, 1:], remainder[:, None, None])
        misfits = rows * (leaks**2).sum(axis=2).max(axis=1) / variances
        # Halved, since the noise in the instruments' own weights is ignored here.
        passed = needed & (chdtrc(2, misfits / 2) > self.problem.pair_level)
        for at in np.flatnonzero(passed):
            # Rounded, since an edge and its reverse leave equal shares.
            share = round(variances[at] / error.spread**2, 9)
            yield share, misfits[at], v, tuple(sorted(sets[at].tolist()))

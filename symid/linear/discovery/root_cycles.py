"""The moment method for disjoint cycles (Drton, Garrote-López, Nikov and Robeva).

A root vertex or root cycle is a set with no parent outside it: the other variables'
residuals on it are independent of it. Each is found, given weights, and regressed out.
"""

from itertools import count, permutations
from math import comb

import numpy as np
from scipy.special import chdtrc

from symid.linear.discovery.contrasts import Features, cross_moments, features, unit
from symid.linear.discovery.problem import Problem
from symid.progress import tracked
from symid.tables.tally import Array

LONGEST_CYCLE = 8
_BEAM = 20  # sets of each size that are grown further
_TESTED = 5  # and that are tested in full


def cycles_by_moments(problem: Problem) -> Array:
    """Return weights for the edges of each cycle, and for all edges into it from earlier ones."""
    x, correlation = problem.sample.x, problem.sample.correlation
    weights = np.zeros_like(correlation)
    earlier: list[int] = []
    for _ in tracked(count(), "Finding the root cycles"):
        left = [v for v in range(problem.size) if v not in earlier]
        if not left:
            break
        slopes = np.linalg.solve(
            correlation[np.ix_(earlier, earlier)], correlation[np.ix_(earlier, left)]
        )
        residuals = x[left] - slopes.T @ x[earlier]
        places = _root_set(problem, unit(residuals))
        cycle = [left[at] for at in places]
        inner = _cycle_weights(residuals[places])
        weights[np.ix_(cycle, cycle)] = inner
        weights[np.ix_(earlier, cycle)] = slopes[:, places] @ (np.eye(len(cycle)) - inner)
        earlier += cycle
    return weights


def _root_set(problem: Problem, u: Array) -> list[int]:
    """Return the clearest set that passes as a root, or failing that the one that fits best."""
    size, rows = len(u), problem.sample.rows
    found = features(u)
    values, departures = found.values, found.information - 1
    moments = cross_moments(values).transpose(1, 0, 3, 2).reshape(3 * size, 3 * size)

    def misfit(inside: list[int], outside: list[int]) -> tuple[float, int]:
        """Test the talk's d2 = 0 jointly: no function of the set predicts the residuals."""
        bent = [power * size + v for power in (1, 2) for v in inside]
        both = bent + outside
        across = moments[np.ix_(inside, both)]
        given = moments[np.ix_(both, both)] - across.T @ np.linalg.solve(
            moments[np.ix_(inside, inside)], across
        )
        return _association(given, len(bent), rows), len(bent) * len(outside)

    def p_value(inside: list[int], outside: list[int]) -> float:
        """Test the residuals' spread too: d2 is blind where cause and error have one law."""
        slopes = np.linalg.solve(moments[np.ix_(inside, inside)], moments[np.ix_(inside, outside)])
        residuals = unit(u[outside] - slopes.T @ u[inside])
        spread = np.sqrt(1 + residuals**2)
        # Without a mean slope, the spread does not feel the error in `slopes`.
        spread -= (residuals / spread).mean(axis=1, keepdims=True) * residuals
        both = np.cov([*values[inside].reshape(3 * len(inside), -1), *spread])
        second = _association(both, 3 * len(inside), rows)
        first, df = misfit(inside, outside)
        return 2 * float(min(chdtrc(df, first), chdtrc(1.5 * df, second)))

    def split(chosen: frozenset[int]) -> tuple[list[int], list[int]]:
        return sorted(chosen), [v for v in range(size) if v not in chosen]

    def telling(chosen: frozenset[int]) -> float:
        """Return the misfit against the set's departure from the Gaussian, which bounds it."""
        return misfit(*split(chosen))[0] / float(departures[list(chosen)].sum() + 1e-9)

    level = problem.alpha / size
    beam: list[frozenset[int]] = [frozenset()]
    passed, rejected = [], []
    for _ in range(min(size - 1, LONGEST_CYCLE)):
        grown = dict.fromkeys(part | {v} for part in beam for v in range(size) if v not in part)
        beam = sorted(grown, key=telling)[:_BEAM]
        for inside, outside in map(split, beam[:_TESTED]):
            statistic, df = misfit(inside, outside)
            rejected.append((statistic / df, inside))
            if chdtrc(df, statistic) > level / 2 and p_value(inside, outside) > level:
                passed.append(inside)
        # Once a set has passed, only a clearer one could be preferred.
        if any(_clarity(u[inside], rows, level) > departures.max() - 1e-9 for inside in passed):
            break
    passed += [list(range(size))] * (size <= LONGEST_CYCLE)
    if not passed:
        return min(rejected)[1]
    return max(passed, key=lambda inside: _clarity(u[inside], rows, level))


def _clarity(x: Array, rows: float, level: float) -> float:
    """Return how far from Gaussian a cycle's errors all are, or 0 if they are not independent.

    A mixture of many errors passes any test for want of power, so it must not be taken first.
    """
    found = features(unit(x - _cycle_weights(x).T @ x))
    df = 9 * comb(len(x), 2)
    independent = not df or chdtrc(df, rows * _dependence(found)) > level
    return float(found.information.min() - 1) if independent else 0.0


def _dependence(found: Features) -> float:
    """Return the sum of the squared correlations between the features of different variables."""
    return float(np.triu((cross_moments(found.values) ** 2).sum(axis=(1, 3)), 1).sum())


def _association(covariance: Array, first: int, rows: float) -> float:
    """Return `rows` times the sum of squared canonical correlations between two blocks."""
    covariance = covariance + 1e-9 * np.eye(len(covariance))
    across = covariance[:first, first:]
    there = np.linalg.solve(covariance[:first, :first], across)
    back = np.linalg.solve(covariance[first:, first:], across.T)
    return float(rows * (there * back.T).sum())


def _cycle_weights(x: Array) -> Array:
    """Return the stable weights of a root cycle, in the direction with more independent errors."""
    if len(x) == 1:
        return np.zeros((1, 1))
    if len(x) == 2:
        options = _two_cycles(x)
    else:
        precision = np.linalg.inv(x @ x.T)
        ring = _ring(precision)
        options = [_along(precision, ring), _along(precision, ring[::-1])]
    return min(options, key=lambda weights: _dependence(features(unit(x - weights.T @ x))))


def _ring(precision: Array) -> list[int]:
    """Return the circular order with the largest partial correlations between neighbours."""
    partial = np.abs(precision) / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    rings = np.array([(0, *rest) for rest in permutations(range(1, len(precision)))])
    ring: list[int] = rings[partial[rings, np.roll(rings, 1, axis=1)].sum(axis=1).argmax()].tolist()
    return ring


def _along(precision: Array, ring: list[int]) -> Array:
    """Return the stable weights that give these inverse covariances, in the direction of `ring`."""
    successors = np.roll(ring, -1)
    diagonal, links = precision[ring, ring], precision[ring, successors]
    inverse_variances = diagonal
    for _ in range(200):
        lower = diagonal - links**2 / np.roll(inverse_variances, -1)
        if lower.min() <= 0:  # The sample's covariances fit no cycle exactly.
            break
        inverse_variances = lower
    weights = np.zeros_like(precision)
    weights[ring, successors] = -links / np.roll(inverse_variances, -1)
    return weights


def _two_cycles(x: Array) -> list[Array]:
    """Return the weights from the smaller root of the talk's quadratic, at orders 3 and 4."""
    (uu, uv), (_, vv) = x @ x.T / x.shape[1]
    u, v = x
    third = np.array([(u**3).mean(), (u**2 * v).mean(), (u * v**2).mean()])
    fourth = np.array([(u**4).mean(), (u**3 * v).mean(), (u**2 * v**2).mean()])
    fourth -= [3 * uu**2, 3 * uu * uv, uu * vv + 2 * uv**2]
    options = []
    for a, b, c in (third, fourth):
        roots = np.roots([uu * b - uv * a, vv * a - uu * c, uv * c - vv * b]).real
        forward = min(roots, key=abs, default=0.0)
        options.append(np.array([[0, forward], [(uv - forward * uu) / (vv - forward * uv), 0]]))
    return options

"""A vertex's parents, chosen by t tests on the correlation matrix."""

import numpy as np

from symid.linear.discovery.likelihood import Likelihood
from symid.linear.discovery.problem import Learned, Parents, Problem
from symid.linear.sample import COLLINEAR, Sample, check_not_collinear
from symid.tables.tally import Array


def regress(sample: Sample, v: int, parents: Parents) -> tuple[Array, float, Array]:
    """Return the slopes, the residual variance, and the inverse correlations of the parents."""
    rows = sample.correlation[list(parents)]
    inverse = np.linalg.inv(rows[:, list(parents)])
    slopes = inverse @ rows[:, v]
    variance = 1 - float(slopes @ rows[:, v])
    if variance < COLLINEAR:
        check_not_collinear(sample, [*parents, v])
    return slopes, variance, inverse


def residual(sample: Sample, v: int, parents: Parents) -> tuple[Array, float]:
    """Return the standardised residual of `v` on `parents`, and its variance before that."""
    slopes, variance, _ = regress(sample, v, parents)
    return (sample.x[v] - slopes @ sample.x[list(parents)]) / np.sqrt(variance), variance


def select_parents(problem: Problem, v: int, pool: Array, start: Parents = ()) -> Parents:
    """Return the parents of `v` in the mask `pool`: all significant, and none significant left out.

    From `start`, each step drops the weakest parent that fails its test, or else adds the
    strongest candidate that passes. At the bound on parents, that amounts to a swap.
    """
    sample, required = problem.sample, problem.required[:, v]
    pool = pool & problem.allowed[:, v]
    chosen = {u for u in start if pool[u]}.union(problem.required_parents(v))
    tried = set()
    while True:
        parents = sorted(chosen)
        slopes, variance, inverse = regress(sample, v, tuple(parents))
        # With Bartlett's correction, the likelihood ratio is as good as the t test.
        rows = sample.rows - len(parents) - 1.5
        if parents:
            losses = rows * np.log1p(slopes**2 / (inverse.diagonal() * variance))
            losses[required[parents]] = np.inf
            if losses.min() < problem.critical or len(parents) > problem.max_parents:
                chosen.remove(parents[losses.argmin()])
                continue
        if tuple(parents) in tried:
            return tuple(parents)
        tried.add(tuple(parents))
        known = sample.correlation[parents]
        unexplained = 1 - ((inverse @ known) * known).sum(axis=0)
        shares = (sample.correlation[v] - slopes @ known) ** 2 / np.maximum(unexplained, COLLINEAR)
        shares[~pool | (unexplained < COLLINEAR)] = 0
        if shares.max() < -variance * np.expm1(-problem.critical / (rows - 1)):
            return tuple(parents)
        chosen.add(int(shares.argmax()))


def least_squares(sample: Sample, parents: list[Parents]) -> Learned:
    """Return the acyclic graph with these parents, fitted and tested."""
    weights, se = np.zeros((2, len(parents), len(parents)))
    for v, own in enumerate(parents):
        slopes, variance, inverse = regress(sample, v, own)
        weights[list(own), v] = slopes
        se[list(own), v] = np.sqrt(inverse.diagonal() * variance / (sample.rows - len(own) - 1))
    blocks = [(np.array(own), np.full(len(own), v)) for v, own in enumerate(parents) if own]
    return Learned(se > 0, weights, se, Likelihood(sample, weights).fit_test(blocks))

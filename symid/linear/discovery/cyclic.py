"""Cyclic graphs: from rough weights to the edges that pass their tests, by maximum likelihood."""

from dataclasses import replace
from itertools import count

import numpy as np

from symid.limits import check_limit
from symid.linear.discovery.ica import ica_weights, stable_weights
from symid.linear.discovery.likelihood import Likelihood
from symid.linear.discovery.problem import Learned, Problem
from symid.linear.discovery.root_cycles import cycles_by_moments
from symid.linear.sample import Sample
from symid.progress import tracked
from symid.tables.tally import Array

CYCLIC_EDGES = 2_500
_STEPS = 40
_LONGEST_STEP = 0.3  # of one standardised error into another


def cyclic_by_ica(problem: Problem) -> Learned:
    """Return the stable graph from ICA (Lacerda et al. 2012). Its cycles may overlap."""
    return _tested(problem, ica_weights(problem.sample), problem.allowed)


def cyclic_by_moments(problem: Problem) -> Learned:
    """Return the stable graph with disjoint cycles, found from its root cycles downwards."""
    weights = cycles_by_moments(problem)
    return _tested(problem, weights, problem.allowed & (weights != 0))


def _tested(problem: Problem, weights: Array, allowed: Array) -> Learned:
    """Return the graph in which Wald tests keep every edge, and score tests ask for no other."""
    problem = replace(problem, alpha=problem.alpha / 2)  # each pair is tested both ways
    sample = problem.sample
    edges = problem.required | (allowed & _plausible(Likelihood(sample, weights)))
    check_limit(edges.sum(), CYCLIC_EDGES, "plausible edges", "Use more rows, or fewer columns.")
    tried = set()
    for _ in tracked(count(), "Testing the edges"):
        fitted = _maximised(sample, weights * edges, edges)
        weights = fitted.weights
        if (kept := _without_weak(problem, fitted, edges))[0].sum() < edges.sum():
            edges, weights = kept
            continue
        if edges.tobytes() in tried:
            break
        tried.add(edges.tobytes())
        stable = stable_weights(np.eye(problem.size) - weights)
        turned = stable != 0
        obeys = (problem.required <= turned).all() and (turned <= problem.allowed).all()
        if obeys and not np.allclose(stable, weights):
            weights, edges, allowed = stable, turned, allowed | turned
        elif missing := _strongest_missing(problem, fitted, edges, allowed):
            edges[missing] = True
        else:
            break
    se = np.zeros_like(weights)
    se[edges] = np.sqrt(fitted.inverse_information(edges.nonzero()).diagonal() / sample.rows)
    return Learned(edges, weights, se, fitted.fit_test([edges.nonzero()]))


def _plausible(dense: Likelihood) -> Array:
    """Return a mask of the weights that lie 2 standard errors from 0, were every pair an edge."""
    information = dense.features.information
    leaks = information[:, None] / (np.outer(information, information) - 1 + 1e-9)
    np.fill_diagonal(leaks, 0)
    unmixing = (np.eye(len(leaks)) - dense.weights) / dense.spreads
    variances = unmixing**2 @ np.minimum(leaks, 4) * dense.spreads**2 / dense.sample.rows
    mask: Array = dense.weights**2 > 4 * variances
    return mask


def _maximised(sample: Sample, weights: Array, edges: Array) -> Likelihood:
    """Return the likelihood at its maximum over `edges`, by Fisher scoring."""
    for done in range(_STEPS):
        fitted = Likelihood(sample, weights)
        step = np.zeros_like(weights)
        step[edges] = fitted.inverse_information(edges.nonzero()) @ fitted.gradient[edges]
        if sample.rows * (step * fitted.gradient).sum() < 1e-3:
            break
        length = np.abs(fitted.mixing @ step / fitted.spreads).max()
        # Where the model is wrong, full steps can go round in circles.
        weights = weights + step * min(1, _LONGEST_STEP / length) * min(1, 10 / (done + 1))
    return fitted


def _without_weak(problem: Problem, fitted: Likelihood, edges: Array) -> tuple[Array, Array]:
    """Return the edges and weights left by dropping the weakest in turn, to first order."""
    values, covariance = fitted.weights[edges], fitted.inverse_information(edges.nonzero())
    kept, optional = np.ones(len(values), bool), ~problem.required[edges]
    while len(open_to := np.flatnonzero(kept & optional)):
        walds = problem.sample.rows * values[open_to] ** 2 / covariance.diagonal()[open_to]
        if walds.min() >= problem.critical:
            break
        weakest = open_to[walds.argmin()]
        shift = covariance[weakest] / covariance[weakest, weakest]
        values = values - shift * values[weakest]
        covariance -= np.outer(shift, covariance[weakest])
        kept[weakest] = False
    left, weights = edges.copy(), np.zeros_like(fitted.weights)
    left[edges], weights[edges] = kept, values * kept
    return left, weights


def _strongest_missing(
    problem: Problem, fitted: Likelihood, edges: Array, allowed: Array
) -> tuple[int, int] | None:
    """Return the absent edge with the largest score statistic, if that is significant."""
    u, v = absent = (allowed & ~edges).nonzero()
    between = fitted.information((u[:, None], v[:, None]), edges.nonzero())
    explained = between @ fitted.inverse_information(edges.nonzero())
    variances = fitted.information(absent, absent) - np.vecdot(explained, between)
    gradients = fitted.gradient[absent] - explained @ fitted.gradient[edges]
    scores = problem.sample.rows * gradients**2 / np.maximum(variances, 1e-9)
    if scores.max(initial=0) < problem.critical:
        return None
    return int(u[scores.argmax()]), int(v[scores.argmax()])

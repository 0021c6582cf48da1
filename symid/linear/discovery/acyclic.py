"""Acyclic graphs without hidden causes: find a causal order, then parents, then better both."""

from collections.abc import Callable
from functools import cache

import numpy as np

from symid.linear.discovery.contrasts import negentropy, unit
from symid.linear.discovery.ica import ica_weights
from symid.linear.discovery.problem import Learned, Parents, Problem, below
from symid.linear.discovery.regression import least_squares, residual, select_parents
from symid.linear.discovery.roots import likeliest_root
from symid.progress import tracked
from symid.tables.tally import Array

RootChoice = Callable[[Array, Array], int]


def direct_lingam(problem: Problem) -> Learned:
    """Return DirectLiNGAM's graph (Shimizu et al. 2011): take a root, regress it out, repeat."""
    u, left, order = problem.sample.x, list(range(problem.size)), []
    for _ in tracked(range(problem.size - 1), "Ordering the variables", problem.size - 1):
        root = likeliest_root(u, _candidates(problem, left))
        order.append(left.pop(root))
        others = np.delete(u, root, axis=0)
        others -= np.outer(others @ u[root] / u.shape[1], u[root])
        u = unit(others)
    return _finished(problem, _parents_in_order(problem, order + left))


def ica_lingam(problem: Problem) -> Learned:
    """Return ICA-LiNGAM's graph (Shimizu et al. 2006), ordered to cut only small weights."""
    sizes = np.abs(ica_weights(problem.sample))
    left, order = list(range(problem.size)), []
    while left:
        candidates = _candidates(problem, left)
        largest = sizes[np.ix_(left, left)].max(axis=0)
        order.append(left.pop(candidates[largest[candidates].argmin()]))
    return _finished(problem, _parents_in_order(problem, order))


def high_dimensional(problem: Problem, choose_root: RootChoice) -> Learned:
    """Return the graph found with bounded regressions alone (Wang and Drton 2018).

    Each variable is adjusted for its likely parents among those ordered, and not for all of them.
    """
    sample = problem.sample
    u, left = sample.x.copy(), list(range(problem.size))
    parents: list[Parents] = [()] * problem.size
    ordered = np.zeros(problem.size, bool)
    for _ in tracked(range(problem.size - 1), "Ordering the variables", problem.size - 1):
        root = left.pop(choose_root(u[left], _candidates(problem, left)))
        ordered[root] = True
        # Only a residual that is correlated with the root, or with its error, can change.
        nearness = ((u[left] @ np.array([u[root], sample.x[root]]).T) ** 2).max(axis=1)
        stirred = sample.rows * nearness / u.shape[1] ** 2 > problem.critical / 4
        for v in np.array(left)[stirred | problem.required[root, left]].tolist():
            if ordered[list(problem.required_parents(v))].all():
                parents[v] = select_parents(problem, v, ordered, parents[v])
                u[v], _ = residual(sample, v, parents[v])
    return _finished(problem, parents)


def _candidates(problem: Problem, left: list[int]) -> Array:
    """Return the places in `left` of the vertices that wait for no required parent."""
    return np.flatnonzero(~problem.required[left][:, left].any(axis=0))


def _parents_in_order(problem: Problem, order: list[int]) -> list[Parents]:
    """Return each vertex's parents among its predecessors, starting from the full regression."""
    sample = problem.sample
    whiten = np.linalg.inv(np.linalg.cholesky(sample.correlation[np.ix_(order, order)]))
    precisions = np.cumsum(whiten**2, axis=0)
    parents: list[Parents] = [()] * problem.size
    earlier = np.zeros(problem.size, bool)
    for at, v in enumerate(order):
        t_squares = (sample.rows - at) * whiten[at, :at] ** 2 / precisions[at - 1, :at]
        start = tuple(order[u] for u in np.flatnonzero(t_squares > problem.critical / 2))
        parents[v] = select_parents(problem, v, earlier, start)
        earlier[v] = True
    return parents


def _finished(problem: Problem, parents: list[Parents]) -> Learned:
    return least_squares(problem.sample, _improved(problem, parents))


def _improved(problem: Problem, parents: list[Parents]) -> list[Parents]:
    """Return the graph once no reversed edge or new choice of parents is likelier.

    One early slip in the order costs several edges. The likelihood, less the critical value for
    each edge, sees that cost, which the choice of a root cannot.
    """
    sample = problem.sample

    @cache
    def merit(v: int, own: Parents) -> float:
        error, variance = residual(sample, v, own)
        likelihood = sample.rows * (2 * negentropy(error) - np.log(variance))
        return float(likelihood - problem.critical * len(own))

    def outside(vertices: list[int]) -> Array:
        pool = np.ones(problem.size, bool)
        pool[vertices] = False
        return pool

    def adopt(changes: dict[int, Parents]) -> bool:
        gain = sum(merit(v, own) - merit(v, parents[v]) for v, own in changes.items())
        if better := gain > 1e-9 * sample.rows:
            for v, own in changes.items():
                parents[v] = own
        return better

    def reselect(v: int) -> Parents:
        return select_parents(problem, v, outside(below(parents, [v])), parents[v])

    def reverse(u: int, v: int) -> bool:
        """Try `v` ahead of `u`, unless a longer path leads from one to the other."""
        if u not in parents[v] or problem.required[u, v] or not problem.allowed[v, u]:
            return False
        cut = [*parents[:v], tuple(w for w in parents[v] if w != u), *parents[v + 1 :]]
        if v in (after := below(cut, [u])):
            return False
        both = parents[u] + parents[v]
        cut[v] = select_parents(problem, v, outside(below(parents, [u])), both)
        return adopt({v: cut[v], u: select_parents(problem, u, outside(after), (*both, v))})

    changed = True
    while changed:
        changed = False
        for v in tracked(range(problem.size), "Checking the edges", problem.size):
            changed |= adopt({v: reselect(v)})
            for u in parents[v]:
                changed |= reverse(u, v)
    for v in range(problem.size):  # The tests have the last word on each edge.
        parents[v] = reselect(v)
    return parents

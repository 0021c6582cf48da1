"""Bow-free acyclic graphs by BANG (Wang and Drton 2020).

Parents are added while they can be certified. Pairs that stay dependent share a hidden cause.
"""

from itertools import combinations

import numpy as np
from scipy.special import chdtri

from symid.linear.discovery.certificates import Certifier, Errors, parents_of
from symid.linear.discovery.mbang import shared_causes
from symid.linear.discovery.problem import FitTest, Learned, Problem, below
from symid.linear.discovery.working_errors import WorkingError
from symid.progress import tracked


def bang(problem: Problem) -> Learned:
    """Return the bow-free graph, with its bidirected edges merged into multidirected ones."""
    certifier = Certifier(problem)
    errors = certifier.settled([problem.required_parents(v) for v in range(problem.size)])
    errors = _reconsidered(certifier, errors)
    weights, se = np.zeros((2, problem.size, problem.size))
    for v, error in enumerate(errors):
        weights[list(error.parents), v] = error.weights
        se[list(error.parents), v] = error.se(problem.sample.rows)
    siblings = _siblings(certifier, errors)
    pairs = combinations(errors, 2)
    tests = [certifier.test(a, b) for a, b in pairs if (a.vertex, b.vertex) not in siblings]
    worst = min(tests, key=lambda test: test.p_value, default=FitTest(0.0, 0, 1.0))
    fit = worst._replace(p_value=min(1.0, worst.p_value * max(1, len(tests))))
    return Learned(se > 0, weights, se, fit, shared_causes(problem, errors, siblings))


def _reconsidered(certifier: Certifier, errors: Errors) -> Errors:
    """Return the certified graph, once withdrawing no edge or triangle leads to a better one.

    A weak test can certify an edge between the children of a hidden cause. That edge then needs
    others to make up for it, which the cost of the whole graph shows.
    """
    problem = certifier.problem
    least = np.inf
    tried: set[tuple[int, ...]] = set()
    while groups := [group for group in _groups(certifier, errors) if group not in tried]:
        for group in tracked(groups, "Reconsidering the edges", len(groups)):
            tried.add(group)
            before, allowed = parents_of(errors), problem.allowed.copy()
            parents = list(before)
            for v in group:
                withdrawn = [u for u in before[v] if u in group and not problem.required[u, v]]
                parents[v] = tuple(u for u in before[v] if u not in withdrawn)
                allowed[withdrawn, v] = False
            if group:
                allowed &= np.isin(range(problem.size), below(before, group))
            bare = certifier.settled(parents)
            options = (certifier.grown(bare, allowed), *[bare] * bool(group))
            cost, option = min(((_cost(certifier, o), o) for o in options), key=lambda o: o[0])
            # A certificate stands unless the gain is clear.
            if cost < least - (problem.critical / 2 if group else 0):
                moved = {v for v, error in enumerate(option) if error.parents != before[v]}
                tried = {other for other in tried if other and moved.isdisjoint(other)}
                least, errors = cost, option
    return errors


def _groups(certifier: Certifier, errors: Errors) -> list[tuple[int, ...]]:
    """Return no vertices, the ends of each directed edge, and each triangle that has one."""
    edges = {(min(u, v), max(u, v)) for v, own in enumerate(parents_of(errors)) for u in own}
    joined = edges.union(_siblings(certifier, errors))
    triangles = [
        triple
        for triple in combinations(range(len(errors)), 3)
        if joined.issuperset(sides := list(combinations(triple, 2))) and edges.intersection(sides)
    ]
    return [(), *sorted(edges), *triangles]


def _cost(certifier: Certifier, errors: Errors) -> float:
    """Return the sum of the pairs' statistics, with each edge at the value that it had to pass."""
    problem = certifier.problem
    # An edge on its own gives way to a hidden cause just where its test rejects.
    hidden_cause = problem.critical + float(chdtri(8, problem.alpha))
    total = 0.0
    for a, b in combinations(errors, 2):
        # Pairs that pass with ease all cost the same, lest their noise outweigh the rest.
        test = certifier.test(a, b)
        statistic = max(test.statistic, float(chdtri(max(test.df, 1), 0.1)))
        if _adjacent(a, b):
            total += statistic + problem.critical
        elif not problem.confounded[a.vertex, b.vertex]:
            ruled_out = problem.unconfounded[a.vertex, b.vertex]
            total += statistic if ruled_out else min(statistic, hidden_cause)
    return total


def _siblings(certifier: Certifier, errors: Errors) -> list[tuple[int, int]]:
    """Return the pairs with dependent errors and no directed edge."""
    problem = certifier.problem
    return [
        (a.vertex, b.vertex)
        for a, b in combinations(errors, 2)
        if not _adjacent(a, b) and not problem.unconfounded[a.vertex, b.vertex]
        if problem.confounded[a.vertex, b.vertex] or certifier.dependent(a, b)
    ]


def _adjacent(a: WorkingError, b: WorkingError) -> bool:
    return a.vertex in b.parents or b.vertex in a.parents

"""Each criterion against every subset of a small graph, judged by the values in a model."""

import itertools
import random

import networkx as nx
import numpy as np
import pytest

from symid.api.criteria import (
    adjustment_roles,
    adjustment_sets,
    check_adjustment,
    front_door_sets,
    instruments,
    optimal_adjustment_set,
)
from tests.brute_force import Model, causal_order, query_of, random_graph, random_roles


def subsets(names):
    sizes = range(len(names) + 1)
    return [frozenset(part) for size in sizes for part in itertools.combinations(names, size)]


def minimal(sets):
    return sorted(sorted(s) for s in sets if not any(other < s for other in sets))


def dag_of(graph, without=()):
    """Return the graph with a vertex for each bidirected edge, and no edges out of `without`."""
    dag = nx.DiGraph([(a, b) for a, b in graph.directed if a not in without])
    dag.add_edges_from((arc, end) for arc in graph.bidirected for end in arc)
    dag.add_nodes_from(graph.names)
    return dag


def below(graph, names):
    return set(names).union(*(nx.descendants(dag_of(graph), name) for name in names))


def case(seed, selection=False, single=False, high=7):
    graph = random_graph(seed, 4, high, latent=seed % 3)
    if selection:
        causes = random.Random(seed).sample(causal_order(graph)[:3], 1 + seed % 2)
        edges = [*graph.directed, *((cause, "S") for cause in causes)]
        graph = graph.replace(directed=edges, selected=["S"])
    outcomes, treatments, conditions = random_roles(graph, seed, conditions=1)
    if single:
        outcomes, treatments = outcomes[:1], treatments[:1]
    conditions = [c for c in conditions if c not in below(graph, treatments)]
    roles = (*outcomes, *treatments, *conditions, *graph.selected)
    others = [v for v in graph.vertices if v not in roles]
    return graph, outcomes, treatments, conditions, others


def adjusts(model, outcomes, treatments, conditions, covariates, external):
    """Return whether the adjustment formula has the query's value in a binary model."""
    selected = list(model.graph.selected)
    drawn = (1,) * len(selected)
    given = [*selected, *treatments, *conditions, *covariates]
    response = model.distribution(outcomes, given=given)[drawn]
    response = response.reshape(
        2 ** len(treatments), 2 ** len(conditions), 2 ** len(covariates), -1
    )
    weights = np.ones(2 ** len(conditions))
    if covariates and external:
        weights = model.distribution(covariates, given=conditions)
    elif covariates:
        weights = model.distribution(covariates, given=selected + conditions)[drawn]
    value = np.einsum("xczy,cz->xcy", response, weights.reshape(2 ** len(conditions), -1))
    truth = model.distribution(outcomes, treatments, conditions)
    return np.abs(value.ravel() - truth.ravel()).max() < 1e-12


@pytest.mark.parametrize(
    ("selection", "external"), [(False, False), (True, False), (True, True)], ids=str
)
def test_adjustment_sets_are_those_that_give_the_right_value(selection, external):
    answered = 0
    for seed in range(90):
        graph, *roles, others = case(seed, selection, high=6)
        query, model = query_of(*roles), Model(graph, seed, levels=2)
        valid = [s for s in subsets(others) if adjusts(model, *roles, sorted(s), external)]
        checked = [
            s for s in subsets(others) if check_adjustment(query, graph, s, external=external)
        ]
        assert checked == valid, (graph, query)

        rng = random.Random(seed)
        wishes = rng.sample(others, min(len(others), rng.choice([0, 0, 1, 2])))
        options = {"include": wishes[::2], "exclude": wishes[1::2], "external": external}
        valid = [s for s in valid if s >= set(wishes[::2]) and s.isdisjoint(wishes[1::2])]
        assert sorted(map(sorted, adjustment_sets(query, graph, **options))) == minimal(valid)
        best = optimal_adjustment_set(query, graph, **options)
        parts = adjustment_roles(query, graph, **options)
        if not valid:
            assert best is None and parts is None
            continue
        answered += 1
        assert frozenset(best) in valid
        assert set(parts.required) == frozenset.intersection(*valid)
        assert set(parts.forbidden) == set(others).difference(*valid)
    assert answered > 10


def test_minimal_sets_are_listed_once_each_on_larger_graphs():
    several = 0
    for seed in range(150):
        graph, *roles, others = case(seed, high=11)
        graph = graph.replace(bidirected=graph.bidirected[:2])
        query = query_of(*roles)
        found = sorted(map(sorted, adjustment_sets(query, graph)))
        if found:
            assert found == minimal(
                [s for s in subsets(others) if check_adjustment(query, graph, s)]
            )
        several += len(found) > 1
    assert several > 5


def covariance(graph, rng):
    order = causal_order(graph)
    weights, noise = np.zeros((len(order),) * 2), np.diag(np.exp(rng.normal(0, 1.5, len(order))))
    for a, b in graph.directed:
        weights[order.index(b), order.index(a)] = rng.normal() * np.exp(rng.normal())
    for arc in graph.bidirected:
        loading = np.isin(order, arc) * rng.normal(size=len(order)) * np.exp(rng.normal())
        noise += np.outer(loading, loading)
    total = np.linalg.inv(np.eye(len(order)) - weights)
    return order, total @ noise @ total.T


def variances(order, matrix, outcomes, treatments, covariates):
    """Return the asymptotic variances of the treatments' least-squares coefficients."""

    def residual(name, others):
        at = [order.index(v) for v in (name, *others)]
        return 1 / np.linalg.inv(matrix[np.ix_(at, at)])[0, 0]

    regressors = [*treatments, *covariates]
    return np.array(
        [
            residual(y, regressors) / residual(x, [v for v in regressors if v != x])
            for y in outcomes
            for x in treatments
        ]
    )


def test_no_valid_set_beats_one_that_is_called_optimal():
    optimal = 0
    for seed in range(400):
        graph, outcomes, treatments, conditions, others = case(seed, single=seed % 4)
        query = query_of(outcomes, treatments, conditions)
        include, exclude = others[: seed % 5 == 0], others[1:][: seed % 7 == 0]
        best = optimal_adjustment_set(query, graph, include=include, exclude=exclude)
        if best is None or not best.is_optimal:
            continue
        optimal += 1
        valid = [s for s in subsets(others) if check_adjustment(query, graph, s)]
        valid = [s for s in valid if s >= set(include) and s.isdisjoint(exclude)]
        rng = np.random.default_rng(seed)
        for _ in range(4):
            model = (*covariance(graph, rng), outcomes, treatments)
            least = variances(*model, [*best, *conditions])
            assert all((least < variances(*model, [*s, *conditions]) * 1.0001).all() for s in valid)
    assert optimal > 50


def test_front_door_sets_meet_the_criterion_and_give_the_right_value():
    mediated = 0
    for seed in range(400):
        graph, outcomes, treatments, conditions, others = case(seed, high=8)
        indirect = [(a, b) for a, b in graph.directed if a not in treatments or b not in outcomes]
        graph = graph.replace(directed=indirect, bidirected=graph.bidirected[:2])
        x, y, c = set(treatments), set(outcomes), set(conditions)
        valid = [
            s
            for s in subsets([v for v in others if not below(graph, [v]) & c])
            if not any(y & nx.descendants(dag_of(graph, s), v) for v in x)
            and nx.is_d_separator(dag_of(graph, x), x, set(s), c)
            and nx.is_d_separator(dag_of(graph, s), set(s), y, x | c)
        ]
        query = query_of(outcomes, treatments, conditions)
        found = sorted(map(sorted, front_door_sets(query, graph)))
        assert found == minimal(valid)
        if not any(found):
            continue
        mediated += 1
        mediators, model = found[0], Model(graph, seed, levels=2)
        sizes = [2 ** len(part) for part in (treatments, conditions, mediators)]
        value = np.einsum(
            "xcm,ct,tcmy->xcy",
            model.distribution(mediators, given=treatments + conditions).reshape(sizes),
            model.distribution(treatments, given=conditions).reshape(sizes[1], -1),
            model.distribution(outcomes, given=treatments + conditions + mediators).reshape(
                *sizes, -1
            ),
        )
        assert np.allclose(
            value.ravel(), model.distribution(outcomes, treatments, conditions).ravel()
        )
        holding = sorted(map(sorted, front_door_sets(query, graph, include=others[0])))
        assert holding == minimal([s for s in valid if others[0] in s])
    assert mediated > 10


def test_instruments_are_all_that_some_ancestors_make_one():
    conditional = 0
    for seed in range(250):
        graph, (y,), (x,), conditions, others = case(seed, single=True)
        dag, others = dag_of(graph, [x]), sorted(set(others) - below(graph, [x]))

        def serves(z, given, dag=dag, x=x, y=y, conditions=conditions):
            given = {*given, *conditions}
            return nx.is_d_separator(dag, z, y, given) and not nx.is_d_separator(dag, z, x, given)

        expected = []
        for z in others:
            above = set().union(*(nx.ancestors(dag, v) for v in (y, z, *conditions)))
            pool = [v for v in others if v in above and v != z]
            expected += [z] * any(serves(z, s) for s in subsets(pool))
        found = list(instruments(query_of([y], [x], conditions), graph))
        assert sorted(z for z, _ in found) == expected
        assert all(serves(*entry) for entry in found)
        conditional += any(given for _, given in found)
    assert conditional > 10

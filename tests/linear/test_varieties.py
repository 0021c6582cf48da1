"""Polytrees, equivalent cyclic graphs, the weights on a cycle, and Markov classes."""

from fractions import Fraction
from itertools import combinations, combinations_with_replacement, permutations, product
from random import Random

import networkx as nx
import numpy as np
import pytest
import sympy

from symid import DataError, Graph, GraphError, OptionError, linear
from tests.linear.models import Exact, random_graph


def random_polytree(random, size):
    pairs = [(f"V{random.randrange(v)}", f"V{v}") for v in range(1, size)]
    return Graph.from_edges([pair[:: random.choice([1, -1])] for pair in pairs])


def tensors(model, names):
    return [
        np.array([Fraction(model.cumulant(*e)) for e in product(names, repeat=k)]).reshape(
            [len(names)] * k
        )
        for k in (2, 3)
    ]


def with_positive_variances(graph, random):
    model = Exact(graph, random)
    for name in graph.names:
        symbol = linear.error_cumulant(name, name)
        model.values[symbol] = abs(model.value(symbol))
    return model


@pytest.mark.parametrize("seed", range(4))
def test_a_polytrees_equations_vanish_and_give_its_dimension(seed):
    random = Random(seed)
    graph = random_polytree(random, 4)
    model = Exact(graph, random)
    entries = [e for k in (2, 3) for e in combinations_with_replacement(graph.names, k)]
    point = {linear.moment(*e): sympy.Rational(model.cumulant(*e)) for e in entries}
    equations = linear.polytree_equations(graph)
    for equation in equations + linear.polytree_equations(graph, complete=True):
        assert equation.xreplace(point) == 0
    jacobian = sympy.Matrix(equations).jacobian(list(point)).xreplace(point)
    assert len(point) - jacobian.to_DM().rank() == 2 * 4 + 3


@pytest.mark.parametrize("seed", range(4))
def test_membership_holds_for_the_polytree_and_fails_if_an_edge_turns(seed):
    random = Random(seed)
    graph = random_polytree(random, 5)
    moments = tensors(with_positive_variances(graph, random), graph.vertices)
    assert linear.polytree_membership(graph, *moments, tolerance=0)
    assert linear.polytree_membership(graph, *(m.astype(float) for m in moments))
    turned = graph.replace(directed=[graph.directed[0][::-1], *graph.directed[1:]])
    assert not linear.polytree_membership(turned, *moments)


def test_polytrees_refuse_other_input():
    with pytest.raises(GraphError, match="not a polytree"):
        linear.polytree_equations("A -> B -> C; A -> C")
    with pytest.raises(DataError, match="shape"):
        linear.polytree_membership("A -> B", np.eye(2), np.eye(2))
    with pytest.raises(DataError, match="positive definite"):
        linear.polytree_membership("A -> B", np.ones((2, 2)), np.ones((2, 2, 2)))


def directions(model):
    """Return each error's effects on the variables, up to its scale: all that data can tell."""
    rows = [[model.mixing.get((a, b), 0) for b in model.names] for a in model.names]
    return sorted([x / next(filter(None, row)) for x in row] for row in rows)


@pytest.mark.parametrize("seed", range(15))
def test_equivalent_graphs_are_all_those_with_the_same_mixing(seed):
    random = Random(seed)
    graph = random_graph(random, 5, 0.7, cyclic=True)
    model = Exact(graph, random)
    found = list(linear.equivalent_graphs(graph))
    matchings = [
        order
        for order in permutations(graph.names)
        if all(a == b or (a, b) in graph.directed for a, b in zip(order, graph.names, strict=True))
    ]
    assert len(found) == len(matchings) == len({other.reversed for other in found})
    for other in found:
        weights = {edge: model.evaluate(value) for edge, value in other.weights.items()}
        assert directions(Exact(other.graph, random, weights=weights)) == directions(model)


def test_reversal_moves_chords_and_leaves_one_stable_member():
    whole = [
        p
        for p in linear.equivalent_graphs("1 -> 2 -> 3 -> 1; 1 -> 3")
        if "2" in sum(p.reversed, ())
    ]
    assert [other.graph for other in whole] == [Graph("2 -> 1 -> 3 -> 2; 1 -> 2")]
    weights = {("A", "B"): 2.0, ("B", "A"): 3.0, ("B", "C"): 1.0, ("C", "D"): 0.5, ("D", "C"): 0.5}
    members = linear.equivalent_graphs(Graph.from_edges(weights), weights)
    assert [other.reversed for other in members if other.stable] == [(("A", "B"),)]
    with pytest.raises(OptionError, match="B -> A needs a weight"):
        linear.equivalent_graphs("A -> B -> A", {("A", "B"): 1.0})


@pytest.mark.parametrize(("length", "order"), list(product([2, 3, 4, 5], [3, 4])))
def test_a_cycles_weights_follow_from_its_moments(length, order):
    graph = Graph.from_edges([(f"V{v}", f"V{(v + 1) % length}") for v in range(length)])
    model = Exact(graph, Random(length))
    (cycle,) = linear.cycle_weights(graph, order)
    assert {e: model.evaluate(formula) for e, formula in cycle.formulas.items()} == model.weights


def test_a_cycle_with_parents_says_so_and_others_are_refused():
    assert linear.cycle_weights("P -> A -> B -> A; Q -> P")[0].given == ("P",)
    with pytest.raises(GraphError, match="overlap"):
        linear.cycle_weights("A -> B -> C -> A; B -> A")
    with pytest.raises(GraphError, match="hidden cause"):
        linear.cycle_weights("P -> A -> B -> A; P <-> B")


def colliders(edges):
    joined = set(map(frozenset, edges))
    return {
        (frozenset((a, b)), c)
        for (a, c), (b, d) in combinations(edges, 2)
        if c == d and frozenset((a, b)) not in joined
    }


@pytest.mark.parametrize("seed", range(40))
def test_the_markov_class_is_every_dag_with_the_same_colliders(seed):
    graph = random_graph(Random(seed), 6, 0.45)
    expected = {
        frozenset(edges)
        for edges in product(*((edge, edge[::-1]) for edge in graph.directed))
        if colliders(edges) == colliders(graph.directed)
        and nx.is_directed_acyclic_graph(nx.DiGraph(list(edges)))
    }
    found = linear.markov_class(graph)
    assert {frozenset(member.directed) for member in found} == expected
    assert set(found.compelled) == frozenset.intersection(*expected)


def vanishing_partial_correlations(edges, names):
    random = np.random.default_rng(0)
    unmixing = np.eye(len(names))
    for a, b in edges:
        unmixing[names.index(a), names.index(b)] = random.uniform(0.2, 0.6)
    covariance = np.linalg.inv(unmixing * random.uniform(1, 2, len(names)) @ unmixing.T)
    blocks = (s for k in range(2, len(names) + 1) for s in combinations(range(len(names)), k))
    return [(abs(np.linalg.inv(covariance[np.ix_(s, s)])) < 1e-11).tolist() for s in blocks]


def test_the_markov_class_of_a_cyclic_graph_has_its_partial_correlations():
    names, classes = list("ABCD"), {}
    arrows = list(permutations(names, 2))
    for edges in (some for k in range(13) for some in combinations(arrows, k)):
        key = str(vanishing_partial_correlations(edges, names))
        classes.setdefault(key, set()).add(frozenset(edges))
    for text in ("A -> B -> C -> D -> A", "A -> B -> C -> B; D -> C", "A -> B -> C -> A; D -> A"):
        graph = Graph(text)
        expected = classes[str(vanishing_partial_correlations(graph.directed, names))]
        assert {frozenset(member.directed) for member in linear.markov_class(graph)} == expected

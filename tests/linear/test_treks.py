from itertools import permutations, product
from math import prod
from random import Random

import networkx as nx
import pytest
import sympy

from symid import Graph, GraphError, LimitError, QueryError, linear
from tests.linear.models import Exact, random_graph

KINDS = {
    "acyclic": ({}, False),
    "cyclic": ({"cyclic": True}, False),
    "bidirected": ({"arcs": 0.25}, False),
    "hidden": ({"hidden": 1, "cyclic": True}, False),
    "free": ({"hidden": 1, "arcs": 0.1}, True),
}


def layers(count):
    return "; ".join(f"{{A{i} B{i}}} -> {{A{i + 1} B{i + 1}}}" for i in range(count))


@pytest.mark.parametrize("kind", KINDS)
def test_the_trek_rule_agrees_with_matrix_algebra(kind):
    random, (options, free) = Random(kind), KINDS[kind]
    for _ in range(20):
        graph = random_graph(random, 5, **options)
        model = Exact(graph, random, free)
        ends = random.choices(graph.vertices, k=random.randint(2, 5))
        formula = linear.cumulant(graph, *ends, free=free)
        assert model.evaluate(formula) == model.cumulant(*ends)
        treks = list(linear.treks(graph, *ends, free=free))
        assert bool(treks) == (formula != 0)
        if "cyclic" not in options:
            assert formula == sympy.Add(*(trek.weight for trek in treks))


def test_a_cycle_gives_a_rational_function():
    a, b = linear.weight("A", "B"), linear.weight("B", "A")
    errors = linear.error_cumulant("A", "A") + b**2 * linear.error_cumulant("B", "B")
    assert sympy.cancel(linear.cumulant("A -> B -> A", "A", "A") - errors / (1 - a * b) ** 2) == 0


def test_third_cumulants_tell_one_hidden_cause_from_three():
    assert linear.cumulant("A <-> B <-> C <-> A", "A", "B", "C") == 0
    assert linear.cumulant("H -> {A B C}; H [latent]", "A", "B", "C") != 0


def test_many_treks_are_lazy_and_many_terms_stay_factored():
    assert next(linear.treks(layers(40), "A40", "B40", "A39")).top == ("A0",) * 3
    ends, model = ("A6", "B6", "A5"), Exact(Graph(layers(6)), Random(0))
    factored = linear.cumulant(layers(6), *ends)
    assert len(factored.args) == 11 and model.evaluate(factored) == model.cumulant(*ends)
    with pytest.raises(LimitError, match="paths"):
        linear.cumulant(layers(40), "A40", "B40")


def expanded(model, sets):
    first, *others = sets
    size, total = len(first), 0
    entries = {ends: model.cumulant(*ends) for ends in product(*sets)}
    for orders in product(permutations(range(size)), repeat=len(others)):
        rows = zip(
            first, *([s[i] for i in o] for s, o in zip(others, orders, strict=True)), strict=True
        )
        total += prod(int(sympy.LeviCivita(*o)) for o in orders) * prod(entries[r] for r in rows)
    return total


def check_system(graph, result, model):
    for side, ends in enumerate(result.sets):
        paths = [trek.sides[side] for trek in result.system]
        assert sorted(path[-1] for path in paths) == sorted(ends)
        assert all(nx.is_path(graph.to_networkx(), path) for path in paths)
        if side >= len(result.sets) % 2:
            assert len({v for path in paths for v in path}) == sum(map(len, paths))
    for trek in result.system:
        assert len(set(trek.top)) == 1 or any(set(trek.top) <= edge for edge in model.joint)


def check_separator(graph, result, free):
    """The separator is valid; or if there is none, no small enough set is."""
    order, size = len(result.sets), len(result.sets[0])
    met = {
        frozenset((side, v) for side in range(order % 2, order) for v in trek.sides[side])
        for ends in product(*result.sets)
        for trek in linear.treks(graph, *ends, free=free)
    }
    if result.separator is None:
        nodes = sorted(set().union(*met))
        assert not any(all(m & set(few) for m in met) for few in product(nodes, repeat=size - 1))
    else:
        chosen = {(side, v) for side, names in enumerate(result.separator) for v in names}
        assert len(chosen) < size and all(chosen & m for m in met)


@pytest.mark.parametrize("kind", KINDS)
def test_the_determinant_criterion_agrees_with_expansion(kind):
    random, (options, free) = Random(kind), KINDS[kind]
    verdicts = set()
    for _ in range(40):
        graph = random_graph(random, 6, 0.45, **options)
        order, size = random.choice([(2, 2), (2, 3), (3, 2), (3, 2), (3, 3), (4, 2), (5, 2)])
        sets = [random.sample(graph.vertices, size) for _ in range(order)]
        result, model = linear.hyperdeterminant(graph, *sets, free=free), Exact(graph, random, free)
        value = expanded(model, sets)
        assert result.vanishes == (value == 0), (graph, sets)
        assert model.evaluate(result.sympy()) == value
        verdicts.add(result.vanishes)
        if not result.vanishes:
            check_system(graph, result, model)
        elif order < 4:
            check_separator(graph, result, free)
    assert verdicts == {True, False}


def test_for_odd_orders_the_first_side_may_intersect():
    graph, above, below = "{a b} -> m -> {x y}", ["a", "b"], ["x", "y"]
    result = linear.hyperdeterminant(graph, below, above, above)
    assert not result.vanishes
    polynomial = result.sympy()
    value = polynomial.subs(
        {s: linear.cumulant(graph, *s.vertices) for s in polynomial.free_symbols}
    )
    errors = prod(linear.error_cumulant(v, v, v) for v in above)
    assert sympy.expand(value) == 2 * errors * prod(
        linear.weight(*e) for e in Graph(graph).directed
    )
    assert linear.hyperdeterminant(graph, above, below, above).separator == ((), ("m",), ())


@pytest.mark.parametrize("order", [3, 4])
def test_a_determinant_can_vanish_with_no_separator(order):
    sides = range(order)
    edges = [(f"h{m}", f"b{m}" if j == m else f"a{j}") for m in sides for j in sides]
    graph, sets = Graph.from_edges(edges), [[f"a{m}", f"b{m}"] for m in sides]
    result = linear.hyperdeterminant(graph, *sets)
    assert expanded(Exact(graph, Random(0)), sets) == 0
    assert result.vanishes and result.separator is None


def test_the_two_readings_of_a_multidirected_edge_differ():
    graph, sets = "H -> {A B C D}; H [latent]", (["A", "B"], ["C", "D"])
    assert linear.hyperdeterminant(graph, *sets).vanishes
    assert not linear.hyperdeterminant(graph, *sets, free=True).vanishes


def test_a_determinant_needs_no_expansion():
    names = [[f"{letter}{i}" for i in range(12)] for letter in "ABC"]
    graph = " -> ".join("{" + " ".join(layer) + "}" for layer in names)
    assert len(linear.hyperdeterminant(graph, *names, names[2]).system) == 12


def test_bad_requests_are_explained():
    with pytest.raises(GraphError, match="Did you mean 'Age'"):
        linear.cumulant("Age -> Y", "age", "Y")
    with pytest.raises(QueryError, match="two or more"):
        linear.treks("A -> B", "A")
    with pytest.raises(QueryError, match="one size"):
        linear.hyperdeterminant("A -> B", ["A", "B"], ["A"])
    with pytest.raises(GraphError, match="has a cause"):
        linear.cumulant("A -> H -> B; H [latent]", "A", "B", free=True)

import itertools
import pickle
import random

import networkx as nx
import pytest

import symid
from symid import Graph
from tests.brute_force import random_graph


def as_dag(graph):
    dag = nx.DiGraph(graph.directed)
    dag.add_nodes_from(graph.names)
    dag.add_edges_from((arc, end) for arc in graph.bidirected for end in arc)
    return dag


@pytest.mark.parametrize("seed", range(60))
def test_m_separation_is_d_separation_with_the_hidden_causes_drawn(seed):
    graph, rng = random_graph(seed, 4, 9, latent=seed % 4), random.Random(seed)
    for _ in range(15):
        a, b, *rest = rng.sample(graph.vertices, len(graph.vertices))
        given = rest[: rng.randint(0, len(rest))]
        expected = nx.is_d_separator(as_dag(graph), {a}, {b}, set(given))
        assert symid.is_m_separated(graph, a, b, given) == expected


@pytest.mark.parametrize("seed", range(60))
def test_latent_projection_follows_its_definition(seed):
    graph = random_graph(seed, 3, 6, latent=4)
    dag = as_dag(graph)
    hidden = set(dag) - set(graph.vertices)

    def hidden_causes(v):
        return nx.ancestors(dag.subgraph(hidden | {v}), v)

    def causes(a, b):
        return any(dag.has_edge(a, v) for v in hidden_causes(b) | {b})

    projection = symid.latent_projection(graph)
    pairs = list(itertools.permutations(graph.vertices, 2))
    assert set(projection.directed) == {pair for pair in pairs if causes(*pair)}
    confounded = {frozenset((a, b)) for a, b in pairs if hidden_causes(a) & hidden_causes(b)}
    assert set(map(frozenset, projection.bidirected)) == confounded


@pytest.mark.parametrize("seed", range(40))
def test_reachable_sets_are_those_that_some_fixing_sequence_leaves(seed):
    graph = random_graph(seed, 3, 5)
    found, pending = set(), [graph]
    while pending:
        step = pending.pop()
        random_vertices = frozenset(step.vertices) - set(step.fixed)
        if random_vertices and random_vertices not in found:
            found.add(random_vertices)
            dag = nx.DiGraph(step.directed)
            dag.add_nodes_from(step.vertices)
            district = {v: set(part) for part in symid.districts(step) for v in part}
            fixable = [v for v in random_vertices if not nx.descendants(dag, v) & district[v]]
            assert set(symid.fixable(step)) == set(fixable)
            pending += [symid.fix(step, v) for v in fixable]
    assert set(map(frozenset, symid.reachable_sets(graph))) == found
    for size in range(1, len(graph.vertices) + 1):
        for subset in itertools.combinations(graph.vertices, size):
            assert symid.is_reachable(graph, subset) == (frozenset(subset) in found)


def test_relatives():
    graph = Graph("A -> U -> B -> C; U -> D; U [latent]")
    assert symid.parents(graph, "B") == ("A",)
    assert symid.children(graph, "A") == ("B", "D")
    assert symid.ancestors(graph, ["C", "D"]) == ("A", "B", "C", "D")
    assert symid.markov_blanket(graph, "D") == ("A", "B")


def test_fixed_vertices_count_as_given():
    assert symid.is_m_separated("W -> {A B}; W [fixed]", "A", "B")


def test_m_separation_is_quick_on_layers():
    layers = [f"{{a{i} b{i}}}" for i in range(2000)]
    assert not symid.is_m_separated(" -> ".join(layers), "a0", "a1999", "a1000")
    assert symid.is_m_separated(" -> ".join(layers), "a0", "a1999", ["a1000", "b1000"])


def test_a_graph_is_immutable_and_survives_pickling_and_networkx():
    graph = Graph('X [exposure, pos="1,2"]; X -> Y; X <-> Y; U [latent]; U -> Y')
    with pytest.raises(AttributeError):
        graph.directed = ()
    for copy in (pickle.loads(pickle.dumps(graph)), Graph(graph.to_networkx())):
        assert copy.parts() == graph.parts()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: symid.fix("X -> Y; X <-> Y", "X"), "not fixable.*descendant Y"),
        (lambda: symid.fix("X -> Y", "X", "X"), "fixed already"),
        (lambda: symid.ancestors("age -> Y", "Age"), "Did you mean 'age'"),
        (lambda: symid.ancestors("U -> Y; U [latent]", "U"), "latent"),
        (lambda: symid.is_m_separated("A -> B", "A", "B", "A"), "share A"),
        (lambda: symid.districts("A -> B -> C -> A"), "cycle: A -> B -> C -> A"),
        (lambda: Graph("A -> A"), "itself"),
        (lambda: Graph("A -> B; B [fixed]"), "into a fixed vertex"),
    ],
)
def test_mistakes(call, words):
    with pytest.raises(symid.GraphError, match=words):
        call()

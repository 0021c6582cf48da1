import random

import numpy as np
import pytest

import symid
from symid.expression.notation import event_text, query_text
from symid.expression.query import Event, Quantity
from symid.identification.problem import read_query
from tests.brute_force import causal_order, query_of, random_graph

LEVELS, NOISE = 3, 5
MEDIATION = "C -> {X M Y}; X -> M -> Y; X -> Y"


class Equations:
    """Structural equations, solved at once in every state of the unobserved causes."""

    def __init__(self, graph, seed):
        rng = np.random.default_rng(seed)
        self.graph = graph = symid.Graph(graph)
        sizes = [NOISE] * len(graph.names) + [2] * len(graph.bidirected)
        states = np.indices(sizes).reshape(len(sizes), -1)
        self.weights = np.prod(
            [rng.dirichlet([3] * n)[s] for n, s in zip(sizes, states, strict=True)], 0
        )
        self.causes, self.functions = {}, {}
        for v, noise in zip(graph.names, states, strict=False):
            arcs = zip(graph.bidirected, states[len(graph.names) :], strict=True)
            self.causes[v] = [state for arc, state in arcs if v in arc] + [noise]
            shape = [LEVELS] * len(self.parents(v)) + [2] * (len(self.causes[v]) - 1) + [NOISE]
            # The noise reaches every level, so that no stratum is empty.
            self.functions[v] = rng.permuted(
                np.broadcast_to(np.arange(NOISE) % LEVELS, shape), axis=-1
            )

    def parents(self, v):
        return [a for a, b in self.graph.directed if b == v]

    def solve(self, event, treatments=()):
        world = {
            s.name: self.solve(s) if s.value is None else np.full(len(self.weights), int(s.value))
            for s in treatments + event.settings
        }
        for v in causal_order(self.graph):
            if v not in world:
                world[v] = self.functions[v][*(world[p] for p in self.parents(v)), *self.causes[v]]
        return world[event.name]

    def chance(self, events, treatments):
        holds = [self.solve(event, treatments) == int(event.value) for event in events]
        return self.weights * np.all(holds, 0) if holds else self.weights

    def value(self, query):
        if not isinstance(query, Quantity):
            return self.value(query.left) - self.value(query.right)
        given = self.chance(query.conditions, query.treatments)
        if query.is_mean:
            return given @ self.solve(query.outcomes[0], query.treatments) / given.sum()
        return self.chance(query.outcomes + query.conditions, query.treatments).sum() / given.sum()

    def frame(self, do=()):
        """Return the exact table of a study that sets the variables `do` to each value."""
        shape = [LEVELS] * len(self.graph.vertices)
        counts = np.zeros(shape)
        for values in np.ndindex(*[LEVELS] * len(do)):
            world = tuple(Event(v, str(x)) for v, x in zip(do, values, strict=True))
            columns = [self.solve(Event(v, None, world)) for v in self.graph.vertices]
            counts += np.bincount(
                np.ravel_multi_index(columns, shape), self.weights, counts.size
            ).reshape(shape)
        cells = np.indices(shape).reshape(len(shape), -1)
        return dict(zip(self.graph.vertices, cells, strict=True)) | {"count": counts.ravel()}


def random_event(rng, order, name, depth):
    earlier = order[: order.index(name)] if rng.random() < 0.9 else [v for v in order if v != name]
    settings = [
        random_event(rng, order, v, depth - 1)._replace(value=None)
        if depth and rng.random() < 0.35
        else Event(v, str(rng.randrange(2)))
        for v in rng.sample(earlier, min(len(earlier), rng.choice([0, 1, 1, 2])))
    ]
    return Event(name, str(rng.randrange(2)), tuple(settings))


def random_query(graph, seed):
    rng, order = random.Random(seed), [v for v in causal_order(graph) if v in graph.vertices]
    first = random_event(rng, order, rng.choice(order[-2:]), 2)
    others = [random_event(rng, order, rng.choice(order), 1) for _ in range(rng.randint(0, 2))]
    if seed % 3 == 0:
        return Quantity((first._replace(value=None),), (), tuple(others), is_mean=True)
    split = rng.randint(0, len(others))
    return Quantity((first, *others[:split]), (), tuple(others[split:]))


def check_random_query(seed):
    graph = random_graph(seed, 3, 4, latent=seed % 4 == 0)
    graph = graph.replace(bidirected=graph.bidirected[:3])
    query, equations = random_query(graph, seed), Equations(graph, seed)
    studies = [()] + [(random.Random(seed).choice(graph.vertices),)] * (seed % 5 == 0)
    tables = {query_of([v for v in graph.vertices if v not in do], do): do for do in studies}
    try:
        formula = symid.identify(query_text(query), graph, given=list(tables))
    except symid.NotIdentified:
        assert not symid.is_identified(query_text(query), graph, given=list(tables))
        return
    except symid.QueryError as error:
        if "cannot all hold" in str(error):
            assert not equations.chance(query.conditions, ()).any()
        else:
            assert not query.is_counterfactual or "already settles" in str(error)
        return
    if equations.chance(query.conditions, ()).any():
        data = {source: equations.frame(do) for source, do in tables.items()}
        (estimate,) = formula.evaluate(data, weights="count")["estimate"]
        assert estimate == pytest.approx(equations.value(query), abs=1e-10), repr(formula)
        assert "Result" in str(formula.explain())


@pytest.mark.parametrize("seed", range(300))
def test_random_queries_against_structural_equations(seed):
    check_random_query(seed)


@pytest.mark.parametrize(
    ("graph", "query", "text"),
    [
        ("X -> M -> Y; X -> Y", "E[Y[X=1, M[X=0]]]", "sum_{M} p(M | X=0) E[Y | M, X=1]"),
        (MEDIATION, "E[Y[X=1, M[X=0]]]", "sum_{C, M} p(C) p(M | C, X=0) E[Y | C, M, X=1]"),
        ("Z -> {X Y}; X -> Y", "E[Y[X=0] | X=1]", "sum_{Z} p(Z | X=1) E[Y | X=0, Z]"),
        ("X -> M -> Y; X <-> Y", "p(Y[X=0] | X=1)", "sum_{M} p(M | X=0) p(Y | M, X=1)"),
        ("X -> Y", "p(Y[X=0]=1, Y=0, X=0.0)", "0"),
    ],
)
def test_textbook_forms(graph, query, text):
    assert str(symid.identify(query, graph)) == text


def test_variables_without_values_get_a_row_each():
    equations = Equations("Z -> {X Y}; X -> Y", 0)
    result = symid.identify("p(Y[X=0] | X)", equations.graph).evaluate(equations.frame(), "count")
    assert len(result) == LEVELS**2
    for x, y, estimate in result.select("X", "Y", "estimate").rows():
        query = read_query(f"p(Y[X=0]={y} | X={x})", equations.graph)
        assert estimate == pytest.approx(equations.value(query))


@pytest.mark.parametrize(
    ("name", "query"),
    [
        ("ATE(X=2 vs 1 -> Y | C=0)", "E[Y | do(X=2), C=0] - E[Y | do(X=1), C=0]"),
        ("ATT(X -> Y)", "E[Y[X=1] | X=1] - E[Y[X=0] | X=1]"),
        ("CDE(X -> Y | M=0)", "E[Y | do(X=1, M=0)] - E[Y | do(X=0, M=0)]"),
        ("NDE(X -> Y)", "E[Y[X=1, M[X=0]]] - E[Y[X=0]]"),
        ("nie(X -> Y | M)", "E[Y[X=1]] - E[Y[X=1, M[X=0]]]"),
        ("PSE(X -> M -> Y)", "E[Y[X=0, M[X=1]]] - E[Y[X=0]]"),
    ],
)
def test_named_effects(name, query):
    formula, equations = symid.identify(name, MEDIATION), Equations(MEDIATION, 1)
    assert formula.query == query
    (estimate,) = formula.evaluate(equations.frame(), weights="count")["estimate"]
    assert estimate == pytest.approx(equations.value(formula.estimand.query))


def test_a_path_specific_effect_nests_along_its_paths():
    graph = symid.Graph("X -> {A B Y}; A -> {B Y}; B -> Y")
    query = read_query("PSE(X -> A -> Y, X -> A -> B -> Y)", graph)
    assert event_text(query.left.outcomes[0]) == "Y[X=0, A[X=1], B[X=0, A[X=1]]]"


@pytest.mark.parametrize(
    ("graph", "query", "words"),
    [
        ("X -> W -> M -> Y; W -> Y; X -> Y", "NDE(X -> Y | M)", "W is needed.*recanting witness"),
        ("X -> M -> Y; X -> Y; M <-> Y", "NDE(X -> Y)", r"\{M, Y\}.*recanting district"),
        ("X -> Y", "p(Y[X=0]=0 | X=1, Y=1)", "Y is needed in two worlds"),
        ("X -> Y; X <-> Y", "ATT(X -> Y)", "the query needs X=1 while Y needs X=0"),
    ],
)
def test_a_failure_names_the_conflict(graph, query, words):
    with pytest.raises(symid.NotIdentified, match=words):
        symid.identify(query, graph)


def test_an_impossible_condition_is_an_error():
    with pytest.raises(symid.QueryError, match="cannot all hold"):
        symid.identify("p(Z=1 | Y[X=0]=1, Y=0, X=0)", "X -> Y -> Z")


@pytest.mark.parametrize(
    ("graph", "query"),
    [
        ("X -> Y; X <-> Y; A -> V", "p(Y=1, V=1 | do(X=1, A=1)) / p(Y=1, V=1 | do(X=1, A=0))"),
        (
            "X -> {A M B}; A -> M -> B; X <-> B",
            "p(B=1, M=2 | do(A=1, X=0)) / p(B=1, M=2 | do(A=0, X=0))",
        ),
    ],
)
def test_what_blocks_both_sides_of_a_ratio_cancels(graph, query):
    formula, equations = symid.identify(query, graph), Equations(graph, 0)
    left, _, right = formula.estimand.query
    (estimate,) = formula.evaluate(equations.frame(), weights="count")["estimate"]
    assert estimate == pytest.approx(equations.value(left) / equations.value(right))
    assert symid.is_identified(query, graph)
    assert "cancel" in str(formula.explain())


def test_two_spellings_of_a_value_make_no_contrast():
    assert str(symid.identify("E[Y | do(X=1)] - E[Y | do(X=1.0)]", "X -> Y; X <-> Y")) == "0"

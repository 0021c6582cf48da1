import itertools
import os
import pickle
import subprocess
import sys

import pytest

import symid
from symid import Graph
from tests.brute_force import Model, query_of, random_graph, random_roles
from tests.expressions import Evaluator

NAPKIN = "W -> Z -> X -> Y; X <-> W <-> Y"


def napkins(count):
    edges = ["Z1 -> X -> Y"]
    for i in range(1, count + 1):
        edges += [f"W{i} -> Z{i}; X <-> W{i} <-> Y"]
        edges += [f"Z{i} -> W{i - 1}; W{i} <-> Z{i - 1}"] * (i > 1)
    return Graph("; ".join(edges))


def gap(formula, model):
    estimand = formula.estimand
    return Evaluator(model, estimand.kernels).gap(estimand.query, estimand.body)


def is_identified_by_definition(graph, outcomes, treatments):
    """Fix one vertex at a time, as in Richardson, Evans, Robins and Shpitser (2017)."""
    graph = symid.latent_projection(graph)
    untreated = graph.replace(directed=[e for e in graph.directed if e[0] not in treatments])
    needed = set(symid.ancestors(untreated, outcomes))
    arcs = [arc for arc in graph.bidirected if needed.issuperset(arc)]
    for district in symid.districts(Graph.from_edges((), arcs, names=sorted(needed))):
        step = graph
        while spare := [v for v in symid.fixable(step) if v not in district]:
            step = symid.fix(step, spare[0])
        if len(step.fixed) + len(district) < len(graph.vertices):
            return False
    return True


@pytest.mark.parametrize(
    ("graph", "query", "text"),
    [
        ("Z -> {X Y}; X -> Y", "p(Y | do(X))", "sum_{Z} p(Z) p(Y | X, Z)"),
        ("Z -> {X Y}; X -> Y", "E[Y | do(X=1)]", "sum_{Z} p(Z) E[Y | X=1, Z]"),
        ("X -> M -> Y; X <-> Y", "p(Y | do(X))", "sum_{M} p(M | X) sum_{X'} p(X') p(Y | M, X')"),
        (
            "A0 -> L -> A1 -> Y; A0 -> {A1 Y}; L <-> Y",
            "p(Y | do(A0, A1))",
            "sum_{L} p(L | A0) p(Y | A0, A1, L)",
        ),
        (NAPKIN, "p(Y | do(X))", "[sum_{W} p(W) p(X, Y | W, Z)] / [sum_{W} p(W) p(X | W, Z)]"),
        ("X -> Y", "E[Y | do(X=1)] / E[Y | do(X=0)]", "E[Y | X=1] / E[Y | X=0]"),
        ("Y -> X", "p(Y | do(X))", "p(Y)"),
        ("X -> Y -> Z; X <-> W", "E[Y | do(X), Z]", "E[Y | X, Z]"),
        ("X; W -> Y; W <-> Y", "E[Y | do(X=1, W=0)] - E[Y | do(X=0, W=0)]", "0"),
    ],
)
def test_textbook_forms(graph, query, text):
    assert str(symid.identify(query, graph)) == text


@pytest.mark.parametrize("seed", range(250))
def test_random_queries_against_brute_force(seed):
    graph = random_graph(seed, 3, 7, latent=seed % 3)
    outcomes, treatments, conditions = random_roles(graph, seed)
    kind = "E" if seed % 4 == 0 and len(outcomes) == 1 else "p"
    query = query_of(outcomes, treatments, conditions, kind)
    identified = symid.is_identified(query, graph)
    if not conditions:
        assert identified == is_identified_by_definition(graph, outcomes, treatments)
    if not identified:
        with pytest.raises(symid.NotIdentified) as caught:
            symid.identify(query, graph)
        assert set(caught.value.hedge.district) < set(caught.value.hedge.vertices)
        return
    formulas = symid.alternatives(query, graph)
    assert symid.identify(query, graph) in formulas
    assert [f.length for f in formulas] == sorted(f.length for f in formulas)
    for formula in formulas:
        assert gap(formula, Model(graph, seed, levels=2)) < 1e-10


@pytest.mark.parametrize("seed", range(40))
def test_alternatives_cover_every_minimal_set_of_variables(seed):
    graph = random_graph(seed, 5, 7)
    outcomes, treatments, _ = random_roles(graph, seed)
    query = query_of(outcomes, treatments)
    if not symid.is_identified(query, graph):
        return
    listed = [set(formula.variables) for formula in symid.alternatives(query, graph, most=99)]
    spare = [v for v in graph.vertices if v not in outcomes + treatments]
    for size in range(len(spare) + 1):
        for hidden in itertools.combinations(spare, size):
            if symid.is_identified(query, graph.replace(latent=hidden)):
                assert any(needs.isdisjoint(hidden) for needs in listed)


@pytest.mark.parametrize("seed", range(25))
def test_all_valid_fixing_orders_give_one_kernel(seed):
    graph = random_graph(seed, 4, 4)
    model, pending = Model(graph, seed, levels=2), [symid.fixing(graph)]
    while pending:
        step = pending.pop()
        assert gap(step.kernel, model) < 1e-10
        if len(step.sequence) < 3:
            pending += [step.fix(v) for v in step.fixable]


def test_free_variables_are_named():
    formula = symid.identify("p(Y | do(X))", NAPKIN)
    assert formula.free == ("Z",)
    assert repr(formula).endswith("\nfor any Z")
    assert symid.identify("p(Y | do(X, Z))", NAPKIN).free == ()


@pytest.mark.parametrize("count", [3, 4])
@pytest.mark.parametrize("query", ["p(Y | do(X))", "E[Y | do(X)]"])
def test_named_kernels_have_the_right_value(count, query):
    formula = symid.identify(query, napkins(count))
    assert formula.estimand.kernels
    assert gap(formula, Model(napkins(count), levels=2)) < 1e-10


def test_nested_napkins_stay_short_and_meet_no_recursion_limit():
    assert str(symid.identify("p(Y | do(X))", napkins(50))).count("(") <= 500
    assert len(symid.identify("p(Y | do(X))", napkins(150)).estimand.kernels) <= 150


def test_a_long_chain_meets_no_recursion_limit():
    chain = " -> ".join(f"V{i}" for i in range(10_000))
    assert str(symid.identify("p(V9999 | do(V0))", chain)) == "p(V9999 | V0)"


def test_output_is_the_same_in_every_process():
    script = (
        "import symid; from tests.brute_force import *\n"
        "for seed in range(40):\n"
        "    graph = random_graph(seed, 6, 10, latent=2)\n"
        "    try: formula = symid.identify(query_of(*random_roles(graph, seed)), graph)\n"
        "    except symid.NotIdentified as error: print(error)\n"
        "    else: print(formula.json(), formula.explain(), formula.plan)"
    )
    command = [sys.executable, "-c", script]
    outputs = {
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"
    }
    assert len(outputs) == 1


def test_a_hedge_is_put_in_words_and_survives_pickling():
    with pytest.raises(
        symid.NotIdentified, match=r"Hidden causes \(X <-> Y\) tie X to Y"
    ) as caught:
        symid.identify("p(Y | do(X))", "Z -> X -> Y; X <-> Y")
    hedge = pickle.loads(pickle.dumps(caught.value)).hedge
    assert (hedge.district, hedge.vertices, hedge.treatments) == (("Y",), ("X", "Y"), ("X",))

"""Experiments, other populations and selection."""

import itertools
import random

import numpy as np
import pytest

import symid
from tests.brute_force import Model, query_of, random_graph, random_roles
from tests.expressions import Evaluator, as_array


def check(formula, roles, tables, model, target=None):
    """Assert that the formula, its evaluation and its module all give the query's value."""
    outcomes, treatments, conditions = roles
    estimand = formula.estimand
    assert Evaluator(model, estimand.kernels, target).gap(estimand.query, estimand.body) < 1e-10
    truth = (target or model).distribution(outcomes, treatments, conditions)
    result = formula.evaluate(tables, weights="count")
    axes = treatments + conditions + outcomes
    if set(axes) <= set(result.columns):
        assert np.allclose(as_array(result, axes), truth, atol=1e-10)
    assert symid.Formula.from_json(formula.json()) == formula
    assert "Result" in str(formula.explain())


def with_selection(graph, rng):
    causes = rng.sample(graph.vertices, rng.choice([1, 1, 2]))
    arcs = [(rng.choice(graph.vertices), "S")] * (rng.random() < 0.2)
    directed = [*graph.directed, *((v, "S") for v in causes)]
    return graph.replace(directed=directed, bidirected=[*graph.bidirected, *arcs], selected=["S"])


@pytest.mark.parametrize("seed", range(150))
def test_experiments_against_brute_force(seed):
    graph, rng = random_graph(seed, 3, 6, latent=seed % 2), random.Random(seed)
    roles, model, partial = random_roles(graph, seed), Model(graph, seed, levels=2), seed % 3 == 0
    tables = {}
    for _ in range(rng.randint(1, 3)):
        do = rng.sample(graph.vertices, rng.choice([0, 1, 1, 2]))
        measured = [v for v in graph.vertices if v not in do]
        if partial and len(measured) > 1:
            measured.remove(rng.choice(measured))
        tables[query_of(measured, do)] = model.frame(measured, do)
    try:
        formula = symid.identify(query_of(*roles), graph, given=list(tables))
    except symid.Undecided:
        assert partial
    except symid.NotIdentified:
        assert all(len(table.columns) == len(graph.vertices) + 1 for table in tables.values())
        assert not symid.is_identified(query_of(*roles), graph, given=list(tables))
    else:
        check(formula, roles, tables, model)


@pytest.mark.parametrize("seed", range(120))
def test_transport_against_brute_force(seed):
    graph, rng = random_graph(seed, 3, 6, latent=seed % 2), random.Random(seed)
    roles, differs = random_roles(graph, seed), rng.sample(graph.names, rng.randint(1, 2))
    target, other = Model(graph, seed, levels=2), Model(graph, seed, levels=2, differs=differs)
    everyone = list(graph.vertices)
    seen = rng.sample(everyone, len(everyone) - (seed % 3 == 0))
    untreated = [v for v in everyone if v not in roles[1]]
    tables = {
        query_of(seen, [], kind="p*"): target.frame(seen),
        query_of(everyone, []): other.frame(),
        query_of(untreated, roles[1]): other.frame(untreated, roles[1]),
    }
    query = query_of(*roles, kind="p*")
    try:
        formula = symid.identify(query, graph, given=list(tables), differs=differs)
    except symid.Undecided:
        assert len(seen) < len(everyone)
    except symid.NotIdentified:
        assert not symid.is_identified(query_of(*roles), graph)
    else:
        check(formula, roles, tables, other, target)


@pytest.mark.parametrize("seed", range(200))
def test_selection_against_brute_force(seed):
    rng = random.Random(seed)
    plain = random_graph(seed, 3, 6)
    graph = with_selection(plain, rng)
    roles, model = random_roles(graph, seed), Model(graph, seed, levels=2)
    tables = {query_of(plain.vertices, [], ["S=1"]): model.frame(selected=["S"])}
    if seed % 2:
        census = rng.sample(plain.vertices, rng.randint(1, 2))
        tables[query_of(census, [])] = model.frame(census)
    try:
        formula = symid.identify(query_of(*roles), graph, given=list(tables))
    except symid.NotIdentified:
        assert not symid.is_identified(query_of(*roles), graph.replace(selected=()))
    except symid.Undecided:
        assert seed % 2 or symid.is_identified(query_of(*roles), plain)
    else:
        check(formula, roles, tables, model)


@pytest.mark.parametrize("seed", range(150))
def test_every_selection_back_door_is_found(seed):
    """The criterion of Bareinboim, Tian and Pearl (2014), for covariates before the treatment."""
    plain, rng = random_graph(seed, 4, 7), random.Random(seed)
    graph = with_selection(plain, rng)
    (outcome, *_), (treatment, *_), _ = random_roles(graph, seed)
    census = [
        v for v in plain.vertices if v != outcome and v not in symid.descendants(plain, treatment)
    ]
    census = rng.sample(census, min(len(census), 3))
    cut = graph.replace(directed=[edge for edge in graph.directed if edge[0] != treatment])
    subsets = (c for size in range(len(census) + 1) for c in itertools.combinations(census, size))
    if census and any(
        symid.is_m_separated(cut, treatment, outcome, subset)
        and symid.is_m_separated(graph, "S", outcome, [treatment, *subset])
        for subset in subsets
    ):
        given = [query_of(plain.vertices, [], ["S=1"]), query_of(census, [])]
        assert symid.is_identified(query_of([outcome], [treatment]), graph, given=given)


@pytest.mark.parametrize(
    ("graph", "query", "options", "text"),
    [
        (
            "Z -> {X Y}; X -> Y; X <-> Y",
            "p*(Y | do(X))",
            {"differs": ["Z"]},
            "sum_{Z} p*(Z) p(Y | do(X), Z)",
        ),
        (
            "Z -> {X Y S}; X -> Y; S [selected]",
            "p(Y | do(X))",
            {"given": ["p(X, Y, Z | S=1)", "p(Z)"]},
            "sum_{Z} p(Z) p(Y | X, Z, S=1)",
        ),
        ("X -> {Y S}; S [selected]", "p(Y | do(X))", {}, "p(Y | X, S=1)"),
        (
            "X -> M -> Y; M <-> X <-> Y",
            "p(Y | do(X))",
            {"given": ["p(M | do(X))", "p(Y | do(M))"]},
            "sum_{M} p(M | do(X)) p(Y | do(M))",
        ),
        (
            "Z -> X -> Y; X <-> Z <-> Y",
            "p(Y | do(X))",
            {"given": ["p(X, Y, Z)", "p(X, Y | do(Z))"]},
            "p(Y | do(Z), X)",
        ),
    ],
)
def test_textbook_forms(graph, query, options, text):
    assert str(symid.identify(query, graph, **options)) == text


def test_undecided_is_not_a_verdict():
    for call in (symid.identify, symid.is_identified):
        with pytest.raises(symid.Undecided, match="selection depends on Y"):
            call("p(Y | do(X))", "X -> Y -> S; S [selected]")
    assert not issubclass(symid.Undecided, symid.NotIdentified)


def test_standard_errors_add_over_independent_tables():
    graph = symid.Graph("Z -> {X Y S}; X -> Y; S [selected]")
    formula = symid.identify("E[Y | do(X=1)]", graph, given=["p(X, Y, Z | S=1)", "p(Z)"])
    sample = {"X": [1] * 5, "Z": [0, 0, 0, 1, 1], "Y": [1.0, 2.0, 3.0, 10.0, 14.0]}
    census = {"Z": ["0", "1", "1", "1"]}
    row = formula.evaluate({"p(Z)": census, "P(Z, Y, X | S)": sample}).row(0, named=True)
    within, between = (2 / 3 / 3) / 16 + (4 / 2) * 9 / 16, 100 * (3 / 16) / 4
    assert (row["estimate"], row["se"] ** 2) == pytest.approx((9.5, within + between))
    module = {}
    exec(formula.python(), module)
    assert module["estimate"]({"p(Z)": census, "p(X,Y,Z|S=1)": sample})["se"][0] == row["se"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"given": ["p(X, Y | Z)"]}, "selection alone"),
        ({"given": ["p(Y | do(X=1))"]}, "every value of X"),
        ({"given": ["E[Y]"]}, "Give a distribution"),
        ({"given": ["p(X, W)"]}, "'W', which is not in the graph"),
        ({"given": 3}, "list of texts"),
        ({"differs": True}, "list of texts"),
        ({"given": []}, "is empty"),
        ({"given": ["p*(X, Y, Z)"]}, "how they differ"),
        ({"differs": ["z"]}, "Did you mean 'Z'"),
    ],
)
def test_mistakes(options, words):
    with pytest.raises(symid.SymidError, match=words):
        symid.identify("p(Y | do(X))", "Z -> X -> Y", **options)


def test_each_source_needs_its_table():
    formula = symid.identify("p*(Y | do(X))", "Z -> {X Y}; X -> Y; X <-> Y", differs=["Z"])
    with pytest.raises(symid.DataError, match="a table for each"):
        formula.evaluate({"X": [0], "Y": [0], "Z": [0]})
    with pytest.raises(symid.DataError, match=r"needs a table for p\(Z, Y \| do\(X\)\)"):
        formula.evaluate({"p*(X, Y, Z)": {"Z": [0]}})

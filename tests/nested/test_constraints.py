import itertools

import numpy as np
import pytest
from scipy.special import chdtrc

import symid
from symid import nested
from symid.nested.estimates import DenseRun, plan_variables
from symid.numeric.plan import compile_plan
from symid.tables.counts import count
from tests.brute_force import Model
from tests.nested.cases import (
    INSTRUMENT,
    VERMA,
    WISCONSIN,
    confounded_graph,
    drawn,
    latent_model,
    table_of,
)

BELL = "A -> X <-> Y <- B"


def misses(constraint, graph, joint):
    """Return how a formula varies in its free variables, and the slopes of that variation."""
    plan = compile_plan(constraint.formula.estimand, pooled=False)
    levels = {v: list(range(k)) for v, k in zip(graph.vertices, joint.shape, strict=True)}
    assert set(plan_variables(plan)) <= set(levels)
    run = DenseRun(plan, levels, joint, count({"row": [0]}, ["row"]))
    values = run.result.values
    free = tuple(run.result.axes.index(name) for name in constraint.independent_of)
    slopes = run.slopes(np.eye(values.size)).reshape(*values.shape, -1)
    return values - values.mean(free, keepdims=True), slopes - slopes.mean(free, keepdims=True)


def has_verma(seed):
    return any(c.kind == "Verma" for c in nested.constraints(confounded_graph(seed)))


@pytest.mark.parametrize("seed", [*range(60), *filter(has_verma, range(60, 500))])
def test_constraints_hold_are_complete_and_each_add_something(seed):
    model = latent_model(seed)
    graph, joint = model.graph, model.distribution(model.graph.vertices)
    # A point of the nested model that is generic, as one with small latent variables may not be.
    levels = dict(zip(graph.vertices, joint.shape, strict=True))
    chart = nested.Parameterization(graph, levels)
    values = chart.values(joint)
    generic = chart.distribution(values + np.random.default_rng(0).normal(0, 1e-5, len(values)))
    found, rows = nested.constraints(graph), [np.zeros((1, joint.size))]
    for constraint in found:
        assert abs(misses(constraint, graph, joint)[0]).max() < 1e-12
        rows.append(misses(constraint, graph, generic)[1].reshape(-1, joint.size))

    def rank(blocks):
        return np.linalg.matrix_rank(np.concatenate(blocks), tol=1e-7)

    codimension = joint.size - 1 - nested.dimension(graph, levels)
    assert rank(rows) == codimension
    assert all(rank(rows[:i]) < rank(rows[: i + 1]) for i in range(1, len(rows)))


def test_the_random_graphs_have_verma_constraints():
    assert sum(map(has_verma, range(500))) > 50


def test_printing():
    (verma,) = nested.constraints(VERMA)
    assert repr(verma) == "sum_{L1} p(L1 | A0) p(Y | A0, A1, L1) does not depend on A0"
    assert verma.latex().endswith(r"\text{for any }A_{0}")
    assert (verma.kind, verma.variable, verma.given) == ("Verma", "Y", ("A1",))
    (plain,) = nested.constraints('"5%" -> M -> Y')
    assert repr(plain) == 'Y ⊥ "5%" | M'
    assert plain.latex() == r"Y \perp \mathrm{5\%} \mid M"
    assert nested.constraints(INSTRUMENT) == ()
    assert "does not depend on" in nested.constraints(VERMA)._repr_markdown_()


def test_marked_graphs_are_refused():
    with pytest.raises(symid.GraphError, match="Unmark S"):
        nested.constraints("X -> S <- Y; S [selected]")


def test_checks_agree_with_the_fits_and_blame_the_right_constraint():
    result = nested.check_constraints("X -> E -> M -> Y; E <-> Y", WISCONSIN, "count")
    plain, verma = result
    assert (plain.df, verma.df) == (2, 2)
    assert plain.statistic == pytest.approx(32.235 - 31.349, rel=0.02)
    assert plain.p_value == pytest.approx(chdtrc(2, plain.statistic), abs=0.01)
    assert verma.statistic == pytest.approx(31.349, rel=0.02)
    assert result.p_value == verma.adjusted == 2 * verma.p_value
    assert plain.adjusted == plain.p_value


@pytest.mark.parametrize("seed", range(10))
def test_exact_tables_pass_every_check(seed):
    model = latent_model(seed)
    for kind in ("frequency", "sampling"):
        for check in nested.check_constraints(
            model.graph, model.frame(), "count", weight_type=kind
        ):
            assert check.statistic < 1e-6


def test_reference_of_a_sparse_table_has_the_permutation_moments():
    x, y = [0, 0, 0, 1, 1, 2, 2], [0, 0, 0, 0, 0, 1, 1]
    tests = {
        order: nested.check_constraints("X; Y", {"X": x, "Y": order})[0]
        for order in set(itertools.permutations(y))
    }
    values = np.array([test.statistic for test in tests.values()])
    scale = values.var() / (2 * values.mean())
    for test in tests.values():
        assert test.p_value == pytest.approx(chdtrc(values.mean() / scale, test.statistic / scale))


def test_empty_strata_lose_their_degrees_of_freedom():
    table = drawn(Model(VERMA, levels=2), 4000)
    gap = table.filter((table["A0"] == 1) | (table["A1"] == 0))
    assert nested.check_constraints(VERMA, table, "count")[0].df == 2
    assert nested.check_constraints(VERMA, gap, "count")[0].df == 1
    with pytest.raises(symid.DataError, match="weight_type"):
        nested.check_constraints(VERMA, Model(VERMA).frame(), "count")


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        (INSTRUMENT, "max_{X} sum_{Y} max_{Z} p(X, Y | Z) <= 1"),
        (INSTRUMENT + "; C -> {Z X Y}", "max_{X} sum_{Y} max_{Z} p(X, Y | Z, C) <= 1"),
        ("Z <-> X -> Y; X <-> Y", "max_{X} sum_{Y} max_{Z} p(X, Y | Z) <= 1"),
        (INSTRUMENT + "; Z -> Y", "The graph implies no instrumental or CHSH inequality."),
        (BELL + "; A -> Y", "The graph implies no instrumental or CHSH inequality."),
    ],
)
def test_inequalities_that_a_graph_implies(graph, expected):
    assert repr(nested.inequalities(graph)) == expected


@pytest.mark.parametrize("seed", range(60))
def test_latent_models_obey_their_inequalities(seed):
    graph = latent_model(seed).graph if seed % 3 else symid.Graph(BELL)
    model = Model(graph, seed)
    for v, table in model.tables.items():  # Nearly deterministic, so near the bounds.
        model.tables[v] = table**12 / (table**12).sum(-1, keepdims=True)
    for check in nested.check_inequalities(graph, model.frame(), "count", weight_type="frequency"):
        assert check.p_value == 1


def test_instrumental_inequality_is_tested_on_one_side():
    def check(scale):
        counts = np.array([[[6, 1], [2, 1]], [[1, 5], [2, 2]]]) * scale
        return nested.check_inequalities(INSTRUMENT, table_of("ZXY", counts), "count")[0]

    assert check(1).statistic == pytest.approx(1.1)
    assert check(1).p_value > 0.5
    # On the bound, the two proportions are 0.55 and 0.45.
    lost = sum(a * np.log(a / b) for a, b in [(0.6, 0.55), (0.4, 0.45), (0.5, 0.45), (0.5, 0.55)])
    assert check(100).p_value == pytest.approx(4 * chdtrc(1, 2000 * lost) / 2)


def test_quantum_correlations_break_chsh_but_not_the_nested_model():
    a, b, x, y = np.indices((2, 2, 2, 2))
    table = table_of("ABXY", np.rint(250 * (1 + (-1) ** (x + y + a * b) / np.sqrt(2))))
    (check,) = nested.check_inequalities(BELL, table, "count")
    assert check.statistic == pytest.approx(2 * np.sqrt(2), abs=0.01)
    assert check.p_value < 1e-20
    assert check.statement.latex().count(r"\mathrm{E}") == 4
    assert nested.fit(BELL, table, "count").deviance < 1e-6

import itertools
import json
import random
import re

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from scipy.optimize import linprog

import symid
from symid.bounding import Contradicted, limits
from symid.cli import main
from symid.expression.notation import query_text
from tests.brute_force import Model, query_of, random_graph, random_roles
from tests.core.test_counterfactuals import Equations, random_query
from tests.nested.cases import INSTRUMENT, drawn, table_of

BOW = "X -> Y; X <-> Y"
EFFECT = "E[Y | do(X=1)] - E[Y | do(X=0)]"
NECESSITY, SUFFICIENCY = "p(Y[X=0]=0 | X=1, Y=1)", "p(Y[X=1]=1 | X=0, Y=0)"
# Both trials as Balke and Pearl (1997) analyse them.
VITAMIN_A = table_of("ZXY", [[[74, 11514], [0, 0]], [[34, 2385], [12, 9663]]])
CHOLESTYRAMINE = table_of("ZXY", [[[158, 14], [0, 0]], [[52, 12], [23, 78]]])


def ends(query, graph, data, **options):
    result = symid.bounds(query, graph, data, "count", **options)
    return result.lower, result.upper


def near(*values):
    return pytest.approx(values, abs=1e-6)


def extreme_model(graph, seed, levels=None):
    """Return a model with strong effects, whose bounds are narrow enough to be missed."""
    model = Model(graph, seed, levels)
    for v, table in model.tables.items():
        if model.parents[v]:
            model.tables[v] = table**3 / (table**3).sum(-1, keepdims=True)
    return model


def textbook_bounds(joints, monotone=False):
    """Return the ends of the effect, from p(x, y | z), by the program over all functions."""
    kz, kx, ky = joints.shape
    compliance = itertools.product(range(kx), repeat=kz)
    compliance = [f for f in compliance if not monotone or list(f) == sorted(f)]
    types = list(itertools.product(compliance, itertools.product(range(ky), repeat=kx)))
    rows = [[f[z] == x and g[x] == y for f, g in types] for z, x, y in np.ndindex(kz, kx, ky)]
    effect = np.array([g[1] - g[0] for _, g in types])
    return [s * linprog(s * effect, A_eq=rows, b_eq=joints.ravel()).fun for s in (1, -1)]


def test_the_two_trials():
    assert ends(EFFECT, INSTRUMENT, VITAMIN_A) == near(-0.194623, 0.005394)
    result = symid.bounds("ATE(X -> Y)", INSTRUMENT, CHOLESTYRAMINE, "count")
    assert (result.lower, result.upper) == near(0.391332, 0.779211)
    assert result.sharp
    assert result.feasible
    assert result.inequality.holds


@pytest.mark.parametrize("graph", [INSTRUMENT, "Z <-> X -> Y; X <-> Y"])
@pytest.mark.parametrize("seed", range(10))
def test_instruments_with_more_levels(seed, graph):
    model = extreme_model(graph, seed)
    result = symid.bounds(EFFECT, graph, model.frame(), "count")
    assert result.sharp
    expected = textbook_bounds(model.distribution(["X", "Y"], given=["Z"]))
    assert (result.lower, result.upper) == near(*expected)


@pytest.mark.parametrize("edges", ["C -> {Z X Y}", "C -> {X Y}", "C -> {Z X Y}; C <-> X; C <-> Y"])
@pytest.mark.parametrize("seed", range(3))
def test_covariates_average_the_strata(seed, edges):
    model = extreme_model(f"{INSTRUMENT}; {edges}", seed)
    strata = [textbook_bounds(p) for p in model.distribution(["X", "Y"], given=["C", "Z"])]
    result = symid.bounds(EFFECT, model.graph, model.frame(), "count")
    assert result.sharp
    assert (result.lower, result.upper) == near(*model.distribution(["C"]) @ strata)
    within = "E[Y | do(X=1), C=1] - E[Y | do(X=0), C=1]"
    assert ends(within, model.graph, model.frame()) == near(*strata[1])


@pytest.mark.parametrize("seed", range(5))
def test_no_defiers(seed):
    rng, joints = np.random.default_rng(seed), np.zeros((3, 2, 2))
    for taken in ([0, 0, 0], [0, 0, 1], [0, 1, 1], [1, 1, 1]):
        for outcomes in itertools.product((0, 1), repeat=2):
            joints[range(3), taken, np.take(outcomes, taken)] += rng.random() ** 3
    joints /= joints[0].sum()
    expected = textbook_bounds(joints, monotone=True)
    assert ends(EFFECT, INSTRUMENT, table_of("ZXY", joints), increasing="Z -> X") == near(*expected)
    flipped = table_of("ZXY", joints[::-1])
    assert ends(EFFECT, INSTRUMENT, flipped, decreasing=["Z -> X"]) == near(*expected)

    compliers = "X[Z=0]=0, X[Z=2]=1"
    query = f"E[Y[X=1] | {compliers}] - E[Y[X=0] | {compliers}]"
    change = joints[2] - joints[0]
    wald = change[:, 1].sum() / change[1].sum()
    assert ends(query, INSTRUMENT, table_of("ZXY", joints), increasing="Z -> X") == near(wald, wald)


def test_the_bow():
    table = table_of("XY", [[30, 10], [20, 40]])
    assert ends(EFFECT, BOW, table) == near(-0.3, 0.7)
    assert ends(EFFECT, BOW, table, increasing="X -> Y") == near(0, 0.7)
    assert ends("E[Y | do(X=1)] / E[Y | do(X=0)]", BOW, table) == near(0.4 / 0.7, 8)
    assert ends("ATT(X -> Y)", BOW, table) == near(-1 / 3, 2 / 3)
    result = symid.bounds("p(Y | do(X))", BOW, table, "count")
    assert result.table.rows() == [
        (0, 0, 0.3, 0.9),
        (0, 1, 0.1, 0.7),
        (1, 0, 0.2, 0.6),
        (1, 1, 0.4, 0.8),
    ]
    with pytest.raises(symid.QueryError, match="4 rows"):
        _ = result.lower
    unbounded = symid.bounds(
        "E[Y|do(X=1)] / E[Y|do(X=0)]", BOW, table_of("XY", [[3, 0], [2, 4]]), "count"
    )
    assert unbounded.upper == np.inf
    assert json.loads(unbounded.json())["rows"][0]["upper"] is None


def test_an_outcome_that_never_varies_could_have():
    assert ends("p(Y=0 | do(X=1))", BOW, table_of("XY", [[3], [1]])) == near(0.25, 1)


@pytest.mark.parametrize("seed", range(150))
def test_true_effects_lie_inside_and_manski_outside(seed):
    graph = random_graph(seed, 3, 5, latent=seed % 2)
    outcomes, treatments, conditions = random_roles(graph, seed, conditions=1)
    graph = graph.replace(bidirected=[*graph.bidirected, (treatments[0], outcomes[0])])
    model = extreme_model(graph, seed, levels=2)
    values = random.Random(seed).choices("01", k=len(graph.vertices))
    parts = [
        [f"{v}={values[graph.vertices.index(v)]}" for v in p]
        for p in (outcomes, treatments, conditions)
    ]
    result = symid.bounds(query_of(*parts), graph, model.frame(), "count")
    cell = tuple(int(values[graph.vertices.index(v)]) for v in treatments + conditions + outcomes)
    truth = model.distribution(outcomes, treatments, conditions)[cell]
    assert result.feasible
    assert result.lower - 1e-7 <= truth <= result.upper + 1e-7
    assert result.identified == symid.is_identified(query_of(*parts), graph)
    if result.identified:
        assert result.lower == result.upper
    if not conditions:
        least = model.distribution(treatments + outcomes)[cell]
        most = least + 1 - model.distribution(treatments)[cell[: len(treatments)]]
        assert least - 1e-7 <= result.lower <= result.upper <= most + 1e-7


@pytest.mark.parametrize("seed", range(60))
def test_true_counterfactuals_lie_inside(seed):
    graph = random_graph(seed, 3, 4, latent=seed % 4 == 0)
    graph = graph.replace(bidirected=graph.bidirected[:3])
    query, equations = random_query(graph, seed), Equations(graph, seed)
    if not equations.chance(query.conditions, ()).any():
        query = query._replace(conditions=())
    studies = [()] + [(random.Random(seed).choice(graph.vertices),)] * (seed % 3 == 0)
    data = {
        query_of([v for v in graph.vertices if v not in do], do): equations.frame(do)
        for do in studies
    }
    try:
        lower, upper = ends(query_text(query), graph, data)
    except symid.QueryError as error:
        assert re.search("already settles|is both|twice", str(error))
        return
    assert lower - 1e-6 <= equations.value(query) <= upper + 1e-6


@pytest.mark.parametrize(
    ("graph", "sharp"),
    [
        (BOW + "; C -> {X Y}", True),
        (BOW + "; C -> Y", True),
        (INSTRUMENT + "; W -> X", True),
        (INSTRUMENT + "; C -> Y", True),
        ("X -> M -> Y; X -> Y; U -> {X M Y}; U [latent]", True),
        ("X -> M -> Y; X -> Y; X <-> Y", False),
        ("X -> M -> Y; X <-> M; M <-> Y", False),
    ],
)
def test_sharpness_is_claimed_only_where_the_problem_is_linear(graph, sharp):
    result = symid.bounds(EFFECT, graph, Model(graph, levels=2).frame(), "count")
    assert result.sharp == sharp
    assert ("may not be sharp" in repr(result)) != sharp


def test_a_program_that_is_too_large_gives_way_to_a_coarser_one(monkeypatch):
    model = extreme_model(INSTRUMENT + "; W -> X", 0, levels=2)
    fine = symid.bounds(EFFECT, model.graph, model.frame(), "count")
    monkeypatch.setattr(limits, "UNKNOWNS", 20)
    coarse = symid.bounds(EFFECT, model.graph, model.frame(), "count")
    assert not coarse.sharp
    assert "too large" in coarse.notes[-1]
    assert coarse.lower <= fine.lower < fine.upper <= coarse.upper < coarse.lower + 1


def test_an_empty_stratum_widens_an_identified_query():
    table = table_of("CXY", [[[10, 10], [5, 15]], [[30, 30], [0, 0]]])
    assert ends("E[Y | do(X=1)]", "C -> {X Y}; X -> Y", table) == near(0.3, 0.9)


def test_continuous_outcomes():
    rng = np.random.default_rng(0)
    x, y = rng.integers(0, 2, 500), rng.uniform(20, 70, 500)
    data = {"X": x, "Y": y, "age": rng.normal(size=500)}
    with pytest.raises(symid.DataError, match="outcome_range"):
        symid.bounds(EFFECT, BOW, data)
    with pytest.raises(symid.DataError, match="outside its stated range"):
        symid.bounds(EFFECT, BOW, data, outcome_range=(30, 100))
    with pytest.raises(symid.OptionError):
        symid.bounds(EFFECT, BOW, data, outcome_range=(0, np.inf))
    for graph, sharp in ((BOW, True), (BOW + "; age -> {X Y}", False)):
        result = symid.bounds("E[Y | do(X=1)]", graph, data, outcome_range=(10, 100))
        seen, unseen = (x * y).mean(), 1 - x.mean()
        assert (result.lower, result.upper) == near(seen + 10 * unseen, seen + 100 * unseen)
        assert result.sharp == sharp
    table = table_of("XY", [[30, 10], [20, 40]])
    assert ends("E[Y | do(X=1)]", BOW, table, outcome_range=(-1, 5)) == near(0, 2.4)


def test_noise_alone_does_not_blame_the_graph():
    counts = np.array([[[6, 1], [2, 1]], [[1, 5], [2, 2]]])
    result = symid.bounds(EFFECT, INSTRUMENT, table_of("ZXY", 3 * counts), "count")
    assert not result.feasible
    assert result.inequality.value == pytest.approx(1.1)
    assert "Sampling noise" in " ".join(result.notes)
    likeliest = counts / 10
    likeliest[0] *= 0.45 / 0.4
    likeliest[1] *= 0.55 / 0.5
    likeliest[0, 0, 0], likeliest[1, 0, 1] = 0.55, 0.45
    assert [result.lower, result.upper] == pytest.approx(textbook_bounds(likeliest), abs=1e-4)
    with pytest.raises(Contradicted, match="instrumental inequality for Z fails"):
        symid.bounds(EFFECT, INSTRUMENT, table_of("ZXY", 300 * counts), "count")
    with pytest.raises(symid.DataError, match="weight_type"):
        symid.bounds(EFFECT, INSTRUMENT, table_of("ZXY", counts / 7), "count")


def test_the_program_sees_more_than_the_inequality():
    # With three arms, this breaks Bonet's inequality and obeys Pearl's.
    for seed in itertools.count():
        joints = np.random.default_rng(seed).dirichlet([0.4] * 4, 3).reshape(3, 2, 2)
        if joints.max(0).sum(1).max() < 0.98:
            try:
                textbook_bounds(joints)
            except TypeError:  # The program is infeasible, so it has no value.
                break
    with pytest.raises(Contradicted, match="inequality holds, but"):
        symid.bounds(EFFECT, INSTRUMENT, table_of("ZXY", np.rint(joints * 1e7)), "count")
    with pytest.raises(Contradicted, match="monotonicity"):
        symid.bounds(EFFECT, INSTRUMENT, VITAMIN_A, "count", decreasing="Z -> X")


@pytest.mark.parametrize("seed", range(10))
def test_samples_from_a_true_graph_have_bounds(seed):
    model = extreme_model(INSTRUMENT + "; C -> Y", seed, levels=2)
    found = ends(EFFECT, model.graph, drawn(model, 20_000, seed))
    assert found == pytest.approx(ends(EFFECT, model.graph, model.frame()), abs=0.05)


@pytest.mark.parametrize("seed", range(10))
def test_probabilities_of_causation_are_tian_and_pearls(seed):
    model = extreme_model(BOW, seed, levels=2)
    p, trial = model.distribution(["X", "Y"]), model.distribution(["Y"], ["X"])
    data = {"p(X, Y)": model.frame(), "p(Y | do(X))": model.frame(do=["X"])}
    y0, y1, y = trial[0, 1], trial[1, 1], p[:, 1].sum()
    necessity = np.clip(np.array([y - y0, 1 - y0 - p[0, 0]]) / p[1, 1], 0, 1)
    sufficiency = np.clip(np.array([y1 - y, y1 - p[1, 1]]) / p[0, 0], 0, 1)
    assert ends(NECESSITY, BOW, data) == near(*necessity)
    assert ends(SUFFICIENCY, BOW, data) == near(*sufficiency)
    both = "p(Y[X=0]=0, Y[X=1]=1)"
    assert ends(both, BOW, data) == near(
        max(0, y1 - y0, y - y0, y1 - y),
        min(y1, 1 - y0, p[1, 1] + p[0, 0], y1 - y0 + p[1, 0] + p[0, 1]),
    )
    assert symid.bounds(both, BOW, data, "count").sharp
    assert ends(both, BOW, {"p(Y | do(X))": data["p(Y | do(X))"]}) == near(
        max(0, y1 - y0), min(y1, 1 - y0)
    )
    assert ends(NECESSITY, BOW, model.frame()) == near(0, 1)
    assert ends(EFFECT, BOW, data) == near(y1 - y0, y1 - y0)


def test_necessity_without_confounding_and_under_monotonicity():
    table = table_of("XY", [[80, 20], [10, 90]])
    assert ends(NECESSITY, "X -> Y", table) == near(7 / 9, 8 / 9)
    assert ends(NECESSITY, "X -> Y", table, increasing="X -> Y") == near(7 / 9, 7 / 9)


@pytest.mark.parametrize("seed", range(4))
def test_a_covariate_in_both_tables_narrows_necessity(seed):
    model = extreme_model(BOW + "; C -> {X Y}", seed, levels=2)
    p, trial = model.distribution(["C", "X", "Y"]), model.distribution(["C", "Y"], ["X"])
    data = {"p(C, X, Y)": model.frame(), "p(C, Y | do(X))": model.frame(["C", "Y"], ["X"])}
    strata = [p[..., 1].sum(1) - trial[0, :, 1], trial[0, :, 0] - p[:, 0, 0]]
    expected = np.clip(strata, 0, p[:, 1, 1]).sum(1) / p[:, 1, 1].sum()
    assert ends(NECESSITY, model.graph, data) == near(*expected)


def test_tables_that_disagree():
    def tables(scale):
        survey, trial = [[5, 5], [1, 9]], [[5, 5], [6, 4]]
        return {
            source: table_of("XY", scale * np.array(counts))
            for source, counts in (("p(X, Y)", survey), ("p(Y | do(X))", trial))
        }

    assert not symid.bounds(NECESSITY, BOW, tables(1), "count").feasible
    with pytest.raises(Contradicted, match="different populations"):
        symid.bounds(NECESSITY, BOW, tables(10_000), "count")


@pytest.mark.parametrize(
    ("query", "graph", "options", "message"),
    [
        (EFFECT, INSTRUMENT, {"increasing": "Z -> Y"}, "no such edge"),
        (EFFECT, INSTRUMENT, {"increasing": "Z"}, "as an arrow"),
        (EFFECT, INSTRUMENT, {"increasing": "Z -> X", "decreasing": "Z -> X"}, "both"),
        ("p(Y=7 | do(X=1))", INSTRUMENT, {}, "never occurs"),
        ("p(Y[X=0]=1 | X=1, Z=0)", INSTRUMENT, {}, "undefined"),
        (EFFECT, BOW + "; Y -> S; S [selected]", {}, "unselected"),
    ],
)
def test_bad_input(query, graph, options, message):
    with pytest.raises(symid.SymidError, match=message):
        symid.bounds(query, graph, VITAMIN_A, "count", **options)


def test_command(tmp_path):
    def run(*words):
        return CliRunner().invoke(main, ["bounds", *map(str, words), "--weights", "count"])

    VITAMIN_A.write_csv(trial := tmp_path / "trial.csv")
    assert "lies in [-0.19462, 0.0053937]" in run(INSTRUMENT, EFFECT, trial).stdout
    assert run(INSTRUMENT, EFFECT, trial, "--decreasing", "Z -> X").exit_code == 1
    assert run(INSTRUMENT, EFFECT).exit_code == 2
    found = pl.read_csv(run(INSTRUMENT, "E[Y | do(X)]", trial, "--format", "csv").stdout.encode())
    assert found.columns == ["X", "lower", "upper"]
    given = "--given", f"p(X, Y)={trial}", "--given", f"p(Y | do(X))={trial}"
    assert json.loads(run(BOW, NECESSITY, *given, "--format", "json").stdout)["sharp"]

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import symid
from tests.brute_force import Model, query_of, random_graph, random_roles
from tests.core.test_identification import NAPKIN, napkins
from tests.expressions import as_array

BACK_DOOR = "Z -> {X Y}; X -> Y"
SMALL = {"Z": [0, 0, 0, 0, 1, 1], "X": [0, 0, 1, 1, 0, 1], "Y": [0, 1, 1, 1, 0, 0]}


def exported(formula):
    module = {}
    exec(formula.python(), module)
    return module["estimate"]


def estimates(query, graph, data, **options):
    return symid.identify(query, graph).evaluate(data, **options)["estimate"].to_list()


@pytest.mark.parametrize("seed", range(120))
def test_evaluation_and_export_against_brute_force(seed):
    graph = random_graph(seed, 3, 7, latent=seed % 2)
    outcomes, treatments, conditions = random_roles(graph, seed)
    is_mean = seed % 2 and len(outcomes) == 1
    query = query_of(outcomes, treatments, conditions, "E" if is_mean else "p")
    if not symid.is_identified(query, graph):
        return
    formula, model = symid.identify(query, graph), Model(graph, seed)
    truth = model.distribution(outcomes, treatments, conditions)
    truth = truth @ np.arange(truth.shape[-1]) if is_mean else truth
    axes = treatments + conditions + ([] if is_mean else outcomes)
    assert np.allclose(as_array(formula.evaluate(model.frame(), "count"), axes), truth)
    if seed % 4 < 2:
        assert np.allclose(as_array(exported(formula)(model.frame(), "count"), axes), truth)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_continuous_outcome_passes_through_kernels(count):
    model = Model(napkins(count), levels=2)
    frame = model.frame()
    spread = np.random.default_rng(0).normal(size=len(frame))
    data = pl.concat([frame.with_columns(Y=pl.col("Y") + sign * spread) for sign in (1, -1)])
    truth = model.mean("Y", ["X"])
    assert estimates("E[Y | do(X)]", model.graph, data, weights="count") == pytest.approx(truth)
    contrast = estimates("E[Y | do(X=1)] / E[Y | do(X=0)]", model.graph, data, weights="count")
    assert contrast == pytest.approx([truth[1] / truth[0]])


@pytest.mark.parametrize(
    ("graph", "query"),
    [
        ("X -> M -> Y; X <-> Y", "p(Y | do(X))"),
        (NAPKIN, "E[Y | do(X=1)] - E[Y | do(X=0)]"),
        (napkins(2), "p(Y=1 | do(X=1)) / p(Y=1 | do(X=0))"),
        (napkins(2), "E[Y | do(X)]"),
        ("X -> Y -> Z; W -> {X Y}; X -> Z", "E[Y | do(X), Z]"),
        ("X -> {A B}; Z -> {X A B}", "E[A | do(X)] - E[B | do(X)]"),
        (BACK_DOOR, "ATT(X -> Y)"),
    ],
)
@pytest.mark.parametrize("weight_type", ["frequency", "sampling"])
def test_standard_errors_come_from_the_gradient_in_the_weights(graph, query, weight_type):
    formula, frame = symid.identify(query, graph), Model(graph, 1, levels=2).frame()
    data = {name: frame[name].to_numpy() for name in frame.columns}
    # Off the model, so that pooling over free variables matters.
    weights = data["count"] * np.random.default_rng(0).uniform(0.5, 2, len(frame))

    def result(weights):
        return formula.evaluate(data | {"count": weights}, "count", weight_type=weight_type)

    steps = np.diag(weights) * 1e-5
    slopes = np.array(
        [result(weights + h)["estimate"] - result(weights - h)["estimate"] for h in steps]
    )
    slopes /= 2e-5 * weights[:, None]
    variance = weights ** (2 if weight_type == "sampling" else 1) @ slopes**2
    assert result(weights)["se"].to_numpy() == pytest.approx(np.sqrt(variance), rel=1e-5)
    module = exported(formula)(data | {"count": weights}, "count", weight_type)
    assert module["se"] == pytest.approx(np.sqrt(variance), rel=1e-5)


def test_a_mean_keeps_its_standard_error_far_from_zero():
    y = 1e12 + np.arange(100.0)
    row = symid.identify("E[Y]", "Y").evaluate({"Y": y}).row(0, named=True)
    assert row["se"] == pytest.approx(y.std() / 10, rel=1e-3)


def test_intervals_respect_their_range():
    data = {"X": [0] * 20 + [1] * 20, "Y": [1] + [0] * 19 + [1] * 19 + [0]}
    result = symid.identify("p(Y | do(X))", "X -> Y").evaluate(data)
    assert result["lower"].min() > 0 and result["upper"].max() < 1
    ratio = symid.identify("p(Y=1 | do(X=1)) / p(Y=1 | do(X=0))", "X -> Y").evaluate(data)
    assert ratio["lower"][0] * ratio["upper"][0] == pytest.approx(19**2)


def test_free_values_are_pooled_above_and_below_the_line():
    frame = Model(NAPKIN, 2, levels=2).sample(500).to_pandas()
    above = below = 0
    for z, share in frame["Z"].value_counts(normalize=True).items():
        for w, chance in frame["W"].value_counts(normalize=True).items():
            stratum = frame[(frame["Z"] == z) & (frame["W"] == w)]
            above += share * chance * ((stratum["X"] == 1) & (stratum["Y"] == 1)).mean()
            below += share * chance * (stratum["X"] == 1).mean()
    assert estimates("p(Y=1 | do(X=1))", NAPKIN, frame) == pytest.approx([above / below])


def test_an_unsupported_free_value_is_left_out_of_the_pool():
    model = Model(NAPKIN, 2, levels=2)
    data = model.frame().with_columns(
        pl.when(pl.col("Z") + pl.col("W") == 2).then(0).otherwise("count").alias("count")
    )
    result = estimates("p(Y | do(X=0))", NAPKIN, data, weights="count")
    assert sum(result) == pytest.approx(1)


def test_confounders_that_go_together_share_an_axis():
    rng, names = np.random.default_rng(0), [f"Z{i}" for i in range(70)]
    patterns, which = rng.integers(2, size=(40, 70)), rng.integers(40, size=5000)
    frame = pd.DataFrame(patterns[which], columns=names)
    frame = frame.assign(X=rng.integers(2, size=5000), Y=rng.normal(size=5000))
    means = frame.groupby([which, "X"])["Y"].mean().unstack()
    truth = np.bincount(which) / 5000 @ means.to_numpy()
    graph = f"{{{' '.join(names)}}} -> {{X Y}}; X -> Y"
    assert estimates("E[Y | do(X)]", graph, frame) == pytest.approx(truth)


@pytest.mark.parametrize("labels", [[0, 1], [0.0, 1.0], ["0", "1"], ["0.0", "1.0"], [False, True]])
def test_a_value_finds_its_label(labels):
    data = SMALL | {"X": [labels[x] for x in SMALL["X"]]}
    assert estimates("p(Y=1 | do(X=1))", BACK_DOOR, data) == pytest.approx([2 / 3])


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (dict, pl.DataFrame),
        (pd.DataFrame, pd.DataFrame),
        (pl.LazyFrame, pl.DataFrame),
        (pa.table, pa.Table),
    ],
)
def test_the_result_is_in_the_callers_library_and_counts_rows_left_out(make, kind):
    data = {
        "Z": [*SMALL["Z"], None, 1],
        "X": [["no", "yes"][x] for x in SMALL["X"]] + ["no", None],
        "Y": [*SMALL["Y"], 1, 1],
    }
    result = symid.identify("p(Y=1 | do(X))", BACK_DOOR).evaluate(make(data))
    assert isinstance(result, kind)
    row = pl.DataFrame(result).row(1, named=True)
    assert list(row) == ["X", "Y", "estimate", "se", "lower", "upper", "rows", "left_out"]
    assert (row["X"], row["rows"], row["left_out"]) == ("yes", 6, 2)
    assert row["estimate"] == pytest.approx(2 / 3)


def test_a_label_too_large_for_a_frame_becomes_text():
    result = symid.identify("E[Y | do(X)]", "X -> Y").evaluate({"X": [2**70, 1], "Y": [0, 1]})
    assert result["X"].to_list() == ["1", str(2**70)]


def test_counts_give_what_their_rows_give():
    formula = symid.identify("p(Y | do(X))", BACK_DOOR)
    counts = pl.DataFrame(SMALL).group_by("Z", "X", "Y").len("n")
    assert formula.evaluate(counts, weights="n").equals(formula.evaluate(SMALL))
    halves = formula.evaluate(counts.with_columns(pl.col("n") / 2), weights="n")
    assert halves["se"].null_count() == len(halves)


def test_an_empty_stratum_is_never_zero():
    data = {name: column[:-1] for name, column in SMALL.items()}
    with pytest.warns(symid.SymidWarning, match="2 of 4 estimates.*no row has X=1, Z=1"):
        assert estimates("p(Y | do(X))", BACK_DOOR, data)[2:] == [None, None]
    with pytest.raises(symid.DataError, match="no row has X=1, Z=1"):
        estimates("p(Y | do(X=1))", BACK_DOOR, data)


def test_an_empty_stratum_with_no_weight_does_no_harm():
    data = {"X": [0, 0, 1, 1], "M": [0, 0, 1, 1], "Y": [1, 3, 5, 9]}
    assert estimates("E[Y[X=0, M[X=0]]]", "X -> M -> Y; X -> Y", data) == [2]
    data = {"A": [0, 0, 1], "L": [0, 0, 1], "B": [1, 1, 1], "Y": [1, 3, 7]}
    graph = "A -> L -> B -> Y; A -> Y; L <-> Y"
    assert estimates("E[Y | do(A, B)]", graph, data) == [2, 7]


@pytest.mark.parametrize("seed", range(40))
def test_sparse_data_give_distributions_or_a_named_stratum(seed, recwarn):
    graph = napkins(1 + seed % 2) if seed < 20 else random_graph(seed, 5, 7)
    query = "p(Y | do(X))" if seed < 20 else query_of(*random_roles(graph, seed))
    if not symid.is_identified(query, graph):
        return
    formula = symid.identify(query, graph)
    try:
        result = formula.evaluate(Model(graph, seed).sample(25, seed))
    except symid.DataError as error:
        assert "no row has" in str(error) or "divides by zero" in str(error)
        return
    assert bool(result["estimate"].null_count()) == any(
        "missing" in str(w.message) for w in recwarn
    )
    by = [
        event.name
        for event in formula.estimand.query.events
        if event not in formula.estimand.query.outcomes
    ]
    for _, group in result.group_by(by):
        assert group["estimate"].null_count() or group["estimate"].sum() == pytest.approx(1)


def test_a_variable_may_be_called_like_a_column_of_the_result():
    result = symid.identify("p(se | do(rows))", "rows -> se").evaluate(
        {"rows": [0, 1], "se": [1, 1]}
    )
    assert result.columns[:3] == ["rows_", "se_", "estimate"]


@pytest.mark.parametrize(
    ("query", "change", "options", "words"),
    [
        ("p(Y | do(X))", {"Z": None, "Zed": SMALL["Z"]}, {}, "no column 'Z'"),
        ("p(Y | do(X=7))", {}, {}, "value 7 never occurs in column 'X'"),
        ("p(Y | do(X))", {"n": [1, 1, 1, 1, 1, -1]}, {"weights": "n"}, "cannot be negative"),
        ("p(Y | do(X))", {"X": [], "Y": [], "Z": []}, {}, "no rows"),
        ("p(Y | do(X))", {"Z": [None] * 6}, {}, "All 6 rows have a missing value"),
        ("p(Y | do(X))", {"Z": [0]}, {}, "values, but column"),
        ("E[Y | do(X)]", {"Y": list("aabbcc")}, {}, "must hold numbers"),
        ("E[Y | do(X)]", {"Y": [np.inf] * 6}, {}, "infinite"),
        ("p(Y | do(X))", {}, {"weights": np.ones(6)}, "name of a column"),
        ("p(Y | do(X))", {}, {"level": "high"}, "between 0 and 1"),
        ("p(Y | do(X))", {}, {"level": 95}, "between 0 and 1"),
    ],
)
def test_bad_data(query, change, options, words):
    data = {name: column for name, column in (SMALL | change).items() if column is not None}
    with pytest.raises(symid.SymidError, match=words):
        estimates(query, BACK_DOOR, data, **options)


def test_a_continuous_column_gets_no_strata():
    data = dict(zip("XYZ", np.random.default_rng(0).normal(size=(3, 100)), strict=True))
    with pytest.raises(symid.DataError, match="'Z' looks continuous"):
        estimates("E[Y | do(X)]", BACK_DOOR, data | {"X": np.arange(100) % 2})


def test_a_table_far_larger_than_the_data_is_refused():
    data = dict.fromkeys("XMY", np.arange(20_000))
    with pytest.raises(symid.LimitError, match="400,000,000 cells"):
        estimates("p(Y | do(X))", "X -> M -> Y; X <-> Y", data)

"""Choosing the method; diagnostics, the bootstrap, results and the command."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LinearRegression

import symid
from symid.cli import main
from symid.estimation import EstimateWarning, modelled
from symid.tables.counts import GLANCE
from tests.brute_force import Model
from tests.estimation.studies import BACK_DOOR, EFFECT
from tests.estimation.test_models import finding

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::symid.SymidWarning")
FRONT_DOOR = "X -> M -> Y; X <-> Y"
NAPKIN = "W -> Z -> X -> Y; X <-> W <-> Y"


def table(graph=BACK_DOOR, continuous="Y", rows=600, **options):
    return symid.simulate(graph, rows, continuous=list(continuous), **options).table


def run(*arguments, **options):
    return CliRunner().invoke(main, ["estimate", *map(str, arguments)], **options)


def test_discrete_strata_give_a_group_by():
    data = table(levels=3).to_pandas()
    data["C"] = data["C"].map({0: "low", 1: "mid", 2: "high"})
    data.loc[:6, "Y"] = None
    result, kept = symid.estimate("E[Y | do(X)]", BACK_DOOR, data), data.dropna()
    means = kept.groupby(["X", "C"])["Y"].mean().unstack()
    expected = means @ kept["C"].value_counts(normalize=True)
    assert isinstance(result.table, pd.DataFrame)
    assert result.table["estimate"].tolist() == pytest.approx(expected.tolist())
    assert (result.method, result.rows, result.left_out) == ("plug-in", 593, 7)

    chances = pd.crosstab(kept["C"], kept["X"], normalize="index")
    weights = 1 / chances.stack()[list(zip(kept["C"], kept["X"], strict=True))].groupby("X").agg(
        lambda chance: (1 / chance**2).sum() / (1 / chance).sum() ** 2
    )
    assert finding(result, "overlap").value == pytest.approx(chances.min().min())
    assert finding(result, "weights").value == pytest.approx(1 / chances.min().min())
    assert finding(result, "effective sample size").value == pytest.approx(weights.min())
    assert finding(result, "arms").value == kept["X"].value_counts().min()
    assert finding(result, "strata").value == kept.groupby(["X", "C"]).size().min()


def test_the_default_follows_the_columns():
    data = table(rows=GLANCE + 2000)
    place = pl.int_range(pl.len())

    def method(column, **options):
        return symid.estimate(EFFECT, BACK_DOOR, data.with_columns(C=column), **options).method

    assert method(place % 10) == method(place % 3 / 2) == "plug-in"
    assert method((place % 20).cast(str)) == method(place % 20, categorical="C") == "plug-in"
    assert method(place % 11) == method(place % 3, numeric="C") == "doubly robust"
    labelled = data.to_pandas().assign(C=pd.Categorical(np.arange(len(data)) % 20))
    assert symid.estimate(EFFECT, BACK_DOOR, labelled).method == "plug-in"
    late = (place - GLANCE).clip(0)
    assert method(late) == method(late / 7) == "doubly robust"
    assert method(place % 20, method="plug-in") == "plug-in"
    assert method(place % 2, method="weighting") == "weighting"


def test_an_empty_stratum_is_named():
    data = table().filter((pl.col("C") == 0) | (pl.col("X") == 0))
    with pytest.raises(symid.DataError, match="no row has C=1, X=1"):
        symid.estimate(EFFECT, BACK_DOOR, data)
    with pytest.warns(EstimateWarning, match="no row has C=1, X=1"):
        result = symid.estimate("E[Y | do(X)]", BACK_DOOR, data)
    assert result.table["estimate"].is_null().to_list() == [False, True]


def test_thin_arms_are_reported():
    data = table(continuous="CY", rows=14)
    with pytest.warns(EstimateWarning):
        assert finding(symid.estimate(EFFECT, BACK_DOOR, data), "arms").is_warning


@pytest.mark.parametrize("continuous", ["Y", "WY"])
def test_variation_with_a_free_variable(continuous):
    data = table(NAPKIN, continuous, 3000)
    assert finding(symid.estimate("E[Y | do(X)]", NAPKIN, data), "free variables").value > 0.01
    with pytest.warns(EstimateWarning, match="varies with Z"):
        symid.estimate("E[Y | do(X)]", NAPKIN, data.with_columns(pl.col("Y") + pl.col("Z")))


@pytest.mark.parametrize(
    ("continuous", "learner"), [("", None), ("Y", None), ("CY", None), ("CY", LinearRegression())]
)
def test_the_bootstrap_agrees_and_honours_clusters(continuous, learner):
    data = table(continuous=continuous, rows=300).with_row_index("family")
    options = {"bootstrap": 200, "learner": learner}
    plain = symid.estimate(EFFECT, BACK_DOOR, data, learner=learner)
    rows = symid.estimate(EFFECT, BACK_DOOR, data, **options)
    copied = symid.estimate(EFFECT, BACK_DOOR, pl.concat([data] * 4), cluster="family", **options)
    for result, ratio in ((rows, 1), (copied, 2)):
        assert result.value == pytest.approx(plain.value)
        assert result.upper - result.lower == pytest.approx(3.92 * plain.se, rel=0.2)
        assert finding(result, "bootstrap").value == pytest.approx(ratio, rel=0.15)


@pytest.mark.parametrize("method", ["plug-in", "doubly robust"])
@pytest.mark.parametrize("weight_type", ["frequency", "sampling"])
def test_the_bootstrap_honours_weights(method, weight_type):
    data = table(continuous="", rows=300).with_columns(w=1 + 8 * (np.arange(300) % 2))
    options = {"method": method, "weights": "w", "weight_type": weight_type, "bootstrap": 200}
    first, again = (symid.estimate(EFFECT, BACK_DOOR, data, **options) for _ in range(2))
    assert finding(first, "bootstrap").value == pytest.approx(1, rel=0.15) and first.se == again.se


@pytest.mark.parametrize(
    ("query", "graph", "continuous", "options", "message"),
    [
        ("p(Y | do(X))", BACK_DOOR, "Y", {}, "'Y' looks continuous"),
        ("p(Y | do(X))", BACK_DOOR, "CY", {}, "'Y' looks continuous"),
        (EFFECT, BACK_DOOR, "CY", {"method": "plug-in"}, "'C' looks continuous"),
        (EFFECT, BACK_DOOR, "XY", {"method": "weighting"}, "weights need discrete treatments"),
        (EFFECT, FRONT_DOOR, "XY", {"method": "regression"}, "needs a back door"),
        (EFFECT, NAPKIN, "WZY", {}, "Z is continuous"),
        ("E[Y | do(X), C]", "X -> Y; C <-> Y", "CY", {}, "a condition must be discrete"),
        ("E[Y | do(X=2)]", BACK_DOOR, "CY", {}, "2 never occurs"),
        ("E[Y | do(X=high)]", BACK_DOOR, "XY", {}, "cannot be a value"),
        (EFFECT, BACK_DOOR, "CY", {"method": "ipw"}, "method cannot be"),
        (EFFECT, BACK_DOOR, "CY", {"terms": ["Cc^2"]}, "Did you mean 'C'"),
        (EFFECT, BACK_DOOR, "CY", {"terms": ["C*"]}, "Cannot read the term"),
        (EFFECT, BACK_DOOR, "CY", {"terms": "saturated"}, "no model can be saturated"),
        (EFFECT, BACK_DOOR, "Y", {"terms": "C^2"}, "list it in `numeric`"),
        (EFFECT, BACK_DOOR, "Y", {"terms": "C*X", "method": "plug-in"}, "fits no model"),
        (EFFECT, BACK_DOOR, "CY", {"categorical": ["D"]}, "not in the graph"),
        (EFFECT, BACK_DOOR, "CY", {"learner": "forest"}, "scikit-learn regressor"),
        (EFFECT, BACK_DOOR, "CY", {"bootstrap": True}, "whole number from 2"),
        (EFFECT, BACK_DOOR, "CY", {"cluster": "school"}, "no column 'school'"),
        (EFFECT, BACK_DOOR, "CY", {"seed": -1}, "whole number from 0"),
        (EFFECT, BACK_DOOR, "CY", {"level": 95}, "between 0 and 1"),
        (EFFECT, BACK_DOOR, "CY", {"weights": "C"}, "cannot be negative"),
    ],
)
def test_refusals(query, graph, continuous, options, message):
    with pytest.raises(symid.SymidError, match=message):
        symid.estimate(query, graph, table(graph, continuous), **options)


def test_a_ratio_over_no_events_is_refused():
    data = table(continuous="C").with_columns(pl.col("Y") * pl.col("X"))
    with pytest.raises(symid.DataError, match="denominator is zero"):
        symid.estimate("p(Y=1 | do(X=1)) / E[Y | do(X=0)]", BACK_DOOR, data)


def test_sizes_are_refused_before_fitting(monkeypatch):
    data = table(continuous="CY", rows=3000)
    with pytest.raises(symid.LimitError, match=r"factor\(C\) has 2,999"):
        symid.estimate(EFFECT, BACK_DOOR, data, categorical="C", method="regression")
    monkeypatch.setattr(modelled, "MOST_ROW_STAGES", 5999)
    with pytest.raises(symid.LimitError, match="rows times stages"):
        symid.estimate(EFFECT, BACK_DOOR, data)


def test_results_display_themselves():
    data = table(continuous="CY").with_columns(pl.format("<b>${}$", "X").alias("X"))
    result = symid.estimate("E[Y | do(X)]", BACK_DOOR, data)
    assert "Model: Y ~ C + X (linear" in str(result)
    assert "&lt;b&gt;$1$" in result._repr_html_() and "<b>$" not in result._repr_html_()
    assert json.loads(result.json())["table"] == result.table.to_dicts()
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
    from matplotlib.figure import Figure

    axes = result.plot(Figure().subplots())
    assert axes.lines[0].get_xdata().tolist() == result.table["estimate"].to_list()
    assert [label.get_text() for label in axes.get_yticklabels()] == ["X=<b>$0$", "X=<b>$1$"]
    with pytest.raises(symid.QueryError, match="has 2 rows"):
        _ = result.value


def test_the_command(tmp_path):
    data, path = table(continuous="CY"), tmp_path / "data.csv"
    data.write_csv(path)
    expected = symid.estimate(EFFECT, BACK_DOOR, data, terms=["C^2"], per_arm=True)
    options = "--term", "C^2", "--per-arm", "--method", "doubly-robust"
    assert run(BACK_DOOR, EFFECT, path, *options).stdout == f"{expected}\n"
    record = json.loads(run(BACK_DOOR, EFFECT, path, *options, "--format", "json").stdout)
    assert record["table"][0]["se"] == pytest.approx(expected.se)
    text = table(continuous="").write_csv()
    marked = run(f"{BACK_DOOR}; X [exposure]; Y [outcome]", "-", "--format", "csv", input=text)
    assert marked.stdout.startswith("X,Y,estimate,se,lower,upper,rows,left_out\n0,0,")
    assert run("X -> Y; X <-> Y", EFFECT, path).exit_code == 1
    for arguments, message in (([EFFECT], "Missing argument 'DATA'"), ([path], "no query")):
        refused = run(BACK_DOOR, *arguments)
        assert refused.exit_code == 2 and message in refused.stderr


def test_one_table_for_each_source(tmp_path):
    graph = "Z -> Y; X -> Y; X <-> Y"
    source, target = Model(graph), Model(graph, differs=["Z"])
    source.frame(["Y", "Z"], do=["X"]).write_csv(tmp_path / "trial.csv")
    target.frame(["Z"]).write_csv(tmp_path / "census.csv")
    given = f"p(Y, Z | do(X))={tmp_path}/trial.csv", f"p*(Z) = {tmp_path}/census.csv"
    options = ["--differs", "Z", "--weights", "count", "--format", "json"]
    arguments = [graph, "p*(Y | do(X))", *options, "--given", given[0], "--given", given[1]]
    estimates = [row["estimate"] for row in json.loads(run(*arguments).stdout)["table"]]
    assert estimates == pytest.approx(target.distribution(["Y"], ["X"]).ravel())
    assert "use the plug-in" in run(*arguments, "--method", "weighting").stderr

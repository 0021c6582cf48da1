"""Working models against calculations by hand, numerical derivatives and simulations."""

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import symid
from symid.estimation import EstimateWarning
from tests.estimation import studies
from tests.estimation.studies import BACK_DOOR, CONTINUOUS, EFFECT, run_study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::symid.SymidWarning")
METHODS = ("regression", "weighting", "doubly robust")


def drawn(name, rows=400, seed=0):
    study = (CONTINUOUS | studies.ALL_WRONG)[name]
    return study, symid.simulate(study.graph, rows, model=study.model, seed=seed)


def finding(result, name):
    return next(found for found in result.diagnostics if found.name == name)


def least_squares(terms, y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), *terms]), y)[0]


@pytest.mark.parametrize("levels", [2, 3])
def test_the_back_door_by_hand(levels):
    data = symid.simulate(BACK_DOOR, 500, continuous=["C", "Y"], levels=levels)
    c, x, y = data["C"], data["X"], data["Y"]

    def chances(beta):
        lines = np.column_stack([np.ones(500), c]) @ beta.reshape(2, -1)
        return softmax(np.column_stack([np.zeros(500), lines]), 1)

    fit = minimize(lambda b: -np.log(chances(b)[range(500), x]).sum(), np.zeros(2 * levels - 2))
    weights = (x[:, None] == range(levels)) / chances(fit.x)
    beta = least_squares([c, *(x == arm for arm in range(1, levels))], y)
    means = beta[0] + beta[1] * c[:, None] + np.r_[0, beta[2:]]
    expected = (
        means.mean(0),
        y @ weights / weights.sum(0),
        (means + weights * (y[:, None] - means)).mean(0),
    )
    for method, values in zip(METHODS, expected, strict=True):
        result = symid.estimate("E[Y | do(X)]", BACK_DOOR, data, method=method)
        assert result.columns["estimate"] == pytest.approx(values, abs=1e-5)


@pytest.mark.filterwarnings("ignore::symid.SymidWarning")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "name",
    [
        "back door, risk ratio: all",
        "front door: none",
        "two treatments: none",
        "napkin with a covariate: Z's classifier, the ratio",
        "natural effect: both classifiers",
    ],
)
def test_errors_are_the_gradient_through_every_fit(name, method):
    study, data = drawn(name, 300)

    def estimated(weights):
        options = {"weights": "w", "weight_type": "sampling", "method": method}
        return symid.estimate(study.query, study.graph, {**data, "w": weights}, **options)

    # Splitting row i into two halves lowers the variance by half the square of its influence.
    whole = estimated(np.ones(300))
    for i in (0, 1):
        slope = (estimated(1 + 1e-4 * (np.arange(300) == i)).value - whole.value) / 1e-4
        longer = {k: np.r_[v, v[i]] for k, v in data.items()}
        longer["w"] = np.where(np.isin(range(301), [i, 300]), 0.5, 1)
        options = {"weights": "w", "weight_type": "sampling", "method": method}
        halved = symid.estimate(study.query, study.graph, longer, **options)
        assert 2 * (whole.se**2 - halved.se**2) == pytest.approx(slope**2, rel=0.01, abs=1e-10)


@pytest.mark.parametrize("method", METHODS)
def test_saturated_models_are_the_plug_in(method):
    graph = "W -> Z -> X -> Y; X <-> W <-> Y"
    data = symid.simulate(graph, 2000, continuous=["Y"])
    plug_in = symid.estimate(EFFECT, graph, data)
    fitted = symid.estimate(EFFECT, graph, data, method=method, terms="saturated")
    assert (fitted.value, fitted.se) == pytest.approx((plug_in.value, plug_in.se))


@pytest.mark.parametrize(
    "name",
    [
        "back door: X's classifier",
        "front door: Y's regression, X's classifier without M",
        "napkin: X's classifier, Y's regression",
        "two treatments: both classifiers",
        *studies.DISCRETE,
    ],
)
def test_intervals_cover(name):
    """The bounds are three Monte Carlo standard errors, or a little more."""
    study = (CONTINUOUS | studies.DISCRETE)[name]
    covered, bias, ratio = run_study(study, repeats=60, rows=1000, draws=200_000)
    assert covered >= 0.85 and abs(bias) < 0.4 and 0.75 < ratio < 1.3


def test_the_effect_on_the_treated_is_not_the_average_effect():
    study, data = drawn("on the treated: Y's regression", 20_000)
    truth, average = (data.truth(query, draws=200_000).value for query in (study.query, EFFECT))
    result = symid.estimate(study.query, study.graph, data, method="regression")
    assert abs(result.value - truth) < 3 * result.se < abs(truth - average) / 2
    pooled = symid.estimate(study.query, study.graph, data, method="regression", per_arm=False)
    plain = symid.estimate(EFFECT, study.graph, data, method="regression")
    assert pooled.value == pytest.approx(plain.value)


def test_a_condition_modifies_the_effect():
    model = {"C": studies.NOISE, "Y": studies.normal(lambda v: 2 * v["X"] * v["S"] + v["C"])}
    graph = "{C S} -> {X Y}; X -> Y"
    data, query = symid.simulate(graph, 5000, model=model), "E[Y | do(X=1), S] - E[Y | do(X=0), S]"
    for method in METHODS:
        estimates = symid.estimate(query, graph, data, method=method).columns["estimate"]
        assert estimates == pytest.approx([0, 2], abs=0.15)


def test_a_continuous_treatment():
    data = symid.simulate(BACK_DOOR, 500, continuous=["C", "X", "Y"])
    c, x, y = data["C"], data["X"], data["Y"]
    result = symid.estimate(EFFECT, BACK_DOOR, data)
    assert (result.method, result.value) == (
        "regression",
        pytest.approx(least_squares([c, x], y)[2]),
    )
    curve = symid.estimate("E[Y | do(X)]", BACK_DOOR, data, terms=["X^2", "X:C"]).columns
    a, b, d, e, f = least_squares([c, x, x * x, x * c], y)
    doses = curve["X"]
    assert doses == pytest.approx(np.quantile(x, [0.1, 0.25, 0.5, 0.75, 0.9]), abs=0.05)
    assert curve["estimate"] == pytest.approx(
        a + (b + f * doses) * c.mean() + (d + e * doses) * doses
    )
    with pytest.warns(EstimateWarning, match="extrapolation"):
        symid.estimate("E[Y | do(X=50)]", BACK_DOOR, data)


def test_one_model_for_each_arm_equals_all_interactions():
    _, data = drawn("back door: none")
    apart = symid.estimate(EFFECT, BACK_DOOR, data, per_arm=True, terms={"Y": "C^2"})
    crossed = symid.estimate(EFFECT, BACK_DOOR, data, terms={"Y": ["X * C**2"]})
    assert (apart.value, apart.se) == pytest.approx((crossed.value, crossed.se))
    assert [model.terms for model in apart.models] == [("C", "C^2"), ("C",)]


@pytest.mark.parametrize("method", METHODS)
def test_units_and_origins_do_not_matter(method):
    study, data = drawn("front door: all")
    moved = {**data, "Y": 1e6 + 1000 * data["Y"], "C": 2e9 + data["C"] * 1e3, "M": data["M"] / 1e9}
    a, b = (symid.estimate(EFFECT, study.graph, table, method=method) for table in (data, moved))
    assert (b.value, b.se) == pytest.approx((1000 * a.value, 1000 * a.se), rel=1e-5)


def test_weights():
    study, data = drawn("front door: all")
    table = data.table.with_columns(n=np.arange(400) % 3)
    long = table[np.repeat(np.arange(400), table["n"])]
    counted, repeated = (
        symid.estimate(EFFECT, study.graph, *args, **options)
        for args, options in (([table], {"weights": "n"}), ([long], {}))
    )
    assert (counted.value, counted.se, counted.rows) == pytest.approx(
        (repeated.value, repeated.se, repeated.rows)
    )
    table = table.with_columns(n=pl.lit(7.5))
    plain = symid.estimate(EFFECT, study.graph, table)
    sampled = symid.estimate(EFFECT, study.graph, table, weights="n", weight_type="sampling")
    assert (sampled.value, sampled.se) == pytest.approx((plain.value, plain.se))
    unknown = symid.estimate(EFFECT, study.graph, table, weights="n")
    assert np.isnan(unknown.se) and "weight_type" in finding(unknown, "standard errors").text


def test_probabilities_sum_to_one_within_their_range():
    graph = "C -> {X M Y}; X -> M -> Y; X <-> Y"
    data = symid.simulate(graph, 1500, continuous=["C", "M"], levels=3)
    table = symid.estimate("p(Y | do(X))", graph, data).columns
    assert table["estimate"].reshape(3, 3).sum(1) == pytest.approx(1)
    assert (table["lower"] > 0).all() and (table["upper"] < 1).all()
    assert symid.estimate("p(Y=2 | do(X=1))", graph, data).value == table["estimate"][5]


def test_the_optimal_set_is_used_if_the_table_has_it():
    graph = "I -> X; C -> {X Y}; P -> Y; X -> Y"
    data = symid.simulate(graph, 500, continuous=["I", "C", "P", "Y"]).table
    assert symid.estimate(EFFECT, graph, data).models[0].terms == ("C", "P", "X")
    for table in (data.drop("P", "I"), data.with_columns(pl.when(pl.col("Y") > 0).then("P"))):
        result = symid.estimate(EFFECT, graph, table)
        assert result.models[0].terms == ("C", "X") and "without P" in result.reason
        assert result.rows == 500


def test_separation_is_reported():
    _, data = drawn("back door: all")
    for treated in (data["C"] > 0, np.where(data["C"] > 1, 1, data["X"])):
        table = {**data, "X": treated, "S": data["C"] > 1}
        with pytest.warns(EstimateWarning) as caught:
            result = symid.estimate(EFFECT, "{C S} -> {X Y}; X -> Y", table)
        assert any("separates" in str(warning.message) for warning in caught)
        assert finding(result, "fit").is_warning and finding(result, "overlap").value < 1e-6


def test_what_no_row_determines_is_never_guessed():
    _, data = drawn("back door: all")
    graph = "{C S} -> {X Y}; X -> Y"
    with pytest.raises(symid.DataError, match="no rows determine the model of Y"):
        symid.estimate(EFFECT, graph, {**data, "S": data["X"]}, method="regression")
    rare = {**data, "S": (data["C"] > 1) & (data["X"] == 0)}
    with pytest.raises(symid.DataError, match="at X=1, S=True"):
        symid.estimate(EFFECT, graph, rare, per_arm=True)
    with pytest.raises(symid.DataError, match="no row has X=1, S=True"):
        symid.estimate(EFFECT, "S -> {X Y}; X -> Y", rare, method="weighting", terms="saturated")
    with pytest.warns(EstimateWarning):
        result = symid.estimate("E[Y | do(X)]", graph, rare, per_arm=True)
    assert np.isnan(result.columns["estimate"]).tolist() == [False, True]
    twice = symid.estimate(EFFECT, graph, {**data, "S": 2 * data["C"]})
    assert twice.value == pytest.approx(symid.estimate(EFFECT, BACK_DOOR, data).value)


def test_density_ratios_are_capped():
    study, data = drawn("front door: all")
    mediator = data["M"] + data["X"]
    mediator[np.argmin(data["X"])] = 9
    with pytest.warns(EstimateWarning):
        result = symid.estimate(EFFECT, study.graph, {**data, "M": mediator})
    assert (
        finding(result, "capped ratios").value >= 1 and finding(result, "weights").value <= 20.001
    )


def test_learners_are_cross_fitted_with_a_seed():
    _, data = drawn("back door: none", 1500)
    learners = [
        HistGradientBoostingRegressor(max_iter=30, max_depth=3),
        ExtraTreesClassifier(10, min_samples_leaf=30),
    ]
    first, again, other = (
        symid.estimate(EFFECT, BACK_DOOR, data, learner=learners, seed=seed) for seed in (0, 0, 1)
    )
    assert first.value == again.value != other.value
    assert first.lower < 1 < first.upper < symid.estimate(EFFECT, BACK_DOOR, data).lower
    alone = symid.estimate(EFFECT, BACK_DOOR, data, learner=learners, method="regression")
    assert np.isnan(alone.se) and "doubly robust" in finding(alone, "standard errors").text


def test_no_learner_sees_the_rows_that_it_predicts():
    _, data = drawn("back door: all", 300)
    with pytest.warns(EstimateWarning):  # A tree that had seen them would give every row weight 1.
        result = symid.estimate(EFFECT, BACK_DOOR, data, learner=ExtraTreesClassifier(1))
    assert finding(result, "capped ratios").value > 60 and np.isfinite(result.se)


@pytest.mark.parametrize("name", ["front door: all", "two treatments: all", "napkin: all"])
def test_plain_learners_agree_with_plain_models(name):
    study, data = drawn(name, 3000)
    table = {**data, "n": 1 + np.arange(3000) % 2}
    learners = make_pipeline(PolynomialFeatures(1), LinearRegression()), LogisticRegression()
    plain, learned = (
        symid.estimate(study.query, study.graph, table, weights="n", terms=study.terms, learner=x)
        for x in (None, learners)
    )
    assert abs(learned.value - plain.value) < plain.se / 2
    assert learned.se == pytest.approx(plain.se, rel=0.1)


def test_a_learner_that_does_not_converge_is_reported():
    _, data = drawn("back door: all")
    with pytest.warns(EstimateWarning, match="does not converge"):
        symid.estimate(EFFECT, BACK_DOOR, data, learner=LogisticRegression(max_iter=1))

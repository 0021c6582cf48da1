import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import chdtrc, softmax

import symid
from symid import nested
from symid.nested import newton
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


@pytest.mark.parametrize(
    ("graph", "deviance", "df"),
    [("X -> E -> M -> Y; X -> M; E <-> Y", 31.349, 2), ("X -> E -> M; X -> Y; E <-> Y", 5.575, 6)],
)
def test_wisconsin(graph, deviance, df):
    fit = nested.fit(graph, pd.DataFrame(WISCONSIN), weights="count")
    assert (fit.deviance, fit.df) == (pytest.approx(deviance, abs=1e-3), df)
    assert fit.p_value == chdtrc(df, fit.deviance)
    assert fit.bic == pytest.approx(-2 * fit.loglik + (15 - df) * np.log(1676))
    assert fit.caveat is None
    assert fit.distribution()["fitted"].sum() == pytest.approx(1676)
    assert pickle.loads(pickle.dumps(fit)).deviance == fit.deviance


@pytest.mark.parametrize("seed", range(60))
def test_margins_of_latent_models_fit_exactly(seed):
    model = latent_model(seed, 3, 7)
    fit = nested.fit(model.graph, model.frame(), "count")
    assert fit.deviance < 1e-5
    np.testing.assert_allclose(
        fit.probabilities, model.distribution(model.graph.vertices), atol=1e-8
    )


@pytest.mark.parametrize("seed", range(60))
def test_sparse_tables_reach_a_maximum(seed):
    """No point of the model that another table leads to is likelier, nor is the truth."""
    model = latent_model(seed)
    table = drawn(model, [15, 40, 150][seed % 3], seed)
    counts = table["count"].to_numpy()
    fit = nested.fit(model.graph, table, "count")
    assert fit.probabilities.sum() == pytest.approx(1, abs=1e-4)
    assert counts[counts > 0] @ np.log(fit.probabilities.ravel()[counts > 0]) == pytest.approx(
        fit.loglik
    )
    assert fit.loglik > counts @ np.log(model.distribution(model.graph.vertices).ravel())
    for smoothing in (1e-4, 1e-2):
        rival = nested.fit(model.graph, table.with_columns(count=counts + smoothing), "count")
        likelihood = counts[counts > 0] @ np.log(rival.probabilities.ravel()[counts > 0])
        assert fit.loglik > likelihood - 1e-4


@pytest.mark.parametrize("seed", range(5))
def test_empty_cells_against_a_general_optimiser(seed):
    counts = drawn(Model(VERMA, seed, levels=2), 25, seed)["count"].to_numpy().reshape(2, 2, 2, 2)

    def kernel(x):  # q(L1, Y | A0, A1), from p(L1 | A0) and p(Y | A0, L1, A1)
        return softmax(x[:4].reshape(2, 2), 1)[..., None, None] * softmax(
            x[4:].reshape(2, 2, 2, 2), 3
        )

    rival = minimize(
        lambda x: -(counts * np.log(kernel(x))).sum(),
        np.zeros(20),
        method="SLSQP",
        constraints={"type": "eq", "fun": lambda x: np.subtract(*kernel(x).sum(1)[..., 0])},
        options={"ftol": 1e-10, "maxiter": 500},
    )
    saturated = nested.fit(VERMA + "; A0 -> Y", table_of(["A0", "L1", "A1", "Y"], counts), "count")
    free = (
        counts * np.log(np.maximum(counts, 1) / np.maximum(counts.sum(3, keepdims=True), 1))
    ).sum()
    first = counts.sum((2, 3))
    free += (first * np.log(np.maximum(first, 1) / first.sum(1, keepdims=True))).sum()
    fit = nested.fit(VERMA, table_of(["A0", "L1", "A1", "Y"], counts), "count")
    assert (counts == 0).any()
    assert saturated.loglik - fit.loglik == pytest.approx(free + rival.fun, abs=1e-4)


@pytest.mark.parametrize("seed", [965, 1361, 3033])
def test_cells_that_vanish_below_rounding(seed):
    """These tables gain much likelihood if a cell near zero may hide a negative factor."""
    graph = confounded_graph(seed, 6, 7)
    shape = [2] * len(graph.vertices)
    counts = np.random.default_rng(seed).multinomial(
        10, np.full(2 ** len(shape), 0.5 ** len(shape))
    )
    fit, smoothed = (
        nested.fit(graph, table_of(graph.vertices, (counts + more).reshape(shape)), "count")
        for more in (0, 1e-4)
    )
    assert 0 < fit.loglik - counts @ np.log(smoothed.probabilities.ravel()) < 0.02


def test_the_boundary_is_reported():
    table = drawn(Model(VERMA, levels=2), 20)
    fit = nested.fit(VERMA, table, "count")
    assert (fit.probabilities == 0).any()
    assert "chi-square theory does not apply" in repr(fit).replace("\n", " ")
    with pytest.warns(symid.SymidWarning, match="boundary"):
        assert 0 < fit.p_value <= 1
    assert fit.bootstrap(30, seed=1) == fit.bootstrap(30, seed=1)
    assert "sparse" in nested.fit("A; B", table_of("AB", [[1, 2], [2, 1]]), "count").caveat


def test_bootstrap_agrees_with_the_theory_where_that_applies():
    fit = nested.fit("X -> E -> M; X -> Y; E <-> Y", WISCONSIN, "count")
    assert fit.bootstrap(1000) == pytest.approx(fit.p_value, abs=0.05)


def test_a_fit_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(newton, "STEPS", 1)
    with pytest.raises(nested.NotConverged):
        nested.fit("X -> E -> M -> Y; E <-> Y", WISCONSIN, "count")


def test_all_valid_formulas_give_one_number():
    graph = "Z -> {X Y}; X -> M -> Y"
    table = drawn(Model(graph, 3), 3000)
    formulas = symid.alternatives("E[Y | do(X)]", graph)
    raw = [formula.evaluate(table, "count") for formula in formulas]
    assert abs(raw[0]["estimate"] - raw[1]["estimate"]).max() > 1e-3
    first, second = map(nested.fit(graph, table, "count").evaluate, formulas)
    np.testing.assert_allclose(first["estimate"], second["estimate"], atol=1e-10)
    np.testing.assert_allclose(first["se"], second["se"], atol=1e-10)


def test_a_saturated_fit_gives_the_plug_in_estimate():
    graph, query = "X -> M -> Y; X <-> Y", "E[Y | do(X=1)] - E[Y | do(X=0)]"
    table = drawn(Model(graph, 1), 2000)
    found = nested.fit(graph, table, "count").evaluate(query)
    np.testing.assert_allclose(found, symid.identify(query, graph).evaluate(table, "count"))


@pytest.mark.parametrize(
    "graph", [VERMA, "A <-> B <-> C <-> D <-> A", "A -> B -> Y; B <-> C <-> Y"]
)
def test_standard_errors_are_those_of_the_inverse_information(graph):
    latent = Model(graph, 2)
    graph, joint = latent.graph, latent.distribution(latent.graph.vertices)
    model = nested.Parameterization(graph, dict(zip(graph.vertices, joint.shape, strict=True)))
    values = model.values(joint)
    steps = 1e-7 * np.eye(len(values))
    slopes = np.array([(model.distribution(values + s) - joint).ravel() / 1e-7 for s in steps])
    covariance = np.linalg.inv(1e6 * slopes / joint.ravel() @ slopes.T)

    fit = nested.fit(graph, latent.frame(), "count", weight_type="frequency")
    table = fit.parameters()
    assert table["parameter"].to_list() == list(map(repr, model.parameters))
    np.testing.assert_allclose(table["estimate"], values, atol=1e-8)
    np.testing.assert_allclose(table["se"], np.sqrt(covariance.diagonal()), rtol=1e-4)
    last = slopes.reshape(len(values), -1, joint.shape[-1])[..., 0].sum(1)
    found = fit.evaluate(f"p({graph.vertices[-1]}=0)")["se"].item()
    assert found == pytest.approx(np.sqrt(last @ covariance @ last), rel=1e-4)


def test_what_the_data_leave_open_is_missing():
    counts = np.full((2, 2, 2), 20)
    counts[1, 1] = 0
    fit = nested.fit("A -> C <- B", table_of("ABC", counts), "count")
    with pytest.warns(symid.SymidWarning, match="1 of 2 estimates"):
        assert fit.evaluate("p(C=1 | do(A))")["estimate"].to_list() == [0.5, None]
    with pytest.raises(symid.DataError, match="does not determine"):
        fit.evaluate("p(C=1 | do(A=1, B=1))")
    assert fit.parameters()["estimate"].null_count() == 1


def test_a_constraint_can_fill_an_empty_stratum():
    table = drawn(Model(VERMA, levels=2), 4000)
    gap = table.filter((table["A0"] == 1) | (table["A1"] == 0))
    fit = nested.fit(VERMA, gap, "count")
    found = fit.evaluate("p(Y=1 | do(A0, A1=1))")["estimate"]
    assert found[0] == pytest.approx(found[1])
    with pytest.raises(symid.DataError, match="does not determine"):
        fit.evaluate("p(Y=1, L1=1 | do(A0=0, A1=1))")


def test_many_variables_need_no_joint_table():
    rng = np.random.default_rng(0)
    columns = (rng.random((40, 2000)) < 0.2).cumsum(0) % 2
    data = {f"V{i}": column for i, column in enumerate(columns)}
    fit = nested.fit(" -> ".join(data), data)
    assert (fit.dimension, fit.df) == (79, 2**40 - 80)
    assert "sparse" in fit.caveat
    assert fit.evaluate("p(V39=1 | do(V37=1))")["estimate"].item() == pytest.approx(0.68, abs=0.04)
    with pytest.raises(symid.LimitError):
        fit.distribution()


def test_labels_missing_values_and_constants():
    frame = pl.DataFrame({"A": ["x", "y", "y", None], "B": [True, False, True, True], "C": [1] * 4})
    fit = nested.fit("A <-> C <-> B", frame)
    assert (fit.rows, fit.left_out, fit.dimension) == (3, 1, 2)
    assert fit.loglik == pytest.approx(2 * np.log(4 / 27))
    assert fit.parameters()["parameter"].to_list() == ["theta(A=x)", "theta(B=False)"]


def test_weights_of_unknown_kind_give_no_test_and_their_scale_does_not_matter():
    graph = "X -> E -> M -> Y; E <-> Y"
    fit = nested.fit(graph, WISCONSIN | {"count": np.divide(WISCONSIN["count"], 7)}, "count")
    with pytest.warns(symid.SymidWarning, match="weight_type"):
        assert np.isnan(fit.p_value)
    assert fit.parameters()["se"].null_count() == 11

    rows = {v: np.repeat(WISCONSIN[v], WISCONSIN["count"]) for v in "XEMY"}
    plain = nested.fit(graph, rows)
    survey = nested.fit(graph, rows | {"w": np.full(1676, 31.5)}, "w", weight_type="sampling")
    assert (survey.p_value, survey.bic) == pytest.approx((plain.p_value, plain.bic))
    np.testing.assert_allclose(survey.parameters()["se"], plain.parameters()["se"], rtol=1e-6)


def test_likelihood_ratio():
    larger = "X -> E -> M -> Y; X -> M; E <-> Y"
    result = nested.compare("X -> E -> M -> Y; E <-> Y", larger, WISCONSIN, "count")
    assert (result.statistic, result.df) == (pytest.approx(32.234868 - 31.349457, abs=1e-5), 2)
    assert result.p_value == pytest.approx(chdtrc(2, result.statistic))
    assert nested.compare("X -> E", larger, WISCONSIN, "count").df == 8
    with pytest.raises(symid.GraphError, match="E -> X, which the graph lacks"):
        nested.compare("E -> X", larger, WISCONSIN, "count")
    with pytest.raises(symid.GraphError, match="Z"):
        nested.compare(INSTRUMENT, larger, WISCONSIN, "count")

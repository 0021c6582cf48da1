import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import symid
from symid import DataError, Graph, GraphError, LimitError, OptionError, linear
from symid.linear.discovery.knowledge import posed
from symid.linear.discovery.learning import LEARNERS
from symid.linear.sample import read_sample
from tests.linear import models
from tests.linear.models import draws, mixed

METHODS = [(model, method) for model, methods in LEARNERS.items() for method in methods]
HIDDEN = [[(0, 1, 2), (3, 4)], [(0, 1), (1, 2)], [(0, 1, 2, 3)], [(0, 1, 2), (2, 3, 4)]]
CYCLES = [[3, 3], [1, 2, 3], [4, 2], [5, 1], [2, 1, 2, 1]]


def random_model(model, random, number=0):
    """Return weights, loadings, and the children of each hidden cause."""
    if model == "hidden":
        groups = HIDDEN[number % len(HIDDEN)]
        return *models.random_bow_free(random, 5, groups), groups
    if model == "cyclic":
        return models.random_cycles(random, CYCLES[number % len(CYCLES)]), np.zeros((0, 6)), []
    return models.random_dag(random, 6), np.zeros((0, 6)), []


def simulated(model, kind="skewed", rows=3000, seed=0):
    random = np.random.default_rng(seed)
    weights, loadings, _ = random_model(model, random)
    return mixed(draws(random, kind, rows, sum(loadings.shape)), weights, loadings), weights


@pytest.mark.parametrize("values", [models.SKEWED, models.SYMMETRIC], ids=["skewed", "symmetric"])
@pytest.mark.parametrize(("model", "method"), METHODS)
def test_population_moments_give_the_graph_and_its_weights(model, method, values):
    for number in range(5):
        random = np.random.default_rng(number)
        weights, loadings, groups = random_model(model, random, number)
        sources = models.population(values, sum(loadings.shape), random)
        sample = replace(read_sample(mixed(sources, weights, loadings)), rows=1e10)
        nothing = Graph.from_edges()
        learned = LEARNERS[model][method](posed(sample, nothing, nothing, 0.01, 5))
        assert (learned.edges == (weights != 0)).all()
        assert sample.in_units(learned.weights) == pytest.approx(weights, abs=1e-5)
        assert sorted(learned.shared) == sorted(groups)
        assert learned.fit.p_value > 0.99


@pytest.mark.parametrize("kind", ["skewed", "flat", "peaked"])
@pytest.mark.parametrize("model", LEARNERS)
def test_samples_give_the_graph(model, kind):
    data, weights = simulated(model, kind, 40_000 if model == "hidden" else 3000)
    found = linear.discover(data, model)
    assert ((found.weights != 0) == (weights != 0)).all()
    assert (np.abs(found.weights - weights) <= 4 * found.se).all()
    assert not found.cautions


def test_more_variables_than_rows():
    random = np.random.default_rng(0)
    weights = models.random_dag(random, 110)
    data = mixed(draws(random, "skewed", 100, 110), weights)
    found, true = linear.discover(data, "high-dimensional").weights != 0, weights != 0
    assert 2 * (found & true).sum() / (found.sum() + true.sum()) > 0.85
    with pytest.raises(DataError, match=r"Too few rows.*high-dimensional"):
        linear.discover(data)


@pytest.mark.parametrize(("model", "method"), METHODS)
def test_units_and_order_of_the_columns_do_not_matter(model, method):
    data, _ = simulated(model, rows=150)  # so few that many decisions are close
    random = np.random.default_rng(1)
    order = random.permutation(data.shape[1])
    units = random.choice([-1, 1], len(order)) * 10.0 ** random.integers(-9, 9, len(order))
    first = linear.discover(data, model, method=method)
    second = linear.discover((data[:, order] + 100) * units, model, method=method)
    back = second.weights * units[:, None] / units
    assert back == pytest.approx(first.weights[np.ix_(order, order)], rel=1e-5)
    assert second.fit == pytest.approx(first.fit, rel=1e-4)


@pytest.mark.parametrize("model", ["acyclic", "hidden", "cyclic"])
def test_standard_errors_and_the_test_of_fit_are_calibrated(model):
    scores, p_values = [], []
    for seed in range(40):
        data, weights = simulated(model, rows=4000, seed=seed)
        found = linear.discover(data, model)
        if ((found.weights != 0) == (weights != 0)).all():
            scores += ((found.weights - weights)[found.se > 0] / found.se[found.se > 0]).tolist()
            p_values.append(found.fit.p_value)
    assert len(p_values) >= 34
    assert np.std(scores) == pytest.approx(1, abs=0.15)
    assert np.mean(np.array(p_values) < 0.05) < 0.15


def test_the_wrong_model_is_rejected():
    for truth in ("hidden", "cyclic"):
        assert "reject" in linear.discover(simulated(truth)[0]).cautions[0]


def test_dependence_everywhere_gets_a_caution():
    random = np.random.default_rng(0)
    data = random.normal(size=(5000, 5)) * random.exponential(size=(5000, 1))
    assert "Most pairs" in linear.discover(data, "hidden").cautions[0]


def test_a_hidden_cause_with_the_law_of_the_errors_is_no_edge():
    x, y, cause = draws(np.random.default_rng(0), "skewed", 5000, 3).T
    assert linear.discover({"X": x + cause, "Y": y + cause}, "hidden").graph == Graph("X <-> Y")


@pytest.mark.parametrize(("model", "method"), METHODS)
def test_a_cause_with_the_law_of_the_error_is_oriented(model, method):
    for seed in range(6):
        x, noise = draws(np.random.default_rng(seed), "skewed", 2000, 2).T
        found = linear.discover({"Y": x + noise, "X": x}, model, method=method)
        assert found.graph == Graph("X -> Y")


@pytest.mark.parametrize("model", LEARNERS)
def test_gaussian_data_get_an_error(model):
    for seed in range(30):
        with pytest.raises(DataError, match="directions of the edges cannot be learned"):
            linear.discover(simulated(model, "gaussian", 40 * (seed + 1), seed)[0], model)


@pytest.mark.parametrize(("model", "method"), METHODS)
def test_directions_between_gaussian_errors_are_in_doubt(model, method):
    random = np.random.default_rng(0)
    (a, b), (c, d) = draws(random, "gaussian", 5000, 2).T, draws(random, "skewed", 5000, 2).T
    data = {"A": a, "B": a + b, "C": a + b + c, "D": a + b + c + d}
    found = linear.discover(data, model, method=method)
    assert found.gaussian == ("A", "B")
    assert [set(edge) for edge in found.doubtful] == [{"A", "B"}]
    assert set(found.graph.directed) - set(found.doubtful) == {("B", "C"), ("C", "D")}
    assert "in doubt" in str(found)
    assert not linear.discover(data, model, method=method, require="A -> B").doubtful


@pytest.mark.parametrize(("model", "method"), METHODS)
def test_required_and_forbidden_edges_are_obeyed(model, method):
    data, weights = simulated(model)
    (a, b), (c, d), *_ = np.argwhere(weights).tolist()
    found = linear.discover(
        data, model, method=method, require=[(b, a)], forbid=f"X{c + 1} -> X{d + 1}"
    )
    assert (f"X{b + 1}", f"X{a + 1}") in found.graph.directed
    assert found.weights[c, d] == 0


def test_gaussian_errors_give_no_unmarked_cycle():
    for seed in range(40):
        random = np.random.default_rng(seed)
        weights = models.random_dag(random, 6)
        errors = np.hstack([draws(random, kind, 3000, 3) for kind in ("gaussian", "skewed")])
        found = linear.discover(mixed(errors, weights), "cyclic")
        sure = [edge for edge in found.edges if edge not in found.doubtful]
        assert all(weights[int(b[1]) - 1, int(a[1]) - 1] == 0 for a, b in sure)


def test_demands_on_hidden_causes_and_demands_that_clash():
    data, _ = simulated("hidden")
    found = linear.discover(data, "hidden", require="X1 <-> X4", forbid="X4 <-> X5")
    joined = [pair for group in found.hidden for pair in combinations(group, 2)]
    assert ("X1", "X4") in joined and ("X4", "X5") not in joined
    with pytest.raises(OptionError, match="both required and forbidden"):
        linear.discover(data, require="X1 -> X2", forbid="X1 -> X2")
    with pytest.raises(GraphError, match="cycle"):
        linear.discover(data, require="X1 -> X2 -> X1")
    with pytest.raises(OptionError, match="not a column"):
        linear.discover(data, forbid="X1 -> Y")


def test_a_cyclic_result_is_stable_and_lists_the_rest():
    weights = np.array([[0, 2.0, 0], [0, 0, 1.5], [1.2, 0, 0]])
    found = linear.discover(
        mixed(draws(np.random.default_rng(0), "flat", 5000, 3), weights), "cyclic"
    )
    assert found.graph == Graph("X1 -> X3 -> X2 -> X1")
    (other,) = found.equivalent()
    assert not other.stable and other.weights["X1", "X2"] == pytest.approx(2, abs=0.1)


def test_the_graph_goes_into_both_kinds_of_identify():
    data, _ = simulated("hidden", rows=20_000)
    found = linear.discover(data, "hidden")
    assert found.graph.latent == ("H1",)
    assert symid.is_identified("p(X4 | do(X1))", found.graph)
    assert linear.identify(found.graph).estimate(data).weights == pytest.approx(
        found.edges, abs=0.05
    )


def test_bootstrap_frequencies_are_seeded_and_single_out_true_edges():
    found = linear.discover(simulated("acyclic")[0])
    table = found.bootstrap(20)
    assert table == found.bootstrap(20)
    assert [share > 0.8 for share in table["frequency"]] == list(table["found"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(K=0.1), "'K' is constant"),
        (lambda t: t.assign(K=3 - 2 * t.B), "'K' duplicates column 'B'"),
        (lambda t: t.assign(K=t.A + t.C), "'K' is a linear combination of A and C"),
        (lambda t: t.assign(K="low"), "'K' must hold numbers, but holds 'low'"),
        (lambda t: t.assign(K=pd.Timestamp("2020-01-01")), "'K' is not numeric"),
        (lambda t: t.assign(K=np.inf), "infinite"),
        (lambda t: t.assign(K=np.nan), "'K' is empty"),
        (lambda t: t.head(9), "Too few rows"),
        (lambda t: t.head(0), "no rows"),
        (lambda t: t[["A"]], "two columns"),
        (lambda t: t.A.to_numpy(), "two dimensions"),
    ],
)
@pytest.mark.parametrize("model", ["acyclic", "high-dimensional"])
def test_unusable_data_are_named(model, change, message):
    table = pd.DataFrame(simulated("acyclic", rows=200)[0], columns=list("ABCDEF"))
    with pytest.raises(DataError, match=message):
        linear.discover(change(table), model)


def test_missing_values_counts_and_limits():
    table = pd.DataFrame(simulated("acyclic", rows=500)[0], columns=list("ABCDEF"))
    assert linear.discover(table.assign(A=table.A.where(table.index >= 7))).left_out == 7
    assert linear.discover(table.assign(n=2), weights="n").rows == 1000
    assert linear.discover(table, columns=["C", "A"]).graph.vertices == ("C", "A")
    with pytest.raises(LimitError, match="columns for the hidden model"):
        linear.discover(np.random.default_rng(0).random((200, 41)), "hidden")


def test_discovery_loads_no_sympy_and_formulas_no_polars():
    for code, absent in [
        (
            "import numpy; str(L.discover(numpy.random.default_rng(0).random((900, 3)), 'cyclic'))",
            "sympy",
        ),
        ("str(L.identify('Z -> X -> Y; X <-> Y')); L.cumulant('A -> B', 'A', 'B')", "polars"),
    ]:
        script = f"import sys, symid.linear as L; {code}; assert {absent!r} not in sys.modules"
        subprocess.run([sys.executable, "-c", script], check=True)

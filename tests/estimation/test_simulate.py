"""Simulated rows follow their model, and its truths agree with formulas and with algebra."""

import io
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import symid
from symid.cli import main
from symid.estimation import truth
from tests.brute_force import query_of, random_graph, random_roles
from tests.estimation.studies import EFFECT, MEDIATION, NATURAL, NOISE, ON_THE_TREATED, normal


def exact_table(data):
    return data.truth(query_of(list(data), [])).table.rename({"value": "count"})


@pytest.mark.parametrize("seed", range(20))
def test_truths_equal_the_formulas_on_the_exact_joint(seed):
    graph = random_graph(seed, 3, 5, latent=seed % 2)
    data, query = symid.simulate(graph, 1, seed=seed), query_of(*random_roles(graph, seed))
    found = data.truth(query).columns
    assert sum(found["value"]) == pytest.approx(round(sum(found["value"])))
    if symid.is_identified(query, graph):
        expected = symid.identify(query, graph).evaluate(exact_table(data), "count")
        assert found["value"] == pytest.approx(expected["estimate"].to_list())


@pytest.mark.parametrize("query", [ON_THE_TREATED, NATURAL, "E[Y[M[X=0]]] / E[Y | do(X=2)]"])
def test_counterfactual_truths(query, monkeypatch):
    data = symid.simulate(MEDIATION, 1, levels=3)
    exact = data.truth(query)
    expected = symid.identify(query, MEDIATION).evaluate(exact_table(data), "count")
    assert (exact.value, exact.error) == (pytest.approx(expected["estimate"][0]), 0)
    monkeypatch.setattr(truth, "MOST_ENTRIES", 40)
    drawn = data.truth(query, draws=5000)
    assert abs(drawn.value - exact.value) < 4 * drawn.error < 0.1


def test_rows_follow_the_model():
    data = symid.simulate("X -> Y; X <-> Y", 100_000, levels={"Y": 3})
    shares = np.bincount(3 * data["X"] + data["Y"]) / 100_000
    assert shares == pytest.approx(data.truth("p(X, Y)").columns["value"], abs=0.005)
    assert abs(data.truth("E[Y | X=1]").value - data.truth("E[Y | do(X=1)]").value) > 0.01


def test_given_equations():
    model = {
        "X": lambda v, rng, n: v["X<->Y"] + rng.normal(size=n),
        "M": normal(lambda v: 2 * v["X"]),
        "Y": normal(lambda v: 3 * v["M"] + v["X<->Y"]),
    }
    data = symid.simulate("X -> M -> Y; X <-> Y", 50_000, model=model)
    assert np.polyfit(data["X"], data["Y"], 1)[0] == pytest.approx(6.5, abs=0.05)
    assert data.truth(EFFECT, draws=1000).value == pytest.approx(6)


def test_seeds_and_marks():
    graph = "U [latent]; S [selected]; U -> {X Y}; X -> S"
    first, again, other = (symid.simulate(graph, 30_000, seed=s, model_seed=4) for s in (1, 1, 2))
    assert first.table.equals(again.table) and not first.table.equals(other.table)
    assert first.table.shape == (30_000, 2)
    assert first.truth("E[X]").value == other.truth("E[X]").value
    selected = symid.simulate(graph.replace("[selected]", ""), 1, seed=4).truth("E[X | S=1]").value
    assert first["X"].mean() == pytest.approx(selected, abs=0.01)


@pytest.mark.parametrize(
    ("options", "query", "message"),
    [
        ({"rows": 0}, None, "rows must be a whole number"),
        ({"rows": 10**12}, None, "Too many rows"),
        ({"levels": 1}, None, "levels must be"),
        ({"continuous": ["Z"]}, None, "not in the graph"),
        ({"model": {"X": 3}}, None, "maps vertices to functions"),
        ({"model": {"X": normal(lambda v: v["Y"])}}, None, "reads 'Y', but its parents"),
        ({"model": {"X": lambda v, rng, n: 1}}, None, "must return 10 values"),
        ({}, "E[Y | do(X=2)]", "values 0 to 1"),
        ({"model": {"X": NOISE}}, "E[Y | do(X)]", "'X' is continuous"),
        ({}, "E[Y | X=5]", "never hold"),
    ],
)
def test_refusals(options, query, message):
    with pytest.raises(symid.SymidError, match=message):
        symid.simulate("X -> Y", **({"rows": 10} | options)).truth(query)


def test_the_command(tmp_path):
    graph, query = '"=A" -> Y', 'E[Y | do("=A"=1)]'
    data = symid.simulate(graph, 5, continuous="Y", seed=3)
    arguments = ["simulate", graph, query, "-n", "5", "--continuous", "Y", "--seed", "3"]
    printed = CliRunner().invoke(main, arguments)
    assert printed.stdout.startswith("'=A,Y\n") and printed.stderr == f"{data.truth(query)}\n"
    assert pl.read_csv(io.StringIO(printed.stdout)).rows() == data.table.rows()
    CliRunner().invoke(main, [*arguments, "-o", str(tmp_path / "rows.parquet")])
    assert pl.read_parquet(tmp_path / "rows.parquet").equals(data.table)
    assert CliRunner().invoke(main, [*arguments, "-o", str(tmp_path / "no/a.csv")]).exit_code == 2


def test_simulating_loads_no_table_library():
    code = "import sys, symid; symid.simulate('X -> Y', 9); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"polars", "narwhals", "scipy", "sympy"} & set(loaded)

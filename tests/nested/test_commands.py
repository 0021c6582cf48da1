import json

import polars as pl
import pytest
from click.testing import CliRunner

from symid.cli import main
from tests.nested.cases import INSTRUMENT, VERMA, WISCONSIN

GOOD, BAD = "X -> E -> M; X -> Y; E <-> Y", "X -> E -> M -> Y; E <-> Y"


@pytest.fixture
def run(tmp_path):
    pl.DataFrame(WISCONSIN).write_csv(tmp_path / "table.csv")

    def run(*words, data=False):
        more = [str(tmp_path / "table.csv"), "--weights", "count"] * data
        return CliRunner().invoke(main, ["nested", *words, *more], catch_exceptions=False)

    return run


def test_jobs_on_graphs(run):
    assert run("structure", INSTRUMENT, "--levels", "3", "--levels", "Z=2").stdout.endswith("17\n")
    assert json.loads(run("structure", VERMA, "--format", "json").stdout)["dimension"] == 13
    assert run("reachable", "X -> Y; X <-> Y").stdout == "{X, Y}\n{X}\n"
    assert "p(L1, Y | do(A0, A1))" in run("factorize", VERMA).stdout
    assert "for any" in run("constraints", VERMA, "--format", "latex").stdout
    assert "<= 1" in run("constraints", INSTRUMENT, "--inequalities").stdout
    assert run("parameters", "A", "A=1").stdout == "1 - theta(A=0)\n"
    assert run("parameters", "A", "A").exit_code == 2
    assert run("structure", "A", "--levels", "two").exit_code == 2


def test_check_exits_with_the_verdict(run):
    assert run("check", GOOD, data=True).exit_code == 0
    result = run("check", BAD, "--format", "json", data=True)
    assert result.exit_code == 1
    assert [row["df"] for row in json.loads(result.stdout)] == [2, 2]


def test_jobs_on_data(run):
    options = "--query", "p(Y=1 | do(X))", "--format"
    record = json.loads(run("fit", GOOD, "--parameters", *options, "json", data=True).stdout)
    assert (record["df"], len(record["parameters"])) == (6, 9)
    assert record["query"][1]["estimate"] == pytest.approx(0.639, abs=1e-3)
    assert run("fit", GOOD, *options, "csv", data=True).stdout.startswith("X,Y,estimate,se")
    assert (
        json.loads(run("compare", "X -> E", GOOD, "--format", "json", data=True).stdout)["df"] == 4
    )
    found = run("search", "--tier", "X", "--tier", "E, M, Y", "--format", "json", data=True)
    assert json.loads(found.stdout)["graph"] == "X -> E; E -> M; E -> Y"

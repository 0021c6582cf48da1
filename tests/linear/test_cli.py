import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from symid import Graph, read_graph
from symid.cli import main

CROPS = str(Path(__file__).parents[2] / "examples" / "linear-crops.csv")
TRUTH = "rain -> moisture -> harvest <- fertiliser"


def run(*arguments):
    return CliRunner().invoke(main, ["linear", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize(
    ("arguments", "status", "shown"),
    [
        (["cumulant", "A -> B", "A", "B", "--format", "latex", "--symbol", "A=a"], 0, "_{a,B}"),
        (["cumulant", "A -> B", "A", "C"], 2, "not in the graph"),
        (["treks", "A -> B <- C", "A", "C"], 1, "no trek"),
        (["treks", "A -> B -> C", "C", "C", "--limit", "2"], 0, "more than these 2"),
        (["determinant", "{A B} -> M -> {X Y}", "A, B", "X,Y"], 0, "M on side"),
        (["determinant", "A -> X; B -> Y", "A,B", "X,Y"], 1, "does not vanish"),
        (["polytree", "A -> B <- C"], 0, "s[A, C] = 0"),
        (
            ["equivalent", "A -> B -> A", "--weight", "A", "B", 4, "--weight", "B", "A", -2],
            0,
            "0.25",
        ),
        (["markov", "A -> B"], 0, "B -> A"),
        (["cycle-weights", "A -> B -> C -> A", "--order", 4], 0, "c[A, A, A, B]"),
        (["identify", "Z -> X -> Y; X <-> Y", "--effect", "Z", "Y"], 0, "total[Z, Y] ="),
        (["identify", "X -> Y; X <-> Y"], 1, "Not identified: X -> Y"),
        (["identify", "A -> B -> C -> A"], 3, "Undecided"),
        (["identify", "A -> B", "--format", "csv"], 2, "needs DATA"),
        (["identify", TRUTH, CROPS, "--effect", "rain", "harvest"], 0, "0.06"),
        (["check", TRUTH, CROPS], 0, "do not reject"),
        (["check", "harvest -> moisture -> rain", CROPS], 1, "data reject"),
        (["discover", CROPS, "--model", "cyclic", "--method", "bang"], 2, "Use 'ica' or 'moments'"),
    ],
)
def test_answers_and_exit_status(arguments, status, shown):
    result = run(*arguments)
    assert (result.exit_code, shown in result.output) == (status, True), result.output


@pytest.mark.parametrize("model", ["acyclic", "high-dimensional", "hidden", "cyclic"])
def test_discover_writes_a_graph_that_reads_back(model, tmp_path):
    saved = tmp_path / "graph.dagitty"
    result = run("discover", CROPS, "--model", model, "--format", "graph", "--save", saved)
    assert Graph(result.stdout) == read_graph(saved) == Graph(TRUTH)


def test_discover_gives_json_and_a_picture(tmp_path):
    pytest.importorskip("pygraphviz")
    picture = tmp_path / "graph.svg"
    result = run("discover", CROPS, "--format", "json", "--bootstrap", 3, "--picture", picture)
    record = json.loads(result.stdout)
    assert len(record["edges"]) == 3 and record["bootstrap"][0]["frequency"] == 1
    assert "0.299" in picture.read_text()


def test_membership_of_moments_in_a_file(tmp_path):
    file = tmp_path / "moments.json"
    third = [[[2, 2], [2, 2]], [[2, 2], [2, 3]]]
    file.write_text(json.dumps({"second": [[1, 1], [1, 2]], "third": third}))
    assert [run("polytree", g, "--moments", file).exit_code for g in ("A -> B", "A; B")] == [0, 1]
    file.write_text("[1]")
    assert run("polytree", "A -> B", "--moments", file).exit_code == 2

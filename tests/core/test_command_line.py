import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

import symid
from symid.cli import main

FRONT_DOOR = "X -> M -> Y; X <-> Y"
COMMANDS = main.list_commands(None)


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([FRONT_DOOR, "p(Y | do(X))"], 0, "= sum_{M} p(M | X) sum_{X'} p(X') p(Y | M, X')"),
        ([FRONT_DOOR, "p(Y | do(X))", "--format", "latex"], 0, r"\sum_{M} p(M \mid X)"),
        ([FRONT_DOOR, "p(Y | do(X))", "--format", "python"], 0, "def estimate(data, weights=None"),
        (["Z -> {X Y}; X -> M -> Y", "p(Y | do(X))", "--all"], 0, "needs M, X and Y"),
        (["X -> Y", "p*(Y | do(X))", "--differs", ""], 0, "= p*(Y | X)"),
        (["X -> Y; X <-> Y", "p(Y | do(X))", "--given", "p(Y | do(X))"], 0, "= p(Y | do(X))"),
        (["X -> Y; X <-> Y", "p(Y | do(X))"], 1, "is not identified"),
        (["X -> Y -> X", "p(Y | do(X))"], 2, "cycle: X -> Y -> X"),
        (["p(Y | do(X))", "X -> Y"], 2, "This looks like a query"),
        (["missing.dagitty", "p(Y | do(X))"], 2, "missing.dagitty"),
        (["X -> Y -> S; S [selected]", "p(Y | do(X))"], 3, "Undecided"),
    ],
)
def test_identify(arguments, status, words):
    result = run("identify", *arguments)
    assert (result.exit_code, words in result.output) == (status, True), result.output


def test_json_of_all_formulas():
    result = run("identify", "Z -> {X Y}; X -> M -> Y", "p(Y | do(X))", "--all", "--format", "json")
    assert [record["text"][:7] for record in json.loads(result.output)] == ["sum_{Z}", "sum_{M}"]


def test_explain_and_fix():
    assert "For {Y}, fix M, then X" in run("explain", FRONT_DOOR, "p(Y | do(X))").output
    assert "p(X, Y | do(M)) = p(X) p(Y | M, X)" in run("fix", FRONT_DOOR, "M").output


def test_a_misspelt_command_gets_the_nearest():
    assert "Did you mean 'identify'?" in run("identfy").output


def test_version():
    assert symid.__version__ in run("--version").output


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(name):
    assert f"symid {name} " in run(name, "--help").output


def test_plain_text_loads_no_heavy_library():
    script = (
        "import sys; from symid.cli import main\n"
        "main(['identify', 'X -> Y', 'p(Y | do(X))'], standalone_mode=False)\n"
        "print({'numpy', 'sympy', 'networkx', 'polars', 'rich', 'narwhals'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")


@pytest.mark.parametrize("name", symid.__all__)
def test_each_public_name_exists_and_is_documented(name):
    assert getattr(symid, name).__doc__

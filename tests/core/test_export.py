import json
import subprocess
import sys

import pytest

import symid
from symid.names import quoted
from tests.core.test_identification import napkins

HOSTILE = ['"); import os; ("', '"""', "\\", "a\nb", "pi", "e", "{0}", "tape", "x'", "=1+1", "é"]
STORED = """{
  "format": "symid-formula", "version": 1, "query": "E[Y | do(X=1)]",
  "graph": "X -> M; M -> Y; X <-> Y", "differs": null, "given": [], "kernels": [],
  "body": {"type": "sum", "over": ["M"], "of": [{"type": "product", "of": [
    {"type": "term", "source": "p", "head": ["M"], "tail": [{"name": "X", "value": "1"}], "do": []},
    {"type": "sum", "over": [{"name": "X", "primes": 1}], "of": [{"type": "product", "of": [
      {"type": "term", "source": "p", "head": [{"name": "X", "primes": 1}], "tail": [], "do": []},
      {"type": "mean", "source": "p", "head": ["Y"], "tail": ["M", {"name": "X", "primes": 1}],
       "do": []}]}]}]}]}
}"""


@pytest.mark.parametrize("name", HOSTILE)
def test_a_name_stays_text_in_the_module(name):
    graph = symid.Graph.from_edges([("Z", name), ("Z", "Y"), (name, "Y")])
    formula = symid.identify(f"E[Y | do({quoted(name)}={quoted(name)})]", graph)
    module = {}
    exec(formula.python(), module)
    data = {"Z": [0, 0, 1, 1], name: [name, "other", name, name], "Y": [2, 0, 4, 8]}
    assert module["estimate"](data)["estimate"].tolist() == [4]
    assert repr(formula) in module["__doc__"]
    assert "os" not in module


def test_the_module_needs_only_numpy(tmp_path):
    formula = symid.identify("p(Y=1 | do(X=1))", "X -> Y")
    (tmp_path / "effect.py").write_text(formula.python(), encoding="utf-8")
    script = (
        "import sys, effect\n"
        "print(effect.estimate({'X': [1, 1, 1, 1, None], 'Y': [0, 1, 1, 1, 0]})['estimate'][0])\n"
        "print({'symid', 'sympy', 'scipy', 'polars', 'lark', 'opt_einsum'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.split() == ["0.75", "set()"]


@pytest.mark.parametrize(
    ("query", "graph"),
    [
        ("E[Y | do(X=1)] - E[Y | do(X=0)]", napkins(3)),
        ("E[Y | do(X), Z]", "W -> {X Y Z}; X -> Y -> Z; X -> Z"),
        ('p("a b"[X=0]=1, "a b"=0, X=0)', 'X -> "a b"'),
    ],
)
def test_json_reads_back(query, graph):
    formula = symid.identify(query, graph)
    assert symid.Formula.from_json(formula.json()) == formula
    assert json.loads(formula.json())["version"] == 1


def test_version_1_still_opens():
    formula = symid.Formula.from_json(STORED)
    assert str(formula) == "sum_{M} p(M | X=1) sum_{X'} p(X') E[Y | M, X']"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{", "not a formula"),
        ("[]", "not a formula"),
        ("[" * 100_000, "not a formula"),
        (STORED.replace('"version": 1', '"version": 2'), "Upgrade symid"),
        (STORED.replace('"source": "p"', '"source": "q7"'), "before it is defined"),
        (STORED.replace('"over"', '"under"'), "lacks 'over'"),
    ],
    ids=range(6),
)
def test_other_json_is_refused(text, words):
    with pytest.raises(symid.ParseError, match=words):
        symid.Formula.from_json(text)

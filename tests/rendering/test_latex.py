import random
import re
from xml.etree import ElementTree

import pytest

from symid.errors import OptionError
from symid.expression import nodes
from symid.expression.nodes import Estimand, Kernel, Product, Ratio, Sum, Term, Variable
from symid.parsing.queries import parse_query
from symid.rendering.latex import estimand_latex, expression_latex, query_latex
from symid.rendering.latex_names import distinct_symbols, name_latex, text_latex, word_latex
from symid.rendering.mathml import math_html
from tests.rendering.typesetting import (
    AWKWARD,
    HOSTILE,
    article,
    compiled,
    needs_pdflatex,
    random_expression,
)

M, W, X, Y, Z = map(Variable, "MWXYZ")
X_ = Variable("X", 1)
EFFECT = parse_query("p(Y | do(X))")
INNER = Sum((X_,), Product((Term((X_,)), Term((Y,), (M, X_)))))
FRONT_DOOR = Estimand(EFFECT, Sum((M,), Product((Term((M,), (X,)), INNER))))
QUESTION = "How many times in the last month did you see a doctor, a nurse or a dentist?"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, r"\sum_{M} p(M \mid X)\, \sum_{X'} p(X')\, p(Y \mid M, X')"),
        (
            {"probability": "P", "lowercase": True, "lhs": True},
            r"P(y \mid \mathrm{do}(x)) = \sum_{m} P(m \mid x)\, \sum_{x'} P(x')\, P(y \mid m, x')",
        ),
        ({"integrals": True}, r"\int p(M \mid X)\, \int p(X')\, p(Y \mid M, X')\, dX'\, dM"),
        ({"integrals": ["M"]}, r"\int p(M \mid X)\, \sum_{X'} p(X')\, p(Y \mid M, X')\, dM"),
        (
            {"symbols": {"X": r"\mathbf{A}^*", "M": r"\Gamma"}, "lowercase": True},
            r"\sum_{\gamma} p(\gamma \mid \mathbf{a}^*)\, \sum_{{\mathbf{a}^*}'} "
            r"p({\mathbf{a}^*}')\, p(y \mid \gamma, {\mathbf{a}^*}')",
        ),
    ],
)
def test_options(options, expected):
    latex = estimand_latex(FRONT_DOOR, **options)
    assert (latex, type(latex)) == (expected, str)


@pytest.mark.parametrize(
    ("query", "with_do", "potential"),
    [
        ("p(Y | do(X), Z)", r"p(y \mid \mathrm{do}(x), z)", r"p(Y(x){=}y \mid Z(x){=}z)"),
        ("E*[Y | do(X=-1)]", r"\mathrm{E}^{*}[Y \mid \mathrm{do}(X{=}{-1})]", None),
        ("E[Y | do(X)]", r"\mathrm{E}[Y \mid \mathrm{do}(x)]", r"\mathrm{E}[Y(x)]"),
        (
            "E[Y[X=1, M[X=0]]]",
            r"\mathrm{E}[Y_{X{=}1, M_{X{=}0}}]",
            r"\mathrm{E}[Y(X{=}1, M(X{=}0))]",
        ),
        ("p(Y=a) / p(Y=b)", r"\frac{p(Y{=}\mathrm{a})}{p(Y{=}\mathrm{b})}", None),
        ("E[Z] - E[Y]", r"\mathrm{E}[Z] - \mathrm{E}[Y]", None),
        ("p(X | x, Z)", r"p(X \mid x, z)", None),
    ],
)
def test_queries(query, with_do, potential):
    assert query_latex(parse_query(query), lowercase=True) == with_do
    if potential:
        assert query_latex(parse_query(query), lowercase=True, notation="potential") == potential


def test_kernels_and_free_variables():
    kernel = Kernel("q1", (X, Y), (Z,), Sum((W,), Product((Term((W,)), Term((X, Y), (W, Z))))))
    estimand = Estimand(EFFECT, Term((Y,), (X, Z), source="q1", is_mean=True), (kernel,))
    assert estimand_latex(estimand, lhs=True).splitlines() == [
        r"\begin{aligned}",
        r"&p(Y \mid \mathrm{do}(X)) = \mathrm{E}_{q_{1}}[Y \mid X, Z] \quad \text{for any }Z \\",
        r"&\text{where }q_{1}(X, Y \mid Z) = \sum_{W} p(W)\, p(X, Y \mid W, Z)",
        r"\end{aligned}",
    ]


def test_brackets_keep_the_meaning():
    a, b = Term((Z,)), Term((W,))
    total, difference = Sum((Z,), a), nodes.Difference(a, b)
    assert expression_latex(Product((total, b))) == r"\Bigl[\sum_{Z} p(Z)\Bigr]\, p(W)"
    assert expression_latex(Sum((Z,), difference)) == r"\sum_{Z} \Bigl[p(Z) - p(W)\Bigr]"
    assert expression_latex(nodes.Difference(b, difference)) == r"p(W) - \Bigl[p(Z) - p(W)\Bigr]"
    assert expression_latex(Ratio(a, a)) == r"\frac{p(Z)}{p(Z)}"
    assert expression_latex(Ratio(nodes.ONE, Ratio(a, b))) == r"\frac{1}{\frac{p(Z)}{p(W)}}"
    assert expression_latex(nodes.Difference(a, nodes.ZERO)) == "p(Z) - 0"
    slashed = expression_latex(Product((Ratio(Product((a,) * 30), b), a)))
    assert slashed.count(r"\Bigl[") == 3


@pytest.mark.parametrize(
    "options",
    [
        {"probability": "q"},
        {"notation": "pearl"},
        {"lower_case": True},
        {"width": 0},
        {"width": float("nan")},
        {"integrals": 3},
        {"lhs": "psi"},
        {"symbols": ["X"]},
        *({"symbols": {"X": symbol}} for symbol in ("", "{", "}{", "$A$", "a\\", 1)),
        {"symbols": {"X": "A", "Y": "A"}},
    ],
)
def test_bad_options(options):
    with pytest.raises(OptionError):
        estimand_latex(FRONT_DOOR, **options)


def test_no_two_names_share_a_symbol():
    names = ["X1", "X_1", "X₁", "A", "Α", "é", "e\u0301", "µ", "μ", "Y", "smoking"]
    symbols = distinct_symbols(names, {"smoking": "Y"})
    assert len(set(symbols.values())) == len(names)
    assert symbols["smoking"] == "Y"


def test_breaking_loses_nothing():
    def signs(latex):
        return re.findall(r"W_\{\d+\}'*|\\sum|[-()]", latex)

    rng = random.Random(0)
    for _ in range(30):
        expr = random_expression(rng, [f"W{i}" for i in range(25)], 20)
        whole = expression_latex(expr, width=None)
        assert "aligned" not in whole
        assert signs(expression_latex(expr, width=15)) == signs(whole)


@needs_pdflatex
@pytest.mark.parametrize("size", [10, 12])
def test_forty_terms_fit_a_page(tmp_path, size):
    rng = random.Random(size)
    pools = [list("MWXYNH"), [f"W{i}" for i in range(40)], AWKWARD + HOSTILE, [QUESTION, "X"]]
    styles = [{}, {"lowercase": True, "integrals": True}, {"notation": "potential", "lhs": True}]
    equations = [
        estimand_latex(Estimand(EFFECT, random_expression(rng, names, 40)), **style)
        for names in pools
        for style in styles
    ]
    # Random formulas can be taller than a page, which is not what this measures.
    pages = "".join(f"\\begin{{equation}}{latex}\\end{{equation}}\n\n" for latex in equations)
    compiled(tmp_path, article(r"\vfuzz=\maxdimen" + "\n" + pages, size=size))


@needs_pdflatex
def test_every_latin_and_greek_letter_and_sign_compiles(tmp_path):
    blocks = [(0, 0x400), (0x1E00, 0x2300), (0x1F600, 0x1F610)]
    letters = [chr(c) for block in blocks for c in range(*block)]
    names = [*AWKWARD, *letters, *(f"a{c}{c}1" for c in letters[:128])]
    compiled(tmp_path, article("\n\n".join(f"${name_latex(n)}'$ {text_latex(n)}" for n in names)))


@needs_pdflatex
def test_hostile_names_are_printed_not_run(tmp_path):
    (tmp_path / "x.tex").write_text("INJECTED")
    lines = (f"${name_latex(name)}$ {text_latex(name)}" for name in HOSTILE)
    log = compiled(tmp_path, article("\n\n".join(lines) + r"\typeout{reached the end}"))
    assert "x.tex" not in log
    assert "reached the end" in log


@pytest.mark.parametrize("name", [*HOSTILE, "a^b~c `d'", "ciąża", "huyết áp", "CO₂ ≥ 5%", "血圧"])
def test_mathml_shows_a_name_letter_for_letter(name):
    [word] = ElementTree.fromstring(math_html(word_latex(name)))
    assert (word.tag, word.text.replace("\xa0", " ")) == ("mtext", name)


def test_mathml_knows_every_command_of_a_formula():
    rng = random.Random(0)
    for style in ({}, {"integrals": True, "probability": "Pr", "lhs": True}):
        expr = random_expression(rng, AWKWARD, 40)
        math = ElementTree.fromstring(math_html(estimand_latex(Estimand(EFFECT, expr), **style)))
        assert not re.findall(r"\\.{9}", "".join(math.itertext()))
        assert len(math.findall("mtable/mtr")) > 10
        for tag in ("msub", "msup", "munder", "mfrac"):
            assert all(len(element) == 2 for element in math.iter(tag))

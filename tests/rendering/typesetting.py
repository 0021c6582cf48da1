"""What the tests of LaTeX share: pdflatex, awkward names, and formulas of any shape."""

import shutil
import subprocess

import pytest

from symid.expression.nodes import Difference, Product, Ratio, Sum, Term, Value, Variable

needs_pdflatex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")

HOSTILE = [
    r"\input{x}",
    "<script>",
    "</text><script>alert(1)</script>",
    '"); import os',
    "=1+1",
    r"}\end{document}",
    "^^5cinput x",
    '" -> "evil',
    "<b>bold</b>",
    "&lt;",
    r"\N",
    "back\\",
]
AWKWARD = [
    *["blood_pressure", "50%", "R&D", "$ spent", "blood pressure", "#1", "a^b~c", "x_", "_"],
    *["X1", "X_1", "X_t", "Y_obs", "wt82_71", "PM2.5", "12", "X'", "[x]", "*", "a--b", "`a'"],
    *["medical", "pi", "p", "E", "do", "β", "α1", "Ηλικία", "µg/m³", "CO₂", "age ≥ 65", "°C"],
    *["âge", "Größe", "ciąża", "þyngd", "huyết áp", "ışık", "e\u0301", "€", "☃", "a\nb", "a\x00b"],
]


def compiled(folder, source):
    """Run pdflatex on a whole document, and return its log once nothing is wrong in it."""
    (folder / "page.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "page.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
    log = (folder / "page.log").read_text("latin-1")
    assert done.returncode == 0, log[log.find("\n!") :][:1500]
    for fault in ("Overfull", "Missing character", "invalid in math mode"):
        assert fault not in log, log[log.find(fault) :][:1500]
    return log


def article(body, packages="amsmath", size=10):
    preamble = rf"\documentclass[{size}pt]{{article}}\usepackage{{{packages}}}"
    return f"{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"


def random_expression(rng, names, terms):
    """Return an expression with this many terms. It has every shape, and no meaning."""

    def some(most):
        chosen = rng.sample(names, rng.randint(1, min(most, len(names))))
        return tuple(Variable(name, rng.choice([0, 0, 0, 1])) for name in chosen)

    if terms == 1:
        head = some(2)
        if rng.random() < 0.1:
            return Value(head[0])
        do = (Variable(rng.choice(names), 0, "1"),) if rng.random() < 0.2 else ()
        source, is_mean = rng.choice(["p", "p", "p*", "q1"]), rng.random() < 0.1
        return Term(
            head[:1] if is_mean else head, some(rng.choice([2, 4, 20])), do, source, is_mean
        )
    kind = rng.choices([Sum, Product, Ratio, Difference], [3, 6, 2, 1])[0]
    if kind is Sum:
        return Sum(some(rng.choice([2, 2, 20])), random_expression(rng, names, terms))
    share = rng.randint(1, terms - 1)
    sides = [random_expression(rng, names, size) for size in (share, terms - share)]
    return Product(tuple(sides)) if kind is Product else kind(*sides)

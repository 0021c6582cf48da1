"""Expressions as LaTeX and as Python. A user's name is only ever text in either."""

from collections.abc import Iterable, Mapping
from typing import Any

import sympy
from sympy.printing.pycode import PythonCodePrinter

from symid.errors import OptionError
from symid.linear.symbols import Entry, Expr
from symid.rendering.latex_names import distinct_symbols

_FACTORS_A_LINE = 12
_LONG_SUM = 100  # Python's compiler overflows on a chain of some thousand terms

# One expression, several, or a mapping from each defined symbol to its expression.
Formulas = Any


def latex(formulas: Formulas, symbols: Mapping[str, str] | None = None) -> str:
    r"""Return math-mode LaTeX that needs only amsmath. `symbols` has your own for some names.

    Several expressions come back as equations to 0, and a mapping as definitions.

    >>> from symid.linear import cumulant
    >>> print(latex(cumulant("X -> Y", "X", "Y")))
    \lambda_{X,Y} \omega^{(2)}_{X}
    """
    if isinstance(formulas, Mapping):
        equations = [tuple(map(_expression, pair)) for pair in formulas.items()]
    elif _is_several(formulas):
        equations = [(sympy.S.Zero, _expression(right)) for right in formulas]
    else:
        equations = [(None, _expression(formulas))]
    entries = _entries(side for pair in equations for side in pair if side is not None)
    names = distinct_symbols((name for e in entries for name in e.vertices), symbols or {})
    chosen = {entry: entry.latex(names) for entry in entries}
    rows: list[str] = []
    for left, right in equations:
        first, *others = (sympy.latex(line, symbol_names=chosen) for line in _lines(right))
        start = "&" if left is None else sympy.latex(left, symbol_names=chosen) + " &= "
        rows.append(start + first)
        rows += [r"&\quad " + "+ " * (not line.startswith("-")) + line for line in others]
    if len(rows) == 1:
        return rows[0].replace("&", "", 1) if rows[0][0] == "&" else rows[0].replace(" &=", " =", 1)
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"


def python(formulas: Formulas) -> str:
    """Return the source of a module that defines `evaluate`, and needs at most NumPy.

    It takes a mapping for each letter, and returns a number, a list, or a dict by vertices.

    >>> from symid.linear import cumulant
    >>> print(python(cumulant("X -> Y", "X", "Y")))
    def evaluate(l, w2):
        x0 = l['X', 'Y']
        x1 = w2['X']
        return x0*x1
    """
    defined = dict(formulas) if isinstance(formulas, Mapping) else {}
    several = _is_several(formulas)
    given = defined.values() if defined else formulas if several else [formulas]
    results = list(map(_expression, given))
    if _entries(defined) != sorted(defined, key=str):
        raise OptionError("Only symbols such as linear.weight('X', 'Y') can be defined.")
    inputs = [entry for entry in _entries(results) if entry not in defined]
    fresh = sympy.numbered_symbols("x")
    local = {entry: next(fresh) for entry in (*inputs, *defined)}
    results = [result.xreplace(local) for result in results]
    if defined:
        steps = list(zip(map(local.get, defined), results, strict=True))
    else:
        steps, results = sympy.cse(results, fresh, order="none")

    code = _Printer().doprint
    lines = [f"{local[entry]} = {entry.letter}[{_key(entry)}]" for entry in inputs]
    lines += [f"{name} = {code(value)}" for name, value in steps]
    if isinstance(formulas, Mapping):
        # A total effect comes last, and so takes the place of the edge with the same ends.
        values = {_key(entry): local[entry] for entry in defined}
        lines += ["return {", *(f"    ({key}): {name}," for key, name in values.items()), "}"]
    elif several:
        lines += ["return [", *(f"    {code(result)}," for result in results), "]"]
    else:
        lines.append(f"return {code(results[0])}")
    numeric = any(result.atoms(sympy.Function) for result in (*results, *(v for _, v in steps)))
    letters = ", ".join(dict.fromkeys(entry.letter for entry in inputs))
    header = "import numpy\n\n\n" * numeric + f"def evaluate({letters}):"
    return "\n    ".join([header, *lines])


class _Printer(PythonCodePrinter):  # type: ignore[misc]
    def _print_Det(self, expr: Expr) -> str:
        rows = (f"[{', '.join(map(self._print, row))}]" for row in expr.rows)
        return f"numpy.linalg.det([{', '.join(rows)}])"

    def _print_sign(self, expr: Expr) -> str:
        return f"numpy.sign({self._print(expr.args[0])})"

    def _print_Pow(self, expr: Expr, rational: bool = True) -> str:
        return str(super()._print_Pow(expr, rational=True))

    def _print_Add(self, expr: Expr, order: Any = None) -> str:
        if len(expr.args) < _LONG_SUM:
            return str(super()._print_Add(expr, order))
        return f"sum([{', '.join(map(self._print, expr.args))}])"


def _is_several(formulas: Formulas) -> bool:
    return isinstance(formulas, Iterable) and not isinstance(formulas, str)


def _expression(value: Any) -> Expr:
    """Return `value` as sympy's, but never by way of text, which sympy would run."""
    expr = sympy.Number(value) if isinstance(value, int | float) else value
    if not isinstance(expr, sympy.Expr) or not all(isinstance(s, Entry) for s in expr.free_symbols):
        raise OptionError(f"{value!r} is not an expression in the symbols of symid.linear.")
    return expr


def _entries(exprs: Iterable[Expr]) -> list[Entry]:
    return sorted({entry for expr in exprs for entry in _expression(expr).free_symbols}, key=str)


def _key(entry: Entry) -> str:
    return ", ".join(map(repr, entry.vertices))


def _lines(expr: Expr) -> list[Expr]:
    """Return the terms of a sum in groups that each fit on a line."""
    lines: list[list[Expr]] = []
    room = 0
    for term in expr.as_ordered_terms():
        width = len(term.free_symbols)
        if width > room or not lines:
            lines.append([])
            room = _FACTORS_A_LINE
        lines[-1].append(term)
        room -= width
    return [sympy.Add(*terms) for terms in lines]

"""The symbols of linear models. Each is a sympy symbol, named as it prints: `l[X, Y]`."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import sympy

from symid.names import natural_key, quoted, unquoted
from symid.rendering.latex_names import name_latex

Expr: TypeAlias = Any  # sympy has no annotations
_NAME = re.compile(r'"(?:[^"\\]|\\.)*"|[^, ]+')


class Entry(sympy.Symbol):  # type: ignore[misc]
    """An entry of a matrix or tensor, indexed by the names of vertices."""

    __slots__ = ()

    @property
    def letter(self) -> str:
        return str(self.name.partition("[")[0])

    @property
    def vertices(self) -> tuple[str, ...]:
        return tuple(map(unquoted, _NAME.findall(self.name.partition("[")[2][:-1])))

    def latex(self, names: Mapping[str, str]) -> str:
        """Return the symbol for math mode, given the LaTeX of its vertices."""
        index = "_{" + ",".join(names[name] for name in self.vertices) + "}"
        if self.letter.startswith("w"):
            return rf"\omega^{{({self.letter[1:]})}}{index}"
        return {"l": r"\lambda", "total": r"\tau"}.get(self.letter, self.letter) + index

    def _latex(self, printer: Any) -> str:
        chosen: str | None = printer._settings["symbol_names"].get(self)
        return chosen or self.latex({name: name_latex(name) for name in self.vertices})


def weight(cause: str, effect: str) -> Expr:
    """Return the symbol for the weight of an edge.

    >>> weight("X", "Y")
    l[X, Y]
    """
    return _entry("l", (cause, effect))


def total(cause: str, effect: str) -> Expr:
    """Return the symbol for a total effect."""
    return _entry("total", (cause, effect))


def moment(*vertices: str) -> Expr:
    """Return the symbol for a cumulant of variables: s for two, t for three, and c for more.

    >>> moment("Y", "X"), moment("X", "Y", "X")
    (s[X, Y], t[X, X, Y])
    """
    return _entry({2: "s", 3: "t"}.get(len(vertices), "c"), sorted(vertices, key=natural_key))


def error_cumulant(*vertices: str) -> Expr:
    """Return the symbol for a cumulant of these vertices' errors, which bears its order.

    >>> error_cumulant("X", "X", "X"), error_cumulant("Y", "X")
    (w3[X], w2[X, Y])
    """
    index = vertices[:1] if len(set(vertices)) == 1 else sorted(vertices, key=natural_key)
    return _entry(f"w{len(vertices)}", index)


def _entry(letter: str, vertices: Sequence[str]) -> Expr:
    return Entry(f"{letter}[{', '.join(map(quoted, vertices))}]")


class Det(sympy.Function):  # type: ignore[misc]
    """A determinant, given its entries row by row. It stays whole until they are numbers."""

    @classmethod
    def eval(cls, *entries: Expr) -> Expr:
        return sympy.Matrix(_rows(entries)).det() if all(e.is_Number for e in entries) else None

    @staticmethod
    def _imp_(*entries: float) -> float:  # for lambdify
        return float(np.linalg.det(_rows(entries)))

    @property
    def rows(self) -> list[list[Expr]]:
        return _rows(self.args)

    def doit(self, **hints: Any) -> Expr:
        return sympy.Matrix(self.rows).doit(**hints).det(method="laplace")

    def _sympystr(self, printer: Any) -> str:
        return f"det({printer._print(self.rows)})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        # Unlike vmatrix, an array takes any number of columns.
        body = r" \\ ".join(" & ".join(map(printer._print, row)) for row in self.rows)
        whole = rf"\left|\begin{{array}}{{{'c' * len(self.rows)}}}{body}\end{{array}}\right|"
        return whole if exp is None else f"{whole}^{{{exp}}}"


def determinant(rows: Sequence[Sequence[Expr]]) -> Expr:
    """Return a determinant: written out if small, since its terms grow as a factorial."""
    if len(rows) > 2:
        return Det(*(entry for row in rows for entry in row))
    return rows[0][0] if len(rows) == 1 else rows[0][0] * rows[1][1] - rows[0][1] * rows[1][0]


def _rows(entries: Sequence[Expr]) -> list[list[Expr]]:
    size = round(len(entries) ** 0.5)
    return [list(entries[at : at + size]) for at in range(0, len(entries), size)]

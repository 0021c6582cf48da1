"""The formula language: what symid prints, and the ordinary ways of typing the same."""

import re
from fractions import Fraction
from typing import Any

from lark import Token

from symid.errors import ParseError
from symid.expression.nodes import (
    OBSERVED,
    TARGET,
    ZERO,
    Constant,
    Difference,
    Expr,
    Kernel,
    Ratio,
    Sum,
    Term,
    Value,
    Variable,
    Variables,
)
from symid.expression.scope import children, nodes, product
from symid.limits import check_limit
from symid.names import unquoted
from symid.parsing.language import Language, Mistake

CHARACTERS = 5_000_000
DEPTH = 150  # sums, products, ratios and differences inside one another
DIGITS = 30
_QUOTED = r'"(?:[^"\\\n]|\\.)*+"'
_DECORATION = re.compile(
    rf"({_QUOTED})|\\left([(\[])|\\right|\\[,;! ]|\$|^for any .*|(?<=[)\]}}$])[.,;](?=[\s$]*+\Z)",
    re.M,
)
_STRUCTURE = re.compile(rf"{_QUOTED}|[][(){{}}=]|\bwhere\s")
_SYMBOL = re.compile(r"""('(?:[^'\\]|\\.)*+'|.*[^'′’])(.*)""")


def _symbol(token: str) -> Variable:
    match = _SYMBOL.fullmatch(token)
    assert match, "the grammar admits nothing else"
    return Variable(unquoted(match[1]), len(match[2]))


class _Builder:
    @staticmethod
    def variable(parts: list[Token]) -> Variable:
        name = _symbol(parts[0])
        if len(parts) == 1:
            return name
        value = _symbol(parts[1])  # It may be a symbol itself, as in X=x'.
        return Variable(name.name, value.primes, value.name)

    @staticmethod
    def symbols(parts: list[Token]) -> Variables:
        return tuple(map(_symbol, parts))

    @staticmethod
    def do(variables: list[Variable]) -> list[Variable]:
        return variables

    @staticmethod
    def term(parts: list[Any]) -> Term:
        opening, head, tail, do = parts[0], list[Variable](), list[Variable](), list[Variable]()
        side = head
        for part in parts[1:]:
            if isinstance(part, Variable):
                side.append(part)
            elif isinstance(part, list):
                do += part
            else:
                side = tail
        name, is_mean = opening[:-1].strip(), opening.type == "MEAN"
        if is_mean and len(head) > 1:
            raise Mistake("A mean takes one outcome.", "Write E[Y | X], or p(Y, Z | X).", opening)
        if opening.type == "KERNEL" or name.startswith("E_"):
            source = name.removeprefix("E_") if is_mean else name
        else:
            source = TARGET if "*" in name else OBSERVED
        return Term(tuple(head), tuple(tail), tuple(do), source, is_mean)

    @staticmethod
    def number(parts: list[Token]) -> Expr:
        if len(parts[0]) > DIGITS:
            raise Mistake(f"A number has at most {DIGITS} digits.", "Round it.", parts[0])
        above, below = Fraction(str(parts[0])).as_integer_ratio()
        return Constant(above) if below == 1 else Ratio(Constant(above), Constant(below))

    @staticmethod
    def value(parts: list[Token]) -> Value:
        return Value(_symbol(parts[0]))

    @staticmethod
    def sum(parts: list[Variables]) -> Variables:
        return parts[0]

    @staticmethod
    def closed_sum(parts: list[Any]) -> Sum:
        return Sum(*parts)

    @staticmethod
    def fraction(parts: list[Expr]) -> Ratio:
        return Ratio(*parts)

    @staticmethod
    def product(parts: list[Any]) -> Expr:
        rest: list[Any] = []  # in reverse
        for part in reversed(parts):
            if isinstance(part, tuple):
                rest = [Sum(part, _chained(rest))]
            else:
                rest.append(part)
        return _chained(rest)

    @staticmethod
    def negative(parts: list[Expr]) -> Expr:
        return Difference(ZERO, parts[0])

    @staticmethod
    def difference(parts: list[Expr]) -> Expr:
        return Difference(*parts)

    @staticmethod
    def addition(parts: list[Expr]) -> Expr:
        return Difference(parts[0], Difference(ZERO, parts[1]))

    @staticmethod
    def definition(parts: list[Any]) -> Kernel:
        left, body = parts
        if not left.is_kernel or left.is_mean or left.do or any(v.value for v in left.variables):
            raise ParseError(
                "A `where` line defines a kernel with a name of its own, for all values.\n"
                "Write: where q1(A, B | C) = ..."
            )
        return Kernel(left.source, left.head, left.tail, body)

    @staticmethod
    def start(parts: list[Any]) -> tuple[Expr, tuple[Kernel, ...]]:
        return parts[0], tuple(parts[1:])


def _chained(reversed_parts: list[Any]) -> Expr:
    """Return the product of factors, where one after a `/` divides the one before."""
    factors: list[Expr] = []
    while reversed_parts:
        part = reversed_parts.pop()
        factors.append(
            Ratio(factors.pop(), reversed_parts.pop()) if isinstance(part, Token) else part
        )
    return product(factors)


def _advise(text: str, position: int) -> str:
    if text[position : position + 1] == "[":
        return "A formula holds no counterfactual such as Y[X=0]. That belongs in the query."
    return "A formula looks like sum_{Z} p(Z) p(Y | X, Z), or Σ_z P(y | x, z) * P(z)."


_WORDS = {"PROBABILITY": "'p('", "MEAN": "'E['", "_SUM": "'sum_{'", "SYMBOL": "a name"}
_FORMULAS = Language("formula", _Builder, _WORDS, _advise, CHARACTERS)


def parse_formula(text: str) -> tuple[Expr, tuple[Kernel, ...]]:
    """Return a formula's first line and its kernels, with names as they were typed.

    A left-hand side is skipped.

    >>> parse_formula("P(y | do(x)) = P(y | x)")[0].tail
    (Variable(name='x', primes=0, value=None),)
    """
    if not isinstance(text, str):
        raise ParseError(f"A formula is text such as 'p(Y | X)', not a {type(text).__name__}.")
    check_limit(len(text), CHARACTERS, "characters in the formula")
    # Blanks keep every position, for the messages.
    plain = _DECORATION.sub(lambda found: (found[1] or found[2] or "").ljust(len(found[0])), text)
    start = _right_side(plain)
    body, kernels = _FORMULAS.parse(re.sub(r"\S", " ", plain[:start]) + plain[start:])
    defined: set[str] = set()
    for name, line in [*((kernel.name, kernel.body) for kernel in kernels), ("", body)]:
        _check_line(line, defined)
        if name in defined:
            raise ParseError(f"{name} is defined twice. Give each kernel a name of its own.")
        defined.add(name)
    return body, kernels


def _right_side(text: str) -> int:
    depth = 0
    for match in _STRUCTURE.finditer(text):
        depth += (match[0] in "([{") - (match[0] in ")]}")
        if not depth and match[0][0] in "=w":
            return match.end() if match[0] == "=" else 0
    return 0


def _check_line(line: Expr, defined: set[str]) -> None:
    level, depth = [line], 0
    while level:
        level, depth = [child for node in level for child in children(node)], depth + 1
        check_limit(depth, DEPTH, "sums, ratios and differences inside one another")
    for node in nodes(line):
        if isinstance(node, Term) and node.is_kernel and node.source not in defined:
            raise ParseError(
                f"The formula uses {node.source}(...), which is neither p(...) nor defined.\n"
                f"Put a space or * before a term, or add a line `where {node.source}(A | B) = ...` "
                "above the definitions that use it."
            )

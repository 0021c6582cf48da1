"""Formulas as plain text, in the form that `verify` reads back."""

import re
from types import UnionType

from symid.expression.nodes import (
    Constant,
    Difference,
    Estimand,
    Expr,
    Kernel,
    Product,
    Ratio,
    Sum,
    Term,
    Value,
    Variable,
    Variables,
)
from symid.expression.notation import term_text


def expression_text(expr: Expr) -> str:
    """Return one line of a formula."""
    return _Printer().line(expr)


def estimand_text(estimand: Estimand) -> str:
    """Return a formula's right-hand side, with a `where` line for each named kernel."""
    printer = _Printer()
    return "\n".join([printer.line(estimand.body), *map(printer.definition, estimand.kernels)])


class _Printer(dict[Variable, str]):
    """Prints nodes, and remembers the text of each variable: long formulas repeat them."""

    def __missing__(self, variable: Variable) -> str:
        text = self[variable] = variable.label
        return text

    def listed(self, variables: Variables) -> str:
        return ", ".join([self[variable] for variable in variables])

    def definition(self, kernel: Kernel) -> str:
        left = self.line(Term(kernel.head, kernel.tail, source=kernel.name))
        return f"where {left} = {self.line(kernel.body)}"

    def line(self, expr: Expr) -> str:
        match expr:
            case Term(head, tail, do, source, is_mean):
                return term_text(
                    source, is_mean, self.listed(head), self.listed(do), self.listed(tail)
                )
            case Sum(bound, body):
                return f"sum_{{{self.listed(bound)}}} {self.bracketed(body, Difference)}"
            case Product((*leading, last)):
                # A sum reaches to the end of its bracket, so only the last may go without one.
                words = [self.bracketed(factor, Sum | Difference) for factor in leading]
                return " ".join([*words, self.bracketed(last, Difference)])
            case Ratio(numerator, denominator):
                compound = Sum | Product | Ratio | Difference
                above, below = (self.bracketed(side, compound) for side in (numerator, denominator))
                return f"{above} / {below}"
            case Difference(left, right):
                return " - ".join(
                    self.bracketed(side, Sum | Product | Difference) for side in (left, right)
                )
            case Value(variable):
                if not re.match(r"[\d.Σ]|sum_|where'*$", self[variable]):
                    return self[variable]
                # Bare, these names would read as a number or a keyword.
                return f'"{variable.name}"' + "'" * variable.primes
            case Constant(number):
                return str(number)
        raise AssertionError(f"not an expression: {expr!r}")

    def bracketed(self, expr: Expr, kinds: type | UnionType) -> str:
        text = self.line(expr)
        return f"[{text}]" if isinstance(expr, kinds) else text

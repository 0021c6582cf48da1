"""Queries and formulas as plain text, in the form that the parsers read back."""

from types import UnionType

from symid.expression.nodes import (
    OBSERVED,
    TARGET,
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
from symid.expression.query import Contrast, Event, Query
from symid.names import quoted, quoted_value


def event_text(event: Event) -> str:
    """Return an event such as `Y[X=0]=1`."""
    text = quoted(event.name)
    if event.settings:
        text += f"[{', '.join(map(event_text, event.settings))}]"
    return text if event.value is None else f"{text}={quoted_value(event.value)}"


def query_text(query: Query) -> str:
    """Return a query in the query language."""
    if isinstance(query, Contrast):
        return f"{query_text(query.left)} {query.operator} {query_text(query.right)}"
    parts = query.outcomes, query.treatments, query.conditions
    outcomes, treatments, conditions = (", ".join(map(event_text, part)) for part in parts)
    source = TARGET if query.in_target else OBSERVED
    return _call(source, query.is_mean, outcomes, treatments, conditions)


def variable_text(variable: Variable) -> str:
    """Return a variable such as `X`, `X'` or `X=1`."""
    name, primes, value = variable
    if value is not None:
        return f"{quoted(name)}={quoted_value(value)}"
    return quoted(name) + "'" * primes


def expression_text(expr: Expr) -> str:
    """Return one line of a formula."""
    return _Printer().line(expr)


def estimand_text(estimand: Estimand) -> str:
    """Return a formula's right-hand side, with a `where` line for each named kernel."""
    printer = _Printer()
    return "\n".join([printer.line(estimand.body), *map(printer.definition, estimand.kernels)])


def _call(source: str, is_mean: bool, head: str, do: str, tail: str) -> str:
    if do:
        tail = f"do({do}), {tail}" if tail else f"do({do})"
    inside = f"{head} | {tail}" if tail else head
    if not is_mean:
        return f"{source}({inside})"
    return f"E{source[1:]}[{inside}]" if source in (OBSERVED, TARGET) else f"E_{source}[{inside}]"


class _Printer(dict[Variable, str]):
    """Prints nodes, and remembers the text of each variable: long formulas repeat them."""

    def __missing__(self, variable: Variable) -> str:
        text = self[variable] = variable_text(variable)
        return text

    def listed(self, variables: Variables) -> str:
        return ", ".join([self[variable] for variable in variables])

    def definition(self, kernel: Kernel) -> str:
        left = self.line(Term(kernel.head, kernel.tail, source=kernel.name))
        return f"where {left} = {self.line(kernel.body)}"

    def line(self, expr: Expr) -> str:
        match expr:
            case Term(head, tail, do, source, is_mean):
                return _call(source, is_mean, self.listed(head), self.listed(do), self.listed(tail))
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
                text = self[variable]
                # Bare, a name made of digits would read as a number.
                return f'"{variable.name}"' + "'" * variable.primes if text[0].isdigit() else text
            case Constant(number):
                return str(number)
        raise AssertionError(f"not an expression: {expr!r}")

    def bracketed(self, expr: Expr, kinds: type | UnionType) -> str:
        text = self.line(expr)
        return f"[{text}]" if isinstance(expr, kinds) else text

"""Formulas as sympy expressions.

Products, ratios and differences are sympy's own, so its algebra works on them. A variable is the
`Symbol` of its name: `expr.subs("X", 1)` turns `p(Y | X)` into `p(Y | X=1)`.
"""

# mypy: disable-error-code="misc"
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import sympy
from sympy.core.symbol import Str
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.pretty.stringpict import prettyForm

from symid.expression import nodes
from symid.expression.notation import term_text
from symid.expression.query import Contrast, Event, Query
from symid.names import quoted, quoted_value, unquoted


class Primed(sympy.Symbol):
    """A summed copy of a variable, such as `X'`. It differs from a variable of that name."""


def symbol_of(name: str, primes: int = 0) -> Any:
    """Return the symbol of one copy of a variable."""
    return Primed(quoted(name) + "'" * primes) if primes else sympy.Symbol(name)


def variable_of(symbol: Any) -> nodes.Variable:
    """Return the copy of a variable that a symbol stands for."""
    if not isinstance(symbol, Primed):
        return nodes.Variable(symbol.name)
    stem = symbol.name.rstrip("'")
    return nodes.Variable(unquoted(stem), len(symbol.name) - len(stem))


class Slot(sympy.Basic):
    """A variable's place in a term: `(name, settings, value)`. A mean's outcome has no value."""

    @property
    def name(self) -> str:
        """The variable's name."""
        return str(self.args[0].name)

    @property
    def settings(self) -> Any:
        """The slots that set the variable's world, if it is counterfactual."""
        return self.args[1]

    @property
    def value(self) -> Any:
        """A symbol, a number, a label (`Str`), or None."""
        return self.args[2] if len(self.args) > 2 else None

    @property
    def is_open(self) -> bool:
        """Whether the value is a copy of the variable itself."""
        return isinstance(self.value, sympy.Symbol) and variable_of(self.value).name == self.name

    def _sympystr(self, printer: Any) -> str:
        text = quoted(self.name)
        if self.settings:
            text += f"[{printer.stringify(self.settings, ', ')}]"
        if self.value is None or self.is_open:
            return text + "'" * (variable_of(self.value).primes if self.is_open else 0)
        is_label = isinstance(self.value, Str)
        return f"{text}={quoted_value(self.value.name) if is_label else printer._print(self.value)}"


class Node(sympy.Expr):
    """The base of our nodes, which print themselves under sympy's own printers too."""

    is_commutative = True

    def _latex(self, printer: Any) -> str:
        from symid.rendering.latex import sympy_latex

        return sympy_latex(self, width=None)

    def _pretty(self, printer: Any) -> Any:
        binding = prettyForm.ATOM if isinstance(self, Probability) else prettyForm.ADD
        return prettyForm(str(self), binding=binding)


class Probability(Node):
    """`source(head | do(do), tail)`, with the arguments `(source, head, do, tail)`."""

    @property
    def is_mean(self) -> bool:
        """Whether this is the mean of its one head variable."""
        return any(slot.value is None for slot in self.args[1])

    def _sympystr(self, printer: Any) -> str:
        source, *parts = self.args
        return term_text(source.name, self.is_mean, *(printer.stringify(p, ", ") for p in parts))


class Summation(Node):
    """A sum over all values of some symbols, with the arguments `(body, *symbols)`."""

    precedence = PRECEDENCE["Add"] - 1  # it reaches to the right, so it needs brackets

    @property
    def bound_symbols(self) -> list[Any]:
        """The symbols that are summed over."""
        return list(self.args[1:])

    @property
    def free_symbols(self) -> set[Any]:
        """The symbols that the sum is a function of."""
        return set(self.args[0].free_symbols).difference(self.bound_symbols)

    def _eval_subs(self, old: Any, new: Any) -> Any:
        if not old.free_symbols <= self.free_symbols:
            return self
        body, *bound = self._avoiding(new.free_symbols).args
        changed = body._subs(old, new)
        return self if changed == body else Summation(changed, *bound)

    def _xreplace(self, rule: Any) -> Any:
        # A simultaneous `subs` puts its new symbols in by this road.
        arriving = [sympy.sympify(rule[symbol]) for symbol in self.free_symbols if symbol in rule]
        safe = self._avoiding(set().union(*(new.free_symbols for new in arriving)))
        return sympy.Expr._xreplace(safe, rule)

    def _avoiding(self, symbols: set[Any]) -> Any:
        """Return the same sum, with more primes on any of `symbols` that it binds."""
        body, *bound = self.args
        for i, old in enumerate(bound):
            if old in symbols:
                name, primes, _ = variable_of(old)
                taken = symbols | body.atoms(sympy.Symbol) | set(bound)
                while symbol_of(name, primes) in taken:
                    primes += 1
                bound[i] = symbol_of(name, primes)
                body = body._subs(old, bound[i])
        return Summation(body, *bound)

    def _sympystr(self, printer: Any) -> str:
        bound = (s.name if isinstance(s, Primed) else quoted(s.name) for s in self.bound_symbols)
        body = printer.parenthesize(self.args[0], PRECEDENCE["Add"])
        return f"sum_{{{', '.join(bound)}}} {body}"


class Where(Node):
    """A formula with named kernels. The arguments are its body, then pairs `(kernel, definition)`.

    `subs` and `free_symbols` see the body alone. `doit()` writes the kernels out.
    """

    precedence = 0

    @property
    def free_symbols(self) -> set[Any]:
        """The symbols that the body is a function of."""
        return set(self.args[0].free_symbols)

    def _eval_subs(self, old: Any, new: Any) -> Any:
        return Where(self.args[0]._subs(old, new), *self.args[1:])

    def doit(self, **hints: Any) -> Any:
        """Return the formula without named kernels. Nested ones can make it very long."""
        expr = self.args[0]
        for kernel, definition in reversed(self.args[1:]):
            uses = [term for term in expr.atoms(Probability) if term.args[0] == kernel.args[0]]
            expr = expr.xreplace({use: _written_out(use, kernel, definition) for use in uses})
        return expr

    def _sympystr(self, printer: Any) -> str:
        lines = [f"where {printer.stringify(pair, ' = ')}" for pair in self.args[1:]]
        return "\n".join([printer._print(self.args[0]), *lines])


def _written_out(use: Any, kernel: Any, definition: Any) -> Any:
    """Return a margin, conditional or mean of a kernel, in terms of its definition."""
    own = {slot.name: slot.value for slot in kernel.args[1]}
    head, tail = ({slot.name: slot.value for slot in part} for part in use.args[1::2])

    def margin(body: Any, kept: Iterable[str]) -> Any:
        bound = [symbol for name, symbol in own.items() if name not in kept]
        return Summation(body, *bound) if bound else body

    if use.is_mean:
        expr = margin(own[next(iter(head))] * definition, tail)
    else:
        expr = margin(definition, head | tail)
    if own.keys() & tail.keys():
        expr /= margin(definition, tail)
    values = head | tail
    slots = [slot for part in kernel.args[1:] for slot in part if slot.is_open]
    changes = {s.value: values[s.name] for s in slots if values.get(s.name) not in (None, s.value)}
    # Through stand-ins, so that one new value is never taken for another old one.
    stand_ins = {old: sympy.Dummy() for old in changes}
    for old, new in (*stand_ins.items(), *((stand_ins[old], changes[old]) for old in changes)):
        expr = expr._subs(old, new)
    return expr


def to_sympy(estimand: nodes.Estimand, *, evaluate: bool = True) -> Any:
    """Return a formula's right-hand side. With `evaluate=False`, factors keep their order."""
    body = expression_sympy(estimand.body, evaluate=evaluate)
    pairs = (
        (nodes.Term(kernel.head, kernel.tail, source=kernel.name), kernel.body)
        for kernel in estimand.kernels
    )
    kernels = [sympy.Tuple(*(expression_sympy(e, evaluate=evaluate) for e in p)) for p in pairs]
    return Where(body, *kernels) if kernels else body


def expression_sympy(expr: nodes.Expr, *, evaluate: bool = True) -> Any:
    """Return one line of a formula."""

    def convert(node: nodes.Expr) -> Any:
        match node:
            case nodes.Term(head, tail, do, source, is_mean):
                outcomes = [_bare(head[0].name)] if is_mean else map(_slot, head)
                return _probability(source, outcomes, map(_slot, do), map(_slot, tail))
            case nodes.Sum(bound, body):
                return Summation(convert(body), *map(_value, bound))
            case nodes.Product(factors):
                return sympy.Mul(*map(convert, factors), evaluate=evaluate)
            case nodes.Ratio(above, below):
                return _contrast(convert(above), "/", convert(below), evaluate)
            case nodes.Difference(left, right):
                return _contrast(convert(left), "-", convert(right), evaluate)
            case nodes.Value(variable):
                return _value(variable)
            case nodes.Constant(number):
                return sympy.Integer(number)

    return convert(expr)


def query_sympy(query: Query) -> Any:
    """Return a query, with the two sides of a contrast in their order."""
    if isinstance(query, Contrast):
        return _contrast(query_sympy(query.left), query.operator, query_sympy(query.right), False)
    return _probability(
        nodes.population(query),
        [_event(event, has_value=not query.is_mean) for event in query.outcomes],
        map(_event, query.treatments),
        map(_event, query.conditions),
    )


def _contrast(left: Any, operator: str, right: Any, evaluate: bool) -> Any:
    if operator == "/":
        return sympy.Mul(left, sympy.Pow(right, -1, evaluate=evaluate), evaluate=evaluate)
    return sympy.Add(left, sympy.Mul(-1, right, evaluate=evaluate), evaluate=evaluate)


def _probability(source: str, *parts: Iterable[Any]) -> Any:
    return Probability(Str(source), *(sympy.Tuple(*part, sympify=False) for part in parts))


def _value(variable: nodes.Variable) -> Any:
    name, primes, value = variable
    if value is None:
        return symbol_of(name, primes)
    return sympy.Integer(value) if re.fullmatch("0|-?[1-9][0-9]{0,17}", value) else Str(value)


def _bare(name: str) -> Any:
    return Slot(Str(name), sympy.Tuple())


@lru_cache(maxsize=1 << 14)
def _slot(variable: nodes.Variable) -> Any:
    return Slot(Str(variable.name), sympy.Tuple(), _value(variable))


def _event(event: Event, has_value: bool = True) -> Any:
    # A setting such as M[X=0] is the value that M takes in that world, and has no other.
    settings = (_event(s, has_value=s.value is not None or not s.settings) for s in event.settings)
    value = [_value(nodes.Variable(event.name, 0, event.value))] if has_value else []
    return Slot(Str(event.name), sympy.Tuple(*settings), *value)

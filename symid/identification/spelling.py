"""From factors on bit sets to expression nodes, with names, values and primes."""

from collections.abc import Mapping, Sequence

from symid.expression.nodes import Expr, Kernel, Ratio, Sum, Term, Value, Variable, Variables
from symid.expression.scope import by_name, product
from symid.graph.bitsets import Bits, members
from symid.identification.algebra import Algebra
from symid.identification.factors import Conditional, Factor, Margin, Quotient
from symid.identification.kernels import Lines

SELECTED = "1"  # the value of a selection vertex in the rows that were drawn


class Scope(dict[int, Variable]):
    """The copy that each vertex stands for. A sum over one that is `in_use` takes a prime."""

    __slots__ = ("in_use", "names", "primes")

    def __init__(self, names: Sequence[str], in_use: Bits) -> None:
        self.names, self.in_use = names, in_use
        self.primes: dict[int, int] = {}

    def __missing__(self, v: int) -> Variable:
        variable = self[v] = Variable(self.names[v])
        return variable

    def at(self, values: Mapping[int, str | None]) -> "Scope":
        """Return the scope in which some vertices have values or, for None, stand unprimed."""
        inner = Scope(self.names, self.in_use)
        inner.update(self)
        inner.primes = self.primes
        for v, value in values.items():
            inner[v] = Variable(self.names[v], 0, value)
        return inner

    def binding(self, bound: Bits) -> "Scope":
        """Return the scope inside a sum over `bound`."""
        inner = self.at({})
        inner.in_use |= bound
        for v in members(bound & self.in_use):
            inner.primes = inner.primes | {v: self.primes.get(v, 0) + 1}
            inner[v] = Variable(self.names[v], inner.primes[v])
        return inner

    def in_order(self, vertices: Bits) -> Variables:
        """Return the variables with causes first, as heads and sums list them."""
        return tuple([self[v] for v in members(vertices)])

    def by_name(self, vertices: Bits) -> Variables:
        """Return the variables sorted by name, as conditions are listed."""
        variables = self.in_order(vertices)
        return by_name(variables) if len(variables) > 1 else variables


def _reading_order(factor: Factor) -> tuple[bool, Bits]:
    return not isinstance(factor, Conditional), factor.head


class Speller:
    """Spells the lines of one formula, and collects the `kernels` that they name."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.kernels: dict[tuple[Variables, Variables, Expr], Kernel] = {}
        self.named: dict[Margin, tuple[Kernel, list[Factor]]] = {}

    def define(self, lines: Lines) -> None:
        """Name the kernels of `lines`, innermost first."""
        for kernel, line in reversed(lines.items()):
            if kernel is not None and kernel not in self.named:
                self.name(kernel, line)

    def name(self, kernel: Margin, line: list[Factor]) -> None:
        """Name one kernel, whose own kernels are named already. Equal ones share a name."""
        scope = Scope(self.names, kernel.head | kernel.tail)
        parts = scope.in_order(kernel.head), scope.by_name(kernel.tail), self.line(line, scope)
        new = Kernel(f"q{len(self.kernels) + 1}", *parts)
        self.named[kernel] = self.kernels.setdefault(parts, new), line

    def line(self, factors: list[Factor], scope: Scope, mean: Bits = 0) -> Expr:
        """Return the product of `factors`. A term whose head is `mean` is printed as a mean."""
        if len(factors) == 1:
            return self._factor(factors[0], scope, mean)
        return product([self._factor(f, scope, mean) for f in sorted(factors, key=_reading_order)])

    def _factor(self, factor: Factor, scope: Scope, mean: Bits) -> Expr:
        if isinstance(factor, Margin):
            inner = scope.binding(factor.bound)
            body = self.line(factor.body, inner, mean & ~factor.bound)
            return Sum(inner.in_order(factor.bound), body) if factor.bound else body
        if isinstance(factor, Quotient):
            return Ratio(self.line(factor.above, scope, mean), self.line(factor.below, scope))
        source, head, is_mean = factor.source, scope.in_order(factor.head), factor.head == mean
        if isinstance(source, Margin):
            return Term(head, scope.by_name(factor.tail), (), self.named[source][0].name, is_mean)
        tail = scope.by_name(factor.tail & ~source.do)
        if source.selected:
            tail += tuple(Variable(self.names[v], 0, SELECTED) for v in members(source.selected))
        return Term(
            head, tail, scope.by_name(source.do) if source.do else (), source.label, is_mean
        )


def isolate(algebra: Algebra, factors: list[Factor], outcome: Bits) -> list[Factor] | None:
    """Return the factors with `outcome` alone in its head, or None if it is also a condition.

    The mean of the product over `outcome` is then the same product, with the mean of that term.
    """
    result: list[Factor] = []
    for factor in factors:
        if factor.tail & outcome:
            return None
        if not factor.head & outcome:
            result.append(factor)
        elif isinstance(factor, Conditional):
            if rest := factor.head ^ outcome:
                result.append(algebra.conditional(factor, rest, 0))
                factor = algebra.conditional(factor, outcome, rest)
            result.append(factor)
        else:
            inside = factor.body if isinstance(factor, Margin) else factor.above
            if (isolated := isolate(algebra, inside, outcome)) is None:
                return None
            result.append(
                Margin(factor.bound, isolated)
                if isinstance(factor, Margin)
                else Quotient(isolated, factor.below, factor.head, factor.tail)
            )
    return result


def summed_mean(outcome: Variable, distribution: Expr) -> Expr:
    """Return the mean of `outcome` as a sum over its values."""
    return Sum((outcome,), product([Value(outcome), distribution]))

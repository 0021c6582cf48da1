"""The value of a formula, or of a query, in a model of the graph.

This shares nothing with the code that finds formulas or estimates them, so that it can check both.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar

from symid.evidence.results import canonical
from symid.expression.nodes import (
    TARGET,
    Constant,
    Difference,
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
from symid.expression.scope import factors_of

Function = TypeVar("Function")  # of the variables that are still to be summed over
At = str | Variable  # a value, or the summed variable that supplies one
_MEAN = -1  # the primes of the copy that a mean sums over, which no formula can mention


class TooHard(Exception):
    """This kind of model cannot evaluate the formula, or not within its limits."""


class Slot(NamedTuple):
    """A variable `at` a value, in the world of its `settings`. With None, it takes its own."""

    name: str
    at: At | None
    settings: tuple["Slot", ...] = ()


Slots = tuple[Slot, ...]


class Evaluator(ABC, Generic[Function]):
    """Evaluates at one point: each variable that is not summed over has its value in `point`."""

    point: Mapping[Variable, str]
    constants: frozenset[str] = frozenset()  # the variables that have one value alone

    @abstractmethod
    def conditional(self, head: Slots, tail: Slots, in_target: bool) -> Function:
        """Return the distribution of `head` given `tail`."""

    @abstractmethod
    def number(self, value: Fraction) -> Function:
        """Return a constant."""

    @abstractmethod
    def value(self, name: str, at: At) -> Function:
        """Return the number that a variable stands for."""

    @abstractmethod
    def total(self, factors: Sequence[Function], bound: Variables = ()) -> Function:
        """Return the product, summed over `bound`."""

    @abstractmethod
    def reciprocal(self, function: Function) -> Function:
        """Return one over a function, or raise `ZeroDivisionError`."""

    @abstractmethod
    def difference(self, left: Function, right: Function) -> Function:
        """Return `left - right`."""

    @abstractmethod
    def substituted(self, function: Function, places: Mapping[Variable, At]) -> Function:
        """Return a function with its variables renamed, or set to values."""

    @abstractmethod
    def is_zero(self, function: Function) -> bool:
        """Return whether a function of no variable is exactly zero."""

    @abstractmethod
    def real(self, function: Function) -> Fraction | float:
        """Return a function of no variable as a number, where the field is not one of residues."""

    def query(self, query: Query) -> Function:
        """Return the true value of a query."""
        if isinstance(query, Contrast):
            left, right = self.query(query.left), self.query(query.right)
            if query.operator == "-":
                return self.difference(left, right)
            return self.total([left, self.reciprocal(right)])

        def slot(event: Event, world: Slots, is_setting: bool = False) -> Slot:
            name, value, settings = event
            inner = world + tuple(slot(setting, (), True) for setting in settings)
            if value is None and (is_setting or (query.is_mean and event is query.outcomes[0])):
                return Slot(name, None, inner)
            return Slot(name, self._at(Variable(name, 0, value), frozenset()), inner)

        do = tuple(slot(event, ()) for event in query.treatments)
        head, tail = (tuple(slot(e, do) for e in part) for part in (query[0], query.conditions))
        if not query.is_mean:
            return self.conditional(head, tail, query.in_target)
        outcome = Variable(head[0].name, _MEAN)
        head = (head[0]._replace(at=self._at(outcome, frozenset([outcome]))),)
        return self._mean(outcome, self.conditional(head, tail, query.in_target))

    def formula(self, body: Expr, kernels: Sequence[Kernel]) -> Function:
        """Return the value of a formula."""
        self._kernels: dict[str, tuple[Kernel, Function]] = {}
        for kernel in kernels:
            function = self._line(kernel.body, frozenset(kernel.head + kernel.tail))
            self._kernels[kernel.name] = kernel, function
        return self._line(body, frozenset())

    def _at(self, variable: Variable, bound: frozenset[Variable]) -> At:
        if variable.value is not None:
            return canonical(variable.value)
        if variable.name in self.constants:
            return self.point[Variable(variable.name)]
        return variable if variable in bound else self.point[variable]

    def _summed(self, factors: Sequence[Function], bound: Sequence[Variable]) -> Function:
        return self.total(factors, tuple(v for v in bound if v.name not in self.constants))

    def _mean(self, outcome: Variable, distribution: Function) -> Function:
        value = self.value(outcome.name, self._at(outcome, frozenset([outcome])))
        return self._summed([value, distribution], [outcome])

    def _line(self, expr: Expr, bound: frozenset[Variable]) -> Function:
        match expr:
            case Term(head, tail, do, source, True):
                outcome = Variable(head[0].name, _MEAN)
                return self._mean(
                    outcome, self._line(Term((outcome,), tail, do, source), bound | {outcome})
                )
            case Term() if expr.is_kernel:
                return self._kernel_term(expr, bound)
            case Term(head, tail, do, source):
                world = tuple(Slot(v.name, self._at(v, bound)) for v in do)
                above, below = (
                    tuple(Slot(v.name, self._at(v, bound), world) for v in part)
                    for part in (head, tail)
                )
                return self.conditional(above, below, source == TARGET)
            case Sum(summed, body):
                inner = bound.union(summed)
                return self._summed([self._line(f, inner) for f in factors_of(body)], summed)
            case Product(factors):
                return self.total([self._line(factor, bound) for factor in factors])
            case Ratio(first, second):
                divisor = self.reciprocal(self._line(second, bound))
                return self.total([self._line(first, bound), divisor])
            case Difference(first, second):
                return self.difference(self._line(first, bound), self._line(second, bound))
            case Value(variable):
                return self.value(variable.name, self._at(variable, bound))
            case Constant(number):
                return self.number(Fraction(number))
        raise AssertionError(f"not an expression: {expr!r}")

    def _kernel_term(self, term: Term, bound: frozenset[Variable]) -> Function:
        kernel, function = self._kernels[term.source]
        copies = {variable.name: variable for variable in term.variables}
        function = self._summed([function], [v for v in kernel.head if v.name not in copies])
        if len(term.tail) > len(kernel.tail):
            head = [v for v in kernel.head if copies.get(v.name) in term.head]
            function = self.total([function, self.reciprocal(self._summed([function], head))])
        own = [v for v in kernel.head + kernel.tail if v.name in copies]
        return self.substituted(function, {v: self._at(copies[v.name], bound) for v in own})

"""The value of an expression in a brute-force model, one assignment at a time."""

import itertools
from functools import cache
from math import prod

import numpy as np

from symid.expression.nodes import Constant, Difference, Product, Ratio, Sum, Term, Value, Variable
from symid.expression.query import Quantity
from symid.expression.scope import unbound


def as_expression(side):
    """Return a query of one world as a term, and an expression as it is."""
    if not isinstance(side, Quantity):
        return side
    head, do, tail = (tuple(Variable(e.name, 0, e.value) for e in part) for part in side[:3])
    return Term(head, tail, do, "p*" if side.in_target else "p", side.is_mean)


class Evaluator:
    """Evaluates expressions with `p` from `model`, and `p*` from `target`."""

    def __init__(self, model, kernels=(), target=None):
        self.models = {"p": model, "p*": target or model}
        self.levels = model.levels
        self.kernels = {kernel.name: kernel for kernel in kernels}
        self.table = cache(self._table)
        self.kernel_value = cache(self._kernel_value)

    def assignments(self, variables):
        variables = sorted(variables)
        for values in itertools.product(*(range(self.levels[v.name]) for v in variables)):
            yield dict(zip(variables, values, strict=True))

    def gap(self, left, right):
        """Return the largest difference between two sides, over all values of their variables."""
        left, right = as_expression(left), as_expression(right)
        points = self.assignments(unbound(left) | unbound(right))
        return max(abs(self.value(left, at) - self.value(right, at)) for at in points)

    def value(self, expr, at):
        match expr:
            case Term(head=(outcome,), is_mean=True):
                term = Term(expr.head, expr.tail, expr.do, expr.source)
                return self.value(Sum((outcome,), Product((Value(outcome), term))), at)
            case Term(head, tail, do, source):
                values = {
                    v.name: at[v] if v.value is None else int(v.value) for v in expr.variables
                }
                if source in self.kernels:
                    given = {v.name: values[v.name] for v in tail}
                    return self._margin(source, values) / self._margin(source, given)
                names = [tuple(v.name for v in part) for part in (head, do, tail)]
                return self.table(source, *names)[tuple(values[v.name] for v in do + tail + head)]
            case Sum(bound, body):
                return sum(self.value(body, at | more) for more in self.assignments(bound))
            case Product(factors):
                return prod(self.value(factor, at) for factor in factors)
            case Ratio(above, below):
                return self.value(above, at) / self.value(below, at)
            case Difference(left, right):
                return self.value(left, at) - self.value(right, at)
            case Value(variable):
                return at[variable]
            case Constant(number):
                return number

    def _table(self, source, head, do, tail):
        return self.models[source].distribution(head, do, tail)

    def _margin(self, name, values):
        rest = [v for v in self.kernels[name].head if v.name not in values]
        known = {Variable(column): value for column, value in values.items()}
        return sum(
            self.kernel_value(name, frozenset((known | m).items())) for m in self.assignments(rest)
        )

    def _kernel_value(self, name, at):
        return self.value(self.kernels[name].body, dict(at))


def as_array(frame, axes):
    """Return the estimates of a result, with one axis for each of these columns."""
    places = tuple(np.asarray(frame[axis], int) for axis in axes)
    values = np.full([place.max() + 1 for place in places], np.nan)
    values[places] = np.asarray(frame["estimate"]) if axes else frame["estimate"][0]
    return values

"""Walking an expression: its parts, its terms, and which variables are free in it."""

from collections.abc import Callable, Iterable, Iterator

from symid.expression.nodes import (
    ONE,
    Difference,
    Estimand,
    Expr,
    Product,
    Ratio,
    Sum,
    Term,
    Value,
    Variable,
    Variables,
)
from symid.expression.query import Event, Query, quantities
from symid.names import natural_key


def children(expr: Expr) -> tuple[Expr, ...]:
    """Return the expressions directly inside `expr`."""
    match expr:
        case Sum(_, body):
            return (body,)
        case Product(factors):
            return factors
        case Ratio(first, second) | Difference(first, second):
            return first, second
        case _:
            return ()


def map_children(function: Callable[[Expr], Expr], expr: Expr) -> Expr:
    """Return `expr` with `function` applied to each expression directly inside it."""
    match expr:
        case Sum(bound, body):
            return Sum(bound, function(body))
        case Product(factors):
            return product(map(function, factors))
        case Ratio(first, second) | Difference(first, second):
            return type(expr)(function(first), function(second))
        case _:
            return expr


def nodes(expr: Expr) -> Iterator[Expr]:
    """Yield `expr` and all that is inside it, in reading order."""
    stack = [expr]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(children(node)))


def terms(estimand: Estimand) -> Iterator[Term]:
    """Yield the terms of the first line, then those of each kernel's definition."""
    for line in (estimand.body, *(kernel.body for kernel in estimand.kernels)):
        yield from (node for node in nodes(line) if isinstance(node, Term))


def factors_of(expr: Expr) -> tuple[Expr, ...]:
    """Return the factors of a product, none for 1, and otherwise `expr` alone."""
    if isinstance(expr, Product):
        return expr.factors
    return () if expr == ONE else (expr,)


def product(factors: Iterable[Expr]) -> Expr:
    """Return the flat product of `factors`: the factor itself if alone, and 1 if none."""
    flat = tuple([inner for factor in factors for inner in factors_of(factor)])
    return Product(flat) if len(flat) > 1 else flat[0] if flat else ONE


def by_name(variables: Iterable[Variable]) -> Variables:
    """Return variables in the order in which conditions are listed."""
    return tuple(sorted(variables, key=_name_key))


def _name_key(variable: Variable) -> tuple[tuple[str, str], int]:
    return natural_key(variable[0]), variable[1]


def unbound(expr: Expr) -> set[Variable]:
    """Return the variables that the value of `expr` is a function of."""
    match expr:
        case Term(head, tail, do, _, is_mean):
            return {v for v in (() if is_mean else head) + tail + do if v.value is None}
        case Value(variable):
            return {variable}
        case Sum(bound, body):
            return unbound(body).difference(bound)
        case _:
            return set().union(*map(unbound, children(expr)))


def open_events(query: Query) -> tuple[Event, ...]:
    """Return the events without a value, one for each variable: a result has a row for each."""
    found: dict[str, Event] = {}
    for quantity in quantities(query):
        events = quantity.events[:-1] if quantity.is_mean else quantity.events
        for event in events:
            if event.value is None:
                found.setdefault(event.name, event)
    return tuple(found.values())


def free_variables(estimand: Estimand) -> Variables:
    """Return the variables that the formula mentions although its value ignores them."""
    asked = {Variable(event.name) for event in open_events(estimand.query)}
    return by_name(unbound(estimand.body) - asked)


def measured(estimand: Estimand) -> tuple[str, ...]:
    """Return the names of all variables in the formula's terms, sorted."""
    names = {v.name for term in terms(estimand) for v in term.variables}
    return tuple(sorted(names, key=natural_key))


def length(estimand: Estimand) -> int:
    """Return how many variables the printed terms hold, kernels' left-hand sides included."""
    defined = sum(len(kernel.head) + len(kernel.tail) for kernel in estimand.kernels)
    return defined + sum(len(term.variables) for term in terms(estimand))

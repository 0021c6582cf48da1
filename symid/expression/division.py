"""Sums and quotients of finished expressions, kept as short as their form allows."""

from collections.abc import Iterable
from dataclasses import replace

from symid.expression.nodes import Expr, Product, Ratio, Sum, Term, Variables
from symid.expression.scope import by_name, factors_of, nodes, product


def summed(bound: Variables, factors: Iterable[Expr]) -> Expr:
    """Return the product summed over `bound`, with the factors that are free of it in front."""
    outside: list[Expr] = []
    inside: list[Expr] = []
    for factor in sorted(factors, key=lambda factor: isinstance(factor, Sum)):
        used = {v for node in nodes(factor) if isinstance(node, Term) for v in node.variables}
        (inside if used.intersection(bound) else outside).append(factor)
    return product([*outside, Sum(bound, product(inside))] if bound else outside)


def divided(numerator: Expr, denominator: Expr) -> Expr:
    """Return the quotient, with equal factors cancelled and p(A, B) / p(B) as p(A | B)."""
    left = []
    for divisor in factors_of(denominator):
        if (quotient := _cancelled(numerator, divisor)) is None:
            left.append(divisor)
        else:
            numerator = quotient
    return Ratio(numerator, product(left)) if left else numerator


def _cancelled(expr: Expr, divisor: Expr) -> Expr | None:
    if expr == divisor:
        return product([])
    match expr, divisor:
        case Term(head, tail, do, source, False), Term(given) if (
            set(given) < set(head) and replace(divisor, head=head) == expr
        ):
            return Term(tuple(v for v in head if v not in given), by_name(tail + given), do, source)
        case Sum(bound, body), Term() if not set(bound) & set(divisor.variables):
            inside = _cancelled(body, divisor)
            return inside and Sum(bound, inside)
        case Product(factors), _:
            for i, factor in enumerate(factors):
                if quotient := _cancelled(factor, divisor):
                    return product([*factors[:i], quotient, *factors[i + 1 :]])
    return None

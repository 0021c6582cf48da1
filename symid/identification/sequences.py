"""Kernels as formulas of their own, such as the one that a fixing sequence leaves."""

from symid.expression.nodes import Estimand
from symid.expression.query import Event, Quantity
from symid.graph.admg import Admg, district
from symid.identification.algebra import Algebra
from symid.identification.factors import Distribution, Factor, mentioned
from symid.identification.kernels import name_kernels, shallow
from symid.identification.spelling import Scope, Speller


def fixed_in_turn(graph: Admg, sequence: list[int]) -> Estimand:
    """Return the kernel left by a valid fixing sequence, as `p(the rest | do(the sequence))`."""
    algebra, random = Algebra(), graph.vertices
    factors: list[Factor] = [algebra.term(Distribution(graph), random, 0)]
    for v in sequence:
        # Dividing by q(v | its blanket) is the same as summing v out of its district's kernel.
        around = district(graph, 1 << v, random)
        summed = algebra.sum_out(algebra.restrict(factors, around), 1 << v)
        factors = algebra.restrict(factors, random ^ around) + [shallow(f) for f in summed]
        random ^= 1 << v
    outcomes, fixed = (tuple(map(Event, graph.named(s))) for s in (random, graph.vertices ^ random))
    return spelled(algebra, graph, algebra.sum_out(factors, 0), Quantity(outcomes, fixed))


def spelled(algebra: Algebra, graph: Admg, factors: list[Factor], query: Quantity) -> Estimand:
    """Return the equation `query = the product of factors`."""
    lines, speller = name_kernels(algebra, factors), Speller(graph.names)
    speller.define(lines)
    in_use = graph.bits(event.name for event in query.events) | mentioned(lines[None])
    body = speller.line(lines[None], Scope(graph.names, in_use))
    return Estimand(query, body, tuple(speller.kernels.values()))

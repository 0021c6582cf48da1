"""The kernel of a reachable set: at once, or by fixing one vertex at a time."""

from symid.expression.nodes import Estimand
from symid.expression.query import Event, Quantity
from symid.graph.admg import Admg, district
from symid.graph.bitsets import Bits, neighbours
from symid.identification.algebra import Algebra
from symid.identification.factors import Distribution, Factor, mentioned
from symid.identification.kernels import kernel, name_kernels, shallow
from symid.identification.spelling import Scope, Speller


def reachable_kernel(graph: Admg, random: Bits) -> Estimand:
    """Return the kernel of a reachable set, as `p(random | do(its parents))`.

    The formula may mention other fixed vertices. That it ignores them is a Verma constraint.
    """
    algebra = Algebra()
    factors = kernel(algebra, Distribution(graph), random)
    return _spelled(algebra, graph, factors, random, neighbours(graph.parents, random) & ~random)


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
    return _spelled(algebra, graph, factors, random, graph.vertices ^ random)


def _spelled(
    algebra: Algebra, graph: Admg, factors: list[Factor], random: Bits, fixed: Bits
) -> Estimand:
    lines = name_kernels(algebra, algebra.sum_out(factors, 0))
    speller = Speller(graph.names)
    speller.define(lines)
    body = speller.line(lines[None], Scope(graph.names, random | fixed | mentioned(lines[None])))
    query = Quantity(tuple(map(Event, graph.named(random))), tuple(map(Event, graph.named(fixed))))
    return Estimand(query, body, tuple(speller.kernels.values()))

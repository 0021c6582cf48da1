"""The structure of a graph's nested Markov model, by name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

from symid.api.formula import Formula
from symid.api.graph import Graph, GraphLike, as_graph
from symid.api.structure import Names, reachable_sets as reachable_sets, vertex_set
from symid.errors import GraphError, OptionError, check_choice
from symid.expression.nodes import Estimand, Term, Variable
from symid.expression.query import Event, Quantity
from symid.expression.scope import product
from symid.graph.admg import Admg, districts
from symid.graph.bitsets import Bits, neighbours
from symid.graph.fixing import is_reachable
from symid.identification.algebra import Algebra
from symid.identification.factors import Conditional, Distribution, Factor, Margin
from symid.identification.kernels import kernel
from symid.identification.sequences import spelled
from symid.names import listed, quoted
from symid.nested.heads import Intrinsic, Sizes, intrinsic_in, partition_by
from symid.rendering.document import Equation
from symid.rendering.prose import Document

Levels = int | Mapping[str, int]


class IntrinsicSet(NamedTuple):
    """A district that fixing reaches. Its `tail` is its parents, and its `head` the rest of it."""

    vertices: tuple[str, ...]
    head: tuple[str, ...]
    tail: tuple[str, ...]

    def __str__(self) -> str:
        vertices, head, tail = ("{" + ", ".join(map(quoted, part)) + "}" for part in self)
        return f"{vertices}: head {head}, tail {tail}"


def plain_graph(graph: GraphLike) -> Graph:
    """Return the graph, unless it has marks that a model of the joint distribution cannot heed."""
    graph = as_graph(graph)
    if marked := graph.fixed + graph.selected:
        raise GraphError(
            "A nested model describes the plain joint distribution, with no vertex fixed or "
            f"selected. Unmark {listed(marked)}."
        )
    if not graph.vertices:
        raise GraphError("The graph has no observed vertex.")
    return graph


def by_district(shape: Admg) -> list[list[Intrinsic]]:
    """Return the intrinsic sets of each district, that district first."""
    return [intrinsic_in(shape.parents, shape.siblings, part) for part in districts(shape)]


def sizes_of(graph: Graph, levels: Levels) -> Sizes:
    """Return the numbers of levels by vertex. A mapping may leave binary variables out."""
    counts = levels if isinstance(levels, Mapping) else dict.fromkeys(graph.vertices, levels)
    vertex_set(graph, counts)
    for name, k in counts.items():
        if not isinstance(k, Integral) or k < 1:
            raise OptionError(f"{quoted(name)} cannot have {k!r} levels. Give 1, 2 or more.")
    return Sizes([int(counts.get(name, 2)) for name in graph.admg.names])


def intrinsic_sets(graph: GraphLike) -> tuple[IntrinsicSet, ...]:
    """Return the intrinsic sets, smallest first.

    >>> print(*intrinsic_sets("Z -> X -> Y; X <-> Y"), sep="\\n")
    {Z}: head {Z}, tail {}
    {X}: head {X}, tail {Z}
    {X, Y}: head {Y}, tail {Z, X}
    """
    shape = as_graph(graph).admg
    sets = sorted(_all_sets(shape), key=lambda s: (s.vertices.bit_count(), s.vertices))
    return _named(shape, sets)


def partition(graph: GraphLike, vertices: Names) -> tuple[IntrinsicSet, ...]:
    """Return the intrinsic sets whose heads partition any set of vertices.

    >>> [part.head for part in partition("A <-> B <-> C <-> D", ["A", "B", "D"])]
    [('A', 'B'), ('D',)]
    """
    graph = as_graph(graph)
    chosen = vertex_set(graph, vertices)
    if fixed := chosen & graph.admg.fixed:
        raise GraphError(
            f"No head holds a fixed vertex. Leave out {listed(graph.admg.named(fixed))}."
        )
    return _named(graph.admg, sorted(partition_by(_all_sets(graph.admg), chosen)))


def dimension(graph: GraphLike, levels: Levels = 2) -> int:
    """Return the number of free parameters. `levels` is one number, or a number by name.

    >>> dimension("X -> M -> Y"), dimension("X -> M -> Y", {"M": 3})
    (5, 8)
    """
    graph = as_graph(graph)
    return sizes_of(graph, levels).parameters(_all_sets(graph.admg))


@dataclass(frozen=True, repr=False)
class Factorization:
    """A `formula` that is a product of kernels, and each of these `factors` in terms of p."""

    formula: Formula
    factors: tuple[Formula, ...]

    def __repr__(self) -> str:
        return "\n".join(map(repr, self._shown()))

    def latex(self, **options: Any) -> str:
        """Return the equations, each on display. The options are those of `LatexStyle`."""
        return self._document().latex(**options)

    def _repr_markdown_(self) -> str:
        return self._document().markdown()

    def _shown(self) -> list[Formula]:
        """Return the equations that have two different sides, or else the first."""
        formulas = [f for f in (self.formula, *self.factors) if not _is_trivial(f.estimand)]
        return formulas or [self.formula]

    def _document(self) -> Document:
        estimands = (formula.estimand for formula in self._shown())
        return Document(Equation(e.query, e.body, e.kernels) for e in estimands)


def factorization(
    graph: GraphLike, vertices: Names | None = None, *, by: str = "districts"
) -> Factorization:
    """Return the joint distribution, or a reachable set's kernel, by "districts" or "heads".

    >>> factorization("X -> M -> Y; X <-> Y")
    p(X, M, Y) = p(X, Y | do(M)) p(M | do(X))
    p(X, Y | do(M)) = p(X) p(Y | M, X)
    p(M | do(X)) = p(M | X)
    """
    check_choice("A factorization's kind", by, ("districts", "heads"))
    graph = plain_graph(graph)
    shape = graph.admg
    random = shape.vertices if vertices is None else vertex_set(graph, vertices)
    if not random or not is_reachable(shape, random):
        raise GraphError(
            f"Fixing does not reach {{{', '.join(map(quoted, shape.named(random)))}}}, so it has "
            "no kernel. symid.reachable_sets lists the sets that do."
        )
    parts = [(part, part) for part in districts(shape, random)]
    if by == "heads":
        parts = [(s.vertices, s.head) for s in sorted(partition_by(_all_sets(shape), random))]
    factors = []
    for whole, head in parts:
        algebra = Algebra()
        found = conditional(algebra, kernel(algebra, Distribution(shape), whole), head)
        factors.append(
            Formula(spelled(algebra, shape, found, kernel_query(shape, whole, head)), graph)
        )
    terms = [_as_term(kernel_query(shape, whole, head)) for whole, head in parts]
    formula = Formula(Estimand(kernel_query(shape, random, random), product(terms)), graph)
    return Factorization(formula, tuple(factors))


def kernel_query(shape: Admg, random: Bits, head: Bits) -> Quantity:
    """Return `p(head | do(the parents of random), the rest of random)`."""
    parts = head, neighbours(shape.parents, random) & ~random, random & ~head
    outcomes, treatments, conditions = (tuple(map(Event, shape.named(part))) for part in parts)
    return Quantity(outcomes, treatments, conditions)


def conditional(algebra: Algebra, factors: list[Factor], head: Bits) -> list[Factor]:
    """Return the distribution of `head` given all else, in the kernel with these factors."""
    factors = algebra.sum_out(factors, 0)
    if not any(factor.head & ~head for factor in factors):
        return factors
    joint = Margin(0, algebra.cancel(algebra.merge(factors), head))
    return [Conditional(joint, head, joint.tail | joint.head & ~head)]


def _is_trivial(estimand: Estimand) -> bool:
    query, body = estimand.query, estimand.body
    assert isinstance(query, Quantity)
    if not isinstance(body, Term) or body.is_kernel:
        return False
    same = _as_term(query)
    return (set(body.tail), set(body.do)) == (set(same.tail), set(same.do))


def _as_term(query: Quantity) -> Term:
    head, do, tail = (tuple(Variable(event.name) for event in part) for part in query[:3])
    return Term(head, tail, do)


def _all_sets(shape: Admg) -> list[Intrinsic]:
    return [intrinsic for sets in by_district(shape) for intrinsic in sets]


def _named(shape: Admg, sets: Iterable[Intrinsic]) -> tuple[IntrinsicSet, ...]:
    return tuple(IntrinsicSet(*map(shape.named, intrinsic)) for intrinsic in sets)

"""A short list of constraints that defines a nested model.

The candidates are those of the ordered local properties, ordinary (Richardson 2003) and nested
(Richardson, Evans, Robins and Shpitser 2023). Each says that the distribution of a vertex given
some earlier ones ignores a few of them, and so rules out the interactions of the vertex with every
subset that holds one of those few. A candidate that rules out nothing new is left out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from symid.api.formula import Formula
from symid.api.graph import Graph, GraphLike
from symid.expression.nodes import Estimand, Term, Variable
from symid.expression.query import Event, Quantity
from symid.graph.admg import Admg, descendants, district, districts
from symid.graph.bitsets import Bits, members, neighbours
from symid.identification.algebra import Algebra
from symid.identification.factors import Distribution
from symid.identification.kernels import kernel
from symid.identification.sequences import spelled
from symid.limits import check_limit
from symid.names import listed
from symid.nested import limits
from symid.nested.heads import intrinsic_in
from symid.nested.structure import conditional, kernel_query, plain_graph
from symid.rendering.document import Block, Equation, Independence, Names, say
from symid.rendering.prose import Document, TextWriter


@dataclass(frozen=True, repr=False)
class Constraint:
    """The statement that `formula`, a distribution of `variable`, ignores `independent_of`.

    It may depend on `given`. `kind` is "independence" if the formula is a plain conditional
    probability, and otherwise "Verma".
    """

    kind: str
    variable: str
    independent_of: tuple[str, ...]
    given: tuple[str, ...]
    formula: Formula

    def __repr__(self) -> str:
        if self.kind == "independence":
            return TextWriter().independence(self._independence())
        first, *definitions = str(self.formula).split("\n")
        return "\n".join(
            [f"{first} does not depend on {listed(self.independent_of, 99)}", *definitions]
        )

    def latex(self, **options: Any) -> str:
        """Return math-mode LaTeX without delimiters. The options are those of `LatexStyle`."""
        from symid.rendering.typeset import MathWriter

        if self.kind == "Verma":
            return self.formula.latex(**options | {"lhs": True})
        statement = self._independence()
        return MathWriter([say(statement)], options).independence(statement)[1:-1]

    def blocks(self) -> list[Block]:
        """Return the statement as part of a document."""
        if self.kind == "independence":
            return [say(self._independence())]
        estimand = self.formula.estimand
        reason = ("The right-hand side does not depend on ", Names(self.independent_of), ".")
        return [Equation(estimand.query, estimand.body, estimand.kernels, reason)]

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex()}$"

    def _independence(self) -> Independence:
        parts = (self.variable,), self.independent_of, self.given
        return Independence(*(tuple(map(Variable, part)) for part in parts))


class Constraints(tuple[Constraint, ...]):
    """The constraints of a graph, which print one below the other."""

    _NONE = "The model is saturated: the graph implies no equality."

    def __repr__(self) -> str:
        return "\n".join(map(repr, self)) or self._NONE

    def _repr_markdown_(self) -> str:
        blocks = [block for constraint in self for block in constraint.blocks()]
        return Document(blocks or [say(self._NONE)]).markdown()


class _Candidate(NamedTuple):
    """Given the rest of `scope`, a vertex depends on the rest of `kept` alone.

    That is so in the kernel of the intrinsic set `source`, summed over `summed`; with no source,
    in the observed distribution. `district` is the vertex's district there.
    """

    scope: Bits
    kept: Bits
    district: Bits
    source: Bits = 0
    summed: Bits = 0


def constraints(graph: GraphLike) -> Constraints:
    """Return ordinary independences and Verma constraints that together define the model.

    >>> constraints("A -> B -> C -> D; B <-> D")
    C ⊥ A | B
    sum_{B} p(B | A) p(D | A, B, C) does not depend on A
    """
    graph = plain_graph(graph)
    shape = graph.admg
    largest = max(part.bit_count() for part in districts(shape))
    check_limit(largest, limits.LISTED_DISTRICT, "vertices in one district")
    found = []
    for v in members(shape.vertices):
        vertex, past = 1 << v, shape.vertices & (2 << v) - 1
        ordinary = _needed(list(_ordinary(shape, vertex, past)), [])
        nested = _needed(list(_nested(shape, vertex, past)), ordinary)
        found += [_independence(graph, vertex, candidate) for candidate in ordinary]
        found += [_verma(graph, vertex, candidate) for candidate in nested]
    return Constraints(found)


def _ordinary(shape: Admg, vertex: Bits, past: Bits) -> Iterator[_Candidate]:
    """Yield a candidate for each district that `vertex` has in an ancestral part of its past."""
    pending = [district(shape, vertex, past)]
    seen = set(pending)
    for around in pending:
        check_limit(len(pending), limits.INTRINSIC_SETS, "intrinsic sets in one district")
        scope = past & ~descendants(shape, neighbours(shape.siblings, around) & past & ~around)
        yield _Candidate(scope, around | neighbours(shape.parents, around), around)
        for v in members(around ^ vertex):
            below = descendants(shape, 1 << v, scope)
            if below & around == 1 << v:
                smaller = district(shape, vertex, scope & ~below)
                if smaller not in seen:
                    seen.add(smaller)
                    pending.append(smaller)


def _nested(shape: Admg, vertex: Bits, past: Bits) -> Iterator[_Candidate]:
    """Yield a candidate for each way to fix one vertex of an intrinsic set around `vertex`."""
    for source in intrinsic_in(shape.parents, shape.siblings, district(shape, vertex, past)):
        for v in members(source.head ^ vertex) if source.head & vertex else ():
            around = district(shape, vertex, source.vertices ^ 1 << v)
            kept = around | neighbours(shape.parents, around)
            yield _Candidate(source.family ^ 1 << v, kept, around, source.vertices, 1 << v)


def _needed(candidates: list[_Candidate], known: list[_Candidate]) -> list[_Candidate]:
    """Return candidates that, with those `known`, rule out all that the others do."""
    needed: list[_Candidate] = []
    for candidate in sorted(candidates, key=lambda c: (-c.scope.bit_count(), c.kept.bit_count())):
        if candidate.scope != candidate.kept and not _is_covered(candidate, known + needed):
            needed.append(candidate)
    for candidate in needed[::-1]:
        others = [other for other in needed if other is not candidate]
        if _is_covered(candidate, known + others):
            needed = others
    return needed


def _is_covered(candidate: _Candidate, others: Sequence[_Candidate]) -> bool:
    """Return whether `others` rule out every interaction that `candidate` does."""
    largest = candidate.scope  # of the interactions that may be left
    while largest & ~candidate.kept:
        before = largest
        for other in others:
            if not largest & ~other.scope:
                largest &= other.kept
        if largest == before:
            return False
    return True


def _independence(graph: Graph, vertex: Bits, candidate: _Candidate) -> Constraint:
    scope, kept = candidate.scope, candidate.kept
    (name,), others, given = map(graph.admg.named, (vertex, scope ^ kept, kept ^ vertex))
    query = Quantity((Event(name),), (), tuple(map(Event, given)))
    term = Term((Variable(name),), tuple(map(Variable, given + others)))
    return Constraint("independence", name, others, given, Formula(Estimand(query, term), graph))


def _verma(graph: Graph, vertex: Bits, candidate: _Candidate) -> Constraint:
    shape, algebra = graph.admg, Algebra()
    factors = algebra.sum_out(
        kernel(algebra, Distribution(shape), candidate.source), candidate.summed
    )
    query = kernel_query(shape, candidate.district, vertex)
    formula = Formula(
        spelled(algebra, graph.admg, conditional(algebra, factors, vertex), query), graph
    )
    given = shape.named(candidate.kept ^ vertex)
    return Constraint("Verma", shape.named(vertex)[0], formula.free, given, formula)

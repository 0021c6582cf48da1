"""Fixing one vertex at a time, with the graph and the kernel after each step."""

from dataclasses import dataclass

from symid.api import structure
from symid.api.formula import Formula
from symid.api.graph import Graph, GraphLike, as_graph
from symid.errors import GraphError
from symid.identification.sequences import fixed_in_turn
from symid.names import listed


@dataclass(frozen=True, repr=False)
class Fixing:
    """The conditional `graph` that fixing a `sequence` of vertices of `start` leaves."""

    start: Graph
    sequence: tuple[str, ...]
    graph: Graph

    @property
    def kernel(self) -> Formula:
        """The distribution of the random vertices when the fixed ones are set."""
        shape = self.start.admg
        return Formula(fixed_in_turn(shape, [shape.number[v] for v in self.sequence]), self.start)

    @property
    def fixable(self) -> tuple[str, ...]:
        """The vertices that can be fixed next."""
        return structure.fixable(self.graph)

    def fix(self, *vertices: str) -> "Fixing":
        """Return the step after fixing more vertices, in turn."""
        graph = structure.fix(self.graph, *vertices)
        if len(graph.fixed) == len(graph.vertices):
            raise GraphError("That would fix every vertex. Leave one random.")
        return Fixing(self.start, self.sequence + vertices, graph)

    def __repr__(self) -> str:
        return f"graph:   {self.graph}\nkernel:  {self.kernel!r}\nfixable: {listed(self.fixable)}"

    def _repr_html_(self) -> str:
        from html import escape

        return f"{self.graph._repr_svg_() or ''}<pre>{escape(repr(self))}</pre>"


def fixing(graph: GraphLike, *vertices: str) -> Fixing:
    """Return the graph and the kernel after fixing `vertices` in turn. `.fix` goes on from there.

    >>> step = fixing("X -> M -> Y; X <-> Y", "M")
    >>> print(step.kernel)
    p(X) p(Y | M, X)
    >>> print(step.fix("X").kernel)
    sum_{X'} p(X') p(Y | M, X')
    """
    start = as_graph(graph)
    if special := start.fixed + start.selected:
        raise GraphError(
            f"Kernels start from the plain joint distribution. Unmark {listed(special)}, "
            "or use symid.fix for the graph alone."
        )
    return Fixing(start, (), start).fix(*vertices)

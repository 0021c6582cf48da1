"""Graphs and weights with one distribution: those that differ by reversing disjoint cycles."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import isfinite, prod
from numbers import Real
from types import MappingProxyType
from typing import Any

import networkx as nx

from symid.api.graph import Graph, GraphLike, as_graph
from symid.errors import OptionError
from symid.graph.mixed import Edge
from symid.linear.diagram import Diagram, Path, cycle_edges
from symid.linear.display import Displayed, Table, edge_text
from symid.rendering.grid import number_text


@dataclass(frozen=True, repr=False)
class Parametrisation(Displayed):
    """A graph and its weights, and the cycles of the original that were `reversed` to reach it."""

    graph: Graph
    weights: Mapping[Edge, Any]
    reversed: tuple[Path, ...]

    @property
    def stable(self) -> bool | None:
        """Whether every cycle's weights multiply to less than 1 in size; None for symbols."""
        if not all(isinstance(value, Real) for value in self.weights.values()):
            return None
        cycles = nx.simple_cycles(Diagram(self.graph).arrows)
        return all(abs(prod(self.weights[e] for e in cycle_edges(tuple(c)))) < 1 for c in cycles)

    @property
    def heading(self) -> str:
        """What was reversed."""
        cycles = " and ".join(edge_text((*cycle, cycle[0])) for cycle in self.reversed)
        return f"Reversing {cycles}" if cycles else "As given"

    def _blocks(self) -> Iterator[str | Table]:
        state = {True: " (stable)", False: " (unstable)", None: ""}[self.stable]
        yield f"{self.heading}{state}:"
        yield from (f"  {edge_text(e)}: {number_text(w)}" for e, w in self.weights.items())
        yield from ("  " + edge_text(e, "<->") for e in self.graph.bidirected)


def equivalent_graphs(
    graph: GraphLike, weights: Mapping[Edge, Any] | None = None
) -> Iterator[Parametrisation]:
    """Return the graphs that non-Gaussian data cannot tell from this one, lazily, itself first.

    Each has its weights in terms of `weights`, or of the symbols `weight(a, b)`.

    >>> list(equivalent_graphs("A -> B -> A; C -> B"))[1]
    Reversing A -> B -> A:
      B -> A: 1/l[A, B]
      A -> B: 1/l[B, A]
      C -> A: -l[C, B]/l[A, B]
    """
    graph = as_graph(graph)
    if weights is None:
        from symid.linear.symbols import weight  # sympy is slow to import

        weights = {edge: weight(*edge) for edge in graph.directed}
    for edge in weights.keys() - set(graph.directed):
        raise OptionError(f"{edge!r} has a weight, but is not a directed edge of the graph.")
    for edge in graph.directed:
        value = weights.get(edge)
        if (
            not value
            or isinstance(value, str)
            or (isinstance(value, float) and not isfinite(value))
        ):
            raise OptionError(f"{edge_text(edge)} needs a weight other than 0, not {value!r}.")
    return parametrisations(graph, weights)


def parametrisations(graph: Graph, weights: Mapping[Edge, Any]) -> Iterator[Parametrisation]:
    """Yield the model with each set of disjoint cycles reversed, the empty set first."""
    diagram = Diagram(graph)
    for cycles in diagram.disjoint_cycles([name for part in diagram.components for name in part]):
        # The equation of v is solved for its predecessor u, which takes over its parents and error.
        heir = {v: u for cycle in cycles for u, v in cycle_edges(cycle)}
        moved = {}
        for x, v in graph.directed:
            if v not in heir:
                moved[x, v] = weights[x, v]
            elif x == heir[v]:
                moved[v, x] = 1 / weights[x, v]
            else:
                moved[x, heir[v]] = -weights[x, v] / weights[heir[v], v]
        arcs = [(heir.get(a, a), heir.get(b, b)) for a, b in graph.bidirected]
        other = graph.replace(directed=moved, bidirected=arcs)
        yield Parametrisation(other, MappingProxyType(moved), cycles)

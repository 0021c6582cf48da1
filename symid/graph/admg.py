"""Acyclic directed mixed graphs on bit sets: the form that every graph algorithm runs on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from symid.graph.bitsets import Bits, Edges, closure, components, members, neighbours


class Admg(NamedTuple):
    """An ADMG whose vertices are numbered in a topological order.

    Projections and subgraphs keep the numbering, so that sets carry over between them.
    A conditional ADMG has `fixed` vertices, into which no edge points.
    """

    names: Sequence[str]
    number: Mapping[str, int]
    vertices: Bits
    parents: Edges
    children: Edges
    siblings: Edges
    fixed: Bits = 0

    @property
    def random(self) -> Bits:
        """The vertices that are not fixed."""
        return self.vertices & ~self.fixed

    def bits(self, names: Iterable[str]) -> Bits:
        """Return the set of the named vertices."""
        found = 0
        for name in names:
            found |= 1 << self.number[name]
        return found

    def named(self, vertices: Bits) -> tuple[str, ...]:
        """Return the names of a set's vertices, in topological order."""
        return tuple([self.names[v] for v in members(vertices)])

    def pairs(self, edges: Edges) -> list[tuple[str, str]]:
        """Return `self.children` or `self.siblings` as pairs of names, the earlier first."""
        return [
            (self.names[a], self.names[b])
            for a in members(self.vertices)
            for b in members(edges[a] & self.vertices)
            if a < b
        ]


def ancestors(graph: Admg, vertices: Bits, within: Bits = -1) -> Bits:
    """Return `vertices` and all with a directed path to them inside `within`."""
    return closure(graph.parents, vertices, graph.vertices & within)


def descendants(graph: Admg, vertices: Bits, within: Bits = -1) -> Bits:
    """Return `vertices` and all with a directed path from them inside `within`."""
    return closure(graph.children, vertices, graph.vertices & within)


def district(graph: Admg, vertices: Bits, within: Bits = -1) -> Bits:
    """Return `vertices` and all that they reach along bidirected edges inside `within`."""
    return closure(graph.siblings, vertices, graph.vertices & within)


def districts(graph: Admg, within: Bits = -1) -> Iterator[Bits]:
    """Yield the districts of the random vertices in `within`, earliest first."""
    return components(graph.siblings, graph.random & within)


def markov_blanket(graph: Admg, vertices: Bits, within: Bits = -1) -> Bits:
    """Return the district of `vertices` inside `within`, and its parents, less `vertices`."""
    around = district(graph, vertices, within)
    return (around | neighbours(graph.parents, around)) & ~vertices


def cut(graph: Admg, into: Bits = 0, out_of: Bits = 0) -> Admg:
    """Return the graph without arrowheads `into` one set and directed edges `out_of` another."""
    parents, children, siblings = map(list, (graph.parents, graph.children, graph.siblings))
    for forward, back, ends in (
        (parents, children, into),
        (siblings, siblings, into),
        (children, parents, out_of),
    ):
        for v in members(neighbours(forward, ends)):
            back[v] &= ~ends
        for v in members(ends):
            forward[v] = 0
    return graph._replace(parents=parents, children=children, siblings=siblings)


def project(graph: Admg, keep: Bits) -> Admg:
    """Return the latent projection onto `keep` (Verma and Pearl 1990), in two passes."""
    if keep == graph.vertices:
        return graph
    relevant = ancestors(graph, keep)
    hidden = relevant & ~keep
    order = members(relevant)
    size = len(graph.names)
    parents, children, siblings = [0] * size, [0] * size, [0] * size

    # below[v]: the kept vertices that the hidden v reaches through hidden ones alone.
    below = [0] * size
    for v in reversed(order):
        direct = graph.children[v] & relevant
        reached = direct & keep | neighbours(below, direct & hidden) if direct & hidden else direct
        (children if keep >> v & 1 else below)[v] = reached

    # above[v]: the same upwards. tied[v]: the kept vertices that share a hidden cause with v.
    above, tied = [0] * size, [0] * size
    for v in order:
        causes, shared = graph.parents[v] & keep, graph.siblings[v] & keep
        if unseen := graph.parents[v] & hidden:
            causes |= neighbours(above, unseen)
            shared |= neighbours(tied, unseen)
        if unseen := graph.siblings[v] & hidden:
            shared |= neighbours(below, unseen)
        if keep >> v & 1:
            parents[v], siblings[v] = causes, shared & ~(1 << v)
        else:
            above[v], tied[v] = causes, shared | below[v]
    return Admg(graph.names, graph.number, keep, parents, children, siblings, graph.fixed & keep)

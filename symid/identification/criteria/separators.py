"""Minimal m-separators, as vertex cuts of a moral graph.

Takata's method lists them: each cut but the first lies just beyond a vertex of an earlier one.
"""

from collections.abc import Iterator

from symid.graph.admg import Admg, ancestors, districts
from symid.graph.bitsets import Bits, Edges, closure, members, neighbours


def moral_edges(graph: Admg, ancestral: Bits) -> Edges:
    """Return the undirected edges that join each district of an ancestral set and its parents."""
    edges = [0] * len(graph.names)
    for district in districts(graph, ancestral):
        clique = district | neighbours(graph.parents, district)
        for v in members(clique):
            edges[v] |= clique
    return edges


def minimal_separators(
    graph: Admg, near: Bits, far: Bits, given: Bits, allowed: Bits
) -> Iterator[Bits]:
    """Yield each minimal part of `allowed` that, with `given`, m-separates `near` from `far`.

    The first lies closest to `near`. The time between two is polynomial.
    """
    ancestral = ancestors(graph, near | far | given)
    edges, within = moral_edges(graph, ancestral), ancestral & ~given
    uncut = within & ~(allowed & ~near & ~far)

    def closest(side: Bits) -> tuple[Bits, Bits] | None:
        """Return the near side of the cut that lies closest around `side`, and that cut."""
        side = closure(edges, side, uncut)
        if side & far:
            return None
        beyond = closure(edges, far, within & ~neighbours(edges, side))
        cut = neighbours(edges, beyond) & within & ~beyond
        return closure(edges, side, within & ~cut), cut

    # Each entry stands for the cuts further out that keep its `pinned` vertices.
    stack = [(*first, 0)] if (first := closest(near)) else []
    while stack:
        side, cut, pinned = stack.pop()
        yield cut
        for v in members(cut & ~pinned):
            further = closest(side | 1 << v)
            if further and not further[0] & pinned:
                stack.append((*further, pinned))
            pinned |= 1 << v

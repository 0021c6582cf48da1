"""Fixing on graphs (Richardson, Evans, Robins and Shpitser 2017)."""

from collections.abc import Iterator

from symid.graph.admg import Admg, cut, descendants, district
from symid.graph.bitsets import Bits, Edges, closure, components, members


def fixable(graph: Admg, within: Bits = -1) -> Bits:
    """Return the vertices with no descendant in their district, once all else is fixed."""
    within &= graph.random
    found = 0
    for part in components(graph.siblings, within):
        for v in members(part):
            if part == 1 << v or descendants(graph, 1 << v, within) & part == 1 << v:
                found |= 1 << v
    return found


def fix(graph: Admg, vertices: Bits) -> Admg:
    """Return the conditional graph in which `vertices` are fixed. Fixability is not checked."""
    return cut(graph, into=vertices)._replace(fixed=graph.fixed | vertices)


def enclosure(parents: Edges, siblings: Edges, target: Bits, within: Bits, held: Bits = 0) -> Bits:
    """Return the smallest set around `target` that fixing in blocks reaches from `within`.

    For a bidirected-connected `target`, anything larger than `target` itself is a hedge.
    Vertices in `held`, the ancestors of a selection, cannot be summed out.
    """
    while within != target:
        smaller = closure(siblings, target, closure(parents, target | held & within, within))
        if smaller == within:
            break
        within = smaller
    return within


def fixing_blocks(
    graph: Admg, target: Bits, within: Bits, held: Bits = 0
) -> Iterator[tuple[bool, Bits]]:
    """Yield the blocks that `enclosure` fixes: (whether by a sum, the vertices).

    A block that is not summed out belongs to other districts, whose factors are dropped.
    """
    while True:
        ancestral = closure(graph.parents, target | held & within, within)
        smaller = district(graph, target, ancestral)
        if smaller == within:
            return
        for by_sum, block in ((True, within ^ ancestral), (False, ancestral ^ smaller)):
            if block:
                yield by_sum, block
        within = smaller


def fixing_sequence(graph: Admg, target: Bits, within: Bits, held: Bits = 0) -> list[int]:
    """Return an order in which the rest of `within`, but for `held`, can be fixed one by one."""
    # The latest vertex of a block has no descendant left in its district, and so is fixable.
    blocks = fixing_blocks(graph, target, within, held)
    return [v for _, block in blocks for v in reversed(members(block & ~held))]


def is_reachable(graph: Admg, target: Bits) -> bool:
    """Return whether some sequence of fixings leaves just `target` random."""
    within = graph.random
    if target & ~within:
        return False
    # Fixing never makes a fixable vertex unfixable, so the greedy order is as good as any.
    while True:
        within = enclosure(graph.parents, graph.siblings, target, within)
        if within == target or not (spare := fixable(graph, within) & ~target):
            return within == target
        within ^= spare


def reachable_sets(graph: Admg) -> Iterator[Bits]:
    """Yield each non-empty reachable set, largest first."""
    level = [graph.random] if graph.random else []
    while level:
        smaller: dict[Bits, None] = {}
        for vertices in level:
            yield vertices
            for v in reversed(members(fixable(graph, vertices))):
                smaller[vertices ^ 1 << v] = None
        level = [vertices for vertices in smaller if vertices]

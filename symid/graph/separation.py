"""m-separation, by a walk that enters each vertex at most once by each kind of edge end."""

from symid.graph.admg import Admg
from symid.graph.bitsets import Bits


def open_walks(graph: Admg, start: Bits, given: Bits, within: Bits = -1) -> tuple[Bits, Bits]:
    """Return what open walks from `start` enter by the tail of an edge, and by an arrowhead.

    A walk is open if its colliders are all in `given` and its other inner vertices all outside.
    """
    parents, children, siblings = graph.parents, graph.children, graph.siblings
    within &= graph.vertices
    passable = ~given
    by_tail = by_head = new_by_head = 0
    new_by_tail = start
    while new_by_tail or new_by_head:
        by_tail |= new_by_tail
        by_head |= new_by_head
        rising = (new_by_tail & passable) | (new_by_head & given)
        falling = (new_by_tail | new_by_head) & passable
        new_by_tail = new_by_head = 0
        while rising:
            last = rising.bit_length() - 1
            new_by_tail |= parents[last]
            new_by_head |= siblings[last]
            rising ^= 1 << last
        while falling:
            last = falling.bit_length() - 1
            new_by_head |= children[last]
            falling ^= 1 << last
        new_by_tail &= within & ~by_tail
        new_by_head &= within & ~by_head
    return by_tail, by_head


def connected(graph: Admg, start: Bits, given: Bits, within: Bits = -1) -> Bits:
    """Return `start` and each vertex that is m-connected to it, given the rest of `given`."""
    by_tail, by_head = open_walks(graph, start, given, within)
    return by_tail | by_head


def is_separated(graph: Admg, first: Bits, second: Bits, given: Bits) -> bool:
    """Return whether two sets are m-separated. Other fixed vertices count as given."""
    given |= graph.fixed & ~(first | second)
    return not connected(graph, first, given) & second

"""Sets of vertices as the bits of an integer, and the two walks that all others are built on."""

from collections.abc import Iterator, Sequence

Bits = int
Edges = Sequence[Bits]  # each vertex's neighbours along one kind of edge


def members(vertices: Bits) -> list[int]:
    """Return the vertices of a set in increasing order.

    >>> members(0b1101)
    [0, 2, 3]
    """
    found = []
    while vertices:
        last = vertices.bit_length() - 1
        found.append(last)
        vertices ^= 1 << last
    found.reverse()
    return found


def neighbours(edges: Edges, vertices: Bits) -> Bits:
    """Return all that lies one edge away from `vertices`."""
    found = 0
    while vertices:
        last = vertices.bit_length() - 1
        found |= edges[last]
        vertices ^= 1 << last
    return found


def closure(edges: Edges, seeds: Bits, within: Bits) -> Bits:
    """Return `seeds` and all that they reach along `edges` without leaving `within`."""
    frontier = seeds
    unseen = outside = within & ~seeds
    while frontier and unseen:
        last = frontier.bit_length() - 1
        new = edges[last] & unseen
        unseen ^= new  # Marked on entry, so no vertex is expanded twice.
        frontier ^= new | 1 << last
    return seeds | (outside ^ unseen)


def components(edges: Edges, within: Bits, meeting: Bits = -1) -> Iterator[Bits]:
    """Yield the connected parts of `within` that meet a set. `edges` must be symmetric."""
    while seeds := within & meeting:
        part = closure(edges, seeds & -seeds, within)
        within ^= part
        yield part

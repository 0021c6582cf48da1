"""Intrinsic sets with their heads and tails, on bit sets (Evans and Richardson 2019).

Nothing here needs the vertices to be numbered in a topological order.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from symid.graph.bitsets import Bits, Edges, components, neighbours
from symid.limits import check_limit
from symid.nested import limits


class Intrinsic(NamedTuple):
    """A reachable district. Its `tail` is its parents, and its `head` the rest of it."""

    vertices: Bits
    head: Bits
    tail: Bits

    @property
    def family(self) -> Bits:
        """The set and its parents: what its kernel is a function of."""
        return self.head | self.tail


def intrinsic_in(parents: Edges, siblings: Edges, district: Bits) -> list[Intrinsic]:
    """Return the intrinsic sets inside a district, each before its subsets."""
    check_limit(district.bit_count(), limits.LISTED_DISTRICT, "vertices in one district")
    found = []
    # A smaller set lacks some head vertex. Branching on the first that it lacks finds it once.
    pending = [(district, 0)]
    for vertices, kept in pending:
        tail = neighbours(parents, vertices)
        found.append(Intrinsic(vertices, vertices & ~tail, tail))
        droppable = vertices & ~tail & ~kept
        while droppable:
            dropped = droppable & -droppable
            droppable ^= dropped
            for part in components(siblings, vertices ^ dropped, kept & -kept or -1):
                if not kept & ~part:
                    pending.append((part, kept))
            kept |= dropped
        if len(pending) > limits.INTRINSIC_SETS:
            check_limit(len(pending), limits.INTRINSIC_SETS, "intrinsic sets in one district")
    found.sort(reverse=True)
    return found


def partition_by(sets: Iterable[Intrinsic], vertices: Bits) -> list[Intrinsic]:
    """Return the sets whose heads partition `vertices`: the maximal ones, then those of the rest.

    `sets` must list each intrinsic set before its subsets.
    """
    parts = []
    for intrinsic in sets:
        if not intrinsic.head & ~vertices:
            parts.append(intrinsic)
            vertices ^= intrinsic.head
    return parts


class _Products(dict[Bits, int]):
    def __init__(self, factors: Sequence[int]) -> None:
        super().__init__({0: 1})
        self.factors = factors

    def __missing__(self, vertices: Bits) -> int:
        product, rest = 1, vertices
        while rest:
            last = rest.bit_length() - 1
            product *= self.factors[last]
            rest ^= 1 << last
        self[vertices] = product
        return product


class Sizes:
    """Each vertex's number of `levels`, and the number of `cells` in the table of any set."""

    def __init__(self, levels: Sequence[int]) -> None:
        self.levels = levels
        self.cells, self.free = _Products(levels), _Products([k - 1 for k in levels])

    def parameters(self, sets: Iterable[Intrinsic]) -> int:
        """Return how many parameters the heads of these sets have."""
        return sum([self.free[head] * self.cells[tail] for _, head, tail in sets])

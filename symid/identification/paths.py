"""Shortest open walks, edge by edge, for when a separation fails and someone asks why."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from symid.graph.admg import Admg
from symid.graph.bitsets import Bits, members


class Step(NamedTuple):
    """A vertex of a walk, and the edge that leads to it: "->", "<-", "<->", or "" at the start."""

    edge: str
    vertex: int

    @property
    def by_arrowhead(self) -> bool:
        """Whether the edge points into the vertex."""
        return self.edge.endswith(">")


def shortest_walks(
    graph: Admg, start: Bits, ends: Bits, colliders: Bits, passable: Bits
) -> Iterator[list[Step]]:
    """Yield a shortest walk from `start` to each of `ends`, by a tail and by an arrowhead.

    An inner vertex is in `colliders` where two arrowheads meet, and otherwise in `passable`.
    """
    before: dict[Step, Step] = {}
    seen = {False: start, True: start}
    queue = deque(Step("", v) for v in members(start))
    while queue:
        step = queue.popleft()
        v = step.vertex
        if step.edge and ends >> v & 1:
            walk = [step]
            while walk[-1].edge:
                walk.append(before[walk[-1]])
            yield walk[::-1]
        falls = not step.edge or passable >> v & 1
        rises = colliders >> v & 1 if step.by_arrowhead else falls
        for edge, is_open, others in (
            ("->", falls, graph.children[v]),
            ("<-", rises, graph.parents[v]),
            ("<->", rises, graph.siblings[v]),
        ):
            if is_open:
                new = others & graph.vertices & ~seen[edge != "<-"]
                seen[edge != "<-"] |= new
                for w in members(new):
                    before[Step(edge, w)] = step
                    queue.append(Step(edge, w))

"""A causal graph as its author gave it: names, edges and marks, before any projection."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from heapq import heappop, heappush
from types import MappingProxyType
from typing import Any, NoReturn, Self

from symid import limits
from symid.errors import GraphError
from symid.graph.admg import Admg, project
from symid.names import quoted

Edge = tuple[str, str]
Position = tuple[float, float]
MARKS = ("latent", "exposure", "outcome", "adjusted", "selected", "fixed")


class MixedGraph:
    """An immutable graph with directed and bidirected edges. It may hold cycles.

    `names` has every vertex in order of first mention, and `vertices` those that are not latent.
    """

    names: tuple[str, ...]
    vertices: tuple[str, ...]
    directed: tuple[Edge, ...]
    bidirected: tuple[Edge, ...]
    latent: tuple[str, ...]
    exposure: tuple[str, ...]
    outcome: tuple[str, ...]
    adjusted: tuple[str, ...]
    selected: tuple[str, ...]
    fixed: tuple[str, ...]
    positions: Mapping[str, Position]

    @classmethod
    def from_edges(
        cls,
        directed: Iterable[Edge] = (),
        bidirected: Iterable[Edge] = (),
        *,
        names: Iterable[str] = (),
        positions: Mapping[str, Position] | None = None,
        **marks: Iterable[str],
    ) -> Self:
        """Return the graph with these edges, any further `names`, and marks such as `latent`."""
        if unknown := sorted(marks.keys() - set(MARKS)):
            raise GraphError(f"{unknown[0]!r} is not a mark. The marks are {', '.join(MARKS)}.")
        arrows = tuple(dict.fromkeys((a, b) for a, b in directed))
        arcs: dict[Edge, None] = {}
        for a, b in bidirected:
            if (b, a) not in arcs:
                arcs[a, b] = None
        marked = {mark: dict.fromkeys(marks.get(mark, ())) for mark in MARKS}
        everyone = dict.fromkeys(names)
        for group in (*arrows, *arcs, *marked.values()):
            for name in group:
                everyone[name] = None

        graph = object.__new__(cls)
        vars(graph).update(
            {mark: tuple(v for v in everyone if v in marked[mark]) for mark in MARKS},
            names=tuple(everyone),
            vertices=tuple(v for v in everyone if v not in marked["latent"]),
            directed=arrows,
            bidirected=tuple(arcs),
            positions=MappingProxyType(dict(positions or {})),
        )
        _check(graph)
        return graph

    def parts(self) -> dict[str, Any]:
        """Return the arguments of `from_edges` that build this graph."""
        fields = ("directed", "bidirected", "names", *MARKS)
        return {field: getattr(self, field) for field in fields} | {
            "positions": dict(self.positions)
        }

    def replace(self, **parts: Any) -> Self:
        """Return a copy with other edges or marks, given as to `from_edges`."""
        return self.from_edges(**(self.parts() | parts))

    @cached_property
    def unprojected(self) -> Admg:
        """The graph on bit sets, latent vertices included. A cycle raises `GraphError`."""
        limits.check_limit(len(self.names), limits.WALKED_VERTICES, "vertices to analyse")
        names = _topological_order(self)
        number = {name: v for v, name in enumerate(names)}
        parents, children, siblings = ([0] * len(names) for _ in range(3))
        for pairs, forward, back in (
            (self.directed, children, parents),
            (self.bidirected, siblings, siblings),
        ):
            for a, b in pairs:
                forward[number[a]] |= 1 << number[b]
                back[number[b]] |= 1 << number[a]
        graph = Admg(names, number, (1 << len(names)) - 1, parents, children, siblings)
        return graph._replace(fixed=graph.bits(self.fixed))

    @cached_property
    def admg(self) -> Admg:
        """The latent projection, on bit sets. A cycle raises `GraphError`."""
        whole = self.unprojected
        return project(whole, whole.vertices & ~whole.bits(self.latent))

    @cached_property
    def _identity(self) -> tuple[frozenset[object], ...]:
        sets = (self.names, self.directed, map(frozenset, self.bidirected))
        return tuple(map(frozenset, (*sets, *(getattr(self, mark) for mark in MARKS))))

    def __eq__(self, other: object) -> bool:
        """Compare vertices, edges and marks, but not their order or positions."""
        return isinstance(other, MixedGraph) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A graph cannot change. Use graph.replace(...) for a changed copy.")

    def __getstate__(self) -> dict[str, Any]:
        return self.parts()

    def __setstate__(self, parts: dict[str, Any]) -> None:
        vars(self).update(vars(MixedGraph.from_edges(**parts)))


def _check(graph: MixedGraph) -> None:
    limits.check_limit(len(graph.names), limits.VERTICES, "vertices")
    limits.check_limit(len(graph.directed) + len(graph.bidirected), limits.EDGES, "edges")
    for name in graph.names:
        if not isinstance(name, str) or not name:
            raise GraphError(f"A vertex needs a name that is text, not {name!r}.")
    fixed = set(graph.fixed)
    for arrow, pairs in (("->", graph.directed), ("<->", graph.bidirected)):
        for a, b in pairs:
            if a == b:
                problem = "joins a vertex to itself. Remove it"
            elif b in fixed or (arrow == "<->" and a in fixed):
                problem = "points into a fixed vertex. Remove the edge or the mark"
            else:
                continue
            raise GraphError(f"The edge {quoted(a)} {arrow} {quoted(b)} {problem}.")
    for name in set(graph.latent).intersection(graph.fixed + graph.selected):
        raise GraphError(f"{quoted(name)} is latent, so it cannot be fixed or selected as well.")


def _topological_order(graph: MixedGraph) -> list[str]:
    """Return the names with causes first, and otherwise in order of first mention."""
    rank = {name: i for i, name in enumerate(graph.names)}
    waiting = [0] * len(rank)
    children: list[list[int]] = [[] for _ in rank]
    for a, b in graph.directed:
        children[rank[a]].append(rank[b])
        waiting[rank[b]] += 1
    ready = [v for v, count in enumerate(waiting) if not count]
    order = []
    while ready:
        v = heappop(ready)
        order.append(graph.names[v])
        for child in children[v]:
            waiting[child] -= 1
            if not waiting[child]:
                heappush(ready, child)
    if len(order) < len(rank):
        raise GraphError(
            f"The graph has a cycle: {_cycle(graph)}.\n"
            "Remove one of its edges, or give a variable one vertex for each point in time."
        )
    return order


def _cycle(graph: MixedGraph) -> str:
    from graphlib import CycleError, TopologicalSorter

    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(graph.names, ()))
    for a, b in graph.directed:
        sorter.add(b, a)
    try:
        sorter.prepare()
    except CycleError as error:
        return " -> ".join(map(quoted, error.args[1]))
    raise AssertionError("the graph is acyclic")

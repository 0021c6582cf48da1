"""The graphs that a search may visit, and the steps between them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import TypeAlias

from symid.api.graph import Graph, GraphLike, as_graph
from symid.errors import OptionError, suggestion
from symid.graph.bitsets import Bits, closure, members, neighbours
from symid.names import listed, quoted
from symid.nested.scoring import Shape

Edges: TypeAlias = "GraphLike | Sequence[str] | None"  # a graph, or the text of some edges
Tiers = Iterable[str | Iterable[str]]
# The edges between a pair a < b are a sum of these.
_FORWARD, _BACKWARD, _BIDIRECTED = 1, 2, 4
_JOINS = [j for j in range(8) if j & (_FORWARD | _BACKWARD) != _FORWARD | _BACKWARD]


class Moves:
    """Adds, removes or replaces one edge, within what the user requires and forbids."""

    def __init__(
        self, names: Sequence[str], required: Edges, forbidden: Edges, tiers: Tiers
    ) -> None:
        self.names = names
        self.number = {name: v for v, name in enumerate(names)}
        needed, barred = self._read(required), self._read(forbidden)
        tier: dict[int, int] = {}
        for rank, group in enumerate(tiers):
            for name in [group] if isinstance(group, str) else group:
                if tier.setdefault(self._vertex(name), rank) != rank:
                    raise OptionError(f"{quoted(name)} is in two tiers. Put it in one.")
        self.start = Shape((0,) * len(names), (0,) * len(names))
        # For each pair, and each way that it may be joined, the joins that are one move away.
        self.steps: dict[tuple[int, int], dict[int, list[int]]] = {}
        for pair in combinations(range(len(names)), 2):
            must, may_not = needed.get(pair, 0), barred.get(pair, 0)
            if tier.keys() >= set(pair) and tier[pair[0]] != tier[pair[1]]:
                may_not |= _BACKWARD if tier[pair[0]] < tier[pair[1]] else _FORWARD
            if must & may_not:
                raise OptionError(
                    f"An edge between {listed(names[v] for v in pair)} is required, "
                    "but is also forbidden or runs against the tiers."
                )
            joins = [j for j in _JOINS if j & must == must and not j & may_not]
            self.steps[pair] = {
                old: [
                    j
                    for j in joins
                    if j != old and max((j & ~old).bit_count(), (old & ~j).bit_count()) == 1
                ]
                for old in joins
            }
            self.start = _joined(self.start, *pair, must)
        _ = self.graph(self.start).admg  # This names any cycle among the required edges.

    def around(self, shape: Shape) -> Iterator[tuple[Shape, Bits]]:
        """Yield each acyclic graph that is one move away, with the pair whose edges differ."""
        parents, siblings = shape
        above = [closure(parents, own, -1) for own in parents]
        # The ancestors along paths of two or more edges. An edge back to one would close a cycle.
        far = [neighbours(above, own) for own in parents]
        for (a, b), steps in self.steps.items():
            join = parents[b] >> a & 1 | (parents[a] >> b & 1) << 1 | (siblings[a] >> b & 1) << 2
            cyclic = _FORWARD * (far[a] >> b & 1) | _BACKWARD * (far[b] >> a & 1)
            for new in steps[join]:
                if not new & cyclic:
                    yield _joined(shape, a, b, new), 1 << a | 1 << b

    def graph(self, shape: Shape) -> Graph:
        """Return a graph by name."""
        names = self.names
        directed = [(a, b) for b, own in enumerate(shape.parents) for a in members(own)]
        bidirected = [(a, b) for a, own in enumerate(shape.siblings) for b in members(own) if a < b]
        edges = (
            [(names[a], names[b]) for a, b in sorted(pairs)] for pairs in (directed, bidirected)
        )
        # Naming only the isolated vertices keeps the graph's text short.
        joined = Graph.from_edges(*edges)
        return joined.replace(names=(*joined.names, *names))

    def _read(self, edges: Edges) -> dict[tuple[int, int], int]:
        if isinstance(edges, Sequence) and not isinstance(edges, str):
            if not all(isinstance(edge, str) for edge in edges):
                raise OptionError("Write edges as text, such as 'X -> Y' or 'X <-> Y'.")
            edges = "\n".join(edges)
        joins: dict[tuple[int, int], int] = {}
        if edges is None or (isinstance(edges, str) and not edges):
            return joins
        graph = as_graph(edges)
        for pairs, along, against in (
            (graph.directed, _FORWARD, _BACKWARD),
            (graph.bidirected, _BIDIRECTED, _BIDIRECTED),
        ):
            for pair in pairs:
                a, b = map(self._vertex, pair)
                key = min(a, b), max(a, b)
                joins[key] = joins.get(key, 0) | (along if a < b else against)
        return joins

    def _vertex(self, name: str) -> int:
        if name not in self.number:
            advice = suggestion(str(name), self.names, "variables")
            raise OptionError(f"{name!r} is not among the variables. {advice}")
        return self.number[name]


def _joined(shape: Shape, a: int, b: int, join: int) -> Shape:
    parents, siblings = map(list, shape)
    parents[b] = parents[b] & ~(1 << a) | bool(join & _FORWARD) << a
    parents[a] = parents[a] & ~(1 << b) | bool(join & _BACKWARD) << b
    siblings[a] = siblings[a] & ~(1 << b) | bool(join & _BIDIRECTED) << b
    siblings[b] = siblings[b] & ~(1 << a) | bool(join & _BIDIRECTED) << a
    return Shape(tuple(parents), tuple(siblings))

"""Vertex-disjoint paths and least cuts, by maximum flow."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import networkx as nx
from networkx.algorithms.flow import edmonds_karp

Node = Any
_SOURCE, _SINK = "source", "sink"


class Network:
    """A directed graph in which each node carries one path, unless it is `shared`."""

    def __init__(
        self,
        arcs: Iterable[tuple[Node, Node]],
        shared: Callable[[Node], bool] = lambda node: False,
    ) -> None:
        self._shared = shared
        self._split: nx.DiGraph[Hashable] = nx.DiGraph()
        for a, b in arcs:
            self._add(a)
            self._add(b)
            self._split.add_edge((a, "out"), (b, "in"))

    def _add(self, node: Node) -> None:
        # An arc with no capacity has an infinite one.
        capacity = {} if self._shared(node) else {"capacity": 1}
        self._split.add_edge((node, "in"), (node, "out"), **capacity)

    def _joined(self, starts: Iterable[Node], ends: Iterable[Node]) -> Any:
        self._split.remove_nodes_from([_SOURCE, _SINK])
        self._split.add_nodes_from([_SOURCE, _SINK])
        for node, times in Counter(starts).items():
            self._add(node)
            capacity = {"capacity": times} if self._shared(node) else {}
            self._split.add_edge(_SOURCE, (node, "in"), **capacity)
        self._split.add_edges_from(((node, "out"), _SINK) for node in ends)
        return self._split

    def paths(self, starts: Iterable[Node], ends: Iterable[Node]) -> list[list[Node]]:
        """Return as many disjoint paths as there can be. Shared starts may repeat."""
        joined = self._joined(starts, ends)
        size, flow = nx.maximum_flow(joined, _SOURCE, _SINK, flow_func=edmonds_karp)
        found = []
        for _ in range(int(size)):
            at, path = _SOURCE, []
            while at != _SINK:
                following = next(node for node, amount in flow[at].items() if amount > 0)
                flow[at][following] -= 1
                at = following
                path += [at[0]] * (at[1] == "in")
            found.append(path)
        return found

    def cut(self, starts: Iterable[Node], ends: Iterable[Node]) -> list[Node]:
        """Return as few nodes as meet every path."""
        joined = self._joined(starts, ends)
        _, (near, _) = nx.minimum_cut(joined, _SOURCE, _SINK, flow_func=edmonds_karp)
        inlets = [node for node in joined if node in near and node[1] == "in"]
        return [node for node, _ in inlets if (node, "out") not in near]

"""A graph as the path diagram of a linear model: directed paths, cycles and dependent errors."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import networkx as nx

from symid.api.graph import GraphLike, as_graph
from symid.errors import GraphError, suggestion
from symid.graph.mixed import Edge
from symid.names import quoted

Path = tuple[str, ...]


class Diagram:
    """Directed `arrows`, and `joint`: the sets of vertices whose errors depend freely.

    Those are the bidirected edges, and if `free`, the children of each latent vertex in its place.
    """

    def __init__(self, source: GraphLike, free: bool = False) -> None:
        self.graph = graph = as_graph(source)
        self.place = {name: at for at, name in enumerate(graph.names)}
        self.arrows: nx.DiGraph[str] = nx.DiGraph()
        self.arrows.add_nodes_from(graph.names)
        self.arrows.add_edges_from(graph.directed)
        self.joint: list[Path] = list(graph.bidirected)
        for name in graph.latent if free else ():
            if not self.is_plain_cause(name):
                raise GraphError(
                    f"{quoted(name)} has a cause, so it is not a multidirected edge. "
                    "Read latent vertices as hidden variables, not as free edges."
                )
        for name in graph.latent if free else ():
            self.joint.append(tuple(self.arrows[name]))
            self.arrows.remove_node(name)

    def is_plain_cause(self, name: str) -> bool:
        """Return whether no edge points into a vertex."""
        return not self.arrows.pred[name] and all(name not in e for e in self.graph.bidirected)

    def vertices(self, names: Iterable[str]) -> Path:
        """Return `names`, or raise `GraphError` for one that is not a vertex."""
        names = tuple(names)
        for name in names:
            if not isinstance(name, str) or name not in self.arrows:
                advice = suggestion(str(name), self.arrows)
                raise GraphError(f"{name!r} is not in the graph. {advice}")
        return names

    def ordered(self, names: Iterable[str]) -> Path:
        """Return `names` in the graph's order."""
        return tuple(sorted(names, key=self.place.__getitem__))

    def ancestors(self, names: Iterable[str]) -> set[str]:
        """Return `names` and all with a directed path to one of them."""
        return reached(self.arrows.reverse(copy=False), names)

    def paths(self, start: str, end: str) -> Iterator[Path]:
        """Yield the directed paths that repeat no vertex, one of length 0 if the ends are equal."""
        return map(tuple, nx.all_simple_paths(self.between(start, end), start, end))

    def between(self, start: str, end: str) -> "nx.DiGraph[str]":
        """Return the two vertices, with all that lies on a directed walk from one to the other."""
        inside = (reached(self.arrows, [start]) & self.ancestors([end])) | {start, end}
        part: nx.DiGraph[str] = nx.DiGraph()
        part.add_nodes_from(self.ordered(inside))
        part.add_edges_from([(a, b) for a in part for b in self.arrows[a] if b in inside])
        return part

    @cached_property
    def components(self) -> list[Path]:
        """The strong components that hold a cycle, in the graph's order."""
        strong = map(self.ordered, nx.strongly_connected_components(self.arrows))
        return sorted((part for part in strong if len(part) > 1), key=lambda c: self.place[c[0]])

    def disjoint_cycles(self, within: Sequence[str]) -> Iterator[tuple[Path, ...]]:
        """Yield every set of vertex-disjoint cycles inside `within`, the empty set first."""
        yield ()
        for at, first in enumerate(within):
            later = set(within[at + 1 :])
            for cycle in self._cycles_through((first,), later):
                rest = [name for name in within[at + 1 :] if name not in cycle]
                yield from ((cycle, *others) for others in self.disjoint_cycles(rest))

    def _cycles_through(self, start: Path, within: set[str]) -> Iterator[Path]:
        stack = [start]
        while stack:
            path = stack.pop()
            if self.arrows.has_edge(path[-1], path[0]):
                yield path
            open_to = within.difference(path)
            # Only a vertex that still leads back is worth a visit.
            back = reached(self.arrows.subgraph({path[0], *open_to}).reverse(copy=False), path[:1])
            stack += [
                (*path, b)
                for b in reversed(self.ordered(self.arrows[path[-1]]))
                if b in back & open_to
            ]


def reached(arrows: "nx.DiGraph[str]", names: Iterable[str]) -> set[str]:
    """Return `names` and all that directed paths lead to from them."""
    return {name for layer in nx.bfs_layers(arrows, list(names)) for name in layer}


def cycle_edges(cycle: Path) -> list[Edge]:
    """Return the edges of a cycle that is given as its vertices in order."""
    return list(pairwise((*cycle, cycle[0])))

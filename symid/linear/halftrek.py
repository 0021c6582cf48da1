"""The half-trek criterion: equations for the weights, by flows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import networkx as nx

from symid.api.graph import Graph
from symid.errors import GraphError
from symid.graph.mixed import Edge
from symid.linear.diagram import Diagram, Path, reached
from symid.linear.flows import Network
from symid.names import quoted
from symid.progress import tracked


@dataclass(frozen=True)
class System:
    """Linear equations for weights into `head`: each instrument is uncorrelated with its error.

    An instrument is a variable less the known contributions of some parents. The unknowns are the
    weights from `columns`. Those from `solved` are the true weights; any others absorb parents that
    cannot be told apart. The weights from `known` were found before.
    """

    head: str
    instruments: tuple[tuple[str, Path], ...]
    columns: Path
    solved: Path
    known: Path


def observed_part(graph: Graph) -> Graph:
    """Return the latent projection, which unlike the core's may hold cycles."""
    if not graph.latent:
        return graph
    hidden: nx.DiGraph[str] = nx.DiGraph([e for e in graph.directed if e[0] in graph.latent])
    hidden.add_nodes_from(graph.names)
    below = {
        name: [v for v in nx.dfs_preorder_nodes(hidden, name) if v not in graph.latent]
        for name in graph.names
    }
    directed = [(a, v) for a, b in graph.directed if a not in graph.latent for v in below[b]]
    for a, b in directed:
        if a == b:
            raise GraphError(f"{quoted(a)} lies on a cycle whose other vertices are all latent.")
    arcs = [pair for name in graph.latent for pair in combinations(below[name], 2)]
    arcs += [(u, v) for a, b in graph.bidirected for u in below[a] for v in below[b] if u != v]
    return Graph.from_edges(directed, arcs, names=graph.vertices)


def solve(diagram: Diagram) -> tuple[list[System], bool]:
    """Return systems in an order that solves them, and whether the plain criterion solved all.

    Where it stops, single edges are tried, and instruments that are only partly solved.
    """
    search = _Search(diagram)
    systems = list(search.systems(edgewise=False))
    plain = len(search.known) == len(diagram.graph.directed)
    return [*systems, *search.systems(edgewise=True)], plain


class _Search:
    def __init__(self, diagram: Diagram) -> None:
        self.diagram, self.arrows = diagram, diagram.arrows
        self.known: set[Edge] = set()
        self.siblings: dict[str, list[str]] = {name: [] for name in self.arrows}
        for a, b in diagram.joint:
            self.siblings[a].append(b)
            self.siblings[b].append(a)

    def systems(self, edgewise: bool) -> Iterator[System]:
        depths = {v: len(self.diagram.ancestors([v])) for v in self.arrows}
        heads, before = sorted(self.arrows, key=depths.__getitem__), -1
        while before < len(self.known):
            before = len(self.known)
            for head in tracked(heads, "Finding instruments", len(heads)):
                if system := self.system(head, edgewise):
                    self.known.update((parent, head) for parent in system.solved)
                    yield system

    def system(self, head: str, edgewise: bool) -> System | None:
        parents = self.diagram.ordered(self.arrows.pred[head])
        unknown = tuple(q for q in parents if (q, head) not in self.known)
        known = tuple(q for q in parents if q not in unknown)
        if not unknown:
            return None
        # What half-treks reach from the head is what its error is correlated with.
        tainted = reached(self.arrows, [head, *self.siblings[head]])
        if tainted.isdisjoint(unknown):  # plain regression
            return System(head, tuple((q, ()) for q in unknown), unknown, unknown, known)

        def removed(y: str) -> Path:
            return self.diagram.ordered(tainted.intersection(self.arrows.pred[y]))

        def usable(y: str) -> bool:
            needed = removed(y) if edgewise or y not in tainted else self.arrows.pred[y]
            return y not in (head, *self.siblings[head]) and all(
                (q, y) in self.known for q in needed
            )

        # A trek runs up from an instrument and down to a parent. Its rank is the flow's size.
        down = self.diagram.ordered(self.diagram.ancestors(unknown))
        tops = [*down, *(sibling for y in down for sibling in self.siblings[y])]
        up = self.diagram.ordered(reached(self.arrows, tops))
        arcs = [(("down", q), ("down", y)) for y in down for q in self.arrows.pred[y]]
        for y in up:
            arcs += [(("rest", y), ("down", top)) for top in (y, *self.siblings[y])]
            arcs.append((("up", y), ("rest", y)))
            arcs += [
                (("up" if q in tainted else "rest", y), ("up", q)) for q in self.arrows.pred[y]
            ]
        network, starts = Network(arcs), [("rest", y) for y in up if usable(y)]

        def flow(ends: Path) -> list[list[tuple[str, str]]]:
            return network.paths(starts, [("down", q) for q in ends])

        paths = flow(unknown)
        solved = columns = self.diagram.ordered(path[-1][1] for path in paths)
        if len(paths) < len(unknown):
            # A weight is still fixed if no other parent can stand in for its own.
            others = {q: tuple(r for r in unknown if r != q) for q in columns if edgewise}
            solved = tuple(q for q, rest in others.items() if len(flow(rest)) < len(paths))
        instruments = tuple((y, removed(y)) for y in self.diagram.ordered(p[0][1] for p in paths))
        return System(head, instruments, columns, solved, known) if solved else None

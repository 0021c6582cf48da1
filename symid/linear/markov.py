"""Markov equivalence classes: the graphs that independences, and so Gaussian errors, leave open."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, count

from symid.api.graph import Graph, GraphLike, as_graph
from symid.errors import GraphError
from symid.graph.admg import Admg
from symid.graph.bitsets import Bits, members
from symid.graph.mixed import Edge
from symid.graph.separation import connected
from symid.limits import check_limit
from symid.linear.diagram import Diagram
from symid.linear.display import Displayed, edge_text

CYCLIC_VERTICES = 8
WALKS = 2_000_000  # in the search for the class of a cyclic graph

Arrow = tuple[int, int]


@dataclass(frozen=True, repr=False)
class MarkovClass(Displayed):
    """The graphs with the d-separations of `graph`: the DAGs, if it is one. Iterating yields them.

    All share the `compelled` edges. Each `reversible` edge is missing from some.
    """

    graph: Graph
    compelled: tuple[Edge, ...]
    reversible: tuple[Edge, ...]
    _searched: tuple[tuple[Edge, ...], ...] = ()

    def __iter__(self) -> Iterator[Graph]:
        for edges in self._searched or _covered_reversals(self.graph):
            yield self.graph.replace(directed=edges)

    def _blocks(self) -> Iterator[str]:
        # With cycles, an edge may move to another pair and not merely turn.
        what, loose = ("Edges", "->") if self._searched else ("Directions", "--")
        for label, edges, arrow in (
            (f"{what} that Gaussian errors fix", self.compelled, "->"),
            (f"{what} that they leave open", self.reversible, loose),
        ):
            yield f"{label}: {'; '.join(edge_text(edge, arrow) for edge in edges) or 'none'}"


def markov_class(graph: GraphLike) -> MarkovClass:
    """Return a graph's Markov equivalence class. With non-Gaussian errors a DAG stands alone.

    >>> markov_class("A -> B -> C <- D")
    Directions that Gaussian errors fix: B -> C; D -> C
    Directions that they leave open: A -- B
    >>> len(list(markov_class("A -> B -> C")))
    3
    """
    graph = as_graph(graph)
    if graph.bidirected or graph.latent:
        raise GraphError("A Markov class needs a graph with no bidirected edge or latent vertex.")
    searched = tuple(_same_separations(graph)) if Diagram(graph).components else ()
    compelled = set(graph.directed).intersection(*searched) if searched else _compelled(graph)
    return MarkovClass(
        graph,
        tuple(edge for edge in graph.directed if edge in compelled),
        tuple(edge for edge in graph.directed if edge not in compelled),
        searched,
    )


def _compelled(dag: Graph) -> set[Edge]:
    """Return the edges that unshielded colliders direct, working down a topological order."""
    shape = dag.unprojected
    fixed = [0] * len(dag.names)  # each vertex's parents along compelled edges
    for v, parents in enumerate(shape.parents):
        if parents:
            last = members(parents)[-1]
            unshielded = parents & ~(shape.parents[last] | 1 << last)
            fixed[v] = parents if unshielded or fixed[last] & ~parents else fixed[last]
    return {(a, shape.names[v]) for v, own in enumerate(fixed) for a in shape.named(own)}


def _covered_reversals(dag: Graph) -> Iterator[tuple[Edge, ...]]:
    """Yield the equivalent DAGs, by turning edges whose two ends have the same other parents."""
    queue, seen = deque([dag.directed]), {dag.directed}
    while queue:
        yield (edges := queue.popleft())
        shape = dag.replace(directed=edges).unprojected
        for at, (a, b) in enumerate(edges):
            u, v = shape.number[a], shape.number[b]
            turned = (*edges[:at], (b, a), *edges[at + 1 :])
            if shape.parents[v] == shape.parents[u] | 1 << u and turned not in seen:
                seen.add(turned)
                queue.append(turned)


def _same_separations(graph: Graph) -> Iterator[tuple[Edge, ...]]:
    """Yield all directed graphs with these d-separations, deciding one edge at a time.

    An edge never separates, so the edges taken bound the connections from below, and those still
    open bound them from above.
    """
    names, size, walks = graph.names, len(graph.names), count(1)
    check_limit(size, CYCLIC_VERTICES, "vertices for the Markov class of a cyclic graph")
    number = {name: v for v, name in enumerate(names)}
    questions = [(1 << v, given) for given in range(1 << size) for v in range(size)]
    questions = [(start, given) for start, given in questions if not start & given]

    def connections(arrows: Sequence[Arrow]) -> Iterator[Bits]:
        parents, children = [0] * size, [0] * size
        for u, v in arrows:
            parents[v] |= 1 << u
            children[u] |= 1 << v
        shape = Admg(names, number, (1 << size) - 1, parents, children, [0] * size)
        for start, given in questions:
            check_limit(next(walks), WALKS, "steps in the search for equivalent graphs")
            yield connected(shape, start, given) & ~given

    target = list(connections([(number[a], number[b]) for a, b in graph.directed]))

    def search(taken: list[Arrow], undecided: list[Arrow]) -> Iterator[list[Arrow]]:
        if not undecided:
            yield taken
            return
        first, *rest = undecided
        if not any(t & ~c for t, c in zip(target, connections(taken + rest), strict=True)):
            yield from search(taken, rest)
        if not any(c & ~t for t, c in zip(target, connections([*taken, first]), strict=True)):
            yield from search([*taken, first], rest)

    def inseparable(u: int, v: int) -> bool:
        asked = zip(questions, target, strict=True)
        return all((found | given) >> v & 1 for (start, given), found in asked if start == 1 << u)

    pairs = [pair for pair in combinations(range(size), 2) if inseparable(*pair)]
    for arrows in search([], [arrow for u, v in pairs for arrow in ((u, v), (v, u))]):
        yield tuple((names[u], names[v]) for u, v in arrows)

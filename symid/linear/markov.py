"""The Markov equivalence class of a DAG: all that Gaussian errors would let data tell."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from symid.api.graph import Graph, GraphLike, as_graph
from symid.errors import GraphError
from symid.graph.bitsets import members
from symid.graph.mixed import Edge
from symid.linear.display import Displayed, edge_text


@dataclass(frozen=True, repr=False)
class MarkovClass(Displayed):
    """The DAGs with the skeleton and unshielded colliders of `graph`. Iterating yields them.

    All share the `compelled` edges. Each `reversible` edge points the other way in some.
    """

    graph: Graph
    compelled: tuple[Edge, ...]
    reversible: tuple[Edge, ...]

    def __iter__(self) -> Iterator[Graph]:
        """Yield the members lazily. Reversing covered edges reaches them all."""
        queue, seen = deque([self.graph.directed]), {self.graph.directed}
        while queue:
            edges = queue.popleft()
            member = self.graph.replace(directed=edges)
            yield member
            shape = member.unprojected
            for at, (a, b) in enumerate(edges):
                u, v = shape.number[a], shape.number[b]
                turned = (*edges[:at], (b, a), *edges[at + 1 :])
                if shape.parents[v] == shape.parents[u] | 1 << u and turned not in seen:
                    seen.add(turned)
                    queue.append(turned)

    def _blocks(self) -> Iterator[str]:
        for label, edges, arrow in (
            ("Directions that Gaussian errors fix", self.compelled, "->"),
            ("Directions that they leave open", self.reversible, "--"),
        ):
            yield f"{label}: {'; '.join(edge_text(edge, arrow) for edge in edges) or 'none'}"


def markov_class(graph: GraphLike) -> MarkovClass:
    """Return the Markov equivalence class of a DAG. With non-Gaussian errors it is the DAG alone.

    >>> markov_class("A -> B -> C <- D")
    Directions that Gaussian errors fix: B -> C; D -> C
    Directions that they leave open: A -- B
    >>> len(list(markov_class("A -> B -> C")))
    3
    """
    graph = as_graph(graph)
    if graph.bidirected or graph.latent:
        raise GraphError("A Markov class needs a DAG: no bidirected edge and no latent vertex.")
    shape = graph.unprojected
    fixed = [0] * len(graph.names)  # each vertex's parents along compelled edges
    for v, parents in enumerate(shape.parents):  # in topological order
        if parents:
            last = members(parents)[-1]
            unshielded = parents & ~(shape.parents[last] | 1 << last)
            fixed[v] = parents if unshielded or fixed[last] & ~parents else fixed[last]
    compelled = {(a, shape.names[v]) for v, own in enumerate(fixed) for a in shape.named(own)}
    return MarkovClass(
        graph,
        tuple(edge for edge in graph.directed if edge in compelled),
        tuple(edge for edge in graph.directed if edge not in compelled),
    )

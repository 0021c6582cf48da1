"""Conversion to and from networkx."""

from typing import TYPE_CHECKING, Any

from symid.errors import GraphError
from symid.graph.mixed import MARKS, MixedGraph

if TYPE_CHECKING:
    import networkx as nx


def to_networkx(graph: MixedGraph) -> "nx.MultiDiGraph[str]":
    """Return a multigraph, with marks as vertex attributes and `bidirected=True` on such edges."""
    import networkx as nx

    result: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    result.add_nodes_from(graph.names)
    for mark in MARKS:
        result.add_nodes_from(getattr(graph, mark), **{mark: True})
    result.add_nodes_from((name, {"pos": at}) for name, at in graph.positions.items())
    result.add_edges_from(graph.directed)
    result.add_edges_from(graph.bidirected, bidirected=True)
    return result


def from_networkx(source: "nx.Graph[Any]") -> MixedGraph:
    """Return the graph of a directed networkx graph that is marked as `to_networkx` marks it."""
    if not source.is_directed():
        raise GraphError("The networkx graph is undirected. Use a DiGraph or a MultiDiGraph.")
    names = [str(node) for node in source]
    if len(set(names)) < len(names):
        raise GraphError("Two nodes of the networkx graph have the same name as text. Rename one.")
    edges = [(str(a), str(b), marks.get("bidirected")) for a, b, marks in source.edges(data=True)]
    return MixedGraph.from_edges(
        [(a, b) for a, b, bidirected in edges if not bidirected],
        [(a, b) for a, b, bidirected in edges if bidirected],
        names=names,
        positions={str(v): at for v, at in source.nodes(data="pos") if isinstance(at, tuple)},
        **{mark: [str(v) for v, on in source.nodes(data=mark) if on] for mark in MARKS},
    )

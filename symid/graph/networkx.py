"""Conversion to and from networkx, whose y axis points up."""

from typing import TYPE_CHECKING, Any

from symid.errors import GraphError
from symid.graph.draft import Attributes, Draft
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
    result.add_nodes_from((v, {"pos": (x, 0.0 - y)}) for v, (x, y) in graph.positions.items())
    result.add_edges_from(graph.directed)
    result.add_edges_from(graph.bidirected, bidirected=True)
    return result


def from_networkx(source: "nx.Graph[Any]") -> MixedGraph:
    """Return the graph of a directed networkx graph, with the marks that its attributes hold."""
    if not source.is_directed():
        raise GraphError("The networkx graph is undirected. Use a DiGraph or a MultiDiGraph.")
    draft = Draft()
    for node, attributes in source.nodes(data=True):
        draft.add(str(node), _lowered(attributes), y_up=True)
    if len(draft.names) < len(source):
        raise GraphError("Two nodes of the networkx graph have the same name as text. Rename one.")
    # pgmpy's graphs list their hidden nodes apart.
    for node in getattr(source, "latents", ()):
        draft.add(str(node), {"latent": True})
    for a, b, attributes in source.edges(data=True):
        draft.join([str(a)], "->", [str(b)], _lowered(attributes))
    return draft.graph()


def _lowered(attributes: Attributes) -> Attributes:
    return {str(key).lower(): value for key, value in attributes.items()}

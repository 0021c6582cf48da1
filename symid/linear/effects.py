"""The part of a graph that carries a total effect."""

from collections.abc import Collection

from symid.api.graph import Graph
from symid.errors import QueryError, Undecided
from symid.graph.mixed import Edge
from symid.linear.diagram import Diagram
from symid.linear.display import edge_text
from symid.names import quoted


def intervened(graph: Graph, cause: str, effect: str, unknown: Collection[Edge]) -> Graph:
    """Return the edges on walks from `cause` to `effect` once `cause` is set from outside.

    Raises `Undecided` if one of them is `unknown`.
    """
    diagram = Diagram(graph.replace(directed=[edge for edge in graph.directed if edge[1] != cause]))
    if len(set(diagram.vertices([cause, effect]))) == 1:
        raise QueryError(f"An effect needs two different vertices, but both are {quoted(cause)}.")
    part = diagram.between(cause, effect)
    for edge in part.edges:
        if edge in unknown:
            raise Undecided(
                f"The effect of {quoted(cause)} on {quoted(effect)} passes through "
                f"{edge_text(edge)}, whose weight has no formula."
            )
    return Graph.from_edges(part.edges, names=part)

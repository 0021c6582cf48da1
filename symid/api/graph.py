"""The public `Graph`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from symid import limits
from symid.errors import GraphError
from symid.graph.mixed import MixedGraph
from symid.graph.networkx import from_networkx, to_networkx
from symid.parsing.graphs import parse_graph
from symid.rendering.graph_text import graph_text

if TYPE_CHECKING:
    import networkx as nx

GraphLike: TypeAlias = "MixedGraph | str | os.PathLike[str] | nx.Graph[Any]"


class Graph(MixedGraph):
    """A causal graph, from its text or from a networkx graph.

    >>> graph = Graph("X -> M -> Y; X <-> Y")
    >>> graph.vertices, graph.bidirected
    (('X', 'M', 'Y'), (('X', 'Y'),))
    """

    def __init__(self, source: GraphLike) -> None:
        vars(self).update(vars(_read(source)))

    def to_networkx(self) -> "nx.MultiDiGraph[str]":
        """Return a networkx multigraph that `Graph` reads back."""
        return to_networkx(self)

    def __str__(self) -> str:
        return graph_text(self)

    def __repr__(self) -> str:
        return f"Graph({str(self)!r})"


def as_graph(source: GraphLike) -> Graph:
    """Return `source` if it is a `Graph`, and otherwise the graph that it describes."""
    return source if isinstance(source, Graph) else Graph(source)


def read_graph(path: str | os.PathLike[str], *, encoding: str = "utf-8-sig") -> Graph:
    """Return the graph in a file."""
    file = Path(path)
    try:
        limits.check_limit(file.stat().st_size, limits.GRAPH_BYTES, f"bytes in {file}")
        return Graph(file.read_text(encoding))
    except OSError as error:
        raise GraphError(f"Cannot read {file}: {error.strerror}.") from None
    except (UnicodeError, LookupError):
        raise GraphError(f"{file} is not {encoding} text. Name its encoding.") from None


def _read(source: Any) -> MixedGraph:
    if isinstance(source, MixedGraph):
        return source
    if isinstance(source, str):
        return parse_graph(source)
    if isinstance(source, os.PathLike):
        return read_graph(source)
    if hasattr(source, "is_directed"):
        return from_networkx(source)
    raise GraphError(f"A graph is text or a networkx graph, not a {type(source).__name__}.")

"""The public `Graph`, and its files."""

import io
import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from symid import limits
from symid.errors import GraphError, check_choice
from symid.graph.draft import as_typed
from symid.graph.mixed import MixedGraph
from symid.graph.networkx import from_networkx, to_networkx
from symid.parsing.detection import parse_any_graph
from symid.rendering.graph_text import dagitty_text, graph_text

if TYPE_CHECKING:
    import networkx as nx
    from narwhals.typing import IntoFrame

GraphLike: TypeAlias = "MixedGraph | str | os.PathLike[str] | nx.Graph[Any] | IntoFrame"
WRITTEN_FORMATS = ("dagitty", "dot", "gml")
_WRITTEN_AS = {".dot": "dot", ".gv": "dot", ".gml": "gml"} | dict.fromkeys(
    (".dagitty", ".dag", ".txt"), "dagitty"
)
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet")


class Graph(MixedGraph):
    """A causal graph, from its text in any format, a file, a networkx graph or a data frame.

    >>> graph = Graph("X -> M -> Y; X <-> Y")
    >>> graph.vertices, graph.bidirected
    (('X', 'M', 'Y'), (('X', 'Y'),))
    >>> Graph("[A][B|A]")
    Graph('A -> B')
    """

    def __init__(self, source: GraphLike) -> None:
        vars(self).update(vars(_read(source)))

    def to_networkx(self) -> "nx.MultiDiGraph[str]":
        """Return a networkx multigraph that `Graph` reads back."""
        return to_networkx(self)

    def to_text(self, format: str = "dagitty") -> str:
        """Return the graph in dagitty's format, "dot" or "gml", which `Graph` reads back.

        >>> print(Graph("X <-> Y").to_text("dot"))
        digraph {
          "X";
          "Y";
          "X" -> "Y" [dir=both, style=dashed];
        }
        """
        from symid.rendering.dot import dot_text
        from symid.rendering.gml import gml_text

        check_choice("The format", format, WRITTEN_FORMATS)
        return {"dagitty": dagitty_text, "dot": dot_text, "gml": gml_text}[format](self)

    def __str__(self) -> str:
        return graph_text(self)

    def __repr__(self) -> str:
        return f"Graph({str(self)!r})"

    def _repr_svg_(self) -> str | None:
        from symid.rendering.drawing import notebook_svg

        return notebook_svg(self)


def as_graph(source: GraphLike) -> Graph:
    """Return `source` if it is a `Graph`, and otherwise the graph that it describes."""
    return source if isinstance(source, Graph) else Graph(source)


def read_graph(
    path: str | os.PathLike[str] | io.BufferedIOBase,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
) -> Graph:
    """Return the graph in a file or a binary stream. Its content tells the format.

    >>> read_graph(io.BytesIO(b"digraph { X -> Y }"))
    Graph('X -> Y')
    """
    if not isinstance(path, str | os.PathLike | io.BufferedIOBase):
        raise GraphError(f"read_graph takes a path, not a {type(path).__name__}. Use Graph(...).")
    name = "the input" if isinstance(path, io.BufferedIOBase) else os.fspath(path)
    if format is None and name.lower().endswith(_TABLES):
        from symid.tables.graphs import graph_from_file

        return Graph(graph_from_file(Path(name), encoding))
    try:
        with (
            nullcontext(path)
            if isinstance(path, io.BufferedIOBase)
            else Path(path).open("rb") as stream
        ):
            content = stream.read(limits.GRAPH_BYTES + 1)
        limits.check_limit(len(content), limits.GRAPH_BYTES, f"bytes in {name}")
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except OSError as error:
        raise GraphError(f"Cannot read {name}: {error.strerror}.") from None
    except (ValueError, LookupError):
        raise GraphError(
            f"Cannot read {name} as {encoding} text. Name its encoding, often cp1252 or "
            "utf-16 on Windows:\n    --graph-encoding cp1252 (in Python: encoding='cp1252')"
        ) from None
    graph = parse_any_graph(as_typed(text), format)
    if not graph.names:
        raise GraphError(f"There is no vertex in {name}.")
    return Graph(graph)


def write_graph(
    graph: GraphLike, path: str | os.PathLike[str], *, format: str | None = None
) -> None:
    """Write a graph in dagitty's format, "dot" or "gml": by default, as the name's ending says."""
    format = format or _WRITTEN_AS.get(Path(path).suffix.lower())
    if format is None:
        raise GraphError(f"Name the format, or end the name of {path} in .dagitty, .dot or .gml.")
    content = as_graph(graph).to_text(format).encode(errors="backslashreplace")
    try:
        Path(path).write_bytes(content)
    except OSError as error:
        raise GraphError(f"Cannot write {path}: {error.strerror}.") from None


def is_file_name(text: str) -> bool:
    """Return whether `text` is the name of a graph file, and not itself a graph."""
    named = text[-10:].lower().endswith((*_WRITTEN_AS, *_TABLES))
    return named and not any(sign in text for sign in "<>;{\n")


def _read(source: Any) -> MixedGraph:
    if isinstance(source, MixedGraph):
        return source
    if isinstance(source, str) and not is_file_name(source):
        return parse_any_graph(source)
    if isinstance(source, str | os.PathLike):
        return read_graph(source)
    if "networkx" in sys.modules and isinstance(source, sys.modules["networkx"].Graph):
        return from_networkx(source)
    from symid.tables.graphs import graph_from_frame

    return graph_from_frame(source)

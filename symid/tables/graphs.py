"""Graphs from tables: edge lists and adjacency matrices."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from unicodedata import normalize

import narwhals as nw
import numpy as np

from symid import limits
from symid.errors import GraphError, SymidWarning
from symid.graph.draft import ARROW_NAMES, MARK_NAMES, Draft, as_typed
from symid.graph.mixed import MixedGraph
from symid.names import listed, quoted
from symid.tables.files import WORKBOOKS, read_file
from symid.tables.frames import collected, header_key, reading
from symid.tables.options import TableFile
from symid.tables.tally import is_missing

_ENDS = (
    *(("from", "to"), ("source", "target"), ("cause", "effect"), ("parent", "child")),
    *(("tail", "head"), ("src", "dst"), ("node1", "node2"), ("node 1", "node 2")),
    ("v", "w"),  # dagitty's edges()
    ("name", "to"),  # ggdag's tidy_dagitty()
    *(("0", "1"), ("column_0", "column_1")),  # a frame made from a list of pairs
)
_ARROW_COLUMNS = ("edge", "e", "arrow", "direction", "interaction", "type", "edge_type", "kind")
_WORDS = {"true": 1, "false": 0, "na": 0, "": 0}
MATRIX_CELLS = 25_000_000
Column = tuple[str, Sequence[Any]]


def graph_from_frame(source: Any) -> MixedGraph:
    """Return the graph of a data frame."""
    with reading("the graph's table"):
        frame = nw.from_native(source, pass_through=True)
        if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
            kind = type(source).__name__
            raise GraphError(f"A graph is text, a networkx graph or a data frame, not a {kind}.")
        width = len(frame.collect_schema())
        most = min(limits.EDGES, MATRIX_CELLS // max(1, width))
        table = collected(frame.head(most + 1))
    limits.check_limit(len(table), most, f"rows in a graph's table of {width:,} columns")
    columns: list[Column] = [(str(c.name), c.to_list()) for c in table.iter_columns()]
    index = nw.maybe_get_index(table)
    if index is not None and list(index) != list(range(len(table))):
        return _graph(columns, list(map(str, index)))
    return _graph(columns)


def graph_from_file(path: Path, encoding: str) -> MixedGraph:
    """Return the graph of a table file. Its cells stay text, so that NA and 01 are names."""
    from symid.tables.delimited import delimited_cells
    from symid.tables.stored import SUFFIXES
    from symid.tables.workbooks import workbook_cells

    file = TableFile(path, encoding=encoding)
    if path.suffix.lower() in SUFFIXES:
        return graph_from_frame(read_file(TableFile(path), None))
    with reading(path):
        limits.check_limit(path.stat().st_size, limits.GRAPH_BYTES, f"bytes in {path}")
        is_workbook = path.suffix.lower() in WORKBOOKS
        cells = workbook_cells(file, None) if is_workbook else delimited_cells(file)
        body = cells.body.head(2 * limits.EDGES).collect()
    rows = [row for row in (list(map(_tidy, row)) for row in body.iter_rows()) if any(row)]
    columns = [(_tidy(name) or "", [row[i] for row in rows]) for i, name in enumerate(cells.header)]
    return _graph([(name, values) for name, values in columns if name or any(values)])


def _tidy(cell: str | None) -> str | None:
    text = as_typed(cell or "").strip()
    return text if text and not text.startswith("```") else None


def _graph(columns: list[Column], index: list[str] | None = None) -> MixedGraph:
    names = [name for name, _ in columns]
    height = len(columns[0][1]) if columns else 0
    if height and len(columns) == height + 1:
        first = list(map(str, columns[0][1]))
        named = set(first) == set(names[1:])
        # Rows without names are numbered, in a first column that has no heading.
        if named or (not names[0] and all(map(str.isdecimal, first))):
            columns, names, index = columns[1:], names[1:], first if named else None
    adjacent = _adjacency(columns) if height == len(columns) > 0 else None
    by_key = {header_key(name): values for name, values in columns}
    ends = next((pair for pair in _ENDS if by_key.keys() >= set(pair)), None)
    if adjacent is not None and (ends is None or not adjacent.diagonal().any()):
        return _matrix(names, index or names, adjacent)
    if ends is None:
        raise GraphError(
            "A graph's table is an edge list, with columns 'from' and 'to', or a square matrix of "
            f"numbers. This one has {height:,} rows, and its columns are {listed(names) or 'none'}."
        )
    return _edge_list(by_key, *ends)


def _adjacency(columns: list[Column]) -> np.ndarray[Any, Any] | None:
    """Return where the cells are neither zero nor empty, or None if they hold words."""
    try:
        cells = [[_weight(cell) for cell in values] for _, values in columns]
        return np.asarray(np.abs(np.array(cells, float).T) > 0)
    except (TypeError, ValueError):
        return None


def _weight(cell: Any) -> Any:
    if isinstance(cell, str):
        return _WORDS.get(cell.lower(), cell.replace(",", "."))
    return cell if isinstance(cell, int | float) or not is_missing(cell) else 0


def _matrix(names: list[str], rows: list[str], adjacent: np.ndarray[Any, Any]) -> MixedGraph:
    if sorted(rows) != sorted(set(names)):
        raise GraphError("An adjacency matrix needs the same distinct names on rows and columns.")
    place = {name: i for i, name in enumerate(rows)}
    edges = adjacent[[place[name] for name in names]]
    for i, j in np.argwhere(np.triu(edges & edges.T, 1))[:1]:
        raise GraphError(
            f"The matrix joins {quoted(names[i])} and {quoted(names[j])} both ways, which could be "
            "an undirected edge, a bidirected one or a cycle. Use an edge list with columns "
            "'from', 'edge' and 'to'."
        )
    draft = Draft()
    for name in names:
        draft.add(name)
    for name, children in zip(names, edges, strict=True):
        draft.join([name], "->", [names[j] for j in np.flatnonzero(children)])
    return draft.graph()


def _edge_list(columns: dict[str, Sequence[Any]], source: str, target: str) -> MixedGraph:
    draft = Draft()
    for values in zip(*columns.values(), strict=True):
        row = {key: value for key, value in zip(columns, values, strict=True) if _is_given(value)}
        # A row with a source alone lists a vertex, perhaps with marks.
        given = [end for end in (source, target) if end in row]
        ends = [_name(row.pop(end)) for end in given]
        for name in ends:
            draft.add(name)
        # In ggdag's table too, the marks in a row are those of its source.
        if ends and (len(ends) == 1 or source == "name"):
            draft.add(ends[0], row)
            row = {key: value for key, value in row.items() if key not in MARK_NAMES}
        if len(ends) == 2:
            draft.join(ends[:1], _arrow(row, "->"), ends[1:], row)
        elif ends and (target in given or _arrow(row, "")):
            raise GraphError(f"An edge at {quoted(ends[0])} lacks its other end. Fill it in.")
    _warn_of_twins(draft.names)
    return draft.graph()


def _warn_of_twins(names: Iterable[str]) -> None:
    """Each name is typed anew in each row, where a slip would split a vertex in two."""
    spellings: dict[str, str] = {}
    for name in names:
        first = spellings.setdefault(header_key(normalize("NFKC", name)).rstrip("."), name)
        if first != name:
            message = (
                f"{listed([first, name])} are two vertices. If they are one, spell them alike."
            )
            warnings.warn(message, SymidWarning, stacklevel=2)
            return


def _is_given(value: Any) -> bool:
    return not is_missing(value) and value != ""


def _name(value: Any) -> str:
    # A gap turns a column of whole numbers into fractions.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _arrow(row: dict[str, Any], default: str) -> str:
    """Return a row's arrow. A word such as 'inhibits' describes a cause; signs must be known."""
    for key in _ARROW_COLUMNS:
        text = str(row.get(key, "")).strip().lower()
        if text in ARROW_NAMES or (len(text) > 1 and not text.strip("<>-o@*~=")):
            return ARROW_NAMES.get(text, text)
    return default

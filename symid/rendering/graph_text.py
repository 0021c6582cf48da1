"""Graphs in the graph language: on one line, or as a file for dagitty."""

import re
from collections.abc import Callable

from symid.graph.draft import as_typed
from symid.graph.mixed import MARKS, MixedGraph
from symid.names import quoted


def graph_text(graph: MixedGraph) -> str:
    """Return one line that reads back as the same graph, with its vertices in the same order."""
    declared, edges = _statements(graph, quoted, ", ")
    joined = dict.fromkeys(name for edge in graph.directed + graph.bidirected for name in edge)
    if tuple(joined) != graph.names[: len(joined)]:
        return "; ".join([*declared.values(), *edges])
    rest = [text for name, text in declared.items() if name not in joined or text != quoted(name)]
    return "; ".join(edges + rest)


def dagitty_text(graph: MixedGraph) -> str:
    """Return the model code that dagitty reads, which also reads back as the same graph."""
    declared, edges = _statements(graph, _dagitty_name, ",")
    return "\n".join(["dag {", *declared.values(), *edges, "}\n"])


def marks_by_name(graph: MixedGraph) -> dict[str, list[str]]:
    """Return every vertex, in order, with its marks."""
    marks: dict[str, list[str]] = {name: [] for name in graph.names}
    for mark in MARKS:
        for name in getattr(graph, mark):
            marks[name].append(mark)
    return marks


def decimal(number: float) -> str:
    """Return a coordinate in full and with a point, since dagitty cannot read an exponent."""
    from decimal import Decimal

    text = f"{Decimal(repr(float(number))):f}"
    return text if "." in text else f"{text}.0"


def _statements(
    graph: MixedGraph, spelt: Callable[[str], str], comma: str
) -> tuple[dict[str, str], list[str]]:
    """Return the declaration of each vertex, and the edges."""
    names = {name: spelt(name) for name in graph.names}
    declared = {}
    for name, marks in marks_by_name(graph).items():
        if name in graph.positions:
            marks.append(f'pos="{",".join(map(decimal, graph.positions[name]))}"')
        declared[name] = f"{names[name]} [{comma.join(marks)}]" if marks else names[name]
    edges = [f"{names[a]} -> {names[b]}" for a, b in graph.directed]
    return declared, edges + [f"{names[a]} <-> {names[b]}" for a, b in graph.bidirected]


def _dagitty_name(name: str) -> str:
    """Return `name` in dagitty's quoting: bare names are ASCII, and a backslash is itself."""
    text = quoted(name)
    if as_typed(name) != name:  # only escapes come back from a file unchanged
        import json

        inside = text[1:-1] if text.startswith('"') else text
        return '"' + "".join(c if c.isascii() else json.dumps(c)[1:-1] for c in inside) + '"'
    if not text.startswith('"'):
        return text if text.isascii() else f'"{text}"'
    plain = f'"{name}"'
    return text if re.search(r"""["\x00-\x1f]|\\(?:['\\]|u[0-9a-fA-F]{4}|\Z)""", name) else plain

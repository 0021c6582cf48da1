"""Graphs in the graph language."""

from symid.graph.mixed import MARKS, MixedGraph
from symid.names import quoted


def graph_text(graph: MixedGraph) -> str:
    """Return one line that reads back as the same graph, with its vertices in the same order."""
    marks: dict[str, list[str]] = {}
    for mark in MARKS:
        for name in getattr(graph, mark):
            marks.setdefault(name, []).append(mark)
    for name, (x, y) in graph.positions.items():
        marks.setdefault(name, []).append(f'pos="{x!r},{y!r}"')

    def declared(name: str) -> str:
        return f"{quoted(name)} [{', '.join(marks[name])}]" if name in marks else quoted(name)

    edges = [f"{quoted(a)} -> {quoted(b)}" for a, b in graph.directed]
    edges += [f"{quoted(a)} <-> {quoted(b)}" for a, b in graph.bidirected]
    joined = dict.fromkeys(name for edge in graph.directed + graph.bidirected for name in edge)
    if tuple(joined) != graph.names[: len(joined)]:
        return "; ".join([*map(declared, graph.names), *edges])
    return "; ".join(edges + [declared(v) for v in graph.names if v in marks or v not in joined])

"""Graphs in Graphviz's DOT language."""

import re

from symid.graph.draft import as_typed
from symid.graph.mixed import MixedGraph
from symid.rendering.graph_text import decimal, marks_by_name

# An `&` is markup to Graphviz only where it begins an entity, such as `&lt;`.
_SPECIAL = re.compile(r'["\\\x00-\x1f\x7f]|&(?=#?\w+;)')
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "&": "&amp;"}


def dot_id(text: str) -> str:
    r"""Return `text` in quotes, as a name or a label that Graphviz shows letter for letter.

    >>> print(dot_id(r'say "\N"'))
    "say \"\\N\""
    """
    escaped = _SPECIAL.sub(lambda found: _ESCAPES.get(found[0], f"&#{ord(found[0])};"), text)
    if as_typed(text) != text:  # only escapes come back from a file unchanged
        escaped = escaped.encode("ascii", "xmlcharrefreplace").decode()
    return f'"{escaped}"'


def dot_text(graph: MixedGraph) -> str:
    """Return DOT that holds the graph's marks and positions, and reads back as the same graph."""
    lines = []
    for name, marks in marks_by_name(graph).items():
        attributes = [f"{mark}=true" for mark in marks]
        if "latent" in marks:
            attributes += ['observed="no"', "style=dashed"]  # for dowhy, and for the eye
        if name in graph.positions:
            x, y = graph.positions[name]
            attributes.append(f'pos="{decimal(x)},{decimal(0.0 - y)}"')
        lines.append(dot_id(name) + (f" [{', '.join(attributes)}]" if attributes else ""))
    lines += [f"{dot_id(a)} -> {dot_id(b)}" for a, b in graph.directed]
    lines += [f"{dot_id(a)} -> {dot_id(b)} [dir=both, style=dashed]" for a, b in graph.bidirected]
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"

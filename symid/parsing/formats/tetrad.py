"""The text that Tetrad and causal-learn print for a graph."""

import re

from symid.errors import GraphError
from symid.graph.draft import ARROW_NAMES, Draft
from symid.graph.mixed import MixedGraph
from symid.parsing.formats.lines import statements

_ARROW = re.compile(r"\s([<o-]-[>o-])\s")
_BRACKETS = {"()": "latent", "[]": "selected"}
_HEADING = re.compile(r"Graph [\w ]+:|(?:Ambiguous|Underline|Dotted underline) triples.*", re.I)


def parse(text: str) -> MixedGraph:
    r"""Return the graph of Tetrad's text. Its scores and other attributes are passed over.

    >>> parse("Graph Nodes:\nX;(U)\n\nGraph Edges:\n1. U --> X").latent
    ('U',)
    """
    draft, section = Draft(), ""
    with statements(text) as lines:
        for line in (match[0].rstrip() for match in lines):
            if _HEADING.fullmatch(line):
                section = line.lower()
            elif section == "graph edges:" or (section == "graph nodes:" and _ARROW.search(line)):
                _add_edge(draft, line)
            elif section == "graph nodes:":
                _add_nodes(draft, line)
    return draft.graph()


def _add_nodes(draft: Draft, line: str) -> None:
    for name in filter(None, map(str.strip, line.split(";" if ";" in line else ","))):
        if mark := _BRACKETS.get(name[0] + name[-1]):
            draft.add(name[1:-1], {mark: True})
        else:
            draft.add(name)


def _add_edge(draft: Draft, line: str) -> None:
    parts = [part.strip() for part in _ARROW.split(line, maxsplit=1)]
    if len(parts) != 3:
        raise GraphError("This is not an edge.\nTetrad writes one as: 1. X --> Y")
    left, arrow, right = parts
    if left not in draft.names:
        left = re.sub(r"^[0-9]+\.\s*", "", left)
    right, *notes = [right] if right in draft.names else right.split()
    if "pl" in notes:
        raise GraphError(
            "symid cannot handle a graph of type 'pag': 'pl' leaves open a hidden common cause.\n"
            "Remove the note, and add a <-> edge unless you can rule one out."
        )
    draft.join([draft.require(left)], ARROW_NAMES[arrow], [draft.require(right)])

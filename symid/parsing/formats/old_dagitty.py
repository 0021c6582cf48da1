"""The model code of dagitty's early versions: vertices, an empty line, then their children."""

import re
from itertools import compress

from symid.errors import GraphError
from symid.graph.draft import Draft
from symid.graph.mixed import MixedGraph
from symid.parsing.formats.lines import statements
from symid.parsing.graphs import percent_decoded

_VERTEX = re.compile(r"(\S++)(?:\s++([0-9EOAUS]++))?(?:\s++@(\S++))?")
_MARKS = {"E": "exposure", "O": "outcome", "A": "adjusted", "U": "latent", "S": "selected"}


def parse(text: str) -> MixedGraph:
    r"""Return the graph of old model code, in which two opposite edges are a bidirected one.

    >>> parse("X E @0,0\nY O @1,0\n\nX Y").directed
    (('X', 'Y'),)
    """
    draft = Draft()
    gap = re.search(r"\S[ \t\r]*+\n[ \t\r]*+\n", text)
    split = gap.end() if gap else len(text)
    with statements(text[:split]) as lines:
        for line in lines:
            _add_vertex(draft, line[0].rstrip())
    names, cells = list(draft.names), text[split:].split()
    if len(cells) == len(names) ** 2 and set(cells) <= {"0", "1"}:
        for i, name in enumerate(names):
            row = cells[i * len(names) : (i + 1) * len(names)]
            draft.join([name], "->", list(compress(names, map(int, row))))
    else:
        with statements(text) as lines:
            for line in lines:
                if line.start() >= split:
                    _add_children(draft, line[0])
    edges = set(draft.directed)
    draft.bidirected = [(a, b) for a, b in draft.directed if (b, a) in edges]
    draft.directed = [(a, b) for a, b in draft.directed if (b, a) not in edges]
    return draft.graph()


def _add_vertex(draft: Draft, line: str) -> None:
    vertex = _VERTEX.fullmatch(line)
    if not vertex:
        raise GraphError(
            "This is not a vertex.\nIn old dagitty code it is a name, then 1, E, O, A or U."
        )
    name, letters, position = vertex.groups("")
    marks = {mark: True for letter, mark in _MARKS.items() if letter in letters}
    draft.add(percent_decoded(name), marks | {"pos": position})


def _add_children(draft: Draft, line: str) -> None:
    # A word such as @0.4,1.2 bends the edge before it.
    names = [draft.require(percent_decoded(word)) for word in line.split() if word[0] != "@"]
    draft.join(names[:1], "->", names[1:])

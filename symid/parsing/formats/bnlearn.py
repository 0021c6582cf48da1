"""bnlearn's model strings, such as `[A][B|A][C|A:B]`."""

import re

from symid.errors import GraphError
from symid.graph.draft import Draft
from symid.graph.mixed import MixedGraph
from symid.parsing.formats.lines import statements

# R prints a string in quotes, after its index.
_PART = re.compile(r'\[1\] "|\[(?P<child>[^][|]*+)(?:\|(?P<parents>[^][|]*+))?\]|[^\s"\ufeff]')


def parse(text: str) -> MixedGraph:
    """Return the graph of a model string.

    >>> parse("[A][B|A]").directed
    (('A', 'B'),)
    """
    draft = Draft()
    with statements(text, _PART) as parts:
        for part in parts:
            if part["child"] is not None:
                draft.add(part["child"].strip())
            elif len(part[0]) == 1:
                raise GraphError("This is not a node.\nA model string looks like [A][B|A][C|A:B].")
    with statements(text, _PART) as parts:
        for part in parts:
            if part["parents"] is not None:
                parents = [draft.require(name.strip()) for name in part["parents"].split(":")]
                draft.join(parents, "->", [part["child"].strip()])
    return draft.graph()

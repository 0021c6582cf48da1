"""The text of causalfusion's editor, where `--` is a bidirected edge."""

import re
import warnings

from symid.errors import GraphError, SymidWarning
from symid.graph.draft import MARK_NAMES, Draft
from symid.graph.mixed import MixedGraph
from symid.parsing.formats.lines import statements

_NODE = re.compile(
    r"""(?P<name>\S++) (?:\s++"[^"]*+")? (?:\s++(?P<kind>[A-Za-z]++))? (?:\s++\[[^]]*+\])?
    (?:\s++(?P<pos>[-+0-9.eE]++,\s*+[-+0-9.eE]++))?""",
    re.VERBOSE,
)
_EDGE = re.compile(r"(\S++)\s++(\S++)\s++(\S++)(?:\s++\[[^]]*+\])?(?:\s++[-+0-9.eE]++)?")
_KINDS = {"basic": None, "latent": "latent", "l": "latent", "sb": "selected"}
_ARROWS = {"--": "<->", "-": "--"}


def parse(text: str) -> MixedGraph:
    r"""Return the graph of causalfusion's text, with its task as marks.

    >>> parse("<NODES>\nX\nY\n<EDGES>\nX -- Y").bidirected
    (('X', 'Y'),)
    """
    draft, section, unread = Draft(), "", dict[str, None]()
    readers = {"<NODES>": _add_node, "<EDGES>": _add_edge, "<TASK>": _add_task}
    with statements(text) as lines:
        for line in (match[0].rstrip() for match in lines):
            if re.fullmatch(r"<\w+>", line):
                section = line.upper()
            elif section in readers:
                readers[section](draft, line)
            elif section:
                unread[section] = None
    if unread:
        message = f"Left out: {', '.join(unread)}. State experiments and populations with `given`."
        warnings.warn(message, SymidWarning, stacklevel=2)
    return draft.graph()


def _add_node(draft: Draft, line: str) -> None:
    node = _NODE.fullmatch(line)
    if not node:
        raise GraphError('This is not a node.\ncausalfusion writes one as: U "label" latent 10,20')
    kind = (node["kind"] or "basic").lower()
    if kind == "tr":
        raise GraphError(
            "symid cannot handle a transportability node.\n"
            "Remove it, and list the variables that it points to in `differs`."
        )
    if kind not in _KINDS:
        raise GraphError(f"{kind[:40]!r} is not a type of node.\nUse latent or sb.")
    mark = _KINDS[kind]
    draft.add(node["name"], {"pos": node["pos"]} | ({mark: True} if mark else {}))


def _add_edge(draft: Draft, line: str) -> None:
    edge = _EDGE.fullmatch(line)
    if not edge:
        raise GraphError("This is not an edge.\ncausalfusion writes X -> Y, and X -- Y for <->.")
    left, arrow, right = edge.groups()
    draft.join([draft.require(left)], _ARROWS.get(arrow, arrow), [draft.require(right)])


def _add_task(draft: Draft, line: str) -> None:
    role, colon, names = line.partition(":")
    role = role.strip().lower()
    if not colon or (role not in MARK_NAMES and names.strip()):
        raise GraphError(
            "symid cannot handle this part of a task.\n"
            "Keep the lines 'treatment:', 'outcome:' and 'adjusted:', and put the rest in a query."
        )
    for name in names.replace(",", " ").split():
        draft.add(draft.require(name), {role: True})

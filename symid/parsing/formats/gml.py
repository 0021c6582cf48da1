"""The Graph Modelling Language, as dowhy, networkx, igraph and yEd write it."""

import re
from typing import Any, NamedTuple

from symid import limits
from symid.errors import GraphError
from symid.graph.draft import Draft
from symid.graph.mixed import MixedGraph
from symid.parsing.formats.entities import without_entities
from symid.parsing.guards import check_count, check_size, located
from symid.parsing.language import Language

_KEY = re.compile(r"(\w+)", re.ASCII)
_DIRECTIONS = {"both": "both", "first": "back", "last": "forward"}


class _List(NamedTuple):
    """A key's square brackets: the plain values by key, and the inner lists in order."""

    key: str
    span: tuple[int, int]
    values: dict[str, str]
    lists: list["_List"]

    def each(self, key: str) -> list["_List"]:
        return [inner for inner in self.lists if inner.key == key]

    def graphics(self) -> dict[str, str]:
        return next((inner.values for inner in self.each("graphics")), {})


class _Syntax:
    @staticmethod
    def start(parts: list[Any]) -> list[_List]:
        return [part for part in parts if isinstance(part, _List) and part.key == "graph"]

    @staticmethod
    def list(parts: list[Any]) -> _List:
        key, start = parts[0].partition("[")[0].rstrip(), parts[0].start_pos
        found = _List(key.lower(), (start, start + len(key)), {}, [])
        for part in parts[1:]:
            if isinstance(part, _List):
                found.lists.append(part)
                continue
            _, key, value = _KEY.split(part, maxsplit=1)
            key, value = key.lower(), without_entities(value.strip().strip('"'))
            # networkx writes a position as one key, repeated.
            if key == "pos" and key in found.values:
                value = f"{found.values[key][:100]},{value}"
            found.values[key] = value
        return found


def _advise(text: str, position: int) -> str:
    return 'GML looks like graph [ directed 1 node [ id 0 label "X" ] edge [ source 0 target 1 ] ].'


_WORDS = {"PAIR": "a key with its value", "_CLOSING": "']'"}
_GML = Language("gml", _Syntax, _WORDS, _advise, limits.GRAPH_BYTES)


def parse(text: str) -> MixedGraph:
    """Return the graph of GML text.

    >>> parse('graph [ directed 1 node [ id 0 label "U" observed "no" ] ]').latent
    ('U',)
    """
    check_count(text, r"node\s*+\[", limits.VERTICES, "vertices")
    check_size(text, names=False)
    graphs = _GML.parse(text)
    if len(graphs) != 1:
        raise GraphError(f"GML needs one graph [ ... ], but this text has {len(graphs)}.")
    draft, names = Draft(), dict[str, str]()
    directed = graphs[0].values.get("directed") == "1"
    for item in graphs[0].each("node") + graphs[0].each("edge"):
        try:
            if item.key == "node":
                _add_node(draft, names, item)
            else:
                _add_edge(draft, names, item, directed)
        except GraphError as error:
            raise located(error, text, item.span) from None
    return draft.graph()


def _add_node(draft: Draft, names: dict[str, str], node: _List) -> None:
    values, graphics = node.values, node.graphics()
    if "id" not in values or values["id"] in names:
        raise GraphError("Each node needs an id of its own.\nWrite node [ id 7 ].")
    name = values.get("label") or values.get("name") or values["id"]
    if name in draft.names:
        raise GraphError(f"Two nodes have the name {name[:100]!r}.\nRename one.")
    names[values["id"]] = name
    draft.add(name, values, y_up=True)
    if "x" in graphics and "y" in graphics:
        draft.add(name, {"pos": (graphics["x"], graphics["y"])})


def _add_edge(draft: Draft, names: dict[str, str], edge: _List, directed: bool) -> None:
    if not directed:
        raise GraphError(
            "symid cannot handle an undirected graph.\n"
            "If each edge points from its source to its target, write: graph [ directed 1"
        )
    for end in ("source", "target"):
        if edge.values.get(end) not in names:
            raise GraphError(f"The {end} of this edge is not a node's id.\nAdd the node.")
    graphics, drawn = edge.graphics(), {}
    if graphics.get("arrow") in _DIRECTIONS:
        drawn = {"dir": _DIRECTIONS[graphics["arrow"]]}
    elif graphics.get("sourcearrow", "none") != "none":
        drawn = {"dir": "back" if graphics.get("targetarrow", "none") == "none" else "both"}
    source, target = names[edge.values["source"]], names[edge.values["target"]]
    draft.join([source], "->", [target], drawn | edge.values)

"""Graphviz's DOT, as dowhy, Tetrad and people write it."""

import re
from itertools import pairwise
from typing import Any, NamedTuple

from lark import Token

from symid import limits
from symid.errors import GraphError
from symid.graph.draft import Draft
from symid.graph.mixed import MixedGraph
from symid.parsing.formats.entities import without_entities
from symid.parsing.guards import check_attributes, check_depth, check_size, located
from symid.parsing.language import Language

_ESCAPE = re.compile(r'\\(["\\n]|\r?\n)')
_ESCAPED = {'"': '"', "\\": "\\", "n": "\n"}


class _Chain(NamedTuple):
    """Ends with arrows between them. An end is a tuple of names, or a subgraph's statements."""

    ends: list[Any]
    arrows: list[Token]
    attributes: dict[str, str]


class _Defaults(NamedTuple):
    target: str
    attributes: dict[str, str]


def _text(token: Token) -> str:
    if not token.startswith('"'):
        return str(token)
    return without_entities(_ESCAPE.sub(lambda found: _ESCAPED.get(found[1], ""), token[1:-1]))


class _Syntax:
    group = list
    vertices = tuple
    attributes = dict

    @staticmethod
    def start(parts: list[Any]) -> Any:
        return parts[-1]

    subgraph = start

    @staticmethod
    def chain(parts: list[Any]) -> _Chain:
        return _Chain(parts[:-1:2], parts[1:-1:2], parts[-1])

    @staticmethod
    def defaults(parts: list[Any]) -> _Defaults:
        return _Defaults(parts[0].lower(), parts[1])

    @staticmethod
    def attribute(parts: list[Token]) -> tuple[str, str]:
        return _text(parts[0]).lower(), _text(parts[1]) if parts[1:] else "true"

    @classmethod
    def setting(cls, parts: list[Token]) -> _Defaults:
        return _Defaults("graph", dict([cls.attribute(parts)]))

    @staticmethod
    def joined(parts: list[Token]) -> Token:
        inside = (part[1:-1] if part.startswith('"') else part for part in parts)
        return parts[0].update(value=f'"{"".join(inside)}"')


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.draft = text, Draft()
        self.labels: dict[str, str] = {}

    def read(self, statements: list[Any], outer: dict[str, Any], depth: int = 0) -> list[str]:
        """Record the statements under the defaults in force, and return the names in them."""
        check_depth(depth)
        defaults, mentioned = dict(outer), dict[str, None]()
        for statement in statements:
            if isinstance(statement, _Defaults):
                defaults[statement.target] = defaults[statement.target] | statement.attributes
                check_attributes(defaults[statement.target])
                continue
            check_attributes(statement.attributes)
            own = {} if statement.arrows else statement.attributes
            ends = [
                self.read(end, defaults, depth + 1)
                if isinstance(end, list)
                else [self._vertex(token, defaults["node"], own) for token in end]
                for end in statement.ends
            ]
            attributes = defaults["edge"] | statement.attributes
            for arrow, (left, right) in zip(statement.arrows, pairwise(ends), strict=True):
                try:
                    self.draft.join(left, str(arrow), right, attributes)
                except GraphError as error:
                    raise located(error, self.text, arrow) from None
            if depth:
                mentioned.update((name, None) for end in ends for name in end)
        return list(mentioned)

    def _vertex(self, token: Token, defaults: dict[str, str], own: dict[str, str]) -> str:
        name = _text(token)
        if "label" in own:
            self.labels[name] = own["label"]
        try:
            self.draft.add(name, own if name in self.draft.names else defaults | own, y_up=True)
        except GraphError as error:
            raise located(error, self.text, token) from None
        return name


def _advise(text: str, position: int) -> str:
    return 'DOT looks like digraph { X -> Y; U [latent=true] }. Quote a name with signs: "a-b".'


_DOT = Language("dot", _Syntax, {"ARROW": "an edge"}, _advise, limits.GRAPH_BYTES)


def parse(text: str) -> MixedGraph:
    """Return the graph of DOT text.

    >>> parse("digraph { X -> Y; X -> Y [dir=both] }").bidirected
    (('X', 'Y'),)
    """
    check_size(text)
    reader = _Reader(text)
    reader.read(_DOT.parse(text), {"graph": {}, "node": {}, "edge": {}})
    graph, labels = reader.draft.graph(), reader.labels
    # Programs that number their nodes keep the names in the labels.
    numbered = all(name.isdecimal() and labels.get(name) for name in graph.names)
    if numbered and len(set(labels.values())) == len(graph.names):
        return _renamed(graph, labels)
    return graph


def _renamed(graph: MixedGraph, new: dict[str, str]) -> MixedGraph:
    parts = graph.parts()
    positions = {new[name]: at for name, at in parts.pop("positions").items()}
    edges = [[(new[a], new[b]) for a, b in parts.pop(kind)] for kind in ("directed", "bidirected")]
    lists: dict[str, Any] = {part: [new[name] for name in names] for part, names in parts.items()}
    return MixedGraph.from_edges(*edges, positions=positions, **lists)

"""A graph while it is read, and what other tools' marks and arrows mean. Every reader fills one."""

import warnings
from collections.abc import Collection, Mapping
from itertools import product
from math import isfinite
from typing import Any
from unicodedata import normalize

from symid import limits
from symid.errors import GraphError, SymidWarning, suggestion
from symid.graph.mixed import MARKS, Edge, MixedGraph, Position
from symid.names import listed, quoted

Attributes = Mapping[str, Any]  # with lower-case keys
EDGE_ADVICE = "Write -> for a cause, and <-> for a hidden common cause."
MARK_NAMES = {mark: mark for mark in MARKS} | {
    "hidden": "latent",
    "unobserved": "latent",
    "treatment": "exposure",
    "selection": "selected",
}
ARROW_NAMES = {
    **dict.fromkeys(("->", "-->", "→", "directed", "forward"), "->"),
    **dict.fromkeys(("<-", "<--", "←", "back", "backward"), "<-"),
    **dict.fromkeys(
        ("<->", "<-->", "↔", "bidirected", "bidirectional", "both", "confounded"), "<->"
    ),
    **dict.fromkeys(("--", "---", "undirected"), "--"),
    **{arrow: arrow for arrow in ("o->", "<-o", "o-o", "o--", "--o")},
    **{arrow: arrow for arrow in ("@->", "<-@", "@-@", "@--", "--@")},
    "circle": "o-o",
}
_SWITCHES = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "t", "y"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "f", "n"), False),
    **dict.fromkeys(("", "none", "nan", "<na>"), None),
}
_KIND_KEYS = ("type", "kind", "role", "status", "node_type", "edge_type")
_DOT_KEYS = ("dir", "arrowhead", "arrowtail")


class Draft:
    """Collects vertices and edges, and refuses those that symid cannot handle.

    The message of each `GraphError` is a line that states the problem, then advice.
    """

    def __init__(self) -> None:
        self.names: dict[str, None] = {}
        self.directed: list[Edge] = []
        self.bidirected: list[Edge] = []
        self.marks: dict[str, dict[str, bool]] = {mark: {} for mark in MARKS}
        self.positions: dict[str, Position] = {}
        self._dashed: dict[str, bool] = {}
        self._invisible: list[Edge] = []

    def add(self, name: str, attributes: Attributes | None = None, y_up: bool = False) -> None:
        """Record a vertex, with any marks and position. symid's y axis points down."""
        if name not in self.names:
            if not name:
                raise GraphError("A vertex needs a name.\nGive it one.")
            self.names[name] = None
            limits.check_limit(len(self.names), limits.VERTICES, "vertices")
        for key, value in attributes.items() if attributes else ():
            if key in MARK_NAMES or key == "observed":
                if (on := _switch(key, value)) is not None:
                    self.marks[MARK_NAMES.get(key, "latent")][name] = on != (key == "observed")
            elif key in _KIND_KEYS and _word(value) in MARK_NAMES:
                self.marks[MARK_NAMES[_word(value)]][name] = True
            elif key == "style":
                self._dashed[name] = "dashed" in _word(value) or "dotted" in _word(value)
            elif key == "pos" and _word(value) not in ("", "none"):
                x, y = _position(value)
                self.positions[name] = (x, 0.0 - y if y_up else y)

    def require(self, name: str) -> str:
        """Return `name`, for a format that lists its vertices before it uses them."""
        if name not in self.names:
            advice = suggestion(name[:100], list(self.names)[:1000])
            raise GraphError(f"{quoted(name[:100])} is not among the vertices.\n{advice}")
        return name

    def join(
        self,
        left: Collection[str],
        arrow: str,
        right: Collection[str],
        attributes: Attributes | None = None,
    ) -> None:
        """Record an edge from each vertex on the left to each on the right."""
        count = len(self.directed) + len(self.bidirected) + len(self._invisible)
        limits.check_limit(count + len(left) * len(right), limits.EDGES, "edges")
        if attributes and "invis" in _word(attributes.get("style")):
            self._invisible += product(left, right)
            return
        kind = _marked_arrow(arrow, attributes) if attributes else arrow
        if kind == "->":
            self.directed += product(left, right)
        elif kind == "<-":
            self.directed += product(right, left)
        elif kind == "<->":
            self.bidirected += product(left, right)
        else:
            ends = " and ".join(listed(side, 3) or "nothing" for side in (left, right))
            raise GraphError(
                f"symid cannot handle {_edge_name(kind)} between {ends}.\n{EDGE_ADVICE}"
            )

    def graph(self) -> MixedGraph:
        """Return the finished graph."""
        latent = self.marks["latent"]
        if dashed := [name for name, on in self._dashed.items() if on and name not in latent]:
            _warn(
                f"Read as hidden, for a broken outline: {listed(dashed)}. "
                "To settle it, add latent=true or latent=false."
            )
            latent |= dict.fromkeys(dashed, True)
        if self._invisible:
            edges = (f"{a} -> {b}" for a, b in self._invisible)
            _warn(f"Left out, as they only steer the layout: the invisible edges {listed(edges)}.")
        return MixedGraph.from_edges(
            self.directed,
            self.bidirected,
            names=self.names,
            positions=self.positions,
            **{mark: [v for v, on in found.items() if on] for mark, found in self.marks.items()},
        )


def as_typed(text: str) -> str:
    """Return a file's text as a keyboard spells it, with joined accents and plain spaces."""
    return normalize("NFC", text).replace("\u00a0", " ")


def _switch(key: str, value: object) -> bool | None:
    """Return whether a mark is on, off, or left unset."""
    word = _word(value)
    if word not in _SWITCHES and MARK_NAMES.get(key, "latent") == "latent":
        raise GraphError(f"'{key}' cannot be {word[:40]!r}.\nUse true or false.")
    # A value such as treatment="aspirin" is the author's note, and not a mark.
    return _SWITCHES.get(word)


def _word(value: object) -> str:
    # pydot leaves the quotes on a value.
    return str(value).strip('" ').lower()


def _position(value: Any) -> Position:
    try:
        parts = _word(value).rstrip("!").split(",") if isinstance(value, str) else value
        x, y, *depth = map(float, parts)
        if isfinite(x) and isfinite(y) and len(depth) < 2:
            return x, y
    except (TypeError, ValueError):
        pass
    raise GraphError('A position is two numbers.\nWrite it as pos="1.5,-2".')


def _marked_arrow(arrow: str, attributes: Attributes) -> str:
    """Return the arrow that an edge's attributes make of it."""
    if arrow not in ("->", "--"):
        return arrow
    # R's causaleffect gives a bidirected edge the description "U".
    if _switch("bidirected", attributes.get("bidirected")) or attributes.get("description") == "U":
        return "<->"
    if _switch("directed", attributes.get("directed")) is False:
        return "--"
    for key in attributes:
        if MARK_NAMES.get(key) == "latent" and _switch(key, attributes[key]):
            raise GraphError(
                f"The mark '{key}' is on an edge, but belongs to a vertex.\n{EDGE_ADVICE}"
            )
    for key in _KIND_KEYS:
        if key in attributes and _word(attributes[key]) in ARROW_NAMES:
            return ARROW_NAMES[_word(attributes[key])]
    given = {key: _word(attributes[key]) for key in _DOT_KEYS if key in attributes}
    direction = given.get("dir") or ("forward" if arrow == "->" else "none")
    if direction not in ("forward", "back", "both", "none"):
        raise GraphError(f"'dir' cannot be {direction[:40]!r}.\nUse forward, back or both.")
    tail = given.get("arrowtail", "") if direction in ("back", "both") else "none"
    head = given.get("arrowhead", "") if direction in ("forward", "both") else "none"
    drawn = f"{_tip(tail, '<')}-{_tip(head, '>')}"
    return ARROW_NAMES[drawn]


def _tip(shape: str, arrowhead: str) -> str:
    return "-" if shape == "none" else "o" if shape.endswith("dot") else arrowhead


def _edge_name(arrow: str) -> str:
    if arrow == "--":
        return "the undirected edge"
    return f"the circle mark of '{arrow}'" if arrow in ARROW_NAMES else f"the edge {arrow[:20]!r}"


def _warn(message: str) -> None:
    warnings.warn(message, SymidWarning, stacklevel=2)

"""The graph language: dagitty's, with the wrapper optional."""

from itertools import pairwise, product
from math import isfinite
from typing import Any, NamedTuple

from lark import Token

from symid import limits
from symid.graph.mixed import MARKS, Edge, MixedGraph, Position
from symid.names import quoted, unquoted
from symid.parsing.language import Language, Mistake

# dagitty's other spellings of the marks.
_MARKS = {mark: mark for mark in MARKS} | {
    **dict.fromkeys(("l", "u", "unobserved", "hidden"), "latent"),
    **dict.fromkeys(("e", "source", "treatment"), "exposure"),
    **dict.fromkeys(("o", "target"), "outcome"),
    "a": "adjusted",
    "s": "selected",
}
_SWITCHED_OFF = ("0", "false", "no")


class _Mark(NamedTuple):
    key: Token
    value: Token | None = None


class _Chain(NamedTuple):
    """`A -> {B C} <- D [marks]`: ends with arrows between them. A group is a list."""

    ends: list[Any]
    arrows: list[Token]
    marks: list[_Mark]


class _Syntax:
    """Builds a light tree, for `_Reader` to interpret once the wrapper is known."""

    statements = list

    @staticmethod
    def wrapped(parts: list[Any]) -> tuple[list[Any], bool]:
        kind = parts[0].rstrip("{").strip().lower()
        if kind != "dag":
            raise Mistake(
                f"symid cannot handle a graph of type '{kind}': its edges mean something else.",
                "Choose one causal graph that it stands for, and write that as dag { ... }.",
                parts[0],
            )
        return parts[1], True

    @staticmethod
    def bare(parts: list[Any]) -> tuple[list[Any], bool]:
        return parts[0], False

    @staticmethod
    def chain(parts: list[Any]) -> _Chain:
        marks = list(parts.pop()) if len(parts) % 2 == 0 else []
        return _Chain(parts[::2], parts[1::2], marks)

    @staticmethod
    def group(parts: list[Any]) -> Any:
        return parts[0]

    @staticmethod
    def marks(parts: list[Any]) -> list[_Mark]:
        return [part for part in parts if isinstance(part, _Mark)]

    @staticmethod
    def mark(parts: list[Token]) -> _Mark:
        return _Mark(*parts)

    setting = mark


class _Reader:
    """Collects the vertices, edges and marks of the statements that it is shown."""

    def __init__(self) -> None:
        self.names: dict[str, None] = {}
        self.directed: list[Edge] = []
        self.bidirected: list[Edge] = []
        self.marks: dict[str, list[str]] = {mark: [] for mark in MARKS}
        self.positions: dict[str, Position] = {}

    def read(self, statements: list[Any]) -> list[str]:
        """Record the statements, and return the names in them."""
        mentioned: dict[str, None] = {}
        for chain in statements:
            if isinstance(chain, _Chain):
                ends = [self._names(end) for end in chain.ends]
                for arrow, (left, right) in zip(chain.arrows, pairwise(ends), strict=True):
                    self._join(left, arrow, right)
                for mark in chain.marks:
                    self._mark(mark, None if chain.arrows else ends[0])
                mentioned.update((name, None) for end in ends for name in end)
        return list(mentioned)

    def _names(self, end: Token | list[Any]) -> list[str]:
        if isinstance(end, list):
            return self.read(end)
        name = unquoted(end)
        if "%" in name and name == end:
            from urllib.parse import unquote

            name = unquote(name)
        if not name:
            raise Mistake("A vertex needs a name.", "Put one between the quotes.", end)
        self.names[name] = None
        return [name]

    def _join(self, left: list[str], arrow: Token, right: list[str]) -> None:
        count = len(self.directed) + len(self.bidirected) + len(left) * len(right)
        limits.check_limit(count, limits.EDGES, "edges")
        if arrow == "->":
            self.directed += product(left, right)
        elif arrow == "<-":
            self.directed += product(right, left)
        elif arrow == "<->":
            self.bidirected += product(left, right)
        else:
            raise _bad_arrow(arrow, left, right)

    def _mark(self, mark: _Mark, names: list[str] | None) -> None:
        """Record a mark of vertices. `names` is None after an edge, whose settings are ignored."""
        key = unquoted(mark.key).lower()
        value = None if mark.value is None else unquoted(mark.value)
        if key in _MARKS and names is None:
            raise Mistake(
                f"The mark '{key}' follows an edge, but belongs to a vertex.",
                f"Give it a statement of its own: U [{key}]; U -> X.",
                mark.key,
            )
        if key in _MARKS and names and (value or "").lower() not in _SWITCHED_OFF:
            self.marks[_MARKS[key]] += names
        elif key == "pos" and names and mark.value:
            self.positions |= dict.fromkeys(names, _position(mark.value))
        elif key not in _MARKS and value is None:
            raise Mistake(f"'{key}' is not a mark.", f"Use one of: {', '.join(MARKS)}.", mark.key)


def _position(token: Token) -> Position:
    try:
        x, y = map(float, unquoted(token).split(","))
        if isfinite(x) and isfinite(y):
            return x, y
    except ValueError:
        pass
    raise Mistake("A position is two numbers.", 'Write it as pos="1.5,-2".', token)


def _bad_arrow(arrow: Token, left: list[str], right: list[str]) -> Mistake:
    advice = "Write -> for a cause, and <-> for a hidden common cause."
    if "@" in arrow:
        return Mistake(f"symid cannot handle the circle mark of '{arrow}'.", advice, arrow)
    if arrow == "-" and left and right:
        advice += f" Quote a name with a hyphen: {quoted(f'{left[-1]}-{right[0]}')}."
    if arrow == "--":
        return Mistake("symid cannot handle the undirected edge '--'.", advice, arrow)
    return Mistake(f"'{arrow[:20]}' is not an edge.", advice, arrow)


def _refuse_guesses(statements: list[Any], wrapped: bool) -> None:
    """Refuse what dagitty would read in a way that its author may not have meant."""
    for first, second in pairwise(statements):
        if second == "," and isinstance(first, _Chain) and first.arrows:
            advice = "Write X -> {A B} for two edges, or end the statement with ';'."
            raise Mistake("A comma does not separate statements.", advice, second)
        if first == "," and isinstance(second, _Chain) and second.arrows:
            advice = "Write {A B} -> Y for two edges, or end the statement with ';'."
            raise Mistake("A comma does not separate statements.", advice, first)
        if wrapped or not (isinstance(first, _Chain) and isinstance(second, _Chain)):
            continue
        a, b = first.ends[-1], second.ends[0]
        if isinstance(a, Token) and isinstance(b, Token) and a.line == b.line and not first.marks:
            name = quoted(f"{unquoted(a)} {unquoted(b)}")
            advice = f"Quote them if they are one name, {name}, or put ';' between them."
            raise Mistake("Two names stand side by side.", advice, a, b)


def _advise(text: str, position: int) -> str:
    if text[position : position + 1] in tuple("→←↔>=–—"):
        return "Write the edges as ->, <- or <->."
    return 'A graph looks like X -> M -> Y; X <-> Y. Quote a name with other signs: "BMI (kg)".'


_WORDS = {"ARROW": "an edge", "SEPARATOR": "';'"}
_GRAPHS = Language("graph", _Syntax, _WORDS, _advise, limits.GRAPH_BYTES)


def parse_graph(text: str) -> MixedGraph:
    """Return the graph that `text` describes.

    >>> parse_graph("{A B} -> C").directed
    (('A', 'C'), ('B', 'C'))
    """
    statements, wrapped = _GRAPHS.parse(text)
    reader = _Reader()
    try:
        _refuse_guesses(statements, wrapped)
        reader.read(statements)
    except Mistake as mistake:
        raise mistake.within(text) from None
    return MixedGraph.from_edges(
        reader.directed,
        reader.bidirected,
        names=reader.names,
        positions=reader.positions,
        **reader.marks,
    )

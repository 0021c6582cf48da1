"""The graph language: dagitty's, with the wrapper optional."""

import re
from itertools import pairwise
from typing import Any, NamedTuple

from lark import Token

from symid import limits
from symid.errors import GraphError
from symid.graph.draft import ARROW_NAMES, EDGE_ADVICE, MARK_NAMES, Draft
from symid.graph.mixed import MARKS, MixedGraph
from symid.names import quoted, unquoted
from symid.parsing.guards import check_attributes, check_depth, check_size, located
from symid.parsing.language import Language, Mistake

# Tetrad's `X o-> Y` would otherwise pass for an edge from a vertex called o.
_CIRCLE = re.compile(r"\s+(o-[>o-]|[<-]-o)\s+")
# dagitty's other spellings of the marks, which take no value.
_SHORT_MARKS = {
    **dict.fromkeys(("l", "u"), "latent"),
    **dict.fromkeys(("e", "source"), "exposure"),
    **dict.fromkeys(("o", "target"), "outcome"),
    "a": "adjusted",
    "s": "selected",
}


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
        kind = parts[0].lower().removeprefix("strict").replace("{", " ").split()[0]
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
    def chain(parts: list[Any]) -> _Chain | _Mark:
        marks: list[_Mark] = parts.pop() if len(parts) % 2 == 0 else []
        if len(marks) == 1 and marks[0].key == "bb" and parts == ["graph"]:
            return marks[0]  # dagitty's other way to set the bounding box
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
    """Fills a draft with the statements that it is shown."""

    def __init__(self, text: str) -> None:
        self.text, self.draft = text, Draft()

    def read(self, statements: list[Any], depth: int = 0) -> list[str]:
        """Record the statements, and return the names in them."""
        check_depth(depth)
        mentioned: dict[str, None] = {}
        for chain in statements:
            if not isinstance(chain, _Chain):
                continue
            ends = [
                self.read(end, depth + 1) if isinstance(end, list) else [self._vertex(end)]
                for end in chain.ends
            ]
            marks = dict(_attribute(mark, bool(chain.arrows)) for mark in chain.marks)
            check_attributes(marks)
            for arrow, (left, right) in zip(chain.arrows, pairwise(ends), strict=True):
                self._join(left, arrow, right, marks)
            if marks and not chain.arrows:
                try:
                    for name in ends[0]:
                        self.draft.add(name, marks)
                except GraphError as error:
                    raise located(error, self.text, chain.marks[0].key) from None
            if depth:
                mentioned.update((name, None) for end in ends for name in end)
        return list(mentioned)

    def _vertex(self, token: Token) -> str:
        try:
            name = unquoted(token) if token[0] in "\"'" else percent_decoded(str(token))
            self.draft.add(name)
        except GraphError as error:
            raise located(error, self.text, token) from None
        return name

    def _join(self, left: list[str], arrow: Token, right: list[str], marks: dict[str, str]) -> None:
        if arrow.value not in ARROW_NAMES:
            advice = EDGE_ADVICE
            if arrow == "-" and left and right:
                advice += f" Quote a name with a hyphen: {quoted(f'{left[-1]}-{right[0]}')}."
            raise Mistake(f"'{arrow[:20]}' is not an edge.", advice, arrow)
        try:
            self.draft.join(left, ARROW_NAMES[arrow.value], right, marks)
        except GraphError as error:
            raise located(error, self.text, arrow) from None


def _attribute(mark: _Mark, on_edge: bool) -> tuple[str, str]:
    key = unquoted(mark.key).lower()
    if mark.value is None:
        key = _SHORT_MARKS.get(key, key)
    if key in MARK_NAMES and on_edge:
        raise Mistake(
            f"The mark '{key}' follows an edge, but belongs to a vertex.",
            f"Give it a statement of its own: U [{key}]; U -> X.",
            mark.key,
        )
    if mark.value is not None:
        return key, unquoted(mark.value)
    if key not in MARK_NAMES and key != ("bidirected" if on_edge else "observed"):
        raise Mistake(f"'{key[:40]}' is not a mark.", f"Use one of: {', '.join(MARKS)}.", mark.key)
    return key, "true"


def percent_decoded(name: str) -> str:
    """Return a bare name with a character for each escape, such as a space for `%20`."""
    if "%" not in name:
        return name
    from urllib.parse import unquote

    try:
        return unquote(name, errors="strict")
    except UnicodeError:
        raise GraphError("The % escapes of this name are not UTF-8.\nPut it in quotes.") from None


def _circle_mark(arrow: str, token: Token) -> Mistake:
    return Mistake(f"symid cannot handle the circle mark of '{arrow}'.", EDGE_ADVICE, token)


def _refuse_guesses(text: str, statements: list[Any], wrapped: bool) -> None:
    """Refuse what dagitty would read in a way that its author may not have meant."""
    for key, _ in (part for part in statements if isinstance(part, _Mark)):
        if key.lower() in MARK_NAMES or not (wrapped or key == "bb"):
            advice = "Write an edge as X -> Y, and a mark as U [latent]."
            raise Mistake("symid does not know this setting.", advice, key)
    for first, second in pairwise(statements):
        if second == "," and isinstance(first, _Chain) and first.arrows:
            advice = "Write X -> {A B} for two edges, or end the statement with ';'."
            raise Mistake("A comma does not separate statements.", advice, second)
        if first == "," and isinstance(second, _Chain) and second.arrows:
            advice = "Write {A B} -> Y for two edges, or end the statement with ';'."
            raise Mistake("A comma does not separate statements.", advice, first)
        if not (isinstance(first, _Chain) and isinstance(second, _Chain)) or first.marks:
            continue
        a, b = first.ends[-1], second.ends[0]
        if not (isinstance(a, Token) and isinstance(b, Token) and a.line == b.line):
            continue
        if circle := _CIRCLE.fullmatch(text, max(0, (a.end_pos or 0) - 4), b.start_pos or 0):
            raise _circle_mark(circle[1], a)
        if circle := _CIRCLE.fullmatch(text, a.end_pos or 0, (b.start_pos or 0) + 4):
            raise _circle_mark(circle[1], b)
        if not wrapped:
            name = quoted(f"{unquoted(a)} {unquoted(b)}")
            advice = f"Quote them if they are one name, {name}, or put ';' between them."
            raise Mistake("Two names stand side by side.", advice, a, b)


def _advise(text: str, position: int) -> str:
    if re.match(r"\s*(?:Pr|[pPE]|[A-Z]{3})\*?\s*[(\[]", text) and ";" not in text:
        return "This looks like a query. In Python it comes first; in a command, after the graph."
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
    check_size(text)
    statements, wrapped = _GRAPHS.parse(text)
    reader = _Reader(text)
    try:
        _refuse_guesses(text, statements, wrapped)
        reader.read(statements)
    except Mistake as mistake:
        raise mistake.within(text) from None
    return reader.draft.graph()

"""What the readers of graph text share: their limits, and the placing of a refusal."""

import re
from itertools import islice

from lark import Token

from symid import limits
from symid.errors import GraphError, ParseError, pointed

WORDS = 4_000_000  # names and signs in one graph's text; a parser keeps an object for each
ATTRIBUTES = 200
_WORD = r""""(?:[^"\\\n]|\\.)*+"?|[\w.%]++"""


def located(error: GraphError, text: str, where: Token | tuple[int, int]) -> ParseError:
    """Return a draft's refusal, with the token or span that caused it underlined."""
    start, end = where if isinstance(where, tuple) else (where.start_pos or 0, where.end_pos or 0)
    problem, _, advice = str(error).partition("\n")
    return ParseError(pointed(problem, text, start, end, advice), start)


def check_size(text: str, names: bool = True) -> None:
    """Raise `LimitError` from a quick count, before a parser spends time on oversize text."""
    check_count(text, r"->|<-(?!>)", limits.EDGES, "edges")
    check_count(text, _WORD + r"|[-<>]++|\S", WORDS, "names and signs in the graph")
    if names and len(text) > limits.VERTICES:
        found = set(re.findall(rf"\[[^]]*+|(?:#|//)[^\n]*+|({_WORD})", text))
        # Keywords and settings pass for names here, so the draft has the last word.
        limits.check_limit(len(found) - 1000, limits.VERTICES, "vertices")


def check_count(text: str, pattern: str, limit: int, what: str) -> None:
    """Raise `LimitError` if `pattern` occurs more than `limit` times."""
    if len(text) > limit and next(islice(re.finditer(pattern, text), limit, None), None):
        limits.check_limit(limit + 1, limit, what)


def check_depth(depth: int) -> None:
    """Guard a reader's recursion, since a comment can hide brackets from the count before it."""
    limits.check_limit(depth, limits.NESTING, "brackets inside one another")


def check_attributes(attributes: dict[str, str]) -> None:
    """Refuse a list of attributes that would be slow to apply to each vertex of a group."""
    limits.check_limit(len(attributes), ATTRIBUTES, "attributes in one list")

"""The query language."""

import re
from typing import Any

from lark import Token

from symid import limits
from symid.errors import QueryError
from symid.expression.query import Contrast, Event, Quantity, Query
from symid.names import LETTER, quoted, unquoted
from symid.parsing.language import Language, Mistake


def _events(parts: list[Any]) -> list[Event]:
    """Return the events of a list that also holds runs of plain names."""
    events: list[Event] = []
    for part in parts:
        events += [part] if type(part) is Event else map(Event, part.replace(",", " ").split())
    return events


class _Builder:
    do = staticmethod(_events)

    @staticmethod
    def event(parts: list[Any]) -> Event:
        has_value = isinstance(parts[-1], Token) and parts[-1].type == "VALUE"
        value = unquoted(parts.pop()) if has_value else None
        return Event(unquoted(parts[0]), value, tuple(_events(parts[1:])))

    @staticmethod
    def quantity(parts: list[Any]) -> Quantity:
        opening = parts[0]
        outcomes: list[Event] = []
        treatments: list[Event] = []
        conditions: list[Event] = []
        side = outcomes
        for part in parts[1:]:
            if type(part) is list:
                treatments += part
            elif type(part) is Token and part.type == "BAR":
                side = conditions
            else:
                side += _events([part])
        is_mean = opening[0] == "E"
        if is_mean and (len(outcomes) > 1 or outcomes[0].value is not None):
            raise Mistake(
                "A mean takes one outcome, without a value.",
                "Write E[Y | do(X)] for a mean, or p(Y=1 | do(X)) for a probability.",
                opening,
            )
        return Quantity(
            tuple(outcomes), tuple(treatments), tuple(conditions), is_mean, "*" in opening
        )

    @staticmethod
    def contrast(parts: list[Any]) -> Contrast:
        left, operator, right = parts
        return Contrast(left, "/" if operator == "/" else "-", right)


def _advise(text: str, position: int) -> str:
    before = re.search(rf"({LETTER}+)([ -])$", text[max(0, position - 80) : position + 1].rstrip())
    before = before or re.search(rf"({LETTER}+)( +)$", text[max(0, position - 80) : position])
    after = re.match(rf"-?({LETTER}+)", text[position:])
    if before and after and before[1] == "do":
        return f"Write do({after[1]})."
    if before and after:
        name = quoted(before[1] + before[2] + after[1])
        return f"Put a comma between two names, or quote a single one: {name}."
    return "A query looks like p(Y | do(X), Z) or E[Y | do(X=1)] - E[Y | do(X=0)]."


_WORDS = {"PROBABILITY": "'p('", "MEAN": "'E['", "_DO": "'do('", "OPERATOR": "'-' or '/'"}
_QUERIES = Language("query", _Builder, _WORDS, _advise, limits.QUERY_CHARACTERS)


def parse_query(text: str) -> Query:
    """Return the query that `text` states.

    >>> parse_query("p(Y | do(X=1))").treatments
    (Event(name='X', value='1', settings=()),)
    """
    if not isinstance(text, str):
        kind = type(text).__name__
        raise QueryError(f"A query is text such as 'p(Y | do(X))', not a {kind}. It comes first.")
    query: Query = _QUERIES.parse(text)
    return query

"""Every error that input can cause, and the pieces that their messages share."""

from collections.abc import Iterable

from symid.names import listed

_EXCERPT = 40  # characters shown on each side of a mistake


class SymidError(Exception):
    """The base of every error that input can cause."""


class ParseError(SymidError):
    """Text that is not in the language expected of it. `position` is an offset into it."""

    def __init__(self, message: str, position: int | None = None) -> None:
        super().__init__(message)
        self.position = position


class GraphError(SymidError):
    """A graph that does not suit the job, such as one with a cycle."""


class QueryError(SymidError):
    """A query that does not fit its graph."""


class DataError(SymidError):
    """A table that cannot be read, or cannot give the number asked for."""


class OptionError(SymidError):
    """An option with a value that it cannot take."""


class LimitError(SymidError):
    """Input past one of the limits in `symid.limits`."""


class MissingExtra(SymidError):
    """A feature whose optional dependency is not installed."""


class Undecided(SymidError):
    """No formula was found, and there is no proof that none exists."""


class SymidWarning(UserWarning):
    """A result that stands, but is incomplete or needs care."""


def pointed(problem: str, text: str, start: int, end: int, advice: str = "") -> str:
    """Return a message that shows `text[start:end]` underlined in its line."""
    from unicodedata import combining, east_asian_width

    def width(part: str) -> int:
        return sum(0 if combining(c) else 1 + (east_asian_width(c) in "WF") for c in part)

    line_start = text.rfind("\n", 0, start) + 1
    line_end = text.find("\n", start)
    line_end = len(text) if line_end < 0 else line_end
    end = min(end, line_end, start + 2 * _EXCERPT)
    left, right = max(line_start, start - _EXCERPT), min(line_end, end + _EXCERPT)
    before = "..." * (left > line_start) + text[left:start]
    excerpt = before + text[start:right] + "..." * (right < line_end)
    excerpt = "".join(c if c.isprintable() else " " for c in excerpt).rstrip()
    if "\n" in text.strip():
        number = text.count("\n", 0, start) + 1
        problem = f"Line {number}: {problem}"
    marks = " " * width(before) + "^" * max(1, width(text[start:end]))
    return f"{problem}\n    {excerpt}\n    {marks}\n{advice}".rstrip()


def suggestion(name: str, known: Iterable[str], noun: str = "vertices") -> str:
    """Return 'Did you mean ...?' with the nearest known name, or else a list of them."""
    from difflib import get_close_matches

    known = list(known)
    by_folded = {candidate.casefold(): candidate for candidate in known}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"The {noun} are {listed(known)}." if known else f"There are no {noun}."


def check_choice(option: str, value: object, choices: Iterable[object]) -> None:
    """Raise `OptionError` unless `value` is one of `choices`."""
    choices = list(choices)
    if value not in choices:
        raise OptionError(f"{option} cannot be {value!r}. Use {' or '.join(map(repr, choices))}.")

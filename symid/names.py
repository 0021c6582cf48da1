"""Users' names: how they are quoted, sorted and listed."""

import re
from collections.abc import Container, Iterable
from functools import lru_cache

# The letters of a bare name, as in grammar/common.lark. `\w` alone misses combining marks.
LETTER = r"[\w.\u0300-\u036f\u0591-\u109f\u1780-\u17d3\u200c\u200d]"
_NEEDS_ESCAPE = r'["\\\x00-\x1f\x7f\x85\u2028\u2029]'
_ESCAPE = r"""\\(["'\\])|(?:\\u[0-9a-fA-F]{4})+"""
_DIGITS = re.compile(r"([0-9]+)")


def quoted(name: str) -> str:
    """Return `name` as the three languages write it: bare if it can be, else in quotes.

    >>> print(quoted("age"), quoted("blood pressure"))
    age "blood pressure"
    """
    if (name.isascii() and name.isidentifier()) or re.fullmatch(f"{LETTER}+", name):
        return name
    return f'"{re.sub(_NEEDS_ESCAPE, _escape, name)}"'


def quoted_value(value: str) -> str:
    """Return a variable's value as it is written after `=`, where a sign needs no quotes."""
    return value if re.fullmatch(r"[-+][0-9.]+", value) else quoted(value)


def unquoted(token: str) -> str:
    """Return the name that a bare or quoted token stands for."""
    if token[0] not in "\"'":
        return str(token)
    return re.sub(_ESCAPE, _unescape, token[1:-1])


def _escape(match: re.Match[str]) -> str:
    letter = match[0]
    return "\\" + letter if letter in '"\\' else f"\\u{ord(letter):04x}"


def _unescape(match: re.Match[str]) -> str:
    return match[1] or bytes.fromhex(match[0].replace("\\u", "")).decode("utf-16-be", "replace")


@lru_cache(maxsize=1 << 16)
def natural_key(name: str) -> tuple[str, str]:
    """Return a sort key that ignores case and puts `A2` before `A10`."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), name.casefold()), name


def unused(title: str, taken: Container[str]) -> str:
    """Return a column's title, with trailing underscores if that is needed to set it apart."""
    while title in taken:
        title += "_"
    return title


def listed(names: Iterable[str], most: int = 12) -> str:
    """Return names as a sentence lists them, cut short after `most`.

    >>> listed(["A", "B", "C"])
    'A, B and C'
    """
    words = [quoted(name) for name in names]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))

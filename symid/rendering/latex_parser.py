"""The mathematics that symid writes, read back as a tree to measure it or to show it in HTML."""

import re
from collections import deque
from typing import NamedTuple

from symid.rendering.latex_names import ACCENTS

FONTS = {"\\mathrm", "\\mathit", "\\mathbf", "\\mathsf", "\\mathcal", "\\mathbb", "\\operatorname"}
TEXTS = {"\\text", "\\texttt", "\\textrm", "\\textit"}
FENCES = {"\\bigl", "\\bigr", "\\Bigl", "\\Bigr", "\\Big", "\\left", "\\right"}
SPACES = {"\\,": 0.17, "\\;": 0.28, "\\ ": 0.34, "\\!": 0.0, "\\quad": 1.0, "\\qquad": 2.0}
_ONE = {*FONTS, *TEXTS, *FENCES, *ACCENTS.values(), "\\substack", "\\ensuremath", "\\fontencoding"}
_ARITY = dict.fromkeys(_ONE, 1) | dict.fromkeys(["\\frac", "\\overset", "\\underset"], 2)
_TOKEN = re.compile(r"(\\[a-zA-Z]+) *|(\\.|.)", re.DOTALL)


class Tex(NamedTuple):
    """A character or a command with its arguments; `{` is a group, and `_` or `^` a script."""

    head: str
    parts: tuple["Tex", ...] = ()


def parse_latex(latex: str) -> Tex:
    """Return the group that `latex` makes. A command that is not known takes no arguments."""
    return _group(deque(word or other for word, other in _TOKEN.findall(latex)))


def split(group: Tex, separator: str = "\\\\") -> list[Tex]:
    """Return the rows of a group, or the parts that another separator makes."""
    found: list[list[Tex]] = [[]]
    for part in group.parts:
        if part.head == separator:
            found.append([])
        else:
            found[-1].append(part)
    return [Tex("{", tuple(row)) for row in found]


def _group(tokens: deque[str]) -> Tex:
    parts: list[Tex] = []
    while tokens and (token := tokens.popleft()) != "}":
        if token in ("_", "^"):
            parts.append(Tex(token, (parts.pop() if parts else Tex("{"), _argument(tokens))))
        else:
            parts.append(_item(token, tokens))
    return Tex("{", tuple(parts))


def _argument(tokens: deque[str]) -> Tex:
    return _item(tokens.popleft(), tokens) if tokens else Tex("{")


def _item(token: str, tokens: deque[str]) -> Tex:
    if token == "{":
        return _group(tokens)
    return Tex(token, tuple(_argument(tokens) for _ in range(_ARITY.get(token, 0))))

"""The options of LaTeX output."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from types import MappingProxyType
from typing import Any, Self

from symid.errors import OptionError, check_choice, suggestion

PROBABILITIES = ("p", "P", "Pr")
NOTATIONS = ("do", "potential")
# The text of LaTeX's article class is about 33 em wide at each size. This leaves room for a number.
PAGE_WIDTH = 30.0
NARROWEST = 12.0


@dataclass(frozen=True)
class LatexStyle:
    """How a formula is written in LaTeX.

    probability: "p", "P" or "Pr".
    lowercase: write a variable's value in lower case, as in p(y | x).
    integrals: True to integrate over every summed variable, or the names of the continuous ones.
    notation: "do" for p(Y | do(X)), or "potential" for p(Y(X)).
    symbols: your own LaTeX for some names. It is used as it stands.
    lhs: begin with the query and "=", and end with any "for any Z".
    width: the longest line, in em. None never breaks a line.
    """

    probability: str = "p"
    lowercase: bool = False
    integrals: bool | Collection[str] = False
    notation: str = "do"
    symbols: Mapping[str, str] = field(default_factory=dict, hash=False)
    lhs: bool = False
    width: float | None = PAGE_WIDTH

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """Return the style that keyword arguments ask for, or raise `OptionError`."""
        known = [option.name for option in fields(cls)]
        for name in options:
            if name not in known:
                advice = suggestion(name, known, "options")
                raise OptionError(f"{name!r} is not an option of LaTeX output. {advice}")
        return cls(**options)

    def __post_init__(self) -> None:
        check_choice("probability", self.probability, PROBABILITIES)
        check_choice("notation", self.notation, NOTATIONS)
        check_choice("lowercase", self.lowercase, (True, False))
        check_choice("lhs", self.lhs, (True, False))
        width = self.width
        if width is not None and not (isinstance(width, int | float) and width >= NARROWEST):
            raise OptionError(f"width cannot be {width!r}. Give at least {NARROWEST:g} (em).")
        object.__setattr__(self, "integrals", _checked_integrals(self.integrals))
        object.__setattr__(self, "symbols", _checked_symbols(self.symbols))

    def is_integrated(self, name: str) -> bool:
        """Return whether a sum over this variable is written as an integral."""
        return self.integrals if isinstance(self.integrals, bool) else name in self.integrals


def _checked_integrals(integrals: object) -> bool | frozenset[str]:
    if isinstance(integrals, bool):
        return integrals
    names = [integrals] if isinstance(integrals, str) else integrals
    if not isinstance(names, Collection) or not all(isinstance(name, str) for name in names):
        raise OptionError(f"integrals cannot be {integrals!r}. Use True, False or some names.")
    return frozenset(names)


def _checked_symbols(symbols: object) -> Mapping[str, str]:
    if not isinstance(symbols, Mapping):
        raise OptionError(r"symbols maps names to LaTeX, as in {'blood pressure': r'\beta'}.")
    owners: dict[str, str] = {}
    for name, symbol in symbols.items():
        if not (isinstance(symbol, str) and symbol.strip() and _is_self_contained(symbol)):
            raise OptionError(
                f"The symbol for {name!r} cannot be {symbol!r}. Give LaTeX for math mode, "
                "with braces that match and no bare $, %, & or #."
            )
        if owners.setdefault(symbol, name) != name:
            raise OptionError(f"{owners[symbol]!r} and {name!r} cannot share the symbol {symbol}.")
    return MappingProxyType(dict(symbols))


def _is_self_contained(symbol: str) -> bool:
    depth = 0
    for letter in re.sub(r"\\[^\\]", "", symbol):
        depth += (letter == "{") - (letter == "}")
        if depth < 0 or letter in "$%&#\\":
            return False
    return depth == 0

"""A table's path, with the options for reading it."""

import os
from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass

from symid.errors import OptionError, check_choice

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class TableFile:
    """A path, with the options that settle how to read it. It goes wherever data does.

    `missing` adds spellings of a missing value. `labels` names columns to keep as text, in which
    only an empty cell or one of `missing` is missing. `sheet` is a name, or a number from 1.

    >>> TableFile("survey.csv", encoding="cp1252", decimal=",", missing=[-99]).missing
    ('-99',)
    """

    path: str | os.PathLike[str]
    _: KW_ONLY
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | int | None = None
    missing: Collection[str | float] = ()
    labels: Collection[str] = ()

    def __post_init__(self) -> None:
        separator = _SEPARATOR_NAMES.get(str(self.separator), self.separator)
        if separator is not None and not (
            len(str(separator).encode(errors="replace")) == 1 and separator not in '"\r\n'
        ):
            raise OptionError(f"separator cannot be {separator!r}. Use one sign, or 'tab'.")
        check_choice("decimal", self.decimal or ".", ".,")
        object.__setattr__(self, "separator", separator)
        for option in ("missing", "labels"):
            values = getattr(self, option)
            values = [values] if isinstance(values, str | int | float) else values
            object.__setattr__(self, option, tuple(str(value).strip() for value in values))

    def is_labelled(self, name: str) -> bool:
        """Return whether `labels` names this column, in any case."""
        return name.strip().casefold() in map(str.casefold, self.labels)


def option_advice(option: str, value: str) -> str:
    """Return how a reading option is given, on the command line and in Python."""
    word = value if value.replace("_", "").isalnum() else f'"{value}"'
    return f"--{option} {word} (in Python: TableFile(path, {option}={value!r}))"

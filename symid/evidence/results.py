"""What the results of this package share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from itertools import count, islice

from symid.names import natural_key
from symid.rendering.document import Block
from symid.rendering.prose import Document

_NUMBER = re.compile(r"[-+]?[0-9]{1,14}(\.[0-9]{1,14})?")


class Result(ABC):
    """A result that prints as text, and displays itself in a notebook."""

    @abstractmethod
    def blocks(self) -> list[Block]:
        """Return the result as paragraphs, for any output format to write."""

    def __repr__(self) -> str:
        return repr(Document(self.blocks()))

    def _repr_markdown_(self) -> str:
        return Document(self.blocks()).markdown()


def labels_for(named: Iterable[str], states: int) -> tuple[str, ...]:
    """Return the value of each state, at least `states` of them, with the `named` values first.

    >>> labels_for(["1"], 3), labels_for(["yes", "2"], 3)
    (('0', '1', '2'), ('2', 'yes', '3'))
    """
    first = sorted(set(named), key=natural_key)
    first = [] if {*first} <= {"0", "1"} else first
    numbers = (label for label in map(str, count(len(first))) if label not in first)
    return (*first, *islice(numbers, max(0, states - len(first))))


def number_of(label: str, state: int) -> Fraction:
    """Return what a value counts for in a mean: itself if it is a number, else its state."""
    return Fraction(label if _NUMBER.fullmatch(label) else state)


def canonical(value: str) -> str:
    """Return one spelling for all that are the same number, such as 1, +1 and 1.0."""
    return f"{Decimal(value).normalize() + 0:f}" if _NUMBER.fullmatch(value) else value

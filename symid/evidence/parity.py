"""Models in which each bit is the parity of its inputs, and their exact probabilities."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from graphlib import TopologicalSorter
from operator import xor
from typing import NamedTuple

from symid.graph.bitsets import members
from symid.limits import check_limit
from symid.names import quoted

FLIP_CHANCE = Fraction(1, 10)
MOST_EQUATIONS = 20  # on flips alone, in one event: the work doubles with each


class Bit(NamedTuple):
    """One bit of a variable, worth `2 ** place` in its state."""

    name: str
    place: int


class Noise(NamedTuple):
    """An independent hidden bit: a fair "coin", or a "flip" that is 1 with chance 1/10."""

    kind: str
    number: int


Input = Bit | Noise
States = Mapping[str, int]


@dataclass(frozen=True, repr=False)
class ParityModel:
    """Structural `equations`: each bit is the sum of its inputs, modulo 2.

    A variable without an equation is a fair coin, tossed on its own.
    """

    equations: Mapping[Bit, tuple[Input, ...]]

    @cached_property
    def widths(self) -> dict[str, int]:
        """How many bits each variable has."""
        return {name: place + 1 for name, place in sorted(self.equations)}

    def equation(self, bit: Bit) -> str:
        """Return the equation of one bit."""
        inputs = " + ".join(map(self._label, self.equations[bit]))
        return f"{self._label(bit)} = {inputs or 0}"

    def __repr__(self) -> str:
        return "\n".join(map(self.equation, self.equations))

    def probability(self, event: States, do: States) -> Fraction:
        """Return the exact chance that variables have these states, with others set."""
        forms, noise = self._forms(do), self._noise
        rows = [
            forms[Bit(name, place)] ^ (state >> place & 1)
            for name, state in event.items()
            for place in range(self.widths[name])
        ]
        pivots = _echelon(rows)
        first_coin = 1 << 1 + sum(source.kind == "flip" for source in noise)
        residual = [row for row in pivots if row < first_coin]
        check_limit(len(residual), MOST_EQUATIONS, "equations in a parity model's event")
        # Each sum of the residual equations is biased by the flips that it holds.
        sums = [0]
        for row in residual:
            sums += [row ^ earlier for earlier in sums]
        bias = 1 - 2 * FLIP_CHANCE
        total = sum((-1) ** (row & 1) * bias ** (row >> 1).bit_count() for row in sums)
        return Fraction(total, 1 << len(pivots))

    def law(self, hidden: Iterable[str]) -> set[frozenset[Input]] | None:
        """Return the equations that the other variables obey once all coins are eliminated.

        They determine the observed distribution. None means that it has a cell of chance zero.
        """
        forms, unseen = self._forms({}), set(hidden)
        bits = sorted(bit for bit in self.equations if bit.name not in unseen)
        if len(_echelon(forms[bit] for bit in bits)) < len(bits):
            return None
        columns: list[Input] = [*bits, *self._noise]
        first_coin = 1 << len(bits) + sum(source.kind == "flip" for source in self._noise)
        rows = _echelon(forms[bit] >> 1 << len(bits) | 1 << i for i, bit in enumerate(bits))
        reduced: dict[int, int] = {}  # by pivot: the form that is unique
        pivots = 0
        for row in sorted(row for row in rows if row < first_coin):
            pivot = row.bit_length() - 1
            reduced[pivot] = reduce(xor, (reduced[i] for i in members(row & pivots)), row)
            pivots |= 1 << pivot
        return {frozenset(columns[i] for i in members(row)) for row in reduced.values()}

    @cached_property
    def _noise(self) -> list[Noise]:
        """The flips, then the coins, which elimination thus takes first."""
        found = {x for inputs in self.equations.values() for x in inputs if isinstance(x, Noise)}
        return sorted(found, key=lambda source: (source.kind == "coin", source.number))

    def _forms(self, do: States) -> dict[Input, int]:
        """Return each bit as a sum of noise: an integer whose lowest bit is the constant."""
        forms: dict[Input, int] = {source: 2 << i for i, source in enumerate(self._noise)}
        for bit in TopologicalSorter[Input](dict(self.equations.items())).static_order():
            if isinstance(bit, Bit) and bit.name in do:
                forms[bit] = do[bit.name] >> bit.place & 1
            elif isinstance(bit, Bit):
                forms[bit] = reduce(xor, (forms[source] for source in self.equations[bit]), 0)
        return forms

    def _label(self, source: Input) -> str:
        if isinstance(source, Noise):
            return f"{source.kind}({source.number})"
        return quoted(source.name) + f"#{source.place + 1}" * (self.widths[source.name] > 1)


def _echelon(rows: Iterable[int]) -> list[int]:
    """Return a basis of the rows over GF(2), with no two sharing their highest bit."""
    basis: dict[int, int] = {}
    for row in rows:
        while row.bit_length() in basis:
            row ^= basis[row.bit_length()]
        if row:
            basis[row.bit_length()] = row
    return list(basis.values())

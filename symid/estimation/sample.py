"""The complete rows of a table, in memory, as labels and numbers."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from symid.errors import DataError
from symid.estimation.settings import Settings
from symid.tables.tally import (
    Array,
    as_numbers,
    complete_rows,
    encode,
    find_level,
    is_missing,
    occurring,
)

FEW_VALUES = 10  # a column of numbers with more distinct values is modelled as continuous
_GLANCE = 1_000

# A discrete variable's value is the number of its label; a continuous one's is itself.
Setting = Mapping[str, Any]


def are_measurements(name: str, column: Array) -> bool:
    """Return whether some values are numbers, and too various to be labels."""
    if column.dtype.kind == "O":
        values = (value for value in column if not is_missing(value))
        if not all(isinstance(value, Real | Decimal) for value in values):
            return False
    elif column.dtype.kind not in "iuf":
        return False
    for part in (column[:_GLANCE], column):
        numbers = as_numbers(name, part)
        numbers = numbers[~np.isnan(numbers)]
        distinct = np.unique(numbers)
        if len(distinct) > FEW_VALUES:
            return True
    # In a very short table, fractions that hardly repeat are measurements too.
    return bool((distinct % 1).any()) and 2 * len(distinct) > len(numbers)


def gaps_in(column: Array) -> Array:
    """Return where a column has no value."""
    if column.dtype.kind == "O":
        return np.fromiter(map(is_missing, column), bool, len(column))
    return np.asarray(column != column)


class Sample:
    """`codes` index the `levels` of discrete variables; `numbers` has the others and outcomes."""

    def __init__(
        self,
        columns: Mapping[str, Array],
        discrete: Collection[str],
        numeric: Collection[str],
        settings: Settings,
    ) -> None:
        weights, weight_type = settings.weighting
        numbers = {name: as_numbers(name, columns[name]) for name in numeric}
        coded = {v: encode(v, columns[v], v in settings.categorical) for v in discrete}
        cluster = settings.cluster and encode(settings.cluster, columns[settings.cluster], True)
        gaps = [*map(np.isnan, numbers.values()), *(missing for _, _, missing in coded.values())]
        gaps.append(cluster[2] if cluster else None)
        size = len(next(iter(columns.values())))
        weight = as_numbers(weights, columns[weights]) if weights else None
        used, self.rows, self.left_out, self.weight_type = complete_rows(
            size, gaps, weights, weight, weight_type
        )
        if weight is not None:
            used = np.arange(size)[used][weight[used] > 0]
        self.is_weighted = weight is not None
        self.weights: Array = (np.ones(size) if weight is None else weight)[used]
        self.numbers = {name: values[used] for name, values in numbers.items()}
        self.levels: dict[str, list[Any]] = {}
        self.codes: dict[str, Array] = {}
        for name, (codes, labels, _) in coded.items():
            self.codes[name], self.levels[name] = occurring(codes[used], labels)
        self.clusters = occurring(cluster[0][used], cluster[1])[0] if cluster else None

    @property
    def sizes(self) -> Array:
        """How many observations each row stands for."""
        return self.weights if self.weight_type == "frequency" else np.ones(len(self.weights))

    def standard_error(self, slope: Array) -> float:
        """Return the standard error of an estimate with this gradient in the rows' weights."""
        variance = (self.weights**2 / self.sizes) @ slope**2
        return float(np.sqrt(variance)) if self.weight_type else np.nan

    def value(self, name: str, text: str) -> Any:
        """Return what a query's value for a variable means."""
        if name in self.levels:
            return find_level(name, text, self.levels[name])
        try:
            if np.isfinite(number := float(text)):
                return number
        except ValueError:
            pass
        raise DataError(f"Column {name!r} is continuous, so {text!r} cannot be a value of it.")

    def label(self, name: str, value: Any) -> Any:
        """Return a value as the table has it."""
        return self.levels[name][value] if name in self.levels else value

    def has(self, setting: Setting) -> Array:
        """Return which rows have these values of discrete variables."""
        found = np.ones(len(self.weights), bool)
        for name, code in setting.items():
            found &= self.codes[name] == code
        return found

    def describe(self, setting: Setting, names: Sequence[str] = (), row: int = 0) -> str:
        """Return a setting in words, followed by one row's values of the discrete `names`."""
        seen = {v: self.codes[v][row] for v in names if v in self.codes and v not in setting}
        return ", ".join(f"{v}={self.label(v, x)!r}" for v, x in {**setting, **seen}.items())

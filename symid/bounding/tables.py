"""The tables that bounds are computed from, counted on common levels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from math import isfinite
from typing import NamedTuple

import numpy as np

from symid.bounding import limits
from symid.errors import DataError, OptionError
from symid.tables.counts import count, glance
from symid.tables.frames import Data, open_table, read_columns
from symid.tables.tally import Counts, as_numbers, is_missing

Range = tuple[float, float]


class Table(NamedTuple):
    """Data on the variables `measured`, drawn with those in `done` set."""

    data: Data
    weights: str | None
    weight_type: str | None
    measured: tuple[str, ...]
    done: tuple[str, ...] = ()

    def counted(
        self, names: Sequence[str], split: Mapping[str, Range], categorical: Collection[str]
    ) -> Counts:
        """Return the counts of those of `names` that the table has.

        An outcome in `split` counts for each end of its range, in the shares that keep its mean.
        """
        names = [name for name in names if name in self.measured + self.done]
        outcomes = [name for name in names if name in split]
        variables = [name for name in names if name not in split]
        counts = count(self.data, variables, outcomes, self.weights, self.weight_type, categorical)
        for name in outcomes:
            (low, high), weights = split[name], counts.weights
            mean = counts.shifts[name] + counts.sums[1, (name,)] / np.where(weights, weights, 1)
            upper = np.clip((mean - low) / (high - low), 0, 1)
            shares = np.concatenate([1 - upper, upper])
            codes = {other: np.tile(codes, 2) for other, codes in counts.codes.items()}
            counts = replace(
                counts,
                levels={**counts.levels, name: [low, high]},
                codes=codes | {name: np.repeat([0, 1], len(weights))},
                sums={key: np.tile(sums, 2) * shares for key, sums in counts.sums.items()},
            )
        return counts


def too_fine(table: Table, names: Sequence[str], categorical: Collection[str]) -> list[str]:
    """Return the columns that have too many values to make strata of, judging by the first rows."""
    if not (names := [name for name in names if name not in categorical]):
        return []
    return [
        name
        for name, column in glance(open_table(table.data, names)).items()
        if len({v for v in column.tolist() if not is_missing(v)}) > limits.COVARIATE_LEVELS
    ]


def checked_range(stated: Sequence[float] | None) -> Range | None:
    """Return the user's range of the outcome, or raise `OptionError`."""
    if stated is None:
        return None
    try:
        low, high = map(float, stated)
    except (TypeError, ValueError):
        low = high = 0
    if not (low < high and isfinite(high - low)):
        raise OptionError(
            f"The outcome's range cannot be {stated!r}. Give its least and greatest possible "
            "values, both finite, such as (0, 100)."
        )
    return low, high


def outcome_range(tables: Sequence[Table], name: str, stated: Range | None) -> tuple[Range, bool]:
    """Return the range of a mean's outcome, and whether that outcome is continuous."""
    columns = [read_columns(t.data, [name])[name] for t in tables if name in t.measured]
    values = np.unique(np.concatenate([as_numbers(name, column) for column in columns]))
    values = values[~np.isnan(values)]
    if not len(values):
        raise DataError(f"Column {name!r} has no values.")
    low, high = float(values[0]), float(values[-1])
    is_continuous = len(values) > (2 if (values % 1).any() else limits.OUTCOME_LEVELS)
    if stated is None and (is_continuous or low == high):
        raise DataError(
            f"Bounds on the mean of {name!r} depend on the least and greatest values that it could "
            f"take, and the data ({low:g} to {high:g}) do not settle those. State them:\n"
            "    --outcome-range LOW HIGH (in Python: outcome_range=(low, high))"
        )
    if stated and not stated[0] <= low <= high <= stated[1]:
        raise DataError(
            f"Column {name!r} runs from {low:g} to {high:g}, outside its stated range, "
            f"{stated[0]:g} to {stated[1]:g}. Widen the range, or correct the data."
        )
    return stated or (low, high), is_continuous

"""Standard errors and intervals from a tape. NumPy only: exported modules hold a copy.

The gradient of a plug-in estimate in the rows' weights is its influence function.
"""

import warnings
from collections.abc import Mapping, Sequence
from itertools import product
from statistics import NormalDist
from typing import Any

import numpy as np

from symid.errors import DataError, SymidWarning
from symid.numeric.tape import Factor, Tape
from symid.tables.tally import Array

RESULT_COLUMNS = ("estimate", "se", "lower", "upper", "rows", "left_out")
BATCH_CELLS = 4_000_000  # bounds the memory of one reverse pass


def influence(tape: Tape, result: Factor, seeds: Array) -> list[dict[str | None, Array]]:
    """Return, for each table, the derivatives of some sums of `result` in each cell's totals.

    `seeds` has one array of coefficients for each sum. A row of weight w in a cell moves a sum by
    w times: the entry under None, plus each outcome's entry times that outcome less its shift.
    """
    tables = tape.cells.tables
    found: list[dict[str | None, Array]] = [
        {name: np.zeros((len(seeds), len(table.weights))) for name in (None, *table.shifts)}
        for table in tables
    ]
    slopes = {result: seeds}
    for factor in reversed(tape.factors):
        if factor not in slopes:
            continue
        slope = np.broadcast_to(slopes.pop(factor), (len(seeds), *factor.values.shape))
        for source, reverse in factor.inputs:
            if source.inputs or source in tape.leaves:
                slopes[source] = slopes.get(source, 0) + reverse(slope)
        if factor in tape.leaves:
            table, times, cells, places = tape.leaves[factor]
            gathered = slope.reshape(len(seeds), -1).take(places, axis=1)
            where = slice(None) if len(cells) == len(tables[table].weights) else cells
            found[table][times][:, where] += gathered
            if times is not None:
                found[table][None][:, where] += tables[table].shifts[times] * gathered
    return found


def standard_errors(tape: Tape, result: Factor) -> Array:
    """Return the standard error of each entry of `result`. The tables are independent samples."""
    tables, size = tape.cells.tables, result.values.size
    variance = np.full(size, np.nan)
    if any(table.weight_type is None for table in tables):
        return variance.reshape(result.values.shape)
    entries = np.flatnonzero(~np.isnan(result.values))
    batch = max(1, BATCH_CELLS // (tape.allocated + tape.occurring + 1))
    for start in range(0, len(entries), batch):
        chosen = entries[start : start + batch]
        seeds = np.zeros((len(chosen), size))
        seeds[np.arange(len(chosen)), chosen] = 1
        slopes = influence(tape, result, seeds.reshape(len(chosen), *result.values.shape))
        variance[chosen] = 0
        for table, slope in zip(tables, slopes, strict=True):
            power = 2 if table.weight_type == "sampling" else 1
            for a, b in product(slope, repeat=2):
                outcomes = tuple(sorted(name for name in (a, b) if name is not None))
                variance[chosen] += (slope[a] * slope[b]) @ table.sums[power, outcomes]
    errors: Array = np.sqrt(np.maximum(variance, 0))
    return errors.reshape(result.values.shape)


def interval(estimate: Array, se: Array, scale: str, level: float = 0.95) -> tuple[Array, Array]:
    """Return the ends of Wald intervals that respect the range of the estimates.

    `scale` is "probability" (logit), "ratio" (log), "risk difference" (within 1 of 0) or "mean".
    """
    if not 0 < level < 1:
        raise DataError(f"An interval's level lies between 0 and 1, such as 0.95, not {level}.")
    reach = NormalDist().inv_cdf((1 + level) / 2) * se
    ends = np.array([estimate - reach, estimate + reach])
    signed = np.array([-reach, reach])
    with np.errstate(all="ignore"):
        if scale == "ratio":
            ends = np.where(estimate != 0, estimate * np.exp(signed / estimate), ends)
        elif scale == "probability":
            spread = estimate * (1 - estimate)
            logit = np.log(estimate / (1 - estimate)) + signed / spread
            ends = np.where(spread > 1e-12, 1 / (1 + np.exp(-logit)), np.clip(ends, 0, 1))
        elif scale == "risk difference":
            ends = np.clip(ends, -1, 1)
    return ends[0], ends[1]


def tabulate(
    tape: Tape, result: Factor, columns: Mapping[str, str], scale: str, level: float = 0.95
) -> dict[str, Any]:
    """Return a row for each combination of the query's variables. `columns` gives their labels."""
    cells = tape.cells
    axes = tuple(label for label in columns.values() if label not in cells.constants)
    shape = tape.reserve(axes)
    estimate, se = (
        np.broadcast_to(Factor(result.axes, values).on(axes), shape).flatten()
        for values in (result.values, standard_errors(tape, result))
    )
    places = dict(zip(axes, np.indices(shape).reshape(len(axes), len(estimate)), strict=True))
    report_gaps(result, np.flatnonzero(np.isnan(estimate)), places, len(estimate))

    table: dict[str, Any] = {}
    for title, label in columns.items():
        if label in cells.constants:
            table[title] = as_column([cells.constant(label)])[np.zeros(len(estimate), int)]
        else:
            table[title] = as_column(cells.levels[cells.columns[label][0]])[places[label]]
    totals = [sum(getattr(t, name) for t in cells.tables) for name in ("rows", "left_out")]
    counts = [np.full(len(estimate), round(total)) for total in totals]
    numbers = [estimate, se, *interval(estimate, se, scale, level), *counts]
    return table | dict(zip(RESULT_COLUMNS, numbers, strict=True))


def report_gaps(result: Factor, gaps: Array, places: Mapping[str, Array], size: int) -> None:
    """Name the empty strata behind missing estimates: in an error, if all are missing."""
    if not len(gaps):
        return
    points = ({axis: int(place[gap]) for axis, place in places.items()} for gap in gaps[:20])
    reasons = list(dict.fromkeys(map(result.why_undefined, points)))
    why = "; ".join(reasons[:3]) + "; ..." * (len(reasons) > 3)
    advice = "Merge rare levels, or fit models with symid.estimate."
    if len(gaps) == size:
        raise DataError(f"The formula needs a stratum that is empty: {why}.\n{advice}")
    message = f"{len(gaps):,} of {size:,} estimates are missing, because {why}. {advice}"
    warnings.warn(message, SymidWarning, stacklevel=5)


def as_column(labels: Sequence[Any]) -> Array:
    """Return labels as an array: of numbers if they all are, and of text if they are mixed."""
    kinds = set(map(type, labels))
    if kinds <= {int, float} or kinds == {bool}:
        return np.array(labels)
    return np.array(labels if len(kinds) == 1 else list(map(str, labels)), object)

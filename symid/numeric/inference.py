"""The table of estimates, with intervals. NumPy only: exported modules hold a copy."""

import warnings
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from symid.errors import DataError, SymidWarning
from symid.numeric.gradient import standard_errors
from symid.numeric.tape import Factor, Tape
from symid.tables.tally import Array

RESULT_COLUMNS = ("estimate", "se", "lower", "upper", "rows", "left_out")


def interval(estimate: Array, se: Array, scale: str, level: float = 0.95) -> tuple[Array, Array]:
    """Return the ends of Wald intervals that respect the range of the estimates.

    `scale` is "probability" (logit), "ratio" (log), "risk difference" (within 1 of 0) or "mean".
    """
    if not (isinstance(level, float) and 0 < level < 1):
        raise DataError(f"An interval's level lies between 0 and 1, such as 0.95, not {level!r}.")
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
    advice = "Merge rare levels, or fit working models: estimate with method='doubly robust'."
    if len(gaps) == size:
        raise DataError(f"The formula needs a stratum that is empty: {why}.\n{advice}")
    message = f"{len(gaps):,} of {size:,} estimates are missing, because {why}. {advice}"
    warnings.warn(message, SymidWarning, stacklevel=5)


def as_column(labels: Sequence[Any]) -> Array:
    """Return labels as an array: of numbers if they all are, and of text if they are mixed."""
    kinds = set(map(type, labels))
    if kinds <= {int, float} or kinds == {bool}:
        numbers = np.array(labels)
        return numbers.astype(str).astype(object) if numbers.dtype == object else numbers
    return np.array(labels if len(kinds) == 1 else list(map(str, labels)), object)

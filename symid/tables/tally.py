"""Columns to counts of the combinations that occur. NumPy only: exported modules hold a copy."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from symid.errors import DataError

Array = np.ndarray[Any, Any]
Statistic = tuple[int, tuple[str, ...]]  # a power of the weight, times these outcomes
MOST_FRACTIONAL_LEVELS = 20  # a column of fractions with more values than this is continuous
DENSE_RANGE = 1 << 16  # up to this many keys, or one for each row, counting needs no sort


@dataclass(frozen=True)
class Counts:
    """A table reduced to its cells: the combinations of values that occur.

    `levels` has each variable's sorted labels, and `codes` its label's number in each cell.
    `sums` has each cell's total of the statistics that `statistics` lists.
    `weight_type` is "frequency", "sampling", or None for fractional weights of unknown kind.
    """

    levels: Mapping[str, list[Any]]
    codes: Mapping[str, Array]
    sums: Mapping[Statistic, Array]
    shifts: Mapping[str, float]
    rows: float
    left_out: float
    weight_type: str | None

    @property
    def weights(self) -> Array:
        """Each cell's total weight."""
        return self.sums[1, ()]


def statistics(outcomes: Collection[str], weight_type: str | None) -> list[Statistic]:
    """Return the sums that a cell needs: for the estimates, then for their variances.

    Outcomes are measured from a shift, lest their squares lose digits.
    """
    linear = [(), *((name,) for name in outcomes)]
    quadratic = [*linear, *combinations_with_replacement(sorted(outcomes), 2)]
    power = 2 if weight_type == "sampling" else 1
    return list(dict.fromkeys([*((1, term) for term in linear), *((power, t) for t in quadratic)]))


def tally(
    columns: Mapping[str, Array],
    variables: Sequence[str],
    outcomes: Sequence[str] = (),
    weights: str | None = None,
    weight_type: str | None = None,
    categorical: Collection[str] = (),
) -> Counts:
    """Return the counts of `variables`, with the sums of the numeric `outcomes` in each cell."""
    size = len(next(iter(columns.values())))
    numbers = {name: as_numbers(name, columns[name]) for name in (*outcomes, weights) if name}
    weight = numbers[weights] if weights else None
    coded = {name: encode(name, columns[name], name in categorical) for name in variables}
    gaps = [np.isnan(values) for values in numbers.values()]
    gaps += [missing for _, _, missing in coded.values() if missing is not None]
    used: Any = slice(None)
    rows, left_out = float(size), 0.0
    if any(gap.any() for gap in gaps):
        used = ~np.logical_or.reduce(gaps)
        rows, left_out = float(used.sum()), float((~used).sum())
    check_rows(rows, left_out)
    kept = int(rows)
    if weights and weight is not None:
        everyone, weight = float(np.nansum(weight)), weight[used]
        total, whole = float(weight.sum()), bool((weight == np.rint(weight)).all())
        weight_type = check_weights(weights, float(weight.min()), total, whole, weight_type)
        if weight_type == "frequency":
            rows, left_out = total, everyone - total if left_out else 0.0
    else:
        weight_type = "frequency"

    shifts = {name: float(numbers[name][used][0]) for name in outcomes}
    centred = {name: numbers[name][used] - shift for name, shift in shifts.items()}
    summands: dict[Statistic, Array | None] = {}
    for power, names in statistics(outcomes, weight_type):
        factors = [centred[name] for name in names] + ([] if weight is None else [weight] * power)
        summands[power, names] = reduce(np.multiply, factors) if factors else None
    kept_codes = {name: (codes[used], labels) for name, (codes, labels, _) in coded.items()}
    return Counts(*group(kept_codes, summands, kept), shifts, rows, left_out, weight_type)


def group(
    coded: Mapping[str, tuple[Array, Sequence[Any]]],
    summands: Mapping[Statistic, Array | None],
    size: int,
) -> tuple[dict[str, list[Any]], dict[str, Array], dict[Statistic, Array]]:
    """Return the levels, codes and sums of the cells. A summand of None counts rows."""
    sizes = [len(labels) for _, labels in coded.values()]
    key, span = combine([codes for codes, _ in coded.values()], sizes, size)
    rows = np.bincount(key, minlength=span)
    cells = np.flatnonzero(rows)
    sums = {
        statistic: (rows if summand is None else np.bincount(key, summand, span))[cells] * 1.0
        for statistic, summand in summands.items()
    }
    if span == np.prod(sizes, dtype=float) and 0 < len(sizes) <= 32:
        in_cells = list(np.unravel_index(cells, sizes))
    else:
        example = np.zeros(span, np.intp)
        example[key] = np.arange(size)
        in_cells = [codes[example[cells]] for codes, _ in coded.values()]
    levels, cell_codes = {}, {}
    for (name, (_, labels)), codes in zip(coded.items(), in_cells, strict=True):
        occurs = np.bincount(codes, minlength=len(labels)) > 0
        levels[name] = [labels[i] for i in np.flatnonzero(occurs)]
        cell_codes[name] = (np.cumsum(occurs) - 1)[codes]
    return levels, cell_codes, sums


def combine(codes: Sequence[Array], sizes: Sequence[int], rows: int) -> tuple[Array, int]:
    """Return a number for each row's combination of codes, in their order, and a bound on it."""
    key, span = np.zeros(rows, np.uint8), 1
    for column, size in zip(codes, sizes, strict=True):
        if span * size >= 1 << 62:
            key, span = renumber(key)
        span *= size
        # The narrowest type that holds the keys is several times faster to pass over.
        kind = np.min_scalar_type(span) if span < 1 << 32 else np.int64
        key = key.astype(kind, copy=False)
        key *= size
        key += column.astype(kind, copy=False)
    return renumber(key) if span > max(DENSE_RANGE, rows) else (key, span)


def renumber(key: Array) -> tuple[Array, int]:
    """Return the ranks of the keys among those that occur, and how many occur."""
    distinct, ranks = np.unique(key, return_inverse=True)
    return ranks, len(distinct)


def encode(
    name: str, column: Array, categorical: bool = False
) -> tuple[Array, Sequence[Any], Array | None]:
    """Return a column's codes, the sorted labels that they index, and where values are missing."""
    if column.dtype.kind == "b":
        return column.view(np.uint8), [False, True], None
    if column.dtype.kind not in "iuf" or not len(column):
        return encode_objects(name, column.tolist(), categorical)
    missing = None
    if column.dtype.kind == "f":
        missing = np.isnan(column)
        if missing.any():
            column = np.where(missing, np.nan_to_num(column[np.argmin(missing)]), column)
        if not (np.abs(column).max() < 2.0**53 and (column == np.rint(column)).all()):
            check_discrete(name, np.unique(column[:1000]).tolist(), categorical)
            labels, codes = np.unique(column, return_inverse=True)
            check_discrete(name, labels.tolist(), categorical)
            # By way of text, so that a 32-bit 0.1 is the 0.1 of a query.
            return codes, [float(str(label)) for label in labels], missing
        column = column.astype(np.int64)
    low, high = int(column.min()), int(column.max())
    if high - low < DENSE_RANGE and high < 1 << 63:
        codes = column.astype(np.int64, copy=False) - low if low else column
        return codes, range(low, high + 1), missing
    labels, codes = np.unique(column, return_inverse=True)
    return codes, labels.tolist(), missing


def encode_objects(
    name: str, values: list[Any], categorical: bool
) -> tuple[Array, Sequence[Any], Array | None]:
    """Return what `encode` does, for text and mixed values."""
    labels = sorted((v for v in dict.fromkeys(values) if not is_missing(v)), key=label_order)
    check_discrete(name, labels, categorical)
    number = {label: i for i, label in enumerate(labels)}
    codes = np.fromiter((number.get(value, -1) for value in values), np.intp, len(values))
    return codes, labels, codes < 0


def is_missing(value: object) -> bool:
    """Return whether a value is None, or unequal to itself as NaN and pandas' NA are."""
    return value is None or str(value == value) != "True"


def label_order(label: Any) -> tuple[int, float, str]:
    """Return a key that sorts numbers first, and is equal for 1, 1.0, "1" and True."""
    text = str(label)
    text = {"true": "1", "false": "0"}.get(text.lower(), text)
    try:
        number = int(text) if text.isdecimal() else float(text)
    except ValueError:
        return 1, 0, text
    return (0, number, "") if number == number and "_" not in text else (1, 0, text)


def find_level(name: str, value: str, labels: Sequence[Any]) -> int:
    """Return the number of the label that a query's value means."""
    for key in (str, label_order):
        for i, label in enumerate(labels):
            if key(label) == key(value):
                return i
    shown = ", ".join(map(repr, labels[:10])) + ", ..." * (len(labels) > 10)
    raise DataError(f"The value {value} never occurs in column {name!r}. Its values are {shown}.")


def as_numbers(name: str, column: Array) -> Array:
    """Return a column as floats, with NaN for missing values."""
    if column.dtype.kind not in "biuf":
        values = [np.nan if is_missing(value) else value for value in column.tolist()]
        try:
            column = np.array(values, float)
        except (TypeError, ValueError):
            odd = max((value for value in values if value == value), key=label_order)
            raise DataError(
                f"Column {name!r} must hold numbers, but holds {odd!r}. "
                "Recode it, or ask for the probability of one of its values."
            ) from None
    if column.dtype.kind == "f" and np.isinf(column).any():
        raise DataError(f"Column {name!r} holds an infinite value. Correct it, or leave it empty.")
    return column.astype(float, copy=False)


def check_discrete(name: str, labels: Sequence[Any], categorical: bool) -> None:
    """Refuse to make strata of a continuous column."""
    if categorical or len(labels) <= MOST_FRACTIONAL_LEVELS:
        return
    if any(isinstance(label, float) and not label.is_integer() for label in labels):
        raise DataError(
            f"Column {name!r} looks continuous, but the formula needs a stratum for each value.\n"
            f"For an outcome, ask for its mean: E[...]. Otherwise use symid.estimate, which fits "
            "models, or group the values yourself, or list the column in `categorical`."
        )


def check_rows(rows: float, left_out: float) -> None:
    """Refuse a table with no complete row."""
    if not rows and left_out:
        raise DataError(f"All {left_out:,.0f} rows have a missing value in a column that is used.")
    if not rows:
        raise DataError("The table has no rows.")


def check_weights(
    name: str, least: float, total: float, whole: bool, weight_type: str | None
) -> str | None:
    """Refuse impossible weights, and return their type: whole numbers are counts by default."""
    if weight_type not in (None, "frequency", "sampling"):
        raise DataError(f"weight_type cannot be {weight_type!r}. Use 'frequency' or 'sampling'.")
    if least < 0:
        raise DataError(f"The weights in column {name!r} cannot be negative, but one is {least:g}.")
    if not total:
        raise DataError(f"The weights in column {name!r} are all zero.")
    return weight_type or ("frequency" if whole else None)

"""Columns to counts of the combinations that occur. NumPy only: exported modules hold a copy."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import reduce
from itertools import combinations_with_replacement
from math import prod
from typing import Any

import numpy as np

from symid.errors import DataError

Array = np.ndarray[Any, Any]
Statistic = tuple[int, tuple[str, ...]]  # a power of the weight, times these outcomes
MOST_FRACTIONAL_LEVELS = 20  # a column of fractions with more values than this is continuous
DENSE_RANGE = 1 << 16  # up to this many keys, or one for each row, counting needs no sort
CACHED_ROWS = 1 << 15  # so many rows stay in the processor's cache from one sum to the next


class ContinuousColumn(DataError):
    """A column of measurements, where a formula needs strata."""

    name = ""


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
    # Whole numbers have no gaps, and become floats a part at a time.
    checked = [name for name in outcomes if columns[name].dtype.kind not in "biu"]
    numbers = {**columns, **{name: as_numbers(name, columns[name]) for name in checked}}
    weight = as_numbers(weights, columns[weights]) if weights else None
    coded = {name: encode(name, columns[name], name in categorical) for name in variables}
    gaps = [*(np.isnan(numbers[name]) for name in checked), *(gap for *_, gap in coded.values())]
    used, rows, left_out, weight_type = complete_rows(size, gaps, weights, weight, weight_type)
    weight = None if weight is None else weight[used]

    numbers = {name: narrowed(numbers[name][used]) for name in outcomes}
    shifts = {name: float(values[0]) for name, values in numbers.items()}
    kept = {name: (codes[used], labels) for name, (codes, labels, _) in coded.items()}
    size = size if isinstance(used, slice) else int(used.sum())
    if weight is None and numbers and all(x.dtype == np.uint8 for x in numbers.values()):
        # Counting an outcome's few values once is quicker than summing its powers row by row.
        finer = {name: (x, range(int(x.max()) + 1)) for name, x in numbers.items()} | kept
        if prod(len(labels) for _, labels in finer.values()) < size // 16:
            levels, codes, sums = group(finer, lambda _: [((1, ()), None)], size)
            numbers = {name: np.array(levels[name], float)[codes[name]] for name in outcomes}
            kept = {name: (codes[name], levels[name]) for name in kept}
            weight, size = sums[1, ()], len(sums[1, ()])

    def summands(part: slice) -> Iterator[tuple[Statistic, Array | None]]:
        centred = {name: numbers[name][part] - shift for name, shift in shifts.items()}
        for power, names in statistics(outcomes, weight_type):
            factors = [centred[name] for name in names]
            factors += [] if weight is None else [weight[part]] * power
            yield (power, names), reduce(np.multiply, factors) if factors else None

    return Counts(*group(kept, summands, size), shifts, rows, left_out, weight_type)


def complete_rows(
    size: int,
    gaps: Sequence[Array | None],
    name: str | None,
    weight: Array | None,
    weight_type: str | None,
) -> tuple[Any, float, float, str | None]:
    """Return an index of the rows without a gap, how many are in and out, and the weights' type."""
    masks = [*gaps, None if weight is None else np.isnan(weight)]
    found = [mask for mask in masks if mask is not None and mask.any()]
    used: Any = ~reduce(np.logical_or, found) if found else slice(None)
    rows = float(used.sum()) if found else float(size)
    left_out = size - rows
    check_rows(rows, left_out)
    if name is None or weight is None:
        return used, rows, left_out, "frequency"
    kept = weight[used]
    total, whole = float(kept.sum()), bool((kept == np.rint(kept)).all())
    weight_type = check_weights(name, float(kept.min()), total, whole, weight_type)
    if weight_type == "frequency":
        rows, left_out = total, float(np.nansum(weight[~used])) if found else 0.0
    return used, rows, left_out, weight_type


def group(
    coded: Mapping[str, tuple[Array, Sequence[Any]]],
    summands: Callable[[slice], Iterable[tuple[Statistic, Array | None]]],
    size: int,
) -> tuple[dict[str, list[Any]], dict[str, Array], dict[Statistic, Array]]:
    """Return the levels, codes and sums of the cells.

    `summands` gives each statistic's values in a range of rows; None stands for ones.
    """
    sizes = [len(labels) for _, labels in coded.values()]
    key, span = combine([codes for codes, _ in coded.values()], sizes, size)
    rows, step = np.zeros(span), max(CACHED_ROWS, 16 * span)
    totals: dict[Statistic, Any] = {}
    for start in range(0, size, step):
        keys = key[start : start + step].astype(np.intp, copy=False)
        counted = np.bincount(keys, minlength=span)
        rows += counted
        for statistic, summand in summands(slice(start, start + step)):
            total = counted if summand is None else np.bincount(keys, summand, span)
            totals[statistic] = totals.get(statistic, 0.0) + total
    cells = np.flatnonzero(rows)
    sums = {statistic: total[cells] for statistic, total in totals.items()}
    if span == prod(sizes) and 0 < len(sizes) <= 32:
        in_cells = list(np.unravel_index(cells, sizes))
    else:
        example = np.zeros(span, np.intp)
        example[key] = np.arange(size)
        in_cells = [codes[example[cells]] for codes, _ in coded.values()]
    levels, cell_codes = {}, {}
    for (name, (_, labels)), codes in zip(coded.items(), in_cells, strict=True):
        cell_codes[name], levels[name] = occurring(codes, labels)
    return levels, cell_codes, sums


def occurring(codes: Array, labels: Sequence[Any]) -> tuple[Array, list[Any]]:
    """Return the codes and labels without the labels that never occur."""
    occurs = np.bincount(codes, minlength=len(labels)) > 0
    return (np.cumsum(occurs) - 1)[codes], [labels[i] for i in np.flatnonzero(occurs).tolist()]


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
    column = narrowed(column)
    low, high = int(column.min()), int(column.max())
    if high - low < DENSE_RANGE and high < 1 << 63:
        signed = column.astype(np.int64, copy=False) if low < 0 else column
        codes = signed - low if low else column
        return codes, range(low, high + 1), missing
    labels, codes = np.unique(column, return_inverse=True)
    return codes, labels.tolist(), missing


def narrowed(column: Array) -> Array:
    """Return a column as bytes if they hold it, since every pass over it is then quicker."""
    # Read as unsigned, a negative number is huge: so one pass checks both ends.
    fits = column.dtype == np.int64 and column.view(np.uint64).max() < 256
    return column.astype(np.uint8) if fits else column


def encode_objects(
    name: str, values: list[Any], categorical: bool
) -> tuple[Array, Sequence[Any], Array | None]:
    """Return what `encode` does, for text and mixed values."""
    try:
        number = dict.fromkeys(values, -1)
    except TypeError:
        raise DataError(f"Column {name!r} holds lists or records, not single values.") from None
    labels = [value for value in number if not is_missing(value)]
    check_discrete(name, labels, categorical)
    labels.sort(key=label_order)
    number.update(zip(labels, range(len(labels)), strict=True))
    codes = np.fromiter(map(number.__getitem__, values), np.intp, len(values))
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


def as_label(value: str) -> int | str:
    """Return how a result shows a query's value that no column holds."""
    return int(value) if value.isdecimal() else value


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
    if any(isinstance(label, float | Decimal) and label % 1 for label in labels):
        error = ContinuousColumn(
            f"Column {name!r} looks continuous, but this needs a stratum for each value.\n"
            "Group its values, or list it in `categorical`. To estimate an effect, ask for a "
            "continuous outcome's mean, E[...], and let `estimate` model continuous covariates."
        )
        error.name = name
        raise error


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

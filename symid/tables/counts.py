"""Any data to the counts of its cells. A lazy table is counted by its own library."""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from operator import and_, mul, or_
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np

from symid.progress import busy
from symid.tables.frames import Data, Table, arrays, check_weights_column, open_table, reading
from symid.tables.tally import (
    Array,
    Counts,
    as_numbers,
    check_discrete,
    check_rows,
    check_weights,
    encode,
    group,
    statistics,
    tally,
)

Frame: TypeAlias = nw.DataFrame[Any] | nw.LazyFrame[Any]
GLANCE = 10_000  # rows that are looked at before a table is counted


def count(
    data: Data,
    variables: Sequence[str],
    outcomes: Sequence[str] = (),
    weights: str | None = None,
    weight_type: str | None = None,
    categorical: Collection[str] = (),
) -> Counts:
    """Return the counts of `variables`, with the sums of the numeric `outcomes` in each cell.

    >>> counts = count({"X": ["b", "a", "b", None]}, ["X"])
    >>> counts.levels, counts.weights.tolist(), counts.left_out
    ({'X': ['a', 'b']}, [1.0, 2.0], 1.0)
    """
    check_weights_column(weights)
    wanted = list(dict.fromkeys([*variables, *outcomes, *([weights] if weights else [])]))
    with busy("Counting"):
        table = open_table(data, wanted)
        if isinstance(table, dict) or _suits_numpy(table, variables):
            return tally(arrays(table), variables, outcomes, weights, weight_type, categorical)
        with reading("the table"):
            return _pushed_down(table, variables, outcomes, weights, weight_type, categorical)


def glance(table: Table, rows: int = GLANCE) -> dict[str, Array]:
    """Return the columns of an open table, cut short after some rows."""
    if isinstance(table, dict):
        return {name: column[:rows] for name, column in table.items()}
    return arrays(table.head(rows))


def _suits_numpy(frame: Frame, variables: Sequence[str]) -> bool:
    """Return whether a frame is in memory, and has no text that its library groups faster."""
    if isinstance(frame, nw.LazyFrame):
        return False
    kinds = frame.collect_schema()
    if not any(kinds[name] in (nw.String, nw.Categorical, nw.Enum) for name in variables):
        return True
    # pandas also calls a column of objects text if it merely starts with some.
    return frame.implementation.is_pandas_like() and any(
        dtype == np.dtype(object) for dtype in frame.to_native().dtypes
    )


def _pushed_down(
    frame: Frame,
    variables: Sequence[str],
    outcomes: Sequence[str],
    weights: str | None,
    weight_type: str | None,
    categorical: Collection[str],
) -> Counts:
    """Return what `tally` does, from one group-by in the frame's own library."""
    # Users' names could clash with those of the sums, or mean something to the library.
    key = {name: f"c{i}" for i, name in enumerate(frame.collect_schema().names())}
    frame = frame.lazy().rename(key)
    first, kinds = glance(frame), frame.collect_schema()
    check_rows(len(first["c0"]), 0)
    for name in variables:
        if name not in categorical and kinds[key[name]] in (nw.Float32, nw.Float64, nw.Decimal):
            _refuse_continuous(name, frame.select(key[name]), first[key[name]])
    numeric = [*outcomes, *([weights] if weights else [])]
    seen = {name: as_numbers(name, first[key[name]]) for name in numeric}
    shifts = {
        name: next(iter(seen[name][~np.isnan(seen[name])].tolist()), 0.0) for name in outcomes
    }

    numbers = {name: nw.col(key[name]).cast(nw.Float64) for name in numeric}
    wanted = statistics(outcomes, weight_type if weights else None)
    summands = _summands(numbers, shifts, weights, wanted)
    keys = [key[name] for name in variables]
    if numbers:
        gaps = [values.is_null() | values.is_nan() for values in numbers.values()]
        frame = frame.with_columns(gap=reduce(or_, gaps), **summands)
        keys.append("gap")
    totals = [nw.col(title).sum() for title in summands if title != "least"]
    least = [nw.col("least").min()] if weights else []
    cells = arrays(frame.group_by(keys).agg(nw.len().alias("rows"), *totals, *least))

    coded = {name: encode(name, cells[key[name]], name in categorical) for name in variables}
    masks = [missing for _, _, missing in coded.values() if missing is not None]
    masks += [cells["gap"].astype(bool)] if numbers else []
    used = reduce(and_, (~mask for mask in masks), np.ones(len(cells["rows"]), bool))
    found = {title: cells[title].astype(float) for title in ("rows", *summands)}
    rows, left_out = float(found["rows"][used].sum()), float(found["rows"][~used].sum())
    for i, name in enumerate(numbers):
        as_numbers(name, found[f"size_{i}"])  # which refuses an infinite value
    check_rows(rows, left_out)
    sums = {s: found.get(f"sum_{i}", found["rows"])[used] for i, s in enumerate(wanted)}
    if weights:
        total, is_whole = float(sums[1, ()].sum()), not found["fractions"][used].any()
        lowest = float(found["least"][used].min())
        weight_type = check_weights(weights, lowest, total, is_whole, weight_type)
        if weight_type == "frequency":
            rows, left_out = total, float(found["sum_0"][~used].sum())
    kept = {name: (codes[used], labels) for name, (codes, labels, _) in coded.items()}
    weight_type = weight_type if weights else "frequency"
    merged = group(kept, lambda part: ((s, x[part]) for s, x in sums.items()), int(used.sum()))
    return Counts(*merged, shifts, rows, left_out, weight_type)


def _summands(
    numbers: Mapping[str, nw.Expr],
    shifts: Mapping[str, float],
    weights: str | None,
    wanted: Sequence[tuple[int, tuple[str, ...]]],
) -> dict[str, nw.Expr]:
    """Return a column for each statistic but the count of rows, and those that the checks need."""
    clean = {name: values.fill_nan(None).fill_null(0.0) for name, values in numbers.items()}
    columns = {f"size_{i}": values.abs() for i, values in enumerate(clean.values())}
    for i, (power, names) in enumerate(wanted):
        factors = [clean[name] - shifts[name] for name in names]
        if factors := factors + ([clean[weights]] * power if weights else []):
            columns[f"sum_{i}"] = reduce(mul, factors)
    if weights:
        weight = clean[weights]
        columns |= {"least": weight, "fractions": (weight - weight.round()).abs()}
    return columns


def _refuse_continuous(name: str, column: Frame, first: Array) -> None:
    """Raise for a column with many fractions, in flat memory, wherever in the table they are."""
    values = nw.col(column.collect_schema().names()[0]).cast(nw.Float64)
    column = column.select(values.fill_nan(None)).drop_nulls()
    seen = np.unique(as_numbers(name, first))
    seen = seen[~np.isnan(seen)]
    while True:
        check_discrete(name, seen.tolist(), False)
        is_new = (values != values.round()) & ~values.is_in([0.0, *seen[seen % 1 != 0].tolist()])
        (more,) = glance(column.filter(is_new)).values()
        if not len(more := np.setdiff1d(more, seen)):
            return
        seen = np.union1d(seen, more)

"""Any data as standardised numbers, or a message that says why it cannot be used."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from symid.errors import DataError
from symid.limits import check_limit
from symid.names import listed
from symid.tables.frames import Data, check_weights_column, read_columns
from symid.tables.tally import Array, as_numbers, check_rows, check_weights

VALUES = 100_000_000  # in a table whose rows are repeated by their counts
COLLINEAR = 1e-9  # the share of a column's variance that the others must leave unexplained


@dataclass(frozen=True)
class Sample:
    """Complete rows, with a variable to each row of `x`, at mean 0 and variance 1.

    `rows` is the sample size that tests assume. `sampling` holds sampling weights of mean 1.
    """

    names: tuple[str, ...]
    x: Array
    scales: Array
    rows: float
    left_out: int = 0
    sampling: Array | None = None

    @cached_property
    def correlation(self) -> Array:
        weighted = self.x if self.sampling is None else self.x * self.sampling
        product: Array = weighted @ self.x.T / self.x.shape[1]
        return product

    def in_units(self, weights: Array) -> Array:
        """Return weights between standardised variables in the units of the columns."""
        scaled: Array = weights * self.scales / self.scales[:, None]
        return scaled

    def taking(self, order: Sequence[int]) -> "Sample":
        """Return the sample with its variables in another order."""
        names = tuple(self.names[v] for v in order)
        return replace(self, names=names, x=self.x[list(order)], scales=self.scales[list(order)])


def read_sample(
    data: Data,
    columns: Sequence[str] | None = None,
    weights: str | None = None,
    weight_type: str | None = None,
) -> Sample:
    """Return the complete rows of `columns`, or of all. Counts in `weights` repeat their rows."""
    if isinstance(data, np.ndarray | list | tuple):
        data = _array_columns(data)
    columns = [columns] if isinstance(columns, str) else columns
    check_weights_column(weights)
    wanted = None if columns is None else [*map(str, columns), *([weights] if weights else [])]
    table = read_columns(data, wanted)
    counts = read_columns(table, [weights])[weights] if weights else None
    table = {k: values for k, values in table.items() if k != weights and values is not counts}
    if "" in table:
        raise DataError("A column has no name. Name it, or leave it out if it numbers the rows.")
    if not table:
        raise DataError("The table has no columns to use.")
    x = np.array([_numbers(name, values) for name, values in table.items()])
    complete = ~np.isnan(x).any(axis=0)
    if weights and counts is not None:
        counts = _numbers(weights, counts)
        complete &= ~np.isnan(counts)
    left_out = int((~complete).sum())
    check_rows(complete.sum(), left_out)
    x, sampling = x.compress(complete, axis=1) if left_out else x, None
    if weights and counts is not None:
        x, sampling = _weighted(x, weights, counts[complete], weight_type)
    return standardised(tuple(table), x, left_out, sampling)


def standardised(
    names: tuple[str, ...], x: Array, left_out: int = 0, sampling: Array | None = None
) -> Sample:
    """Return the sample that has the variables `x`, which it overwrites."""
    rows = x.shape[1]
    if rows == 1:
        raise DataError("Too few rows: the table has only one that is complete.")
    sizes = np.abs(x).max(axis=1)
    for name, spread, size in zip(names, np.ptp(x, axis=1), sizes, strict=True):
        if spread <= 1e-14 * size:
            raise DataError(f"Column {name!r} is constant, so it shows no effect. Leave it out.")
    x /= sizes[:, None]  # lest the squares overflow
    x -= np.average(x, axis=1, weights=sampling)[:, None]
    spreads = np.sqrt([np.average(row**2, weights=sampling) for row in x])
    x /= spreads[:, None]
    return Sample(names, x, sizes * spreads, rows, left_out, sampling)


def check_enough_rows(sample: Sample, needed: int, advice: str = "") -> None:
    """Refuse a sample with fewer than `needed` rows."""
    if sample.rows < needed:
        dropped = f" ({sample.left_out:,} more have a missing value)" * bool(sample.left_out)
        raise DataError(
            f"Too few rows: {len(sample.names):,} columns need at least {needed:,}, and the table "
            f"has {sample.rows:,.0f}{dropped}. {advice}".rstrip()
        )


def check_distinct(sample: Sample) -> None:
    """Refuse columns that repeat another, or, where rows suffice to tell, combine several."""
    correlation = sample.correlation
    for a, b in np.argwhere(np.triu(1 - correlation**2 < COLLINEAR, 1)):
        raise DataError(
            f"Column {sample.names[b]!r} duplicates column {sample.names[a]!r}, "
            "up to its units. Leave one out."
        )
    if sample.rows > 2 * len(correlation):
        check_not_collinear(sample, range(len(correlation)))


def check_not_collinear(sample: Sample, among: Sequence[int]) -> None:
    """Refuse if one of these variables is a linear combination of the others."""
    block = sample.correlation[np.ix_(among, among)]
    # The small ridge lets the factorisation run on past a column that is fully explained.
    factor = np.linalg.cholesky(block + 1e-3 * COLLINEAR * np.eye(len(block)))
    for last in np.flatnonzero(np.diag(factor) ** 2 < COLLINEAR).tolist():
        slopes = np.linalg.solve(block[:last, :last], block[:last, last])
        others = [sample.names[among[v]] for v in np.flatnonzero(np.abs(slopes) > 1e-4).tolist()]
        raise DataError(
            f"The columns are collinear: {sample.names[among[last]]!r} is a linear combination "
            f"of {listed(others)}. Leave one of them out."
        )


def _array_columns(data: Data) -> dict[str, Array]:
    try:
        array = np.asarray(data)
    except ValueError:
        raise DataError("The rows of the data differ in length.") from None
    if array.dtype.names:
        return {name: array[name] for name in array.dtype.names}
    if array.ndim != 2:
        raise DataError(f"An array needs two dimensions, rows and columns, but has {array.ndim}.")
    if isinstance(data, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(data), np.nan, array)
    return {f"X{v + 1}": column for v, column in enumerate(array.T)}


def _numbers(name: str, column: Array) -> Array:
    if column.dtype.kind not in "biufOU":
        raise DataError(f"Column {name!r} is not numeric: it holds {column.dtype}. Leave it out.")
    try:
        numbers = as_numbers(name, column)
    except DataError as error:
        problem = str(error).partition(" Recode it")
        raise DataError(problem[0] + " Recode it, or leave it out." * bool(problem[1])) from None
    if len(numbers) and np.isnan(numbers).all():
        raise DataError(f"Column {name!r} is empty. Leave it out.")
    return numbers


def _weighted(x: Array, name: str, counts: Array, kind: str | None) -> tuple[Array, Array | None]:
    whole = bool((counts == np.rint(counts)).all())
    if check_weights(name, counts.min(), counts.sum(), whole, kind) == "sampling":
        kept = counts > 0
        return x[:, kept], counts[kept] / counts[kept].mean()
    if not whole:
        raise DataError(
            f"The weights in column {name!r} are not whole counts. "
            "If they are survey weights, say so with weight_type='sampling'."
        )
    check_limit(counts.sum() * len(x), VALUES, "values once the rows are repeated by their counts")
    return np.repeat(x, counts.astype(int), axis=1), None

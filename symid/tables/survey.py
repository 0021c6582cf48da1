"""One pass over a sheet of text cells, to learn what each column holds."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from symid.tables.header import Row
from symid.tables.numbers import Text

LAST_ROWS = 20
_FEW = 50  # with more distinct numbers in the sample, collecting them all would cost too much


class Cells(NamedTuple):
    """A header, and the rows below it as columns of text that are named by their places.

    `sample` holds the first rows of a text file. A workbook has none, and no `separator`.
    """

    header: Row
    body: pl.LazyFrame
    sample: Sequence[Row] = ()
    separator: str = ""

    def first_cells(self, place: str) -> pl.Series:
        """Return one column of the sample."""
        i = int(place)
        return pl.Series([row[i] for row in self.sample if i < len(row)], dtype=pl.String)


class Survey(NamedTuple):
    """Whether a column has plain numbers, and only whole ones; and its other distinct cells."""

    place: str
    has_numbers: bool
    whole: bool
    others: pl.Series


def plain_number(cells: Text) -> Text:
    """Return the cells that are numbers as a program writes them, and null for the rest."""
    return cells.cast(pl.Float64, strict=False).fill_nan(None)


def surveyed(cells: Cells, places: Sequence[str]) -> tuple[dict[str, Survey], int, pl.DataFrame]:
    """Return the survey of each place, the number of rows, and the last rows."""
    usual = {place: _usual_type(cells.first_cells(place)) for place in places}
    unusual = (
        pl.col(place).filter(pl.col(place).cast(kind, strict=False).is_null())
        if kind
        else pl.col(place)
        for place, kind in usual.items()
    )
    query = cells.body.select(pl.len(), *(column.unique().implode() for column in unusual))
    # Asking for the last rows in full also makes polars check the width of every row.
    found, last = pl.collect_all([query, cells.body.tail(LAST_ROWS)], engine="streaming")
    surveys = {}
    for place, kind in usual.items():
        distinct: pl.Series = found[place][0]
        is_other = plain_number(distinct).is_null()
        numbers = distinct.filter(~is_other)
        whole = kind is not pl.Float64 and not numbers.cast(pl.Int64, strict=False).has_nulls()
        others = distinct.filter(is_other).sort()
        surveys[place] = Survey(place, bool(kind) or not numbers.is_empty(), whole, others)
    return surveys, found["len"][0], last


def _usual_type(sample: pl.Series) -> type[pl.Int64 | pl.Float64] | None:
    """Return the type of a column's many distinct numbers, or None if it seems to have few."""
    numbers = sample.filter(plain_number(sample).is_not_null())
    if numbers.n_unique() <= _FEW:
        return None
    return pl.Float64 if numbers.cast(pl.Int64, strict=False).has_nulls() else pl.Int64

"""One pass over a sheet of text cells, to learn what each column holds."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from symid.tables.header import Row
from symid.tables.numbers import Text

_LAST_ROWS = 20
_BATCH_CELLS = 1_000_000
_PLAIN = re.compile(r"-?[0-9]{1,18}(?:\.[0-9]+)?")
_FEW = 50  # with more distinct numbers in the sample, collecting them all would cost too much


class Cells(NamedTuple):
    """A header, and the rows below it as columns of text that are named by their places.

    `sample` holds the first rows of a text file. A workbook has none, and no `separator`.
    """

    header: Row
    body: pl.LazyFrame
    sample: Sequence[Row] = ()
    separator: str = ""

    def first_cells(self, place: str) -> list[str]:
        """Return one column of the sample."""
        i = int(place)
        return [row[i] or "" for row in self.sample if i < len(row)]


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
    unusual = [
        pl.col(place).filter(pl.col(place).cast(kind, strict=False).is_null())
        if kind
        else pl.col(place)
        for place, kind in usual.items()
    ]
    query = [column.unique().implode() for column in unusual]
    last = pl.DataFrame(schema=cells.body.collect_schema())
    rows, parts = 0, [last.select(query)]

    def take(batch: pl.DataFrame) -> None:
        nonlocal rows, last
        rows += batch.height
        parts.append(batch.select(query))
        last = pl.concat([last, batch.tail(_LAST_ROWS)]).tail(_LAST_ROWS)

    # In batches, since a lazy `unique` keeps all its input. With every column, since polars
    # checks the width of a row only if it reads all of it.
    size = max(1000, _BATCH_CELLS // last.width)
    cells.body.sink_batches(take, chunk_size=size, engine="streaming")
    found = pl.concat(parts)
    surveys = {}
    for place, kind in usual.items():
        distinct = pl.concat(list(found[place])).unique()
        if distinct.is_empty():
            surveys[place] = Survey(place, bool(kind), kind is not pl.Float64, distinct)
            continue
        is_other = plain_number(distinct).is_null()
        numbers = distinct.filter(~is_other)
        whole = kind is not pl.Float64 and not numbers.cast(pl.Int64, strict=False).has_nulls()
        others = distinct.filter(is_other).sort()
        surveys[place] = Survey(place, bool(kind) or not numbers.is_empty(), whole, others)
    return surveys, rows, last


def _usual_type(sample: list[str]) -> type[pl.Int64 | pl.Float64] | None:
    """Return the type of a column's many distinct numbers, or None if it seems to have few."""
    numbers = set(filter(_PLAIN.fullmatch, sample))
    if len(numbers) <= _FEW:
        return None
    return pl.Float64 if any("." in number for number in numbers) else pl.Int64

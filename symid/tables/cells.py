"""A sheet of text cells to a table: its rows of data, in typed columns."""

import re
import warnings
from collections.abc import Sequence
from math import isclose

import polars as pl

from symid.errors import SymidWarning
from symid.tables.columns import typed_column
from symid.tables.header import column_places
from symid.tables.numbers import Text, as_number
from symid.tables.options import TableFile
from symid.tables.survey import Cells, surveyed

_NOTE = re.compile(r"#[#\s]|```|\x1a|(?:notes?|sources?)\s*:", re.IGNORECASE)
_TOTAL = re.compile(r"(?:grand )?(?:totals?|totale|totaal|sum|summe|gesamt):?", re.IGNORECASE)


def typed(cells: Cells, file: TableFile, wanted: Sequence[str] | None) -> pl.LazyFrame:
    """Return the wanted columns as numbers, truth values or labels, without the rows of no data."""
    places = column_places(cells.header, wanted)
    body, used = cells.body, [str(place) for place in places.values()]
    surveys, rows, last = surveyed(cells, used)
    if footer := _footer(body, last.rows(), rows):
        body = body.head(rows - footer)
    # Files that were joined end to end repeat their header.
    headings = {place: cells.header[int(place)] or "" for place in used}
    repeated = len(used) > 1 and all(headings[i] in surveys[i].others for i in used)
    if repeated:
        body = body.filter(~pl.all_horizontal(pl.col(i).eq_missing(headings[i]) for i in used))
    if footer or repeated:
        surveys = surveyed(cells._replace(body=body), used)[0]
    if all(_blank(survey.others).any() for survey in surveys.values()):
        body = body.filter(~pl.all_horizontal(_blank(pl.all())))
    cells = cells._replace(body=body)
    return body.select(
        typed_column(name, surveys[str(place)], cells, file).alias(name)
        for name, place in places.items()
    )


def _blank(cells: Text) -> Text:
    return cells.str.strip_chars().fill_null("") == ""


def _footer(body: pl.LazyFrame, last: list[tuple[str | None, ...]], rows: int) -> int:
    """Return how many rows at the end hold notes or totals, with the empty rows among them."""
    filled = [[cell.strip() for cell in row if cell and cell.strip()] for row in last]
    size = 0
    for depth, cells in enumerate(reversed(filled), 1):
        if cells and _TOTAL.fullmatch(cells[0]) and _adds_up(body.head(rows - depth), last[-depth]):
            message = f"Left out the row {cells[0]!r}, which adds up those above it."
            warnings.warn(message, SymidWarning, stacklevel=2)
            return depth
        if cells and _NOTE.match(cells[0]) and (len(cells) == 1 or cells[0][0] == "#"):
            size = depth
        elif len(cells) > 1:
            break
    return size


def _adds_up(above: pl.LazyFrame, row: tuple[str | None, ...]) -> bool:
    """Return whether a row is one of totals: 'Total' may as well be a kind of knee replacement."""
    label = next(i for i, cell in enumerate(row) if cell and cell.strip())
    if above.select((pl.nth(label) == row[label]).any()).collect(engine="streaming").item():
        return False
    for decimal in ".,":
        totals = as_number(pl.Series(row, dtype=pl.String), decimal)
        sums = above.select(as_number(pl.all(), decimal).sum()).collect(engine="streaming").row(0)
        pairs = [(a, b) for a, b in zip(totals, sums, strict=True) if a]
        # Spreadsheets add before they round.
        if 2 * sum(isclose(a, b, rel_tol=1e-2) for a, b in pairs) > len(pairs):
            return True
    return False

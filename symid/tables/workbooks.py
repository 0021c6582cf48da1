"""Excel and OpenDocument workbooks, as cells of text."""

import re
import zipfile
from collections.abc import Sequence
from functools import reduce
from typing import Any

import polars as pl

from symid.errors import DataError, suggestion
from symid.extras import require
from symid.limits import check_limit
from symid.tables.header import HEADER_ROWS, find_header
from symid.tables.options import TableFile, option_advice
from symid.tables.survey import Cells

WORKBOOK_BYTES = 2_000_000_000
SHEET_CELLS = 50_000_000
_EXCEL_ROWS = 1 << 20


def workbook_cells(file: TableFile, wanted: Sequence[str] | None) -> Cells:
    """Return the chosen sheet, or else the only one that holds the table."""
    _check_size(file)
    book = require("fastexcel", "files", "Reading a workbook").read_excel(str(file.path))
    names = book.sheet_names if file.sheet is None else [_sheet_name(book.sheet_names, file.sheet)]
    best: tuple[int, bool] = (-1, False)
    for name in names:
        text = _load(book, name, "string")
        number, matches = find_header(text.head(HEADER_ROWS).rows(), wanted)
        merit = (matches, text.width > 1 and text.height > number + 1)
        if merit > best:
            best, fitting, chosen = merit, [], (name, text, number)
        if merit == best:
            fitting.append(name)
    if len(fitting) > 1 and (best[0] == len(set(wanted)) if wanted else best[1]):
        raise DataError(
            f"Sheets {fitting[0]!r} and {fitting[1]!r} of {file.path} could both be the table. "
            f"Choose one:\n    {option_advice('sheet', fitting[0])}"
        )
    name, text, number = chosen
    if text.is_empty():
        raise DataError("The table is empty.")
    body = _in_full(text, _load(book, name, "float"))
    return Cells(text.row(number), body.slice(number + 1))


def _sheet_name(names: list[str], sheet: str | int) -> str:
    numbered = {str(i): name for i, name in enumerate(names, 1)}
    if sheet in names:
        return str(sheet)
    if str(sheet) in numbered:
        return numbered[str(sheet)]
    advice = suggestion(str(sheet), names, "sheets")
    raise DataError(f"The workbook has no sheet {sheet!r}. {advice}")


def _load(book: Any, name: str, kind: str) -> pl.DataFrame:
    frame = pl.DataFrame(book.load_sheet(name, header_row=None, dtypes=kind))
    return frame.rename({column: str(i) for i, column in enumerate(frame.columns)})


def _in_full(text: pl.DataFrame, numbers: pl.DataFrame) -> pl.LazyFrame:
    """Return `text` with all the digits of its numbers, which fastexcel rounds to nine places."""
    return text.lazy().with_columns(
        pl.when(cells.cast(pl.Float64, strict=False) != exact)
        .then(exact.cast(pl.String))
        .otherwise(cells)
        .alias(cells.name)
        for cells, exact in zip(text, numbers, strict=True)
    )


def _check_size(file: TableFile) -> None:
    """Refuse a small archive that would unpack to fill the memory."""
    if not zipfile.is_zipfile(file.path):
        return
    advice = "Delete any stray cell far from the table, or save the table as CSV."
    with zipfile.ZipFile(file.path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_limit(size, WORKBOOK_BYTES, "bytes in the unpacked workbook", advice)
        # The reader fills the whole rectangle up to the furthest cell that has a value.
        for member in archive.infolist():
            letters = _greatest(archive, member, rb'<c r="([A-Z]{2,3})[0-9]+"[^<>/]*>')
            width = reduce(lambda total, letter: 26 * total + letter - 64, letters, 0)
            if width * _EXCEL_ROWS > SHEET_CELLS:
                height = int(_greatest(archive, member, rb'<c r="[A-Z]+([0-9]{1,9})"[^<>/]*>'))
                check_limit(width * height, SHEET_CELLS, "cells in a sheet", advice)


def _greatest(archive: zipfile.ZipFile, member: zipfile.ZipInfo, pattern: bytes) -> bytes:
    """Return the greatest column or row that `pattern` finds in a file of the archive."""
    found = chunk = b""
    with archive.open(member) as stream:
        while more := stream.read(1 << 22):
            chunk = chunk[-200:] + more
            found = max({found, *re.findall(pattern, chunk)}, key=lambda m: (len(m), m))
    return found

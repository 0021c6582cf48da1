"""CSV and its kin, as cells of text.

polars streams a regular UTF-8 file from disk. Any other file is first made regular in memory.
"""

import _csv
import csv
import gzip
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple

import polars as pl

from symid.errors import DataError
from symid.limits import check_limit
from symid.tables.cells import typed
from symid.tables.header import HEADER_ROWS, find_header, holds_data
from symid.tables.options import TableFile, option_advice
from symid.tables.survey import Cells

LINE_CHARACTERS = 2_000_000
REWRITTEN_BYTES = 1_000_000_000
_SEPARATORS = "\t;|, "  # the earlier wins a tie, since commas and spaces also occur inside cells
_NO_SEPARATOR = "\x1f"  # for a file of one column


class _Layout(NamedTuple):
    separator: str
    skipped: int  # lines above the header
    header: list[str]
    sample: list[list[str]]
    merit: tuple[int, ...]


def read_delimited(file: TableFile, wanted: Sequence[str] | None) -> pl.LazyFrame:
    """Return the wanted columns of a text file."""
    layout, regular = _inspect(file, wanted)
    if regular:
        try:
            return typed(_cells(Path(file.path), layout), file, wanted)
        except (pl.exceptions.ComputeError, pl.exceptions.SchemaError):
            pass  # polars cannot say in which line, and it refuses a quote inside a cell
    return typed(_rewritten(file, layout), file, wanted)


def delimited_cells(file: TableFile) -> Cells:
    """Return all the cells of a small text file."""
    return _rewritten(file, _inspect(file, None)[0])


@contextmanager
def _lines(file: TableFile) -> Iterator[Iterator[str]]:
    encoding = file.encoding or "utf-8"
    try:
        with io.TextIOWrapper(_open(file), encoding, newline="") as stream:
            yield _checked_lines(stream)
    except (UnicodeError, LookupError):
        raise DataError(
            f"{file.path} is not text in the encoding {encoding!r}. Name its encoding, often "
            f"cp1252 or utf-16 on Windows:\n    {option_advice('encoding', 'cp1252')}"
        ) from None


def _open(file: TableFile) -> io.BufferedReader | gzip.GzipFile:
    return gzip.open(file.path) if _is_compressed(file) else Path(file.path).open("rb")


def _is_compressed(file: TableFile) -> bool:
    return Path(file.path).suffix.lower() == ".gz"


def _checked_lines(stream: IO[str]) -> Iterator[str]:
    while line := stream.readline(LINE_CHARACTERS + 1):
        check_limit(len(line), LINE_CHARACTERS, "characters in a line of the table")
        yield line.lstrip("\ufeff")


def _inspect(file: TableFile, wanted: Sequence[str] | None) -> tuple[_Layout, bool]:
    """Return the layout that best fits the first lines, and whether polars can read them as is."""
    head, size = [], 0
    with _lines(file) as lines:
        for line in islice(lines, HEADER_ROWS):
            head.append(line)
            if (size := size + len(line)) > 2 * LINE_CHARACTERS:
                break
    text = "".join(head)
    if not text.strip():
        raise DataError(f"{file.path} is empty, or its first {HEADER_ROWS} lines are.")
    present = [sign for sign in _SEPARATORS if sign in text]
    layouts = (_layout(head, sign, wanted) for sign in file.separator or [_NO_SEPARATOR, *present])
    layout = max(layouts, key=lambda layout: layout.merit)
    padded = layout.separator == " " or f'{layout.separator} "' in text
    regular = not (padded or _is_compressed(file) or any(line.endswith("\r") for line in head))
    return layout, regular and (file.encoding or "utf-8").lower() in ("utf-8", "utf8", "utf-8-sig")


def _rows(lines: Iterable[str], separator: str) -> "_csv.Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _layout(head: list[str], separator: str, wanted: Sequence[str] | None) -> _Layout:
    reader, rows, starts = _rows(head, separator), [], [0]
    try:
        for row in reader:
            rows.append(row)
            starts.append(reader.line_num)
    except csv.Error:
        pass  # with a wrong separator, a long line is one cell, too large for the reader
    number, matches = find_header(rows, wanted)
    # R's write.table numbers the rows, and gives that column no heading.
    may_name_rows = separator not in (",", _NO_SEPARATOR)
    if may_name_rows and not matches and number and rows[number][0] == "1":
        number -= len(rows[number - 1]) == len(rows[number]) - 1
    header, *below = rows[number:] or [[]]
    sample = [row for row in below if "".join(row).strip()]
    named = {row[0] for row in sample if len(row) == len(header) + 1 and row[-1].strip()}
    if may_name_rows and len(header) > 1 and len(named) == len(sample) > 0:
        header = ["", *header]
    width = len(header)
    fitting = sum(len(row) >= width and not "".join(row[width:]).strip() for row in sample)
    too_few = 2 * fitting < len(sample) if separator == " " else bool(sample) and not fitting
    # Without the names to go by, a title, a label or a decimal comma can split a line by chance.
    by_chance = not matches and ((number and holds_data(header)) or too_few)
    several = width > 1 and not by_chance
    merit = (matches, several, several and separator != " ", several * fitting)
    return _Layout(separator, starts[number], header, sample, merit)


def _cells(source: Path | bytes, layout: _Layout) -> Cells:
    # The header is read as a row, so that it sets the width whatever names it holds.
    frame = pl.scan_csv(
        source,
        has_header=False,
        separator=layout.separator if isinstance(source, Path) else ",",
        skip_lines=layout.skipped if isinstance(source, Path) else 0,
        schema={str(i): pl.String for i in range(len(layout.header))},
        glob=False,
    )
    return Cells(layout.header, frame.slice(1), layout.sample, layout.separator)


def _rewritten(file: TableFile, layout: _Layout) -> Cells:
    with _open(file) as stream:
        size = stream.seek(REWRITTEN_BYTES + 1) if _is_compressed(file) else stream.seek(0, 2)
    with _lines(file) as lines:
        advice = "Save it as plain CSV in UTF-8, or as Parquet, which have no limit."
        check_limit(size, REWRITTEN_BYTES, "bytes in a compressed or irregular table", advice)
        out = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
        writer = csv.writer(out)
        writer.writerow(["-"] * len(layout.header))
        writer.writerows(_body(file, layout, islice(lines, layout.skipped, None)))
    out.flush()
    return _cells(out.buffer.getvalue(), layout)


def _body(file: TableFile, layout: _Layout, lines: Iterator[str]) -> Iterator[list[str]]:
    """Yield the rows below the header, and refuse one whose cells cannot be told apart."""
    width, end = len(layout.header), "\0end"
    # A quote that is never closed swallows this last row.
    reader, line = _rows(chain(lines, [end]), layout.separator), 0
    problem = "opens a quote that never closes. Close it"
    try:
        for row in reader:
            if row == [end]:
                return
            if len(row) > width and "".join(row[width:]).strip() and not row[0].startswith("#"):
                problem = (
                    f"has {len(row)} cells, but the header has {width}. Put quotes round a cell "
                    f"that holds {layout.separator!r}, or name the right separator:\n"
                    f"    {option_advice('separator', ';')}"
                )
                break
            if row and row[-1].endswith(end):
                break
            if line:
                yield row[:width]
            line = reader.line_num
    except csv.Error:
        problem = f"has an open quote, or a cell of over {csv.field_size_limit():,} characters"
    raise DataError(f"Line {layout.skipped + line + 1:,} of {file.path} {problem}.")

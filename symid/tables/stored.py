"""Files that store their columns' types: Parquet, Arrow, Stata, SPSS and SAS."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from symid.errors import DataError
from symid.extras import require
from symid.limits import check_limit
from symid.tables.columns import is_declared_missing
from symid.tables.frames import match_columns
from symid.tables.options import TableFile, option_advice

STATISTICAL_CELLS = 500_000_000
_SCANS = {".parquet": "parquet", ".pq": "parquet", ".arrow": "ipc", ".feather": "ipc"}
_READERS = {
    ".dta": "dta",
    ".sav": "sav",
    ".zsav": "sav",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}
SUFFIXES = (*_SCANS, *_READERS)


def read_stored(file: TableFile, wanted: Sequence[str] | None) -> pl.LazyFrame:
    """Return the wanted columns, as the file types them."""
    path = Path(file.path)
    if scan := _SCANS.get(path.suffix.lower()):
        frame: pl.LazyFrame = getattr(pl, f"scan_{scan}")(path, glob=False)
        names = frame.collect_schema().names()
        # pandas stores an unnamed index as a column.
        found = match_columns([name for name in names if name != "__index_level_0__"], wanted)
        place = {name: i for i, name in enumerate(names)}
        frame = frame.select(pl.nth(place[column]).alias(name) for name, column in found.items())
    else:
        frame = _statistical(file, _READERS[path.suffix.lower()], wanted)
    if file.missing:
        frame = frame.select(pl.when(~is_declared_missing(pl.all(), file)).then(pl.all()))
    names = frame.collect_schema().names()
    labelled = [i for i, name in enumerate(names) if file.is_labelled(name)]
    return frame.with_columns(pl.nth(i).cast(pl.String) for i in labelled)


def _statistical(file: TableFile, kind: str, wanted: Sequence[str] | None) -> pl.LazyFrame:
    library = require("pyreadstat", "files", "Reading a Stata, SPSS or SAS file")
    read = getattr(library, f"read_{kind}")
    options = {"encoding": file.encoding, "output_format": "polars"}
    try:
        _, about = read(str(file.path), metadataonly=True, **options)
        found = match_columns(about.column_names, wanted)
        cells = (about.number_rows or 0) * len(found)
        check_limit(cells, STATISTICAL_CELLS, "cells to load", "Save the table as Parquet.")
        frame, about = read(str(file.path), usecols=list(found.values()), **options)
    except UnicodeError:
        advice = option_advice("encoding", "cp1252")
        raise DataError(
            f"The text in {file.path} needs its encoding named:\n    {advice}"
        ) from None
    kinds = about.readstat_variable_types
    columns = [_tidied(frame[column], kinds[column]).alias(name) for name, column in found.items()]
    for i, (name, column) in enumerate(found.items()):
        if file.is_labelled(name):
            columns[i] = _in_words(columns[i], about.variable_value_labels.get(column, {}), file)
    return pl.DataFrame(columns).lazy()


def _tidied(values: pl.Series, kind: str) -> pl.Series:
    """Undo these programs' habits: a missing text is an empty one, and every number a fraction."""
    if values.dtype == pl.String:
        return values.str.strip_chars().replace("", None)
    if not values.dtype.is_float():
        return values
    whole = values.cast(pl.Int64, strict=False)
    if whole.eq_missing(values).all():
        return whole
    # pyreadstat widens Stata's default type, after which its 0.1 is no longer a query's 0.1.
    return values.cast(pl.Float32) if kind == "float" else values


def _in_words(codes: pl.Series, words: dict[object, str], file: TableFile) -> pl.Series:
    """Return a column with its value labels in place of its codes."""
    used = [code for code in codes.drop_nulls().unique() if str(code) not in file.missing]
    labels = [words.get(code, str(code)) for code in used]
    return codes.replace_strict(used, labels, default=None, return_dtype=pl.String)

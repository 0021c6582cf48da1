"""Table files to polars frames. Each reader is imported only when its kind of file is met."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from symid.errors import DataError
from symid.tables.frames import reading
from symid.tables.options import TableFile as TableFile

if TYPE_CHECKING:
    import polars as pl

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_UNREADABLE = (".rds", ".rda", ".rdata", ".pkl", ".pickle", ".json", ".jsonl", ".zip", ".mat")


def read_file(file: TableFile, wanted: Sequence[str] | None) -> "pl.LazyFrame":
    """Return a file's table. `wanted` names the columns in use, or is None for all of them."""
    from symid.tables import stored

    suffix = Path(file.path).suffix.lower()
    with reading(file.path):
        if not Path(file.path).is_file():
            raise DataError(f"There is no file {file.path}.")
        if suffix in _UNREADABLE:
            raise DataError(
                f"symid does not read {suffix} files. Save the table as CSV or Parquet."
            )
        if suffix in stored.SUFFIXES:
            return stored.read_stored(file, wanted)
        if suffix in WORKBOOKS:
            from symid.tables.cells import typed
            from symid.tables.workbooks import workbook_cells

            return typed(workbook_cells(file, wanted), file, wanted)
        from symid.tables.delimited import read_delimited

        return read_delimited(file, wanted)

"""Table files to polars frames."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from symid.errors import DataError


@dataclass(frozen=True)
class TableFile:
    """A path, with the options that settle how to read it. It goes wherever data does."""

    path: str | os.PathLike[str]


def read_file(file: TableFile, wanted: Sequence[str] | None) -> pl.DataFrame | pl.LazyFrame:
    """Return a file's table. `wanted` names the columns in use, or is None for all of them."""
    path = Path(file.path)
    if not path.is_file():
        raise DataError(f"There is no file {path}.")
    if path.suffix.lower() == ".parquet":
        return pl.scan_parquet(path, glob=False)
    try:
        return pl.read_csv(path, infer_schema_length=None, null_values=["NA"], glob=False)
    except pl.exceptions.PolarsError as error:
        raise DataError(f"Cannot read {path}: {error}") from None

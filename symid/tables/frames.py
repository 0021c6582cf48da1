"""Whatever a caller gives as data, as the columns that a job needs; and results back as frames."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias
from unicodedata import normalize

import narwhals as nw
import numpy as np

from symid.errors import DataError, OptionError, SymidError, suggestion
from symid.tables.tally import Array

# A path, a `TableFile`, a mapping of columns, or any frame that narwhals supports.
Data: TypeAlias = Any
Table: TypeAlias = nw.DataFrame[Any] | nw.LazyFrame[Any] | dict[str, Array]


def open_table(data: Data, wanted: Sequence[str] | None = None) -> Table:
    """Return the `wanted` columns of `data` (or all), under those names. Lazy stays lazy."""
    if isinstance(data, Mapping):
        found = match_columns(list(data), wanted)
        return _equally_long({name: _as_array(name, data[key]) for name, key in found.items()})
    frame = _as_frame(data, wanted)
    place = {column: i for i, column in enumerate(frame.collect_schema().names())}
    found = match_columns(list(place), wanted)
    selected = frame.select(nw.nth(place[column]) for column in found.values())
    renamed = {column: name for name, column in found.items() if column != name}
    return selected.rename(renamed) if renamed else selected


def read_columns(data: Data, wanted: Sequence[str] | None = None) -> dict[str, Array]:
    """Return the `wanted` columns (or all) in memory. A missing value is NaN, None or NA."""
    return arrays(open_table(data, wanted))


def arrays(table: Table) -> dict[str, Array]:
    """Return the columns of an open table as NumPy arrays."""
    if isinstance(table, dict):
        return table
    return {column.name: column.to_numpy() for column in collected(table).iter_columns()}


def collected(frame: nw.DataFrame[Any] | nw.LazyFrame[Any]) -> nw.DataFrame[Any]:
    """Return `frame` in memory. A fault in its source, which shows only now, is a `DataError`."""
    if isinstance(frame, nw.DataFrame):
        return frame
    # Streaming keeps memory flat where the frame is a count over a large file.
    options = {"engine": "streaming"} if frame.implementation.is_polars() else {}
    with reading("the table"):
        return frame.collect(None, **options)


@contextmanager
def reading(source: object) -> Iterator[None]:
    """Turn whatever another library raises while it reads `source` into a `DataError`."""
    try:
        yield
    except (SymidError, MemoryError, Warning):
        raise
    except BaseException as error:
        # The libraries share no base class, and a panic in Rust is not even an `Exception`.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        reason = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
        raise DataError(f"Cannot read {source}: {reason.rstrip('.')[:300]}.") from error


def frame_like(data: Data, columns: Mapping[str, Any]) -> Any:
    """Return `columns` as a frame of the caller's library: polars, unless `data` is eager.

    NaN becomes that library's missing value.
    """
    frame = nw.from_native(data, pass_through=True)
    backend: Any = frame.implementation if isinstance(frame, nw.DataFrame) else "polars"
    # From a list, each library finds the type of labels that NumPy holds as objects.
    given = {name: np.asarray(values) for name, values in columns.items()}
    plain = {name: x.tolist() if x.dtype.kind in "OU" else x for name, x in given.items()}
    result = nw.from_dict(plain, backend=backend)
    has_gaps = any(x.dtype.kind == "f" and np.isnan(x).any() for x in given.values())
    if has_gaps and not result.implementation.is_pandas_like():
        result = result.with_columns(nw.selectors.by_dtype(nw.Float64).fill_nan(None))
    return result.to_native()


def check_weights_column(weights: object) -> None:
    """Refuse weights that are given as values, in place of a column's name."""
    if not isinstance(weights, str | None):
        raise OptionError(
            "`weights` is the name of a column, not its values. Add them to the table as a column."
        )


def header_key(name: object) -> str:
    """Return what two spellings of a header share, if they differ in padding or case alone."""
    return normalize("NFC", " ".join(str(name).lstrip("\ufeff").split())).casefold()


def match_columns(columns: Sequence[Any], wanted: Sequence[str] | None) -> dict[str, Any]:
    """Return the column of each wanted name: its own, or else the one spelt nearly like it."""
    exact = {str(column): column for column in columns}
    if wanted is None:
        return exact
    # A column that is exactly another variable's name is not a spelling of this one.
    taken = set(wanted)
    others = [text for text in exact if text not in taken]
    spellings: dict[str, list[str]] = {}
    for text in others:
        spellings.setdefault(header_key(text), []).append(text)
    found = {}
    for name in dict.fromkeys(wanted):
        near = [name] if name in exact else spellings.pop(header_key(name), [])
        if len(near) > 1:
            raise DataError(f"Columns {near[0]!r} and {near[1]!r} both match {name!r}. Rename one.")
        if not near:
            advice = suggestion(name, others, "other columns")
            raise DataError(f"The table has no column {name!r}. {advice}")
        found[name] = exact[near[0]]
    return found


def _as_frame(data: Data, wanted: Sequence[str] | None) -> nw.DataFrame[Any] | nw.LazyFrame[Any]:
    try:
        frame = nw.from_native(data, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise DataError(f"Two columns of the table share a name. {error}") from None
    if isinstance(frame, nw.DataFrame | nw.LazyFrame):
        return frame
    from symid.tables.files import TableFile, read_file  # polars is slow to import

    if isinstance(data, str | os.PathLike):
        data = TableFile(data)
    if not isinstance(data, TableFile):
        kind = type(data).__name__
        raise DataError(f"Data is a path, a mapping of columns or a data frame, not a {kind}.")
    return _as_frame(read_file(data, wanted), wanted)


def _as_array(name: str, values: Any) -> Array:
    try:
        column = np.asarray(values)
    except ValueError:
        column = np.empty((0, 0))
    if column.ndim != 1:
        raise DataError(f"Column {name!r} must be a flat sequence of values.")
    # NumPy would turn the NaN of a list of text into the label "nan".
    return np.asarray(values, object) if column.dtype.kind == "U" else column


def _equally_long(columns: dict[str, Array]) -> dict[str, Array]:
    lengths = {len(column): name for name, column in columns.items()}
    if len(lengths) > 1:
        (m, a), (n, b), *_ = lengths.items()
        raise DataError(f"Column {a!r} has {m:,} values, but column {b!r} has {n:,}.")
    return columns

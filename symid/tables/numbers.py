"""Numbers as people write them: with either decimal mark, and with thousands set apart."""

from collections.abc import Sequence
from itertools import chain
from typing import TypeVar

import polars as pl

from symid.errors import DataError
from symid.tables.header import Row
from symid.tables.options import option_advice

Text = TypeVar("Text", pl.Expr, pl.Series)
_OTHER_MARK = {".": ",", ",": "."}
_GAPS = " \u00a0\u202f'’"


def as_number(cells: Text, decimal: str) -> Text:
    """Return the cells that are numbers under this decimal mark, and null for the rest.

    >>> as_number(pl.Series(["1.234,5", " −2 ", "1.5"]), ",").to_list()
    [1234.5, -2.0, None]
    """
    gaps = _GAPS + _OTHER_MARK[decimal]
    whole = rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{gaps}][0-9]{{3}})+)"
    pattern = (
        rf"^\s*([-+−]?(?:{whole}(?:[{decimal}][0-9]*)?(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity)))\s*$"
    )
    plain = {**dict.fromkeys(gaps, ""), decimal: ".", "−": "-"}
    return cells.str.extract(pattern).str.replace_many(plain).cast(pl.Float64, strict=False)


def telling_cells(cells: pl.Series) -> dict[str, str]:
    """Return a cell that only each decimal mark can read, and under '?' one like `1,234`."""
    cells = cells.filter(cells.str.contains(r"[.,]")).unique(maintain_order=True)
    point, comma = as_number(cells, "."), as_number(cells, ",")
    kinds = {
        ".": point.is_not_null() & comma.is_null(),
        ",": comma.is_not_null() & point.is_null(),
        "?": (point != comma).fill_null(False),
    }
    return {kind: cells.filter(found)[0].strip() for kind, found in kinds.items() if found.any()}


def decimal_mark(name: str, own: dict[str, str], sample: Sequence[Row], separator: str) -> str:
    """Return a column's decimal mark, from its own telling cells or else the table's first rows."""
    if "." in own and "," in own:
        raise DataError(
            f"Column {name!r} holds both {own['.']!r} and {own[',']!r}. Use one decimal mark."
        )
    if "." in own or "," in own or not own:
        return "," if "," in own else "."
    marks = set(telling_cells(pl.Series(list(chain(*sample)), dtype=pl.String))) - {"?"}
    if marks == {"."} or (marks == {","} and separator != ","):
        return marks.pop()
    # Spreadsheets separate cells with semicolons where commas are decimal marks.
    if "," in own["?"] or separator == ";" or marks == {","}:
        raise DataError(
            f"In column {name!r}, the mark in {own['?']!r} could set apart decimals or thousands. "
            f"Name the decimal mark, '.' or ',':\n    {option_advice('decimal', ',')}"
        )
    return "."

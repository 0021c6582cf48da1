"""A small table of results, as aligned text, HTML, CSV or JSON."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

from symid.errors import QueryError

Columns = Mapping[str, Iterable[Any]]
_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")


def grid_text(columns: Columns) -> str:
    """Return the columns aligned under their names, with numbers to the right.

    >>> print(grid_text({"X": ["a", "bb"], "estimate": [0.25, float("nan")]}))
    X   estimate
    a       0.25
    bb   missing
    """
    from rich.cells import cell_len

    blocks = []
    for name, values in _lists(columns).items():
        cells = [name, *map(number_text, values)]
        cells = ["".join(c if c.isprintable() else " " for c in cell) for cell in cells]
        width = max(map(cell_len, cells))
        left = any(isinstance(value, str) for value in values)
        padding = [" " * (width - cell_len(cell)) for cell in cells]
        blocks.append([c + p if left else p + c for c, p in zip(cells, padding, strict=True)])
    return "\n".join("  ".join(row).rstrip() for row in zip(*blocks, strict=True))


def grid_html(columns: Columns) -> str:
    """Return the columns as an HTML table."""
    header = "".join(f"<th>{escape(name)}</th>" for name in columns)
    rows = (
        "".join(f"<td>{escape(number_text(value))}</td>" for value in row)
        for row in zip(*_lists(columns).values(), strict=True)
    )
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f"<table><thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>"


def grid_csv(columns: Columns) -> str:
    """Return the columns as CSV, with text that a spreadsheet would run kept as text."""
    out = io.StringIO()
    rows = [list(columns), *zip(*_lists(columns).values(), strict=True)]
    csv.writer(out, lineterminator="\n").writerows([map(_inert, row) for row in rows])
    return out.getvalue().removesuffix("\n")


def grid_json(columns: Columns) -> str:
    """Return the columns as a JSON list with an object for each row."""
    rows = zip(*_lists(columns).values(), strict=True)
    records = [dict(zip(columns, row, strict=True)) for row in rows]
    return json.dumps(records, indent=2, ensure_ascii=False, default=str)


def only(columns: Mapping[str, Any], name: str, query: str) -> float:
    """Return the one number in a column of a query's result, or say that there are several."""
    if len(columns[name]) != 1:
        raise QueryError(
            f"{query} has {len(columns[name]):,} rows. Read them from .table, or give each "
            "variable a value, as in p(Y=1 | do(X=1))."
        )
    return float(columns[name][0])


def number_text(value: Any) -> str:
    """Return a cell as people read it: five significant digits, and whole numbers in full."""
    if value is None or value != value:
        return "missing"
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.5g}"


def _lists(columns: Columns) -> dict[str, list[Any]]:
    """Return the columns as lists of Python values, with None for NaN."""
    plain = {
        name: [value.item() if hasattr(value, "item") else value for value in values]
        for name, values in columns.items()
    }
    return {name: [v if v == v else None for v in values] for name, values in plain.items()}


def _inert(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_START)
    return f"'{cell}" if is_formula and not re.fullmatch(r"[-+][0-9.]+", cell) else cell


GRID_FORMATS = {"text": grid_text, "csv": grid_csv, "json": grid_json}

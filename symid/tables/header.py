"""Finding the header among the first rows of a file, below any title."""

import re
from collections import Counter
from collections.abc import Sequence

from symid.errors import DataError
from symid.limits import check_limit
from symid.tables.frames import header_key, match_columns

HEADER_ROWS = 200
COLUMNS = 50_000
_NUMBER = re.compile(r"[-+]?[.,]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)?")
Row = Sequence[str | None]


def find_header(rows: Sequence[Row], wanted: Sequence[str] | None) -> tuple[int, int]:
    """Return the number of the header row, and how many wanted names it holds.

    That is the first row with the most of them, and without any it is the first full row.

    >>> find_header([["My study"], [], ["x ", "y"], ["0", "1"]], ["X"])
    (2, 1)
    """
    check_limit(max(map(len, rows), default=0), COLUMNS, "columns")
    filled = [{i for i, cell in enumerate(row) if cell and cell.strip()} for row in rows]
    keys = set(map(header_key, wanted or ()))
    best = (0, False, 0)
    for i, row in enumerate(rows if keys else ()):
        # A title can be a variable's name too, but it stands alone in its row.
        best = max(
            best,
            (len(keys.intersection(map(header_key, filter(None, row)))), len(filled[i]) > 1, -i),
        )
        if best[:2] == (len(keys), True):
            break
    if best[0]:
        return -best[2], best[0]
    counts = Counter(place for places in filled if len(places) > 1 for place in places)
    most = max(counts.values(), default=0)
    # The first column may hold row names, which have no heading.
    needed = set(sorted(place for place, count in counts.items() if 2 * count > most)[1:])
    return next((i for i, places in enumerate(filled) if places and places >= needed), 0), 0


def holds_data(row: Row) -> bool:
    """Return whether a row is all numbers, other than the 0, 1, 2 of columns without names."""
    cells = [cell.strip() for cell in row if cell and cell.strip()]
    counted = [[str(i + first) for i in range(len(cells))] for first in (0, 1)]
    return cells not in counted and all(map(_NUMBER.fullmatch, cells))


def column_places(header: Row, wanted: Sequence[str] | None) -> dict[str, int]:
    """Return the place of each wanted column, or of every column that has a name."""
    names = [(cell or "").strip() for cell in header]
    place = {name: i for i, name in enumerate(names) if name}
    if not place:
        raise DataError("The table is empty.")
    found = match_columns(list(place), wanted)
    if wanted is None and holds_data(header):
        raise DataError("The table starts with numbers. Add a row of names above them.")
    counts = Counter(names)
    for column in found.values():
        if counts[column] > 1:
            raise DataError(f"Two columns of the table are called {column!r}. Rename one.")
    return {name: place[column] for name, column in found.items()}

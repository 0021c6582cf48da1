"""What the formats with one statement to a line share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from symid.errors import GraphError
from symid.parsing.guards import check_size, located

_FILLED = re.compile(r"[^\s\ufeff][^\r\n]*")


@contextmanager
def statements(text: str, pattern: re.Pattern[str] = _FILLED) -> Iterator[Iterator[re.Match[str]]]:
    """Give the lines that are not empty, and show the current one in any `GraphError`."""
    span = (0, 0)

    def lines() -> Iterator[re.Match[str]]:
        nonlocal span
        for line in pattern.finditer(text):
            span = line.span()
            yield line

    check_size(text, names=False)
    try:
        yield lines()
    except GraphError as error:
        raise located(error, text, span) from None

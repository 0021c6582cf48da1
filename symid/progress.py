"""Progress of long jobs, shown on a terminal only."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
_PATIENCE = 1.0  # seconds of work before a bar appears


def tracked(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items`, with a progress bar once they have taken a while."""
    remaining, started = iter(items), time.monotonic()
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    for done, item in enumerate(remaining, 1):
        yield item
        if on_terminal and time.monotonic() - started > _PATIENCE:
            from rich.console import Console
            from rich.progress import track

            console = Console(stderr=True)
            yield from track(
                remaining, description, total, completed=done, console=console, transient=True
            )

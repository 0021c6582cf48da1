"""Progress of long jobs, shown on a terminal only."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
_PATIENCE = 1.0  # seconds of work before anything appears


def tracked(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items`, with a progress bar once they have taken a while."""
    remaining, started = iter(items), time.monotonic()
    on_terminal = _is_watched()
    for done, item in enumerate(remaining, 1):
        yield item
        if on_terminal and time.monotonic() - started > _PATIENCE:
            from rich.console import Console
            from rich.progress import track

            console = Console(stderr=True)
            yield from track(
                remaining, description, total, completed=done, console=console, transient=True
            )


@contextmanager
def busy(description: str) -> Iterator[None]:
    """Show a spinner and the time spent, on a terminal, once the work has taken a while."""
    finished = threading.Event()

    def show() -> None:
        if not finished.wait(_PATIENCE):
            from rich.console import Console
            from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

            parts = SpinnerColumn(), description, TimeElapsedColumn()
            with Progress(*parts, console=Console(stderr=True), transient=True) as progress:
                progress.add_task(description, total=None)
                finished.wait()

    if not _is_watched():
        yield
        return
    spinner = threading.Thread(target=show, daemon=True)
    spinner.start()
    try:
        yield
    finally:
        finished.set()
        spinner.join()


def _is_watched() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()

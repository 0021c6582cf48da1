"""Dropping all that a property does not need."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def shrink(items: Sequence[Item], suffices: Callable[[list[Item]], bool]) -> list[Item]:
    """Return a minimal part of `items` that suffices, dropping earlier ones first.

    The whole must suffice, and so must all that holds a part that does. Runs are dropped at once
    and halved when that fails, so k items out of n take about 2 k log(n / k) tests.

    >>> shrink(range(100), lambda kept: sum(kept) > 150)
    [98, 99]
    """
    kept: list[Item] = []
    runs = [(0, len(items))] if items else []
    while runs:
        start, end = runs.pop()
        if suffices([*kept, *items[end:]]):
            continue
        middle = (start + end) // 2
        if middle == start:
            kept.append(items[start])
        else:
            runs += [(middle, end), (start, middle)]
    return kept

"""Queries: what the user asks for."""

from typing import NamedTuple


class Event(NamedTuple):
    """A variable in a query, perhaps with a value, perhaps in a world with other `settings`.

    `Y[X=0]=1` is `Event("Y", "1", (Event("X", "0"),))`. Values stay text until they meet data.
    """

    name: str
    value: str | None = None
    settings: tuple["Event", ...] = ()


class Quantity(NamedTuple):
    """`p(outcomes | do(treatments), conditions)`, or the mean of its one outcome.

    `in_target` is the star of `p*`: the target population, where there are two.
    """

    outcomes: tuple[Event, ...]
    treatments: tuple[Event, ...] = ()
    conditions: tuple[Event, ...] = ()
    is_mean: bool = False
    in_target: bool = False

    @property
    def events(self) -> tuple[Event, ...]:
        """The treatments, conditions and outcomes, in the order of a result's columns."""
        return self.treatments + self.conditions + self.outcomes

    @property
    def is_counterfactual(self) -> bool:
        """Whether some variable lives in a world of its own."""
        return any(event.settings for event in self.events)


class Contrast(NamedTuple):
    """The difference ("-") or the ratio ("/") of two quantities."""

    left: Quantity
    operator: str
    right: Quantity


Query = Quantity | Contrast


def quantities(query: Query) -> tuple[Quantity, ...]:
    """Return the one or two quantities of a query."""
    return (query,) if isinstance(query, Quantity) else (query.left, query.right)


def all_events(events: tuple[Event, ...]) -> list[Event]:
    """Return `events` and, after them, their settings at every depth."""
    found = list(events)
    for event in found:
        found.extend(event.settings)
    return found

"""Counterfactual events as copies of variables, each with its parents' values.

This is the unnesting and factorization of Correa, Lee and Bareinboim (2021). Only the query's own
variables are copied one by one. The vertices between them go with the copy that they feed, as its
`cone`, so a large graph costs a few walks.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations, groupby
from typing import NamedTuple

from symid.errors import QueryError
from symid.expression.notation import event_text
from symid.expression.query import Event
from symid.graph.admg import Admg, ancestors, district
from symid.graph.bitsets import Bits, Edges, closure, members, neighbours

# A constant's text; None for a variable that the query leaves open; or, for a value that is
# summed over, the number of the copy that takes it. Each of these differs from all the others.
Level = str | int | None


class Copy(NamedTuple):
    """A variable in one world: the levels of the query's variables that it reads, and its own."""

    vertex: int
    inputs: tuple[tuple[int, Level], ...]
    level: Level
    cone: Bits


class Conflict(NamedTuple):
    """A district that needs `vertex` at two levels, with the members that need each."""

    district: Bits
    vertex: int
    levels: tuple[Level, Level]
    readers: tuple[Bits, Bits]


class Impossible(Exception):
    """Two events give one copy of a variable different values."""


def meaning(event: Event) -> tuple[str, object]:
    """Return an event's name and value, in a form that is equal for `X=1` and `X=1.0`."""
    try:
        number = float(event.value or "")
    except ValueError:
        return event.name, event.value
    return event.name, number if abs(number) < 2**53 else event.value


class Worlds:
    """Resolves events over the variables `asked`. Numbers of copies agree between calls."""

    def __init__(self, graph: Admg, asked: Bits) -> None:
        self.graph = graph
        self.treatments: tuple[Event, ...] = ()
        self.cones = {v: ancestors(graph, 1 << v, ~asked) for v in members(asked)}
        self.parents = [0] * len(graph.names)
        for v, cone in self.cones.items():
            # The cone's own asked vertex comes last in it, so it is no parent of the rest.
            self.parents[v] = neighbours(graph.parents, cone) & asked
        self.numbers: dict[tuple[int, tuple[tuple[int, Level], ...]], int] = {}
        self.spellings: dict[tuple[str, object], str] = {}

    def resolve(self, events: Iterable[Event], treatments: tuple[Event, ...]) -> list[Copy]:
        """Return the copies that the events, and all their ancestors, come to under `treatments`.

        Raises `Impossible` if they cannot happen together.
        """
        self.treatments = treatments
        copies: dict[int, Copy] = {}
        # Parents first, so that a copy reads the values that other events give.
        for event in sorted(events, key=lambda event: self.graph.number[event.name]):
            wanted = self._level(event)
            number, level = self._read(event, self.treatments + event.settings, copies)
            if number is not None and isinstance(level, int):
                copies[number] = copies[number]._replace(level=wanted)
            elif level != wanted and None in (level, wanted):
                variable = event_text(event._replace(value=None))
                raise QueryError(
                    f"The rest of the query already settles {variable}. "
                    "Give it a value each time, or leave it out."
                )
            elif level != wanted:
                raise Impossible(event)
        return list(copies.values())

    def _level(self, event: Event) -> Level:
        """Return an event's value, spelt as it was first, so that 1 and 1.0 are one level."""
        if event.value is None:
            return None
        return self.spellings.setdefault(meaning(event), event.value)

    def _read(
        self, event: Event, world: tuple[Event, ...], copies: dict[int, Copy]
    ) -> tuple[int | None, Level]:
        """Return the number of a variable's copy in `world` (None if it is set), and its level."""
        settings = {self.graph.number[setting.name]: setting for setting in world}
        target = self.graph.number[event.name]
        unset = ~self.graph.bits(setting.name for setting in world)
        natural = closure(self.parents, 1 << target, unset) if target not in settings else 0
        found: dict[int, tuple[int | None, Level]] = {}
        # Subscripts that cannot reach the variable are never looked at, and so never unnested.
        for v in members(natural | neighbours(self.parents, natural) | 1 << target):
            setting = settings.get(v)
            if setting is None:
                inputs = tuple((p, found[p][1]) for p in members(self.parents[v]))
                number = self.numbers.setdefault((v, inputs), len(self.numbers))
                copy = copies.setdefault(number, Copy(v, inputs, number, self.cones[v]))
                found[v] = number, copy.level
            elif setting.value is not None or any(setting is t for t in self.treatments):
                found[v] = None, self._level(setting)
            else:
                found[v] = self._read(setting, setting.settings, copies)
        return found[target]


def vertices_of(copies: Iterable[Copy]) -> Bits:
    """Return the vertices whose mechanisms the copies need."""
    needed = 0
    for copy in copies:
        needed |= copy.cone
    return needed


def blocks(graph: Admg, copies: list[Copy]) -> list[frozenset[Copy]]:
    """Return the copies in independent blocks: those that no district or summed value joins."""
    needed, size = vertices_of(copies), len(graph.names)
    found: list[tuple[Bits, frozenset[Copy]]] = []
    for copy in copies:
        levels = (copy.level, *(level for _, level in copy.inputs))
        summed = {1 << size + level for level in levels if isinstance(level, int)}
        ties, block = district(graph, copy.cone, needed) | sum(summed), frozenset([copy])
        joined = [entry for entry in found if entry[0] & ties]
        found = [entry for entry in found if not entry[0] & ties]
        for other_ties, other in joined:
            ties, block = ties | other_ties, block | other
        found.append((ties, block))
    return [block for _, block in found]


def readers(graph: Admg, copies: Iterable[Copy]) -> dict[tuple[int, Level], Bits]:
    """Return, for each variable and level, the vertices whose mechanisms need it at that level."""
    found: dict[tuple[int, Level], Bits] = {}
    for vertex, inputs, own, cone in copies:
        found[vertex, own] = found.get((vertex, own), 0) | 1 << vertex
        for parent, level in inputs:
            found[parent, level] = found.get((parent, level), 0) | graph.children[parent] & cone
    return found


def conflicts(
    graph: Admg, siblings: Edges, within: Bits, sides: tuple[list[Copy], ...]
) -> Iterator[Conflict]:
    """Yield the districts inside `within` that need two levels of a variable, earliest first."""
    for copies in sides:
        needed = vertices_of(copies) & within
        entries = sorted(readers(graph, copies).items(), key=lambda entry: entry[0][0])
        for vertex, group in groupby(entries, key=lambda entry: entry[0][0]):
            for ((_, a), first), ((_, b), second) in combinations(group, 2):
                if clash := closure(siblings, first & needed, needed) & second:
                    part = closure(siblings, clash & -clash, needed)
                    yield Conflict(part, vertex, (a, b), (first & part, second & part))

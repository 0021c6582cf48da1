"""The complete criterion for covariate adjustment.

A set is valid if it holds nothing forbidden, and separates the treatments from the outcomes once
the first edge of each causal path is cut. Under selection, the outcomes must be separated from
the selection too.
"""

from collections.abc import Iterator
from typing import NamedTuple

from symid.graph.admg import Admg, ancestors, descendants
from symid.graph.bitsets import Bits, members, neighbours
from symid.graph.separation import is_separated
from symid.identification.criteria.separators import minimal_separators
from symid.identification.criteria.setting import Setting
from symid.identification.paths import Step, shortest_walks


class BackDoor(NamedTuple):
    """In `graph`, a part of `allowed` must separate `sources` from `outcomes`, with `given`.

    `causal` are the mediators and affected outcomes. `skewed` is a path by which selection
    distorts every adjusted estimate, if there is one.
    """

    graph: Admg
    sources: Bits
    outcomes: Bits
    given: Bits
    allowed: Bits
    causal: Bits
    skewed: list[Step]

    def admits(self, included: Bits) -> bool:
        """Return whether some valid set holds `included`. If one does, the ancestors are one."""
        if self.skewed or included & ~self.allowed:
            return False
        ancestral = ancestors(self.graph, self.sources | self.outcomes | self.given | included)
        given = self.given | ancestral & self.allowed
        return is_separated(self.graph, self.outcomes, self.sources, given)

    def without(self, excluded: Bits) -> "BackDoor":
        """Return the same task, with fewer vertices allowed."""
        return self._replace(allowed=self.allowed & ~excluded)


def back_door(setting: Setting, external: bool = False) -> BackDoor:
    """Return what a set must do. With `external`, its distribution is known without selection."""
    graph, treatments, outcomes, conditions, selected = setting
    affected = descendants(graph, treatments) & ~treatments
    causal = affected & ancestors(graph, outcomes, ~treatments)
    parents, children = list(graph.parents), list(graph.children)
    for v in members(neighbours(graph.children, treatments) & causal):
        parents[v] &= ~treatments
    for v in members(treatments):
        children[v] &= ~causal
    cut = graph._replace(parents=parents, children=children)
    allowed = setting.others & ~descendants(graph, causal)
    if external:
        return BackDoor(cut, treatments | selected, outcomes, conditions, allowed, causal, [])
    skewed = open_path(cut, selected, outcomes, conditions) if selected else []
    return BackDoor(cut, treatments, outcomes, conditions | selected, allowed, causal, skewed)


def open_path(graph: Admg, start: Bits, ends: Bits, given: Bits) -> list[Step]:
    """Return a shortest path from `start` to `ends` that is open given a set; empty if none is."""
    return next(shortest_walks(graph, start, ends, ancestors(graph, given), ~given), [])


def minimal_sets(door: BackDoor, included: Bits = 0) -> Iterator[Bits]:
    """Yield each set that is minimal among the valid ones that hold `included`."""
    if door.admits(included):
        given = door.given | included
        for cut in minimal_separators(door.graph, door.outcomes, door.sources, given, door.allowed):
            yield cut | included


def required(door: BackDoor, included: Bits) -> Bits:
    """Return the vertices in every valid set that holds `included`. There must be such a set."""
    found = 0
    for v in members(next(minimal_sets(door, included))):
        if not door.without(1 << v).admits(included):
            found |= 1 << v
    return found


def usable(door: BackDoor, included: Bits) -> Bits:
    """Return the vertices in some valid set that holds `included`. There must be such a set."""
    found, runs = 0, [members(door.allowed)]
    while runs:
        run = runs.pop()
        together = sum(1 << v for v in run)
        if door.admits(included | together):
            found |= together
        elif len(run) > 1:
            runs += [run[: len(run) // 2], run[len(run) // 2 :]]
    return found

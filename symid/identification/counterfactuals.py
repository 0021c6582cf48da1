"""Counterfactual queries: products of districts' kernels, each at the values that it reads."""

from collections.abc import Sequence
from typing import NamedTuple

from symid.errors import QueryError
from symid.expression.division import divided, summed
from symid.expression.nodes import ZERO, Expr, Variable
from symid.expression.notation import event_text
from symid.expression.query import Quantity, all_events
from symid.expression.scope import factors_of
from symid.graph.admg import Admg, ancestors
from symid.graph.bitsets import Bits, Edges, components, members, neighbours
from symid.identification.algebra import Algebra
from symid.identification.factors import Distribution, mentioned
from symid.identification.kernels import Lines, kernel, length, name_kernels
from symid.identification.projections import Demand, Projection
from symid.identification.spelling import Scope, Speller, isolate, summed_mean
from symid.identification.worlds import (
    Conflict,
    Copy,
    Impossible,
    Level,
    Worlds,
    blocks,
    conflicts,
    readers,
    vertices_of,
)

Sides = tuple[list[Copy], ...]


class World(NamedTuple):
    """Districts that agree on the `levels` of the variables that they read, and their formula."""

    districts: Bits
    levels: dict[int, Level]
    lines: Lines

    @property
    def constants(self) -> dict[int, str | None]:
        """The levels that are not summed over."""
        return {v: level for v, level in self.levels.items() if not isinstance(level, int)}


class Joint(NamedTuple):
    """The probability of some copies: the worlds' product, summed over what they `share`."""

    copies: list[Copy]
    worlds: list[World]
    shared: Bits


class Counterfactual(NamedTuple):
    """A quantity as the copies above and below its line. An `impossible` one has none."""

    quantity: Quantity
    sides: Sides
    demand: Demand
    impossible: bool = False

    def conflict(self, graph: Admg) -> Conflict | None:
        """Return the earliest conflict, which proves that the quantity is not identified."""
        return next(conflicts(graph, graph.siblings, graph.vertices, self.sides), None)

    def solve(self, projection: Projection) -> "SolvedCounterfactual":
        """Return the formula on one projection."""
        graph, outcome = projection.graph, self.outcome(projection.graph)
        algebra = Algebra(
            last=0 if neighbours(graph.children, outcome & graph.vertices) else outcome
        )
        joints = [
            _joint(algebra, graph, copies, supply)
            for copies, supply in zip(self.sides, projection.supplies, strict=True)
        ]
        return SolvedCounterfactual(self, projection, algebra, joints)

    def outcome(self, graph: Admg) -> Bits:
        """Return the outcome of a mean, or no vertex for a probability."""
        return graph.bits([self.quantity.outcomes[0].name]) if self.quantity.is_mean else 0


class SolvedCounterfactual(NamedTuple):
    """The numerator and the denominator of a counterfactual, with the steps that led to them."""

    task: Counterfactual
    projection: Projection
    algebra: Algebra
    joints: list[Joint]

    def length(self) -> int:
        """Return how many variables the terms hold, before the denominator is cancelled."""
        return sum(length(world.lines) for joint in self.joints for world in joint.worlds)

    def spell(self, speller: Speller, quantity: Quantity, in_use: Bits) -> Expr:
        """Return the first line. Sums avoid the names `in_use`."""
        if self.task.impossible:
            return ZERO
        for joint in self.joints:
            for world in joint.worlds:
                in_use |= mentioned(world.lines[None]) & ~joint.shared
                speller.define(world.lines)
        above, below = self.joints
        outcome = self.task.outcome(self.projection.graph)
        denominator = self._product(speller, below, in_use, 0)
        assert denominator
        if numerator := self._product(speller, above, in_use, outcome):
            return divided(numerator, denominator)
        numerator = self._product(speller, above, in_use, 0)
        assert numerator
        return summed_mean(Variable(quantity.outcomes[0].name), divided(numerator, denominator))

    def _product(self, speller: Speller, joint: Joint, in_use: Bits, mean: Bits) -> Expr | None:
        """Return one side of the line, or None if the outcome `mean` cannot be isolated."""
        names = speller.names
        own = {c.vertex: c.level for c in joint.copies if isinstance(c.level, str)}
        scope = Scope(names, in_use).at(own).binding(joint.shared)
        factors: list[tuple[Bits, Expr]] = []
        for world in joint.worlds:
            line = world.lines[None]
            # Where the outcome's name is set to a constant, it is not the outcome.
            if mean and not any(world.levels.get(v) is not None for v in members(mean)):
                if (isolated := isolate(Algebra(), line, mean)) is None:
                    return None
                line = isolated
            inside = scope.at(world.constants)
            factors += [(factor.head, speller.line([factor], inside, mean)) for factor in line]
        ordered = [f for _, expr in sorted(factors, key=lambda f: f[0]) for f in factors_of(expr)]
        return summed(scope.in_order(joint.shared), ordered)


def reduce_counterfactuals(
    asked: Sequence[Quantity], graph: Admg, as_ratio: bool = False
) -> list[Counterfactual]:
    """Return the copies that each quantity needs, without the blocks that cancel within it.

    With `as_ratio`, blocks that cancel between two quantities go as well.
    """
    worlds = Worlds(graph, graph.bits(e.name for q in asked for e in all_events(q.events)))
    found = [_sides(worlds, quantity) for quantity in asked]
    if as_ratio and found[0] and found[1]:
        above, below = (_cancelled(graph, *pair) for pair in zip(found[0], found[1], strict=True))
        found = list(zip(above, below, strict=True))
    return [_task(quantity, graph, sides) for quantity, sides in zip(asked, found, strict=True)]


def _sides(worlds: Worlds, quantity: Quantity) -> Sides | None:
    """Return the copies above and below the line, or None for an impossible event."""
    try:
        below = worlds.resolve(quantity.conditions, quantity.treatments)
    except Impossible as error:
        raise QueryError(
            f"The conditions cannot all hold: {event_text(error.args[0])} contradicts the rest.\n"
            "Nothing has a probability given an impossible event. Change or drop that condition."
        ) from None
    try:
        above = worlds.resolve(quantity.outcomes + quantity.conditions, quantity.treatments)
    except Impossible:
        return None
    return _cancelled(worlds.graph, above, below)


def _cancelled(graph: Admg, first: list[Copy], second: list[Copy]) -> Sides:
    common = set(blocks(graph, first)) & set(blocks(graph, second)) if second else set()
    gone = {copy for block in common for copy in block}
    return tuple([copy for copy in side if copy not in gone] for side in (first, second))


def _task(quantity: Quantity, graph: Admg, sides: Sides | None) -> Counterfactual:
    if sides is None:
        return Counterfactual(quantity, ([], []), Demand((0, 0), 0, 0, 0), impossible=True)
    required = anchors = 0
    for copies in sides:
        own = {copy.vertex: copy.level for copy in copies}
        for vertex, level in readers(graph, copies):
            required |= 1 << vertex
            anchors |= (vertex not in own or own[vertex] != level) << vertex

    def allows(small: Admg, siblings: Edges, within: Bits) -> bool:
        return not any(conflicts(small, siblings, within, sides))

    needed = tuple(map(vertices_of, sides))
    ancestral = needed[0] | needed[1]
    ancestral |= ancestors(graph, anchors & ~ancestral, ~ancestral)
    return Counterfactual(quantity, sides, Demand(needed, anchors, required, ancestral, allows))


def _joint(
    algebra: Algebra, graph: Admg, copies: list[Copy], supply: list[tuple[Distribution, Bits]]
) -> Joint:
    """Gather the districts into as few worlds as agree, and shorten each as an ordinary effect."""
    needed, reading = vertices_of(copies) & graph.vertices, readers(graph, copies)
    kept = sum({1 << copy.vertex for copy in copies if not isinstance(copy.level, int)})
    groups: list[tuple[Bits, dict[int, Level]]] = []
    # Districts that hold an event go first, so that their covariates merge with them.
    for part in sorted(components(graph.siblings, needed), key=lambda part: not part & kept):
        levels = {v: level for (v, level), needing in reading.items() if needing & part}
        agree = (
            i for i, g in enumerate(groups) if all(g[1].get(v, x) == x for v, x in levels.items())
        )
        if (place := next(agree, None)) is None:
            groups.append((part, levels))
        else:
            groups[place] = groups[place][0] | part, groups[place][1] | levels
    groups.sort(key=lambda group: group[0] & -group[0])

    shared = 0
    for districts, levels in groups:
        constants = sum(1 << v for v, level in levels.items() if not isinstance(level, int))
        shared |= neighbours(graph.parents, districts) & needed & ~(districts | kept | constants)
    worlds = []
    for districts, levels in groups:
        factors = [
            factor
            for source, part in supply
            if part & districts
            for factor in kernel(algebra, source, part & districts)
        ]
        factors = algebra.sum_out(factors, districts & ~(kept | shared))
        worlds.append(World(districts, levels, name_kernels(algebra, factors)))
    return Joint(copies, worlds, shared)

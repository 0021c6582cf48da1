"""From a graph to the stages of an edge g-formula: what is regressed on what, at which values.

Each treatment is *set*, where its past closes its back doors, or else *split*: its own district
reads the value that it takes by itself, and all others read the query's (Tian and Pearl 2002).
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, permutations
from typing import NamedTuple

from symid.estimation.aims import Aim, bits
from symid.expression.nodes import Variable, Variables
from symid.graph.admg import Admg, ancestors, cut, descendants, district, districts
from symid.graph.bitsets import Bits, members, neighbours
from symid.graph.separation import connected, is_separated

ORDERS_TRIED = 120


class Stage(NamedTuple):
    """The distribution of `kept`, given `past` and the earlier set or held variables at `reads`.

    A stage that is `held` has one variable, and counts only the chance of that value. One that
    `is_observed` precedes every treatment, so the rows themselves are its distribution.
    """

    kept: tuple[str, ...]
    past: tuple[str, ...]
    reads: Variables
    held: Variable | None
    is_observed: bool


class Stages(NamedTuple):
    """The stages in order. `pasts` has what is kept before each set or held variable."""

    stages: tuple[Stage, ...]
    pasts: Mapping[str, tuple[str, ...]]
    treatments: tuple[str, ...]
    split: tuple[str, ...]


class _Reading(NamedTuple):
    """The value of one treatment that later vertices read: `usual`, but for some districts."""

    usual: Variable
    unusual: Sequence[tuple[Bits, Variable]]
    own: Variable | None

    def by(self, vertex: int) -> Variable:
        return next((value for among, value in self.unusual if among >> vertex & 1), self.usual)


def stages_for(graph: Admg, aim: Aim) -> Stages | None:
    """Return the stages of `aim`, or None if some treatment can be neither set nor split."""
    treated = bits(aim.treatments)
    direct = ancestors(graph, aim.ends & ~treated, ~treated)
    treated &= neighbours(graph.parents, direct)
    graph = graph._replace(vertices=ancestors(graph, aim.ends))
    direct = ancestors(graph, aim.ends & ~treated, ~treated)
    for order in islice(permutations(members(treated)), ORDERS_TRIED):
        pasts = _pasts(graph, order, direct)
        if pasts is not None and (readings := _readings(graph, aim, pasts)) is not None:
            return _pruned(graph, aim, list(_runs(graph, aim, pasts, readings)), readings)
    return None


def _pasts(graph: Admg, order: Sequence[int], direct: Bits) -> dict[int, Bits] | None:
    """Return what comes before each treatment, or None if the order is not a causal one."""
    pasts, placed, unplaced = {}, 0, sum(1 << t for t in order)
    for treatment in order:
        placed |= ancestors(graph, graph.parents[treatment])
        placed |= direct & ~descendants(graph, unplaced)
        if placed & unplaced:
            return None
        pasts[treatment] = placed
        placed |= 1 << treatment
        unplaced ^= 1 << treatment
    return pasts


def _readings(graph: Admg, aim: Aim, pasts: Mapping[int, Bits]) -> dict[int, _Reading] | None:
    """Set or split each treatment, last first, in a graph that keeps the cuts made so far."""
    readings, current, fixed = {}, graph, 0
    for treatment, past in reversed(list(pasts.items())):
        vertex, own = 1 << treatment, aim.own_value(graph, treatment)
        usual, ends = aim.treatments[treatment], aim.ends & ~past & ~vertex
        without_effects = cut(current, out_of=vertex)
        is_wanted = treatment in aim.conditions or own in aim.needs.values()
        if not is_wanted and is_separated(without_effects, vertex, ends, past | fixed):
            current, fixed, home = cut(current, into=vertex), fixed | vertex, 0
        else:
            home = district(graph, vertex)
            at_home = current.children[treatment] & home
            misled = sum(1 << v for v in members(at_home) if aim.needs.get(v, usual) != own)
            if descendants(current, misled) & ends:
                return None
            current = _with_children(without_effects, treatment, at_home)
        unusual = [(home, own)]
        for group in districts(graph, ~home & ~vertex) if aim.needs else ():
            values = {value for child, value in aim.needs.items() if group >> child & 1}
            if len(values) > 1:
                return None
            unusual += [(group, value) for value in values]
        readings[treatment] = _Reading(usual, unusual, own if home else None)
    return readings


def _with_children(graph: Admg, vertex: int, children: Bits) -> Admg:
    forward, back = list(graph.children), list(graph.parents)
    forward[vertex] = children
    for child in members(children):
        back[child] |= 1 << vertex
    return graph._replace(children=forward, parents=back)


class _Run(NamedTuple):
    """Vertices that read alike; or one set or held variable, whose `value` is None if set."""

    vertices: Bits
    reads: Variables
    is_observed: bool
    is_fixed: bool = False
    value: Variable | None = None


def _runs(
    graph: Admg, aim: Aim, pasts: Mapping[int, Bits], readings: Mapping[int, _Reading]
) -> Iterator[_Run]:
    """Yield all vertices in order, in as few runs as a greedy choice finds."""
    earlier: list[int] = []
    placed = 0

    def reads(vertex: int) -> Variables:
        return tuple(
            readings[v].by(vertex) if v in readings else aim.conditions[v] for v in earlier
        )

    for treatment, past in (*pasts.items(), (None, graph.vertices)):
        is_observed = readings.keys().isdisjoint(earlier)
        while waiting := members(past & ~placed):
            alike, run = reads(waiting[0]), 0
            for v in waiting:
                if not graph.parents[v] & ~placed & ~run and reads(v) == alike:
                    run |= 1 << v
            # Within a run any order is right. Conditions go last where the rows serve as they
            # are, and otherwise before the outcome, so that no model has to take it as a term.
            held = run & bits(aim.conditions)
            after = 0 if is_observed or not held else run & descendants(graph, held | aim.outcomes)
            yield _Run(run & ~held & ~after, alike, is_observed)
            for v in members(held):
                yield _Run(1 << v, reads(v), is_observed, True, aim.conditions[v])
                earlier.append(v)
            yield _Run(after & ~held, reads(waiting[0]), is_observed)
            placed |= run
        if treatment is not None:
            yield _Run(1 << treatment, reads(treatment), is_observed, True, readings[treatment].own)
            earlier.append(treatment)
            placed |= 1 << treatment


def _pruned(graph: Admg, aim: Aim, runs: list[_Run], readings: Mapping[int, _Reading]) -> Stages:
    """Keep of each run what later stages depend on: in a DAG, the optimal adjustment set."""
    needed, past = aim.outcomes | aim.covariates, graph.vertices
    for run in reversed(runs):
        past &= ~run.vertices
        kept = run.vertices if run.value else 0 if run.is_fixed else run.vertices & needed
        if kept and not run.is_observed:
            needed |= connected(graph, kept, past) & past
    stages, pasts = [], {}
    before: tuple[str, ...] = ()
    for run in runs:
        names = graph.named(run.vertices if run.is_fixed else run.vertices & needed)
        if run.value or (names and not run.is_fixed):
            stages.append(Stage(names, before, run.reads, run.value, run.is_observed))
        if run.is_fixed:
            pasts[names[0]] = before
        else:
            before += names
    treatments = tuple(graph.names[t] for t in reversed(list(readings)))
    split = tuple(name for name in treatments if readings[graph.number[name]].own)
    return Stages(tuple(stages), pasts, treatments, split)

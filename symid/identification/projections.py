"""The projections of the graph on which a formula is worth seeking."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from symid.graph.admg import Admg, ancestors, district, project
from symid.graph.bitsets import Bits, Edges, members
from symid.identification.factors import Distribution
from symid.identification.hiding import Verdict, all_hidings, blanket, greedy_hidings
from symid.identification.sources import Source, assign, projected, unreachable

_MOST_SUBSETS = 512  # of variables to keep, tried when the sources measure different ones


class Demand(NamedTuple):
    """What a query asks of the sources: the kernel of each district of each set in `needed`.

    `anchors` are the variables that it sets, and `required` all that cannot be hidden.
    `ancestral` holds the ancestors of everything needed. `allows(graph, siblings, districts)`
    is any further test that these districts must pass.
    """

    needed: tuple[Bits, ...]
    anchors: Bits
    required: Bits
    ancestral: Bits
    allows: Callable[[Admg, Edges, Bits], bool] | None = None


class Projection(NamedTuple):
    """A projected graph and, for each needed set, the districts that each distribution yields."""

    graph: Admg
    supplies: list[list[tuple[Distribution, Bits]]]


def complete_sources(sources: Sequence[Source], demand: Demand) -> list[Source]:
    """Return the sources that measure everything that bears on the demand."""
    return [
        s for s in sources if not (demand.ancestral | s.held) & ~(s.measured | s.do | s.selected)
    ]


def blocked_district(graph: Admg, sources: Sequence[Source], demand: Demand) -> Bits:
    """Return a needed district that none of these complete sources yields, or 0."""
    special, scope = _special(sources, demand)
    within = district(graph, special, scope) if sources else scope
    for needed in demand.needed:
        if found := unreachable(sources, graph.parents, graph.siblings, needed, within):
            return found
    return 0


def _special(sources: Sequence[Source], demand: Demand) -> tuple[Bits, Bits]:
    """Return the vertices whose districts may fail, and the ancestral set that holds them."""
    special, scope = demand.anchors, demand.ancestral
    for source in sources:
        special |= source.altered
        scope |= source.held
    return special & scope, scope


def _verdict(graph: Admg, sources: Sequence[Source], demand: Demand) -> Verdict:
    special, _ = _special(sources, demand)
    parents, allows = graph.parents, demand.allows
    experimental = 0
    for source in sources:
        experimental |= source.do

    def holds(siblings: Edges, hidden: Bits, changed: Bits) -> bool:
        usable = sources
        if hidden & experimental:  # An experiment on a hidden variable is lost, to every district.
            usable, changed = [s for s in sources if not s.do & hidden], graph.vertices
        elif not changed & special and allows is None:
            return True
        for needed in demand.needed:
            if unreachable(usable, parents, siblings, needed, changed):
                return False
        return allows is None or allows(graph, siblings, changed)

    return holds


def _onto(graph: Admg, sources: Sequence[Source], demand: Demand, keep: Bits) -> Projection | None:
    small, usable = project(graph, keep), projected(sources, graph, keep)
    if demand.allows and not demand.allows(small, small.siblings, keep):
        return None
    supplies = []
    for needed in demand.needed:
        if (supply := assign(usable, small, needed & keep)) is None:
            return None
        supplies.append(supply)
    return Projection(small, supplies)


def _always_kept(sources: Sequence[Source], demand: Demand) -> Bits:
    kept = demand.required
    for source in sources:
        kept |= source.selected
    return kept


def short_projections(graph: Admg, sources: Sequence[Source], demand: Demand) -> list[Projection]:
    """Return up to two projections that hide all they can. The sources must meet the demand."""
    required, (_, scope) = _always_kept(sources, demand), _special(sources, demand)
    anchors = demand.anchors
    for source in sources:
        anchors |= (source.do | source.differs | source.selected) & scope
    is_plain = len(sources) == len(demand.needed) == 1 and not sources[0].altered
    # The blanket suffices for an effect. With a selection or several worlds it nearly always does.
    for keep in (required | blanket(graph, anchors, scope), required | scope):
        small, usable = project(graph, keep), projected(sources, graph, keep)
        holds = _verdict(small, usable, demand)
        hidings = greedy_hidings(small, keep & ~required, holds) if keep & ~required else [0]
        if is_plain:  # Hiding has taken this very verdict, and there is no source to choose.
            graphs = [project(small, keep ^ hidden) for hidden in hidings]
            label, (needed,) = sources[0].label, demand.needed
            return [
                Projection(g, [[(Distribution(g, label), needed & g.vertices)]]) for g in graphs
            ]
        found = [_onto(small, usable, demand, keep ^ hidden) for hidden in hidings]
        if any(found):
            return [projection for projection in found if projection]
    whole = _onto(graph, sources, demand, required | scope)
    assert whole, "the sources do not meet the demand"
    return [whole]


def minimal_projections(
    graph: Admg, sources: Sequence[Source], demand: Demand
) -> Iterator[Projection | None]:
    """Yield a projection for each minimal set of variables that suffices, or None for a miss."""
    required, (_, scope) = _always_kept(sources, demand), _special(sources, demand)
    keep = required | scope
    small, usable = project(graph, keep), projected(sources, graph, keep)
    for hidden in all_hidings(small, keep & ~required, _verdict(small, usable, demand)):
        yield None if hidden is None else _onto(small, usable, demand, keep ^ hidden)


def partial_projections(
    graph: Admg, sources: Sequence[Source], demand: Demand, thorough: bool
) -> list[Projection]:
    """Return projections on which sources that measure different variables meet the demand.

    Even when `thorough`, the search is not exhaustive: finding none proves nothing.
    """
    required = _always_kept(sources, demand)
    scope = ancestors(graph, required | demand.ancestral)
    complete = complete_sources(sources, demand)
    parts = [(s.measured | s.do) & scope for s in sources if s not in complete]
    pool = blanket(graph, demand.anchors, scope) if complete else 0
    together = 0
    for part in parts:
        together |= part
    small = project(graph, required | together | pool)
    usable = projected(sources, graph, small.vertices)
    likely = dict.fromkeys(required | keep for keep in (0, *parts, together, together | pool))
    found = [p for keep in likely if (p := _onto(small, usable, demand, keep))]
    if found or not thorough:
        return found
    spare = [1 << v for v in members(small.vertices & ~required)]
    subsets = (sum(c) for size in range(1, len(spare)) for c in combinations(spare, size))
    tried = (_onto(small, usable, demand, required | s) for s in islice(subsets, _MOST_SUBSETS))
    return list(islice(filter(None, tried), 1))

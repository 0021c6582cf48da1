"""Why a query has no formula, in words that a user can act on."""

from collections.abc import Sequence
from typing import NamedTuple

from symid.expression.nodes import Variable
from symid.expression.query import Quantity, all_events
from symid.graph.admg import Admg
from symid.graph.bitsets import Bits, members, neighbours
from symid.graph.fixing import enclosure
from symid.identification.sources import Source
from symid.identification.worlds import Conflict, Level
from symid.names import listed, quoted

_MOST_EDGES_SHOWN = 8


class Hedge(NamedTuple):
    """A `district` whose kernel is needed, inside the larger set at which fixing gets stuck.

    Bidirected edges connect all the `vertices`, and each is an ancestor of the district, so none
    can be fixed. `treatments` are those of them that act on the district from outside.
    """

    district: tuple[str, ...]
    vertices: tuple[str, ...]
    treatments: tuple[str, ...]
    bidirected: tuple[tuple[str, str], ...]

    def __str__(self) -> str:
        edges = [f"{quoted(a)} <-> {quoted(b)}" for a, b in self.bidirected]
        shown = ", ".join(edges[:_MOST_EDGES_SHOWN]) + ", ..." * (len(edges) > _MOST_EDGES_SHOWN)
        causes, effects = listed(self.treatments), listed(self.district)
        return (
            f"Hidden causes ({shown}) tie {causes} to {effects}, and no measured variable "
            f"separates them from the effect of {causes}.\n"
            f"The hedge is {_braced(self.district)} inside {_braced(self.vertices)}."
        )


class Obstacle(NamedTuple):
    """What stands in the way of one quantity. Unless it is `proven`, a formula may yet exist.

    `refusals` holds, for each given distribution, why it does not yield the district.
    """

    quantity: Quantity
    proven: bool
    reason: str
    hedge: Hedge | None = None
    refusals: tuple[str, ...] = ()


def _braced(names: Sequence[str], most: int = 12) -> str:
    return "{" + ", ".join(map(quoted, names[:most])) + ", ..." * (len(names) > most) + "}"


def hedge_around(graph: Admg, district: Bits, within: Bits, held: Bits = 0) -> Hedge | None:
    """Return the hedge that fixing from `within` leaves around `district`, if there is one."""
    stuck = enclosure(graph.parents, graph.siblings, district, within, held)
    if stuck == district:
        return None
    edges = [
        (graph.names[a], graph.names[b])
        for a in members(stuck)
        for b in members(graph.siblings[a] & stuck)
        if a < b
    ]
    acting = neighbours(graph.parents, district) & stuck & ~district
    return Hedge(graph.named(district), graph.named(stuck), graph.named(acting), tuple(edges))


def district_obstacle(
    quantity: Quantity, graph: Admg, sources: Sequence[Source], district: Bits, proven: bool
) -> Obstacle:
    """Return the obstacle of a needed district that none of the sources yields."""
    hedge = hedge_around(graph, district, graph.vertices)
    if hedge and not any(source.do or source.differs for source in sources):
        return Obstacle(quantity, proven, str(hedge), hedge)
    causes = neighbours(graph.parents, district) & ~district
    need = f"It needs the distribution of {listed(graph.named(district))}"
    if causes:
        need += f" with {listed(graph.named(causes))} set"
    refusals = tuple(_refusal(graph, source, district) for source in sources)
    return Obstacle(quantity, proven, f"{need}, which no source yields:", hedge, refusals)


def conflict_obstacle(
    quantity: Quantity, graph: Admg, conflict: Conflict, proven: bool
) -> Obstacle:
    """Return the obstacle of a district that is needed in two worlds."""
    district, vertex, levels, (first, second) = conflict
    name = graph.names[vertex]
    a, b = (_level_text(name, level) for level in levels)
    is_nested = any(s.settings for e in all_events(quantity.events) for s in e.settings)
    if both := first & second & ~(1 << vertex):
        witness = quoted(graph.named(both)[0])
        reason = f"{witness} is needed in two worlds at once: with {a}, and with {b}."
        reason += " It is a recanting witness." * is_nested
    else:
        needs = (
            f"{'the query' if side >> vertex & 1 else quoted(graph.named(side)[0])} needs {level}"
            for side, level in ((first, a), (second, b))
        )
        tied = _braced(graph.named(district))
        reason = f"Hidden causes tie {tied} together, but {' while '.join(needs)}."
        reason += " It is a recanting district." * is_nested
    return Obstacle(quantity, proven, f"{reason} No study sees both worlds.")


def _level_text(name: str, level: Level) -> str:
    if isinstance(level, str):
        return Variable(name, 0, level).label
    return f"{quoted(name)} as it {'is asked' if level is None else 'comes about'}"


def _refusal(graph: Admg, source: Source, district: Bits) -> str:
    def named(vertices: Bits) -> str:
        return listed(graph.named(vertices))

    family = district | neighbours(graph.parents, district)
    if district & source.do:
        return f"it sets {named(district & source.do)}"
    if district & source.differs:
        return f"the populations differ in {named(district & source.differs)}"
    if district & source.held:
        return f"selection depends on {named(district & source.held)}"
    if unmeasured := family & ~(source.measured | source.do | source.selected):
        return f"it does not measure {named(unmeasured)}"
    seen = source.distribution(graph).graph
    stuck = enclosure(
        seen.parents, seen.siblings, district, seen.vertices & ~source.do, source.held
    )
    if stuck == district:
        return "it cannot be combined with the others"
    return f"hidden causes tie {named(district)} to {named(stuck ^ district)}"

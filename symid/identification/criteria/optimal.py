"""The adjustment set of least asymptotic variance.

Without hidden variables it is the parents of the outcomes and mediators: the O-set. With them it
takes in harmless colliders too, and Runge's criterion says whether the graph determines a best set.
"""

from symid.graph.admg import Admg, ancestors, district, project
from symid.graph.bitsets import Bits, members, neighbours
from symid.graph.separation import connected
from symid.identification.criteria.adjustment import BackDoor

_MOST_RIVALS = 2_000  # sets looked at before the claim of optimality is given up


def optimal_set(door: BackDoor, included: Bits) -> tuple[Bits, bool]:
    """Return a valid set, and whether it is the best in every model. There must be a valid one."""
    sources, outcomes, given = door.sources, door.outcomes, door.given | included
    ends = sources | outcomes
    graph = project(door.graph, ends | given | door.allowed)
    ancestral = ancestors(graph, ends | given)
    harmless = graph.vertices & ~connected(graph, sources, ancestral & ~ends)
    tied = district(graph, outcomes, ancestral | harmless)
    children = neighbours(graph.children, outcomes) & ancestral
    chosen = _family(graph, district(graph, tied | children, ancestral)) & ~ends | given

    # A member that predicts the treatment is worth its cost only if tied to the outcome anyway.
    costly = connected(graph, sources, chosen) & chosen & ~given
    is_best = not costly & ~_family(graph, district(graph, outcomes, ancestral))
    if sources.bit_count() + outcomes.bit_count() > 2:
        is_best &= not neighbours(graph.siblings, outcomes) & ~outcomes
    is_best &= not outcomes & ~door.causal and not _has_rival(graph, door, ancestral, tied)
    return chosen & ~door.given, is_best


def _family(graph: Admg, vertices: Bits) -> Bits:
    return vertices | neighbours(graph.parents, vertices)


def _has_rival(graph: Admg, door: BackDoor, ancestral: Bits, tied: Bits) -> bool:
    """Return whether a valid set may tell more about the outcome, by a collider outside `tied`."""
    outside = neighbours(graph.siblings, tied) & ~tied & ~door.sources
    stack = [(v, ancestral | ancestors(graph, 1 << v)) for v in members(outside)]
    seen = set(stack)
    while stack and len(seen) <= _MOST_RIVALS:
        rival, within = stack.pop()
        reached = district(graph, 1 << rival, within)
        if _family(graph, reached | district(graph, door.outcomes, within)) & door.sources:
            continue
        if reached & door.outcomes:
            return True
        for v in members(neighbours(graph.siblings, reached) & tied & ~within):
            if (wider := (rival, within | ancestors(graph, 1 << v))) not in seen:
                seen.add(wider)
                stack.append(wider)
    return bool(stack)

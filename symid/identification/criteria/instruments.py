"""Instruments, plain and conditional.

Given its conditions, an instrument is associated with the treatment, and with the outcomes only
through the treatment's effect. The treatment affects neither it nor the conditions.
"""

from collections.abc import Iterator

from symid.graph.admg import cut, descendants
from symid.graph.bitsets import Bits, members
from symid.graph.separation import connected, is_separated
from symid.identification.criteria.separators import minimal_separators
from symid.identification.criteria.setting import Setting


def find_instruments(setting: Setting, excluded: Bits) -> Iterator[tuple[int, Bits]]:
    """Yield each instrument with its conditions, those that need none first.

    Conditions are sought among the ancestors of the instrument and the outcomes. There, the
    separator nearest to the outcomes serves if any does.
    """
    graph, treatment, outcomes, conditions, selected = setting
    affected, given = descendants(graph, treatment), conditions | selected
    if given & affected:
        return
    allowed, idle = setting.others & ~affected & ~excluded, cut(graph, out_of=treatment)
    leaking = connected(idle, outcomes, given)
    for v in members(allowed & connected(idle, treatment, given) & ~leaking):
        yield v, 0
    for v in members(allowed & leaking):
        nearest = next(minimal_separators(idle, outcomes, 1 << v, given, allowed), None)
        if nearest and not is_separated(idle, treatment, 1 << v, given | nearest):
            yield v, nearest

"""Pearl's (1995) front-door criterion, for sets.

The mediators meet every directed path from the treatments to the outcomes, no back-door path
reaches them from the treatments, and the treatments block each one from them to the outcomes.
"""

from collections.abc import Iterator

from symid.graph.admg import ancestors, cut, descendants
from symid.graph.bitsets import Bits, members
from symid.graph.separation import connected, is_separated
from symid.identification.criteria.setting import Setting
from symid.identification.shrinking import shrink
from symid.limits import check_limit

MOST_MISSES = 10_000  # tries in a row that find no new minimal set


def minimal_front_doors(setting: Setting, included: Bits, excluded: Bits) -> Iterator[Bits]:
    """Yield each set that is minimal among the front-door sets that hold `included`."""
    graph, treatments, outcomes, conditions, selected = setting
    given = conditions | selected
    if selected & descendants(graph, treatments) or (
        selected and not is_separated(cut(graph, into=treatments), outcomes, selected, conditions)
    ):
        return
    confounded = connected(cut(graph, out_of=treatments), treatments, given)
    candidates = setting.others & ~excluded & ~confounded & ~ancestors(graph, given)

    def minimal(within: Bits, kept: Bits) -> Bits | None:
        def suffices(spare: list[int]) -> bool:
            return _largest(setting, kept | sum(1 << v for v in spare), kept) is not None

        largest = _largest(setting, within, kept)
        if largest is None:
            return None
        return kept | sum(1 << v for v in shrink(members(largest & ~kept)[::-1], suffices))

    # Every other set lacks a member of the one found: branch on the first that it lacks.
    stack, misses = [(candidates, included)], 0
    while stack:
        within, kept = stack.pop()
        misses += 1
        check_limit(misses, MOST_MISSES, "tries at another front-door set", "Exclude variables.")
        if (found := minimal(within, kept)) is None:
            continue
        if kept == included or minimal(found, included) == found:
            misses = 0
            yield found
        for v in members(found & ~kept):
            stack.append((within & ~(1 << v), kept))
            kept |= 1 << v


def _largest(setting: Setting, mediators: Bits, kept: Bits) -> Bits | None:
    """Return the largest front-door set among unconfounded `mediators`, if it holds `kept`."""
    graph, treatments, outcomes, conditions, selected = setting
    given = treatments | conditions | selected
    while not kept & ~mediators and not descendants(graph, treatments, ~mediators) & outcomes:
        exposed = connected(cut(graph, out_of=mediators), outcomes, given) & mediators
        if not exposed:
            return mediators
        mediators ^= exposed
    return None

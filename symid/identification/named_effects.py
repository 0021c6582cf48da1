"""The queries that effects' names stand for."""

from itertools import pairwise

from symid import limits
from symid.errors import QueryError
from symid.expression.query import Contrast, Event, Quantity
from symid.graph.admg import Admg, descendants
from symid.graph.mixed import MixedGraph
from symid.identification.roles import check_names
from symid.names import quoted
from symid.parsing.effects import NamedEffect, parse_effect


def named_query(text: str, graph: MixedGraph) -> Contrast:
    """Return the difference of means that a named effect is.

    NDE and NIE add up to ATE: the first holds the mediators as they are without treatment, and
    the second moves them under treatment.
    """
    effect = parse_effect(text)
    names = [name for path in effect.paths for name in path] + [e.name for e in effect.conditions]
    check_names(names, graph, text, "query")
    treatment, outcome, given = effect.paths[0][0], effect.paths[0][-1], effect.conditions
    on, off = (Event(treatment, arm) for arm in effect.arms)

    def mean(*settings: Event, conditions: tuple[Event, ...] = ()) -> Quantity:
        return Quantity((Event(outcome, None, settings),), (), conditions, is_mean=True)

    def doing(*treatments: Event, conditions: tuple[Event, ...] = ()) -> Quantity:
        return Quantity((Event(outcome),), treatments, conditions, is_mean=True)

    if effect.kind == "ATE":
        return Contrast(doing(on, conditions=given), "-", doing(off, conditions=given))
    if effect.kind == "ATT":
        treated = (on, *given)
        return Contrast(mean(on, conditions=treated), "-", mean(off, conditions=treated))
    if effect.kind == "CDE":
        if not given:
            raise QueryError("CDE sets the mediators. Name them: CDE(X -> Y | M=0).")
        return Contrast(doing(on, *given), "-", doing(off, *given))
    if effect.kind == "PSE":
        along = _along_paths(effect, graph.admg, (outcome,))
        return Contrast(mean(*along, conditions=given), "-", mean(off, conditions=given))
    if any(event.value is not None for event in given):
        raise QueryError(f"{effect.kind} leaves mediators at their own values. CDE sets them.")
    mediators = [event.name for event in given] or _mediators(graph.admg, treatment, outcome)
    crossed = mean(on, *(Event(name, None, (off,)) for name in mediators))
    return (
        Contrast(crossed, "-", mean(off))
        if effect.kind == "NDE"
        else Contrast(mean(on), "-", crossed)
    )


def _mediators(graph: Admg, treatment: str, child: str) -> tuple[str, ...]:
    """Return the parents of `child` through which the treatment acts."""
    start = graph.bits([treatment])
    return graph.named(graph.parents[graph.number[child]] & descendants(graph, start) & ~start)


def _along_paths(effect: NamedEffect, graph: Admg, ending: tuple[str, ...]) -> tuple[Event, ...]:
    """Return the subscripts of the first vertex of `ending`: treated along the paths alone."""
    treatment = effect.paths[0][0]
    on, off = (Event(treatment, arm) for arm in effect.arms)
    if len(ending) == 1:
        for path in effect.paths:
            limits.check_limit(len(path), limits.NESTING - 1, "vertices in a path")
            for a, b in pairwise(path):
                if not graph.children[graph.number[a]] >> graph.number[b] & 1:
                    raise QueryError(f"The graph has no edge {quoted(a)} -> {quoted(b)}.")
    if not any(path[-len(ending) :] == ending for path in effect.paths):
        return (off,)
    direct = (on if (treatment, *ending) in effect.paths else off,)
    mediators = _mediators(graph, treatment, ending[0])
    return direct + tuple(
        Event(m, None, _along_paths(effect, graph, (m, *ending))) for m in mediators
    )

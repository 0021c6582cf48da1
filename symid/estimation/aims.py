"""A query as the estimator sees it: who is treated, who is held, and who reads which value."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from symid.errors import QueryError
from symid.expression.nodes import Variable
from symid.expression.notation import event_text
from symid.expression.query import Event, Quantity, all_events
from symid.graph.admg import Admg, descendants
from symid.graph.bitsets import Bits, members
from symid.names import quoted

Values = Mapping[int, Variable]


class OutOfReach(QueryError):
    """An identified query for which working models cannot stand in for the strata."""

    def __init__(self, why: str) -> None:
        super().__init__(f"Working models do not apply here: {why}.")


class Aim(NamedTuple):
    """The distribution of `outcomes` with `treatments` set, given `conditions`.

    For a natural effect, `needs` has the value that each child of the one treatment gets from it.
    In a ratio, the result is the same for all values of `free`; it may be wanted for each value
    of `covariates`, and then averaged over the rows that have the values `among`.
    """

    outcomes: Bits
    treatments: Values
    conditions: Values
    needs: Values = MappingProxyType({})
    free: Bits = 0
    covariates: Bits = 0
    among: tuple[Variable, ...] = ()

    @property
    def ends(self) -> Bits:
        """The vertices whose joint distribution is wanted."""
        return self.outcomes | self.covariates | bits(self.conditions)

    def own_value(self, graph: Admg, treatment: int) -> Variable:
        """Return the value that a treatment takes by itself: a condition's, or a summed one."""
        return self.conditions.get(treatment) or Variable(graph.names[treatment], 1)


def bits(values: Values) -> Bits:
    """Return the set of the vertices that have a value."""
    return sum(1 << vertex for vertex in values)


def aim_of(quantity: Quantity, graph: Admg) -> Aim:
    """Return the aim of a quantity, or raise `OutOfReach` if it spans too many worlds."""

    def values(events: tuple[Event, ...] | list[Event]) -> dict[int, Variable]:
        return {graph.number[e.name]: Variable(e.name, 0, e.value) for e in events}

    first = quantity.outcomes[0]
    world = first.settings + quantity.treatments
    settings = all_events(world)
    # In a subscript, a variable without a value takes the one that it has in its own world.
    is_nested = any(event.value is None for event in first.settings)
    treatments = values([e for e in reversed(settings) if e.value is not None or not is_nested])
    conditions = values(quantity.conditions)
    if is_nested and quantity.treatments:
        raise OutOfReach("the query has both do(...) and a nested subscript")
    affected = descendants(graph, bits(treatments))
    for event in quantity.outcomes + quantity.conditions:
        vertex = graph.number[event.name]
        if any(setting.name == event.name for setting in settings):
            is_factual = event in quantity.conditions and not event.settings + quantity.treatments
            fits = is_factual and vertex in treatments
        elif affected >> vertex & 1:
            fits = set(event.settings) == set(first.settings)
        else:
            fits = not event.settings or set(event.settings) == set(first.settings)
        if not fits:
            raise OutOfReach(f"{event_text(event)} lies in a world of its own")
    asked = quantity.outcomes + quantity.conditions
    if len({event.name for event in asked}) < len(asked):
        raise OutOfReach("the query has two copies of one variable")
    if len(treatments) != 1 and (is_nested or treatments.keys() & conditions.keys()):
        raise OutOfReach("natural effects and effects on the treated must have one treatment")
    aim = Aim(graph.bits(event.name for event in quantity.outcomes), treatments, conditions)
    return aim._replace(needs=_needs(graph, aim, world)) if is_nested else aim


def _needs(graph: Admg, aim: Aim, world: tuple[Event, ...]) -> Values:
    """Return the value of the one treatment that each of its children gets, by unnesting."""
    (treatment,) = aim.treatments
    name = graph.names[treatment]
    if any(event.name == name and event.settings for event in all_events(world)):
        raise OutOfReach(f"{quoted(name)} is set both to a value and to a counterfactual")
    affected = descendants(graph, 1 << treatment)
    needs: dict[int, Variable] = {}
    copies = [(v, world) for v in members(aim.ends & affected) if v != treatment]
    seen = set(copies)
    for vertex, settings in copies:
        by_name = {event.name: event for event in settings}
        for parent in members(graph.parents[vertex] & affected):
            event = by_name.get(graph.names[parent])
            if parent == treatment:
                value = aim.own_value(graph, parent)
                if event and event.value is not None:
                    value = Variable(name, 0, event.value)
                if needs.setdefault(vertex, value) != value:
                    child = quoted(graph.names[vertex])
                    raise OutOfReach(f"{child} needs two values of {quoted(name)}")
            elif (copy := (parent, event.settings if event else settings)) not in seen:
                seen.add(copy)
                copies.append(copy)
    return needs

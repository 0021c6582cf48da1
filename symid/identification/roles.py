"""Checking a query against its graph, and the bit sets of its variables' roles."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from symid.errors import GraphError, QueryError, pointed, suggestion
from symid.expression.query import Event, Quantity, Query, all_events, quantities
from symid.graph.admg import Admg
from symid.graph.bitsets import Bits
from symid.graph.mixed import MixedGraph
from symid.names import LETTER, listed, quoted


class Roles(NamedTuple):
    """The vertices of `p(outcomes | do(treatments), conditions)`."""

    outcomes: Bits
    treatments: Bits
    conditions: Bits


def roles_of(quantity: Quantity, graph: Admg) -> Roles:
    """Return the roles in a quantity that has been checked against the graph."""
    return Roles(*[graph.bits([event.name for event in events]) for events in quantity[:3]])


def check_query(query: Query, graph: MixedGraph, text: str) -> None:
    """Raise an error, pointing into `text`, if the query does not fit the graph."""
    if graph.fixed:
        raise GraphError(
            f"The graph has fixed vertices: {listed(graph.fixed)}. A query needs one without.\n"
            "Ask it of the original graph, and put the variables that you set in do(...)."
        )
    for quantity in quantities(query):
        events = all_events(quantity.events)
        check_names([event.name for event in events], graph, text, "query")
        for event in events:
            if event.name in graph.selected:
                problem = f"The query uses {quoted(event.name)}, which is marked as selected."
                advice = "The data hold one value of it alone. Leave it out, or remove its mark."
                raise QueryError(_at(event.name, text, problem, advice))
        if quantity.is_counterfactual:
            _check_worlds(quantity, text)
        else:
            check_roles(quantity, text)


def check_names(names: Iterable[str], graph: MixedGraph, text: str, noun: str) -> None:
    """Raise `QueryError` unless each name is an observed vertex. `noun` says what `text` is."""
    shape = graph.admg
    for name in names:
        v = shape.number.get(name)
        if v is None:
            problem = f"The {noun} uses {name!r}, which is not in the graph."
            raise QueryError(_at(name, text, problem, suggestion(name, graph.vertices)))
        if not shape.vertices >> v & 1:
            problem = f"The {noun} uses {name!r}, which is hidden."
            advice = "Remove its [latent] mark if it is measured, or ask about another variable."
            raise QueryError(_at(name, text, problem, advice))


def check_roles(quantity: Quantity, text: str) -> None:
    """Raise `QueryError` if a variable appears twice in a quantity of one world."""
    seen: dict[str, str] = {}
    for role, events in zip(
        ("an outcome", "a treatment", "a condition"), quantity[:3], strict=True
    ):
        for name, _, _ in events:
            if name not in seen:
                seen[name] = role
                continue
            both = f"{role} twice" if seen[name] == role else f"both {seen[name]} and {role}"
            advice = "Give each variable one role."
            if (seen[name], role) == ("a treatment", "a condition"):
                advice += " The effect on the treated is written p(Y[X=0] | X=1)."
            raise QueryError(_at(name, text, f"{quoted(name)} is {both}.", advice, last=True))


def _check_worlds(quantity: Quantity, text: str) -> None:
    def refuse(event: Event, problem: str, advice: str) -> QueryError:
        return QueryError(_at(event.name, text, f"{quoted(event.name)} {problem}", advice, True))

    for event in quantity.treatments:
        if event.settings:
            raise refuse(event, "has a subscript inside do().", "Nest it instead: Y[M[X=0]].")
    worlds = [quantity.treatments + e.settings for e in quantity.outcomes + quantity.conditions]
    for world in worlds:
        for i, setting in enumerate(world):
            if any(setting.name == other.name for other in world[:i]):
                raise refuse(setting, "is set twice in one world.", "Set it once.")
            if setting.settings and setting.value is not None:
                raise refuse(setting, "is set to two things.", "Write M=1 or M[X=0], not both.")
            worlds += [setting.settings] if setting.settings else []
    unvalued = [event for event in quantity.events if event.value is None]
    for i, event in enumerate(unvalued):
        if any(event.name == other.name for other in unvalued[:i]):
            raise refuse(event, "appears twice without a value.", "Give one of them a value.")


def _at(name: str, text: str, problem: str, advice: str, last: bool = False) -> str:
    """Return a message that underlines `name` in `text`, where it is written without escapes."""
    pattern = rf"(?<!{LETTER})(?<!=){re.escape(name)}(?!{LETTER}|\()"
    places = list(re.finditer(pattern, text))
    if not places:
        return f"{problem}\n{advice}"
    return pointed(problem, text, *places[-1 if last else 0].span(), advice)

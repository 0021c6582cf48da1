"""What a formula takes for granted, in words that a reader can dispute."""

from collections.abc import Iterator

from symid.api import structure
from symid.api.formula import Formula
from symid.expression.query import all_events, quantities
from symid.expression.scope import terms
from symid.rendering.document import Inline, Names, Paragraph, say

_MOST_LISTED = 12


def assumptions(formula: Formula) -> Iterator[Paragraph]:
    """Yield one sentence or two for each assumption."""
    asked = quantities(formula.estimand.query)
    yield from _of_the_graph(formula)
    yield say(
        "Consistency: setting a variable to the value that it has anyway changes nothing, and "
        "one unit's treatment does not affect another unit."
    )
    if any(quantity.is_counterfactual for quantity in asked):
        yield say(
            "Independent errors: the graph holds across worlds, so a variable's response in one "
            "world is independent of another's in a different world, unless they share a hidden "
            "cause. No experiment can test this."
        )
    strata = {v.name for term in terms(formula.estimand) for v in term.tail}
    outcomes = {event.name for quantity in asked for event in quantity.outcomes} - strata
    if names := tuple(name for name in formula.variables if name not in outcomes):
        yield say(
            "Positivity: nothing that the formula conditions on or divides by has probability "
            f"zero. It is enough that every {'combination' if names[1:] else 'value'} of ",
            Names(names),
            " can occur.",
        )
    if given := formula.estimand.given:
        sources = [piece for source in given for piece in ("; ", source)][1:]
        yield say("The data come from these distributions: ", *sources, ".")
    if formula.differs:
        names = formula.differs
        yield say("The two populations differ at most in the mechanisms of ", Names(names), ".")
    elif formula.differs is not None:
        yield say("The two populations have the same mechanisms.")


def _of_the_graph(formula: Formula) -> Iterator[Paragraph]:
    graph = formula.graph
    asked = quantities(formula.estimand.query)
    names = list(dict.fromkeys(e.name for q in asked for e in all_events(q.events)))
    causes: list[Inline] = ["No direct effect is missing from the graph."]
    for name in names if len(names) <= _MOST_LISTED else []:
        parents = structure.parents(graph, name)
        causes += [" ", Names((name,)), " has no measured direct cause"]
        causes += [" but ", Names(parents), "."] if parents else ["."]
    yield say(*causes)

    pairs = graph.admg.pairs(graph.admg.siblings)
    pairs = list({frozenset(pair): pair for pair in pairs}.values())
    if not pairs:
        yield say("No two measured variables share a hidden cause.")
    elif len(pairs) > _MOST_LISTED:
        yield say(
            "No two measured variables share a hidden cause, except where the graph shows it."
        )
    else:
        listing: list[Inline] = []
        for pair in pairs:
            listing += ["; "] * bool(listing) + [Names(pair)]
        yield say("No two measured variables share a hidden cause, except ", *listing, ".")

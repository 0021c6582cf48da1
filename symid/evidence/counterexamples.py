"""Two explicit models that agree on the observed distribution, and differ on a query."""

import random
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction

from symid.errors import Undecided
from symid.evidence.parity import ParityModel
from symid.evidence.results import Result, canonical, labels_for, number_of
from symid.evidence.wiring import Wiring, rewirings, wire_hedge
from symid.evidence.witnesses import Judge, names_in, on_edges, relevant_edges
from symid.expression.notation import query_text
from symid.expression.query import Contrast, Event, Quantity, Query, quantities
from symid.identification.engine import obstacle_to
from symid.identification.problem import Problem
from symid.names import quoted_value
from symid.rendering.document import Block, Inline, Names, say

_ALLOWANCE = 400_000  # edges judged to keep the models small; larger ones are no less right
_MOST_HEDGES = 12  # tried for each side of a contrast
_LONGEST_FRACTION = 10**24
Labels = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True, repr=False)
class Counterexample(Result):
    """Two `models` of the graph with one positive observed distribution, and two exact `values`.

    `query` has a value for every variable. `labels` names the states 0, 1, ... of its variables.
    """

    asked: Query
    models: tuple[ParityModel, ParityModel]
    values: tuple[Fraction, Fraction]
    labels: Labels

    @property
    def query(self) -> str:
        """The quantity on which the models differ."""
        return query_text(self.asked)

    def blocks(self) -> list[Block]:
        """Return the account of both models, for any output format to write."""
        first, second = self.models
        changed = [
            bit for bit, inputs in first.equations.items() if inputs != second.equations[bit]
        ]
        legend: list[Inline] = [
            "Sums are modulo 2. A coin is a fair hidden bit, and a flip is one that is 1 with "
            "chance 1/10. Any variable not shown is a coin of its own."
        ]
        if any(width > 1 for width in first.widths.values()):
            legend.append(" A variable V of several bits has the state V#1 + 2 V#2 + 4 V#3 + ...")
        for name, labels in self.labels.items():
            if renamed := [
                f"state {state} is its value {quoted_value(label)}"
                for state, label in enumerate(labels)
                if label != str(state)
            ]:
                legend += [" For ", Names((name,)), f", {' and '.join(renamed)}."]
        one, other = map(_fraction_text, self.values)
        return [
            say(
                "These two models have the same observed distribution, with no empty cell, yet ",
                self.asked,
                f" is {one} in the first and {other} in the second. Both were checked exactly.",
            ),
            say(f"First model:\n{first!r}"),
            say("The second is the same, but for:\n" + "\n".join(map(second.equation, changed))),
            say(*legend),
        ]


def counterexample(problem: Problem) -> Counterexample:
    """Return a checked counterexample to a query that has a hedge."""
    graph = problem.graph.replace(selected=()) if problem.graph.selected else problem.graph
    sides = [Problem(quantity, graph) for quantity in quantities(problem.query)]
    blocked = [side for side in sides if obstacle_to(side)]
    asked = _at_values(problem.query)
    for wiring in _wirings(asked, blocked):
        models = wiring.models(names_in(asked), graph.unprojected)
        law = models[0].law(graph.latent)
        if law is not None and law == models[1].law(graph.latent):
            labels = _labels(asked, models[0])
            first, second = (_value(asked, model, labels) for model in models)
            if first is not None and second is not None and first != second:
                return Counterexample(asked, models, (first, second), labels)
    raise Undecided(
        f"symid found no two models that differ on {query_text(asked)}.\n"
        "What is not identified may cancel between its two sides."
    )


def _wirings(query: Query, blocked: list[Problem]) -> Iterator[Wiring]:
    """Yield candidates, the simplest first. For a single quantity the first one serves."""
    sides, whole = quantities(query), blocked[0].graph.unprojected
    roles = [{(i, event) for i in range(3) for event in side[:3][i]} for side in sides]
    contrasted = sorted({event.name for _, event in roles[0] ^ roles[-1]})
    judge, seen = Judge(_ALLOWANCE), set()
    for attempt in range(_MOST_HEDGES):
        for problem in blocked:
            edges = relevant_edges(problem)
            if attempt:
                random.Random(attempt).shuffle(edges)
            witness = judge.witness(problem, edges)
            if (key := (problem.query, frozenset(witness))) in seen:
                continue
            seen.add(key)
            small = on_edges(problem, witness)
            obstacle = obstacle_to(small)
            assert obstacle and obstacle.hedge, "a witness has a hedge"
            wiring = wire_hedge(obstacle.quantity, small.graph, obstacle.hedge)
            yield deepcopy(wiring)
            for name in contrasted:
                for side in sides:
                    yield from rewirings(wiring, side, whole, name)


def _at_values(query: Query) -> Query:
    """Return the query with a value for each open variable: 0, or 1 if the other side has 0."""
    events = [event for quantity in quantities(query) for event in quantity.events]
    zeros = {name for name, value, _ in events if value and canonical(value) == "0"}

    def valued(part: tuple[Event, ...]) -> tuple[Event, ...]:
        return tuple(
            Event(name, str(int(name in zeros)) if value is None else canonical(value))
            for name, value, _ in part
        )

    def at_values(quantity: Quantity) -> Quantity:
        return quantity._replace(
            outcomes=quantity.outcomes if quantity.is_mean else valued(quantity.outcomes),
            treatments=valued(quantity.treatments),
            conditions=valued(quantity.conditions),
        )

    if isinstance(query, Contrast):
        return Contrast(at_values(query.left), query.operator, at_values(query.right))
    return at_values(query)


def _labels(query: Query, model: ParityModel) -> Labels:
    """Return each variable's values by state. The query's own come first, a lowest bit apart."""
    events = [event for quantity in quantities(query) for event in quantity.events]
    labels = {}
    for name in names_in(query):
        named = [e.value for e in events if e.name == name and e.value is not None]
        labels[name] = labels_for(named, 1 << model.widths[name])
    return labels


def _value(query: Query, model: ParityModel, labels: Labels) -> Fraction | None:
    """Return the exact value of a query with values, or None if it divides by zero."""
    if isinstance(query, Contrast):
        left, right = (_value(side, model, labels) for side in quantities(query))
        assert left is not None and right is not None
        return left - right if query.operator == "-" else left / right if right else None
    outcomes, do, given = (
        {name: labels[name].index(value) for name, value, _ in part if value is not None}
        for part in query[:3]
    )
    if not query.is_mean:
        return model.probability(outcomes | given, do) / model.probability(given, do)
    name = query.outcomes[0].name
    return sum(
        number_of(label, state) * model.probability({name: state} | given, do)
        for state, label in enumerate(labels[name])
    ) / model.probability(given, do)


def _fraction_text(value: Fraction) -> str:
    if value.denominator < _LONGEST_FRACTION:
        return str(value)
    near = value.limit_denominator(1000)
    gap = value - near
    size = Context(4).divide(abs(gap.numerator), gap.denominator)
    return f"about {near} {'+' if gap > 0 else '-'} {size:e}"

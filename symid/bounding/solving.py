"""`bounds`: the value of an identified query, or else the ends of a linear program."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np

from symid.api.failure import NotIdentified
from symid.api.formula import Formula
from symid.api.graph import Graph, GraphLike, as_graph
from symid.api.identification import identify
from symid.bounding.job import Job
from symid.bounding.layouts import Signs
from symid.bounding.results import Bounds, titled
from symid.bounding.tables import Table, checked_range
from symid.errors import OptionError, QueryError, Undecided
from symid.expression.notation import query_text
from symid.expression.query import quantities
from symid.identification.problem import pose
from symid.names import quoted
from symid.numeric.evaluation import (
    PerTable,
    count_tables,
    first_table,
    for_source,
    is_by_source,
    run,
)
from symid.numeric.inference import tabulate
from symid.tables.frames import Data
from symid.tables.tally import Array

Edges: TypeAlias = str | Sequence[str] | None


def bounds(
    query: str | None,
    graph: GraphLike,
    data: Data,
    weights: PerTable = None,
    *,
    weight_type: PerTable = None,
    categorical: Collection[str] = (),
    outcome_range: Sequence[float] | None = None,
    increasing: Edges = None,
    decreasing: Edges = None,
) -> Bounds:
    """Return the least and greatest values of `query` that the graph and the data allow.

    `data` is a table, or maps distributions such as "p(Y | do(X))" to their tables.
    `increasing` and `decreasing` list edges, such as "Z -> X", that are monotone in every unit.
    The mean of a continuous outcome needs its `outcome_range`.

    >>> data = {"X": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "n": [30, 10, 20, 40]}
    >>> result = bounds("p(Y=1 | do(X=1))", "X -> Y; X <-> Y", data, weights="n")
    >>> result.lower, result.upper, result.sharp
    (0.4, 0.8, True)
    """
    graph, given = as_graph(graph), list(data) if is_by_source(data) else None
    problem, stated = pose(query, graph, given), checked_range(outcome_range)
    signs = _signs(graph, increasing, decreasing)
    like = first_table(data)
    with suppress(NotIdentified, Undecided):
        formula = identify(query, graph, given=given)
        if columns := _identified(formula, data, weights, weight_type, categorical):
            note = f"The query is identified, so the ends meet: {str(formula).splitlines()[0]}"
            return Bounds(formula.query, columns, True, (note,), like, identified=True)
    if any(q.in_target for q in quantities(problem.query)) or any(
        source.conditions or source.in_target for source in problem.given
    ):
        raise QueryError(
            f"{query_text(problem.query)} is not identified, and bounds need unselected data from "
            "the population of the query."
        )
    tables = [
        Table(
            *(for_source(setting, source) for setting in (data, weights, weight_type)),
            *(tuple(event.name for event in part) for part in source[:2]),
        )
        for source in problem.given
    ] or [Table(data, for_source(weights, None), for_source(weight_type, None), graph.vertices)]
    return Job(problem, tables, signs, stated, categorical).solve(like)


def _identified(
    formula: Formula,
    data: Data,
    weights: PerTable,
    weight_type: PerTable,
    categorical: Collection[str],
) -> dict[str, Array] | None:
    """Return the formula's values as both ends, or None if it needs a stratum that is empty."""
    plan = formula.plan
    tape, result = run(plan, count_tables(plan, data, weights, weight_type, categorical))
    if np.isnan(result.values).any():
        return None
    table = tabulate(tape, result, plan.columns, plan.scale)
    rows = {
        name: table[name] for name, label in plan.columns.items() if label not in plan.constants
    }
    return titled(rows, table["estimate"], table["estimate"])


def _signs(graph: Graph, increasing: Edges, decreasing: Edges) -> Signs:
    shape = graph.admg
    signs: dict[tuple[int, int], int] = {}
    for sign, texts in ((1, increasing), (-1, decreasing)):
        for text in [texts] if isinstance(texts, str) else texts or ():
            named = Graph(text) if isinstance(text, str) else None
            if not named or not named.directed or named.bidirected:
                raise OptionError(
                    f"Write a monotone edge as an arrow, such as 'Z -> X', not {text!r}."
                )
            for a, b in named.directed:
                edge = f"{quoted(a)} -> {quoted(b)}"
                if (a, b) not in shape.pairs(shape.children):
                    raise OptionError(f"{edge} cannot be monotone: the graph has no such edge.")
                if signs.setdefault((shape.number[a], shape.number[b]), sign) != sign:
                    raise OptionError(f"{edge} is both increasing and decreasing. Choose one.")
    return signs

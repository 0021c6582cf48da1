"""Running a plan on data."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeAlias

from symid.errors import DataError
from symid.expression.notation import query_text
from symid.expression.query import Quantity
from symid.numeric.cells import Cells
from symid.numeric.compiler import Step
from symid.numeric.inference import tabulate
from symid.numeric.plan import Plan
from symid.numeric.tape import Factor, Tape
from symid.parsing.queries import parse_query
from symid.tables.counts import count
from symid.tables.frames import Data, frame_like
from symid.tables.tally import Counts

# One setting for every table, or a mapping from given distributions to their own.
PerTable: TypeAlias = str | Mapping[str, str | None] | None


def evaluate(
    plan: Plan,
    data: Data,
    weights: PerTable = None,
    weight_type: PerTable = None,
    categorical: Collection[str] = (),
    level: float = 0.95,
) -> Any:
    """Return the plug-in estimates as a data frame of the caller's library."""
    tables = count_tables(plan, data, weights, weight_type, categorical)
    columns = tabulate(*run(plan, tables), plan.columns, plan.scale, level)
    return frame_like(first_table(data), columns)


def run(plan: Plan, tables: Sequence[Counts]) -> tuple[Tape, Factor]:
    """Return the tape of a plan, run on the counts of its tables, and the result on that tape."""
    tape = Tape(Cells(tables, plan.axes, plan.constants))
    results: dict[Step, Factor] = {}
    for step in plan.steps:
        inputs = [results[earlier] for earlier in step.inputs]
        results[step] = getattr(tape, step.operation)(*inputs, *step.arguments, **step.options)
    return tape, results[plan.steps[-1]]


def count_tables(
    plan: Plan,
    data: Data,
    weights: PerTable = None,
    weight_type: PerTable = None,
    categorical: Collection[str] = (),
) -> list[Counts]:
    """Return the counts that a plan needs from each of its tables."""
    if plan.sources > 1 and not is_by_source(data):
        example = ", ".join(f'"{query_text(source)}": ...' for source, *_ in plan.tables if source)
        raise DataError(f"Several distributions are given. Pass a table for each: {{{example}}}.")
    tables = []
    for source, variables, outcomes in plan.tables:
        table = for_source(data, source)
        if table is None and source:
            raise DataError(f"The formula needs a table for {query_text(source)}, and has none.")
        options = for_source(weights, source), for_source(weight_type, source)
        tables.append(count(table, variables, outcomes, *options, categorical))
    return tables


def is_by_source(setting: object) -> bool:
    """Return whether a mapping is keyed by distributions, rather than by columns."""
    if not isinstance(setting, Mapping) or not setting:
        return False
    return all(re.fullmatch(r"\s*(Pr|[pP])\*?\s*\(.*\)\s*", str(key)) for key in setting)


def first_table(data: Data) -> Data:
    """Return the one table, or the first of several: results come in its library."""
    return next(iter(data.values())) if is_by_source(data) else data


def for_source(setting: Any, source: Quantity | None) -> Any:
    """Return the entry of a mapping by distributions for `source`; any other setting as it is."""
    if not is_by_source(setting):
        return setting
    if source is None:
        raise DataError("The formula comes from the observed distribution alone. Pass one table.")
    keys = {text: parse_query(text) for text in setting}
    matches = [
        text for text, key in keys.items() if isinstance(key, Quantity) and _alike(key, source)
    ]
    return setting[matches[0]] if matches else None


def _alike(first: Quantity, second: Quantity) -> bool:
    names = [[{event.name for event in part} for part in q[:3]] for q in (first, second)]
    return names[0] == names[1] and first.in_target == second.in_target

"""Compiling a formula, once, to the steps that a `Tape` runs.

The same plan serves `evaluate`, the standard errors and the exported module.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from symid.expression.nodes import (
    Difference,
    Estimand,
    Ratio,
    Variable,
)
from symid.expression.query import Contrast, Query, quantities
from symid.expression.scope import children, free_variables
from symid.names import unused
from symid.numeric.axes import Labels
from symid.numeric.compiler import Compiler, Step, TableNeeds
from symid.numeric.inference import RESULT_COLUMNS


@dataclass(frozen=True)
class Plan:
    """`steps` ends with the result. `columns` maps each column of the result to its label.

    `sources` counts the distributions that were given, whether or not they are among `tables`.
    """

    steps: tuple[Step, ...]
    tables: tuple[TableNeeds, ...]
    axes: Mapping[str, tuple[str, ...]]
    constants: Mapping[str, tuple[str, str]]
    columns: Mapping[str, str]
    scale: str
    sources: int


def compile_plan(estimand: Estimand, pooled: bool = True) -> Plan:
    """Return the plan of a formula. Unless `pooled`, its free variables are columns too."""
    free, body = free_variables(estimand), estimand.body
    variables = result_variables(estimand.query)
    if not pooled:
        variables, free = [*free, *variables], ()
    compiler = Compiler(estimand, Labels(estimand, apart=variables))
    if isinstance(estimand.query, Contrast) and isinstance(body, Difference | Ratio):
        sides = [compiler.pooled(side, set(free)) for side in children(body)]
        result = compiler.step("subtract" if isinstance(body, Difference) else "divide", *sides)
    else:
        result = compiler.pooled(body, set(free))
    columns: dict[str, str] = {}
    for variable in variables:
        if variable.value is not None or compiler.find_column(variable.name):
            columns[unused(variable.name, {*RESULT_COLUMNS, *columns})] = compiler.labels.label(
                variable
            )
    labels = compiler.labels
    steps, tables = compiler.leading_to(result), compiler.needs()
    scale, sources = scale_of(estimand.query), len(estimand.given)
    return Plan(steps, tables, labels.axes, labels.constants, columns, scale, sources)


def result_variables(query: Query) -> list[Variable]:
    """Return the query's variables that have one value in each row of its result."""
    copies: dict[str, dict[Variable, None]] = {}
    for quantity in quantities(query):
        for name, value, _ in quantity.events[:-1] if quantity.is_mean else quantity.events:
            copies.setdefault(name, {})[Variable(name, 0, value)] = None
    return [
        Variable(name) if Variable(name) in found else next(iter(found))
        for name, found in copies.items()
        if Variable(name) in found or len(found) == 1
    ]


def scale_of(query: Query) -> str:
    """Return the scale of a query's intervals, as `inference.interval` names it."""
    if isinstance(query, Contrast) and query.operator == "/":
        return "ratio"
    if any(quantity.is_mean for quantity in quantities(query)):
        return "mean"
    return "risk difference" if isinstance(query, Contrast) else "probability"

"""The plug-in method: the formula itself on the counts, and what its strata show."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod

import numpy as np

from symid.api.formula import Formula
from symid.errors import LimitError, SymidWarning
from symid.estimation import diagnostics
from symid.estimation.bootstrap import bootstrapped, check_resampling, multipliers
from symid.estimation.results import Diagnostic, Findings
from symid.estimation.settings import Settings
from symid.expression.query import all_events, quantities
from symid.expression.scope import free_variables, terms
from symid.expression.sources import supplier
from symid.numeric.evaluation import for_source, run
from symid.numeric.gradient import standard_errors
from symid.numeric.inference import tabulate
from symid.numeric.plan import Plan, compile_plan
from symid.numeric.tape import Factor
from symid.tables.counts import count
from symid.tables.frames import Data
from symid.tables.tally import Array, Counts, combine, renumber

MOST_COMPARISONS = 2_000  # estimates at single values of the free variables


def plug_in(formula: Formula, tables: Sequence[Counts], settings: Settings) -> Findings:
    """Return the plug-in estimates on the counts of each of the plan's tables."""
    plan = formula.plan
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SymidWarning)
        columns = tabulate(*run(plan, tables), plan.columns, plan.scale, settings.level)
    found = [Diagnostic("empty strata", str(warning.message), None, True) for warning in caught]
    if any(table.weight_type is None for table in tables):
        found.append(diagnostics.no_errors())
    found += _strata(formula, tables)
    if formula.free:
        found.append(_variation(formula, tables))
    if settings.bootstrap:
        clusters = (
            sum(len(t.levels[settings.cluster]) for t in tables) if settings.cluster else None
        )
        columns, finding = bootstrapped(
            columns,
            lambda rng: _resampled(plan, tables, settings, rng),
            settings,
            clusters,
        )
        found.append(finding)
    return Findings(columns, (), found)


def count_units(plan: Plan, data: Data, settings: Settings) -> list[Counts]:
    """Return counts so fine that each cell lies in one cluster, or else holds equal rows."""
    tables = []
    for source, variables, outcomes in plan.tables:
        weights, kind = (for_source(x, source) for x in (settings.weights, settings.weight_type))
        apart = [*outcomes, *([weights] if weights and kind == "sampling" else [])]
        apart = [settings.cluster] if settings.cluster else apart
        finer, labels = list(dict.fromkeys([*variables, *apart])), [*settings.categorical, *apart]
        tables.append(count(for_source(data, source), finer, outcomes, weights, kind, labels))
        check_resampling(tables[-1].weight_type)
    return tables


def _resampled(
    plan: Plan, tables: Sequence[Counts], settings: Settings, rng: np.random.Generator
) -> Array:
    drawn = []
    for table in tables:
        clusters = table.codes[settings.cluster] if settings.cluster else None
        times = multipliers(rng, _sizes(table, np.arange(len(table.weights))), clusters)
        sums = {statistic: values * times for statistic, values in table.sums.items()}
        drawn.append(replace(table, sums=sums, weight_type=None))  # which skips standard errors
    with warnings.catch_warnings(action="ignore", category=SymidWarning):
        return np.asarray(tabulate(*run(plan, drawn), plan.columns, plan.scale)["estimate"])


def _squares(table: Counts) -> Array:
    return table.sums.get((2, ()), table.weights)


def _sizes(table: Counts, groups: Array) -> Array:
    """Return the rows in each group of cells; under sampling weights, the effective number."""
    totals, squares = (np.bincount(groups, sums) for sums in (table.weights, _squares(table)))
    return np.asarray(totals**2 / np.where(squares > 0, squares, 1))


def _groups(table: Counts, names: Sequence[str]) -> Array:
    """Return the number of each cell's combination of some variables."""
    sizes = [len(table.levels[name]) for name in names]
    return renumber(combine([table.codes[name] for name in names], sizes, len(table.weights))[0])[0]


def _describe(table: Counts, names: Sequence[str], cell: int) -> str:
    return ", ".join(f"{name}={table.levels[name][table.codes[name][cell]]!r}" for name in names)


def _conditioned(formula: Formula, tables: Sequence[Counts]) -> Iterator[tuple[Counts, list[str]]]:
    """Yield each distinct set of variables that a term conditions on, with its table."""
    estimand, seen = formula.estimand, set()
    by_source = {needs.source: t for needs, t in zip(formula.plan.tables, tables, strict=True)}
    for term in terms(estimand):
        if not term.is_kernel:
            source = supplier(term, estimand.given) if estimand.given else None
            table = by_source.get(source)
            names = [v.name for v in term.do + term.tail if table and v.name in table.levels]
            if table and names and (key := (source, frozenset(names))) not in seen:
                seen.add(key)
                yield table, names


def _treatments(formula: Formula) -> set[str]:
    """Return the variables that the query sets, in any world."""
    found = set()
    for quantity in quantities(formula.estimand.query):
        settings = tuple(setting for event in quantity.events for setting in event.settings)
        found |= {e.name for e in all_events(settings + quantity.treatments) if not e.settings}
    return found


def _strata(formula: Formula, tables: Sequence[Counts]) -> list[Diagnostic]:
    """Return the smallest arm and stratum, and the weights that the strata imply."""
    fixed = _treatments(formula).union(formula.free)
    arms: dict[str, float] = {}
    chances, weights, strata = [], [], []
    for table, names in _conditioned(formula, tables):
        arm, rest = [v for v in names if v in fixed], [v for v in names if v not in fixed]
        if table.weight_type and rest:
            sizes, rows, where = _smallest(table, names)
            thin = sizes[(sizes > 0) & (sizes < diagnostics.THIN_STRATUM)]
            strata.append((rows, where, len(thin), thin.sum() / sizes.sum()))
        if not arm:
            continue
        keys = _groups(table, names), _groups(table, rest)
        inside, around = (np.bincount(key, table.weights)[key] for key in keys)
        weight = around / np.where(inside > 0, inside, np.inf)
        cell = int(weight.argmax())
        chances.append(
            (1 / weight[cell], _describe(table, arm, cell), _describe(table, rest, cell))
        )
        if table.weight_type:
            _, rows, where = _smallest(table, arm)
            arms[where], key = rows, _groups(table, arm)
            for part in np.split(np.argsort(key), np.cumsum(np.bincount(key))[:-1]):
                weights.append((weight[part], table.weights[part], _squares(table)[part]))
    found = diagnostics.arms(arms)
    found += [diagnostics.stratum(*min(strata))] if strata else []
    found += [diagnostics.overlap(*min(chances))] if chances else []
    return found + diagnostics.weights(weights)


def _smallest(table: Counts, names: Sequence[str]) -> tuple[Array, float, str]:
    """Return the rows in each stratum of some variables, and the smallest's rows and name."""
    key = _groups(table, names)
    sizes = _sizes(table, key)
    cell = int(np.where(sizes > 0, sizes, np.inf)[key].argmin())
    return sizes, float(sizes[key[cell]]), _describe(table, names, cell)


def _variation(formula: Formula, tables: Sequence[Counts]) -> Diagnostic:
    """Compare the estimate at each value of the free variables with the mean over their values."""
    plan = compile_plan(formula.estimand, pooled=False)
    free = tuple(variable.label for variable in free_variables(formula.estimand))
    try:
        tape, result = run(plan, tables)
    except LimitError:
        result = None
    if result is None or prod(result.values.shape) > MOST_COMPARISONS:
        return Diagnostic("free variables", "They have too many values to compare the estimates.")
    free = tuple(axis for axis in free if axis in result.axes)
    rows = np.ones(result.values.shape) * ~np.isnan(result.values)
    for axis in free:
        (name,) = tape.cells.columns[axis]
        holder = next(i for i, table in enumerate(tables) if name in table.levels)
        counts = tape.count([axis], table=holder).on(result.axes)
        sizes = counts / counts.sum() * tables[holder].rows
        rows *= np.where(sizes >= diagnostics.COMPARABLE, sizes, 0)
    total = rows.sum(tuple(map(result.axes.index, free)), keepdims=True)
    shares = Factor(result.axes, rows / np.where(total > 0, total, 1))
    deviation = tape.subtract(result, tape.multiply(result, shares, sum_over=free))
    errors = np.where(rows > 0, standard_errors(tape, deviation), np.nan)
    return diagnostics.variation(formula.free, deviation.values, errors)

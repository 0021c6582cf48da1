"""The test of one constraint on a table of counts."""

from math import nan, prod
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from symid.expression.scope import free_variables
from symid.nested import limits
from symid.nested.estimates import DenseRun, plan_variables
from symid.nested.implications import Constraint
from symid.nested.margins import Margins
from symid.numeric.plan import compile_plan
from symid.tables.tally import Array, renumber

_LEAST_ROWS = 4  # in a stratum, for the variance of its statistic
_ROUNDS = 20


class Statistic(NamedTuple):
    """A chi-square statistic. With no degrees of freedom, the data hold no test."""

    value: float
    df: float
    p_value: float


def independence_test(margins: Margins, first: int, second: int, given: int) -> Statistic:
    """Return Pearson's test that two bit sets are independent in each stratum of a third.

    The reference is the scaled chi-square with the statistic's exact mean and variance, given
    each stratum's margins (Haldane's moments). That keeps the level in sparse tables.
    """
    stratum, weights = renumber(margins.groups(given))[0], margins.weights
    n = np.bincount(stratum, weights)

    def totals(vertices: int) -> Array:
        groups = margins.groups(given | vertices)
        return np.asarray(np.bincount(groups, weights)[groups])

    def by_stratum(values: Array) -> Array:
        return np.asarray(np.bincount(stratum, weights * values)[n >= _LEAST_ROWS])

    row, column, cell = totals(first), totals(second), totals(first | second)
    ratio = by_stratum(cell / (row * column))
    r, c = by_stratum(1 / row).round(), by_stratum(1 / column).round()
    by_rows, by_columns = by_stratum(1 / row**2), by_stratum(1 / column**2)
    n = n[n >= _LEAST_ROWS]
    df = (r - 1) * (c - 1)
    value, mean = float(n @ ((ratio - 1) * (df > 0))), float(df @ (n / (n - 1)))
    uneven_rows, uneven_columns = (n * by_rows - r**2) / (n - 2), (n * by_columns - c**2) / (n - 2)
    even_rows = (r - 1) * (n - r) / (n - 1) - uneven_rows
    even_columns = (c - 1) * (n - c) / (n - 1) - uneven_columns
    variance = float(
        (2 * n / (n - 3)) @ (even_rows * even_columns)
        + (n**2 / (n - 1)) @ (uneven_rows * uneven_columns)
    )
    if variance < 1e-9:
        return Statistic(0.0, 0, 1.0)
    scale = variance / (2 * mean)
    value = max(value, 0.0)
    return Statistic(value, int(df.sum()), float(chdtrc(mean / scale, value / scale)))


def formula_test(margins: Margins, constraint: Constraint) -> Statistic:
    """Return the score test that a constraint's formula ignores its free variables.

    The contrasts' covariance is taken at the nearest table that obeys them, found as by
    Aitchison and Silvey. A table that is too large gives NaN.
    """
    estimand = constraint.formula.estimand
    plan = compile_plan(estimand, pooled=False)
    levels = {name: margins.counts.levels[name] for name in plan_variables(plan)}
    axes = [margins.names.index(name) for name in levels]
    shape = margins.shape(axes)
    if prod(shape) > limits.TESTED_CELLS:
        return Statistic(nan, nan, nan)
    observed, squares = margins.table(axes), margins.table(axes, margins.squares)
    unit = np.divide(
        squares, observed, np.full(len(observed), margins.mean_weight), where=observed > 0
    )

    dense = DenseRun(plan, levels, observed.reshape(shape), margins.counts)
    free = [plan.columns[variable.name] for variable in free_variables(estimand)]
    contrasts = _contrasts(dense, plan.columns[constraint.variable], free)
    if not len(contrasts):
        return Statistic(0.0, 0, 1.0)
    fitted, value = np.where(observed > 0, observed, unit / 2), nan
    for _ in range(_ROUNDS):
        dense = DenseRun(plan, levels, fitted.reshape(shape), margins.counts)
        slopes = dense.slopes(contrasts)
        misses = contrasts @ dense.result.values.ravel() + slopes @ (observed - fitted)
        covariances = slopes * (fitted * unit)
        multipliers = np.linalg.lstsq(covariances @ slopes.T, misses)[0]
        before, value = value, float(misses @ multipliers)
        if abs(value - before) < 1e-4 * (1 + value):
            break
        floor = np.maximum(fitted / 4, np.minimum(fitted, unit / 10))
        fitted = np.maximum(observed - multipliers @ covariances, floor)
    return Statistic(value, len(contrasts), float(chdtrc(len(contrasts), max(value, 0))))


def _contrasts(dense: DenseRun, variable: str, free: list[str]) -> Array:
    """Return the differences of entries that the data define and the constraint makes equal."""
    result = dense.result
    rest = [axis for axis in result.axes if axis != variable and axis not in free]
    order = [result.axes.index(axis) for axis in (*rest, variable, *free)]
    entries: Array = np.arange(result.values.size).reshape(result.values.shape).transpose(order)
    entries = entries.reshape(-1, entries.shape[len(rest)], prod(entries.shape[len(rest) + 1 :]))
    values, pairs = result.values.ravel(), []
    for table in entries:
        table = table[:, ~np.isnan(values[table]).any(0)]
        # The probabilities of the levels that occur sum to 1, so the last says nothing more.
        for first, *others in table[values[table].any(1)][:-1]:
            pairs += [(first, other) for other in others]
    contrasts = np.zeros((len(pairs), len(values)))
    for row, pair in zip(contrasts, pairs, strict=True):
        row[list(pair)] = 1, -1
    return contrasts

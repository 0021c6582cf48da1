"""The methods with working models: from a table to estimates, intervals and diagnostics."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np

from symid.api.formula import Formula
from symid.errors import DataError, OptionError
from symid.estimation import diagnostics
from symid.estimation.aims import OutOfReach
from symid.estimation.bootstrap import bootstrapped, check_resampling, multipliers
from symid.estimation.columns import Columns
from symid.estimation.designs import Design
from symid.estimation.estimator import Estimator
from symid.estimation.examination import examine
from symid.estimation.g_formula import Point
from symid.estimation.gradient import Undefined
from symid.estimation.models import Recipe
from symid.estimation.results import Diagnostic, Findings
from symid.estimation.sample import Sample
from symid.estimation.settings import DOUBLY_ROBUST, REGRESSION, Settings
from symid.estimation.terms import Matrices, read_terms
from symid.expression.nodes import Variable
from symid.expression.query import all_events, quantities
from symid.limits import check_limit
from symid.names import listed
from symid.numeric.inference import RESULT_COLUMNS, as_column, interval
from symid.numeric.plan import result_variables
from symid.progress import tracked
from symid.tables.tally import Array, as_label

MOST_STAGES = 50_000  # over all rows of the result, and all values that are summed or pooled
MOST_ROW_STAGES = 40_000_000  # Each keeps up to 200 bytes for the reverse pass.
MOST_LABELS = 100  # Each value of the outcome has its own regressions.
DOSES = (0.1, 0.25, 0.5, 0.75, 0.9)  # the quantiles at which a continuous treatment is set


def modelled(formula: Formula, table: Columns, settings: Settings) -> tuple[str, str, Findings]:
    """Return the method, how the graph shaped it, and what it finds. May raise `OutOfReach`."""
    query = formula.estimand.query
    added = {} if settings.is_saturated else read_terms(settings.terms, formula.graph.vertices)
    designs = [table.design(quantity) for quantity in quantities(query)]
    sample = table.sample(designs)
    method, story = _method(designs, sample, settings)
    if table.omitted:
        story += (
            f" It does without {listed(table.omitted)}, which the table lacks in some or all rows."
        )
    per_arm = settings.per_arm
    if per_arm is None:
        per_arm = any(design.is_cross_world for design in designs)
    recipe = Recipe(Matrices(sample), settings, method, added, per_arm)
    points, keys = _points(formula, designs, sample)

    estimator = Estimator(query, designs, recipe, sample.weights)
    estimates, errors = np.full((2, len(points)), np.nan)
    gaps, slopes = [], []
    for i, point in enumerate(tracked(points, "Fitting", len(points))):
        try:
            estimates[i], slope = estimator.influence(point)
        except Undefined as gap:
            gaps.append(str(gap))
            slope = np.zeros(len(sample.weights))
        else:
            errors[i] = sample.standard_error(slope)
        if settings.bootstrap and settings.learners:
            slopes.append(slope)
    found = _gaps(gaps, len(points))
    if formula.plan.scale == "probability":
        found += _clip(estimates)
    has_errors = not settings.learners or method == DOUBLY_ROBUST
    if not has_errors:
        errors[:] = np.nan
        text = "Learners give an interval under the doubly robust method only."
        found.append(Diagnostic("standard errors", text))
    elif sample.weight_type is None:
        found.append(diagnostics.no_errors())
    found += examine(estimator, [p for p, x in zip(points, estimates, strict=True) if x == x])

    counts = [np.full(len(points), round(total)) for total in (sample.rows, sample.left_out)]
    ends = interval(estimates, errors, formula.plan.scale, settings.level)
    columns = keys | dict(zip(RESULT_COLUMNS, [estimates, errors, *ends, *counts], strict=True))
    if settings.bootstrap:
        if not has_errors:
            raise OptionError("Learners give an interval under the doubly robust method only.")
        columns, more = _bootstrap(columns, estimator, points, slopes, formula.plan.scale)
        found += more
    return method, story, Findings(columns, tuple(estimator.log.models), found)


def _method(designs: Sequence[Design], sample: Sample, settings: Settings) -> tuple[str, str]:
    story = " ".join(dict.fromkeys(filter(None, (design.story for design in designs))))
    treatments = dict.fromkeys(name for design in designs for name in design.treatments)
    if continuous := [name for name in treatments if name not in sample.codes]:
        if settings.method not in (None, REGRESSION):
            raise OutOfReach(
                f"weights need discrete treatments, unlike {listed(continuous)}. "
                "Use the method 'regression', or list labels in `categorical`"
            )
        return (
            REGRESSION,
            f"Only regression can give values to the continuous {listed(continuous)}. {story}",
        )
    return settings.method or DOUBLY_ROBUST, story


def _points(
    formula: Formula, designs: Sequence[Design], sample: Sample
) -> tuple[list[Point], dict[str, Array]]:
    """Return the values of the query's variables in each row of the result, and those columns."""
    query = formula.estimand.query
    events = [event for quantity in quantities(query) for event in all_events(quantity.events)]
    constants = {
        Variable(name, 0, value): sample.value(name, value)
        for name, value, _ in events
        if value is not None and (name in sample.codes or name in sample.numbers)
    }
    shown = result_variables(query)
    choices = {variable: _values(variable.name, sample) for variable in shown if not variable.value}
    stages = 0
    for quantity, design in zip(quantities(query), designs, strict=True):
        names = [*design.free, *(variable.name for variable in design.summed)]
        names += [e.name for e in quantity.outcomes if e.value is not None and not quantity.is_mean]
        if not quantity.is_mean:
            labels = prod(len(sample.levels[event.name]) for event in quantity.outcomes)
            check_limit(labels, MOST_LABELS, "values of the outcome", "Ask for its mean: E[...].")
        fitted = sum(not stage.is_observed for stage in design.stages) or 1
        stages += fitted * prod(len(sample.levels[name]) for name in names)
    stages *= prod(map(len, choices.values()))
    advice = "Give the query's variables values, or merge rare labels."
    check_limit(stages, MOST_STAGES, "stages to fit", advice)
    advice = f"This query has {stages:,} stages. Use a sample of the rows. {advice}"
    check_limit(stages * len(sample.weights), MOST_ROW_STAGES, "rows times stages", advice)
    points: list[Point] = [
        constants | dict(zip(choices, values, strict=True)) for values in product(*choices.values())
    ]

    def label(variable: Variable, point: Point) -> Any:
        if variable in point:
            return sample.label(variable.name, point[variable])
        return as_label(str(variable.value))

    keys = {
        title: as_column([label(variable, point) for point in points])
        for title, variable in zip(formula.plan.columns, shown, strict=True)
    }
    return points, keys


def _values(name: str, sample: Sample) -> Sequence[Any]:
    if name in sample.levels:
        return range(len(sample.levels[name]))
    doses = np.quantile(sample.numbers[name], DOSES, method="inverted_cdf", weights=sample.weights)
    return list(dict.fromkeys(doses.tolist()))


def _gaps(reasons: Sequence[str], size: int) -> list[Diagnostic]:
    """Say why estimates are missing: in an error, if all are."""
    if not reasons:
        return []
    why = "; ".join(list(dict.fromkeys(reasons))[:3])
    advice = "Merge rare levels, or use fewer terms."
    if len(reasons) == size:
        raise DataError(f"There is no estimate, because {why}.\n{advice}")
    text = f"{len(reasons):,} of {size:,} estimates are missing, because {why}. {advice}"
    return [Diagnostic("empty strata", text, len(reasons), True)]


def _clip(estimates: Array) -> list[Diagnostic]:
    """Move probabilities into their range, and say so if one was outside."""
    beyond = float(np.nanmax(np.abs(estimates - 0.5))) - 0.5
    np.clip(estimates, 0, 1, out=estimates)
    text = f"A probability fell outside 0 to 1 by {beyond:.2g}, and is shown at the bound."
    return [Diagnostic("range", text, beyond, True)] if beyond > 1e-9 else []


def _bootstrap(
    columns: Mapping[str, Array],
    estimator: Estimator,
    points: Sequence[Point],
    slopes: Sequence[Array],
    scale: str,
) -> tuple[dict[str, Array], list[Diagnostic]]:
    sample, recipe = estimator.sample, estimator.recipe
    check_resampling(sample.weight_type)
    troubled = []

    def estimates(weights: Array) -> Iterator[float]:
        again = Estimator(estimator.query, estimator.designs, recipe, weights)
        for point in points:
            try:
                yield again.result(point, recipe.method).value
            except Undefined:
                yield np.nan
        troubled.append(any(again.log.models.values()))

    def resample(rng: np.random.Generator) -> Array:
        weights = sample.weights * multipliers(rng, sample.sizes, sample.clusters)
        if slopes:  # Cross-fitted learners stay as they are: only the rows' values are resampled.
            values = columns["estimate"] + np.array([slope @ weights for slope in slopes])
        else:
            values = np.array(list(estimates(weights)))
        return np.asarray(np.clip(values, 0, 1) if scale == "probability" else values)

    clusters = None if sample.clusters is None else int(sample.clusters.max()) + 1
    result, finding = bootstrapped(columns, resample, recipe.settings, clusters)
    text = f"A model separates or does not converge in {sum(troubled):,} of the resamples."
    return result, [finding, *[Diagnostic("fit", text, sum(troubled), True)] * any(troubled)]

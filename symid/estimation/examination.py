"""The diagnostics of working models: their fits, overlap, weights and free variables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from symid.estimation import diagnostics
from symid.estimation.designs import Design
from symid.estimation.estimator import Estimator
from symid.estimation.fits import SEPARATES
from symid.estimation.g_formula import GFormula, Point
from symid.estimation.gradient import Undefined, gradient
from symid.estimation.results import Diagnostic
from symid.estimation.sample import Sample
from symid.estimation.settings import DOUBLY_ROBUST, REGRESSION
from symid.estimation.terms import term_text
from symid.expression.nodes import Variable
from symid.names import quoted
from symid.tables.tally import Array


def examine(estimator: Estimator, points: Sequence[Point]) -> list[Diagnostic]:
    """Return the diagnostics of the estimates at some rows of the result."""
    sample = estimator.sample
    settings = list(_settings(estimator, points))
    found = _arms(sample, settings) + _doses(sample, settings)
    found += _weights(estimator, [s for s in settings if sample.codes.keys() >= s[0].pasts.keys()])
    if any(design.free for design in estimator.designs):
        found.append(_variation(estimator, points))
    for model, trouble in estimator.log.models.items():
        if trouble:
            text = f"The model {model} {trouble}"
            text += ": some fitted chances are 0 or 1" * (trouble == SEPARATES)
            text += (
                ". The estimate and its interval may be far off. Merge rare levels or drop terms."
            )
            found.append(Diagnostic("fit", text, None, True))
    offered = [term for terms in estimator.recipe.added.values() for term in terms]
    if idle := [term_text(t, sample) for t in offered if t not in estimator.log.terms]:
        text = f"No model has the variables of {', '.join(idle)}, so none uses it."
        found.append(Diagnostic("terms", text))
    return found


def _settings(estimator: Estimator, points: Sequence[Point]) -> Iterator[tuple[Design, Point]]:
    """Yield each design with each distinct setting of the variables that it reads or holds."""
    for design in estimator.designs:
        used = {v for stage in design.stages for v in (*stage.reads, stage.held)}
        distinct = dict.fromkeys(tuple(x for x in p.items() if x[0] in used) for p in points)
        for items in distinct:
            for free in estimator.free_values(design):
                pooled = dict(zip(map(Variable, design.free), free, strict=True))
                yield design, {**dict(items), **pooled}


def _arms(sample: Sample, settings: Sequence[tuple[Design, Point]]) -> list[Diagnostic]:
    """Return the smallest arm, and the rarest label of a covariate within an arm."""
    sizes, strata = {}, []
    for design, point in settings if sample.weight_type else ():
        for stage in design.stages:
            read = (v for v in (*stage.reads, stage.held) if v and v in point)
            if arm := {v.name: point[v] for v in read if v.name in sample.codes}:
                rows = sample.sizes * sample.has(arm)
                sizes[sample.describe(arm)] = float(rows.sum())
                for name in (name for name in stage.past if name in sample.codes):
                    counts = np.bincount(sample.codes[name], rows)
                    rarest = sample.describe({**arm, name: counts.argmin()})
                    strata.append((float(counts.min()), rarest))
    return diagnostics.arms(sizes) + ([diagnostics.stratum(*min(strata))] if strata else [])


def _doses(sample: Sample, settings: Sequence[tuple[Design, Point]]) -> list[Diagnostic]:
    """Return how the values of each continuous treatment lie in its range."""
    doses = defaultdict(list)
    for _, point in settings:
        for variable, value in point.items():
            if variable.name not in sample.codes:
                doses[variable.name].append(value)
    found = []
    for name, values in doses.items():
        low, high = sample.numbers[name].min(), sample.numbers[name].max()
        text = f"{quoted(name)} runs from {low:.4g} to {high:.4g} in the data."
        is_outside = bool(min(values) < low or max(values) > high)
        text += " The query lies outside that, so the estimate is an extrapolation." * is_outside
        found.append(Diagnostic("overlap", text, None, is_outside))
    return found


def _weights(estimator: Estimator, settings: Sequence[tuple[Design, Point]]) -> list[Diagnostic]:
    sample = estimator.sample
    least: list[tuple[float, str]] = []
    is_capped = np.zeros(len(sample.weights), bool)
    squares = sample.weights**2 / sample.sizes

    def columns() -> Iterator[tuple[Array, Array, Array]]:
        for design, point in settings:
            for k in (k for k, stage in enumerate(design.stages) if not stage.is_observed):
                values = np.zeros(len(sample.weights))
                for share, models in estimator.folds:
                    formula = GFormula(design, models)
                    in_fold = np.broadcast_to(share.value > 0, values.shape)
                    for weight in (formula.weight(k, own) for own in formula.points(point)):
                        values += share.value * weight.values.value
                        is_capped[in_fold & weight.is_capped] = True
                        least.extend((x[in_fold].min(), arm) for arm, x in weight.chances.items())
                yield values, sample.weights, squares

    found = diagnostics.weights(columns())
    if least:
        found.insert(0, diagnostics.overlap(float(min(least)[0]), min(least)[1]))
    capped = float(sample.sizes @ is_capped)
    if capped and estimator.recipe.method != REGRESSION:
        text = (
            f"In {diagnostics.rows_text(capped)}, a ratio of chances was capped at the root of the "
            "number of rows. That steadies the estimate, but can bias it."
        )
        is_much = bool(capped > diagnostics.CAPPED_SHARE * sample.rows**0.5)
        found.append(Diagnostic("capped ratios", text, capped, is_much))
    elif any(design.summed or design.is_cross_world for design, _ in settings):
        found.append(Diagnostic("capped ratios", "None enters the estimate.", 0))
    return found


def _variation(estimator: Estimator, points: Sequence[Point]) -> Diagnostic:
    sample, method = estimator.sample, estimator.recipe.method
    deviations, errors = [], []
    has_errors = not estimator.recipe.settings.learners or method == DOUBLY_ROBUST
    for point in points if has_errors else ():
        for side, design in enumerate(estimator.designs):
            for free in estimator.free_values(design) if design.free else ():
                rows = sample.sizes @ sample.has(dict(zip(design.free, free, strict=True)))
                if rows < diagnostics.COMPARABLE:
                    continue
                try:
                    deviation = estimator.quantity(side, point, method, free)
                    deviation -= estimator.quantity(side, point, method)
                    errors.append(sample.standard_error(gradient(deviation, estimator.weights)))
                except Undefined:
                    continue
                deviations.append(deviation.value)
    names = dict.fromkeys(name for design in estimator.designs for name in design.free)
    return diagnostics.variation(list(names), np.array(deviations), np.array(errors))

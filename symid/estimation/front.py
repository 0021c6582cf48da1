"""`estimate`: choosing a method for the data, and gathering its result."""

import warnings
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from symid.api.formula import Formula
from symid.api.graph import GraphLike
from symid.api.identification import identify
from symid.errors import DataError, LimitError
from symid.estimation.aims import OutOfReach
from symid.estimation.columns import Columns
from symid.estimation.diagnostics import rows_used
from symid.estimation.modelled import modelled
from symid.estimation.plug_in import count_units, plug_in
from symid.estimation.results import Estimate, EstimateWarning, Findings
from symid.estimation.sample import FEW_VALUES
from symid.estimation.settings import PLUG_IN, RESAMPLES, Settings, Terms, vertices_named
from symid.expression.query import quantities
from symid.names import listed
from symid.numeric.evaluation import PerTable, count_tables, first_table, is_by_source
from symid.progress import busy
from symid.tables.counts import glance
from symid.tables.frames import Data, check_weights_column, frame_like, open_table
from symid.tables.tally import ContinuousColumn, Counts


def estimate(
    query: str | None,
    graph: GraphLike,
    data: Data,
    *,
    method: str | None = None,
    categorical: Collection[str] = (),
    numeric: Collection[str] = (),
    weights: PerTable = None,
    weight_type: PerTable = None,
    terms: Terms = (),
    per_arm: bool | None = None,
    learner: Any = None,
    bootstrap: int = 0,
    cluster: str | None = None,
    seed: int = 0,
    level: float = 0.95,
    given: Iterable[str] | None = None,
    differs: Iterable[str] | None = None,
) -> Estimate:
    """Return the estimates of a query, with intervals, what was fitted, and diagnostics.

    `method` is "plug-in", "regression", "weighting" or "doubly robust". By default it is the
    plug-in if all strata are discrete, and otherwise doubly robust. Numbers with more than ten
    values are continuous, unless `categorical`; others are labels, unless `numeric`.

    Working models have main effects. `terms` adds products such as "age^2" or "X*age": a list, a
    mapping from modelled variables to lists, or "saturated". `per_arm` fits each regression in
    each arm apart. `learner` is a scikit-learn regressor, classifier, or a list with one of each.
    `bootstrap` is a number of resamples, of whole clusters if `cluster` names their column.
    With several tables, `data` maps each given distribution to its own.

    >>> import symid
    >>> graph = "Z -> {X Y}; X -> Y"
    >>> data = symid.simulate(graph, 5000, continuous=["Z", "Y"])
    >>> query = "E[Y | do(X=1)] - E[Y | do(X=0)]"
    >>> result = estimate(query, graph, data)
    >>> result.method, result.lower < data.truth(query).value < result.upper
    ('doubly robust', True)
    """
    if given is None and is_by_source(data):
        given = list(data)
    formula = identify(query, graph, given=given, differs=differs)
    known = formula.graph.vertices
    learners = learner if isinstance(learner, list | tuple) else [learner]
    settings = Settings(
        method.replace("doubly-", "doubly ") if isinstance(method, str) else method,
        vertices_named("categorical", categorical, known),
        vertices_named("numeric", numeric, known),
        weights,
        weight_type,
        terms or (),
        per_arm,
        tuple(one for one in learners if one is not None),
        bootstrap or (RESAMPLES if cluster else 0),
        cluster,
        seed,
        level,
    )
    chosen, reason, (columns, models, found) = _by_some_method(formula, data, settings)
    diagnostics = (rows_used(int(columns["rows"][0]), int(columns["left_out"][0])), *found)
    for finding in diagnostics:
        if finding.is_warning:
            warnings.warn(f"{finding.name.capitalize()}: {finding.text}", EstimateWarning, 2)
    like = frame_like(first_table(data), {"_": [0]})
    parts = chosen, reason.strip(), columns, level, models, diagnostics
    return Estimate(formula, *parts, _as_frame=partial(frame_like, like))


def _by_some_method(formula: Formula, data: Data, settings: Settings) -> tuple[str, str, Findings]:
    """Return the method, the reason for it, and its findings."""
    asks_for_models = settings.asks_for_models or settings.method not in (None, PLUG_IN)
    if formula.given and asks_for_models:
        raise OutOfReach("with experiments, several populations or selection, use the plug-in")
    if formula.given or settings.method == PLUG_IN or not formula.plan.tables:
        reason = "Only it serves given or selected distributions." * (not settings.method)
        if not formula.plan.tables:
            reason = "The graph alone settles the value, so the data are not read."
        return PLUG_IN, reason, _plug_in(formula, data, settings)

    ((_, variables, outcomes),) = formula.plan.tables
    check_weights_column(settings.weighting[0])
    others = filter(None, [settings.weighting[0], settings.cluster])
    with busy("Reading"):
        opened = open_table(data, list(dict.fromkeys([*variables, *outcomes, *others])))
    table, reason = Columns(formula, data, opened, settings), ""
    if not asks_for_models:
        continuous, tables = _continuous_strata(formula, table, settings)
        if not continuous:
            reason = (
                "Every variable that the formula stratifies on is discrete: no model is needed."
            )
            return PLUG_IN, reason, _plug_in(formula, opened, settings, tables)
        verb = "has" if len(continuous) == 1 else "have"
        reason = f"{listed(continuous)} {verb} too many values for strata."
    try:
        method, story, findings = modelled(formula, table, settings)
    except OutOfReach as refusal:
        if asks_for_models:
            raise
        try:
            return PLUG_IN, str(refusal), _plug_in(formula, opened, settings)
        except (DataError, LimitError) as error:
            why = str(error).partition("\n")[0]
            advice = "Group the values yourself, or ask another query."
            raise DataError(f"{refusal}\nNor does the plug-in. {why}\n{advice}") from None
    return method, f"{reason} {story}", findings


def _plug_in(
    formula: Formula, data: Data, settings: Settings, tables: Sequence[Counts] = ()
) -> Findings:
    options = settings.weights, settings.weight_type, settings.categorical
    tables = tables or count_tables(formula.plan, data, *options)
    if settings.bootstrap:
        tables = count_units(formula.plan, data, settings)
    return plug_in(formula, tables, settings)


def _continuous_strata(
    formula: Formula, table: Columns, settings: Settings
) -> tuple[list[str], list[Counts]]:
    """Return the continuous variables that need strata or, if there is none, the counts."""
    asked = quantities(formula.estimand.query)
    counted = {event.name for q in asked if not q.is_mean for event in q.outcomes}
    names = [name for name in formula.plan.tables[0].variables if name not in counted]
    first = glance(table.opened)
    if found := [name for name in names if table.looks_continuous(name, first[name])]:
        return found, []
    # A sorted table can hide many values behind its first rows.
    try:
        options = settings.weights, settings.weight_type, settings.categorical
        (counts,) = count_tables(formula.plan, table.opened, *options)
    except ContinuousColumn as error:
        if error.name in counted:
            raise
        return [error.name], []
    many = [name for name in names if len(counts.levels[name]) > FEW_VALUES]
    labels = {name: np.array(counts.levels[name], object) for name in many}
    return [name for name in many if table.looks_continuous(name, labels[name])], [counts]

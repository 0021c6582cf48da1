"""`estimate`."""

from collections.abc import Collection, Iterable
from functools import partial

from symid.api.graph import GraphLike
from symid.api.identification import identify
from symid.errors import check_choice
from symid.estimation.results import Diagnostic, Estimate
from symid.numeric.evaluation import PerTable, count_tables, is_by_source, run
from symid.numeric.inference import tabulate
from symid.tables.frames import Data, frame_like

METHODS = ("plug-in",)


def estimate(
    query: str | None,
    graph: GraphLike,
    data: Data,
    *,
    method: str | None = None,
    categorical: Collection[str] = (),
    weights: PerTable = None,
    weight_type: PerTable = None,
    level: float = 0.95,
    given: Iterable[str] | None = None,
    differs: Iterable[str] | None = None,
) -> Estimate:
    """Return the estimates of a query, with intervals and diagnostics."""
    check_choice("method", method, (None, *METHODS))
    if given is None and is_by_source(data):
        given = list(data)
    formula = identify(query, graph, given=given, differs=differs)
    plan = formula.plan
    tables = count_tables(plan, data, weights, weight_type, categorical)
    columns = tabulate(*run(plan, tables), plan.columns, plan.scale, level)
    rows, left_out = columns["rows"][0], columns["left_out"][0]
    found = Diagnostic("rows", f"{rows:,} used, {left_out:,} left out for missing values.", rows)
    like = next(iter(data.values())) if is_by_source(data) else data
    reason = "Every variable that the formula stratifies on is discrete, so no model is needed."
    return Estimate(
        formula,
        "plug-in",
        reason,
        columns,
        level,
        (),
        (found,),
        _as_frame=partial(frame_like, like),
    )

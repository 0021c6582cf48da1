"""The sections of a report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from symid.api.drawing import draw
from symid.api.failure import NoFormula, NotIdentified
from symid.api.formula import Formula
from symid.api.graph import Graph
from symid.errors import LimitError, MissingExtra, Undecided
from symid.identification.problem import Problem
from symid.rendering.document import Block, Equation, Heading, Names, say
from symid.reporting.assumptions import assumptions
from symid.reporting.parts import Bullets, Illustration, Listing, Part, Table

if TYPE_CHECKING:
    from symid.estimation import Estimate

TABLE_ROWS = 500
# A derivation lists the vertices to fix for each district, so it grows with the square of this.
DERIVED_VARIABLES = 120
_SIGNS = {
    "bidirected": "A dashed arc stands for a hidden common cause.",
    "latent": "A dashed vertex is not measured.",
    "fixed": "A vertex in a box is fixed.",
    "selected": "The vertex with a double outline decides who is in the sample.",
    "exposure": "A thick outline marks an exposure or an outcome.",
    "adjusted": "A shaded vertex is marked as adjusted.",
}


def question(
    problem: Problem, graph: Graph, verdict: str, symbols: Mapping[str, str]
) -> Iterator[Part]:
    """Yield the query with its verdict, and the graph."""
    sources = [piece for source in problem.given for piece in ("; ", source)][1:]
    yield say(
        "The query is ",
        problem.query,
        ". From the graph and ",
        *(sources or ["the joint distribution of the measured variables"]),
        f", {verdict}",
    )
    yield Heading("Graph")
    signs = (sentence for part, sentence in _SIGNS.items() if getattr(graph, part))
    yield _picture(graph, " ".join(["An arrow allows a direct effect.", *signs]), symbols=symbols)
    yield Listing(str(graph.replace(positions={})))
    renamed = (name for name in graph.names if name in symbols)
    if legend := [piece for name in renamed for piece in ("; ", Names((name,)), f" for {name}")]:
        yield say("The formulas write ", *legend[1:], ".")


def identified(formula: Formula, estimate: "Estimate | None") -> Iterator[Part]:
    """Yield the formula, any estimates, the assumptions and the derivation."""
    estimand = formula.estimand
    yield Heading("Formula")
    yield Equation(estimand.query, estimand.body, estimand.kernels)
    if formula.free:
        yield say("This holds for any ", Names(formula.free), ", which data can contradict.")
    assumed = list(assumptions(formula))
    if estimate:
        yield from _estimates(estimate)
        assumed.append(say("The rows of the data, or their clusters, are independent draws."))
        if estimate.models:
            assumed.append(say("The working models are right, as far as the method needs them."))
        if estimate.left_out:
            assumed.append(say("The rows left out for missing values are like those that remain."))
    yield Heading("Assumptions")
    yield Bullets(tuple(assumed))
    yield Heading("Derivation")
    if len(formula.variables) > DERIVED_VARIABLES:
        yield say("It is too long for a report. The command symid explain prints it.")
    else:
        yield from _demoted(formula.explain().blocks)


def no_formula(error: NoFormula, graph: Graph, symbols: Mapping[str, str]) -> Iterator[Part]:
    """Yield the reason, any counterexample, and what would help."""
    yield Heading("What stands in the way")
    yield say(error.obstacle.reason)
    for source, why in zip(error.problem.given, error.obstacle.refusals, strict=False):
        yield say(source, f": {why}.")
    if error.hedge:
        caption = "The hedge: the district that is needed in blue, and the rest in orange."
        yield _picture(graph, caption, hedge=error.hedge, symbols=symbols)
    if isinstance(error, NotIdentified) and error.has_counterexample:
        yield Heading("Counterexample")
        try:
            yield from error.counterexample().blocks()
        except Undecided as none_found:
            yield say(str(none_found))
    yield Heading("What would help")
    yield from error.remedies().blocks()


def _picture(graph: Graph, caption: str, **options: Any) -> Part:
    try:
        return Illustration(draw(graph, **options), caption)
    except MissingExtra:
        return say("There is no picture. To get one, run: pip install pygraphviz")
    except LimitError:
        return say("The graph is too large to draw.")


def _estimates(estimate: "Estimate") -> Iterator[Part]:
    from symid.numeric.inference import RESULT_COLUMNS

    # The counts of rows are the same on every line, and the notes give them.
    columns = {k: v.tolist() for k, v in estimate.columns.items() if k not in ("rows", "left_out")}
    yield Heading("Estimates")
    yield from _table(columns, sum(name not in RESULT_COLUMNS for name in columns))
    yield Bullets(tuple(say(f"{heading}: {text}") for heading, text in estimate.notes))


def _table(columns: Mapping[str, Sequence[Any]], keys: int) -> Iterator[Part]:
    yield Table({name: cells[:TABLE_ROWS] for name, cells in columns.items()}, keys)
    if (rows := max(map(len, columns.values()))) > TABLE_ROWS:
        yield say(f"These are the first {TABLE_ROWS} of {rows:,} lines.")


def _demoted(blocks: Sequence[Block]) -> Iterator[Block]:
    return (b._replace(level=b.level + 1) if isinstance(b, Heading) else b for b in blocks)

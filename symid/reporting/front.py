"""`report`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from symid.api.failure import NoFormula
from symid.api.formula import Formula
from symid.api.graph import GraphLike, as_graph
from symid.api.identification import identify
from symid.errors import OptionError, Undecided
from symid.identification.problem import pose
from symid.rendering.document import Heading, say
from symid.rendering.latex_style import LatexStyle
from symid.rendering.saving import format_of, write_file
from symid.reporting import sections
from symid.reporting.as_html import HtmlWriter
from symid.reporting.as_latex import TEXT_WIDTH, DocumentWriter
from symid.reporting.parts import Part, PartWriter, blocks_in

if TYPE_CHECKING:
    from symid.estimation import Estimate
    from symid.tables.frames import Data

ENDINGS = {".html": "html", ".htm": "html", ".tex": "latex", ".txt": "text"}
_VERDICTS = {
    "identified": "it is identified.",
    "not identified": "it is not identified: no amount of such data can determine it.",
    "undecided": "symid can neither find a formula for it nor prove that there is none.",
}


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """A whole analysis. `status` is "identified", "not identified" or "undecided"."""

    title: str
    status: str
    formula: Formula | None
    estimate: "Estimate | None"
    parts: tuple[Part, ...]
    style: Mapping[str, Any]

    def html(self) -> str:
        """Return a page that needs no other file, no script and no network."""
        return HtmlWriter(blocks_in(self.parts), self.style).page(self.title, self.parts)

    def latex(self) -> str:
        """Return a document for pdflatex."""
        return DocumentWriter(blocks_in(self.parts), self.style).document(self.title, self.parts)

    def text(self) -> str:
        """Return plain text, without the pictures."""
        return f"{self.title}\n\n{PartWriter().body(self.parts)}\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that ends in .html, .tex or .txt."""
        write_file(path, getattr(self, format_of(path, ENDINGS))())

    def __repr__(self) -> str:
        return self.text().rstrip()

    def _repr_html_(self) -> str:
        return HtmlWriter(blocks_in(self.parts), self.style).article(self.title, self.parts)


def report(
    query: str | None,
    graph: GraphLike,
    data: "Data" = None,
    *,
    given: Iterable[str] | None = None,
    differs: Iterable[str] | None = None,
    title: str = "Causal analysis",
    latex: Mapping[str, Any] | None = None,
    **estimation: Any,
) -> Report:
    """Return the graph, the formula, its assumptions and derivation and, given data, estimates.

    A query that is not identified gets its reason, a counterexample and remedies instead.
    `latex` holds options of `formula.latex`, and any other keyword goes to `symid.estimate`.

    >>> report("p(Y | do(X))", "X -> M -> Y; X <-> Y").status
    'identified'
    """
    graph = as_graph(graph)
    style = {"width": TEXT_WIDTH - 2, **(latex or {})}
    symbols = LatexStyle.of(style).symbols
    given, differs = (x if x is None or isinstance(x, str) else tuple(x) for x in (given, differs))
    if data is None and estimation:
        raise OptionError(f"{min(estimation)!r} is no option of a report without data.")
    if data is not None and given is None:
        from symid.numeric.evaluation import is_by_source

        given = tuple(data) if is_by_source(data) else None

    formula = estimate = None
    findings: list[Part]
    try:
        formula = identify(query, graph, given=given, differs=differs)
    except NoFormula as error:
        status = "undecided" if isinstance(error, Undecided) else "not identified"
        findings = list(sections.no_formula(error, graph, symbols))
    else:
        if data is not None:
            from symid.estimation import estimate as estimated

            estimate = estimated(query, graph, data, given=given, differs=differs, **estimation)
            formula = estimate.formula
        status, findings = "identified", list(sections.identified(formula, estimate))
    if data is not None and not formula:
        findings += [Heading("Estimates"), say("Without a formula, the data give no estimate.")]
    problem = pose(query, graph, given, differs)
    opening = sections.question(problem, graph, _VERDICTS[status], symbols)
    return Report(str(title), status, formula, estimate, (*opening, *findings), style)

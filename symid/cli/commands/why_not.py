"""`symid why-not`."""

from typing import Any

import click

from symid.api.failure import NoFormula, NotIdentified
from symid.api.graph import Graph
from symid.api.identification import identify
from symid.cli import REFUTED, UNDECIDED
from symid.cli.inputs import format_option, takes_graph
from symid.cli.sources import takes_sources
from symid.errors import Undecided


@click.command("why-not")
@takes_graph
@click.argument("query", required=False)
@takes_sources
@click.option(
    "--most",
    type=click.IntRange(min=1),
    default=10,
    show_default=True,
    help="How many remedies of each kind to list.",
)
@format_option("text", "markdown", "latex")
def command(graph: Graph, query: str | None, most: int, form: str, **sources: Any) -> None:
    """Say why a query has no formula, and what would help.

    The exit status is 1, or 3 if the query is undecided, or 0 if it has a formula after all.

    \b
    Examples:
      symid why-not "Z -> X -> Y; X <-> Y" "p(Y | do(X))"
      symid why-not study.dagitty --format latex > appendix.tex
    """
    from symid.rendering.document import Block, Equation, Heading, say
    from symid.rendering.prose import Document

    blocks: list[Block]
    try:
        found, status = identify(query, graph, **sources).estimand, 0
        blocks = [say("The query is identified:"), Equation(found.query, found.body, found.kernels)]
    except NoFormula as error:
        status = REFUTED if isinstance(error, NotIdentified) else UNDECIDED
        blocks = [say(error.summary), Heading("What would help"), *error.remedies(most).blocks()]
        if isinstance(error, NotIdentified) and error.has_counterexample:
            blocks.append(Heading("A counterexample"))
            try:
                blocks += error.counterexample().blocks()
            except Undecided as doubt:
                status = UNDECIDED
                blocks.append(say(str(doubt)))
    document = Document(blocks)
    click.echo(document if form == "text" else getattr(document, form)())
    click.get_current_context().exit(status)

"""`symid explain`."""

from typing import Any

import click

from symid.api.graph import Graph
from symid.api.identification import identify
from symid.cli.inputs import format_option, takes_graph
from symid.cli.latex_options import takes_latex_options
from symid.cli.sources import takes_sources


@click.command("explain")
@takes_graph
@click.argument("query", required=False)
@format_option("text", "markdown", "latex")
@takes_sources
@takes_latex_options
def command(
    graph: Graph, query: str | None, form: str, latex: dict[str, Any], **sources: Any
) -> None:
    """Print how a query's formula is derived.

    \b
    Examples:
      symid explain "X -> M -> Y; X <-> Y" "p(Y | do(X))"
      symid explain study.dagitty --format latex > appendix.tex
    """
    derivation = identify(query, graph, **sources).explain()
    if form == "text":
        click.echo(derivation)
    else:
        click.echo(derivation.latex(**latex) if form == "latex" else derivation.markdown(**latex))

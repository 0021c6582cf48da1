"""`symid convert`."""

import click

from symid.api.graph import WRITTEN_FORMATS, Graph, write_graph
from symid.cli.inputs import takes_graph


@click.command()
@takes_graph
@click.argument("output", required=False)
@click.option(
    "--format",
    "--to",
    "form",
    type=click.Choice(WRITTEN_FORMATS),
    help="By default, as OUTPUT's ending says, or dagitty without one.",
)
def command(graph: Graph, output: str | None, form: str | None) -> None:
    """Write a graph in another format.

    GRAPH is text, a file or - for standard input: dagitty, DOT, GML, Tetrad, causalfusion or
    bnlearn, or a table with an edge list or an adjacency matrix. Without OUTPUT, it is printed.

    \b
    Examples:
      symid convert study.gml study.dagitty
      symid convert "X -> M -> Y; X <-> Y" --format dot
    """
    if output in (None, "-"):
        click.echo(graph.to_text(form or "dagitty").encode(errors="backslashreplace"), nl=False)
    else:
        write_graph(graph, str(output), format=form)

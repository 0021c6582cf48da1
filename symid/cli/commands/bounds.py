"""`symid bounds`."""

from typing import Any

import click

from symid.api.graph import Graph
from symid.cli import REFUTED
from symid.cli.inputs import format_option, takes_graph, takes_weights
from symid.cli.table_arguments import takes_query_and_tables


@click.command()
@takes_graph
@takes_query_and_tables
@takes_weights
@click.option(
    "--increasing", metavar="EDGE", multiple=True, help="An edge with no defiers: 'Z -> X'."
)
@click.option("--decreasing", metavar="EDGE", multiple=True, help="The same, the other way round.")
@click.option(
    "--outcome-range",
    nargs=2,
    type=float,
    metavar="LOW HIGH",
    help="The least and greatest values that the outcome of a mean could take.",
)
@click.option(
    "--categorical", metavar="COLUMN", multiple=True, help="Make a stratum of each value."
)
@format_option("text", "csv", "json")
def command(
    graph: Graph,
    query: str | None,
    data: Any,
    form: str,
    **options: Any,
) -> None:
    """Bound a query that is not identified.

    \b
    Examples:
      symid bounds "Z -> X -> Y; X <-> Y" "ATE(X -> Y)" trial.csv --increasing "Z -> X"
      symid bounds "X -> Y; X <-> Y" "E[Y | do(X)]" scores.csv --outcome-range 0 100
      symid bounds "X -> Y; X <-> Y" "p(Y[X=0]=0 | X=1, Y=1)" \\
          --given "p(X, Y)=survey.csv" --given "p(Y | do(X))=trial.csv"

    The exit status is 1 if the data contradict the graph.
    """
    from symid.bounding import Contradicted, bounds
    from symid.rendering.grid import grid_csv

    try:
        result = bounds(query, graph, data, **options)
    except Contradicted as error:
        click.echo(error, err=True)
        raise SystemExit(REFUTED) from None
    if form == "csv":
        click.echo(grid_csv(result.columns))
        click.echo("\n".join(result.notes), err=True)
    else:
        click.echo(result.json() if form == "json" else result)

"""`symid bounds`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from symid.api.graph import Graph
from symid.cli import REFUTED
from symid.cli.inputs import format_option, takes_graph, takes_table_options, takes_weights
from symid.cli.table_arguments import given_table, query_and_path

if TYPE_CHECKING:
    from symid.tables.options import TableFile


@click.command()
@takes_graph
@click.argument("arguments", nargs=-1, metavar="[QUERY] DATA")
@click.option(
    "--given",
    metavar="DISTRIBUTION=FILE",
    multiple=True,
    help="A distribution at hand and its table, in place of DATA. Repeat for more.",
)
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
@takes_table_options
def command(
    graph: Graph,
    arguments: tuple[str, ...],
    given: tuple[str, ...],
    table_file: Callable[[str], "TableFile"],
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

    query, path = query_and_path(arguments, bool(given))
    data = table_file(path) if path else {k: table_file(v) for k, v in map(given_table, given)}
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

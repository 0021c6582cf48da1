"""`symid estimate`."""

import warnings
from typing import Any

import click

from symid.api.graph import Graph
from symid.cli.inputs import format_option, takes_graph, takes_weights
from symid.cli.sources import differing, differs_option
from symid.cli.table_arguments import takes_query_and_tables


@click.command()
@takes_graph
@takes_query_and_tables
@format_option("text", "csv", "json")
@click.option(
    "--method",
    type=click.Choice(["plug-in", "regression", "weighting", "doubly-robust"]),
    help="By default plug-in if all strata are discrete, and otherwise doubly-robust.",
)
@click.option(
    "--categorical", metavar="COLUMN", multiple=True, help="A column of numbers that are labels."
)
@click.option(
    "--numeric", metavar="COLUMN", multiple=True, help="A quantity, though it has few values."
)
@click.option(
    "--term",
    "terms",
    metavar="TERM",
    multiple=True,
    help="A further term of the models, such as 'age^2' or 'X*age'; or 'saturated'.",
)
@click.option(
    "--per-arm/--no-per-arm",
    default=None,
    help="Fit each regression in each arm apart: the default for counterfactual effects.",
)
@click.option("--bootstrap", metavar="N", default=0, help="Get intervals from N resamples.")
@click.option("--cluster", metavar="COLUMN", help="Bootstrap whole clusters, named by a column.")
@click.option("--seed", default=0, show_default=True, help="The seed of the bootstrap.")
@click.option("--level", default=0.95, show_default=True, help="The level of the intervals.")
@differs_option
@takes_weights
def command(
    graph: Graph,
    query: str | None,
    data: Any,
    form: str,
    differs: tuple[str, ...],
    **options: Any,
) -> None:
    """Estimate a query from data, with intervals.

    QUERY may be left out if the graph marks an exposure and an outcome. DATA is a table's file,
    or - for standard input. Rows with a missing value in a column that is used are left out.

    \b
    Examples:
      symid estimate "X -> M -> Y; X <-> Y" "p(Y | do(X))" data.csv
      symid estimate study.dagitty "E[Y | do(X=1)] - E[Y | do(X=0)]" data.csv
      symid estimate study.dagitty data.csv --term "age^2" --method weighting
      symid estimate study.dagitty "p*(Y | do(X))" --differs Z \\
          --given "p(Y, Z | do(X))=trial.csv" --given "p*(Z)=census.csv"
    """
    from symid.estimation import estimate
    from symid.estimation.results import EstimateWarning
    from symid.rendering.grid import grid_csv

    with warnings.catch_warnings():
        if form == "text":  # The result shows them itself.
            warnings.simplefilter("ignore", EstimateWarning)
        result = estimate(query, graph, data, differs=differing(differs), **options)
    click.echo(
        grid_csv(result.columns) if form == "csv" else result.json() if form == "json" else result
    )

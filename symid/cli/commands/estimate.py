"""`symid estimate`."""

import warnings
from collections.abc import Callable
from typing import Any

import click

from symid.api.graph import Graph
from symid.cli.inputs import format_option, takes_graph, takes_table_options, takes_weights
from symid.cli.table_arguments import given_table, query_and_path


@click.command()
@takes_graph
@click.argument("arguments", nargs=-1, metavar="[QUERY] DATA")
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
@click.option(
    "--given",
    metavar="DISTRIBUTION=FILE",
    multiple=True,
    help="A distribution at hand and its table, in place of DATA.",
)
@click.option(
    "--differs",
    metavar="VARIABLE",
    multiple=True,
    help="A variable whose mechanism differs between p and p*.",
)
@takes_weights
@takes_table_options
def command(
    graph: Graph,
    arguments: tuple[str, ...],
    form: str,
    given: tuple[str, ...],
    differs: tuple[str, ...],
    table_file: Callable[[str], Any],
    **options: Any,
) -> None:
    """Estimate a query from data, with standard errors and intervals.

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

    query, path = query_and_path(arguments, bool(given))
    data = table_file(path) if path else {k: table_file(v) for k, v in map(given_table, given)}
    with warnings.catch_warnings():
        if form == "text":  # The result shows them itself.
            warnings.simplefilter("ignore", EstimateWarning)
        result = estimate(query, graph, data, differs=differs or None, **options)
    click.echo(
        grid_csv(result.columns) if form == "csv" else result.json() if form == "json" else result
    )

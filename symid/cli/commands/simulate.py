"""`symid simulate`."""

import sys

import click

from symid.api.graph import Graph
from symid.cli.inputs import takes_graph
from symid.errors import OptionError


@click.command()
@takes_graph
@click.argument("query", required=False)
@click.option("--rows", "-n", default=1000, show_default=True, help="How many rows to draw.")
@click.option("--output", "-o", metavar="FILE", help="A .csv or .parquet file for the rows.")
@click.option("--levels", default=2, show_default=True, help="The values of a discrete vertex.")
@click.option("--continuous", metavar="VERTEX", multiple=True, help="A continuous vertex.")
@click.option("--seed", default=0, show_default=True, help="The seed of the rows.")
@click.option("--model-seed", type=int, help="The seed of the model, if not the same.")
def command(
    graph: Graph,
    query: str | None,
    rows: int,
    output: str | None,
    levels: int,
    continuous: tuple[str, ...],
    seed: int,
    model_seed: int | None,
) -> None:
    """Draw data from a random model, with a query's true value.

    Without --output, the rows are printed as CSV, and the true value goes to standard error.

    \b
    Examples:
      symid simulate "X -> M -> Y; X <-> Y" "p(Y=1 | do(X))" --rows 5000 -o data.csv
      symid simulate "Z -> {X Y}; X -> Y" --continuous Z --continuous Y > data.csv
    """
    from symid.estimation import simulate
    from symid.rendering.grid import grid_csv
    from symid.rendering.saving import format_of

    form = format_of(output, {".csv": "csv", ".parquet": "parquet"}) if output else "csv"
    data = simulate(
        graph, rows, seed=seed, levels=levels, continuous=continuous, model_seed=model_seed
    )
    truth = data.truth(query) if query or (graph.exposure and graph.outcome) else None
    try:
        with click.open_file(output or "-", "wb") as file:
            if form == "parquet":
                data.table.write_parquet(file)
            else:
                file.write(f"{grid_csv(dict.fromkeys(data, ()))}\n".encode())
                file.flush()
                data.table.write_csv(file, include_header=False)
    except OSError as error:
        if not output:  # The reader has gone, as `head` does.
            sys.exit(0)
        raise OptionError(f"Cannot write {output}: {error.strerror or error}.") from None
    if truth:
        click.echo(truth, err=not output)

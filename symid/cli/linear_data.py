"""The subcommands of `symid linear` that take data."""

import json
from collections.abc import Callable
from typing import Any

import click

from symid import linear
from symid.api.graph import Graph, write_graph
from symid.cli import ANSWERED, REFUTED, UNDECIDED
from symid.cli.inputs import (
    format_option,
    takes_data,
    takes_graph,
    takes_table_options,
    takes_weights,
)
from symid.cli.latex_options import symbol_option
from symid.cli.linear_formulas import FORMULA_FORMATS, echo_formulas
from symid.errors import OptionError
from symid.rendering.grid import GRID_FORMATS, grid_json

_STATUS = {"identified": ANSWERED, "not identified": REFUTED, "undecided": UNDECIDED}
_LEVEL = click.FloatRange(0, 1, min_open=True, max_open=True)


@click.command()
@takes_data
@click.option(
    "--model",
    type=click.Choice(["acyclic", "high-dimensional", "hidden", "cyclic"]),
    default="acyclic",
    show_default=True,
)
@click.option(
    "--method",
    type=click.Choice(["direct", "ica", "moments", "bang"]),
    help="acyclic: direct or ica. high-dimensional: direct or moments. cyclic: ica or moments.",
)
@click.option("--column", "columns", metavar="NAME", multiple=True, help="Use only these columns.")
@click.option("--require", metavar="EDGES", multiple=True, help="Such as 'A -> B; A -> C'.")
@click.option("--forbid", metavar="EDGES", multiple=True, help="Such as '{B C} -> A'.")
@click.option(
    "--alpha", type=_LEVEL, default=0.01, show_default=True, help="The chance of any false edge."
)
@click.option("--max-parents", type=click.IntRange(1), help="A bound on the in-degree.")
@click.option("--bootstrap", type=click.IntRange(1), metavar="N", help="Resample the rows N times.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Of resampling.")
@click.option("--picture", metavar="FILE", help="Save a picture: .svg, .pdf, .png, .tex or .dot.")
@click.option("--save", metavar="FILE", help="Save the graph, in the format of the file's ending.")
@takes_weights
@format_option("text", "graph", "csv", "json")
def discover(
    data: Any,
    columns: list[str],
    bootstrap: int | None,
    picture: str | None,
    save: str | None,
    form: str,
    **options: Any,
) -> None:
    """Learn a graph and its weights from non-Gaussian DATA.

    \b
    Examples:
      symid linear discover data.csv --picture graph.svg
      symid linear discover data.csv --model cyclic --bootstrap 100
      symid linear discover data.csv --format graph | symid identify - "p(Y | do(X))"
    """
    found = linear.discover(data, columns=columns or None, **options)
    frequencies = found.bootstrap(bootstrap) if bootstrap else None
    if form == "text":
        click.echo(found if frequencies is None else f"{found}\n\n{frequencies}")
    elif form == "json":
        click.echo(json.dumps(_record(found, frequencies), indent=2, ensure_ascii=False))
    else:
        click.echo(
            found.graph if form == "graph" else GRID_FORMATS[form](frequencies or found.columns)
        )
    for caution in found.cautions if form != "text" else ():
        click.echo(f"Warning: {caution}", err=True)
    if save:
        write_graph(found.graph, save)
    if picture:
        found.picture().save(picture)


def _record(found: Any, frequencies: Any) -> dict[str, Any]:
    fields = ("model", "method", "rows", "left_out", "hidden", "gaussian", "doubtful")
    record = {"graph": str(found.graph)} | {field: getattr(found, field) for field in fields}
    record |= {"edges": json.loads(grid_json(found.columns)), "fit": found.fit._asdict()}
    return record | ({"bootstrap": json.loads(grid_json(frequencies))} if frequencies else {})


@click.command()
@takes_graph
@click.argument("data", required=False)
@click.option("--effect", type=(str, str), metavar="CAUSE EFFECT", help="A total effect instead.")
@takes_table_options
@takes_weights
@format_option(*FORMULA_FORMATS, "csv", "json")
@symbol_option
def identify(
    graph: Graph,
    data: str | None,
    effect: tuple[str, str] | None,
    table_file: Callable[[str], Any],
    form: str,
    symbols: dict[str, str],
    **weighting: Any,
) -> None:
    """Each weight as a formula in covariances, or on DATA.

    l[A, B] is the weight of A -> B, and s[A, B] a covariance. Exits with 1 if some weight is not
    identified, and with 3 if that is undecided.

    \b
    Examples:
      symid linear identify "Z -> X -> Y; X <-> Y"
      symid linear identify "Z -> X -> Y; X <-> Y" data.csv --effect Z Y
    """
    if form not in (FORMULA_FORMATS if data is None else GRID_FORMATS):
        raise OptionError(f"The format {form} {'needs' if data is None else 'takes no'} DATA.")
    result = linear.identify(graph)
    if data is None and effect:
        echo_formulas(result.effect_steps(*effect), form, symbols)
    elif data is None:
        echo_formulas(result if form == "text" else result.steps, form, symbols)
    elif result.systems or effect or not result.gaps:
        values = result.estimate(table_file(data), **weighting)
        click.echo(GRID_FORMATS[form]((values.total_effect(*effect) if effect else values).columns))
        if values.left_out:
            click.echo(f"Rows with a missing value, left out: {values.left_out:,}", err=True)
    if not effect:
        for gap in result.gaps if data or form != "text" else ():
            click.echo(gap, err=True)
        raise SystemExit(_STATUS[result.status])


@click.command()
@takes_graph
@takes_data
@click.option("--alpha", type=_LEVEL, default=0.01, show_default=True, help="The test's level.")
@takes_weights
def check(graph: Graph, data: Any, alpha: float, **weighting: Any) -> None:
    """Test whether DATA follow a linear model of the DAG. Exits with 1 if they reject it.

    \b
    Example:
      symid linear check "A -> B -> C" data.csv
    """
    fit = linear.goodness_of_fit(graph, data, **weighting)
    click.echo(f"The data {'reject' if fit.p_value < alpha else 'do not reject'} the graph: {fit}")
    if fit.p_value < alpha:
        raise SystemExit(REFUTED)


COMMANDS = (discover, identify, check)

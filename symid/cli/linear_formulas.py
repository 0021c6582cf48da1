"""The subcommands of `symid linear` that need only a graph."""

import json
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import click

from symid import linear
from symid.api.graph import Graph
from symid.cli import REFUTED
from symid.cli.inputs import format_option, takes_graph
from symid.cli.latex_options import symbol_option
from symid.errors import DataError

FORMULA_FORMATS = ("text", "latex", "python")
_free = click.option(
    "--free",
    is_flag=True,
    help="Take each latent vertex as a multidirected edge whose cumulants are all parameters.",
)
_limit = click.option(
    "--limit", type=click.IntRange(1), default=50, show_default=True, help="The most to list."
)


def echo_formulas(formulas: Any, form: str, symbols: Mapping[str, str]) -> None:
    """Print one expression, a list of equations to 0, or a mapping of definitions."""
    if form != "text":
        click.echo(linear.latex(formulas, symbols) if form == "latex" else linear.python(formulas))
    elif isinstance(formulas, Mapping):
        click.echo("".join(f"{left} = {right}\n" for left, right in formulas.items()), nl=False)
    elif isinstance(formulas, list):
        click.echo("".join(f"{left} = 0\n" for left in formulas), nl=False)
    else:
        click.echo(formulas)


def _echo_some(items: Iterable[object], limit: int) -> int:
    shown = list(islice(items, limit + 1))
    for item in shown[:limit]:
        click.echo(item)
    if len(shown) > limit:
        click.echo(f"There are more than these {limit:,}. Raise --limit to see them.", err=True)
    return len(shown)


@click.command()
@takes_graph
@click.argument("vertices", nargs=-1, required=True)
@_free
@click.option("--factored", is_flag=True, help="A term for each top, not for each trek.")
@format_option(*FORMULA_FORMATS)
@symbol_option
def cumulant(
    graph: Graph,
    vertices: list[str],
    free: bool,
    factored: bool,
    form: str,
    symbols: dict[str, str],
) -> None:
    """The joint cumulant of VERTICES, by the trek rule.

    l[A, B] is the weight of A -> B, and w3[A] the third cumulant of A's error.

    \b
    Example:
      symid linear cumulant "A -> B; A -> C" A B C --format latex
    """
    echo_formulas(linear.cumulant(graph, *vertices, free=free, expand=not factored), form, symbols)


@click.command()
@takes_graph
@click.argument("vertices", nargs=-1, required=True)
@_free
@_limit
def treks(graph: Graph, vertices: list[str], free: bool, limit: int) -> None:
    """The k-treks that end at VERTICES. Exits with 1 if there is none.

    \b
    Example:
      symid linear treks "A -> B -> C; A -> C" B C C
    """
    if not _echo_some(linear.treks(graph, *vertices, free=free), limit):
        click.echo("There is no trek, so the cumulant is 0.")
        raise SystemExit(REFUTED)


@click.command()
@takes_graph
@click.argument("sets", nargs=-1, required=True)
@_free
@format_option(*FORMULA_FORMATS)
@symbol_option
def determinant(graph: Graph, sets: list[str], free: bool, form: str, symbols: Any) -> None:
    """Whether the hyperdeterminant on SETS vanishes.

    Each set is names joined by commas. Exits with 1 if it does not vanish. The formats latex and
    python give the polynomial itself.

    \b
    Example:
      symid linear determinant "{A B} -> M -> {X Y}" A,B X,Y
    """
    from csv import reader

    named = [[s] if s in graph.names else next(reader([s], skipinitialspace=True)) for s in sets]
    result = linear.hyperdeterminant(graph, *named, free=free)
    echo_formulas(result if form == "text" else result.sympy(), form, symbols)
    if not result.vanishes:
        raise SystemExit(REFUTED)


@click.command()
@takes_graph
@click.option("--complete", is_flag=True, help="All minors, of all pairs that a trek joins.")
@click.option(
    "--moments",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help='Test membership instead, of the JSON object {"second": matrix, "third": tensor}.',
)
@format_option(*FORMULA_FORMATS)
@symbol_option
def polytree(graph: Graph, complete: bool, moments: Path | None, form: str, symbols: Any) -> None:
    """The equations of a polytree's moments.

    \b
    Example:
      symid linear polytree "A -> B <- C"
    """
    if moments is None:
        echo_formulas(linear.polytree_equations(graph, complete=complete), form, symbols)
        return
    try:
        given = json.loads(moments.read_bytes())
        second, third = given["second"], given["third"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise DataError(f'{moments} must be a JSON object with "second" and "third".') from None
    click.echo(membership := linear.polytree_membership(graph, second, third))
    if not membership:
        raise SystemExit(REFUTED)


@click.command()
@takes_graph
@click.option(
    "--weight",
    "weights",
    type=(str, str, float),
    multiple=True,
    metavar="FROM TO VALUE",
    help="An edge's weight. Give all of them, or none for symbols.",
)
@_limit
def equivalent(graph: Graph, weights: list[tuple[str, str, float]], limit: int) -> None:
    """The graphs and weights with the same distribution.

    \b
    Example:
      symid linear equivalent "A -> B -> C -> A; D -> A"
    """
    _echo_some(linear.equivalent_graphs(graph, {(a, b): w for a, b, w in weights} or None), limit)


@click.command()
@takes_graph
@_limit
def markov(graph: Graph, limit: int) -> None:
    """The graphs that Gaussian errors could not tell apart.

    \b
    Example:
      symid linear markov "A -> B -> C"
    """
    from symid.linear.display import plain_text

    click.echo(members := linear.markov_class(graph))
    _echo_some((f"  {plain_text(member)}" for member in members), limit)


@click.command()
@takes_graph
@click.option(
    "--order", type=click.IntRange(3, 4), default=3, show_default=True, help="4 if not skewed."
)
@format_option(*FORMULA_FORMATS)
@symbol_option
def cycle_weights(graph: Graph, order: int, form: str, symbols: dict[str, str]) -> None:
    """The weights on each cycle, as formulas in the moments.

    \b
    Example:
      symid linear cycle-weights "A -> B -> C -> A" --format latex
    """
    cycles = linear.cycle_weights(graph, order)
    if form == "text":
        click.echo("\n".join(map(str, cycles)))
        return
    echo_formulas({k: v for cycle in cycles for k, v in cycle.definitions.items()}, form, symbols)
    for cycle in cycles:
        if cycle.given:
            click.echo(cycle.heading + ".", err=True)


COMMANDS = (cumulant, treks, determinant, polytree, equivalent, markov, cycle_weights)

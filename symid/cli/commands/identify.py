"""`symid identify`."""

from typing import Any

import click

from symid.api.formula import Formula
from symid.api.graph import Graph
from symid.api.identification import alternatives, identify
from symid.cli.inputs import format_option, takes_graph
from symid.cli.latex_options import takes_latex_options
from symid.cli.sources import takes_sources
from symid.names import listed


@click.command("identify")
@takes_graph
@click.argument("query", required=False)
@format_option("text", "latex", "python", "json")
@click.option("--all", "every", is_flag=True, help="List the other formulas too, shortest first.")
@takes_sources
@takes_latex_options
def command(
    graph: Graph, query: str | None, form: str, every: bool, latex: dict[str, Any], **sources: Any
) -> None:
    """Print the formula that identifies a query.

    GRAPH is a file, or the graph's text. QUERY may be left out if the graph marks an exposure and
    an outcome.

    \b
    Examples:
      symid identify "X -> M -> Y; X <-> Y" "p(Y | do(X))"
      symid identify study.dagitty --format latex --lhs
      symid identify "X -> M -> Y; X -> Y" "NDE(X -> Y | M)"
      symid identify "Z -> {X Y}; X -> Y; X <-> Y" "p*(Y | do(X))" --differs Z
      symid identify study.dagitty "E[Y | do(X)]" --format python > effect.py
    """
    if not every:
        click.echo(_written(identify(query, graph, **sources), form, latex))
        return
    if form == "python":
        raise click.UsageError("A module holds one formula. Leave out --all.")
    formulas = alternatives(query, graph, **sources)
    if form == "text":
        click.echo(formulas)
    elif form == "json":
        click.echo("[" + ",\n".join(formula.json() for formula in formulas) + "]")
    else:
        for formula in formulas:
            click.echo(f"% needs {listed(formula.variables, 50)}\n{formula.latex(**latex)}")


def _written(formula: Formula, form: str, latex: dict[str, Any]) -> str:
    if form == "latex":
        return formula.latex(**latex)
    if form == "python":
        return formula.python().rstrip()
    return formula.json() if form == "json" else repr(formula)

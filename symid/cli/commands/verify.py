"""`symid verify`."""

import sys
from typing import Any

import click

from symid.api.graph import Graph
from symid.cli import REFUTED
from symid.cli.inputs import takes_graph
from symid.cli.sources import takes_sources


@click.command()
@takes_graph
@click.argument("texts", nargs=-1, required=True, metavar="[QUERY] FORMULA")
@takes_sources
@click.option("--seed", type=int, default=0, show_default=True, help="Chooses the random models.")
def command(graph: Graph, texts: tuple[str, ...], **options: Any) -> None:
    """Check a formula against a query, in exact arithmetic.

    FORMULA is text, or - for standard input. Without QUERY, the effect is that of the graph's
    marked exposure on its outcome. The exit status is 1 if the formula does not hold.

    \b
    Examples:
      symid verify "Z -> {X Y}; X -> Y" "p(Y | do(X))" "sum_z P(y | x, z) P(z)"
      symid verify study.dagitty "p(Y | do(X))" - < draft.txt
    """
    from symid.api.verification import verify

    if len(texts) > 2:
        raise click.UsageError("Give one QUERY and one FORMULA, each in quotes.")
    formula = sys.stdin.buffer.read().decode(errors="replace") if texts[-1] == "-" else texts[-1]
    result = verify(formula, texts[0] if texts[1:] else None, graph, **options)
    click.echo(result)
    if not result:
        click.get_current_context().exit(REFUTED)

"""`symid fix`."""

import click

from symid.api.fixing import fixing
from symid.api.graph import Graph
from symid.cli.inputs import takes_graph
from symid.names import quoted


@click.command("fix")
@takes_graph
@click.argument("vertices", nargs=-1)
def command(graph: Graph, vertices: tuple[str, ...]) -> None:
    """Fix vertices in turn, showing each graph and kernel.

    \b
    Example:
      symid fix "X -> M -> Y; X <-> Y" M X
    """
    step = fixing(graph)
    click.echo(step)
    for vertex in vertices:
        step = step.fix(vertex)
        click.echo(f"\nAfter fixing {quoted(vertex)}:\n{step}")

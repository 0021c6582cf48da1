"""`symid instruments`."""

import click

from symid.api.graph import Graph
from symid.cli.inputs import takes_graph
from symid.cli.listing import print_listing, takes_listing


@click.command()
@takes_graph
@takes_listing
def command(
    graph: Graph, query: str | None, exclude: tuple[str, ...], most: int, form: str
) -> None:
    """List the instruments, each with its conditions.

    Without QUERY, the effect is that of the graph's marked exposure on its outcome. An instrument
    gives bounds, or an effect under a further assumption such as linearity.

    \b
    Examples:
      symid instruments "Z -> X -> Y; X <-> Y" "p(Y | do(X))"
      symid instruments study.dagitty --format json
    """
    from symid.api.criteria import instruments

    print_listing(instruments(query, graph, exclude=exclude), most, form, "")

"""`symid front-door`."""

from typing import Any

import click

from symid.api.graph import Graph
from symid.cli.inputs import takes_graph
from symid.cli.listing import include_option, print_listing, takes_listing


@click.command("front-door")
@takes_graph
@takes_listing
@include_option
def command(graph: Graph, query: str | None, most: int, form: str, **options: Any) -> None:
    """List the minimal front-door sets.

    Without QUERY, the effect is that of the graph's marked exposure on its outcome.

    \b
    Examples:
      symid front-door "X -> M -> Y; X <-> Y" "p(Y | do(X))"
      symid front-door study.dagitty --exclude tar
    """
    from symid.api.criteria import front_door_sets

    advice = "`symid identify` may still find a formula."
    print_listing(front_door_sets(query, graph, **options), most, form, advice)

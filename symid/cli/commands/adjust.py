"""`symid adjust`."""

import json
from typing import Any

import click

from symid.api.graph import Graph
from symid.cli import REFUTED
from symid.cli.inputs import takes_graph
from symid.cli.listing import include_option, print_listing, takes_listing


@click.command()
@takes_graph
@takes_listing
@include_option
@click.option("--adjusted", is_flag=True, help="Include the variables marked [adjusted].")
@click.option("--optimal", is_flag=True, help="Give the set of least variance.")
@click.option("--roles", is_flag=True, help="Say which variables must, may and must not be used.")
@click.option(
    "--check",
    metavar="NAME",
    multiple=True,
    help="Check the set of these variables. Repeat for more; '' for the empty set.",
)
@click.option(
    "--external",
    is_flag=True,
    help="Under selection: the covariates' distribution is known for the whole population.",
)
def command(
    graph: Graph,
    query: str | None,
    most: int,
    form: str,
    optimal: bool,
    roles: bool,
    check: tuple[str, ...],
    **options: Any,
) -> None:
    """List or check adjustment sets, or find the optimal one.

    Without QUERY, the effect is that of the graph's marked exposure on its outcome.

    \b
    Examples:
      symid adjust "X <- A -> B -> Y; X -> Y" "p(Y | do(X))"
      symid adjust study.dagitty --optimal --exclude income
      symid adjust study.dagitty --check age --check sex
      symid adjust study.dagitty --check '' --adjusted
    """
    from symid.api import criteria

    if optimal + roles + bool(check) > 1 or (check and options["exclude"]):
        raise click.UsageError(
            "Use one of --optimal, --roles and --check, which takes no --exclude."
        )
    answer: object
    record: dict[str, object]
    if check:
        names = [*filter(None, check), *options["include"], *graph.adjusted * options["adjusted"]]
        answer = criteria.check_adjustment(query, graph, names, external=options["external"])
        record = {"valid": bool(answer), **vars(answer)}
    elif optimal and (best := criteria.optimal_adjustment_set(query, graph, **options)) is not None:
        answer, record = best, {"variables": best, "is_optimal": best.is_optimal}
    elif roles and (parts := criteria.adjustment_roles(query, graph, **options)):
        answer, record = parts, parts._asdict()
    else:
        advice = "--check says why a set fails, and `symid identify` may still find a formula."
        with_census: dict[str, Any] = options | {"external": True}
        if graph.selected and criteria.adjustment_sets(query, graph, **with_census):
            advice += "\nIf the covariates are known without selection, add --external."
        print_listing(criteria.adjustment_sets(query, graph, **options), most, form, advice)
        return
    click.echo(repr(answer) if form == "text" else json.dumps(record, ensure_ascii=False))
    if check and not answer:
        click.get_current_context().exit(REFUTED)

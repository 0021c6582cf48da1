"""`symid report`."""

import re
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from symid.api.graph import Graph
from symid.cli import ANSWERED, REFUTED, UNDECIDED
from symid.cli.commands import estimate
from symid.cli.inputs import takes_graph, takes_table_options
from symid.cli.latex_options import takes_latex_options
from symid.cli.sources import takes_sources

_STATUSES = {"identified": ANSWERED, "not identified": REFUTED, "undecided": UNDECIDED}


@click.command()
@takes_graph
@click.argument("query", required=False)
@click.argument("path", required=False, metavar="[DATA]")
@click.option("-o", "--output", metavar="FILE", help="Write here. Its ending gives the format.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["html", "latex", "text"]),
    help="The format, if not HTML or that of the file.",
)
@click.option("--title", help="The document's title.")
@takes_sources
@takes_table_options
@takes_latex_options
def command(
    graph: Graph,
    query: str | None,
    path: str | None,
    output: str | None,
    form: str | None,
    given: tuple[str, ...] | None,
    table_file: Callable[[str], Any],
    **options: Any,
) -> None:
    """Write a whole analysis as one HTML page or LaTeX document.

    It holds the graph, the query, the formula, its assumptions and derivation and, given DATA, the
    estimates. A query that is not identified gets a counterexample instead, and exit status 1.
    With several sources, name each one's table: --given "p*(Z)=census.csv".

    \b
    Examples:
      symid report "X -> M -> Y; X <-> Y" "p(Y | do(X))" -o report.html
      symid report study.dagitty "E[Y | do(X=1)] - E[Y | do(X=0)]" data.csv -o report.tex
    """
    from symid.rendering.saving import format_of, write_file
    from symid.reporting.front import ENDINGS, report

    form = form or (format_of(output, ENDINGS) if output else "html")
    if query and path is None and re.fullmatch(r"-|.*\.\w+", query):
        query, path = None, query  # the graph's marks give the query
    files = dict(re.split(r"(?<=\))\s*=\s*|$", source, maxsplit=1) for source in given or ())
    if path and any(files.values()):
        raise click.UsageError("With --given, each table follows its distribution: drop DATA.")
    tables = {source: table_file(file) for source, file in files.items() if file}
    data = table_file(path) if path else tables or None
    context = click.get_current_context()
    chosen = {
        name: value
        for name, value in options.items()
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }
    result = report(query, graph, data, given=list(files) or None, **chosen)
    content = getattr(result, form)()
    if output:
        write_file(output, content)
    else:
        click.echo(content.encode(), nl=False)  # both formats promise UTF-8
    if result.status != "identified":
        click.echo(f"The query is {result.status}. The report says why.", err=True)
    context.exit(_STATUSES[result.status])


# Every option of an estimator is `symid estimate`'s own.
_OWN = {parameter.name for parameter in command.params}
command.params += [
    option
    for option in estimate.command.params
    if isinstance(option, click.Option) and option.name not in _OWN
]

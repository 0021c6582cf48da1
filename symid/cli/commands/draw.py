"""`symid draw`."""

import sys
from typing import Any

import click

from symid.api.graph import Graph
from symid.cli.inputs import takes_graph
from symid.cli.latex_options import symbol_option
from symid.errors import OptionError


@click.command()
@takes_graph
@click.option("-o", "--output", metavar="FILE", help="Write here. Its ending gives the format.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["svg", "pdf", "png", "tikz", "dot"]),
    help="The format, if not SVG or that of the file.",
)
@click.option("--highlight", metavar="NAME", multiple=True, help="Colour this vertex.")
@click.option("--districts", is_flag=True, help="Colour each district of two or more vertices.")
@click.option("--hedge", metavar="QUERY", help="Colour the hedge that blocks this query.")
@click.option("--fix", "fixing", metavar="NAME", multiple=True, help="Add a panel that fixes this.")
@symbol_option
def command(graph: Graph, output: str | None, form: str | None, **options: Any) -> None:
    """Draw a graph as SVG, PDF, PNG, TikZ or DOT.

    \b
    Examples:
      symid draw study.dagitty -o study.pdf
      symid draw "X -> M -> Y; X <-> Y" --districts --format tikz
      symid draw "X -> M -> Y; X <-> Y" --fix M --fix Y -o steps.svg
      symid draw "X -> Y; X <-> Y" --hedge "p(Y | do(X))" -o hedge.svg
    """
    from symid.api.drawing import ENDINGS, draw
    from symid.rendering.saving import format_of, write_file

    form = form or (format_of(output, ENDINGS) if output else "svg")
    content = getattr(draw(graph, **options), form)()
    if output:
        write_file(output, content)
    elif isinstance(content, bytes) and sys.stdout.isatty():
        raise OptionError(f"A terminal cannot show {form.upper()}. Add -o picture.{form}.")
    else:
        click.echo(content, nl=False)

"""The options of LaTeX output, which several subcommands share."""

from functools import wraps
from typing import Any

import click

from symid.cli.inputs import Command


def _symbols(context: click.Context, option: click.Parameter, pairs: list[str]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("Write NAME=LATEX, such as 'age=A_0'.")
    return {name.strip(): latex.strip() for name, latex in (pair.split("=", 1) for pair in pairs)}


symbol_option = click.option(
    "--symbol",
    "symbols",
    metavar="NAME=LATEX",
    multiple=True,
    callback=_symbols,
    help="LaTeX: your own symbol for a name.",
)

# The defaults are `LatexStyle`'s own, which a command that prints plain text need not load.
_OPTIONS = {
    "probability": click.option(
        "--probability", type=click.Choice(["p", "P", "Pr"]), help="LaTeX: the sign of probability."
    ),
    "lowercase": click.option(
        "--lowercase", is_flag=True, help="LaTeX: values in lower case, as in p(y | x)."
    ),
    "integrals": click.option("--integrals", is_flag=True, help="LaTeX: integrals for all sums."),
    "integrate": click.option(
        "--integrate", metavar="NAME", multiple=True, help="LaTeX: an integral over this variable."
    ),
    "notation": click.option(
        "--notation",
        type=click.Choice(["do", "potential"]),
        help="LaTeX: p(Y | do(X)), or the potential outcome p(Y(X)).",
    ),
    "symbols": symbol_option,
    "lhs": click.option("--lhs", is_flag=True, help="LaTeX: begin with the query and '='."),
    "width": click.option(
        "--width", type=float, metavar="EM", help="LaTeX: the longest line; inf never breaks one."
    ),
}


def takes_latex_options(command: Command) -> Command:
    """Add the options of `LatexStyle`. The command receives `latex`, a dict of those given."""

    @wraps(command)
    def with_latex(**others: Any) -> Any:
        given = {name: others.pop(name) for name in _OPTIONS}
        continuous = given.pop("integrate")
        given["integrals"] = given["integrals"] or continuous
        latex = {name: value for name, value in given.items() if value or type(value) is float}
        return command(latex=latex, **others)

    decorated: Command = with_latex
    for option in reversed(_OPTIONS.values()):
        decorated = option(decorated)
    return decorated

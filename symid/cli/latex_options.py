"""The options of LaTeX output, which several subcommands share."""

from functools import wraps
from typing import Any

import click

from symid.cli.inputs import Command
from symid.errors import OptionError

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
    "symbols": click.option(
        "--symbol", "symbols", metavar="NAME=LATEX", multiple=True, help="LaTeX: your own symbol."
    ),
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
        given["symbols"] = dict(map(_name_and_symbol, given["symbols"]))
        latex = {name: value for name, value in given.items() if value or type(value) is float}
        return command(latex=latex, **others)

    decorated: Command = with_latex
    for option in reversed(_OPTIONS.values()):
        decorated = option(decorated)
    return decorated


def _name_and_symbol(pair: str) -> tuple[str, str]:
    name, equals, symbol = pair.partition("=")
    if not equals:
        raise OptionError(f"--symbol cannot be {pair!r}. Write NAME=LATEX, such as 'age=A_0'.")
    return name.strip(), symbol.strip()

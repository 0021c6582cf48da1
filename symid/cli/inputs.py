"""The arguments and options that subcommands share."""

import os
import re
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from symid.api.graph import Graph, read_graph

Command = Callable[..., Any]


def load_graph(argument: str) -> Graph:
    """Return the graph that an argument holds: a file's name, `-` for stdin, or the text itself."""
    if argument == "-":
        return Graph(sys.stdin.read())
    is_file = os.path.exists(argument)  # noqa: PTH110 - pathlib raises on text too long for a path
    if is_file or re.fullmatch(r"[^<>;{\[\n]*[./\\][^<>;{\[\n]*", argument):
        return read_graph(argument)
    return Graph(argument)


def takes_graph(command: Command) -> Command:
    """Add the GRAPH argument. The command receives `graph`, a `Graph`."""

    @click.argument("graph")
    @wraps(command)
    def with_graph(graph: str, **others: Any) -> Any:
        return command(graph=load_graph(graph), **others)

    return with_graph


def takes_data(command: Command) -> Command:
    """Add the DATA argument and the options of reading it. The command receives `data`."""

    @click.argument("data")
    @wraps(command)
    def with_data(data: str, **others: Any) -> Any:
        from symid.tables.files import TableFile

        return command(data=TableFile(data), **others)

    return with_data


def takes_weights(command: Command) -> Command:
    """Add the options that the command receives as `weights` and `weight_type`."""
    command = click.option(
        "--weight-type",
        type=click.Choice(["frequency", "sampling"]),
        help="What the weights are. Fractional ones give no standard errors without it.",
    )(command)
    return click.option("--weights", metavar="COLUMN", help="A column of counts.")(command)


def format_option(*formats: str) -> Callable[[Command], Command]:
    """Return the `--format` option, received as `form`. The first format is the default."""
    return click.option(
        "--format", "form", type=click.Choice(formats), default=formats[0], show_default=True
    )

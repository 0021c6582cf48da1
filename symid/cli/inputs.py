"""The arguments and options that subcommands share."""

import os
import sys
from collections.abc import Callable
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, cast

import click

from symid.api.graph import Graph, is_file_name, read_graph
from symid.parsing.detection import FORMATS, parse_any_graph

if TYPE_CHECKING:
    from io import BufferedIOBase

    from symid.tables.options import TableFile

Command = Callable[..., Any]
_TABLE_OPTIONS: dict[str, dict[str, Any]] = {
    "encoding": {"metavar": "NAME", "help": "The table's text encoding, if not UTF-8."},
    "separator": {"metavar": "SIGN", "help": "What separates cells: ',', ';', tab, ..."},
    "decimal": {"type": click.Choice([".", ","]), "help": "The decimal mark."},
    "sheet": {"metavar": "NAME", "help": "The sheet of a workbook, by name or number."},
    "missing": {
        "metavar": "VALUE",
        "multiple": True,
        "help": "A further code for a missing value.",
    },
    "labels": {"metavar": "COLUMN", "multiple": True, "help": "A column to keep as labels."},
}


def load_graph(argument: str, format: str | None = None, encoding: str = "utf-8") -> Graph:
    """Return the graph that an argument holds: a file's name, `-` for stdin, or the text itself."""
    if argument == "-":
        stdin = cast("BufferedIOBase", sys.stdin.buffer)
        return read_graph(stdin, format=format, encoding=encoding)
    exists = os.path.exists(argument)  # noqa: PTH110 - pathlib raises on text too long for a path
    signs = set(argument)
    meant_as_path = signs & set("./\\") and not signs & set("<>;{[\n") and "--" not in argument
    if exists or meant_as_path or is_file_name(argument):
        return read_graph(argument, format=format, encoding=encoding)
    return Graph(parse_any_graph(argument, format))


def takes_graph(command: Command) -> Command:
    """Add the GRAPH argument and the options of reading it. The command receives `graph`."""

    @click.argument("graph")
    @click.option(
        "--graph-format",
        type=click.Choice(FORMATS),
        metavar="NAME",
        help=f"One of {', '.join(FORMATS)}. By default, the text tells.",
    )
    @click.option(
        "--graph-encoding",
        default="utf-8",
        metavar="NAME",
        help="The graph file's text encoding, if not UTF-8.",
    )
    @wraps(command)
    def with_graph(graph: str, graph_format: str | None, graph_encoding: str, **others: Any) -> Any:
        return command(graph=load_graph(graph, graph_format, graph_encoding), **others)

    return with_graph


def takes_table_options(command: Command) -> Command:
    """Add the options of reading tables. The command receives `table_file`, to call on a path."""

    @wraps(command)
    def with_options(**others: Any) -> Any:
        options = {name: others.pop(name) for name in _TABLE_OPTIONS}
        return command(table_file=partial(_table_file, **options), **others)

    decorated: Command = with_options
    for name, settings in reversed(_TABLE_OPTIONS.items()):
        decorated = click.option(f"--{name}", **settings)(decorated)
    return decorated


def takes_data(command: Command) -> Command:
    """Add the DATA argument and the options of reading it. The command receives `data`."""

    @click.argument("data")
    @takes_table_options
    @wraps(command)
    def with_data(data: str, table_file: Callable[[str], "TableFile"], **others: Any) -> Any:
        return command(data=table_file(data), **others)

    return with_data


def _table_file(path: str, **options: Any) -> "TableFile":
    from symid.tables.options import TableFile

    return TableFile(_spooled_stdin() if path == "-" else path, **options)


def _spooled_stdin() -> str:
    """Return a temporary copy of standard input, since a table is read more than once."""
    import shutil
    import tempfile
    from pathlib import Path

    folder = click.get_current_context().with_resource(tempfile.TemporaryDirectory())
    with Path(folder, "stdin").open("wb") as copy:
        shutil.copyfileobj(sys.stdin.buffer, copy)
    return copy.name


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

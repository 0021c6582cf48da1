"""The arguments `[QUERY] DATA`, and `--given DISTRIBUTION=FILE` in place of DATA."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from symid.cli.inputs import Command, takes_table_options
from symid.errors import OptionError


def takes_query_and_tables(command: Command) -> Command:
    """Add the arguments and the options of reading. The command receives `query` and `data`."""

    @click.argument("arguments", nargs=-1, metavar="[QUERY] DATA")
    @click.option(
        "--given",
        metavar="DISTRIBUTION=FILE",
        multiple=True,
        help="A distribution at hand and its table, in place of DATA. Repeat for more.",
    )
    @takes_table_options
    @wraps(command)
    def with_tables(
        arguments: tuple[str, ...],
        given: tuple[str, ...],
        table_file: Callable[[str], Any],
        **others: Any,
    ) -> Any:
        query, path = _query_and_path(arguments, bool(given))
        data = table_file(path) if path else {k: table_file(v) for k, v in map(_source, given)}
        return command(query=query, data=data, **others)

    return with_tables


def _query_and_path(arguments: tuple[str, ...], has_sources: bool) -> tuple[str | None, str | None]:
    """Return the query and the file of data, each None where it is left out."""
    if has_sources:
        if len(arguments) > 1:
            raise click.UsageError("With --given, each table follows its distribution: drop DATA.")
        return (arguments[0] if arguments else None), None
    if len(arguments) > 2:
        raise click.UsageError("Expected GRAPH [QUERY] DATA. Put the graph and query in quotes.")
    if not arguments or re.fullmatch(r"\s*[A-Za-z]{1,3}\*?\s*[(\[].*[)\]]\s*", arguments[-1]):
        raise click.UsageError("Missing argument 'DATA', which comes last: GRAPH [QUERY] DATA.")
    return (arguments[0] if len(arguments) == 2 else None), arguments[-1]


def _source(option: str) -> tuple[str, str]:
    """Return the distribution and the file that one `--given` names."""
    if not (parts := re.fullmatch(r"(.*?\))\s*=\s*(.+)", option)):
        raise OptionError(f"--given {option!r} names no file. Write 'p(X, Y | do(Z))=trial.csv'.")
    return parts[1], parts[2]

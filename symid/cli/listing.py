"""What the subcommands that list sets share."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

import click

from symid.cli import REFUTED
from symid.cli.inputs import Command, format_option

include_option = click.option(
    "--include", metavar="NAME", multiple=True, help="A variable that must be used. Repeatable."
)


def takes_listing(command: Command) -> Command:
    """Add QUERY and the options that the command receives as `exclude`, `most` and `form`."""
    for decorator in (
        format_option("text", "json"),
        click.option(
            "--most",
            type=click.IntRange(min=1),
            default=100,
            show_default=True,
            help="How many to list.",
        ),
        click.option(
            "--exclude",
            metavar="NAME",
            multiple=True,
            help="A variable that must not be used. Repeatable.",
        ),
        click.argument("query", required=False),
    ):
        command = decorator(command)
    return command


def print_listing(entries: Iterator[Any], most: int, form: str, advice: str) -> None:
    """Print up to `most` entries. If there is none, say so with `advice` and exit with 1."""
    shown = []
    for entry in islice(entries, most):
        shown.append(entry._asdict() if hasattr(entry, "_asdict") else entry)
        if form == "text":
            click.echo(str(entry))
    if form == "json":
        click.echo(json.dumps(shown, ensure_ascii=False))
    if not shown:
        click.echo(f"{entries!r}\n{advice}".rstrip(), err=True)
        click.get_current_context().exit(REFUTED)
    if next(entries, None) is not None:
        click.echo("There are more. Raise --most to see them.", err=True)

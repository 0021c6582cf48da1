"""The arguments `[QUERY] DATA`, and `--given DISTRIBUTION=FILE` in place of DATA."""

import re

import click

from symid.errors import OptionError


def query_and_path(arguments: tuple[str, ...], has_sources: bool) -> tuple[str | None, str | None]:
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


def given_table(option: str) -> tuple[str, str]:
    """Return the distribution and the file that one `--given` names."""
    if not (parts := re.fullmatch(r"(.*?\))\s*=\s*(.+)", option)):
        raise OptionError(f"--given {option!r} names no file. Write 'p(X, Y | do(Z))=trial.csv'.")
    return parts[1], parts[2]

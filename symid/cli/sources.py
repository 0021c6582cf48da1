"""The options that say which distributions are given."""

from functools import wraps
from typing import Any

import click

from symid.cli.inputs import Command


def differing(values: tuple[str, ...]) -> list[str] | None:
    """Return the names that `--differs` lists, or None if it is absent. '' lists none."""
    return [value for value in values if value] if values else None


differs_option = click.option(
    "--differs",
    metavar="NAME",
    multiple=True,
    help="A variable whose mechanism differs between p and p*. Repeat for more; '' for none.",
)


def takes_sources(command: Command) -> Command:
    """Add `--given` and `--differs`. The command receives both, as None when they are absent."""

    @click.option(
        "--given",
        metavar="DISTRIBUTION",
        multiple=True,
        help="A distribution at hand, such as 'p(Y, Z | do(X))'. Repeat for more.",
    )
    @differs_option
    @wraps(command)
    def with_sources(given: tuple[str, ...], differs: tuple[str, ...], **others: Any) -> Any:
        return command(given=given or None, differs=differing(differs), **others)

    return with_sources

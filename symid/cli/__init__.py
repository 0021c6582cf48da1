"""The command line. Each subcommand is a module of `commands`, imported only when it runs."""

import sys
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

import click

import symid
from symid.errors import SymidError, SymidWarning, Undecided, suggestion

ANSWERED, REFUTED, BAD_INPUT, UNDECIDED = range(4)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        folder = Path(__file__).parent / "commands"
        return sorted(file.stem.replace("_", "-") for file in folder.glob("[a-z]*.py"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in (known := self.list_commands(ctx)):
            if ctx.resilient_parsing:
                return None
            ctx.fail(f"There is no command {cmd_name!r}. {suggestion(cmd_name, known, 'commands')}")
        module = import_module(f"symid.cli.commands.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("always", SymidWarning)
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except SymidError as error:
                status = _status(error)
                click.echo(f"Error: {error}" if status == BAD_INPUT else error, err=True)
                ctx.exit(status)


def _status(error: SymidError) -> int:
    if isinstance(error, Undecided):
        return UNDECIDED
    return REFUTED if isinstance(error, symid.NotIdentified) else BAD_INPUT


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(symid.__version__, prog_name="symid")
def main() -> None:
    """From a causal graph and a query to a formula, and on to numbers.

    \b
    Examples:
      symid identify "X -> M -> Y; X <-> Y" "p(Y | do(X))"
      symid estimate study.dagitty "E[Y | do(X=1)] - E[Y | do(X=0)]" data.csv

    Exit status: 0 for an answer, 1 for "not identified" or "does not hold", 2 for bad input,
    3 for "undecided".
    """

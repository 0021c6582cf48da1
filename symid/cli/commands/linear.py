"""`symid linear`: linear models with non-Gaussian errors."""

import click

from symid.cli import linear_data, linear_formulas


@click.group()
def command() -> None:
    """Linear models: cumulants, weights and discovery.

    \b
    Examples:
      symid linear discover data.csv --model hidden
      symid linear identify "Z -> X -> Y; X <-> Y" data.csv
      symid linear cumulant "A -> B; A -> C" A B C
    """


for subcommand in (*linear_data.COMMANDS, *linear_formulas.COMMANDS):
    command.add_command(subcommand)

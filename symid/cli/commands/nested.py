"""`symid nested`."""

import json
from typing import TYPE_CHECKING, Any

import click

from symid import nested
from symid.api.graph import Graph
from symid.cli import REFUTED
from symid.cli.inputs import (
    Command,
    format_option,
    load_graph,
    takes_data,
    takes_graph,
    takes_weights,
)
from symid.cli.latex_options import takes_latex_options
from symid.errors import OptionError

if TYPE_CHECKING:
    from symid.tables.options import TableFile


def _levels(context: click.Context, option: click.Parameter, pairs: list[str]) -> dict[str, int]:
    levels = {}
    for pair in pairs:
        name, _, number = pair.rpartition("=")
        if not number.strip().isdecimal():
            raise click.BadParameter("Write a number for all variables, or NAME=NUMBER for one.")
        levels[name.strip()] = int(number)
    return levels


def _by_name(graph: Graph, levels: dict[str, int]) -> dict[str, int]:
    return dict.fromkeys(graph.vertices, levels.pop("", 2)) | levels


_levels_option = click.option(
    "--levels",
    metavar="[NAME=]NUMBER",
    multiple=True,
    callback=_levels,
    help="The number of levels of all variables, or of one. The default is 2.",
)


def _takes_counts(command: Command) -> Command:
    """Add DATA, and the options that every job on a table passes on."""
    categorical = click.option(
        "--categorical",
        metavar="COLUMN",
        multiple=True,
        help="A column of fractions that are labels.",
    )
    return takes_data(takes_weights(categorical(command)))


def _echo_json(record: Any) -> None:
    # NaN is not JSON.
    plain = json.loads(json.dumps(record, default=str), parse_constant=lambda _: None)
    click.echo(json.dumps(plain, indent=2, ensure_ascii=False))


@click.group()
def command() -> None:
    """Nested Markov models: constraints, fits and search.

    \b
    Examples:
      symid nested constraints "A -> B -> C -> D; B <-> D"
      symid nested fit "X -> E -> M; X -> Y; E <-> Y" wisconsin.csv --weights count
      symid nested search wisconsin.csv --weights count
    """


@command.command()
@takes_graph
@_levels_option
@click.option(
    "--partition", metavar="NAME", multiple=True, help="List just the heads that partition these."
)
@format_option("text", "json")
def structure(graph: Graph, levels: dict[str, int], partition: tuple[str, ...], form: str) -> None:
    """List intrinsic sets, heads, tails and the dimension.

    \b
    Example:
      symid nested structure "Z -> X -> Y; X <-> Y" --levels Z=3
    """
    sets = nested.partition(graph, partition) if partition else nested.intrinsic_sets(graph)
    dimension = nested.dimension(graph, _by_name(graph, levels))
    if form == "json":
        _echo_json({"intrinsic_sets": [s._asdict() for s in sets], "dimension": dimension})
    else:
        click.echo("\n".join([*map(str, sets), *[f"dimension {dimension}"] * (not partition)]))


@command.command()
@takes_graph
def reachable(graph: Graph) -> None:
    """List the sets that fixing reaches, largest first.

    \b
    Example:
      symid nested reachable "X -> M -> Y; X <-> Y"
    """
    from symid.names import quoted

    for vertices in nested.reachable_sets(graph):
        click.echo("{" + ", ".join(map(quoted, vertices)) + "}")


@command.command()
@takes_graph
@click.argument("vertices", nargs=-1)
@click.option(
    "--by", type=click.Choice(["districts", "heads"]), default="districts", show_default=True
)
@format_option("text", "latex")
@takes_latex_options
def factorize(
    graph: Graph, vertices: tuple[str, ...], by: str, form: str, latex: dict[str, Any]
) -> None:
    """Factorize the joint, or the kernel of reachable VERTICES.

    \b
    Example:
      symid nested factorize "A -> C <-> D <- B; A <-> D; B <-> C" --by heads
    """
    result = nested.factorization(graph, vertices or None, by=by)
    click.echo(result.latex(**latex) if form == "latex" else result)


@command.command()
@takes_graph
@click.option(
    "--inequalities", is_flag=True, help="List instrumental and CHSH inequalities instead."
)
@format_option("text", "latex")
@takes_latex_options
def constraints(graph: Graph, inequalities: bool, form: str, latex: dict[str, Any]) -> None:
    """List the independences and Verma constraints.

    \b
    Examples:
      symid nested constraints "A -> B -> C -> D; B <-> D"
      symid nested constraints "Z -> X -> Y; X <-> Y" --inequalities --format latex
    """
    found = nested.inequalities(graph) if inequalities else nested.constraints(graph)
    if found and form == "latex":
        click.echo("\n".join(rf"\[{statement.latex(**latex)}\]" for statement in found))
    else:
        click.echo(repr(found), err=form == "latex")


@command.command()
@takes_graph
@_takes_counts
@click.option(
    "--inequalities", is_flag=True, help="Test instrumental and CHSH inequalities instead."
)
@click.option(
    "--alpha",
    type=click.FloatRange(0, 1),
    default=0.05,
    show_default=True,
    help="Exit with 1 if an adjusted p-value is below this.",
)
@format_option("text", "csv", "json")
def check(graph: Graph, inequalities: bool, alpha: float, form: str, **options: Any) -> None:
    """Test each constraint on data, with adjusted p-values.

    \b
    Examples:
      symid nested check "X -> E -> M -> Y; E <-> Y" wisconsin.csv --weights count
      symid nested check "Z -> X -> Y; X <-> Y" trial.csv --inequalities
    """
    from symid.rendering.grid import GRID_FORMATS

    test = nested.check_inequalities if inequalities else nested.check_constraints
    result = test(graph, **options)
    click.echo(repr(result) if form == "text" else GRID_FORMATS[form](result.columns))
    if result.p_value < alpha:
        raise SystemExit(REFUTED)


@command.command()
@takes_graph
@click.argument("cell", nargs=-1, metavar="[NAME=LEVEL]...")
@_levels_option
@format_option("text", "latex")
def parameters(graph: Graph, cell: tuple[str, ...], levels: dict[str, int], form: str) -> None:
    """List the Moebius parameters, or a cell's polynomial.

    \b
    Example:
      symid nested parameters "A <-> B <-> C" A=0 B=1 C=0
    """
    model = nested.Parameterization(graph, _by_name(graph, levels))
    pairs = [pair.rpartition("=") for pair in cell]
    if not all(name and level.isdecimal() for name, _, level in pairs):
        raise OptionError("Write a cell as NAME=LEVEL for each variable, such as X=0 Y=1.")
    chosen = {name: int(level) for name, _, level in pairs}
    from sympy import latex

    for expr in [model.probability(chosen)] if cell else model.symbols:
        click.echo(latex(expr) if form == "latex" else str(expr))


@command.command()
@takes_graph
@_takes_counts
@click.option("--query", help="Answer this identified query under the fit.")
@click.option("--parameters", is_flag=True, help="Show the parameters, with standard errors.")
@click.option("--distribution", is_flag=True, help="Show each cell's observed and fitted count.")
@click.option("--level", default=0.95, show_default=True, help="The level of the intervals.")
@click.option("--bootstrap", metavar="N", default=0, help="Simulate the p-value with N tables.")
@click.option("--seed", default=0, show_default=True, help="The seed of the bootstrap.")
@format_option("text", "csv", "json")
def fit(
    graph: Graph,
    query: str | None,
    parameters: bool,
    distribution: bool,
    level: float,
    bootstrap: int,
    seed: int,
    form: str,
    **options: Any,
) -> None:
    """Fit the model by maximum likelihood.

    \b
    Example:
      symid nested fit "X -> E -> M; X -> Y; E <-> Y" wisconsin.csv --weights count \\
          --query "p(Y=1 | do(X))"
    """
    from symid.rendering.grid import grid_csv, grid_json, grid_text, number_text

    if form == "csv" and bool(query) + parameters + distribution > 1:
        raise OptionError("CSV holds one table. Choose --query, --parameters or --distribution.")
    result = nested.fit(graph, **options)
    frames = {
        "parameters": result.parameters() if parameters else None,
        "distribution": result.distribution() if distribution else None,
        "query": result.evaluate(query, level=level) if query else None,
    }
    tables = {k: frame.to_dict(as_series=False) for k, frame in frames.items() if frame is not None}
    simulated = {"bootstrap_p_value": result.bootstrap(bootstrap, seed=seed)} if bootstrap else {}
    summary = result.summary() | simulated
    if form == "json":
        _echo_json(summary | {k: json.loads(grid_json(table)) for k, table in tables.items()})
    elif form == "csv":
        click.echo(grid_csv(next(iter(tables.values()), {k: [v] for k, v in summary.items()})))
        if tables and result.caveat:
            click.echo(result.caveat, err=True)
    else:
        lines = [f"Bootstrap p-value {number_text(p_value)}" for p_value in simulated.values()]
        click.echo("\n\n".join([repr(result), *lines, *map(grid_text, tables.values())]))


@command.command()
@click.argument("subgraph")
@takes_graph
@_takes_counts
@format_option("text", "json")
def compare(subgraph: str, graph: Graph, form: str, **options: Any) -> None:
    """Test a subgraph within its graph, by their likelihood ratio.

    \b
    Example:
      symid nested compare "X -> E -> M -> Y" "X -> E -> M -> Y; E <-> Y" wisconsin.csv \\
          --weights count
    """
    result = nested.compare(load_graph(subgraph), graph, **options)
    if form == "json":
        _echo_json(result.summary())
    else:
        click.echo(result)


@command.command()
@_takes_counts
@click.option(
    "--column",
    "columns",
    metavar="COLUMN",
    multiple=True,
    help="Use this column; by default, all.",
)
@click.option("--require", metavar="EDGES", multiple=True, help="Edges to keep: 'X -> Y'.")
@click.option("--forbid", metavar="EDGES", multiple=True, help="Edges never to add.")
@click.option(
    "--tier",
    "tiers",
    metavar="NAMES",
    multiple=True,
    help="Variables of one time, with commas between. Repeat, earliest first.",
)
@click.option(
    "--restarts", default=30, show_default=True, help="How often to shake the best graph."
)
@click.option("--most-ties", default=20, show_default=True, help="How many tied graphs to find.")
@click.option("--seed", default=0, show_default=True, help="The seed of the restarts.")
@format_option("text", "json")
def search(
    data: "TableFile", columns: tuple[str, ...], tiers: tuple[str, ...], form: str, **options: Any
) -> None:
    """Find the graph with the least BIC, and its ties.

    \b
    Example:
      symid nested search wisconsin.csv --weights count --tier X --tier E,M --tier Y
    """
    import csv

    groups = [[name.strip() for name in row] for row in csv.reader(tiers, skipinitialspace=True)]
    result = nested.search(data, columns=columns or None, tiers=groups, **options)
    if form == "json":
        _echo_json(result.fit.summary() | {"ties": result.ties, "more_ties": result.more_ties})
    else:
        click.echo(result)

"""Every feature through Python and the command line, at a usual size and at ten times that.

Python's figure is CPU time in a warm process, reading the same files as the command. The command's
is wall-clock time and peak memory for the whole process.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import symid
from benchmarks import graphs
from benchmarks.harness import best_time, duration, print_table, process_cost, symid_command
from benchmarks.identification import identified

FRONT_DOOR = "C -> {X M Y}; X -> M -> Y; X <-> Y"
VERMA = "A -> B -> C -> D; A -> C; B <-> D; D -> E; C <-> E"
INSTRUMENT = "Z -> X -> Y; X <-> Y"
EFFECT = "E[Y | do(X=1)] - E[Y | do(X=0)]"


def why_not(query, path):
    try:
        symid.identify(query, path)
    except symid.NotIdentified as error:
        return str(error.remedies()), str(error.counterexample())
    raise AssertionError("the query is identified")


def graph_jobs(folder, size):
    """Yield each job's name, its call in Python, its command, and that command's exit status."""
    ((graph, (x,), y),) = identified(graphs.sparse, size, 1)
    query, path, bow = graphs.effect([x], y), folder / "graph.dagitty", folder / "bow.dagitty"
    child = next(v for v in symid.children(graph, x) if v in symid.ancestors(graph, y))
    symid.write_graph(graph, path)
    symid.write_graph(graph.replace(bidirected=[*graph.bidirected, (x, child)]), bow)
    text = str(symid.identify(query, graph))

    def formula():
        return symid.identify(query, path)

    identify = ["identify", path, query]
    yield "identify", lambda: str(formula()), identify, 0
    yield "as LaTeX", lambda: formula().latex(), [*identify, "--format", "latex"], 0
    yield "as Python", lambda: formula().python(), [*identify, "--format", "python"], 0
    yield "alternatives", lambda: str(symid.alternatives(query, path)), [*identify, "--all"], 0
    yield "explain", lambda: str(formula().explain()), ["explain", path, query], 0
    yield "why not", lambda: why_not(query, bow), ["why-not", bow, query], 1
    yield "verify", lambda: symid.verify(text, query, path), ["verify", path, query, text], 0
    status = int(not symid.adjustment_sets(query, graph))
    yield "adjust", lambda: str(symid.adjustment_sets(query, path)), ["adjust", path, query], status
    convert = ["convert", path, "--format", "dot"]
    yield "convert", lambda: symid.Graph(path).to_text("dot"), convert, 0
    yield "draw", lambda: symid.draw(path).svg(), ["draw", path, "--format", "svg"], 0
    yield "report", lambda: symid.report(query, path).html(), ["report", path, query], 0
    constraints = ["nested", "constraints", path]
    yield "nested constraints", lambda: str(symid.nested.constraints(path)), constraints, 0
    status = {"identified": 0, "not identified": 1, "undecided": 3}[
        symid.linear.identify(graph).status
    ]
    yield (
        "linear identify",
        lambda: str(symid.linear.identify(path)),
        ["linear", "identify", path],
        status,
    )


def data_jobs(folder, rows):
    def table(name, frame):
        frame.write_csv(folder / name)
        return folder / name

    discrete = table("discrete.csv", symid.simulate(FRONT_DOOR, rows, seed=5).table)
    mixed = table(
        "mixed.csv", symid.simulate(FRONT_DOOR, rows, seed=5, continuous=["C", "M", "Y"]).table
    )
    verma = table("verma.csv", symid.simulate(VERMA, rows, seed=5).table)
    trial = table("trial.csv", symid.simulate(INSTRUMENT, rows, seed=5).table)
    errors = np.random.default_rng(5).gamma(2, size=(rows, 8))
    chain = table("chain.csv", pl.DataFrame(errors.cumsum(axis=1)))

    for name, data in (("estimate, discrete", discrete), ("estimate, continuous", mixed)):
        yield (
            name,
            lambda d=data: symid.estimate(EFFECT, FRONT_DOOR, d),
            ["estimate", FRONT_DOOR, EFFECT, data],
            0,
        )
    yield "nested fit", lambda: symid.nested.fit(VERMA, verma), ["nested", "fit", VERMA, verma], 0
    yield "nested search", lambda: symid.nested.search(verma), ["nested", "search", verma], 0
    yield (
        "bounds",
        lambda: symid.bounds(EFFECT, INSTRUMENT, trial),
        ["bounds", INSTRUMENT, EFFECT, trial],
        0,
    )
    yield "linear discover", lambda: symid.linear.discover(chain), ["linear", "discover", chain], 0
    simulate = ["simulate", FRONT_DOOR, "--rows", rows]
    yield "simulate", lambda: symid.simulate(FRONT_DOOR, rows).table.write_csv(), simulate, 0

    source, module = symid.identify(EFFECT, FRONT_DOOR).python(), {}
    exec(source, module)
    np.savez(folder / "columns.npz", **pl.read_csv(discrete).to_dict())
    load = f"np.load({str(folder / 'columns.npz')!r})"
    (folder / "effect.py").write_text(f"{source}\nestimate({load})\n", encoding="utf-8")
    yield "exported module", lambda: module["estimate"](np.load(folder / "columns.npz")), None, 0


def measure(jobs, usual):
    rows = {}
    for size in (usual, 10 * usual):
        with tempfile.TemporaryDirectory() as name:
            for job, call, arguments, status in jobs(Path(name), size):
                command = (
                    symid_command(*arguments)
                    if arguments
                    else [sys.executable, Path(name, "effect.py")]
                )
                call()
                wall, megabytes = process_cost(command, 2, status)
                rows.setdefault(job, []).append((best_time(call, 3), wall, megabytes))
    for job, (small, large) in rows.items():
        yield job, *map(duration, (small[0], large[0], small[1], large[1])), f"{large[2]:.0f} MB"


if __name__ == "__main__":
    warnings.simplefilter("ignore", symid.SymidWarning)
    header = ["Job", "Python", "Python, 10 times", "Command", "Command, 10 times", "Its memory"]
    print_table("Sparse graphs of 30 and 300 vertices", header, measure(graph_jobs, 30))
    print_table("CSV files of 1e5 and 1e6 rows", header, measure(data_jobs, 100_000))

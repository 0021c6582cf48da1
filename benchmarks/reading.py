"""Reading graphs and tables: growth with size, whole processes, and refusal of oversize input."""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import polars as pl

from benchmarks.harness import (
    ROOT,
    best_time,
    duration,
    print_table,
    process_cost,
    symid_command,
)
from symid.api.graph import Graph, read_graph
from symid.tables.frames import collected, open_table

EDGES = (10_000, 100_000)
ROWS = (1_000_000, 10_000_000)
GROWTH = "about 10"


def random_graph(edges):
    generator, pairs = random.Random(0), {}
    while len(pairs) < edges:
        a, b = sorted(generator.sample(range(edges // 4), 2))
        pairs[f"v{a}", f"v{b}"] = None
    return Graph.from_edges(pairs)


def graph_files(graph):
    """Return the graph's text in every format, by a file's name."""
    parents = {name: [] for name in graph.names}
    for a, b in graph.directed:
        parents[b].append(a)
    arrows = [f"{i}. {a} --> {b}" for i, (a, b) in enumerate(graph.directed, 1)]
    return {
        **{f"graph.{form}": graph.to_text(form) for form in ("dagitty", "dot", "gml")},
        "tetrad.txt": "\n".join(["Graph Nodes:", ";".join(graph.names), "Graph Edges:", *arrows]),
        "causalfusion.txt": "\n".join(
            ["<NODES>", *graph.names, "<EDGES>", *map(" -> ".join, graph.directed)]
        ),
        "bnlearn.txt": "".join(
            f"[{v}|{':'.join(causes)}]" if causes else f"[{v}]" for v, causes in parents.items()
        ),
        "edges.csv": "\n".join(["from,to", *map(",".join, graph.directed)]),
    }


def graph_rows(folder):
    graphs = [random_graph(edges) for edges in EDGES]
    files = [graph_files(graph) for graph in graphs]
    for name in files[0]:
        path, times = folder / name, []
        for graph, texts in zip(graphs, files, strict=True):
            path.write_text(texts[name])
            assert read_graph(path) == graph
            times.append(best_time(lambda path=path: read_graph(path), runs=3))
        seconds, megabytes = process_cost(symid_command("convert", path))
        growth = f"{times[1] / times[0]:.1f}"
        yield name, *map(duration, times), growth, GROWTH, duration(seconds), f"{megabytes:.0f} MB"
    peer = best_time(lambda: nx.read_gml(folder / "graph.gml"), runs=1)
    yield "graph.gml, by networkx", "", duration(peer), "", "", "", ""


def write_table(path, rows, kind):
    generator = np.random.default_rng(0)
    frame = pl.DataFrame(
        {
            "X": generator.integers(0, 2, rows),
            "M": pl.Series(["low", "high", "None"]).gather(generator.integers(0, 3, rows)),
            "Y": generator.normal(50, 10, rows).round(3),
            "age": generator.integers(18, 90, rows),
        }
    )
    if kind == "Parquet":
        frame.write_parquet(path)
    elif kind == "CSV with a title, semicolons, decimal commas and NA":
        frame = frame.with_columns(Y=pl.when(pl.col("age") > 19).then("Y"))
        with path.open("wb") as file:
            file.write(b"Survey\n\n")
            file.flush()
            frame.write_csv(file, separator=";", decimal_comma=True, null_value="NA")
    else:
        frame.write_csv(path, line_terminator="\r" if "old Mac" in kind else "\n")


def table_rows(folder):
    kinds = ["CSV", "CSV with a title, semicolons, decimal commas and NA"]
    for kind in [*kinds, "CSV with old Mac line ends", "Parquet"]:
        path, times = folder / ("data.parquet" if kind == "Parquet" else "data.csv"), []
        for rows in ROWS:
            write_table(path, rows, kind)
            times.append(best_time(lambda path=path: collected(open_table(path, [*"XMY"])), runs=3))
        command = symid_command("estimate", "M -> X -> Y; M -> Y", "E[Y | do(X)]", path)
        seconds, megabytes = process_cost(command)
        growth = f"{times[1] / times[0]:.1f}"
        yield kind, *map(duration, times), growth, GROWTH, duration(seconds), f"{megabytes:.0f} MB"
        if kind == "CSV":
            for name, rows in (("100 rows", 100), ("all rows", None)):
                peer = best_time(
                    lambda path=path, rows=rows: pl.read_csv(
                        path, columns=[*"XMY"], infer_schema_length=rows
                    )
                )
                yield f"CSV, by polars with types from {name}", "", duration(peer), "", "", "", ""


def refusal_rows():
    command = [sys.executable, "-m", "tests.formats.oversize"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    for line in done.stdout.splitlines():
        name, seconds = line.split("\t")
        yield name, duration(float(seconds)), "under 1 s"


def main():
    with tempfile.TemporaryDirectory() as folder:
        header = ["File", "1e4 edges", "1e5 edges", "Growth", "Target", "`symid convert`", "Memory"]
        print_table("Reading a graph", header, graph_rows(Path(folder)))
        header = ["File", "1e6 rows", "1e7 rows", "Growth", "Target", "`symid estimate`", "Memory"]
        print_table("Reading three columns of a table", header, table_rows(Path(folder)))
    header = ["Input", "Refused in", "Target"]
    print_table("Refusing input, with memory capped at 500 MB", header, refusal_rows())


if __name__ == "__main__":
    main()

"""Textbook figures, exactness, coverage, speed beside dowhy, and large tables.

`--full` runs 1,000 simulations of each study and 1e8 rows, and Spark if pyspark is installed.
"""

import os
import sys
import tempfile
import time
import warnings
from importlib.util import find_spec
from pathlib import Path

import polars as pl

import symid
from benchmarks import harness
from benchmarks.harness import FULL, SHARED, best_time, duration, print_table
from symid.estimation.aims import OutOfReach
from symid.estimation.designs import designs
from symid.parsing.queries import parse_query
from tests.brute_force import Model
from tests.estimation import studies
from tests.estimation.studies import EFFECT
from tests.estimation.test_backends import dask_cluster
from tests.estimation.test_exact import all_methods

FRONT_DOOR = "X -> M -> Y; X <-> Y"
STRATIFIED = "{Z1 Z2} -> {X Y}; X -> Y"


def nhefs(folder):
    covariates = "sex race age education smokeintensity smokeyrs exercise active wt71"
    graph = f"{{{covariates}}} -> {{qsmk wt82_71}}; qsmk -> wt82_71"
    query = "E[wt82_71 | do(qsmk=1)] - E[wt82_71 | do(qsmk=0)]"
    book = ["age^2", "smokeintensity^2", "smokeyrs^2", "wt71^2", "qsmk*smokeintensity"]
    rows = []
    for title, target, options in (
        ("weighting, the textbook's terms", "3.4405", {"method": "weighting", "terms": book}),
        ("regression, the textbook's terms", "3.5174", {"method": "regression", "terms": book}),
        ("default", "3.3700, error 0.4924", {}),
    ):
        result = symid.estimate(query, graph, SHARED / "cases/nhefs/nhefs.csv", **options)
        rows.append((title, target, f"{result.value:.4f}", f"{result.se:.4f}"))
    header = ["Method", "Target", "Estimate", "Standard error"]
    print_table("NHEFS: the effect of quitting smoking on weight, in kg", header, rows)


def exactness(folder):
    errors, refused = [], 0
    for name in ("literature", "random"):
        for case in harness.read_cases(f"identification/{name}.jsonl"):
            if case["kind"] != "id" or not case["identified"]:
                continue
            graph, query = symid.Graph(case["graph"]), parse_query(case["query"])
            if len(query.outcomes) > 1:
                continue
            # The joint of 30 variables is too large. The table has the formula's, and the
            # estimator's further covariates where that makes 16 columns or fewer.
            used = {event.name for event in query.events}
            used.update(symid.identify(case["query"], graph).variables)
            wished = used.union(next((d.variables for d in designs(graph.admg, query)), ()))
            used = wished if len(wished) <= 16 else used
            model = Model(graph, levels=2)
            try:
                results = all_methods(case["query"], graph, model.frame(sorted(used)))
            except OutOfReach:
                refused += 1
                continue
            truth = model.distribution(*([e.name for e in part] for part in query[:3])).ravel()
            errors.append(max(abs(r.columns["estimate"] - truth).max() for r in results))
    row = len(errors) + refused, f"{len(errors)} (target 93)", f"{max(errors):.1e}"
    header = ["Identified cases with one outcome", "Covered by all three methods", "Largest error"]
    print_table("Saturated models on exact joints", header, [row])


def coverage(folder):
    repeats, rows = (1000 if FULL else 200), 2000
    header = ["Study", "Coverage, %", "Bias, in standard deviations", "Mean error over deviation"]
    for title, group in (
        ("Discrete data, by the plug-in (target 93 to 97%)", studies.DISCRETE),
        ("Continuous data, by the working models that are right (93 to 97%)", studies.CONTINUOUS),
        ("Controls, where no set of models is right (no target)", studies.ALL_WRONG),
    ):
        found = (studies.run_study(study, repeats, rows, 4_000_000) for study in group.values())
        lines = (
            (name, f"{covered * 100:.1f}", f"{bias:+.2f}", f"{ratio:.2f}")
            for name, (covered, bias, ratio) in zip(group, found, strict=True)
        )
        print_table(f"{title}: {repeats:,} simulations of {rows:,} rows", header, lines)


def speed(folder):
    data = symid.simulate(FRONT_DOOR, 100_000, continuous=["M", "Y"])
    path, frame = folder / "front_door.csv", data.table.to_pandas()
    data.table.write_csv(path)
    result = symid.estimate(EFFECT, FRONT_DOOR, frame)
    ours = best_time(lambda: symid.estimate(EFFECT, FRONT_DOOR, frame), 10)
    whole, _ = harness.process_cost(harness.symid_command("estimate", FRONT_DOOR, EFFECT, path), 3)
    python = harness.peer_python("dowhy", "dowhy==0.14")
    peer = harness.run_peer(python, "estimation", {"path": str(path)})
    shown = "{:.4f} ({:.4f} to {:.4f})".format
    rows = [
        ("symid", shown(result.value, result.lower, result.upper), duration(ours), "1"),
        ("symid, as a whole process", "", duration(whole), ""),
        (
            "dowhy 0.14",
            shown(*peer["result"]),
            duration(peer["seconds"]),
            f"{peer['seconds'] / ours:.0f} (target 200)",
        ),
    ]
    title = f"A continuous front door, 100,000 rows; the truth is {data.truth(EFFECT).value:.4f}"
    print_table(title, ["Tool", "Estimate and interval", "Time", "Times symid's"], rows)


def stratified(rows, seed=0):
    """Return rows with a text column, two of whole numbers, and a continuous outcome."""
    data = symid.simulate(STRATIFIED, rows, seed=seed, model_seed=0, levels=5, continuous=["Y"])
    return data.table.with_columns(pl.format("site {}", "Z1").alias("Z1"))


def large(folder):
    import pyarrow.parquet as pq

    parts, path = (100 if FULL else 20), folder / "large.parquet"
    with pq.ParquetWriter(path, stratified(1).to_arrow().schema) as writer:
        for seed in range(parts):
            writer.write_table(stratified(1_000_000, seed).to_arrow())
    call = f"import duckdb, symid; symid.estimate({EFFECT!r}, {STRATIFIED!r}, duckdb.read_parquet"
    continuous = "estimate", "Y -> {X Z1}; X -> Z1", "p(Z1 | do(X))", path, "--method", "plug-in"
    rows = []
    for title, command, status in (
        ("`symid estimate`", harness.symid_command("estimate", STRATIFIED, EFFECT, path), 0),
        ("DuckDB, from Python", [sys.executable, "-c", f"{call}({str(path)!r}))"], 0),
        ("refusing strata of a continuous column", harness.symid_command(*continuous), 2),
    ):
        seconds, megabytes = harness.process_cost(command, status=status)
        rows.append((title, duration(seconds), f"{megabytes:.0f}"))
    header = ["Whole process", "Time", "Peak memory, MB (target 1,000)"]
    print_table(f"{parts * 10**6:,} rows of Parquet", header, rows)


def libraries(folder):
    import dask.dataframe as dd
    import duckdb

    frame, path = stratified(1_000_000), str(folder / "rows.parquet")
    frame.write_parquet(path)

    def row(title, data):
        result = symid.estimate(EFFECT, STRATIFIED, data)
        seconds = best_time(
            lambda: symid.estimate(EFFECT, STRATIFIED, data), 3, 5, time.perf_counter
        )
        return title, f"{result.value:.12f}", f"{result.se:.12f}", duration(seconds)

    def rows():
        yield row("a dict of arrays", {column.name: column.to_numpy() for column in frame})
        yield row("pandas", frame.to_pandas())
        yield row("polars", frame)
        yield row("a Parquet file", path)
        yield row("DuckDB", duckdb.read_parquet(path))
        with dask_cluster():
            yield row("Dask, two workers", dd.read_parquet(path).repartition(npartitions=4))
        if FULL and find_spec("pyspark"):
            with spark_session(folder) as spark:
                yield row(f"Spark {spark.version}, local mode", spark.read.parquet(path))

    header = ["Table", "Estimate", "Standard error", "Time"]
    print_table("The same numbers from each library: 1,000,000 rows", header, rows())


def spark_session(folder):
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(folder),
    }
    return SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


if __name__ == "__main__":
    warnings.simplefilter("ignore", symid.SymidWarning)
    sections = [nhefs, exactness, coverage, speed, large, libraries]
    with tempfile.TemporaryDirectory() as temporary:
        for section in [s for s in sections if s.__name__ in sys.argv] or sections:
            section(Path(temporary))

"""Every library's group-by gives what NumPy's count does."""

import io
import time
from contextlib import contextmanager
from decimal import Decimal
from logging import ERROR

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, Nanny, Scheduler, SpecCluster

import symid
from symid import progress
from symid.tables import counts as counting
from symid.tables.counts import GLANCE, count
from symid.tables.tally import tally

GRAPH = "{Z rows} -> {X Y}; X -> Y"


def from_duckdb(frame, folder):
    return duckdb.connect().from_arrow(frame.to_arrow())


def from_file(ending):
    def written(frame, folder):
        getattr(frame, f"write_{ending}")(folder / f"table.{ending}")
        return folder / f"table.{ending}"

    return written


BACKENDS = {
    "polars": lambda frame, folder: frame,
    "lazy polars": lambda frame, folder: frame.lazy(),
    "pandas": lambda frame, folder: frame.to_pandas(),
    "pandas on Arrow": lambda frame, folder: frame.to_pandas(use_pyarrow_extension_array=True),
    "pandas, nullable": lambda frame, folder: frame.to_pandas().convert_dtypes(),
    "pyarrow": lambda frame, folder: frame.to_arrow(),
    "Parquet": from_file("parquet"),
    "CSV": from_file("csv"),
    "DuckDB": from_duckdb,
    "Dask": lambda frame, folder: dd.from_pandas(frame.to_pandas().convert_dtypes(), 2),
}


@pytest.fixture(params=BACKENDS)
def convert(request, tmp_path):
    return lambda frame: BACKENDS[request.param](frame, tmp_path)


def untidy(rows=600):
    """Return a table with labels of each type, gaps in every column, and an outcome far from 0."""
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {
            "Z": rng.choice([0.5, 1.5, 2.0], rows),
            "rows": rng.random(rows) < 0.5,
            "X": rng.choice(["yes", "no"], rows),
            "Y": 1e8 + rng.normal(size=rows),
            "n": rng.integers(0, 4, rows),
            "w": rng.uniform(0.5, 2, rows),
        }
    )
    gaps = (pl.when(pl.Series(rng.random(rows) > 0.03)).then(name) for name in frame.columns)
    return frame.select(gaps)


@pytest.mark.parametrize(
    "weighting", [(None, None), ("n", None), ("w", None), ("w", "sampling"), ("w", "frequency")]
)
def test_counts_equal_those_in_memory(convert, weighting):
    frame, variables = untidy(), ["Z", "rows", "X"]
    expected = tally({c.name: c.to_numpy() for c in frame}, variables, ["Y"], *weighting)
    found = count(convert(frame), variables, ["Y"], *weighting)
    assert (found.levels, found.weight_type) == (expected.levels, expected.weight_type)
    assert (found.rows, found.left_out) == pytest.approx((expected.rows, expected.left_out))
    formula = symid.identify("E[Y | do(X=yes)] - E[Y | do(X=no)]", GRAPH)
    tables = [{c.name: c.to_numpy() for c in frame}, convert(frame)]
    results = [formula.evaluate(t, weighting[0], weight_type=weighting[1]) for t in tables]
    for name in ("estimate", "se"):
        a, b = (np.asarray(result[name], float) for result in results)
        assert a == pytest.approx(b, abs=1e-6, nan_ok=True)


def test_nan_is_missing_everywhere(convert):
    frame = pl.DataFrame(
        {"X": list("abab"), "Z": [0.5, 0.5, np.nan, 0.5], "Y": [np.nan, 2.0, 3.0, 4.0]}
    )
    found = count(convert(frame), ["X", "Z"], ["Y"])
    assert (found.rows, found.left_out, found.levels["X"]) == (2, 2, ["b"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.col("n") - 1, "cannot be negative"),
        (pl.col("n") * 0, "all zero"),
        (pl.col("X").alias("Y"), "must hold numbers"),
        (pl.col("Y").alias("Z"), "looks continuous"),
        (pl.lit(None, pl.Float64).alias("Y"), "have a missing value"),
    ],
)
def test_bad_tables_are_refused(convert, change, message):
    with pytest.raises(symid.DataError, match=message):
        count(convert(untidy().with_columns(change)), ["X", "Z"], ["Y"], "n")


def test_an_empty_table_is_refused(convert):
    with pytest.raises(symid.DataError, match="no rows"):
        count(convert(untidy().clear()), ["X"], ["Y"])


@pytest.mark.parametrize("backend", ["lazy polars", "DuckDB", "Dask"])
def test_faults_beyond_the_first_rows_are_found(backend, monkeypatch):
    late = np.r_[np.full(GLANCE + 5, 0.5), np.random.default_rng(0).random(100)]
    frame = pl.DataFrame({"X": "a", "Z": late, "Y": np.r_[late[1:], np.inf]})
    with pytest.raises(symid.DataError, match="infinite"):
        count(BACKENDS[backend](frame, None), ["X"], ["Y"])
    assert len(count(BACKENDS[backend](frame, None), ["Z"], categorical=["Z"]).weights) == 101
    monkeypatch.setattr(counting, "statistics", lambda *_: pytest.fail("the rows were grouped"))
    with pytest.raises(symid.DataError, match="looks continuous"):
        count(BACKENDS[backend](frame, None), ["Z"])


def test_columns_of_objects():
    frame = pd.DataFrame({"X": pd.Series(["a"] * 200 + [1, None], dtype=object)})
    assert count(frame, ["X"]).levels == {"X": [1, "a"]}
    with pytest.raises(symid.DataError, match="looks continuous"):
        count({"X": [Decimal(i) / 8 for i in range(50)]}, ["X"])
    with pytest.raises(symid.DataError, match="lists or records"):
        count(pd.DataFrame({"X": [[1], [2, 3]]}), ["X"])


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "uint16", "float32"])
@pytest.mark.parametrize("values", [[1, 2, 127], [0, 0, 100], [-128, 5, 127]])
def test_whole_numbers_keep_their_labels(dtype, values):
    column = np.array(values * 20_000).astype(dtype)
    found = count({"X": column, "Y": column}, ["X"], ["Y"])
    labels, sizes = np.unique(column, return_counts=True)
    assert (found.levels["X"], found.weights.tolist()) == (labels.tolist(), sizes.tolist())
    assert found.sums[1, ("Y",)] / sizes + found.shifts["Y"] == pytest.approx(labels.astype(float))


@contextmanager
def dask_cluster():
    """Yield the client of two worker processes, which listen on the loopback address alone."""
    loopback = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    scheduler = {"cls": Scheduler, "options": {**loopback, "port": 0}}
    workers = {
        i: {"cls": Nanny, "options": {**loopback, "nthreads": 1, "silence_logs": ERROR}}
        for i in range(2)
    }
    with SpecCluster(workers, scheduler, silence_logs=ERROR) as cluster, Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


def test_a_dask_cluster_gives_the_same_numbers():
    frame, query = untidy(), "E[Y | do(X)]"
    expected = symid.estimate(query, GRAPH, frame).columns
    with dask_cluster() as client:
        lazy = dd.from_pandas(frame.to_pandas(), npartitions=4)
        found = symid.estimate(query, GRAPH, lazy).columns
        tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(tasks) == 2 and all(tasks.values())
    for name in ("estimate", "se", "rows", "left_out"):
        assert found[name] == pytest.approx(expected[name], abs=1e-6)


def test_working_models_read_any_library(convert):
    graph, query = "Z -> {X Y}; X -> Y", "E[Y | do(X=1)]"
    data = symid.simulate(graph, 300, continuous=["Z", "Y"])
    expected = symid.estimate(query, graph, data)
    found = symid.estimate(query, graph, convert(data.table))
    assert (found.value, found.se) == pytest.approx((expected.value, expected.se))


def test_long_work_shows_on_a_terminal_only(monkeypatch):
    monkeypatch.setattr("symid.progress._PATIENCE", 0)
    monkeypatch.setenv("TERM", "xterm")
    for is_terminal in (True, False):
        screen = io.StringIO()
        screen.isatty = lambda answer=is_terminal: answer
        monkeypatch.setattr("sys.stderr", screen)
        with progress.busy("Counting"):
            for _ in range(500 * is_terminal):
                if "Counting" not in screen.getvalue():
                    time.sleep(0.01)
        assert ("Counting" in screen.getvalue()) == is_terminal

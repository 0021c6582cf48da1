"""Nested Markov models and bounds: speed against the peers, reference values, and tests' levels."""

import time
import warnings
from functools import partial

import numpy as np
import pandas as pd

import symid
from benchmarks.harness import (
    FULL,
    ROOT,
    SHARED,
    best_time,
    duration,
    peer_python,
    print_table,
    process_cost,
    read_cases,
    run_peer,
    symid_command,
)
from symid import nested
from tests.brute_force import Model
from tests.nested.cases import INSTRUMENT, VERMA, confounded_graph, drawn, latent_model

FOLDER = SHARED / "cases" / "nested"
EFFECT = "E[Y | do(X=1)] - E[Y | do(X=0)]"


def table(name):
    return pd.read_csv(FOLDER / "data" / f"{name}.csv")


def fit_rows():
    """Both sides start from a built graph and a pandas frame."""
    cases = read_cases("nested/fits.jsonl")
    frames = [pd.read_csv(FOLDER / case["data"]) for case in cases]
    graphs = [symid.Graph(case["graph"]) for case in cases]
    jobs = {
        case["name"]: {"path": str(FOLDER / case["data"])}
        | {part: getattr(graph, part) for part in ("vertices", "directed", "bidirected")}
        for case, frame, graph in zip(cases, frames, graphs, strict=True)
        if len(frame) == 2 ** len(graph.vertices) <= (64 if FULL else 16) and not case["zero_cells"]
    }
    python = peer_python("ananke", "ananke-causal==0.5.0", "scipy<1.14", "setuptools<80")
    ananke = dict(zip(jobs, run_peer(python, "nested", list(jobs.values())), strict=True))
    for case, frame, graph in zip(cases, frames, graphs, strict=True):
        fit = partial(nested.fit, graph, frame, weights="count")
        seconds, recorded = best_time(fit, runs=30), case.get("fastest_peer_cpu_s")
        ratios = [f"{t / seconds:,.0f}" if t else "" for t in (ananke.get(case["name"]), recorded)]
        miss = abs(fit().loglik - case["loglik"])
        yield case["name"], case["zero_cells"], duration(seconds), *ratios, f"{miss:.0e}"


def reference_rows():
    for graph, value in (
        ("X -> E -> M -> Y; X -> M; E <-> Y", "31.349"),
        ("X -> E -> M; X -> Y; E <-> Y", "5.575"),
    ):
        deviance = nested.fit(graph, table("wisconsin"), "count").deviance
        yield f"Wisconsin deviance, `{graph}`", value, f"{deviance:.3f}"
    for name, value in (("vitamin_a", "-0.194623 to 0.005394"), ("lipid", "0.391332 to 0.779211")):
        result = symid.bounds(EFFECT, INSTRUMENT, table(name), "count")
        yield f"Bounds, {name}", value, f"{result.lower:.6f} to {result.upper:.6f}"
    for name, value in (("wisconsin", 8061.6), ("caesarian", 60785.9), ("alstyne", 40152.0)):
        yield f"BIC, {name}", f"at most {value}", f"{nested.search(table(name), 'count').bic:.1f}"


def search_rows():
    def seconds(frame):
        return best_time(lambda: nested.search(frame, "count"), runs=2)

    for name in ("gss", "bichain7"):
        yield name, duration(seconds(table(name)))
    for rows in (200, 5_000, 1_000_000):
        frames = [
            drawn(latent_model(seed, 7, 7), rows) for seed in range(100, 120 if FULL else 105)
        ]
        times = list(map(seconds, frames))
        yield f"the slowest of {len(times)} random models, {rows:,} rows", duration(max(times))


def survey(model, rows, seed):
    """Return a sample that favours some cells, with the weights that undo that."""
    sample = model.sample(2 * rows, seed)
    first, *_, last = model.graph.vertices
    chances = np.where(sample[first] == sample[last], 0.75, 0.25)
    kept = np.random.default_rng([seed, 1]).random(len(sample)) < chances
    return sample.with_columns(count=1 / chances).filter(kept)


def level_rows():
    draws = 4000 if FULL else 1500
    for name, graph, larger, levels, rows, kind in (
        ("Verma", VERMA, "A0 -> Y", 2, 2000, "frequency"),
        ("Verma, 3 levels", VERMA, "A0 -> Y", 3, 10_000, "frequency"),
        ("napkin", "W -> Z -> X -> Y; X <-> W <-> Y", "Z -> Y", 2, 2000, "frequency"),
        ("Wisconsin", "X -> E -> M -> Y; E <-> Y", "X -> M", 2, 2000, "frequency"),
        ("bidirected 5-cycle", "A <-> B <-> C <-> D <-> E <-> A", "A <-> C", 2, 3000, "frequency"),
        ("Verma, survey weights", VERMA, "A0 -> Y", 2, 3000, "sampling"),
        ("Wisconsin, survey weights", "X -> E -> M -> Y; E <-> Y", "X -> M", 2, 3000, "sampling"),
    ):
        model, p_values = Model(graph, 1, levels), []
        options = {"weights": "count", "weight_type": kind}
        for seed in range(draws):
            data = (survey if kind == "sampling" else drawn)(model, rows, seed)
            checks = nested.check_constraints(model.graph, data, **options)
            test = nested.compare(model.graph, f"{graph}; {larger}", data, **options)
            p_values.append(
                [test.smaller.p_value, test.p_value, checks.p_value, *(c.p_value for c in checks)]
            )
        deviance, ratio, family, *each = 100 * (np.array(p_values) < 0.05).mean(0)
        shares = (f"{share:.1f}" for share in (deviance, ratio, family))
        yield name, f"{rows:,}", draws, *shares, f"{min(each):.1f} to {max(each):.1f}"


def sparse_rows():
    for low, high, number in ((4, 6, 1000 if FULL else 200), (7, 8, 200 if FULL else 40)):
        times, failed = [], 0
        for seed in range(number):
            model = latent_model(seed, low, high)
            data, start = drawn(model, (10, 30, 100, 300)[seed % 4], seed), time.process_time()
            try:
                nested.fit(model.graph, data, "count")
            except nested.NotConverged:
                failed += 1
            times.append(time.process_time() - start)
        yield f"{low} to {high}", number, failed, duration(np.median(times)), duration(max(times))


def other_rows():
    rows = Model(VERMA, levels=2).sample(1_000_000)
    chain = symid.Graph(" -> ".join(f"V{i}" for i in range(300)) + "; V0 <-> V2 <-> V4 <-> V6")
    dense, cycle = confounded_graph(0, 12, 12), " <-> ".join(f"V{i % 12}" for i in range(13))
    cycle_table, wide = drawn(Model(cycle, levels=2), 10**6), drawn(Model(dense, levels=2), 20_000)
    fit = nested.fit(VERMA, rows)
    strata = Model(INSTRUMENT + "; {A B C D} -> {Z X Y}", levels=3)
    jobs = {
        "fit, Verma, 1e6 rows": lambda: nested.fit(VERMA, rows),
        "fit, bidirected 12-cycle": lambda: nested.fit(cycle, cycle_table, "count"),
        "a query under a fit": lambda: fit.evaluate("p(Y | do(A1))"),
        "check_constraints, Verma, 1e6 rows": lambda: nested.check_constraints(VERMA, rows),
        "constraints, 300 vertices": lambda: nested.constraints(chain),
        "constraints, bidirected 12-cycle": lambda: nested.constraints(cycle),
        "search, 12 variables": lambda: nested.search(wide, "count"),
    }
    models = {f"{k} levels": Model(INSTRUMENT, levels=k) for k in (2, 3, 4)} | {"81 strata": strata}
    for name, model in models.items():
        jobs[f"bounds, instrument, {name}"] = partial(
            symid.bounds, EFFECT, model.graph, model.frame(), "count"
        )
    for name, job in jobs.items():
        yield name, duration(best_time(job, runs=3))
    wisconsin = ROOT / "examples" / "wisconsin.csv", "--weights", "count"
    for words in (
        ("nested", "constraints", VERMA),
        ("nested", "fit", "X -> E -> M; X -> Y; E <-> Y", *wisconsin),
        ("nested", "search", FOLDER / "data" / "gss.csv", "--weights", "count"),
        ("bounds", INSTRUMENT, EFFECT, ROOT / "examples" / "vitamin_a.csv", "--weights", "count"),
    ):
        name = " ".join(words[: 1 + (words[0] == "nested")])
        yield f"`symid {name}`, whole process", duration(process_cost(symid_command(*words), 3)[0])


if __name__ == "__main__":
    warnings.simplefilter("ignore", symid.SymidWarning)
    print_table(
        "Nested fits, from a data frame",
        [
            "Case",
            "Empty cells",
            "Time",
            "Times faster than ananke (target 100)",
            "Than the recorded peer (target 30)",
            "Error in log-likelihood",
        ],
        fit_rows(),
    )
    print_table("Reference values", ["Quantity", "Target", "Measured"], reference_rows())
    print_table("Search over 7 binary variables", ["Table", "Time (target 1 s)"], search_rows())
    print_table(
        "True models rejected at 5% (target 3 to 7%)",
        [
            "Model",
            "Rows",
            "Samples",
            "Deviance",
            "Subgraph",
            "Constraints, adjusted",
            "Each constraint",
        ],
        level_rows(),
    )
    print_table(
        "Fits of random graphs to 10 to 300 rows",
        ["Vertices", "Fits", "Not converged", "Median time", "Slowest"],
        sparse_rows(),
    )
    print_table("Other jobs of nested models and bounds", ["Job", "Time"], other_rows())

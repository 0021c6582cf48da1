"""Accuracy and speed of discovery on fresh seeds, and the symbolic side.

With `--full`, lingam is also timed at 50 and 100 variables, which takes it minutes.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # before NumPy loads

import csv
import runpy
import tempfile
import time
from functools import partial
from itertools import chain, combinations
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.harness import (
    FULL,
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
from symid import DataError, Graph, linear
from symid.linear.discovery.learning import LEARNERS
from tests.linear.models import Exact

SIMULATOR = runpy.run_path(str(SHARED / "checks" / "simulate_linear.py"))
dag, bow_free, disjoint_cycles, score = map(
    SIMULATOR.get, ("dag", "bow_free", "disjoint_cycles", "score")
)
NOISES = ("gamma", "uniform")
FIRST_SEED = 7000  # none from here on was used in development


def timed(data, model="acyclic", method=None):
    """Return the result and its seconds. Data that are refused as Gaussian give None."""
    start = time.process_time()
    try:
        found = linear.discover(data, model, method=method)
    except DataError:
        found = None
    return found, time.process_time() - start


def f1(weights, found):
    return score(weights, found.weights)[0] if found else 0.0


def against_lingam():
    python = peer_python("lingam", "lingam==1.13.0", "scipy>=1.13")
    sizes = [(20, 1000, 5, 15)] + [
        (50, 1000, 1, 30),
        (50, 10_000, 1, 30),
        (100, 1000, 1, 30),
    ] * FULL
    for size, rows, seeds, target in sizes:
        for noise in NOISES:
            figures = []
            for seed in range(FIRST_SEED, FIRST_SEED + seeds):
                data, weights = dag(size, rows, noise, seed)
                found, seconds = timed(data)
                peer = run_peer(python, "direct_lingam", data.tolist())
                theirs = score(weights, np.array(peer["weights"]))[0]
                figures.append((seconds, peer["seconds"], f1(weights, found), theirs))
            ours, peers, our_f1, their_f1 = np.mean(figures, axis=0)
            yield (
                f"{size}, {rows:,}, {noise}",
                seeds,
                duration(ours),
                duration(peers),
                f"{peers / ours:.0f} (target {target})",
                f"{our_f1:.3f}",
                f"{their_f1:.3f}",
            )


def pairs(groups):
    return {frozenset(pair) for group in groups for pair in combinations(group, 2)}


def accuracy():
    wide, cycles = "high-dimensional", partial(disjoint_cycles, [3] * 4)
    for model, label, simulate, rows, seeds, target in (
        ("acyclic", "20 variables", partial(dag, 20), 1000, 20, ""),
        ("acyclic", "100 variables", partial(dag, 100), 1000, 3, ""),
        (wide, "50 variables", partial(dag, 50), 1000, 10, "0.85; peer 0.81"),
        (wide, "200 variables", partial(dag, 200), 150, 3, ""),
        ("hidden", "10 variables", partial(bow_free, 10), 10_000, 20, "0.85 in 3.8 s; peer 0.83"),
        ("hidden", "10 variables", partial(bow_free, 10), 1000, 10, ""),
        ("cyclic", "four 3-cycles", cycles, 1000, 30, "0.9; peer 0.15"),
    ):
        for method in LEARNERS[model]:
            row = [f"{model}, {label}, {rows:,} rows", method, seeds]
            for noise in NOISES:
                figures = []
                for seed in range(FIRST_SEED, FIRST_SEED + seeds):
                    data, weights, *hidden = simulate(rows, noise, seed)
                    found, seconds = timed(data, model, method)
                    true = pairs([f"X{v + 1}" for v in group] for group in chain(*hidden))
                    ours = pairs(found.hidden if found else ())
                    arcs = 2 * len(true & ours) / max(1, len(true) + len(ours))
                    figures.append((f1(weights, found), arcs, seconds))
                directed, arcs, seconds = np.mean(figures, axis=0)
                row += [f"{directed:.3f}" + f" (<-> {arcs:.2f})" * bool(hidden), duration(seconds)]
            yield *row, target


def real_data():
    folder = SHARED / "cases" / "linear" / "data"
    for name, peer in (("sachs", 0.35), ("grace", 0.58)):
        with (folder / f"{name}_graph.csv").open() as lines:
            true = {(a, b) for a, arrow, b in csv.reader(lines) if arrow == "->"}
        for model in ("acyclic", "high-dimensional", "hidden", "cyclic"):
            found, seconds = timed(folder / f"{name}.csv", model)
            ours = set(found.edges)
            value = 2 * len(true & ours) / (len(true) + len(ours))
            fit = f"{found.fit.p_value:.2g}" if found.fit.df else "saturated"
            yield name, model, f"{value:.2f}", peer, len(ours), fit, duration(seconds)


def half_treks():
    cases, verdicts = read_cases("linear/halftrek.jsonl"), []
    formulas = right = 0
    for case in cases:
        graph = Graph(case["graph"])
        result, model = linear.identify(graph), Exact(graph, Random(0))
        formulas += len(result.formulas)
        right += sum(model.evaluate(f) == model.weights[e] for e, f in result.formulas.items())
        truth = "identified" if case["generically_identifiable"] else "not identified"
        agrees = result.half_trek == case["htc_identifiable"]
        verdicts.append((agrees, result.status == truth, result.status not in (truth, "undecided")))
    agreed, decided, wrong = np.sum(verdicts, axis=0)
    yield "Half-trek verdicts that agree", f"{agreed} of {len(cases)}"
    yield "Generic identifiability decided rightly", f"{decided} of {len(cases)}"
    yield "Decided wrongly", wrong
    yield "Formulas exact by substitution", f"{right} of {formulas}"


def sparse_graph(size):
    random, names = Random(size), [f"V{v}" for v in range(size)]
    directed = [(a, names[v]) for v in range(2, size) for a in random.sample(names[:v], 2)]
    return Graph.from_edges(directed, [random.sample(names, 2) for _ in range(size // 2)])


def symbolic():
    for size in (10, 100):
        graph = sparse_graph(size)
        last = [f"V{v}" for v in range(size - 9, size)]
        sets = np.reshape(last, (3, 3)).tolist()
        for label, job in (
            ("identify, with formulas", lambda g=graph: linear.identify(g).formulas),
            ("third cumulant", partial(linear.cumulant, graph, *last[-3:])),
            ("3 x 3 x 3 determinant", partial(linear.hyperdeterminant, graph, *sets)),
        ):
            yield f"{label}, {size} vertices", duration(best_time(job, runs=1))


def command_line():
    with tempfile.TemporaryDirectory() as folder:
        for size, rows in ((10, 1000), (50, 100_000)):
            path = Path(folder, "data.csv")
            header = ",".join(f"X{v}" for v in range(size))
            np.savetxt(
                path, dag(size, rows, seed=FIRST_SEED)[0], "%.6g", ",", header=header, comments=""
            )
            seconds, megabytes = process_cost(symid_command("linear", "discover", path))
            yield (
                f"discover, {size} variables, {rows:,} rows",
                duration(seconds),
                f"{megabytes:.0f}",
            )
    seconds, megabytes = process_cost(
        symid_command("linear", "identify", "Z -> X -> Y; X <-> Y"), 3
    )
    yield "identify, an instrument", duration(seconds), f"{megabytes:.0f}"


if __name__ == "__main__":
    linear.discover(disjoint_cycles([2], 500)[0], "cyclic")  # so that imports are not timed
    print_table(
        "Acyclic discovery against lingam 1.13 (target: F1 within 0.02)",
        ["Variables, rows, noise", "Seeds", "symid", "lingam", "Times as fast", "F1", "Its F1"],
        against_lingam(),
    )
    print_table(
        "Mean F1 of directed edges",
        ["Model", "Method", "Seeds", "Gamma", "Time", "Uniform", "Time", "Target for gamma"],
        accuracy(),
    )
    print_table(
        "Real data, with default settings",
        ["Data", "Model", "F1", "Best peer", "Edges", "p of the fit", "Time"],
        real_data(),
    )
    print_table("Identified weights", ["Check", "Result"], half_treks())
    print_table("Formulas", ["Job", "Time"], symbolic())
    print_table("Command line, whole process", ["Job", "Wall time", "MB"], command_line())

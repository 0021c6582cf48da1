"""The plug-in with its standard errors, against a hand-written `numpy.bincount` of the table."""

import numpy as np
import pandas as pd
import polars as pl

import symid
from benchmarks.harness import best_time, duration, print_table

FRONT_DOOR = "X -> M -> Y; X <-> Y"
CONFOUNDERS = [f"Z{i}" for i in range(10)]
CASES = {
    "binary front door": ("p(Y | do(X))", FRONT_DOOR, dict.fromkeys("XMY", 2)),
    "front door, 20 levels each": ("p(Y | do(X))", FRONT_DOOR, dict.fromkeys("XMY", 20)),
    "napkin, mean": ("E[Y | do(X)]", "W -> Z -> X -> Y; X <-> W <-> Y", dict.fromkeys("WZXY", 3)),
    "ten confounders": (
        "p(Y | do(X))",
        f"{{{' '.join(CONFOUNDERS)}}} -> {{X Y}}; X -> Y",
        dict.fromkeys([*CONFOUNDERS, "X", "Y"], 2),
    ),
}


def by_hand(columns, levels):
    (first, *rest) = levels
    key = columns[first]
    for name in rest:
        key = key * levels[name] + columns[name]
    return np.bincount(key)


def compare(name, rows):
    query, graph, levels = CASES[name]
    rng = np.random.default_rng(0)
    columns = {column: rng.integers(size, size=rows) for column, size in levels.items()}
    formula, module = symid.identify(query, graph), {}
    exec(formula.python(), module)
    floor = best_time(lambda: by_hand(columns, levels), 7)
    frames = columns, pd.DataFrame(columns), pl.DataFrame(columns)
    times = [best_time(lambda frame=frame: formula.evaluate(frame), 7) for frame in frames]
    times.append(best_time(lambda: module["estimate"](columns), 7))
    return name, f"{rows:,}", duration(floor), *(f"{time / floor:.2f}" for time in times)


if __name__ == "__main__":
    header = ["Formula", "Rows", "bincount", "dict", "pandas", "polars", "exported module"]
    rows = (compare(name, rows) for name in CASES for rows in (10**6, 10**7))
    print_table("`evaluate` with standard errors, as times `bincount` (target 3)", header, rows)

"""Time ananke's fit of each binary nested model, from a data frame."""

import json
import sys
import warnings

import pandas as pd
from ananke.graphs import ADMG
from ananke.models.binary_nested import BinaryNestedModel

from benchmarks.harness import best_time


def seconds(case):
    frame = pd.read_csv(case["path"])
    edges = [list(map(tuple, case[kind])) for kind in ("directed", "bidirected")]
    graph = ADMG(case["vertices"], *edges)
    return best_time(lambda: BinaryNestedModel(graph).fit(frame), runs=3)


warnings.simplefilter("ignore")
print(json.dumps([seconds(case) for case in json.load(sys.stdin)]))

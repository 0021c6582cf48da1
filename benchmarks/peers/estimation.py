"""Time dowhy on a continuous front door, with its default bootstrap interval."""

import json
import sys
import time
import warnings

import networkx as nx
import pandas as pd
from dowhy import CausalModel

warnings.simplefilter("ignore")
data = pd.read_csv(json.load(sys.stdin)["path"])
start = time.process_time()
graph = nx.DiGraph([("X", "M"), ("M", "Y"), ("U", "X"), ("U", "Y")])
model = CausalModel(data, "X", "Y", graph="\n".join(nx.generate_gml(graph)))
estimand = model.identify_effect(proceed_when_unidentifiable=True)
result = model.estimate_effect(
    estimand, method_name="frontdoor.two_stage_regression", confidence_intervals=True
)
lower, upper = map(float, result.get_confidence_intervals())
seconds = time.process_time() - start
print(json.dumps({"seconds": seconds, "result": [float(result.value), lower, upper]}))

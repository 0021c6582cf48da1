"""Times pyagrum's ID algorithm and antecedent's verdict, each from a built graph."""

import json
import sys

import antecedent
import pyagrum
from pyagrum.causal_model import CausalModel, _cmcpp

from benchmarks.harness import best_time


def pyagrum_seconds(case):
    dag, number = pyagrum.DAG(), {}
    for name in case["names"]:
        number[name] = dag.addNode()
        dag.setName(number[name], name)
    for a, b in case["directed"]:
        dag.addArc(number[a], number[b])
    model = CausalModel(dag, [(f"U{i}", arc) for i, arc in enumerate(case["bidirected"])], True)
    on, doing = {case["outcome"]}, set(case["treatments"])
    # The last argument goes straight to the ID algorithm. The search for doors stalls when large.
    modes = (True, False) if len(number) <= 20 else (True,)
    return min(
        best_time(lambda m=mode: _cmcpp.new_CausalImpact(model, on, doing, set(), m), 200, 0.5)
        for mode in modes
    )


def antecedent_seconds(case):
    edges = ([tuple(edge) for edge in case[kind]] for kind in ("directed", "bidirected"))
    graph = antecedent.Admg.from_edges(case["names"], *edges)
    query = antecedent.AverageEffect(case["treatments"][0], case["outcome"])
    return best_time(
        lambda: antecedent.identify(graph=graph, query=query, identifier="general.id"), 200, 0.5
    )


if __name__ == "__main__":
    cases = json.load(sys.stdin)
    print(json.dumps([[pyagrum_seconds(case), antecedent_seconds(case)] for case in cases]))

"""Graphs in the Graph Modelling Language."""

import re

from symid.graph.mixed import MixedGraph
from symid.rendering.graph_text import decimal, marks_by_name

_NOT_PLAIN = re.compile(r'[^ -~]|["&]')  # GML is ASCII, with entities for the rest


def gml_text(graph: MixedGraph) -> str:
    """Return GML that holds the graph's marks and positions, and reads back as the same graph."""
    number = {name: i for i, name in enumerate(graph.names)}
    lines = ["directed 1"]
    if not set(graph.directed).isdisjoint(graph.bidirected):
        lines.append("multigraph 1")  # without it, networkx refuses a second edge on one pair
    for name, marks in marks_by_name(graph).items():
        label = _NOT_PLAIN.sub(lambda found: f"&#{ord(found[0])};", name)
        pairs = [f"id {number[name]}", f'label "{label}"', *(f"{mark} 1" for mark in marks)]
        if "latent" in marks:
            pairs.append('observed "no"')  # for dowhy
        if name in graph.positions:
            x, y = map(decimal, graph.positions[name])
            pairs.append(f"graphics [ x {x} y {y} ]")
        lines.append(f"node [ {' '.join(pairs)} ]")
    for edges, kind in ((graph.directed, ""), (graph.bidirected, " bidirected 1")):
        lines += [f"edge [ source {number[a]} target {number[b]}{kind} ]" for a, b in edges]
    return "graph [\n" + "".join(f"  {line}\n" for line in lines) + "]\n"

"""Where the vertices go: where their author put them, or in layers by Graphviz."""

import math
from collections.abc import Mapping
from itertools import count

import numpy as np

from symid.extras import require
from symid.graph.mixed import Edge, MixedGraph
from symid.rendering.drawing.figure import INCH, Points

Places = dict[str, complex]
PAGE = complex(430, 520)  # points: what a figure may take of a page
_STRETCHES = (1.0, 1.5, 2.25, 3.4, 0.67, 0.44)
_QUICK = 60  # edges: past this, Graphviz is told to try less hard
_DENSE = 200  # edges: past this, it is not shown those that longer paths imply


def place(graph: MixedGraph, sizes: Mapping[str, complex], gap: float) -> Places:
    """Return the centre of each vertex, with about `gap` points between neighbours."""
    # dagitty's y points down. Of several vertices on one spot, the first keeps it.
    known = {v: at for v, at in graph.positions.items() if all(map(math.isfinite, at))}
    extent = max((abs(side) for at in known.values() for side in at), default=0) or 1
    owners: dict[complex, str] = {}
    for name in filter(known.__contains__, graph.names):
        x, y = (round(side / extent, 9) for side in known[name])
        owners.setdefault(complex(x, -y), name)
    given = _scaled({name: at for at, name in owners.items()}, sizes, gap)
    if len(given) > 1 or len(given) == len(graph.names):
        return _completed(graph, given, sizes, gap)
    across = _layered(graph, sizes, gap, "LR")
    if _overflow(across, sizes) <= 1:
        return across
    down = _layered(graph, sizes, gap, "TB")
    return min(across, down, key=lambda places: _overflow(places, sizes))


def _overflow(places: Places, sizes: Mapping[str, complex]) -> float:
    """Return how many times too large for a page the vertices are."""
    corners = np.array([at + side * sizes[v] / 2 for v, at in places.items() for side in (1, -1)])
    return float(max(np.ptp(corners.real) / PAGE.real, np.ptp(corners.imag) / PAGE.imag))


def _scaled(given: Places, sizes: Mapping[str, complex], gap: float) -> Places:
    """Return positions in points. As in dagitty, each axis may have a scale of its own."""
    if len(given) < 2:
        return dict.fromkeys(given, 0j)
    at = np.array(list(given.values()))
    at -= at.mean()
    size = np.array([sizes[name] for name in given])
    first, second = np.triu_indices(len(at), 1)
    needed = (size[first] + size[second]) / 2 + complex(gap, gap) * 0.4

    def stretched(stretch: float) -> Places:
        points = at.real * stretch + 1j * at.imag
        closest = _closest(points[first] - points[second], needed)
        # A small graph gets room to breathe; two vertices nearly on one spot may overlap.
        natural = (30 + gap) * math.sqrt(len(at)) / 2 / np.abs(points).max()
        scale = np.clip(1 / closest, natural, 12 * natural)
        return dict(zip(given, (points * scale).tolist(), strict=True))

    def cost(stretch: float) -> float:
        return max(_overflow(stretched(stretch), sizes), 1) * (1 + abs(math.log(stretch)) / 3)

    return stretched(min(_STRETCHES, key=cost))


def _completed(
    graph: MixedGraph, given: Places, sizes: Mapping[str, complex], gap: float
) -> Places:
    """Return `given`, with each other vertex at the free spot nearest to its neighbours."""
    places = dict(given)
    for name in graph.names:
        if name in places:
            continue
        near = [v for edge in graph.directed + graph.bidirected if name in edge for v in edge]
        centre = np.mean([places[v] for v in near if v in places] or list(places.values()))
        taken = np.array(list(places.values()))
        needed = np.array([(sizes[v] + sizes[name]) / 2 for v in places]) + complex(gap, gap)
        spiral = (centre + gap / 2 * math.sqrt(i) * np.exp(2.4j * i) for i in count())
        places[name] = complex(next(at for at in spiral if _closest(taken - at, needed) >= 1))
    return places


def _closest(apart: Points, needed: Points) -> float:
    """Return the least distance between two vertices, as a share of what they need."""
    return float(np.hypot(apart.real / needed.real, apart.imag / needed.imag).min())


def _layered(graph: MixedGraph, sizes: Mapping[str, complex], gap: float, direction: str) -> Places:
    # A vertex with bidirected edges alone would otherwise lie far from its siblings.
    has_layer = {name for edge in graph.directed for name in edge}
    edges = [*graph.directed, *(e for e in graph.bidirected if not has_layer.issuperset(e))]
    if len(edges) > _DENSE:
        edges = _skeleton(edges)
    drawing = require("pygraphviz", "draw", "Laying out a graph").AGraph(directed=True)
    drawing.graph_attr.update(
        rankdir=direction, ranksep=gap / INCH, nodesep=0.8 * gap / INCH, splines="none"
    )
    if len(edges) > _QUICK:
        drawing.graph_attr.update(nslimit=2, nslimit1=2, mclimit=0.3)
    drawing.node_attr.update(label="", fixedsize=True)
    number = {name: str(i) for i, name in enumerate(graph.names)}
    for name, i in number.items():
        drawing.add_node(i, width=sizes[name].real / INCH, height=sizes[name].imag / INCH)
    drawing.add_edges_from([(number[a], number[b]) for a, b in edges])
    drawing.layout("dot")
    return {
        name: complex(*map(float, drawing.get_node(i).attr["pos"].split(",")))
        for name, i in number.items()
    }


def _skeleton(edges: list[Edge]) -> list[Edge]:
    """Return few edges that give the same layers. Graphviz is slow on those that cross many."""
    import networkx as nx

    graph = nx.DiGraph(edges)
    rank = {name: -i for i, name in enumerate(nx.dfs_postorder_nodes(graph))}
    forward = [(a, b) if rank[a] < rank[b] else (b, a) for a, b in edges]  # no cycle is left
    needed = nx.transitive_reduction(nx.DiGraph(forward))
    return [edge for edge in forward if needed.has_edge(*edge)]

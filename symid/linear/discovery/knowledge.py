"""What the user requires or forbids, as masks of edges."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from symid.api.graph import Graph
from symid.errors import OptionError, suggestion
from symid.graph.mixed import Edge, MixedGraph
from symid.linear.discovery.problem import Problem
from symid.linear.sample import Sample
from symid.names import quoted
from symid.tables.tally import Array

# Graph text, a graph, or several texts or (cause, effect) pairs of names or column numbers.
Edges: TypeAlias = str | MixedGraph | Iterable[str | tuple[str, str] | tuple[int, int]]


def edge_graph(edges: Edges, columns: Sequence[str]) -> Graph:
    """Return the graph of these edges, all of which must join `columns`."""
    directed: list[Edge] = []
    bidirected: list[Edge] = []
    for part in [edges] if isinstance(edges, str | MixedGraph) else edges or ():
        if isinstance(part, str | MixedGraph):
            graph = Graph(part)
            if not graph.directed + graph.bidirected and graph.names:
                raise OptionError(f"{str(graph)!r} holds no edge. Write 'A -> B', or [('A', 'B')].")
            directed += graph.directed
            bidirected += graph.bidirected
        elif isinstance(part, tuple | list) and len(part) == 2:
            directed.append((_name(part[0], columns), _name(part[1], columns)))
        else:
            raise OptionError(f"{part!r} is not an edge. Write 'A -> B', or [('A', 'B')].")
    graph = Graph.from_edges(directed, bidirected)
    for name in graph.names:
        if name not in columns:
            advice = suggestion(name, columns, "columns")
            raise OptionError(f"An edge names {name!r}, which is not a column. {advice}")
    return graph


def posed(sample: Sample, require: Graph, forbid: Graph, alpha: float, most: int) -> Problem:
    """Return the problem of learning from `sample`, or say how the demands contradict."""
    number = {name: v for v, name in enumerate(sample.names)}

    def mask(edges: Iterable[Edge]) -> Array:
        marked = np.zeros((len(number), len(number)), bool)
        for a, b in edges:
            marked[number[a], number[b]] = True
        return marked

    required, forbidden = mask(require.directed), mask(forbid.directed)
    confounded, unconfounded = (m | m.T for m in map(mask, (require.bidirected, forbid.bidirected)))
    for clashes, problem in (
        (required & forbidden, "{} -> {} is both required and forbidden."),
        (confounded & unconfounded, "{} <-> {} is both required and forbidden."),
        (required & confounded, "{0} -> {1} and {0} <-> {1} form a bow, which cannot be learned."),
    ):
        for pair in np.argwhere(clashes):
            raise OptionError(problem.format(*(quoted(sample.names[v]) for v in pair)))
    for v in np.flatnonzero(required.sum(axis=0) > most):
        raise OptionError(f"{quoted(sample.names[v])} must have over {most} parents. Allow more.")
    allowed = ~(forbidden | confounded | np.eye(len(number), dtype=bool))
    return Problem(sample, alpha, most, required, allowed, confounded, unconfounded)


def _name(end: str | int, columns: Sequence[str]) -> str:
    is_place = isinstance(end, int | np.integer) and str(end) not in columns
    return columns[int(end)] if is_place and 0 <= int(end) < len(columns) else str(end)

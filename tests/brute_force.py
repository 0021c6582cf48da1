"""Ground truth for the tests: random graphs, and explicit models summed over every state.

Nothing here uses symid's graph algorithms or its numeric back end.
"""

import itertools
import random
from graphlib import TopologicalSorter

import numpy as np
import polars as pl
from opt_einsum import contract

from symid import Graph


def random_graph(seed, low=3, high=7, latent=0):
    """Return a random acyclic graph with bidirected edges, and `latent` hidden vertices."""
    rng = random.Random(seed)
    names = [f"V{i}" for i in range(rng.randint(low, high))] + [f"U{i}" for i in range(latent)]
    order = rng.sample(names, len(names))
    pairs = list(itertools.combinations(order, 2))
    arrows, arcs = rng.uniform(1.5, 4) / len(names), rng.uniform(0.3, 2) / len(names)
    return Graph.from_edges(
        [pair for pair in pairs if rng.random() < arrows],
        [pair for pair in pairs if rng.random() < arcs],
        names=names,
        latent=[name for name in names if name.startswith("U")],
    )


def random_roles(graph, seed, conditions=2):
    """Return disjoint lists of outcomes, treatments and conditions. Outcomes tend to come late."""
    rng = random.Random(seed)
    order = [v for v in causal_order(graph) if v in graph.vertices and v not in graph.selected]
    rest = sorted(order, key=lambda v: order.index(v) + rng.gauss(0, len(order) / 3))
    outcomes = [rest.pop() for _ in range(rng.choice([1, 1, 2]) if len(rest) > 2 else 1)]
    rng.shuffle(rest)
    treatments = [rest.pop() for _ in range(rng.choice([1, 1, 2])) if rest]
    return outcomes, treatments, rest[: rng.choice([0, rng.randint(0, conditions)])]


def query_of(outcomes, treatments, conditions=(), kind="p"):
    """Return the text of a query. `kind` is "p", "p*" or "E"."""
    given = [f"do({', '.join(treatments)})"] * bool(treatments) + list(conditions)
    inside = ", ".join(outcomes) + " | " * bool(given) + ", ".join(given)
    return f"E[{inside}]" if kind == "E" else f"{kind}({inside})"


def causal_order(graph):
    sorter = TopologicalSorter(dict.fromkeys(graph.names, ()))
    for a, b in graph.directed:
        sorter.add(b, a)
    return list(sorter.static_order())


class Model:
    """A random positive model of a graph, with a hidden variable for each bidirected edge.

    Variables take the values 0, 1 and perhaps 2. Those in `differs` get other mechanisms than
    in the model with the same seed.
    """

    def __init__(self, graph, seed=0, levels=None, differs=()):
        rng = np.random.default_rng(seed)
        self.graph = graph = Graph(graph)
        self.parents = {v: [a for a, b in graph.directed if b == v] for v in graph.names}
        for arc in graph.bidirected:
            self.parents[arc] = []
            for end in arc:
                self.parents[end].append(arc)
        self.levels = {v: levels or int(rng.integers(2, 4)) for v in self.parents}
        self.tables = {v: self._mechanism(v, rng) for v in self.parents}
        self.tables |= {v: self._mechanism(v, rng) for v in differs}

    def _mechanism(self, v, rng):
        weights = rng.random([self.levels[u] for u in (*self.parents[v], v)]) ** 2 + 0.05
        return weights / weights.sum(-1, keepdims=True)

    def distribution(self, outcomes, do=(), given=()):
        """Return p(outcomes | do(do), given), with axes for do, given and outcomes in turn."""
        number = {v: i for i, v in enumerate(self.parents)}
        operands = []
        for v, table in self.tables.items():
            if v in do:
                operands += [np.ones(self.levels[v]), [number[v]]]
            else:
                operands += [table, [number[u] for u in (*self.parents[v], v)]]
        joint = contract(*operands, [number[v] for v in (*do, *given, *outcomes)])
        return joint / joint.sum(tuple(range(-len(outcomes), 0)), keepdims=True)

    def mean(self, outcome, do=(), given=()):
        """Return E[outcome | do(do), given], with axes for do and given in turn."""
        return self.distribution([outcome], do, given) @ np.arange(self.levels[outcome])

    def frame(self, measured=None, do=(), selected=()):
        """Return an exact table, with its weights in the column `count`."""
        if measured is None:
            measured = [v for v in self.graph.vertices if v not in (*do, *selected)]
        joint = self.distribution(measured, do, selected)
        joint = joint[(slice(None),) * len(do) + (1,) * len(selected)]
        cells = np.indices(joint.shape).reshape(joint.ndim, -1)
        columns = dict(zip((*do, *measured), cells, strict=True))
        return pl.DataFrame(columns | {"count": joint.ravel() * 1e6})

    def sample(self, rows, seed=0):
        """Return independent rows of the observed variables."""
        exact = self.frame()
        chances = exact["count"].to_numpy() / 1e6
        return exact.drop("count")[np.random.default_rng(seed).choice(len(exact), rows, p=chances)]

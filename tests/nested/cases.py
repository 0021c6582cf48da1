"""Graphs and tables that the tests of nested models share."""

import itertools
import random

import numpy as np
import polars as pl

from symid import Graph
from tests.brute_force import Model

VERMA = "A0 -> L1 -> A1 -> Y; A0 -> A1; L1 <-> Y"
INSTRUMENT = "Z -> X -> Y; X <-> Y"
# Evans and Richardson 2019, Table 1.
WISCONSIN = dict(zip("XEMY", np.indices((2, 2, 2, 2)).reshape(4, -1), strict=True)) | {
    "count": [241, 162, 53, 39, 82, 176, 13, 16, 161, 148, 33, 29, 113, 364, 16, 30]
}


def confounded_graph(seed, low=4, high=6):
    """Return a random graph that is sparse enough for constraints, often Verma's kind."""
    rng = random.Random(seed)
    names = [f"V{i}" for i in range(rng.randint(low, high))]
    order = rng.sample(names, len(names))
    directed, bidirected = [], []
    for (i, a), (j, b) in itertools.combinations(enumerate(order), 2):
        if rng.random() < (0.75 if j == i + 1 else 0.12):
            directed.append((a, b))
        if rng.random() < (0.15 if j == i + 1 else 0.45):
            bidirected.append((a, b))
    return Graph.from_edges(directed, bidirected, names=names)


def latent_model(seed, low=4, high=6):
    """Return a random latent-variable model, with some ternary variables if it is small."""
    graph = confounded_graph(seed, low, high)
    return Model(graph, seed, levels=None if len(graph.vertices) < 5 else 2)


def drawn(model, rows, seed=0):
    """Return a table of counts drawn from a model, with its empty cells."""
    exact = model.frame()
    chances = exact["count"].to_numpy() / exact["count"].sum()
    return exact.with_columns(count=np.random.default_rng(seed).multinomial(rows, chances))


def table_of(names, counts):
    """Return an array of counts as a data frame."""
    counts = np.asarray(counts)
    cells = np.indices(counts.shape).reshape(counts.ndim, -1)
    return pl.DataFrame(dict(zip(names, cells, strict=True)) | {"count": counts.ravel()})

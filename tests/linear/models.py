"""Random linear models, and their exact cumulants by plain matrix algebra."""

from fractions import Fraction
from itertools import combinations, permutations, product
from math import prod

import numpy as np
import sympy

from symid import Graph, linear

SKEWED = np.array([-1.0, -0.7, -0.2, 1.9])
SYMMETRIC = np.array([-1.3, -0.6, 0.6, 1.3])


def random_graph(random, size, density=0.4, cyclic=False, arcs=0.0, hidden=0):
    names = [f"V{v}" for v in range(size)]
    pairs = permutations(names, 2) if cyclic else combinations(names, 2)
    directed = [pair for pair in pairs if random.random() < density / (1 + cyclic)]
    bidirected = [pair for pair in combinations(names, 2) if random.random() < arcs]
    latent = [f"H{h}" for h in range(hidden)]
    directed += [(h, name) for h in latent for name in random.sample(names, 3)]
    return Graph.from_edges(directed, bidirected, names=names, latent=latent)


class Exact:
    """A model with random rational parameters. `values` has them by their symbols."""

    def __init__(self, graph, random, free=False, weights=None):
        self.random, self.values = random, {}
        self.joint = [set(edge) for edge in graph.bidirected]
        self.names, directed = list(graph.names), graph.directed
        if free:
            self.joint += [{b for a, b in directed if a == cause} for cause in graph.latent]
            self.names = list(graph.vertices)
            directed = [edge for edge in directed if edge[0] not in graph.latent]
        self.weights = weights or {edge: self.value(linear.weight(*edge)) for edge in directed}
        unmixing = sympy.eye(len(self.names))
        for (a, b), value in self.weights.items():
            unmixing[self.names.index(a), self.names.index(b)] = -value
        self.mixing = {
            (self.names[a], self.names[b]): Fraction(value)
            for (a, b), value in unmixing.inv().todok().items()
        }

    def value(self, symbol):
        size = self.random.choice([-1, 1]) * self.random.randrange(10**5, 10**6)
        return self.values.setdefault(symbol, sympy.Rational(size, 1_000_003))

    def cumulant(self, *ends):
        tops = {(name,) * len(ends) for name in self.names}
        tops.update(top for edge in self.joint for top in product(edge, repeat=len(ends)))
        total = 0
        for top in sorted(tops):
            if paths := prod(self.mixing.get(pair, 0) for pair in zip(top, ends, strict=True)):
                total += paths * Fraction(self.value(linear.error_cumulant(*top)))
        return total

    def evaluate(self, expr):
        """Return the value of an expression in weights, error cumulants and moments."""
        values = {
            s: sympy.Rational(self.cumulant(*s.vertices))
            if s.letter in ("s", "t", "c")
            else self.value(s)
            for s in sorted(expr.free_symbols, key=str)
        }
        return expr.xreplace(values)


def coefficients(random, shape):
    return random.choice([-1, 1], shape) * random.uniform(0.5, 0.9, shape)


def random_dag(random, size):
    weights = np.zeros((size, size))
    for v in range(1, size):
        parents = random.choice(v, min(v, random.integers(1, 3)), replace=False)
        weights[parents, v] = coefficients(random, len(parents))
    order = random.permutation(size)
    return weights[np.ix_(order, order)]


def random_cycles(random, sizes):
    weights, start = np.zeros((sum(sizes), sum(sizes))), 0
    for size in sizes:
        cycle = np.arange(start, start + size)
        weights[cycle, np.roll(cycle, -1)] = coefficients(random, size) * (size > 1)
        for parent in random.choice(start, min(start, 2), replace=False):
            weights[parent, random.choice(cycle)] = coefficients(random, ())
        start += size
    return weights


def random_bow_free(random, size, groups):
    """Return weights, and the loadings of hidden causes with these children."""
    weights, loadings = random_dag(random, size), np.zeros((len(groups), size))
    for cause, group in enumerate(groups):
        weights[np.ix_(group, group)] = 0
        loadings[cause, list(group)] = coefficients(random, len(group))
    return weights, loadings


def mixed(sources, weights, loadings=None):
    """Return the variables, given a column for each error and then for each hidden cause."""
    size = len(weights)
    errors = sources[:, :size] + (0 if loadings is None else sources[:, size:] @ loadings)
    return errors @ np.linalg.inv(np.eye(size) - weights)


def population(values, count, random):
    """Return every combination of `values`: columns that are exactly independent."""
    return np.array(list(product(values, repeat=count))) * random.uniform(0.7, 1.3, count)


def draws(random, kind, rows, count):
    shape = (rows, count)
    return {
        "skewed": lambda: random.exponential(size=shape),
        "flat": lambda: random.uniform(-1.7, 1.7, shape),
        "peaked": lambda: random.laplace(size=shape),
        "gaussian": lambda: random.normal(size=shape),
    }[kind]()

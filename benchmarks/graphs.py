"""Seeded families of graphs, each with the treatments and the outcome of its query."""

import random

from symid import Graph


def sparse(size, seed, confounded=0.25, treatments=1):
    """One or two children within a tenth of the order, and treatments from the middle third."""
    rng, window = random.Random(seed), max(3, size // 10)

    def later(v, reach):
        return f"V{rng.randrange(v + 1, min(size, v + reach + 1))}"

    arrows = [
        (f"V{v}", later(v, window)) for v in range(size - 1) for _ in range(rng.randint(1, 2))
    ]
    starts = rng.choices(range(size - 1), k=int(size * confounded))
    graph = Graph.from_edges(arrows, [(f"V{v}", later(v, 2 * window)) for v in starts])
    chosen = rng.sample(range(size // 3, 2 * size // 3), treatments)
    return graph, [f"V{v}" for v in chosen], f"V{size - 1}"


def giant_district(size, seed):
    """A sparse graph with as many bidirected edges as vertices."""
    return sparse(size, seed, confounded=1)


def dense(size, seed):
    """Each pair has a directed edge with chance 0.3, and there are size / 10 bidirected edges."""
    rng = random.Random(seed)
    pairs = [(f"V{a}", f"V{b}") for b in range(size) for a in range(b)]
    arrows = [pair for pair in pairs if rng.random() < 0.3]
    graph = Graph.from_edges(
        arrows, rng.sample(pairs, size // 10), names=map("V{}".format, range(size))
    )
    return graph, [f"V{size // 2}"], f"V{size - 1}"


def effect(treatments, outcome):
    """Return the text of the query."""
    return f"p({outcome} | do({', '.join(treatments)}))"

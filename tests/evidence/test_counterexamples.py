"""Counterexamples, rechecked by running their equations on every state of the noise."""

import random
from collections import Counter
from fractions import Fraction
from graphlib import TopologicalSorter

import numpy as np
import pytest

import symid
from symid.evidence.parity import Bit, Noise, ParityModel
from symid.expression.query import Contrast
from symid.parsing.queries import parse_query
from tests.brute_force import query_of, random_graph, random_roles

MOST_NOISE = 16


def failure(query, graph, **sources):
    with pytest.raises(symid.NotIdentified) as caught:
        symid.identify(query, graph, **sources)
    return caught.value


def noise_of(model):
    return sorted(
        {x for inputs in model.equations.values() for x in inputs if isinstance(x, Noise)}
    )


def run(model, do):
    """Return each variable's state, and a whole-number weight, for every state of the noise."""
    noise = noise_of(model)
    rows = np.arange(2 ** len(noise))
    bits = {source: rows >> i & 1 for i, source in enumerate(noise)}
    weights = np.ones_like(rows)
    for source in noise:
        weights *= 9 - 8 * bits[source] if source.kind == "flip" else 1
    states = Counter()
    for bit in TopologicalSorter(model.equations).static_order():
        if isinstance(bit, Bit):
            natural = sum(bits[source] for source in model.equations[bit]) % 2
            bits[bit] = rows * 0 + (do[bit.name] >> bit.place & 1 if bit.name in do else natural)
            states[bit.name] += bits[bit] << bit.place
    return states, weights


def value(query, model, labels):
    if isinstance(query, Contrast):
        left, right = value(query.left, model, labels), value(query.right, model, labels)
        return left - right if query.operator == "-" else left / right
    states, weights = run(model, {e.name: labels[e.name].index(e.value) for e in query.treatments})

    def weight(events):
        held = [states[name] == labels[name].index(value) for name, value, _ in events]
        return int(weights[np.all([weights > 0, *held], axis=0)].sum())

    given = query.conditions
    if not query.is_mean:
        return Fraction(weight(query.outcomes + given), weight(given))
    name = query.outcomes[0].name
    total = sum(int(label) * weight((*given, (name, label, ()))) for label in labels[name])
    return Fraction(total, weight(given))


def joint(model, graph):
    states, weights = run(model, {})
    cell, size = 0, 0
    for name in sorted(set(states) - set(graph.latent)):
        cell, size = cell << model.widths[name] | states[name], size + model.widths[name]
    table = np.zeros(2**size, dtype=np.int64)
    np.add.at(table, cell, weights)
    return table // np.gcd.reduce(table)


def recheck(query, graph, example):
    """Assert all that a counterexample claims. Return False if it is too large to run."""
    graph = symid.Graph(graph)
    asked, answered = parse_query(query), parse_query(example.query)
    sides = [q[::2] if isinstance(q, Contrast) else [q] for q in (asked, answered)]
    for one, other in zip(*sides, strict=True):
        for mine, theirs in zip(one.events, other.events, strict=True):
            assert mine.name == theirs.name and mine.value in (None, theirs.value)
    for model in example.models:
        readers = {source: set() for source in noise_of(model)}
        for bit, inputs in model.equations.items():
            for source in inputs:
                if isinstance(source, Bit):
                    assert (source.name, bit.name) in graph.directed
                else:
                    readers[source].add(bit.name)
        assert all(len(r) == 1 or r in map(set, graph.bidirected) for r in readers.values())
    if len(noise_of(example.models[0])) > MOST_NOISE:
        return False
    first, second = (joint(model, graph) for model in example.models)
    assert first.all() and (first == second).all()
    values = tuple(value(answered, model, example.labels) for model in example.models)
    assert values == example.values and values[0] != values[1]
    return True


def random_query(graph, seed):
    """Return a distribution, a mean, or a contrast of two, with values or without."""
    rng = random.Random(seed)
    outcomes, treatments, conditions = random_roles(graph, seed, conditions=3)
    kind = rng.choice(["p", "E"])

    def at(names, *values):
        return [name + rng.choice(values) for name in names]

    anything = ("", "=0", "=1", "=2", "=high")
    outcomes = outcomes[:1] if kind == "E" else at(outcomes, *anything)
    conditions, others = at(conditions, *anything), at(treatments[1:], *anything)
    left, right = (
        query_of(outcomes, at(treatments[:1], *values) + others, conditions, kind)
        for values in (("", "=1", "=yes"), ("=0", "=5"))
    )
    return rng.choice([left, f"{left} - {right}", f"{left} / {right}"])


def test_every_unidentified_query_gets_a_counterexample_that_checks():
    rechecked = 0
    for seed in range(900):
        graph = random_graph(seed, 3, 8, latent=seed % 3)
        query = random_query(graph, seed)
        try:
            symid.identify(query, graph)
        except symid.NotIdentified as error:
            rechecked += recheck(query, graph, error.counterexample())
    assert rechecked > 150


@pytest.mark.parametrize(
    ("query", "graph"),
    [
        ("p(Y | do(X), Z)", "X -> Z; Y -> Z; X <-> Z"),
        ("p(Y, W | do(X))", "R -> W -> X -> Y; A -> X; Y <-> R <-> A <-> W <-> X"),
        ("p(Y | do(X), Z, S)", "X -> Z; X <-> Z; Y -> C <- F -> Z; C -> S"),
        ("p(Y=1 | do(X=1)) / p(Y=1 | do(X=0))", "X -> M -> Y; X <-> M"),
        ("E[Y | do(X=1)] / E[Y | do(X=0)]", "X -> U -> Y; U <- V -> X; U [latent]; V [latent]"),
        ("E[Y | do(X), Z=1] - E[Y | do(X), Z=0]", "X -> Y <-> Z; X <-> Y"),
        ("E[Y | do(X=1)] - E[Y]", "X -> Y; X <-> Y"),
        ("E[Y | do(X=1, W=1)] - E[Y | do(X=1)]", "X -> Y <- W; X <-> Y"),
        ("p(Y, V | do(X, A=1)) - p(Y, V | do(X, A=0))", "X -> Y; X <-> Y; A -> V"),
        ("p(Y | do(X))", "X -> Y; X <-> Y; X -> S; S [selected]"),
    ],
)
def test_hard_hedges_and_contrasts(query, graph):
    assert recheck(query, graph, failure(query, graph).counterexample())


def test_the_check_tells_observed_distributions_apart():
    x, y, coin, flip = Bit("X", 0), Bit("Y", 0), Noise("coin", 1), Noise("flip", 1)
    laws = [
        ParityModel({x: (coin,), y: inputs}).law(hidden=())
        for inputs in [(x, coin, flip), (flip,), (x, flip), (x,)]
    ]
    assert laws[0] == laws[1] != laws[2] and laws[3] is None


def test_a_large_graph_gets_small_models():
    chain = "; ".join(f"V{i} -> V{i + 1}; V{i} <-> V{i + 1}" for i in range(500))
    graph = f"{chain}; V500 -> X -> Y; V500 <-> X <-> Y"
    example = failure("p(Y | do(X))", graph).counterexample()
    assert repr(example.models[0]) == "X = coin(1)\nY = X + coin(1) + flip(1)"


def test_values_that_are_very_close_still_print_apart():
    graph = "X <-> V0; X -> " + " -> ".join(f"V{i}" for i in range(400))
    example = failure("p(V399 | do(X))", graph).counterexample()
    assert example.values == (Fraction(1, 2), (1 + Fraction(4, 5) ** 400) / 2)
    assert "about 1/2 + 8.609e-40" in " ".join(str(example).split())


def test_other_kinds_point_to_the_remedies():
    error = failure("p(Y[X=0]=0 | X=1, Y=1)", "X -> Y")
    assert not error.has_counterexample and "counterexample" not in str(error)
    with pytest.raises(symid.QueryError, match="remedies"):
        error.counterexample()

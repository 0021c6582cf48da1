"""With saturated models on exact joints, every method equals the truth."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest

import symid
from symid.estimation.aims import OutOfReach
from symid.expression.notation import query_text
from symid.identification.problem import read_query
from tests.brute_force import Model, query_of, random_graph, random_roles
from tests.core.test_counterfactuals import Equations, random_query

pytestmark = pytest.mark.filterwarnings("ignore::symid.SymidWarning", "error::RuntimeWarning")
METHODS = ("regression", "weighting", "doubly robust")
NAPKIN = "W -> Z -> X -> Y; X <-> W <-> Y"


def all_methods(query, graph, table):
    options = {"weights": "count", "weight_type": "frequency", "terms": "saturated"}
    return [symid.estimate(query, graph, table, method=m, **options) for m in METHODS]


def check_effect(graph, outcomes, treatments, conditions, seed):
    """Compare with brute force, and return which kind of design served."""
    model = Model(graph, seed, levels=2 if seed % 5 else None)
    kind = "E" if len(outcomes) == 1 and seed % 2 else "p"
    query = query_of(outcomes, treatments, conditions, kind)
    if not symid.is_identified(query, graph):
        return "not identified"
    try:
        results = all_methods(query, graph, model.frame())
    except OutOfReach:
        return "refused"
    truth = model.distribution(outcomes, treatments, conditions)
    truth = truth @ np.arange(truth.shape[-1]) if kind == "E" else truth
    for result in results:
        assert result.columns["estimate"] == pytest.approx(truth.ravel()), (graph, query)
    return next(
        (word for word in ("within", "napkin", "mediators") if word in result.reason), "set"
    )


def tangled_graph(seed):
    """Return a chain with further edges: more often than a random graph, it needs ratios."""
    rng = random.Random(seed)
    names = [f"V{i}" for i in range(rng.randint(4, 7))]
    far = [(a, b) for a, b in itertools.combinations(names, 2) if int(b[1]) > int(a[1]) + 1]
    arrows = [pair for pair in itertools.pairwise(names) if rng.random() < 0.9]
    arrows += [pair for pair in far if rng.random() < 0.15]
    return symid.Graph.from_edges(arrows, [pair for pair in far if rng.random() < 0.3], names=names)


def check_tangled(seed):
    graph, rng = tangled_graph(seed), random.Random(seed)
    *others, outcome = graph.vertices
    others.sort(key=lambda v: int(v[1]) + rng.gauss(0, 1.5))
    treatments = [others.pop() for _ in range(rng.choice([1, 1, 2]))]
    return check_effect(graph, [outcome], treatments, rng.sample(others, seed % 7 == 0), seed)


def check_counterfactual(query, graph, seed):
    equations = Equations(graph, seed)
    try:
        results = all_methods(query, graph, equations.frame())
    except (symid.NotIdentified, OutOfReach) as error:
        return type(error).__name__
    truth = equations.value(read_query(query, equations.graph))
    assert [result.value for result in results] == pytest.approx([truth] * 3), (graph, query)
    return "estimated"


def check_named_effect(seed):
    graph, rng = random_graph(seed, 3, 5), random.Random(seed)
    graph = graph.replace(bidirected=graph.bidirected[:2])
    x, m, y = sorted(rng.sample(graph.vertices, 3), key=graph.admg.number.get)
    queries = [
        f"E[{y}[{x}=1] | {x}=1] - E[{y}[{x}=0] | {x}=1]",
        f"E[{y}[{x}=1, {m}[{x}=0]]] - E[{y}[{x}=0]]",
        f"p({y}[{x}=1, {m}[{x}=0]]=1 | {x}=2)",
        f"E[{y}[{m}[{x}=0]]]",
        f"E[{y}[{x}=1, {m}]]",
        f"E[{y}[{m}=1] | {m}=0, {x}=1]",
    ]
    return check_counterfactual(queries[seed % len(queries)], graph, seed)


def check_any_counterfactual(seed):
    graph = random_graph(seed, 3, 4)
    graph = graph.replace(bidirected=graph.bidirected[:2])
    query = query_text(random_query(graph, seed))
    try:
        symid.identify(query, graph)
    except symid.SymidError:
        return "no formula"
    return check_counterfactual(query, graph, seed)


def test_random_graphs():
    graphs = {seed: random_graph(seed, 4, 6, latent=seed % 3 == 0) for seed in range(120)}
    kinds = Counter(check_effect(g, *random_roles(g, seed), seed) for seed, g in graphs.items())
    assert kinds["set"] > 50 and kinds["refused"] <= 2


def test_tangled_graphs():
    kinds = Counter(map(check_tangled, range(250)))
    assert kinds["napkin"] >= 3 and kinds["mediators"] >= 10 and kinds["refused"] <= 8


@pytest.mark.parametrize(
    ("graph", "treatments", "conditions", "kind"),
    [
        ("C -> {X M Y}; X -> M -> Y; X <-> Y", "X", "", "mediators"),
        ("C -> {X M Y}; X -> M -> Y; X <-> Y", "X", "C", "mediators"),
        ("A -> L -> B -> Y; A -> {B Y}; L <-> Y", "AB", "", "set"),
        ("X -> Y -> D; C -> {X Y D}", "X", "D", "set"),
        (NAPKIN, "X", "", "napkin"),
        (f"{NAPKIN}; C -> {{W Z X Y}}", "X", "", "within"),
        (f"{NAPKIN}; {{C S}} -> {{W Z X Y}}", "X", "S", "within"),
    ],
)
@pytest.mark.parametrize("seed", [0, 1])
def test_named_graphs(graph, treatments, conditions, kind, seed):
    assert check_effect(graph, ["Y"], list(treatments), list(conditions), seed) == kind


def test_effects_on_the_treated_and_natural_effects():
    kinds = Counter(map(check_named_effect, range(72)))
    assert kinds["estimated"] >= 40 and kinds["OutOfReach"] <= 12


def test_other_counterfactuals_are_right_or_refused():
    kinds = Counter(map(check_any_counterfactual, range(120)))
    assert kinds["estimated"] >= 10 and kinds["OutOfReach"] >= 5

import itertools

import pytest

import symid
from symid import nested
from symid.nested.margins import Margins
from symid.nested.moves import Moves
from symid.nested.scoring import Scorer
from symid.tables.counts import count
from tests.brute_force import Model
from tests.nested.cases import VERMA, WISCONSIN, drawn, latent_model


def test_wisconsin():
    result = nested.search(WISCONSIN, weights="count")
    assert result.bic < 8061.65
    assert len(result.graph.directed) == 3
    assert not result.more_ties
    assert len({result.graph, *result.ties}) == len(result.ties) + 1 > 4
    for graph in result.ties:
        assert nested.fit(graph, WISCONSIN, "count").bic == pytest.approx(result.bic, abs=1e-4)
    assert nested.search(WISCONSIN, "count", most_ties=2).more_ties


@pytest.mark.parametrize("seed", range(4))
def test_three_variables_against_every_graph(seed):
    table = drawn(latent_model(seed, 3, 3), 3000)
    joins = ["", "{} -> {}", "{} <- {}", "{} <-> {}", "{0} -> {1} <-> {0}", "{0} <- {1} <-> {0}"]
    scores = []
    for a, b, c in itertools.product(joins, repeat=3):
        text = f"V0; V1; V2; {a.format('V0', 'V1')}; {b.format('V1', 'V2')}; {c.format('V2', 'V0')}"
        if not any(all(arrow in join for join in (a, b, c)) for arrow in (" -> ", " <- ")):
            scores.append(nested.fit(text, table, "count").bic)
    assert nested.search(table, "count").bic == pytest.approx(min(scores))


def test_a_verma_constraint_is_found():
    table = drawn(Model(VERMA, 5, levels=2), 10**8)
    result = nested.search(table, "count")
    assert result.bic <= nested.fit(VERMA, table, "count").bic + 1e-4
    assert [c.kind for c in nested.constraints(result.graph)] == ["Verma"]


@pytest.mark.parametrize("seed", range(8))
def test_scores_are_the_fits_and_floors_are_below(seed):
    model = latent_model(seed)
    table, names = drawn(model, 500), model.graph.vertices
    scorer = Scorer(Margins(count(table, names, weights="count"), names))
    free = Moves(names, None, None, ())
    for shape, _ in free.around(Moves(names, model.graph, None, ()).start):
        score = scorer.score(shape)
        floor, bic = scorer.floor(score), nested.fit(free.graph(shape), table, "count").bic
        assert floor < bic + 1e-4
        assert scorer.bic(score) == pytest.approx(bic, abs=1e-4)


def test_background_knowledge_binds_every_graph():
    options = {
        "require": "M <-> Y",
        "forbid": ["E -> Y", "X <-> E"],
        "tiers": ["X", ["E", "M"], "Y"],
    }
    result = nested.search(WISCONSIN, "count", **options)
    tier = {"X": 0, "E": 1, "M": 1, "Y": 2}
    for graph in (result.graph, *result.ties):
        arcs = set(map(frozenset, graph.bidirected))
        assert frozenset("MY") in arcs
        assert frozenset("XE") not in arcs
        assert ("E", "Y") not in graph.directed
        assert all(tier[a] <= tier[b] for a, b in graph.directed)


def test_restarts_are_seeded_and_never_hurt():
    table = drawn(latent_model(1, 6, 6), 100_000)
    first, second = (nested.search(table, "count", seed=4, restarts=8) for _ in range(2))
    assert repr(first) == repr(second)
    assert first.bic <= nested.search(table, "count", restarts=0).bic + 1e-4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"require": "X -> Y", "forbid": "X -> Y"}, "also forbidden"),
        ({"require": "Y -> X", "tiers": ["X", "Y"]}, "against the tiers"),
        ({"require": "X -> E -> Y -> X"}, "cycle"),
        ({"require": "X -> Y -> X"}, "cycle"),
        ({"require": [("X", "Y")]}, "as text"),
        ({"tiers": ["X", ["X", "Y"]]}, "two tiers"),
        ({"forbid": "x -> Y"}, "Did you mean 'X'"),
        ({"restarts": -1}, "negative"),
        ({"columns": []}, "no variable"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(symid.SymidError, match=message):
        nested.search(WISCONSIN, "count", **options)

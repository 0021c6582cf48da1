"""The criteria on named graphs, on large ones, and from the command line."""

import json
from itertools import islice

import pytest
from click.testing import CliRunner

import symid
from symid.cli import main

EFFECT = "p(Y | do(X))"
MARKED = "X [exposure]; Y [outcome]; M [adjusted]; X -> Y; X <- A -> M <- B -> Y"


def test_sets_come_lazily_and_printing_uses_none_up():
    graph = "X -> Y; " + "; ".join(f"X <- A{i} -> B{i} -> Y" for i in range(60))
    sets = symid.adjustment_sets(EFFECT, graph)
    assert sets and repr(sets).endswith("...")
    assert next(sets) == tuple(f"B{i}" for i in range(60))
    assert len(set(islice(sets, 200))) == 200


def test_marks_count_only_when_asked_for():
    assert list(symid.adjustment_sets(None, MARKED)) == [()]
    assert sorted(symid.adjustment_sets(None, MARKED, adjusted=True)) == [("A", "M"), ("B", "M")]
    assert symid.check_adjustment(None, MARKED).path == "X <- A -> M <- B -> Y"


def test_a_check_names_what_is_wrong():
    graph = "X -> M -> Y; M -> D; X <- U -> Y; U [latent]"
    assert symid.check_adjustment(EFFECT, graph, []).path == "X <- U -> Y"
    check = symid.check_adjustment(EFFECT, graph, ["D", "M"])
    assert check.forbidden == ("D", "M") and "D is affected by M" in check.reason


def test_selection_needs_outside_data_on_a_covariate_that_it_skews():
    graph = "Z -> {X Y S}; X -> Y; S [selected]"
    assert not symid.adjustment_sets(EFFECT, graph)
    assert symid.check_adjustment(EFFECT, graph, "Z").path == "S <- Z -> Y"
    assert list(symid.adjustment_sets(EFFECT, graph, external=True)) == [("Z",)]
    assert not symid.front_door_sets(EFFECT, "X -> M -> Y -> S; S [selected]")


@pytest.mark.parametrize(
    ("graph", "chosen", "is_optimal"),
    [
        ("X -> M -> Y; A -> M; X <- I", ("A",), True),
        ("X -> Y <-> A <- B", ("A", "B"), True),
        ("Z1 -> X -> Y; Z1 <-> Z2 <-> Y", ("Z1", "Z2"), False),
        ("X -> Y <-> A <- B <-> X", (), False),
    ],
)
def test_optimal_sets(graph, chosen, is_optimal):
    best = symid.optimal_adjustment_set(EFFECT, graph)
    assert (best, best.is_optimal) == (chosen, is_optimal)


def test_a_long_chain_meets_no_recursion_limit():
    chain = " -> ".join(f"V{i}" for i in range(1500))
    graph = symid.Graph(f"X <- {chain} -> Y; X -> Y")
    assert next(symid.adjustment_sets(EFFECT, graph)) == ("V1499",)
    assert not symid.adjustment_roles(EFFECT, graph).required
    assert next(symid.front_door_sets(EFFECT, f"X -> {chain} -> Y; X <-> Y")) == ("V0",)


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ("p(Y[X=0] | X=1)", {}, "one total effect"),
        ("p(Y | X)", {}, "one total effect"),
        ("p(Y | do(X), M)", {}, "no treatment affects"),
        (EFFECT, {"include": "Y"}, "Leave out Y"),
        (EFFECT, {"include": "M", "exclude": "M"}, "both"),
        (EFFECT, {"exclude": "m"}, "Did you mean 'M'"),
    ],
)
def test_bad_input_is_refused_at_once(query, options, message):
    with pytest.raises(symid.SymidError, match=message):
        symid.adjustment_sets(query, "X -> M -> Y", **options)


@pytest.mark.parametrize(
    ("arguments", "status", "record"),
    [
        (["adjust", MARKED], 0, [[]]),
        (["adjust", MARKED, "--adjusted", "--exclude", "A"], 0, [["B", "M"]]),
        (["adjust", MARKED, "--optimal"], 0, {"variables": ["B"], "is_optimal": True}),
        (["adjust", "X -> Y; X <-> Y", EFFECT, "--optimal"], 1, []),
        (["front-door", "X -> M -> Y; X <-> Y", "ATE(X -> Y)"], 0, [["M"]]),
        (["instruments", "Z -> X -> Y; X <-> Y", EFFECT], 0, [{"name": "Z", "given": []}]),
        (["instruments", "X -> Y", EFFECT], 1, []),
    ],
)
def test_commands(arguments, status, record):
    result = CliRunner().invoke(main, [*arguments, "--format", "json"])
    assert (result.exit_code, json.loads(result.stdout)) == (status, record)


def test_the_check_command():
    assert CliRunner().invoke(main, ["adjust", MARKED, "--check", ""]).exit_code == 0
    assert CliRunner().invoke(main, ["adjust", MARKED, "--check", "", "--adjusted"]).exit_code == 1

"""Remedies against a search of every small set of changes."""

import itertools
import pickle

import networkx as nx
import pytest
from click.testing import CliRunner

import symid
from symid.api.failure import NoFormula
from symid.cli import main
from tests.brute_force import query_of, random_graph, random_roles


def failure(query, graph, **sources):
    with pytest.raises(NoFormula) as caught:
        symid.identify(query, graph, **sources)
    return caught.value


def minimal_sets(items, works):
    found = []
    for size in (1, 2, 3):
        for chosen in map(frozenset, itertools.combinations(items, size)):
            if not any(smaller < chosen for smaller in found) and works(chosen):
                found.append(chosen)
    return set(found)


def brute_edits(graph, outcomes, treatments, conditions):
    def effects(graph):
        dag = nx.DiGraph([(a, b) for a, b in graph.directed if b not in treatments])
        dag.add_nodes_from(graph.names)
        pairs = {(x, y) for x in treatments for y in outcomes if nx.has_path(dag, x, y)}
        return pairs, {x for x in treatments if nx.descendants(dag, x) & {*outcomes, *conditions}}

    def works(changes):
        changed = graph.replace(
            directed=[(a, b) for a, b in graph.directed if (a, "->", b) not in changes],
            bidirected=[(a, b) for a, b in graph.bidirected if (a, "<->", b) not in changes],
            latent=set(graph.latent) - changes,
        )
        query = query_of(outcomes, treatments, conditions)
        return symid.is_identified(query, changed) and effects(changed) == effects(graph)

    arrows = [(a, "->", b) for a, b in graph.directed]
    return minimal_sets(
        [*graph.latent, *arrows, *((a, "<->", b) for a, b in graph.bidirected)], works
    )


def brute_experiments(graph, query):
    def works(do):
        rest = [v for v in graph.vertices if v not in do]
        given = [query_of(graph.vertices, []), query_of(rest, sorted(do))]
        return bool(rest) and symid.is_identified(query, graph, given=given)

    return minimal_sets(graph.vertices, works)


def test_remedies_are_all_the_minimal_ones():
    sizes = set()
    for seed in range(160):
        graph = random_graph(seed, 3, 5, latent=seed % 2)
        roles = random_roles(graph, seed)
        query = query_of(*roles)
        if symid.is_identified(query, graph):
            continue
        remedies = failure(query, graph).remedies(most=500)
        edits = [frozenset(r.measured + r.ruled_out) for r in remedies if not r.experiment]
        trials = {
            frozenset(e.name for e in r.experiment.treatments) for r in remedies if r.experiment
        }
        assert remedies.complete and list(map(len, edits)) == sorted(map(len, edits))
        assert set(edits) == brute_edits(graph, *roles), (graph, query)
        assert trials == brute_experiments(graph, query), (graph, query)
        sizes |= set(map(len, edits))
    assert sizes == {1, 2, 3}


@pytest.mark.parametrize(
    ("query", "graph", "sources", "expected"),
    [
        ("p(Y | do(X))", "U -> {X Y}; X -> Y; U [latent]", {}, "Measure U."),
        ("p(Y | do(X), Z)", "X -> Z <-> Y; X <-> Z", {}, "Rule out the hidden cause of Z and Y."),
        ("p(Y | do(X))", "Z -> X -> Y; X <-> Z <-> Y", {}, "Run an experiment that sets Z."),
        ("p*(Y | do(X))", "X -> Y; X <-> Y", {"differs": ["Y"]}, "X in the target population."),
        ("p*(Y | do(X))", "U -> {X Y}; X -> Y; U [latent]", {"differs": ["U"]}, "Measure U."),
        ("p(Y | do(X))", "Z -> {X Y S}; X -> Y; S [selected]", {}, "Observe Z, free of selection."),
        ("NDE(X -> Y | M)", "X -> M -> Y; X -> Y; X <-> M", {}, "Run an experiment that sets X."),
        ("NDE(X -> Y | M)", "X -> M -> Y; X -> Y; M <-> Y", {}, "hidden cause of M and Y."),
        ("p(Y | do(X))", "X -> Y", {"given": ["p(X)", "p(Y)"]}, "Observe X and Y."),
        ("p(Y | do(A, B, C, D))", "{A B C D} -> Y; {A B C D} <-> Y", {}, "sets A, B, C and D."),
    ],
)
def test_each_kind_has_remedies_whose_formulas_hold(query, graph, sources, expected):
    remedies = failure(query, graph, **sources).remedies()
    assert any(repr(remedy).endswith(expected) for remedy in remedies), remedies
    for remedy in remedies:
        after = {"given": remedy.given, "differs": remedy.differs}
        assert symid.verify(symid.identify(query, remedy.graph, **after), query, remedy.graph)


def test_nothing_helps_the_probability_of_necessity():
    remedies = failure("p(Y[X=0]=0 | X=1, Y=1)", "X -> Y").remedies()
    assert not remedies and remedies.complete and "no experiment" in str(remedies)


def test_a_long_list_is_cut_short_and_says_so():
    graph = "X -> Y; X <-> " + " <-> ".join(f"V{i}" for i in range(30)) + " <-> Y; "
    remedies = failure("p(Y | do(X))", graph + "; ".join(f"V{i} -> X" for i in range(30))).remedies(
        4
    )
    assert len(remedies) == 8 and not remedies.complete and "may be more" in str(remedies)


def test_a_hedge_too_large_to_thin_still_gets_its_single_changes():
    names = [f"V{i}" for i in range(400)]
    graph = f"X -> Y; X <-> {' <-> '.join(names)} <-> Y; {{{' '.join(names)}}} -> X"
    assert len(failure("p(Y | do(X))", graph).remedies(1)[0].ruled_out) == 1


def test_errors_survive_pickling():
    error = failure("p(Y | do(X))", "X -> Y -> S; S [selected]")
    assert isinstance(error, symid.Undecided) and not isinstance(error, symid.NotIdentified)
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["why-not", "X -> Y; X <-> Y", "p(Y | do(X))"], 1, "Y = X + coin(1) + flip(1)"),
        (["why-not", "X -> Y; X <-> Y", "ATE(X -> Y)", "--format", "latex"], 1, r"\subsection*"),
        (["why-not", "X -> Y -> S; S [selected]", "p(Y | do(X))"], 3, "free of selection"),
        (["why-not", "X -> Y", "p(Y | do(X))"], 0, "p(Y | X)"),
        (["verify", "X [exposure]; Y [outcome]; X -> Y", "p(y | x)"], 0, "not a proof"),
        (["verify", "X -> Y", "p(Y | do(X))", "p(Y)"], 1, "The model:"),
        (["verify", "X -> Y", "p(Y | do(X))", "p(Y"], 2, "ends too soon"),
    ],
)
def test_commands(arguments, status, words):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == status and words in result.output

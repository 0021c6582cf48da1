import pytest
from hypothesis import given, settings, strategies as st

import symid
from symid import Graph
from symid.expression.notation import query_text
from symid.expression.query import Contrast, Event, Quantity
from symid.parsing.queries import parse_query

SEEDED = settings(derandomize=True, max_examples=150, deadline=None, database=None)
KEYWORDS = [
    "p",
    "E",
    "do",
    "latent",
    "dag",
    "sum",
    "1",
    "0.5",
    "-1",
    "血圧",
    "हिन्दी",
    "a b",
    "\\u0041",
]
names = st.sampled_from(KEYWORDS) | st.text(min_size=1, max_size=6)
events = st.recursive(
    st.builds(Event, names, st.none() | names, st.just(())),
    lambda inner: st.builds(Event, names, st.none() | names, st.tuples(inner)),
    max_leaves=3,
)
several = st.lists(events, max_size=2).map(tuple)
quantities = st.builds(
    Quantity, st.tuples(events, events), several, several, st.just(False), st.booleans()
) | st.builds(Quantity, st.tuples(names.map(Event)), several, several, st.just(True))


@SEEDED
@given(quantities | st.builds(Contrast, quantities, st.sampled_from("-/"), quantities))
def test_a_printed_query_parses_to_itself(query):
    assert parse_query(query_text(query)) == query


@SEEDED
@given(st.lists(names, min_size=2, max_size=5, unique=True), st.data())
def test_a_printed_graph_parses_to_itself(vertices, data):
    some = st.sampled_from(vertices)
    edges = st.lists(st.tuples(some, some).filter(lambda edge: edge[0] != edge[1]), max_size=4)
    marks = {mark: data.draw(st.lists(some, max_size=1)) for mark in ("latent", "exposure")}
    graph = Graph.from_edges(data.draw(edges), data.draw(edges), names=vertices, **marks)
    assert Graph(str(graph)).parts() == graph.parts()


def test_keywords_are_names():
    formula = symid.identify("p(p | do(do), E)", "do -> p; E -> p; latent -> do; latent [latent]")
    assert str(formula) == "p(p | do, E)"


@pytest.mark.parametrize(
    "text", ["P(Y|do(A=0),do(B),Z)", "Pr( Y | Z, do( A = '0', B ) )", 'p("Y" | do(A=0, B), Z)']
)
def test_spellings_of_one_query(text):
    assert query_text(parse_query(text)) == "p(Y | do(A=0, B), Z)"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (
            "p(Cancer | do(Smokng))",
            "The query uses 'Smokng', which is not in the graph.\n"
            "    p(Cancer | do(Smokng))\n"
            "                  ^^^^^^\n"
            "Did you mean 'Smoking'?",
        ),
        ("p(Cancer | do(Smoking)", "ends too soon"),
        ("p(Cancer | do Smoking)", "Write do(Smoking)."),
        ("p(lung cancer)", 'quote a single one: "lung cancer"'),
        ("p(Gene)", "which is hidden"),
        ("p(Cancer | do(Cancer))", "both an outcome and a treatment"),
        ("p(Cancer | do(Smoking), Smoking)", "p(Y[X=0] | X=1)"),
        ("E[Cancer=1]", "A mean takes one outcome"),
        ("p(Cancer[Smoking=0, Smoking=1])", "set twice"),
        ("p(Cancer[Smoking=0], Cancer[Smoking=1])", "twice without a value"),
        ("NDE(Smoking -> Cancer", "ends too soon"),
        ("PSE(Cancer -> Smoking)", "no edge Cancer -> Smoking"),
        ("p(Cancer" + "[Smoking" * 1000, "brackets inside one another"),
        (None, "There is no query"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_shown_with_its_fix(query, message):
    with pytest.raises(symid.SymidError) as caught:
        symid.identify(query, "Smoking -> Cancer; Gene -> Cancer; Gene [latent]")
    assert message in str(caught.value)


def test_marks_stand_for_the_query():
    formula = symid.identify(None, "X -> Y; X [exposure]; Y [outcome]")
    assert repr(formula) == "p(Y | do(X)) = p(Y | X)"

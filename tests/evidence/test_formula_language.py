"""Reading formulas: all that is printed reads back, and bad text gets a `SymidError`."""

import pytest
from hypothesis import given, settings, strategies as st

import symid
from symid.expression.nodes import (
    Constant,
    Difference,
    Ratio,
    Sum,
    Term,
    Value,
    Variable,
)
from symid.expression.scope import product
from symid.parsing.formulas import parse_formula
from symid.rendering.text import expression_text

AWKWARD = ["p", "P", "Pr", "E", "do", "sum", "Sum", "q1", "7", "1e3", "a b", "it's", 'a"b', "年龄"]
AWKWARD += ["where", "sum_x", "Σ", ".5", "$", "for any", "E_q"]
names = st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=4)
copies = st.builds(Variable, names, st.integers(0, 2), st.none())
variables = copies | st.builds(Variable, names, st.just(0), names | st.just("-1.5"))


def several(items, least=0):
    return st.lists(items, min_size=least, max_size=2).map(tuple)


sources = st.sampled_from(["p", "p*"])
leaves = st.one_of(
    st.builds(Term, several(variables, 1), several(variables), several(variables), sources),
    st.builds(Term, st.tuples(copies), several(variables), st.just(()), sources, st.just(True)),
    st.builds(Value, copies),
    st.builds(Constant, st.integers(0, 3)),
)
expressions = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.builds(Sum, several(copies, 1), inner),
        st.builds(product, st.lists(inner, min_size=2, max_size=3)),
        st.builds(Ratio, inner, inner),
        st.builds(Difference, inner, inner),
    ),
    max_leaves=8,
)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(expressions)
def test_every_printed_expression_reads_back(expr):
    assert parse_formula(expression_text(expr)) == (expr, ())


def test_means_of_kernels_read_back():
    body, (kernel,) = parse_formula('E_q1[Y | "a b"\']\nwhere q1(Y | "a b") = p*(Y | do("a b"))')
    assert body == Term((Variable("Y"),), (Variable("a b", 1),), source="q1", is_mean=True)
    assert kernel.body == Term((Variable("Y"),), (), (Variable("a b"),), "p*")


SIGNS = "p( p*( E[ E_q[ q( ) ] [ ( { } | , = ' \" do( sum_{ sum_ Σ \\frac{ where / * - +"
FACTORS = "X Y Z x z' U 0 1 2.5 p(Y|X) p(Z) q(Y|X) sum_{Z} p(Y|do(X)) E[Y|Z=a]"
WORDS = [*SIGNS.split(), *FACTORS.split() * 3, "\nwhere q(Y|X) ="]


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS), max_size=7).map(" ".join) | st.text(max_size=12))
def test_any_text_gets_a_verdict_or_a_symid_error(text):
    try:
        result = symid.verify(text, "p(Y | do(X))", "Z -> {X Y}; X -> Y <- U; U [latent]")
    except symid.SymidError as error:
        assert str(error)
    else:
        assert "hold" in str(result)


@pytest.mark.parametrize(
    "text",
    [
        "[" * 10_000 + "p(Y)" + "]" * 10_000,
        "sum_{Y} " * 10_000 + "p(Y)",
        "p(Y)" + " / p(Y)" * 10_000,
        "p(Y)" + " - p(Y)" * 10_000,
        "p(Y) " * 1_000_001,
    ],
    ids=["brackets", "sums", "ratios", "differences", "length"],
)
def test_deep_or_long_text_is_refused(text):
    with pytest.raises(symid.LimitError):
        parse_formula(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sum_{Z} p(Z) p(Y | X, Z", "ends too soon"),
        ("p(Y | Xx)", "Did you mean 'X'"),
        ("q(Y | X)", "where q"),
        ("q(Y) where q(Y | X) = p(Y | X)", "does not fit"),
        ("p(Y | X, X')", "twice"),
        ("p(Y[X=1])", "belongs in the query"),
        (None, "A formula is text"),
    ],
)
def test_mistakes_are_explained(text, message):
    with pytest.raises(symid.SymidError, match=message):
        symid.verify(text, "p(Y | do(X))", "Z -> {X Y}; X -> Y")

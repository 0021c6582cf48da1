import pytest

import symid
from symid.expression.nodes import Variable
from symid.rendering.document import Equation, Independence, Names, Paragraph
from tests.brute_force import Model, query_of, random_graph, random_roles
from tests.expressions import Evaluator

FRONT_DOOR = "X -> M -> Y; X <-> Y"


def independences(derivation):
    for block in derivation.blocks:
        if isinstance(block, Equation) and "rule 2" not in str(block.reason):
            yield from (piece for piece in block.reason if isinstance(piece, Independence))


@pytest.mark.parametrize("seed", range(120))
def test_every_line_of_a_derivation_holds(seed):
    graph = random_graph(seed, 4, 7)
    query = query_of(*random_roles(graph, seed))
    if not symid.is_identified(query, graph):
        return
    derivation = symid.alternatives(query, graph)[-1].explain()
    equations = [block for block in derivation.blocks if isinstance(block, Equation)]
    evaluator = Evaluator(Model(graph, seed, levels=2))
    for equation in equations:
        evaluator.kernels |= {kernel.name: kernel for kernel in equation.kernels}
        assert evaluator.gap(equation.left, equation.right) < 1e-10
    for statement in independences(derivation):
        assert symid.is_m_separated(graph, *([v.name for v in part] for part in statement))


@pytest.mark.parametrize("seed", range(60))
def test_each_fixing_sequence_is_valid_and_leaves_its_district(seed):
    graph = random_graph(seed, 4, 8)
    query = query_of(*random_roles(graph, seed))
    if not symid.is_identified(query, graph):
        return
    for block in symid.identify(query, graph).explain().blocks:
        if isinstance(block, Paragraph) and block.pieces[0] == "For ":
            district, *sequence = (p.names for p in block.pieces if isinstance(p, Names))
            sequence = [name for (name,) in sequence]
            hidden = set(graph.vertices) - {*district, *sequence}
            fixed = symid.fix(symid.latent_projection(graph, hidden), *sequence)
            assert symid.districts(fixed) == (district,)


def test_a_dropped_condition_comes_with_its_independence():
    derivation = symid.identify("p(Y | do(X, W))", "Z -> X -> Y; Z -> Y; Z -> W -> Y").explain()
    text = str(symid.identify("p(M, Y | do(X))", "X -> M -> Y").explain())
    assert "sum_{Z} p(Z) p(Y | W, X, Z)" in str(derivation)
    assert "p(Y | M, X) = p(Y | M)\n        since Y ⊥ X | M." in text
    assert Independence(*((Variable(v),) for v in "YXM")) in independences(
        symid.identify("p(M, Y | do(X))", "X -> M -> Y").explain()
    )


def test_formats_keep_names_as_text():
    graph = '"<b>%" -> M -> Y; "<b>%" <-> Y; A -> Y'
    derivation = symid.identify('p(Y | do("<b>%"))', graph).explain()
    assert "<b>" not in derivation.markdown()
    assert "%" not in derivation.latex().replace(r"\%", "")
    assert r"\subsection*{Fixing}" in derivation.latex()


def test_a_stored_formula_is_explained_too():
    formula = symid.identify("p(Y | do(X))", FRONT_DOOR)
    assert str(symid.Formula.from_json(formula.json()).explain()) == str(formula.explain())

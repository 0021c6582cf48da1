import itertools
import subprocess
import sys

import numpy as np
import pytest

import symid
from symid import nested
from tests.brute_force import Model
from tests.nested.cases import INSTRUMENT, VERMA, confounded_graph, latent_model


def subsets(names):
    return (set(c) for k in range(len(names) + 1) for c in itertools.combinations(names, k))


@pytest.mark.parametrize("seed", range(40))
def test_intrinsic_sets_are_the_connected_reachable_sets(seed):
    graph = confounded_graph(seed, 3, 7)

    def is_connected(vertices):
        arcs = [arc for arc in graph.bidirected if set(arc) <= set(vertices)]
        return len(symid.districts(symid.Graph.from_edges((), arcs, names=vertices))) == 1

    expected = [sorted(s) for s in nested.reachable_sets(graph) if is_connected(s)]
    found = nested.intrinsic_sets(graph)
    assert sorted(sorted(s.vertices) for s in found) == sorted(expected)
    for s in found:
        assert set(s.tail) == {a for a, b in graph.directed if b in s.vertices}
        assert set(s.head) == set(s.vertices) - set(s.tail)


@pytest.mark.parametrize("seed", range(15))
def test_partition_takes_maximal_heads_and_recurses_on_the_rest(seed):
    graph = confounded_graph(seed)
    sets = nested.intrinsic_sets(graph)
    for chosen in subsets(graph.vertices):
        expected, rest = set(), set(chosen)
        while rest:
            inside = [s for s in sets if set(s.head) <= rest]
            top = [s for s in inside if not any(set(s.vertices) < set(t.vertices) for t in inside)]
            expected |= set(top)
            rest -= {v for s in top for v in s.head}
        assert set(nested.partition(graph, chosen)) == expected


def test_dimension():
    assert nested.dimension(VERMA) == 13
    assert nested.dimension(VERMA, {"A0": 3, "A1": 3}) == 29
    assert nested.dimension(INSTRUMENT, 3) == 26
    assert nested.dimension("U -> {A B C}; U [latent]", 4) == 63
    assert nested.dimension(" <-> ".join(f"V{i}" for i in range(30))) == 465


@pytest.mark.parametrize("levels", [0, 2.5, "2", {"Y": -1}, {"Q": 2}])
def test_bad_levels(levels):
    with pytest.raises(symid.SymidError):
        nested.dimension(VERMA, levels)


@pytest.mark.parametrize("by", ["districts", "heads"])
@pytest.mark.parametrize("seed", range(12))
def test_factors_are_true_kernels_and_multiply_to_the_whole(seed, by):
    model = latent_model(seed)
    graph, table = model.graph, model.frame()
    reachable = list(nested.reachable_sets(graph))
    for vertices in (None, reachable[len(reachable) // 3]):
        result, product = nested.factorization(graph, vertices, by=by), 1
        for formula in (*result.factors, result.formula):
            query = formula.estimand.query
            outcomes, do, given = ([event.name for event in part] for part in query[:3])
            truth = model.distribution(outcomes, do, given)
            names = do + given + outcomes
            shape = [model.levels[v] if v in names else 1 for v in graph.vertices]
            spread = truth.transpose(np.argsort([graph.vertices.index(v) for v in names]))
            if formula is result.formula:
                np.testing.assert_allclose(product, spread.reshape(shape))
            else:
                found = formula.evaluate(table, "count").sort(names)["estimate"]
                np.testing.assert_allclose(found, truth.ravel())
                product = product * spread.reshape(shape)


def test_factorization_prints():
    result = nested.factorization("A -> C <-> D <- B; A <-> D; B <-> C", by="heads")
    assert repr(result) == "p(A, C, B, D) = p(A) p(B) p(C, D | A, B)"
    assert r"\mid" in result.latex()
    with pytest.raises(symid.GraphError, match="does not reach"):
        nested.factorization(INSTRUMENT, "Y")


@pytest.mark.parametrize("seed", range(25))
def test_parameters_to_distribution_and_back(seed):
    latent = latent_model(seed)
    graph = latent.graph
    model = nested.Parameterization(graph, {v: latent.levels[v] for v in graph.vertices})
    joint = latent.distribution(graph.vertices)
    values = model.values(joint)
    assert len(values) == nested.dimension(graph, {v: latent.levels[v] for v in graph.vertices})
    np.testing.assert_allclose(model.distribution(values), joint, atol=1e-13)
    moved = values + np.random.default_rng(seed).normal(0, 2e-5, len(values))
    np.testing.assert_allclose(model.values(model.distribution(moved)), moved, atol=1e-11)

    cell = tuple(np.random.default_rng(seed).integers(joint.shape))
    polynomial = model.probability(dict(zip(graph.vertices, cell, strict=True)))
    value = polynomial.xreplace(dict(zip(model.symbols, values, strict=True)))
    assert float(value) == pytest.approx(joint[cell])


def test_parameters_are_interventional_probabilities():
    latent = Model(VERMA, levels=2)
    model = nested.Parameterization(VERMA)
    values = model.values(latent.distribution(model.graph.vertices))
    by_name = dict(zip(map(repr, model.parameters), values, strict=True))
    assert by_name["theta(Y=0 | A1=1)"] == pytest.approx(latent.distribution(["Y"], ["A1"])[1, 0])


def test_polynomial_of_richardsons_example():
    import sympy

    model = nested.Parameterization("A -> B -> D; C; B <-> C <-> D")
    t = {str(symbol)[6:-1]: symbol for symbol in model.symbols}
    b = t["B=0 | A=1"]
    inside = b - t["B=0, C=0 | A=1"] - b * t["D=0 | B=0"] + b * t["D=0, C=0 | A=1, B=0"]
    assert model.probability({"A": 1, "B": 0, "C": 1, "D": 1}) == (1 - t["A=0"]) * inside
    assert sympy.latex(b) == r"\theta(B{=}0 \mid A{=}1)"


def test_parameterization_refuses_what_is_outside_the_model():
    with pytest.raises(symid.DataError, match="not in the model"):
        nested.Parameterization("A; B").values([[0.4, 0.1], [0.1, 0.4]])
    model = nested.Parameterization("A <-> B")
    with pytest.raises(symid.DataError, match="No distribution"):
        model.distribution([0.1, 0.1, 0.5])
    with pytest.raises(symid.DataError, match="shape"):
        model.distribution([0.1])
    with pytest.raises(symid.DataError, match="positive"):
        model.values([[0.5, 0], [0, 0.5]])
    with pytest.raises(symid.DataError, match="from 0 to 1"):
        model.probability({"A": 2, "B": 0})


def test_limits_come_before_the_data_are_read():
    chain = " <-> ".join(f"V{i}" for i in range(13))
    with pytest.raises(symid.LimitError, match="3 to the power"):
        nested.fit(chain, "no such file.csv")
    names = " ".join(f"V{i}" for i in range(60))
    for job in (nested.intrinsic_sets, nested.constraints):
        with pytest.raises(symid.LimitError, match="one district"):
            job(f"U [latent]; U -> {{{names}}}")


def test_structure_and_constraints_load_no_heavy_library():
    code = (
        "import sys, symid\n"
        "for job in 'intrinsic_sets dimension factorization constraints inequalities'.split():\n"
        f"    repr(getattr(symid.nested, job)({VERMA!r}))\n"
        "assert not {'numpy', 'sympy'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)

import shutil
import subprocess
from random import Random

import numpy as np
import pandas as pd
import pytest
import sympy

from symid import DataError, Graph, OptionError, SymidWarning, Undecided, linear
from tests.linear.models import Exact, mixed, random_graph

INSTRUMENT = "Z -> X -> Y; X <-> Y"


@pytest.mark.parametrize("cyclic", [False, True])
def test_every_formula_gives_the_true_weight(cyclic):
    random, seen = Random(cyclic), set()
    for _ in range(60):
        graph = random_graph(random, random.randint(3, 6), 0.5, cyclic, arcs=0.3)
        result, model = linear.identify(graph), Exact(graph, random)
        for edge, formula in result.formulas.items():
            assert {symbol.letter for symbol in formula.free_symbols} == {"s"}
            assert model.evaluate(formula) == model.weights[edge], graph
        assert len(result.formulas) + len(result.not_identified + result.undecided) == len(
            model.weights
        )
        seen.add((result.status, result.half_trek))
    assert {("identified", True), ("not identified", False)} <= seen


def test_a_weight_is_refuted_just_where_the_full_jacobian_lets_it_move():
    random = Random(1)
    for hidden in (0, 1) * 8:
        graph = random_graph(random, 4, 0.5, arcs=0.25, hidden=hidden)
        pairs = [(a, b) for a in graph.vertices for b in graph.vertices if a <= b]
        covariances = sympy.Matrix([linear.cumulant(graph, *pair) for pair in pairs])
        symbols, model = sorted(covariances.free_symbols, key=str), Exact(graph, random)
        kernel = model.evaluate(covariances.jacobian(symbols)).to_DM().nullspace().to_Matrix()
        moving = {
            s.vertices for at, s in enumerate(symbols) if s.letter == "l" and any(kernel[:, at])
        }
        result = linear.identify(graph)
        assert set(result.not_identified) == moving & set(result.graph.directed), graph


@pytest.mark.parametrize(
    ("graph", "status"),
    [
        (INSTRUMENT, "identified"),
        ("A -> B -> C -> D; A -> C; B <-> D", "identified"),
        ("Z -> X -> Y -> X; W -> Y; X <-> Y", "identified"),
        ("Z -> X -> Y; H -> {X Y}; H [latent]", "identified"),
        ("A -> B -> A", "not identified"),
        ("A -> B -> C -> D -> E -> A", "undecided"),
        # One factor and its proxies fix the weight, though the projection would not.
        ("X -> Y; H -> {X Y A B}; H [latent]", "undecided"),
    ],
)
def test_known_verdicts(graph, status):
    assert linear.identify(graph).status == status


def test_one_weight_can_be_identified_beside_one_that_is_not():
    result = linear.identify("{W X} -> Y; X <-> Y")
    assert result.formulas == {("W", "Y"): linear.moment("W", "Y") / linear.moment("W", "W")}
    assert result.not_identified == (("X", "Y"),)
    with pytest.raises(Undecided, match="X -> Y"):
        result.total_effect("X", "Y")


def test_a_total_effect_cuts_the_edges_into_its_cause():
    graph = Graph("Z -> X -> M -> Y -> X; X -> Y; W -> Y; V -> M")
    model, result = Exact(graph, Random(0)), linear.identify(graph)
    w = model.weights
    assert model.evaluate(result.total_effect("X", "Y")) == w["X", "Y"] + w["X", "M"] * w["M", "Y"]
    assert model.evaluate(result.total_effect("Z", "Y")) == model.mixing["Z", "Y"]
    assert result.total_effect("Y", "Z") == 0


def front_door(random, rows):
    """Return data on X -> M -> Y <- W with X <-> Y and W <-> Y, W's weight having an instrument."""
    weights = np.zeros((5, 5))
    weights[[0, 1, 3, 4], [1, 2, 2, 3]] = 0.8, -0.6, 0.5, 0.9
    sources = random.exponential(size=(rows, 7))
    data = mixed(sources, weights, np.array([[1, 0, 1, 0, 0], [0, 0, 1, 1, 0]]))
    return pd.DataFrame(data * [1, 10, 1, 1, 1], columns=list("XMYWZ"))


FRONT_DOOR = "X -> M -> Y <- W <- Z; X <-> Y; W <-> Y"


def test_values_are_the_formulas_and_intervals_cover():
    result, random = linear.identify(FRONT_DOOR), np.random.default_rng(0)
    data, module = front_door(random, 500), {}
    exec(result.python(), module)
    assert result.estimate(data).weights == pytest.approx(module["evaluate"](data.cov().loc))
    scores = []
    for _ in range(300):
        values = result.estimate(front_door(random, 1000))
        effect = values.total_effect("X", "Y")
        edge = (values.weights["M", "Y"] + 0.06) / values.se["M", "Y"]
        scores.append([edge, (effect.value + 0.48) / effect.se])
    assert np.std(scores, axis=0) == pytest.approx(1, abs=0.12)
    assert np.mean(scores, axis=0) == pytest.approx(0, abs=0.2)


def test_counts_repeat_rows_and_sampling_weights_do_not():
    result, random = linear.identify(FRONT_DOOR), np.random.default_rng(0)
    data = front_door(random, 400).assign(n=random.integers(1, 9, 400))
    repeated = result.estimate(data.loc[data.index.repeat(data.n)])
    counted = result.estimate(data, weights="n")
    sampled = result.estimate(data, weights="n", weight_type="sampling")
    assert counted.se == pytest.approx(repeated.se)
    assert sampled.weights == pytest.approx(repeated.weights)
    assert all(sampled.se[edge] > 1.5 * se for edge, se in counted.se.items())
    with pytest.raises(DataError, match="not whole counts"):
        result.estimate(data.assign(n=0.5), weights="n")


def test_a_weak_instrument_is_reported():
    data = dict(zip("ZXY", np.random.default_rng(0).normal(size=(3, 200)), strict=True))
    with pytest.warns(SymidWarning, match=r"instruments for Y \(Z\) are weak"):
        linear.identify(INSTRUMENT).estimate(data)


ODD = ["pi", "medical", '50% "off", ]', "__import__('os')", "X_1", "X1"]


def odd_results():
    star = Graph.from_edges([(name, ODD[0]) for name in ODD[1:]])
    cycle = Graph.from_edges([ODD[:2], ODD[1::-1]])
    return (
        linear.identify(star).steps,
        linear.cycle_weights(cycle)[0].definitions,
        [linear.cumulant(star, *ODD[:1] * 3)],
    )


def test_exported_code_keeps_names_as_text():
    for formulas in odd_results():
        exprs = formulas if isinstance(formulas, list) else list(formulas.values())
        model = Exact(Graph.from_edges([ODD[:2], ODD[1::-1]], names=ODD), Random(0))
        tables, module = {}, {}
        for symbol in sympy.Tuple(*exprs).free_symbols:
            key = symbol.vertices if len(symbol.vertices) > 1 else symbol.vertices[0]
            tables.setdefault(symbol.letter, {})[key] = float(model.evaluate(symbol))
        exec(linear.python(formulas), module)
        values = module["evaluate"](**tables)
        values = values if isinstance(values, list) else list(values.values())
        assert values == pytest.approx([float(model.evaluate(expr)) for expr in exprs])
    with pytest.raises(OptionError):
        linear.python("1 + 1")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_keeps_names_apart(tmp_path):
    blocks = list(map(linear.latex, odd_results()))
    assert r"\mathrm{medical}" in blocks[0] and r"\mathrm{X\_1}" in blocks[0]
    blocks.append(sympy.latex(odd_results()[2][0]))
    body = "".join(f"\\[{block}\\]\n" for block in blocks)
    source = (
        r"\documentclass{article}\usepackage{amsmath}\begin{document}" + body + r"\end{document}"
    )
    (tmp_path / "a.tex").write_text(source)
    subprocess.run(
        ["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, check=True, capture_output=True
    )

"""`verify` on symid's own formulas, on their mutations, and on large graphs."""

import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from opt_einsum import contract

import symid
from symid.evidence import trials
from symid.evidence.evaluation import TooHard
from symid.expression import scope
from symid.expression.nodes import Constant, Product, Ratio, Sum, Term, Variable
from symid.parsing.formulas import parse_formula
from symid.rendering.text import estimand_text
from tests.brute_force import Model, query_of, random_graph, random_roles

BACK_DOOR = "Z -> {X Y}; X -> Y"
FRONT_DOOR = "X -> M -> Y; X <-> Y"
MEDIATION = "X -> M -> Y; X -> Y"
EFFECT = "p(Y | do(X))"


@pytest.fixture(params=["discrete", "gaussian"])
def models(request, monkeypatch):
    """Make `verify` use one kind of model alone."""

    def too_hard(*_):
        raise TooHard

    if request.param == "gaussian":
        monkeypatch.setattr(trials.Trials, "discrete", too_hard)
        monkeypatch.setattr(trials.Trials, "partial", too_hard)
    return request.param


def random_problem(seed):
    """Return a query of any kind, its graph, and what is given."""
    rng = random.Random(seed)
    graph, sources = random_graph(seed, 3, 6, latent=seed % 2), {}
    kind = rng.choice(["plain", "mean", "contrast", "trial", "transport", "selection", "worlds"])
    if kind == "selection":
        graph = graph.replace(directed=[*graph.directed, ("V0", "S")], selected=["S"])
    outcomes, treatments, conditions = random_roles(graph, seed)
    (y, *_), (x, *_) = outcomes, treatments
    query = query_of(outcomes, treatments, conditions, "p*" if kind == "transport" else "p")
    if kind == "mean":
        query = query_of([y], treatments, conditions, "E")
    elif kind == "contrast":
        sides = (query_of([y], [f"{x}={value}"], conditions, "E") for value in ("a", 0))
        query = rng.choice([" - ", " / "]).join(sides)
    elif kind == "trial":
        z = rng.choice(graph.vertices)
        rest = [v for v in graph.vertices if v != z]
        sources = {"given": [query_of(graph.vertices, []), query_of(rest, [z])]}
    elif kind == "transport":
        sources = {"differs": rng.sample(graph.names, 2)}
    elif kind == "worlds":
        m = rng.choice([v for v in graph.vertices if v not in (x, y)])
        query = rng.choice([f"p({y}[{x}=0]=1 | {x}=1)", f"E[{y}[{x}=1, {m}[{x}=0]]]"])
    return query, graph, sources


def test_accepts_symids_formulas_of_every_kind_as_text(models):
    accepted = 0
    for seed in range(250):
        query, graph, sources = random_problem(seed)
        try:
            formula = symid.identify(query, graph, **sources)
        except (symid.NotIdentified, symid.Undecided):
            continue
        assert parse_formula(str(formula)) == (formula.estimand.body, formula.estimand.kernels)
        assert symid.verify(str(formula), query, graph, **sources), (query, graph, sources)
        accepted += 1
    assert accepted > 120


def mutated(expr, names, rng):
    """Return `expr` with one term or sum changed."""
    victim = rng.choice([node for node in scope.nodes(expr) if isinstance(node, Term | Sum)])
    if isinstance(victim, Sum):
        changed = Sum(victim.bound[1:], victim.body) if victim.bound[1:] else victim.body
    else:
        unused = [Variable(v) for v in names if v not in {u.name for u in victim.variables}]
        tail = rng.sample(victim.tail, len(victim.tail))
        tails = [tail[1:], tail + rng.sample(unused, bool(unused))]
        changed = rng.choice([Constant(1), *(replace(victim, tail=tuple(t)) for t in tails)])

    def rebuilt(node):
        return changed if node is victim else scope.map_children(rebuilt, node)

    return rebuilt(expr)


def brute_value(expr, model):
    """Return a formula's free variables and its table, with no help from `verify`."""
    match expr:
        case Term(head, tail):
            names = [[v.name for v in part] for part in (head, tail)]
            return tail + head, model.distribution(names[0], given=names[1])
        case Constant(number):
            return (), np.array(float(number))
        case Ratio(above, below):
            axes, divisor = brute_value(below, model)
            return multiplied([brute_value(above, model), (axes, 1 / divisor)])
        case Product(factors):
            return multiplied([brute_value(factor, model) for factor in factors])
    ones = [((v,), np.ones(model.levels[v.name])) for v in expr.bound]
    return multiplied([brute_value(expr.body, model), *ones], expr.bound)


def multiplied(tables, summed=()):
    axes = list(dict.fromkeys(axis for own, _ in tables for axis in own))
    kept = tuple(axis for axis in axes if axis not in summed)
    operands = [x for own, table in tables for x in (table, [axes.index(a) for a in own])]
    return kept, contract(*operands, [axes.index(axis) for axis in kept])


def test_refutes_just_the_mutations_that_change_the_value(models):
    verdicts = []
    for seed in range(250):
        graph = random_graph(seed, 3, 6)
        outcomes, treatments, conditions = roles = random_roles(graph, seed)
        query = query_of(*roles)
        if not symid.is_identified(query, graph):
            continue
        estimand = symid.identify(query, graph).estimand
        if estimand.kernels:
            continue
        body = mutated(estimand.body, graph.vertices, random.Random(seed))
        model = Model(graph, seed, levels=3)
        axes = tuple(map(Variable, treatments + conditions + outcomes))
        _, ratio = multiplied([brute_value(body, model), (axes, 1 / model.distribution(*roles))])
        result = symid.verify(estimand_text(replace(estimand, body=body)), query, graph)
        assert bool(result) == (np.abs(ratio - 1).max() < 1e-11), (query, graph, body)
        assert result or result.values[0] != result.values[1]
        verdicts.append(bool(result))
    assert verdicts.count(False) > 80 and verdicts.count(True) > 15


def test_a_refutation_carries_its_model_and_both_exact_values():
    result = symid.verify("p(Y | X)", EFFECT, BACK_DOOR)
    assert [variable.label for variable in result.at] == ["X=0", "Y=0"]
    assert list(result.model.causes["Y"]) == ["Z", "X"]
    z, x, y = (result.model.chances[name].astype(object) * Fraction(1, 100) for name in "ZXY")
    assert result.values == (z @ y[:, 0, 0], (z * x[:, 0]) @ y[:, 0, 0] / (z @ x[:, 0]))
    assert "does not hold" in str(result) and "p(Z=0, 1) = " in str(result)


@pytest.mark.parametrize("models", ["gaussian"], indirect=True)
def test_a_gaussian_refutation_has_the_values_of_its_model(models):
    result = symid.verify("p(Y=1 | X=2)", "p(Y=1 | do(X=2))", "X -> Y; X <-> Y")
    (a, b), slopes, ((xx, xy), (_, yy)) = (part / 100_000 for part in result.model.source)
    means = b + 2 * slopes[1, 0] + np.array([0, xy / xx * (2 - a)])
    variances = np.array([yy, yy - xy**2 / xx])
    densities = np.exp(-((1 - means) ** 2) / variances / 2) / np.sqrt(2 * np.pi * variances)
    assert result.values == pytest.approx(densities)


@pytest.mark.parametrize(
    "text",
    [
        "Σ_z P(y | x, z) * P(z)",
        "∑z Pr(Y=y|X=x,Z=z)·Pr(Z=z)",
        "sum_{k} P(Y | X, Z=k) P(Z=k)",
        "sum_{z'} P(y | x, Z=z') P(z')",
        r"$\sum_{z} \frac{P(x, y, z)}{P\left(x \mid z\right)}$.",
        "Sum[Z](P(Y | X, Z) * P(Z))",
        "P(y | do(x)) = sum_z(P(y|x,z)P(z))",
        "0.5 sum_Z p(Z) p(Y | X, Z) + (1 - 1/2) sum_{Z} p(X, Y, Z) / p(X | Z)",
        "q(Y | X), where q(Z, Y | X) = p(Z) p(Y | X, Z)",
    ],
)
def test_ordinary_ways_of_typing(text, models):
    assert symid.verify(text, EFFECT, BACK_DOOR)
    assert not symid.verify(text, EFFECT, BACK_DOOR + "; X <-> Y")


@pytest.mark.parametrize(
    ("text", "query", "graph", "holds"),
    [
        ("sum_m P(m|x) sum_x P(y|m,x) P(x)", EFFECT, FRONT_DOOR, True),
        ("sum_m P(m|x) sum_{x'} P(y|m,x) P(x')", EFFECT, FRONT_DOOR, False),
        ("sum_{m,x} P(m|x) P(y|m,x) P(x)", EFFECT, FRONT_DOOR, False),
        ("sum_z P(y|x,z) P(z)", "p(Y=1 | do(X=yes))", BACK_DOOR, True),
        ("sum_z P(Y=1.0|X=no,z) P(z)", "p(Y=1 | do(X=yes))", BACK_DOOR, False),
        ("sum_z P(Y=1.0|X=yes,z) P(z)", "p(Y=1 | do(X=yes))", BACK_DOOR, True),
        ("p(Y | X=0)", EFFECT, "X -> Y", False),
        ("2 p(Y | X)", EFFECT, "X -> Y", False),
        ("p(Y | X) / 0", EFFECT, "X -> Y", False),
        ("sum_{Z} p(Y | X)", EFFECT, "X -> Y; Z", False),
        ("sum_{y,z} y P(y|x,z) P(z)", "E[Y | do(X)]", BACK_DOOR, True),
        ("sum_z P(z) (E[Y|X=1,z] - E[Y|X=0,z])", "ATE(X -> Y)", BACK_DOOR, True),
        ("sum_z P(z|X=1) E[Y|X=0,z]", "E[Y[X=0] | X=1]", BACK_DOOR, True),
        ("sum_z P(z) E[Y|X=0,z]", "E[Y[X=0] | X=1]", BACK_DOOR, False),
        ("sum_m P(m|X=0) E[Y|X=1,m]", "E[Y[X=1, M[X=0]]]", MEDIATION, True),
        ("sum_m P(m|X=1) E[Y|X=0,m]", "E[Y[X=1, M[X=0]]]", MEDIATION, False),
        ("sum_m P(m|X=0) E[Y|X=1,m]", "E[Y[X=1, M[X=0]]]", MEDIATION + "; M <-> Y", False),
        ("p(Y | X, S=1)", EFFECT, "Y <- X -> S; S [selected]", True),
        ("p(Y | X, S=1)", EFFECT, "X -> Y -> S; S [selected]", False),
    ],
)
def test_verdicts(text, query, graph, holds, models):
    assert bool(symid.verify(text, query, graph)) is holds


@pytest.mark.parametrize(
    ("text", "query", "holds"),
    [
        ("p(Y=0 | X=0) p(Y=1 | X=1)", "p(Y[X=0]=0, Y[X=1]=1)", False),
        ("0", "p(Y[X=0]=0, Y[X=1]=1)", False),
        ("0", "p(Y[X=0]=0, Y=1, X=0)", True),
        ("p(X=0, Y=1)", "p(Y[X=0]=1, Y=1, X=0)", True),
        ("1 - p(Y=0 | X)", "p(Y=1 | do(X))", False),
    ],
)
def test_worlds_share_their_noise_and_no_variable_is_taken_for_binary(text, query, holds):
    assert bool(symid.verify(text, query, "X -> Y")) is holds


def test_values_that_no_float_holds_still_print():
    assert "formula is undefined" in str(symid.verify("1 / 0", EFFECT, "X -> Y"))
    assert "e+360" in str(symid.verify(f"{'9' * 30} " * 12, EFFECT, "X -> Y"))


def test_an_impossible_condition_is_an_error():
    with pytest.raises(symid.QueryError, match="impossible"):
        symid.verify("0", "p(Z=1 | Y[X=0]=0, Y=1, X=0)", "X -> Y -> Z")


def test_transport(models):
    right, wrong = (f"sum_z p(y | do(x), z) {source}(z)" for source in ("p*", "p"))
    graph = BACK_DOOR + "; X <-> Y"
    assert symid.verify(right, "p*(Y | do(X))", graph, differs=["Z"])
    assert not symid.verify(wrong, "p*(Y | do(X))", graph, differs=["Z"])
    assert not symid.verify(right, "p*(Y | do(X))", graph, differs=["Y"])


@pytest.mark.parametrize(
    ("text", "graph", "given"),
    [
        (EFFECT, "X -> Y", None),
        ("p*(Y | X)", "X -> Y", None),
        ("p(Y | X)", "X -> Y", ["p(X)", "p(Y)"]),
        ("p(Y | X)", "Y <- X -> S; S [selected]", None),
        ("p(Y | X, S=0)", "Y <- X -> S; S [selected]", None),
    ],
)
def test_a_right_value_from_a_distribution_that_is_not_given(text, graph, given):
    result = symid.verify(text, EFFECT, graph, given=given)
    assert not result and result.model is None and len(result.missing) == 1
    assert "not among the given distributions" in str(result)


def test_nested_kernels(models):
    graph = "W3 -> Z3 -> W2 -> Z2 -> W1 -> Z1 -> X -> Y"
    graph += "; W1 <-> {X Y}; W2 <-> {Z1 W1}; W3 <-> {Z2 W2}"
    formula = symid.identify(EFFECT, graph)
    assert formula.estimand.kernels
    assert symid.verify(repr(formula), EFFECT, graph) and symid.verify(formula, EFFECT, graph)
    assert not symid.verify(formula, EFFECT, graph + "; Z1 -> Y")


def sparse_graph(size, seed):
    """Return a graph whose edges join near vertices, so that ancestries are deep."""
    rng = random.Random(seed)

    def edges(count):
        ends = (rng.randrange(1, size) for _ in range(count))
        return [(f"V{rng.randrange(max(0, b - 12), b)}", f"V{b}") for b in ends]

    names = [f"V{i}" for i in range(size)]
    return symid.Graph.from_edges(edges(5 * size // 2), edges(size // 4), names=names)


@pytest.mark.parametrize("size", [8, 100, 300, 1000])
def test_every_alternative_has_the_right_value(size):
    checked = 0
    for seed in range(60):
        graph = sparse_graph(size, seed)
        causes = symid.ancestors(graph, f"V{size - 1}")[:-1]
        query = query_of([f"V{size - 1}"], causes[-12::4][:2])
        if len(causes) > size / 5 and symid.is_identified(query, graph):
            for formula in symid.alternatives(query, graph, most=6):
                assert symid.verify(str(formula), query, graph), (size, seed)
                checked += 1
        if checked > 12:
            return
    pytest.fail("too few identified queries")


def test_formulas_with_hundreds_of_variables():
    covariates = [f"Z{i}" for i in range(200)]
    graph = f"{{{' '.join(covariates)}}} -> {{X Y}}; X -> Y"

    def adjusted(names):
        return f"sum_{{{names}}} p({names}) p(Y | X, {names})"

    result = symid.verify(adjusted(", ".join(covariates)), EFFECT, graph)
    assert result and "linear Gaussian" in result.agreed
    assert not symid.verify(adjusted(", ".join(covariates[1:])), EFFECT, graph)
    # In a linear model, the effect is the same in every stratum.
    stratum = f"E[Y | X=1, {', '.join(covariates)}]"
    assert not symid.verify(f"{stratum} - {stratum.replace('X=1', 'X=0')}", "ATE(X -> Y)", graph)

import itertools
import math
import pickle

import numpy as np
import pytest
import sympy

from symid.expression.nodes import Estimand, Kernel, Product, Ratio, Sum, Term, Variable
from symid.parsing.queries import parse_query
from symid.rendering.latex import sympy_latex
from symid.rendering.symbolic import Probability, Summation, expression_sympy, to_sympy

M, W, X, Y, Z = map(Variable, "MWXYZ")
X_ = Variable("X", 1)
m, x, y, z = sympy.symbols("M X Y Z")
EFFECT = parse_query("p(Y | do(X))")
INNER = Sum((X_,), Product((Term((X_,)), Term((Y,), (M, X_)))))
FRONT_DOOR = to_sympy(Estimand(EFFECT, Sum((M,), Product((Term((M,), (X,)), INNER)))))
JOINT = np.random.default_rng(0).dirichlet(np.ones(32)).reshape((2,) * 5)  # M, W, X, Y, Z


def value(expr, values):
    """Return an expression's value on JOINT, from its structure alone."""
    if isinstance(expr, Summation):
        settings = itertools.product((0, 1), repeat=len(expr.bound_symbols))
        inner = (values | dict(zip(expr.bound_symbols, s, strict=True)) for s in settings)
        return sum(value(expr.args[0], each) for each in inner)
    if isinstance(expr, Probability):

        def mass(slots):
            at = {slot.name: value(slot.value, values) for slot in slots}
            return JOINT[tuple(at.get(name, slice(None)) for name in "MWXYZ")].sum()

        return mass([*expr.args[1], *expr.args[3]]) / mass(expr.args[3])
    if expr.is_Mul:
        return math.prod(value(factor, values) for factor in expr.args)
    if expr.is_Pow:
        return value(expr.base, values) ** int(expr.exp)
    return int(values.get(expr, expr))


def test_bound_variables_are_left_alone():
    assert FRONT_DOOR.free_symbols == {x, y}
    assert FRONT_DOOR.subs(m, 0) == FRONT_DOOR
    assert str(FRONT_DOOR.subs("X", 1)) == "sum_{M} p(M | X=1)*(sum_{X'} p(X')*p(Y | M, X'))"


@pytest.mark.parametrize("simultaneous", [False, True])
def test_a_new_symbol_is_not_captured(simultaneous):
    moved = FRONT_DOOR.subs({x: m}, simultaneous=simultaneous)
    assert moved.free_symbols == {m, y}
    assert value(moved, {m: 1, y: 0}) == pytest.approx(value(FRONT_DOOR, {x: 1, y: 0}))


def test_algebra_works_on_terms():
    a, b = Term((X,)), Term((Y,), (X,))
    assert expression_sympy(Ratio(Product((b, a)), a)) == expression_sympy(b)
    assert expression_sympy(a).subs(x, 1) == expression_sympy(Term((Variable("X", 0, "1"),)))
    assert sympy.simplify((FRONT_DOOR**2 - 1) / (FRONT_DOOR + 1)) == FRONT_DOOR - 1
    assert pickle.loads(pickle.dumps(FRONT_DOOR)) == FRONT_DOOR


def test_a_mean_is_no_function_of_its_outcome():
    assert expression_sympy(Term((Y,), (X,), is_mean=True)).free_symbols == {x}


def test_a_primed_copy_differs_from_a_name_with_a_prime():
    expr = expression_sympy(Sum((X_,), Term((X_,), (Variable("X'"),))))
    assert expr.free_symbols == {sympy.Symbol("X'")}
    assert str(expr) == """sum_{X'} p(X' | "X'")"""


def test_names_stay_names_under_sympys_own_printers():
    expr = expression_sympy(Term((Variable("medical"),), (Variable("pi"), Variable("5%"))))
    assert sympy.latex(2 * expr) == r"2 p(\mathrm{medical} \mid \mathrm{pi}, \mathrm{5\%})"
    assert sympy.pretty(expr) == 'p(medical | pi, "5%")'
    assert sympy_latex(1 - expr / 2).startswith(r"1 - ")


@pytest.mark.parametrize("is_mean", [False, True])
def test_kernels_are_written_out(is_mean):
    kernel = Kernel("q1", (X, Y), (Z,), Sum((W,), Product((Term((W,)), Term((X, Y), (W, Z))))))
    body = Term((Y,), (X, Z), source="q1", is_mean=is_mean)
    expr = to_sympy(Estimand(EFFECT, body, (kernel,))).subs({x: 1, y: 1, z: 0})
    assert expr.free_symbols == set()
    wxyz = JOINT.sum(axis=0)
    q = np.einsum(
        "w,wxy,w->xy", wxyz.sum(axis=(1, 2, 3)), wxyz[..., 0], 1 / wxyz[..., 0].sum((1, 2))
    )
    assert value(expr.doit(), {}) == pytest.approx(q[1, 1] / q[1].sum())

"""Checking a formula from a draft, or from another tool."""

from symid.api.formula import Formula
from symid.api.graph import GraphLike, as_graph
from symid.api.identification import Texts
from symid.errors import OptionError
from symid.evidence.symbols import resolved
from symid.evidence.verification import Verification, verification
from symid.expression.nodes import Estimand
from symid.expression.scope import measured
from symid.identification.problem import pose
from symid.identification.roles import check_names
from symid.identification.sources import texts_of
from symid.parsing.formulas import parse_formula


def verify(
    formula: str | Formula,
    query: str | None,
    graph: GraphLike,
    *,
    given: Texts = None,
    differs: Texts = None,
    seed: int = 0,
) -> Verification:
    """Return whether a formula equals a query, judged exactly in random models of the graph.

    One disagreement refutes it, and the result then carries the model and both values. Agreement
    is strong evidence, not a proof. `given` and `differs` are as for `identify`.

    >>> graph = "Z -> {X Y}; X -> Y"
    >>> bool(verify("Σ_z P(y | x, z) * P(z)", "p(Y | do(X))", graph))
    True
    >>> bool(verify("p(Y | X)", "p(Y | do(X))", graph))
    False
    """
    if not isinstance(seed, int) or seed < 0:
        raise OptionError(f"The seed is a whole number, 0 or more, and not {seed!r}.")
    if isinstance(formula, Formula) and given is None and differs is None:
        given, differs = formula.given or None, formula.differs
    if differs is not None:
        differs = texts_of("differs", differs)
    problem = pose(query, as_graph(graph), given, differs)
    if isinstance(formula, Formula):
        check_names(measured(formula.estimand), problem.graph, "", "formula")
        body, kernels = formula.estimand.body, formula.estimand.kernels
    else:
        body, kernels = resolved(*parse_formula(formula), problem, formula)
    estimand = Estimand(problem.query, body, kernels, problem.given)
    return verification(estimand, problem.graph, differs or (), seed)

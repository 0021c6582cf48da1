"""The public `Formula`: an estimand, with its renderings and its evaluation.

The imports are inside the methods, so that printing plain text loads neither NumPy nor sympy.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from symid.api.graph import Graph
from symid.errors import ParseError, QueryError
from symid.expression import scope
from symid.expression.nodes import Estimand
from symid.expression.notation import query_text
from symid.rendering.text import estimand_text

if TYPE_CHECKING:
    from symid.evidence.derivation import Derivation
    from symid.numeric.evaluation import PerTable
    from symid.numeric.plan import Plan
    from symid.tables.frames import Data


@dataclass(frozen=True, repr=False)
class Formula:
    """A formula for a query in terms of the given distributions. `str()` is its right-hand side.

    >>> import symid
    >>> symid.identify("p(Y | do(X))", "W -> Z -> X -> Y; X <-> W <-> Y")
    p(Y | do(X)) = [sum_{W} p(W) p(X, Y | W, Z)] / [sum_{W} p(W) p(X | W, Z)]
    for any Z
    """

    estimand: Estimand
    graph: Graph
    differs: tuple[str, ...] | None = field(default=None, compare=False)

    @property
    def query(self) -> str:
        """The left-hand side."""
        return query_text(self.estimand.query)

    @property
    def given(self) -> tuple[str, ...]:
        """The distributions that were given; none if there is just the observed one."""
        return tuple(map(query_text, self.estimand.given))

    @property
    def free(self) -> tuple[str, ...]:
        """The variables that the formula mentions although their value does not matter."""
        return tuple(variable.name for variable in scope.free_variables(self.estimand))

    @property
    def variables(self) -> tuple[str, ...]:
        """The variables that must be measured."""
        return tuple(v for v in scope.measured(self.estimand) if v not in self.graph.selected)

    @property
    def length(self) -> int:
        """How many variables the printed terms hold: what symid keeps small."""
        return scope.length(self.estimand)

    def __str__(self) -> str:
        return estimand_text(self.estimand)

    def __repr__(self) -> str:
        free = ", ".join(variable.label for variable in scope.free_variables(self.estimand))
        return f"{self.query} = {self}" + (f"\nfor any {free}" if free else "")

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex(lhs=True)}$"

    def latex(self, **options: Any) -> str:
        """Return math-mode LaTeX without delimiters. The options are those of `LatexStyle`."""
        from symid.rendering.latex import estimand_latex

        return estimand_latex(self.estimand, **options)

    def sympy(self) -> Any:
        """Return the formula as a sympy expression."""
        from symid.rendering.symbolic import to_sympy

        return to_sympy(self.estimand)

    def python(self) -> str:
        """Return the source of a module that needs only NumPy and defines `estimate(data)`."""
        from symid.rendering.python import python_module

        return python_module(self.estimand, self.plan)

    def json(self) -> str:
        """Return the formula and its graph as JSON, which `Formula.from_json` reads back."""
        from symid.rendering.stored import to_json

        return to_json(self.estimand, graph=str(self.graph), differs=self.differs)

    @classmethod
    def from_json(cls, text: str) -> "Formula":
        """Return the formula that `json()` wrote, exactly as it was stored."""
        from symid.rendering.stored import from_json

        estimand, record = from_json(text)
        graph, differs = record.get("graph"), record.get("differs")
        if not isinstance(graph, str) or not isinstance(differs, list | None):
            raise ParseError("This is not a formula that symid stored: it lacks its graph.")
        return cls(estimand, Graph(graph), None if differs is None else tuple(differs))

    def explain(self) -> "Derivation":
        """Return the derivation, which prints as text and has `.markdown()` and `.latex()`."""
        from symid.evidence.derivation import derive
        from symid.identification.engine import solution_with
        from symid.identification.problem import pose

        problem = pose(self.query, self.graph, self.given or None, self.differs)
        solution = solution_with(problem, self.estimand)
        if solution is None:
            raise QueryError(
                "symid does not arrive at this very formula, so it has no derivation of it.\n"
                "Check it with symid.verify, or explain the one that symid.identify gives."
            )
        return derive(solution)

    @cached_property
    def plan(self) -> "Plan":
        """The contraction plan that `evaluate` runs and `python` prints."""
        from symid.numeric.plan import compile_plan

        return compile_plan(self.estimand)

    def evaluate(
        self,
        data: "Data",
        weights: "PerTable" = None,
        *,
        weight_type: "PerTable" = None,
        categorical: Collection[str] = (),
        level: float = 0.95,
    ) -> Any:
        """Return the plug-in estimates on a table, as a data frame of the caller's library.

        It has a column for each variable of the query, then `estimate`, `se`, `lower`, `upper`,
        `rows` and `left_out`. With several given distributions, `data` maps each to its table.

        >>> import symid
        >>> data = {"X": [0, 0, 1, 1], "Y": [1.0, 2.0, 4.0, 8.0]}
        >>> symid.identify("E[Y | do(X)]", "X -> Y").evaluate(data)["estimate"].to_list()
        [1.5, 6.0]
        """
        from symid.numeric.evaluation import evaluate

        return evaluate(self.plan, data, weights, weight_type, categorical, level)

"""The public `NotIdentified`."""

from typing import Any

from symid.errors import SymidError, Undecided
from symid.expression.notation import query_text
from symid.identification.obstacles import Obstacle
from symid.identification.problem import Problem


class NotIdentified(SymidError):
    """No formula exists: two models agree on all that is given, and differ on the query.

    `hedge` is the part of the graph to blame, or None where two worlds conflict instead.
    """

    def __init__(self, problem: Problem, obstacle: Obstacle) -> None:
        quantity = query_text(obstacle.quantity)
        super().__init__(
            f"{quantity} is not identified.\n{_reasons(problem, obstacle)}\n"
            "Measuring or ruling out a hidden cause may help. Otherwise, symid.bounds gives the "
            "range of values that the data allow."
        )
        self.problem, self.obstacle, self.hedge = problem, obstacle, obstacle.hedge

    def __reduce__(self) -> tuple[Any, ...]:
        return NotIdentified, (self.problem, self.obstacle)


def failure(problem: Problem, obstacle: Obstacle) -> SymidError:
    """Return the error for an obstacle: `NotIdentified` if it is proven, else `Undecided`."""
    if obstacle.proven:
        return NotIdentified(problem, obstacle)
    return Undecided(
        f"Undecided: symid found no formula for {query_text(obstacle.quantity)}, "
        f"and no proof that none exists.\n{_reasons(problem, obstacle)}"
    )


def _reasons(problem: Problem, obstacle: Obstacle) -> str:
    refusals = zip(problem.given, obstacle.refusals, strict=False)
    return "\n".join([obstacle.reason, *(f"    {query_text(s)}: {why}" for s, why in refusals)])

"""The errors of a query without a formula, and the evidence that they offer."""

from typing import TYPE_CHECKING, Any

from symid.errors import OptionError, QueryError, SymidError, Undecided
from symid.expression.notation import query_text
from symid.expression.query import quantities
from symid.identification.obstacles import Obstacle
from symid.identification.problem import Problem

if TYPE_CHECKING:
    from symid.evidence.counterexamples import Counterexample
    from symid.evidence.remedies import Remedies


class NoFormula(SymidError):
    """symid has no formula for a query. `summary` says why, and the message adds what to do.

    `hedge` is the part of the graph to blame, or None where something else is.
    """

    def __init__(self, problem: Problem, obstacle: Obstacle) -> None:
        self.problem, self.obstacle, self.hedge = problem, obstacle, obstacle.hedge
        quantity = query_text(obstacle.quantity)
        verdict = (
            f"{quantity} is not identified."
            if obstacle.proven
            else f"Undecided: symid found no formula for {quantity}, and no proof that none exists."
        )
        refusals = zip(problem.given, obstacle.refusals, strict=False)
        reasons = [f"    {query_text(source)}: {why}" for source, why in refusals]
        self.summary = "\n".join([verdict, obstacle.reason, *reasons])
        advice = "This error's .remedies() say what would help"
        if self.has_counterexample:
            advice += ", and its .counterexample() shows two models that disagree"
        advice += ".\nOn the command line, use `symid why-not`."
        if obstacle.proven:
            advice += " symid.bounds gives the range that the data allow."
        super().__init__(f"{self.summary}\n{advice}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problem, self.obstacle)

    @property
    def has_counterexample(self) -> bool:
        """Whether `counterexample()` applies: to an effect with a hedge, from observation alone."""
        return (
            self.obstacle.proven
            and self.hedge is not None
            and not any(side.is_counterfactual for side in quantities(self.problem.query))
            and not any(source.treatments for source in self.problem.given)
        )

    def remedies(self, most: int = 10) -> "Remedies":
        """Return the minimal changes to the graph, and minimal experiments: `most` of each kind.

        >>> import symid
        >>> try:
        ...     symid.identify("p(Y | do(X))", "X -> Y; X <-> Y")
        ... except symid.NotIdentified as error:
        ...     list(error.remedies())
        [Measure or rule out the hidden cause of X and Y., Run an experiment that sets X.]
        """
        from symid.evidence.remedies import remedies

        if not isinstance(most, int) or most < 1:
            raise OptionError(f"`most` is a number of remedies, 1 or more, and not {most!r}.")
        return remedies(self.problem, self.obstacle.quantity.in_target, most)


class NotIdentified(NoFormula):
    """No formula exists: two models agree on all that is given, and differ on the query."""

    def counterexample(self) -> "Counterexample":
        """Return two such models, checked exactly.

        >>> import symid
        >>> try:
        ...     symid.identify("E[Y | do(X=1)] - E[Y | do(X=0)]", "X -> Y; X <-> Y")
        ... except symid.NotIdentified as error:
        ...     error.counterexample().values
        (Fraction(0, 1), Fraction(4, 5))
        """
        from symid.evidence.counterexamples import counterexample

        if not self.has_counterexample:
            raise QueryError(
                "symid builds counterexamples for effects that observation alone leaves open, and "
                "not for counterfactuals, experiments or transport.\nSee .remedies() instead."
            )
        return counterexample(self.problem)


class UndecidedQuery(NoFormula, Undecided):
    """The `Undecided` of `identify`, which offers remedies too."""


def failure(problem: Problem, obstacle: Obstacle) -> NoFormula:
    """Return the error for an obstacle: `NotIdentified` if it is proven, else `Undecided`."""
    return (NotIdentified if obstacle.proven else UndecidedQuery)(problem, obstacle)

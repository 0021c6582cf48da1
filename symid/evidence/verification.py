"""Testing a formula against its query, in random models and exact arithmetic."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np

from symid.errors import QueryError, Undecided
from symid.evidence.discrete import DiscreteEvaluator, DiscreteModel
from symid.evidence.evaluation import Evaluator, TooHard
from symid.evidence.fields import PRIMES, Rationals, Reals, Residues
from symid.evidence.gaussian import GaussianEvaluator, GaussianModel
from symid.evidence.results import Result, canonical
from symid.evidence.trials import Trial, Trials
from symid.expression import scope
from symid.expression.nodes import Estimand, Term, Variable
from symid.expression.notation import query_text
from symid.expression.query import quantities
from symid.expression.sources import supplier
from symid.graph.mixed import MixedGraph
from symid.identification.sources import default_given
from symid.identification.spelling import SELECTED
from symid.rendering.document import Block, Inline, say

_CELLS_IN_FRACTIONS = 20_000  # past this, the two values are shown in floating point
_LINES_SHOWN = 40
_PARTS = 6  # partial models: those in which only a few variables vary
_BINARY, _DISCRETE = "binary", "with three or more values"
_PARTIAL, _GAUSSIAN = "on parts of the graph", "linear Gaussian"
Number = Fraction | float


@dataclass(frozen=True, repr=False)
class Verification(Result):
    """True if a formula holds. If not, it has terms that are `missing`, or a counter-`model`.

    In that model, the query and the formula have the two `values`, with their variables `at`
    these values. An undefined value is NaN. `agreed` lists the kinds of model that found no fault.
    """

    estimand: Estimand
    agreed: tuple[str, ...]
    missing: tuple[Term, ...] = ()
    model: DiscreteModel | GaussianModel | None = None
    at: tuple[Variable, ...] = ()
    values: tuple[Number, Number] | None = None

    def __bool__(self) -> bool:
        return self.model is None and not self.missing

    def blocks(self) -> list[Block]:
        """Return the verdict and its grounds, for any output format to write."""
        verdict = "holds" if self else "does not hold"
        blocks: list[Block] = [say(f"The formula {verdict} for ", self.estimand.query, ".")]
        if self.missing:
            terms = [piece for term in self.missing[:5] for piece in (", ", term)][1:]
            more = ", ..." * (len(self.missing) > 5)
            blocks.append(
                say("It uses what is not among the given distributions: ", *terms, f"{more}.")
            )
        if self.values is None:
            kinds = ", ".join(f"{self.agreed.count(k)} {k}" for k in dict.fromkeys(self.agreed))
            grounds = f"Its value is exactly right in every random model tried ({kinds})."
            return [*blocks, say(grounds, " That is strong evidence, not a proof." * bool(self))]
        truth, value = _texts(self.values)
        place = ", ".join(variable.label for variable in self.at[:12]) + ", ..." * (
            len(self.at) > 12
        )
        words: list[Inline] = [
            "In one model of the graph" + f", at {place}" * bool(place),
            f", the query is {truth} and the formula is {value}.",
        ]
        if value == "undefined":
            words.append(" It divides by zero, or sums over a variable without a weight.")
        elif truth == value:
            words.append(" They differ beyond the digits shown: the comparison was exact.")
        if self.agreed == (_BINARY,):
            words.append(" It did agree in a model with two values for each variable.")
        lines = repr(self.model).splitlines()
        if len(lines) > _LINES_SHOWN:
            return [*blocks, say(*words, " The model is too large to show: it is in .model.")]
        return [*blocks, say(*words), say("The model:\n" + "\n".join(lines))]


def _texts(values: tuple[Number, Number]) -> list[str]:
    """Return two numbers, with enough digits to tell them apart if a dozen do."""

    def text(number: Number, digits: int) -> str:
        if isinstance(number, Fraction):  # It may be too large for a float.
            return f"{Context(digits).divide(*number.as_integer_ratio()):g}"
        return "undefined" if math.isnan(number) else f"{number:.{digits}g}"

    pairs = [[text(number, digits) for number in values] for digits in range(5, 13)]
    return next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])


def verification(
    estimand: Estimand, graph: MixedGraph, differs: Sequence[str], seed: int
) -> Verification:
    """Return the verdict on a formula whose names are the graph's."""
    missing = tuple(dict.fromkeys(_missing(estimand, graph)))
    trials, agreed = Trials(estimand, graph, differs, seed), list[str]()
    for kind, trial, holds in _results(estimand, trials):
        if not holds:
            at = tuple(Variable(v.name, v.primes, trial.point[v]) for v in trials.free)
            truth, value = _values(estimand, trial)
            values = truth, math.nan if holds is None else value
            return Verification(estimand, tuple(agreed), missing, trial.model, at, values)
        agreed.append(kind)
    if not missing and {*agreed} <= {_PARTIAL}:
        raise Undecided(
            "Undecided: the formula's tables are too large, and it has no value in a linear "
            "Gaussian model within symid's limits.\nCheck it on a smaller graph of the same shape."
        )
    return Verification(estimand, tuple(agreed), missing)


def _missing(estimand: Estimand, graph: MixedGraph) -> Iterator[Term]:
    """Yield the terms that are no margin or conditional of a given distribution."""
    given = estimand.given or default_given(quantities(estimand.query)[0], graph, differs=False)
    for term in scope.terms(estimand):
        if not term.is_kernel:
            drawn = {v.name for v in term.tail if v.value and canonical(v.value) == SELECTED}
            try:
                supplier(term, [s for s in given if all(e.name in drawn for e in s.conditions)])
            except LookupError:
                yield term


def _results(estimand: Estimand, trials: Trials) -> Iterator[tuple[str, Trial, bool | None]]:
    """Yield a kind of model, a model, and whether the formula is right in it (None: undefined)."""
    primes = cycle(PRIMES)

    def result(kind: str, draw: Callable[[], Trial]) -> tuple[str, Trial, bool | None]:
        for _ in range(2):  # A residue can be zero by chance, but hardly twice.
            trial, truth = draw(), None
            evaluator = _evaluator(trial, Residues(next(primes)))
            with suppress(ZeroDivisionError):
                truth = evaluator.query(estimand.query)
                value = evaluator.formula(estimand.body, estimand.kernels)
                return kind, trial, evaluator.is_zero(evaluator.difference(truth, value))
        if truth is not None:
            return kind, trial, None
        if kind in (_PARTIAL, _GAUSSIAN):
            raise TooHard
        raise QueryError(
            f"{query_text(estimand.query)} has no value: it conditions on an impossible event, "
            "or divides by one.\nDrop one of the events that conflict."
        )

    try:
        for kind, states in ((_BINARY, 2), (_DISCRETE, 3), (_DISCRETE, 3)):
            yield result(kind, partial(trials.discrete, states))
    except TooHard:
        for kind, draw in [(_PARTIAL, trials.partial)] * _PARTS + [(_GAUSSIAN, trials.gaussian)]:
            with suppress(TooHard):
                yield result(kind, draw)


def _evaluator(trial: Trial, field: Reals) -> Evaluator[Any]:
    if isinstance(trial.model, GaussianModel):
        return GaussianEvaluator(trial.model, trial.point, field)
    return DiscreteEvaluator(trial.model, trial.point, field)


def _values(estimand: Estimand, trial: Trial) -> tuple[Number, Number]:
    """Return the query's value and the formula's, as fractions if that is quick."""

    def both(evaluator: Evaluator[Any]) -> tuple[Number, Number]:
        values: list[Number] = []
        with suppress(ArithmeticError, TooHard), np.errstate(all="ignore"):
            values.append(evaluator.real(evaluator.query(estimand.query)))
            values.append(evaluator.real(evaluator.formula(estimand.body, estimand.kernels)))
        truth, value, *_ = *values, math.nan, math.nan
        return truth, value

    floating = _evaluator(trial, Reals())
    values = both(floating)
    if isinstance(floating, DiscreteEvaluator) and floating.cells < _CELLS_IN_FRACTIONS:
        return both(_evaluator(trial, Rationals()))
    return values

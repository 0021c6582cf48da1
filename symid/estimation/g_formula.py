"""One estimator for every design: an edge g-formula, by nested regressions and by weights.

Each method gives a value for each row, whose mean is the g-formula. With targets T, regressions Q
and weights w, these are Q_1, the last w_k T_k, and Q_1 + sum_k w_k (T_k - Q_k).
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from symid.estimation.designs import Design
from symid.estimation.gradient import ONE, ZERO, Node
from symid.estimation.models import Chance, Models
from symid.estimation.sample import Setting
from symid.estimation.settings import DOUBLY_ROBUST, WEIGHTING
from symid.expression.nodes import Variable, Variables
from symid.names import listed, quoted
from symid.tables.tally import Array

Point = Mapping[Variable, Any]  # the value of each variable that stages read or hold


class Outcome(NamedTuple):
    """What is averaged: a product with a factor for each outcome, or for none."""

    factors: Mapping[str, Node]
    is_fraction: bool


class Weight(NamedTuple):
    """A stage's weights; the chances that they divide by, where those matter; who was capped."""

    values: Node
    chances: Mapping[str, Array]
    is_capped: Any


class GFormula:
    """The row values of one design, from one set of models."""

    def __init__(self, design: Design, models: Models) -> None:
        self.design, self.models, self.sample = design, models, models.sample
        # A density ratio has no bound, and a single large one can swamp all other rows.
        rows = max(self.sample.rows, len(self.sample.weights))
        self.cap = np.inf if models.recipe.settings.is_saturated else rows**0.5

    def points(self, point: Point) -> Iterator[Point]:
        """Yield `point` with each combination of the split treatments' own values."""
        summed = self.design.summed
        for codes in product(*(range(len(self.sample.levels[v.name])) for v in summed)):
            yield {**point, **dict(zip(summed, codes, strict=True))}

    def values(self, point: Point, outcome: Outcome, method: str) -> Node:
        """Return the row values of a method."""
        if method == WEIGHTING:
            return sum((self._weighted(own, outcome) for own in self.points(point)), ZERO)
        is_robust = method == DOUBLY_ROBUST
        return sum((self._regressed(own, outcome, is_robust) for own in self.points(point)), ZERO)

    def _weighted(self, point: Point, outcome: Outcome) -> Node:
        *earlier, last = self.design.stages
        values = ONE if last.is_observed else self.weight(len(earlier), point).values
        if held := (*(last.reads if last.is_observed else ()), *filter(None, [last.held])):
            values *= self._is_at(_setting(held, point))
        for factor in outcome.factors.values():
            values *= factor
        return values

    def _is_at(self, setting: Setting) -> Node:
        return Node(1.0 * self.sample.has(setting))

    def _regressed(self, point: Point, outcome: Outcome, is_robust: bool) -> Node:
        regressed, correction, title = ONE, ZERO, ""
        for k, stage in reversed(list(enumerate(self.design.stages))):
            at, target = _setting(stage.reads, point), regressed
            for name in stage.kept:
                if name in outcome.factors:
                    target *= outcome.factors[name]
                    correction *= outcome.factors[name]
                    title = f"{quoted(name)} * {title}" if title else quoted(name)
            if stage.held:
                target *= self._is_at(_setting((stage.held,), point))
            if stage.is_observed:
                regressed = target
                continue
            if stage.held:
                regressed *= self.models.chance(self._held(k, point))
            else:
                regressed = self.models.regression(
                    target, title or "the conditions", outcome.is_fraction, self.design, stage, at
                )
            title = f"the fit for {listed(stage.kept, 4)}"
            if is_robust and target is not regressed:
                correction += self.weight(k, point).values * (target - regressed)
        return regressed + correction

    def weight(self, k: int, point: Point) -> Weight:
        """Return the weights that give the rows the distribution of stage k's past in the query."""
        stages = self.design.stages
        at = _setting(stages[k].reads, point)
        chances: Counter[Chance] = Counter()
        chances.subtract(_chain(at, self.design.pasts))
        shift: Counter[Chance] = Counter()
        for j, stage in enumerate(stages[:k]):
            if stage.held:
                chances[self._held(j, point)] += 1
                continue
            # By Bayes' rule, a run's density at its own reading over that at this stage's.
            theirs = _setting(stage.reads, point)
            ours = {name: at[name] for name in theirs}
            after, before = (dict.fromkeys(ours, x) for x in (stage.past + stage.kept, stage.past))
            if ours != theirs:
                shift.update(_chain(theirs, after) + _chain(ours, before))
                shift.subtract(_chain(ours, after) + _chain(theirs, before))
        is_read, ratio = self._is_at(at), self._product(shift)
        is_capped = (ratio.value > self.cap) * is_read.value
        values = is_read * self._product(chances)
        values *= ratio.clipped(0, self.cap) if is_capped.any() else ratio
        divisors = {}
        for chance in -chances:
            matters = self.sample.has(dict(chance.earlier))
            title = self.sample.describe({chance.name: chance.code})
            divisors[title] = np.where(matters, self.models.chance(chance).value, 1)
            if self.models.classifier is not None:
                is_capped += is_read.value * (divisors[title] < self._floor(chance))
        return Weight(values, divisors, is_capped > 0)

    def _held(self, k: int, point: Point) -> Chance:
        stage = self.design.stages[k]
        assert stage.held
        earlier = tuple(_setting(stage.reads, point).items())
        return Chance(stage.held.name, point[stage.held], stage.past, earlier)

    def _product(self, powers: Counter[Chance]) -> Node:
        above = below = ONE
        for chance in (+powers).elements():
            above *= self.models.chance(chance)
        for chance in (-powers).elements():
            divisor = self.models.chance(chance)
            if self.models.classifier is not None:  # A learner may predict exactly 0.
                divisor = divisor.clipped(self._floor(chance), 1)
            below *= divisor
        return above / below

    def _floor(self, chance: Chance) -> float:
        has_it = self.sample.codes[chance.name] == chance.code
        return float(np.average(has_it, weights=self.sample.weights) / self.cap)


def _setting(variables: Variables, point: Point) -> dict[str, Any]:
    return {variable.name: point[variable] for variable in variables}


def _chain(setting: Setting, pasts: Mapping[str, tuple[str, ...]]) -> list[Chance]:
    """Return the chance of each value in a setting, given its past and the values before it."""
    items = tuple(setting.items())
    return [Chance(name, code, pasts[name], items[:i]) for i, (name, code) in enumerate(items)]

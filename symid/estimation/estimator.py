"""From row values to a query's estimates: cross-fitting, pooling, ratios and contrasts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from symid.estimation.designs import Design
from symid.estimation.g_formula import GFormula, Outcome, Point
from symid.estimation.gradient import ONE, ZERO, Node, Undefined, gradient
from symid.estimation.learners import fold_shares
from symid.estimation.models import Log, Models, Recipe
from symid.estimation.settings import REGRESSION, WEIGHTING
from symid.expression.nodes import Variable
from symid.expression.query import Contrast, Query, quantities
from symid.tables.tally import Array

Codes = tuple[int, ...]
Parts = dict[Codes, Node]  # row values for each combination of the outcomes' labels


class Estimator:
    """The estimates of one query, with one design for each of its quantities."""

    def __init__(
        self, query: Query, designs: Sequence[Design], recipe: Recipe, weights: Array
    ) -> None:
        self.query, self.designs, self.recipe = query, designs, recipe
        self.sample, self.log = recipe.matrices.sample, Log()
        self.weights = Node(weights, varies=True)
        self.models = Models(recipe, self.weights, self.log)
        self.folds = [(ONE, self.models)]
        if recipe.settings.learners:
            self.folds = [
                (Node(share), Models(recipe, self.weights * Node(1 - share), self.log))
                for share in fold_shares(self.sample, recipe.settings.seed)
            ]
        self._factors: dict[tuple[str, int | None], Node] = {}
        # Successive rows of a result often differ in the outcome's label alone.
        self._parts = lru_cache(maxsize=2)(self._by_free_value)

    def influence(self, point: Point) -> tuple[float, Array]:
        """Return an estimate and its gradient in the rows' weights, or raise `Undefined`."""
        if self.recipe.method == WEIGHTING and self.recipe.settings.is_saturated:
            # Weights would drop a stratum that lacks some arm without a word.
            gradient(self.result(point, REGRESSION), self.weights)
        result = self.result(point, self.recipe.method)
        return float(result.value), gradient(result, self.weights)

    def result(self, point: Point, method: str) -> Node:
        """Return the estimate at one row of the result."""
        sides = [self.quantity(side, point, method) for side in range(len(self.designs))]
        if not isinstance(self.query, Contrast):
            return sides[0]
        left, right = sides
        if self.query.operator == "-":
            return left - right
        if abs(right.value) <= 1e-9 * abs(left.value):  # A fit reaches 0 only to within rounding.
            raise Undefined("the ratio's denominator is zero")
        return left / right

    def quantity(self, side: int, point: Point, method: str, only: Codes | None = None) -> Node:
        """Return one side of the query: pooled over its free variables, or at `only` one value."""
        quantity, design = quantities(self.query)[side], self.designs[side]
        asked = [Variable(name, 0, value) for name, value, _ in quantity.outcomes]
        rest = tuple((v, value) for v, value in point.items() if v not in asked)
        wanted = (1,) if quantity.is_mean else tuple(point[v] for v in asked)
        above = below = ZERO
        for free, parts in self._parts(side, rest, method).items():
            if only in (None, free):
                share = self._share(dict(zip(design.free, free, strict=True)))
                above += share * parts[wanted]
                below += share * (parts[0,] if quantity.is_mean else sum(parts.values(), ZERO))
        if design.covariates:
            ratio, chance = self.models.within(design.covariates, above, below)
            among = Node(1.0 * self.sample.has({v.name: point[v] for v in design.among}))
            above, below = among * (ratio + (above - ratio * below) / chance), among
        total = below.mean(self.weights)
        if total.value <= 1e-12:
            raise Undefined("the conditions have an estimated chance of zero, or less")
        return above.mean(self.weights) / total

    def free_values(self, design: Design) -> Iterator[Codes]:
        """Yield the combinations of a design's free variables that occur."""
        for codes in product(*(range(len(self.sample.levels[name])) for name in design.free)):
            if self.weights.value @ self.sample.has(dict(zip(design.free, codes, strict=True))):
                yield codes

    def crossed(self, design: Design, values: Callable[[GFormula], Node]) -> Node:
        """Return row values, each from the models that were not trained on its fold."""
        return sum((share * values(GFormula(design, fits)) for share, fits in self.folds), ZERO)

    def _share(self, setting: Mapping[str, Any]) -> Node:
        return Node(1.0 * self.sample.has(setting)).mean(self.weights) if setting else ONE

    def _by_free_value(
        self, side: int, point: tuple[tuple[Variable, Any], ...], method: str
    ) -> dict[Codes, Parts]:
        design, outcomes = self.designs[side], self._outcomes(side)

        def values(free: Codes, outcome: Outcome) -> Node:
            at = {**dict(point), **dict(zip(map(Variable, design.free), free, strict=True))}
            return self.crossed(design, lambda formula: formula.values(at, outcome, method))

        return {
            free: {codes: values(free, outcome) for codes, outcome in outcomes.items()}
            for free in self.free_values(design)
        }

    def _outcomes(self, side: int) -> dict[Codes, Outcome]:
        """Return the indicator of each combination of labels; for a mean, its powers 0 and 1."""
        quantity = quantities(self.query)[side]
        names = [event.name for event in quantity.outcomes]
        if quantity.is_mean:
            factor = self._factor(names[0], None)
            is_binary = bool(np.all((factor.value == 0) | (factor.value == 1)))
            return {(0,): Outcome({}, is_binary), (1,): Outcome({names[0]: factor}, is_binary)}
        return {
            codes: Outcome({v: self._factor(v, c) for v, c in zip(names, codes, strict=True)}, True)
            for codes in product(*(range(len(self.sample.levels[name])) for name in names))
        }

    def _factor(self, name: str, code: int | None) -> Node:
        """Return an outcome's values or one label's indicator, as one node, to share its fits."""
        if (name, code) not in self._factors:
            sample = self.sample
            values = sample.numbers[name] if code is None else 1.0 * (sample.codes[name] == code)
            self._factors[name, code] = Node(values)
        return self._factors[name, code]

"""The working models of one estimate: which kind each is, fitted once to the training rows."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from symid.errors import OptionError
from symid.estimation import fits
from symid.estimation.designs import Design
from symid.estimation.gradient import Node
from symid.estimation.learners import by_kind, learned
from symid.estimation.results import WorkingModel
from symid.estimation.sample import Setting
from symid.estimation.settings import REGRESSION, Settings
from symid.estimation.stages import Stage
from symid.estimation.terms import Matrices, Term, term_text, with_lower_orders
from symid.names import listed, quoted


class Chance(NamedTuple):
    """The chance that `name` has the label `code`, given `past` and the values `earlier`."""

    name: str
    code: int
    past: tuple[str, ...]
    earlier: tuple[tuple[str, Any], ...]


@dataclass
class Log:
    """What was fitted, with any trouble, and which of the user's terms were used."""

    models: dict[WorkingModel, str | None] = field(default_factory=dict)
    terms: set[Term] = field(default_factory=set)


@dataclass(frozen=True)
class Recipe:
    """How every model is made. `added` has the user's terms, as `read_terms` returns them."""

    matrices: Matrices
    settings: Settings
    method: str
    added: Mapping[str | None, Sequence[Term]]
    per_arm: bool


class Models:
    """Fits with one set of row weights. Equal requests share a fit and its predictions."""

    def __init__(self, recipe: Recipe, weights: Node, log: Log) -> None:
        self.recipe, self.weights, self.log = recipe, weights, log
        self.sample = recipe.matrices.sample
        self.regressor, self.classifier = by_kind(recipe.settings.learners)
        self._fits: dict[Hashable, fits.Fit] = {}
        self._chances: dict[Chance, Node] = {}

    def regression(
        self, target: Node, title: str, is_fraction: bool, design: Design, stage: Stage, at: Setting
    ) -> Node:
        """Return each row's mean of `target`, given its past at this stage and the values `at`."""
        if np.ndim(target.value) == 0:
            return target
        arms = [name for name in design.arms if name in at]
        arm = {name: at[name] for name in arms if self.recipe.per_arm and name in self.sample.codes}
        predictors = tuple(name for name in (*stage.past, *at) if name not in arm)
        key = target, is_fraction, predictors, *arm.items()
        if key not in self._fits:
            # Without these products, the effect would be the same under every condition.
            others = predictors if self.recipe.per_arm else design.modifiers
            pairs = [(a, b) for a, b in product(arms, others) if a != b and b in predictors]
            added = [*self._added(stage.kept, (*predictors, *arm)), *map(sorted, pairs)]
            terms = [tuple(name for name in term if name not in arm) for term in added]
            weights = self.weights * Node(self.sample.has(arm)) if arm else self.weights
            is_binary = is_fraction and not (target.value % 1).any()
            classifies = is_binary and self.classifier is not None
            learner = self.classifier if classifies else self.regressor
            purpose = f"one for each value of {listed(arm)}" if arm else "a regression"
            kind = "logistic" if is_fraction else "linear"
            self._fits[key] = self._fit(
                WorkingModel(title, kind, predictors, purpose), terms, weights, [target], learner
            )
        return self._fits[key].predict(at, 0)

    def chance(self, chance: Chance) -> Node:
        """Return a chance for each row."""
        name, code, past, earlier = chance
        codes, classes = self.sample.codes[name], len(self.sample.levels[name])
        predictors = (*past, *dict(earlier))
        if classes == 1:
            return Node(np.ones(len(codes)))
        if (name, predictors) not in self._fits:
            kind = "logistic" if classes == 2 else "multinomial"
            is_needed = self.recipe.method != REGRESSION
            purpose = "a classifier" if is_needed else "a classifier, also for diagnostics"
            self._fits[name, predictors] = self._fit(
                WorkingModel(quoted(name), kind, predictors, purpose),
                self._added([name], predictors),
                self.weights,
                [Node(1.0 * (codes == other)) for other in range(1, classes)],
                self.classifier,
            )
        if chance not in self._chances:
            self._chances[chance] = self._fits[name, predictors].predict(dict(earlier), code - 1)
        return self._chances[chance]

    def within(self, names: Sequence[str], above: Node, below: Node) -> tuple[Node, Node]:
        """Return each row's models of a ratio and of its denominator, given some covariates."""
        predictors, added = tuple(names), self._added(names, names)
        chance = WorkingModel("the ratio's denominator", "logistic", predictors, "a regression")
        denominator = self._fit(chance, added, self.weights, [below]).predict({}, 0)
        ratio = WorkingModel("the ratio", "linear", predictors, "a regression")
        fit = self._fit(ratio, added, self.weights, [above], times=below)
        if self.recipe.settings.is_saturated:
            return fit.predict({}, 0) / denominator, denominator
        return fit.predict({}, 0), denominator

    def _added(self, modelled: Sequence[str], predictors: Sequence[str]) -> list[Term]:
        """Return the user's terms for a model: those for it, or for all, that it can compute."""
        offered = [term for key in (None, *modelled) for term in self.recipe.added.get(key, ())]
        terms = [term for term in offered if set(term).issubset(predictors)]
        self.log.terms.update(terms)
        return terms

    def _fit(
        self,
        model: WorkingModel,
        added: Sequence[Term],
        weights: Node,
        targets: Sequence[Node],
        learner: Any = None,
        **options: Node,
    ) -> fits.Fit:
        """Return the fit of a model whose terms are so far its predictors, and log it."""
        matrices, settings, predictors = self.recipe.matrices, self.recipe.settings, model.terms
        if settings.is_saturated:
            if continuous := [name for name in predictors if name not in self.sample.codes]:
                raise OptionError(f"{continuous[0]!r} is continuous, so no model can be saturated.")
            crossed = ("*".join(map(quoted, predictors)),) * bool(predictors)
            self.log.models[model._replace(kind="saturated", terms=crossed)] = None
            return fits.saturated(self.sample, predictors, weights, targets)
        terms = with_lower_orders(predictors, added)
        columns = matrices.columns(terms, len(targets) + 1)
        model = model._replace(terms=tuple(term_text(term, self.sample) for term in terms[1:]))
        title = f"the model of {model.target}"
        if learner is not None and len(columns) > 1:
            model = model._replace(kind=f"{type(learner).__name__}, cross-fitted")
            values = np.arange(1, len(targets) + 1) @ [target.value for target in targets]
            fit = learned(learner, matrices, columns, weights.value, values, settings.seed, title)
        elif model.kind == "linear":
            fit = fits.linear(matrices, columns, weights, targets[0], title, **options)
        else:
            fit = fits.logistic(matrices, columns, weights, targets, title)
        self.log.models[model] = self.log.models.get(model) or fit.trouble
        return fit

"""scikit-learn learners as working models, and the folds that they are cross-fitted on."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from symid.errors import DataError, OptionError
from symid.estimation.fits import DIVERGES, Fit
from symid.estimation.gradient import Node
from symid.estimation.sample import Sample, Setting
from symid.estimation.terms import Column, Matrices
from symid.extras import require
from symid.tables.tally import Array

FOLDS = 5


def by_kind(learners: Sequence[Any]) -> tuple[Any, Any]:
    """Return the regressor and the classifier among some learners, or None for either."""
    if not learners:
        return None, None
    base = require("sklearn.base", "learners", "A learner")
    known = [learner for learner in learners if isinstance(learner, base.BaseEstimator)]
    regressors = [learner for learner in known if base.is_regressor(learner)]
    classifiers = [x for x in known if base.is_classifier(x) and hasattr(x, "predict_proba")]
    if len(regressors[:1] + classifiers[:1]) < len(learners):
        raise OptionError(
            "learner takes a scikit-learn regressor, a classifier with predict_proba, or one of "
            "each: learner=[RandomForestRegressor(), RandomForestClassifier()]."
        )
    return next(iter(regressors), None), next(iter(classifiers), None)


def fold_shares(sample: Sample, seed: int) -> Array:
    """Return the share of each row that lies in each fold. A cluster stays together."""
    rng, sizes = np.random.default_rng(seed), sample.sizes
    if sample.clusters is None and sample.is_weighted and sizes.max() > 1 and not (sizes % 1).any():
        return np.asarray(rng.multinomial(sizes.astype(int), [1 / FOLDS] * FOLDS).T / sizes)
    units = np.arange(len(sizes)) if sample.clusters is None else sample.clusters
    if units.max() + 1 < FOLDS:
        raise DataError(f"Cross-fitting needs at least {FOLDS} rows, or clusters.")
    folds = rng.permutation(units.max() + 1)[units] % FOLDS
    return np.asarray(1.0 * (folds == np.arange(FOLDS)[:, None]))


def learned(
    learner: Any,
    matrices: Matrices,
    columns: tuple[Column, ...],
    weights: Array,
    target: Array,
    seed: int,
    model: str,
) -> Fit:
    """Return the fit of a copy of `learner` to the rows of positive weight.

    A classifier's target is the number of each row's class. Its predictions carry no gradient.
    """
    from sklearn.base import clone, is_classifier
    from sklearn.exceptions import ConvergenceWarning

    copy, used = clone(learner), weights > 0
    unseeded = [k for k, v in copy.get_params().items() if k.endswith("random_state") and v is None]
    copy.set_params(**dict.fromkeys(unseeded, seed % 2**32))
    extra = {}
    if matrices.sample.is_weighted:
        last_step = f"{copy.steps[-1][0]}__" if hasattr(copy, "steps") else ""
        extra = {f"{last_step}sample_weight": weights[used]}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        try:
            copy.fit(matrices.matrix(columns)[1:, used].T, target[used], **extra)
        except (ValueError, TypeError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise DataError(f"{type(copy).__name__} cannot fit {model}: {reason}") from error
    for warning in caught:
        if warning.category is not ConvergenceWarning:
            warnings.warn(warning.message, stacklevel=2)

    def predict(setting: Setting, i: int) -> Node:
        mixing, rest = matrices.at(columns, setting)
        features = (mixing[1:] @ rest).T
        if not is_classifier(copy):
            return Node(np.ravel(copy.predict(features)))
        return Node(copy.predict_proba(features) @ (copy.classes_ == i + 1))

    diverges = any(warning.category is ConvergenceWarning for warning in caught)
    return Fit(predict, DIVERGES if diverges else None)

"""BANG's working errors, and tests on them that allow for their weights being estimates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from symid.linear.discovery.contrasts import features
from symid.linear.discovery.problem import FitTest, Parents
from symid.linear.sample import Sample
from symid.tables.tally import Array


@dataclass(frozen=True, eq=False)
class WorkingError:
    """A variable less what its parents so far contribute, scaled to variance 1.

    `influence` has each row's influence on each weight, in units of the error's `spread`.
    `loadings[a, u]` is the covariance of feature a with variable u.
    """

    number: int  # equal for errors of one vertex with the same ancestral graph
    vertex: int
    parents: Parents
    weights: Array
    influence: Array
    spread: float
    features: Array
    slopes: Array
    loadings: Array

    @property
    def values(self) -> Array:
        error: Array = self.features[0]
        return error

    def se(self, rows: float) -> Array:
        """Return the standard errors of the weights."""
        se: Array = self.spread * np.sqrt((self.influence**2).mean(axis=1) / rows)
        return se

    def drift(self, loadings: Array) -> Array:
        """Return the rows' influence, by way of the weights, on covariances with this error."""
        drift: Array = -loadings[..., list(self.parents)] @ self.influence
        return drift


def fit_error(sample: Sample, v: int, causes: Sequence[WorkingError], number: int) -> WorkingError:
    """Return the error of `v`, with its parents' errors as the instruments for their weights.

    Least squares would be biased where `v` shares a hidden cause with an ancestor of a parent.
    """
    x, parents = sample.x, [cause.vertex for cause in causes]
    covariances = np.array([cause.loadings[0] for cause in causes]).reshape(-1, len(x))
    inverse = np.linalg.pinv(covariances[:, parents])
    weights = inverse @ covariances[:, v]
    error = x[v] - weights @ x[parents]
    spread = float(error.std())
    (values,), (slopes,) = features(error[None] / spread)
    loadings = values @ x.T / x.shape[1]
    equations = [cause.values * values[0] + cause.drift(loadings[0]) for cause in causes]
    influence = inverse @ np.reshape(equations, (-1, x.shape[1]))
    return WorkingError(
        number, v, tuple(parents), weights, influence, spread, values, slopes, loadings
    )


def independence(first: WorkingError, second: WorkingError, rows: float) -> FitTest:
    """Return the test that no feature of one error is correlated with any of the other.

    BANG's own moments are those that are linear in one error. The rest see a hidden cause whose
    law is like that of the error it joins, to which those are blind.
    """
    terms = first.features[:, None] * second.features
    means = terms.mean(axis=2).ravel()
    if first.parents:
        terms += first.slopes[:, None, None] * first.drift(second.loadings)
    if second.parents:
        terms += second.slopes[:, None] * second.drift(first.loadings)[:, None]
    terms = terms.reshape(9, -1)
    variances, axes = np.linalg.eigh(terms @ terms.T / terms.shape[1])
    # The covariance of a parent's error with its child's is 0 by construction.
    live = variances > 1e-6
    statistic = float(rows * ((means @ axes[:, live]) ** 2 / variances[live]).sum())
    df = int(live.sum())
    return FitTest(statistic, df, float(chdtrc(df, statistic)) if df else 1.0)

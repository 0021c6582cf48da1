"""The likelihood of a graph with independent errors, whose scores are estimated from the data.

Adding a little of one error to another is the only thing that a weight can do. So the gradient,
the information and the test of fit all follow from the errors' features in closed form.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from symid.linear.discovery.contrasts import cross_moments, features
from symid.linear.discovery.gaussian import look_gaussian
from symid.linear.discovery.problem import FitTest
from symid.linear.sample import Sample
from symid.tables.tally import Array

Pairs = tuple[Array, ...]  # the tails and the heads of some edges


class Likelihood:
    """The likelihood per row near some weights. `gradient[u, v]` belongs to u -> v."""

    def __init__(self, sample: Sample, weights: Array) -> None:
        self.sample, self.weights = sample, weights
        errors = sample.x - weights.T @ sample.x
        self.spreads = np.sqrt(np.vecdot(errors, errors) / errors.shape[1])
        errors /= self.spreads[:, None]
        self.features = features(errors)
        # Noise in the score of a Gaussian error would seem to tell directions.
        self.features.slopes[look_gaussian(errors), 1:] = 0
        # mixing[i, u] is the share of the standardised error i in variable u.
        self.mixing = self.spreads[:, None] * np.linalg.inv(np.eye(len(weights)) - weights)
        self.covariance = self.mixing.T @ self.mixing
        leaks = errors @ self.features.scores.T / errors.shape[1]
        np.fill_diagonal(leaks, 0)
        self.gradient = self.mixing.T @ leaks / self.spreads

    def information(self, first: Pairs, second: Pairs) -> Array:
        """Return the Fisher information between edges, whose indices broadcast together."""
        (u, v), (s, t) = first, second
        crossed = self.mixing[t, u] * self.mixing[v, s]
        same_head = self.features.information[v] * (self.covariance[u, s] - crossed)
        result: Array = np.where(v == t, same_head, crossed) / (self.spreads[v] * self.spreads[t])
        return result

    def inverse_information(self, edges: Pairs) -> Array:
        """Return the covariance of these edges' weights, times the rows."""
        u, v = edges
        information = self.information((u[:, None], v[:, None]), (u, v))
        # Gaussian errors leave the information of a cycle singular.
        return np.linalg.inv(information + 1e-9 * np.diag(information.diagonal()))

    def fit_test(self, blocks: Sequence[Pairs]) -> FitTest:
        """Return the test that no feature of one error is correlated with any of another.

        What a change of the weights could remove is left out, with a degree of freedom for each.
        `blocks` holds the edges, in groups whose heads lie on no common cycle.
        """
        squares = (cross_moments(self.features.values) ** 2).sum(axis=(1, 3))
        counts = squares.diagonal()  # 3 features, or fewer for a variable with few values
        df = (counts.sum() ** 2 - counts @ counts) / 2 - sum(len(u) for u, _ in blocks)
        removable = sum(
            self.gradient[block] @ self.inverse_information(block) @ self.gradient[block]
            for block in blocks
        )
        statistic = max(0, (self.sample.rows - 1) * (np.triu(squares, 1).sum() - removable))
        return FitTest(float(statistic), round(df), float(chdtrc(max(df, 1), statistic)))

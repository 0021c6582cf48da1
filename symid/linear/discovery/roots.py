"""Two ways to choose the next root among standardised residuals, given as rows."""

import numpy as np

from symid.linear.discovery.contrasts import features, negentropy
from symid.tables.tally import Array

_UNRELATED = 4  # rows times the squared correlation
_BLOCK = 1 << 16  # values worked on at once, so that they stay in the cache


def likeliest_root(u: Array, candidates: Array) -> int:
    """Return the candidate that the pairwise likelihood ratios speak least against.

    This is DirectLiNGAM's choice. The evidence against a candidate is a
    sum of squares, so only the leader's sum is ever extended, its closest partners first.
    """
    correlation = u @ u.T / u.shape[1]
    partners = np.argsort(-np.abs(correlation), axis=1, kind="stable")[:, 1:]
    # A pair that is not even correlated has no direction to speak for.
    related = (u.shape[1] * correlation[candidates] ** 2 > _UNRELATED).sum(axis=1) - 1
    if not related.all():
        return int(candidates[related.argmin()])
    u = u.astype(np.float32)
    own = negentropy(u)

    def left_over(effects: Array, causes: Array) -> Array:
        slopes = correlation[effects, causes, None]
        residuals = u[causes]
        residuals *= -slopes.astype(np.float32)
        residuals += u[effects]
        residuals *= (np.maximum(1 - slopes**2, 1e-12) ** -0.5).astype(np.float32)
        return negentropy(residuals)

    def evidence(roots: Array, others: Array) -> Array:
        step = max(1, _BLOCK // u.shape[1])
        ratios = own[roots] - own[others]
        for at in range(0, len(roots), step):
            a, b = roots[at : at + step], others[at : at + step]
            ratios[at : at + step] += left_over(b, a) - left_over(a, b)
        squares: Array = np.minimum(ratios, 0) ** 2
        return squares

    against = evidence(candidates, partners[candidates, 0])
    done = np.ones(len(candidates), int)
    while done[leader := against.argmin()] < related[leader]:
        stop = min(4 * done[leader] + 1, related[leader])
        others = partners[candidates[leader], done[leader] : stop]
        against[leader] += evidence(np.full(len(others), candidates[leader]), others).sum()
        done[leader] += len(others)
    return int(candidates[leader])


def least_tau_root(u: Array, candidates: Array) -> int:
    """Return the candidate whose largest tau statistic is least (Wang and Drton 2018).

    Tau is the covariance of a function of the root with another variable's residual on it. Here
    it is squared and standardised, so it does not depend on units. It is measured against the
    candidate's departure from the Gaussian, without which any tau would be small.
    """
    rows = u.shape[1]
    found = features(u[candidates])
    moments = found.values @ u.T / rows
    taus = (moments[:, 1:] ** 2).sum(axis=1) / np.maximum(1 - moments[:, 0] ** 2, 1e-9)
    return int(candidates[(taus.max(axis=1) / (found.information - 1 + 1e-9)).argmin()])

"""Weights by independent component analysis."""

import numpy as np

from symid.linear.discovery.contrasts import features
from symid.linear.sample import Sample
from symid.progress import tracked
from symid.tables.tally import Array

_STEPS = 200


def ica_weights(sample: Sample) -> Array:
    """Return dense weights whose errors are as independent as can be, with stable cycles.

    This is FastICA with each component's estimated score as its nonlinearity. It starts from the
    uncorrelated variables nearest to the columns, so it draws no random numbers.
    """
    values, vectors = np.linalg.eigh(sample.correlation)
    unmixing = vectors / np.sqrt(values) @ vectors.T
    for _ in tracked(range(_STEPS), "Separating the errors", _STEPS):
        errors = unmixing.T @ sample.x
        found = features(errors)
        step = -errors @ found.scores.T / errors.shape[1]
        np.fill_diagonal(step, 1.2 * (found.information - 1) + 0.01)  # damped, lest it oscillate
        left, _, right = np.linalg.svd(step)
        rotation = left @ right
        unmixing = unmixing @ rotation
        if rotation.diagonal().min() > 1 - 1e-4 / sample.rows:
            break
    return stable_weights(unmixing)


def stable_weights(unmixing: Array) -> Array:
    """Return the weights, given a matrix whose columns make the errors in any order and scale.

    Reversing a cycle multiplies the diagonal's product by the cycle's, so the largest diagonal
    leaves every cycle with a product of at most 1 in size.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import

    _, columns = linear_sum_assignment(np.log(np.abs(unmixing) + 1e-300), maximize=True)
    matched = unmixing[:, columns]
    weights: Array = np.eye(len(matched)) - matched / matched.diagonal()
    return weights

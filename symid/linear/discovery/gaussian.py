"""Tests of whether data, or single errors, depart from the Gaussian enough to show directions."""

import numpy as np
from scipy.special import chdtrc

from symid.errors import DataError
from symid.linear.discovery.contrasts import negentropy, unit
from symid.linear.sample import Sample
from symid.tables.tally import Array

GAUSSIAN_LEVEL = (
    0.001  # how often Gaussian data, or a Gaussian error, may be taken for something else
)
LOOKS_GAUSSIAN = (
    "The data look Gaussian, so the directions of the edges cannot be learned: every order of the "
    "variables fits equally well.\nMore rows may show a departure. Otherwise take the directions "
    "from what you know, and use linear.identify."
)


def check_not_gaussian(sample: Sample) -> None:
    """Raise `DataError` unless some combination of the columns is not Gaussian.

    The combinations depend on the covariances alone. Those that a search finds would not do,
    as it seeks out whatever looks least Gaussian.
    """
    x, rows = sample.x, sample.rows
    single = negentropy(x)  # a first cause shows in full here
    if rows > 2 * len(x):  # and a last effect here
        single = np.append(single, negentropy(unit(np.linalg.inv(sample.correlation) @ x)))
    if chdtrc(2, 2 * rows * single.max()) * len(single) < GAUSSIAN_LEVEL / 2:
        return
    pooled = negentropy(_uncorrelated(x, min(len(x), x.shape[1] // 3)))
    if chdtrc(2 * len(pooled), 2 * rows * pooled.sum()) >= GAUSSIAN_LEVEL / 2:
        raise DataError(LOOKS_GAUSSIAN)


def gaussian_errors(sample: Sample, weights: Array) -> Array:
    """Return a mask of the vertices whose errors cannot be told from Gaussian ones."""
    errors = unit(sample.x - weights.T @ sample.x)
    mask: Array = chdtrc(2, 2 * sample.rows * negentropy(errors)) > GAUSSIAN_LEVEL
    return mask


def _uncorrelated(x: Array, count: int) -> Array:
    """Return `count` residuals, each of the variable that the earlier ones explain least."""
    found = []
    for _ in range(count):
        # Rounded, lest noise in the last digit choose the first.
        found.append(unit(x[np.argmax(x.var(axis=1).round(9))]))
        x = x - np.outer(x @ found[-1] / x.shape[1], found[-1])
    return np.array(found)

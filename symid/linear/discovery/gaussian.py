"""Tests of whether data, or single errors, depart from the Gaussian enough to show directions."""

import numpy as np
from scipy.special import chdtrc

from symid.errors import DataError
from symid.linear.discovery.contrasts import unit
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
    x = sample.x
    single = _departures(x)  # a first cause shows in full here
    if sample.rows > 2 * len(x):  # and a last effect in its residual on the rest
        residuals = np.linalg.inv(sample.correlation) @ x
    else:  # or on its closest partner
        partners = np.abs(sample.correlation - np.eye(len(x))).argmax(axis=1)
        residuals = x - sample.correlation[range(len(x)), partners, None] * x[partners]
    single = np.append(single, _departures(unit(residuals)))
    if chdtrc(1, single.max()) * single.size < GAUSSIAN_LEVEL / 2:
        return
    pooled = _departures(_uncorrelated(x, min(len(x), x.shape[1] // 3)))
    if chdtrc(len(pooled[0]), pooled.sum(axis=1).max()) * 2 >= GAUSSIAN_LEVEL / 2:
        raise DataError(LOOKS_GAUSSIAN)


def look_gaussian(errors: Array) -> Array:
    """Return a mask of the standardised rows that cannot be told from Gaussian ones."""
    mask: Array = 2 * chdtrc(1, _departures(errors).max(axis=0)) > GAUSSIAN_LEVEL
    return mask


def _departures(u: Array) -> Array:
    """Return squared z scores for the skewness and for the kurtosis of each standardised row.

    D'Agostino's and Anscombe and Glynn's transformations make them hold in small samples. They are
    written out because scipy.stats takes longer to import than most graphs take to learn.
    """
    n, squares = float(u.shape[1]), u * u
    skew = np.vecdot(squares, u) / n * np.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
    peak = 3 * (n**2 + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    w = np.sqrt(2 * (peak - 1)) - 1
    skew_z = np.arcsinh(skew * np.sqrt((w - 1) / 2)) / np.sqrt(np.log(w) / 2)

    variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    kurtosis = (np.vecdot(squares, squares) / n - 3 * (n - 1) / (n + 1)) / np.sqrt(variance)
    lean = 6 * (n**2 - 5 * n + 2) / ((n + 7) * (n + 9))
    lean *= np.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    a = 6 + 8 / lean * (2 / lean + np.sqrt(1 + 4 / lean**2))
    ratio = (1 - 2 / a) / np.maximum(1 + kurtosis * np.sqrt(2 / (a - 4)), 1e-9)
    kurtosis_z = (1 - 2 / (9 * a) - np.cbrt(ratio)) / np.sqrt(2 / (9 * a))
    # The far lower tail overshoots. This restores the level, as simulated for 50 to 500 rows.
    kurtosis_z /= np.sqrt(1 + np.minimum(kurtosis_z, 0) ** 2 / 55)
    return np.array([skew_z**2, kurtosis_z**2])


def _uncorrelated(x: Array, count: int) -> Array:
    """Return `count` residuals, each of the variable that the earlier ones explain least."""
    found = []
    for _ in range(count):
        # Rounded, lest noise in the last digit choose the first.
        found.append(unit(x[np.argmax(x.var(axis=1).round(9))]))
        x = x - np.outer(x @ found[-1] / x.shape[1], found[-1])
    return np.array(found)

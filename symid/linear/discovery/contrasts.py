"""Measures of non-Gaussianity. Each takes variables as rows, at mean 0 and variance 1.

Powers would serve in theory, but a few rows rule their means and spoil the level of a test. So
the square and the cube give way to an even and an odd function that grow slowly or not at all.
"""

from typing import NamedTuple

import numpy as np

from symid.tables.tally import Array

_GAUSSIAN_LOG_COSH = 0.3745672075 + 0.6931471806  # the mean of log(2 cosh)
_BLOCK = 20_000
_RIDGE = 1e-5  # a variable with two values has no feature but itself


def unit(x: Array) -> Array:
    """Return centred rows scaled to variance 1."""
    scaled: Array = x / np.sqrt(np.vecdot(x, x) / x.shape[-1])[..., None]
    return scaled


def negentropy(u: Array) -> Array:
    """Return Hyvärinen's approximation to each row's negentropy.

    For n Gaussian values, 2n times this is chi-square on 2 degrees of freedom.
    """
    # Most of discovery's time goes here, so one array is reused.
    share = np.full(u.shape[-1], 1 / u.shape[-1], u.dtype)
    work = np.abs(u)
    even = work @ share - _GAUSSIAN_LOG_COSH
    work *= -2
    np.exp(work, out=work)
    work += 1
    even += np.log(work, out=work) @ share
    np.square(u, out=work)
    work *= -0.5
    odd = np.vecdot(u, np.exp(work, out=work)) / u.shape[-1]
    result: Array = 79.047 * even**2 + 7.4129 * odd**2
    return result


class Features(NamedTuple):
    """Three orthonormal functions of each variable: itself, one for skew and one for tails.

    `values` has the shape (variables, 3, rows), and `slopes` holds their mean derivatives.
    """

    values: Array
    slopes: Array

    @property
    def scores(self) -> Array:
        """Each variable's score -p'/p, projected on its features."""
        projected: Array = np.einsum("va,van->vn", self.slopes, self.values)
        return projected

    @property
    def information(self) -> Array:
        """The variance of each score: 1 for a Gaussian variable, and more for any other."""
        variances: Array = (self.slopes**2).sum(axis=1)
        return variances


def features(u: Array) -> Features:
    """Return the features of the rows of `u`."""
    rows = u.shape[1]
    values = np.empty((len(u), 3, rows))  # filled in place, as it can be large
    values[:, 0], bump, squares = u, values[:, 1], np.square(u, out=values[:, 2])
    # Light tails tell most, and a wide bump sees them. Heavy ones call for a narrow bump.
    rate = np.clip(np.vecdot(squares, squares) / rows - 2.5, 0.2, 1)
    np.exp(np.multiply(squares, -0.5 * rate[:, None], out=bump), out=bump)
    shoulders = np.vecdot(squares, bump) / rows
    np.multiply(u, bump, out=values[:, 2])
    means = values.mean(axis=2)
    slopes = np.stack(
        [
            np.ones(len(u)),
            -rate * means[:, 2],
            means[:, 1] - rate * shoulders,
        ],
        axis=1,
    )
    values -= means[:, :, None]
    gram = values @ values.mT / rows + np.diag([0, _RIDGE, _RIDGE])
    whiten = np.linalg.inv(np.linalg.cholesky(gram))
    for at in range(0, rows, _BLOCK):
        values[:, :, at : at + _BLOCK] = whiten @ values[:, :, at : at + _BLOCK]
    return Features(values, (whiten @ slopes[:, :, None])[:, :, 0])


def cross_moments(values: Array) -> Array:
    """Return the means of all products of two features, indexed [u, a, v, b]."""
    size, count, rows = values.shape
    flat = values.reshape(-1, rows)
    products: Array = flat @ flat.T / rows
    return products.reshape(size, count, size, count)

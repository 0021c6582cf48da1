"""The linear program: the distributions of strata and types that give the observed proportions."""

from math import inf, nan
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from symid.errors import DataError
from symid.tables.tally import Array

_INFEASIBLE, _UNBOUNDED = 2, 3
_NARROW = 1e-8
_WORK = 300_000_000  # entries of the matrix that the EM algorithm may visit
Ends = tuple[float, float]


class Fraction(NamedTuple):
    """A ratio of two linear functions of the unknowns. The one `below` is never negative."""

    above: Array
    below: Array


class Polytope:
    """The distributions `x` with `matrix @ x = shares`."""

    def __init__(self, matrix: Any, shares: Array) -> None:
        size = matrix.shape[1]
        # The solver's tolerances are absolute, so the unknowns are scaled to be near 1.
        self.scale = max(1.0, np.count_nonzero(shares) / 4)
        self.matrix: Any = sparse.vstack(
            [matrix, sparse.csr_array(np.ones((1, size)))], format="csr"
        )
        self.totals = np.append(shares, 1) * self.scale

    def is_empty(self) -> bool:
        """Return whether no distribution gives the shares."""
        costs = np.zeros(self.matrix.shape[1])
        return bool(_solved(costs, self.matrix, self.totals).status == _INFEASIBLE)

    def simplified(self, fraction: Fraction) -> Fraction | None:
        """Return the fraction over 1 if the shares fix its divisor; None if they fix it at 0."""
        if (fraction.below == 1).all():
            return fraction
        least, most = _extremes(fraction.below / self.scale, self.matrix, self.totals)
        if most < _NARROW:
            return None
        if most - least > _NARROW:
            return fraction
        return Fraction(fraction.above / most, np.ones_like(fraction.below))

    def ends(self, fraction: Fraction | None) -> Ends:
        """Return the least and the greatest value of a simplified fraction."""
        if fraction is None:
            return nan, nan
        if (fraction.below == 1).all():
            return _extremes(fraction.above / self.scale, self.matrix, self.totals)
        # Charnes and Cooper's change of variables: one more unknown scales the divisor to 1.
        blocks: Any = [
            [self.matrix, -self.totals[:, None] / self.scale],
            [fraction.below[None], None],
        ]
        matrix = sparse.block_array(blocks)
        totals = np.append(np.zeros(len(self.totals)), self.scale)
        return _extremes(np.append(fraction.above, 0) / self.scale, matrix, totals)


def likeliest(matrix: Any, shares: Array, rows: Array) -> tuple[Array, float]:
    """Return the possible shares under which the counts `rows` are likeliest, and their deviance.

    This is the EM algorithm. The deviance leaves out what more steps could gain.
    """
    occurs = rows > 0
    used, rows = matrix[np.flatnonzero(occurs)], rows[occurs]
    unknowns, backward = np.full(matrix.shape[1], 1 / matrix.shape[1]), used.T.tocsr()
    for _ in range(max(100, _WORK // (used.nnz + 10_000))):
        fitted = used @ unknowns
        gradient = backward @ (rows / fitted)
        gap = gradient.max() - rows.sum()
        if gap < 1e-6 * np.sqrt(rows.sum()):
            break
        # The floor keeps the arithmetic out of the slow subnormal range.
        unknowns = np.maximum(unknowns * gradient / rows.sum(), 1e-100)
    return matrix @ unknowns, max(0.0, 2 * float(rows @ np.log(shares[occurs] / fitted) - gap))


def _extremes(costs: Array, matrix: Any, totals: Array) -> Ends:
    ends, unit = [], abs(costs).max() or 1.0
    for sign in (1, -1):
        result = _solved(sign * costs / unit, matrix, totals)
        if result.status not in (0, _UNBOUNDED):
            raise DataError(f"The linear program failed: {result.message}\nMerge rare levels.")
        ends.append(sign * (-inf if result.fun is None else float(result.fun) * unit))
    return ends[0], ends[1]


def _solved(costs: Array, matrix: Any, totals: Array) -> Any:
    # Presolving mistakes shares that are nearly zero for a contradiction.
    return linprog(costs, A_eq=matrix, b_eq=totals, options={"presolve": False})

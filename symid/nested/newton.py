"""The maximum of one district's likelihood, by a primal-dual Newton method on all parameters.

An empty cell gets a small count, the barrier, which keeps it positive and then shrinks away.
"""

from copy import copy
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from symid.errors import DataError
from symid.nested.moebius import Moebius
from symid.tables.tally import Array

STEPS = 300  # from independence to the first maximum
_PATIENCE = 25  # steps from one barrier to the next, before a smaller change is tried
_SHRINKING = 0.02
_RESOLUTION = 1e-12  # cells are differences of numbers near 1, so smaller ones are rounding
_ROUNDING = 1e-14
_SHIFTS = (1e-9, 1e-11)
_RIDGES = (1e-15, 1e-13, 1e-10, 1e-6)
_CORRECTIONS = 4


class NotConverged(DataError):
    """The maximum of the likelihood was not reached, so there is no fit."""

    def __init__(self, *_: object) -> None:
        super().__init__("The fit did not converge. Merge rare levels, or remove bidirected edges.")


class _Maximum(NamedTuple):
    loglik: float
    parameters: Array
    zero: Array
    is_clear: bool  # whether every cell stayed clear of rounding


def maximise(model: Moebius, counts: Array) -> tuple[Array, Array]:
    """Return the best parameters, and which cells of their table tend to zero."""
    best = _follow(model, counts, 0.0)
    for shift in () if best and best.is_clear else _SHIFTS:
        # A cell that is a product of several vanishing factors drowns in rounding. Let cells pass
        # just below zero, and check that none hid a negative factor behind a vanishing one.
        shifted = _follow(model, counts, shift)
        if shifted and all(k.min() > -1e-6 for k in model.inner_kernels(shifted.parameters)):
            best = max(best or shifted, shifted, key=lambda maximum: maximum.loglik)
            break
    if not best:
        raise NotConverged
    return best.parameters, best.zero


def _follow(model: Moebius, counts: Array, shift: float) -> _Maximum | None:
    """Follow the maximum as the barrier shrinks. Empty cells may fall to `-shift`."""
    total, empty = counts.sum(), counts == 0
    barrier = least = max(_RESOLUTION * total, 1e-7 * counts[~empty].min())
    if counts.min() < 1e-7 * total:
        barrier = max(least, 0.2 * total / len(counts))
    shift = min(shift, 10 * least / total)
    ascent = _Ascent(model, np.maximum(counts, barrier), shift * empty)
    if not ascent.climb(np.maximum(counts, barrier), barrier, STEPS):
        return None
    shrinking, path = _SHRINKING, [(barrier, ascent.table)]
    while barrier > least:
        smaller, trial = max(least, barrier * shrinking), copy(ascent)
        if trial.climb(np.maximum(counts, smaller), smaller, _PATIENCE):
            ascent, barrier, shrinking = trial, smaller, max(_SHRINKING, shrinking**1.3)
            path.append((barrier, ascent.table))
        elif shrinking < 0.8:
            shrinking **= 0.5  # A cell came too near a curved boundary, and jammed the steps.
        elif barrier * empty.sum() < 3000 * least:
            break  # That product is about what the barrier still costs.
        else:
            return None
    # A cell that tends to zero falls as the barrier does, or at least as its square root.
    larger, before = next((point for point in path[::-1] if point[0] > 30 * barrier), path[0])
    table = ascent.table
    zero = empty & (table < np.maximum(before * (barrier / larger) ** 0.3, 2 * shift))
    return _Maximum(counts @ np.log(table), ascent.parameters, zero, table.min() > _ROUNDING)


class _Ascent:
    """A point inside the model. Each cell's `dual` tends to its count over its probability."""

    def __init__(self, model: Moebius, counts: Array, shift: Array) -> None:
        self.model, self.shift, self.parameters = model, shift, model.independence(counts)
        self.terms = model.terms(self.parameters)
        self.table = model.table(self.terms) + shift
        # With the strata's totals as duals, the first step is one of Fisher scoring.
        strata = counts.reshape(-1, np.prod(model.shape[model.random :], dtype=int))
        self.dual = np.tile(strata.sum(0), len(strata))

    def climb(self, counts: Array, tolerance: float, steps: int) -> bool:
        """Return whether some steps leave less than `tolerance` of the log-likelihood to gain."""
        gain = np.inf
        for _ in range(steps):
            # Steps are relative: a parameter is multiplied by one plus its entry.
            jacobian, target = self.model.jacobian(self.terms), counts / self.table
            # NumPy halves the work of a matrix times its own transpose.
            weighted = jacobian * np.sqrt(self.dual / self.table)[:, None]
            root = _cholesky(weighted.T @ weighted, self.model.curvature(self.terms, self.dual))
            if root is None:
                return False
            gradient = target @ jacobian
            step = dpotrs(root, gradient)[0]
            gain, change = gradient @ step, jacobian @ step / self.table
            dual, length = target - self.dual * change, 0.99 / max(0.99, -change.min())
            is_done = gain < tolerance and (self.dual < 3 * target).all()
            while not self._move(
                length * step, length * change, counts, length * gain, root, jacobian
            ):
                length /= 2
                if is_done or length < 1e-8:
                    return bool(gain < 100 * tolerance)
            if is_done:
                return True
            self.dual = np.maximum(dual, 0.1 * counts / self.table)
        # What is left may lie in directions that only the barrier cares about.
        return bool(gain < 10 * tolerance)

    def _move(
        self, step: Array, change: Array, counts: Array, gain: float, root: Array, jacobian: Array
    ) -> bool:
        """Take a step if it stays well inside the model and keeps some of its promised `gain`.

        The cells are not linear in the step, so it is bent back towards their promised `change`.
        """
        for _ in range(_CORRECTIONS):
            parameters = self.parameters * (1 + step)
            terms = self.model.terms(parameters)
            table = self.model.table(terms) + self.shift
            ratios = table / self.table
            if (ratios > 0.3 * (1 + change)).all() and counts @ np.log(ratios) >= 0.01 * gain:
                self.parameters, self.terms, self.table = parameters, terms, table
                return True
            step = step - dpotrs(root, (self.dual * (ratios - 1 - change)) @ jacobian)[0]
            if not step.min() > -1 or step.max() > 1e6:
                break
        return False


def _cholesky(information: Array, curvature: Array) -> Array | None:
    """Return the factor of the Hessian or, where that is not definite, of a damped one."""
    root, failed = dpotrf(information - curvature)
    for share, ridge in ((s, r) for r in _RIDGES for s in (1.0, 0.8, 0.4, 0.0)):
        if not failed:
            break
        damped = information - share * curvature + np.diag(ridge * information.diagonal())
        root, failed = dpotrf(damped)
    return None if failed else np.asarray(root)

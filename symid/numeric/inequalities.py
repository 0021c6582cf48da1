"""Tests of the instrumental inequality (Pearl 1995) and of CHSH on tables of counts.

Each is a family of bounds on a sum of proportions from separate strata. A sum past its bound gets
a one-sided likelihood-ratio test, with Bonferroni's correction for the size of the family.
"""

from collections.abc import Sequence
from itertools import combinations, product
from math import prod
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, rel_entr

from symid.limits import check_limit
from symid.tables.tally import Array, Counts, combine, renumber

TABLE_CELLS = 5_000_000
_TOLERANCE = 1e-9  # trials with one-sided non-compliance sit exactly on the bound


class InequalityTest(NamedTuple):
    """The largest left-hand side, its bound, and a p-value: NaN for weights of unknown kind."""

    value: float
    bound: float
    p_value: float

    @property
    def holds(self) -> bool:
        """Whether the observed proportions themselves obey the inequality."""
        return self.value <= self.bound + _TOLERANCE


def instrumental_test(
    counts: Counts,
    instruments: Sequence[str],
    treatments: Sequence[str],
    outcomes: Sequence[str],
    covariates: Sequence[str] = (),
) -> InequalityTest:
    """Return the test of `max_x sum_y max_z p(x, y | z, covariates) <= 1`."""
    shares, rows = _conditional(counts, [covariates, instruments], [treatments, outcomes])
    strata, arms, doses, results = shares.shape
    # Each outcome goes to the arm in which it is likeliest: a sum of one proportion per arm.
    chosen = shares.argmax(1, keepdims=True) == np.arange(arms)[:, None, None]
    sums = (shares * chosen).sum(3).transpose(0, 2, 1).reshape(-1, arms)
    family = strata * doses * min(arms**results - arms, 10**300 // (strata * doses))
    return _tested(sums, rows.repeat(doses, 0), 1, family)


def chsh_test(counts: Counts, settings: Sequence[str], outcomes: Sequence[str]) -> InequalityTest:
    """Return the test that no signed sum of four correlations, one negated, exceeds 2.

    With more levels, that is for any two of each setting, and each outcome against the rest.
    """
    shares, rows = _conditional(counts, [[name] for name in settings], [[n] for n in outcomes])
    kept = [k if k > 2 else 1 for k in shares.shape[2:]]
    family = 8 * prod(kept) * prod(k * (k - 1) // 2 for k in rows.shape)
    check_limit(family, TABLE_CELLS // 10, "CHSH inequalities", "Merge levels.")
    differ = shares.sum(3, keepdims=True) + shares.sum(2, keepdims=True) - 2 * shares
    differ = differ[:, :, : kept[0], : kept[1]].reshape(*rows.shape, 1, -1)
    odd = np.array([signs for signs in product((0, 1), repeat=4) if sum(signs) % 2]).T[:, :, None]
    sums, sizes = [np.zeros((1, 4))], [np.ones((1, 4))]
    for pair in product(*(combinations(range(k), 2) for k in rows.shape)):
        corners = np.ix_(*pair)
        if rows[corners].all():
            four = differ[corners].reshape(4, 1, -1)
            sums.append(np.where(odd, four, 1 - four).reshape(4, -1).T)
            sizes.append(np.broadcast_to(rows[corners].ravel(), sums[-1].shape))
    test = _tested(np.concatenate(sums), np.concatenate(sizes), 3, family)
    return InequalityTest(max(2 * test.value - 4, 0.0), 2, test.p_value)


def _conditional(
    counts: Counts, given: Sequence[Sequence[str]], heads: Sequence[Sequence[str]]
) -> tuple[Array, Array]:
    """Return p(heads | given), with an axis for each group, and each stratum's effective rows."""
    places, shape = zip(*(combined(counts, group) for group in (*given, *heads)), strict=True)
    check_limit(prod(shape), TABLE_CELLS, "cells in the table of an inequality", "Merge levels.")
    place = np.ravel_multi_index(places, shape)
    table, squares = (
        np.bincount(place, values, prod(shape)).reshape(shape)
        for values in (counts.weights, counts.sums.get((2, ()), counts.weights))
    )
    totals, spread = (x.sum((-2, -1), keepdims=True) for x in (table, squares))
    rows = totals**2 / np.where(spread, spread, 1) * (1 if counts.weight_type else np.nan)
    return table / np.where(totals, totals, 1), np.where(totals, rows, 0)[..., 0, 0]


def combined(counts: Counts, names: Sequence[str]) -> tuple[Array, int]:
    """Return each cell's number among the combinations of `names` that occur, and how many do."""
    codes, sizes = [counts.codes[n] for n in names], [len(counts.levels[n]) for n in names]
    return renumber(combine(codes, sizes, len(counts.weights))[0])


def _tested(shares: Array, rows: Array, bound: int, family: int) -> InequalityTest:
    """Return the test that each row of `shares`, proportions of `rows`, sums to `bound` at most."""
    value = float(shares.sum(1).max())
    past = shares.sum(1) > bound + _TOLERANCE
    if not past.any():
        return InequalityTest(value, bound, 1.0)
    shares, rows = np.clip(shares[past], 0, 1), rows[past]
    # The likeliest proportions on the bound, by bisection on their Lagrange multiplier.
    low, high = np.zeros((len(rows), 1)), rows.sum(1, keepdims=True)
    for _ in range(60):
        middle = (low + high) / 2
        root = np.sqrt(np.maximum((rows + middle) ** 2 - 4 * middle * rows * shares, 0))
        likeliest = np.minimum(2 * rows * shares / (rows + middle + root), 1)
        over = likeliest.sum(1, keepdims=True) > bound
        low, high = np.where(over, middle, low), np.where(over, high, middle)
    lost = rows * (rel_entr(shares, likeliest) + rel_entr(1 - shares, 1 - likeliest))
    tail = ndtr(-np.sqrt(2 * np.maximum(lost.sum(1).max(), 0)))
    return InequalityTest(value, bound, float(np.minimum(family * tail, 1)))

"""Linear, logistic and saturated fits whose predictions pass gradients back to the rows.

A fit solves `sum_i w_i terms_i residual_i = 0`. With information H and an incoming gradient b it
passes `terms_i . H^-1 b` to row i: times its residual to its weight, times its weight to its
target.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from symid.estimation.gradient import ONE, Node, Reverse, Undefined
from symid.estimation.sample import Sample, Setting
from symid.estimation.terms import Column, Matrices
from symid.tables.tally import Array, combine, renumber

NEWTON_STEPS = 100
SEPARATES, DIVERGES = "separates", "does not converge"
_RANK = 1e-11  # a direction with a smaller share of the terms' spread is taken to have none


class Fit(NamedTuple):
    """`predict(setting, i)` is each row's mean of target i, had it that setting.

    The targets of a logistic fit are all classes but the first, which is target -1.
    """

    predict: Callable[[Setting, int], Node]
    trouble: str | None = None


class _Span:
    """The directions in which some weighted rows determine the coefficients, and the others."""

    def __init__(self, matrices: Matrices, columns: tuple[Column, ...], weights: Array) -> None:
        self.matrices, self.columns = matrices, columns
        self.terms = matrices.matrix(columns)
        self.gram = self.moments(weights)
        self.scales = np.sqrt(np.diag(self.gram))
        self.scales[self.scales == 0] = self.scales[0] or 1
        spreads, directions = np.linalg.eigh(self.gram / np.outer(self.scales, self.scales))
        directions /= self.scales[:, None]
        known = spreads > _RANK * spreads[-1]
        self.basis = directions[:, known] / np.sqrt(spreads[known])
        self.unknown = directions[:, ~known] * self.scales[0]

    def moments(self, weights: Array) -> Array:
        return np.asarray((self.terms * weights) @ self.terms.T)

    def inverse(self, information: Array) -> Array:
        """Return the inverse of a matrix with a block for each pair of targets, within the span."""
        basis = np.kron(np.eye(len(information) // len(self.terms)), self.basis)
        return np.asarray(basis @ np.linalg.pinv(basis.T @ information @ basis) @ basis.T)

    def solved(self, coefficients: Array, inverse: Array, *inputs: tuple[Node, Reverse]) -> Node:
        """Return the node of the coefficients. `inputs` take the share that each row is passed."""

        def shares(slope: Array) -> Array:
            return np.asarray((inverse @ slope.ravel()).reshape(slope.shape) @ self.terms)

        return Node(coefficients, [(Node(None, inputs), shares)])

    def predictor(self, coefficients: Node, setting: Setting, model: str) -> Node:
        """Return the linear predictors, a row for each target."""
        mixing, rest = self.matrices.at(self.columns, setting)
        is_open = np.abs(self.unknown.T @ mixing @ rest).max(0, initial=0) > 1e-4
        names = list(dict.fromkeys(name for column in self.columns for name, _ in column))

        def reverse(slope: Array) -> Array:
            if (row := _first_needed(is_open, slope)) is not None:
                where = self.matrices.sample.describe(setting, names, row)
                raise Undefined(f"no rows determine {model}" + f" at {where}" * bool(where))
            return np.asarray(slope @ rest.T @ mixing.T)

        return Node(coefficients.value @ mixing @ rest, [(coefficients, reverse)])


def _first_needed(is_open: Array, slope: Array) -> int | None:
    """Return a row whose prediction is undetermined and yet moves the estimate."""
    if not is_open.any():
        return None
    size = np.abs(np.atleast_2d(slope)).max(0)
    rows = np.flatnonzero(is_open & (size > 1e-9 * size.max()))
    return int(rows[0]) if len(rows) else None


def linear(
    matrices: Matrices,
    columns: tuple[Column, ...],
    weights: Node,
    target: Node,
    model: str,
    times: Node = ONE,
) -> Fit:
    """Return the linear m that leaves `target - m times` orthogonal to the terms."""
    w = weights.value
    span = _Span(matrices, columns, w)
    inverse = span.inverse(span.gram if times is ONE else span.moments(w * times.value))
    solution = inverse @ (span.terms @ (w * target.value))
    fitted = solution @ span.terms
    residuals = target.value - fitted * times.value
    coefficients = span.solved(
        solution[None],
        inverse,
        (weights, lambda shares: shares[0] * residuals),
        (target, lambda shares: shares[0] * w),
        (times, lambda shares: -shares[0] * w * fitted),
    )

    def predict(setting: Setting, _: int) -> Node:
        line = span.predictor(coefficients, setting, model)
        return Node(line.value[0], [(line, lambda slope: slope[None])])

    return Fit(predict)


def logistic(
    matrices: Matrices,
    columns: tuple[Column, ...],
    weights: Node,
    targets: Sequence[Node],
    model: str,
) -> Fit:
    """Return the multinomial logistic fit of targets that may be fractions."""
    w = weights.value
    span = _Span(matrices, columns, w)
    observed = np.array([target.value for target in targets])
    solution, inverse, fitted, trouble = _newton(span, w, observed)
    residuals = observed - fitted

    def to_target(i: int) -> Reverse:
        return lambda shares: shares[i] * w

    coefficients = span.solved(
        solution,
        inverse,
        (weights, lambda shares: (shares * residuals).sum(0)),
        *((target, to_target(i)) for i, target in enumerate(targets)),
    )

    def predict(setting: Setting, i: int) -> Node:
        lines = span.predictor(coefficients, setting, model)
        chances, normaliser = _softmax(lines.value)
        chance = chances[i] if i >= 0 else np.exp(-normaliser)
        is_own = np.arange(len(targets))[:, None] == i
        return Node(chance, [(lines, lambda slope: slope * chance * (is_own - chances))])

    return Fit(predict, trouble)


def _softmax(lines: Array) -> tuple[Array, Array]:
    """Return the chances of all classes but the first, whose line is 0, and the log normaliser."""
    top = np.maximum(lines.max(0), 0)
    odds = np.exp(lines - top)
    total = odds.sum(0) + np.exp(-top)
    return odds / total, top + np.log(total)


def _newton(span: _Span, w: Array, observed: Array) -> tuple[Array, Array, Array, str | None]:
    """Return the coefficients, the inverse information, the fitted chances, and any trouble."""
    count, total, is_used = len(observed), w.sum(), w > 0
    weighted = observed * w
    shares = weighted.sum(1) / total
    coefficients = np.zeros((count, len(span.terms)))
    coefficients[:, 0] = np.log(np.maximum(shares, 1e-6) / max(1 - shares.sum(), 1e-6))
    lines = coefficients @ span.terms
    fitted, normaliser = _softmax(lines)
    likelihood = np.vdot(weighted, lines) - w @ normaliser
    for _ in range(NEWTON_STEPS):
        blocks = {
            (i, j): span.moments(w * fitted[i] * ((i == j) - fitted[j]))
            for i in range(count)
            for j in range(i + 1)
        }
        rows = [[blocks[max(i, j), min(i, j)] for j in range(count)] for i in range(count)]
        inverse = span.inverse(np.block(rows))
        score = (weighted - fitted * w) @ span.terms.T
        step = (inverse @ score.ravel()).reshape(score.shape)
        move = step @ span.terms
        reach = np.abs(move * is_used).max()
        if reach < 1e-8:
            return coefficients, inverse, fitted, None
        # Under separation the likelihood levels off while the steps stay long.
        if np.vdot(step, score) < 1e-11 * total and reach > 0.1:
            return coefficients, inverse, fitted, SEPARATES
        for length in 0.5 ** np.arange(30):
            trial = lines + length * move
            chances, normaliser = _softmax(trial)
            reached = np.vdot(weighted, trial) - w @ normaliser
            if reached >= likelihood - 1e-13 * total:
                break
        else:
            break
        coefficients, lines, fitted, likelihood = (
            coefficients + length * step,
            trial,
            chances,
            reached,
        )
        if likelihood > 1e3 * total:  # Targets outside 0 to 1 can leave it without a maximum.
            break
    return coefficients, inverse, fitted, DIVERGES


def saturated(
    sample: Sample, predictors: Sequence[str], weights: Node, targets: Sequence[Node]
) -> Fit:
    """Return each target's mean in every stratum of some discrete predictors."""
    w = weights.value
    size, sizes = len(w), [len(sample.levels[name]) for name in predictors]

    def predict(setting: Setting, i: int) -> Node:
        target = targets[i] if i >= 0 else ONE - sum(targets[1:], targets[0])
        both = [
            np.concatenate(
                [sample.codes[v], np.broadcast_to(setting.get(v, sample.codes[v]), size)]
            )
            for v in predictors
        ]
        key, strata = renumber(combine(both, sizes, 2 * size)[0])
        own, asked = key[:size], key[size:]
        totals = np.bincount(own, w, strata)
        is_open = totals[asked] == 0
        totals[totals == 0] = np.inf
        means = np.bincount(own, w * target.value, strata) / totals

        def shares(slope: Array) -> Array:
            if (row := _first_needed(is_open, slope)) is not None:
                raise Undefined(f"no row has {sample.describe(setting, predictors, row)}")
            return np.asarray((np.bincount(asked, slope, strata) / totals)[own])

        inputs: list[tuple[Node, Reverse]] = [
            (weights, lambda share: share * (target.value - means[own])),
            (target, lambda share: share * w),
        ]
        return Node(means[asked], [(Node(None, inputs), shares)])

    return Fit(predict)

"""Random linear Gaussian models, for formulas whose tables would be too large.

A density is a precision matrix: a product adds, a ratio subtracts, a sum is a Schur complement.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from symid.evidence.evaluation import At, Evaluator, Slots, TooHard
from symid.evidence.fields import Array, Reals
from symid.expression.nodes import Variable, Variables
from symid.graph.admg import Admg
from symid.graph.bitsets import members
from symid.names import quoted

MOST_VARIABLES = 2_500
MOST_WORK = 20_000_000_000  # multiplications in all the eliminations of one evaluation
MOST_SUMMANDS = 64
SCALE = 100_000  # the denominator of every parameter
_BLOCK = 48
_TAU = Fraction(math.tau).limit_denominator(10**9)  # It cancels from every right formula.


class Population(NamedTuple):
    """`V = intercepts + slopes V + errors`, with the errors' `covariance`; all over `SCALE`."""

    intercepts: Array
    slopes: Array
    covariance: Array


@dataclass(frozen=True, repr=False, eq=False)
class GaussianModel:
    """Linear equations for the variables in `names`, in the populations `p` and `p*`.

    `numbers` says what each named value stands for.
    """

    names: tuple[str, ...]
    source: Population
    target: Population
    numbers: Mapping[tuple[str, str], Fraction]

    def __repr__(self) -> str:
        names, lines = list(map(quoted, self.names)), list[str]()
        for population in (self.source, self.target)[: 1 + (self.target is not self.source)]:
            lines += ["In p*:"] * bool(lines)
            intercepts, slopes, covariance = (part / SCALE for part in population)
            for v, name in enumerate(names):
                terms = [f"{slopes[v, u]:+g} {names[u]}" for u in np.flatnonzero(slopes[v])]
                lines.append(" ".join([f"{name} = {intercepts[v]:g}", *terms, f"+ error({name})"]))
            for u, v in zip(*np.nonzero(np.triu(covariance)), strict=True):
                lines.append(f"cov(error({names[u]}), error({names[v]})) = {covariance[u, v]:g}")
        return "\n".join(lines)


def draw_gaussian(
    graph: Admg,
    differs: Iterable[str],
    numbers: Mapping[tuple[str, str], Fraction],
    rng: np.random.Generator,
) -> GaussianModel:
    """Return a model whose slopes are small enough to keep all variances near 1."""
    order = members(graph.vertices)
    size, place = len(order), {v: i for i, v in enumerate(order)}
    if size > MOST_VARIABLES:
        raise TooHard
    arrows, arcs = np.zeros((2, size, size), bool)
    for pattern, edges in ((arrows, graph.parents), (arcs, graph.siblings)):
        for v in order:
            pattern[place[v], [place[u] for u in members(edges[v])]] = True

    def weights(pattern: Array, shares: Array) -> Array:
        drawn = rng.integers(SCALE // 2, SCALE, pattern.shape) // np.maximum(shares, 1)
        return pattern * drawn * rng.choice([-1, 1], pattern.shape)  # type: ignore[no-any-return]

    def population() -> Population:
        degrees = arcs.sum(1)
        ties = weights(np.triu(arcs), np.maximum.outer(degrees, degrees))
        variances = np.diag(rng.integers(SCALE, 2 * SCALE, size))
        slopes = weights(arrows, arrows.sum(1, keepdims=True))
        return Population(rng.integers(1, SCALE, size), slopes, ties + ties.T + variances)

    names = graph.named(graph.vertices)
    source = target = population()
    if (changed := np.isin(names, list(differs))).any():
        masks = changed, changed[:, None], changed | changed[:, None]
        target = Population(*map(np.where, masks, population(), source))
    return GaussianModel(names, source, target, numbers)


class Bump(NamedTuple):
    """`(slope . x) exp(-x' precision x / 2) / sqrt(volume)`, where x is the `axes` and then 1."""

    axes: Variables
    precision: Array
    slope: Array
    volume: Any


Bumps = list[Bump]  # their sum


class _World(NamedTuple):
    """Each variable as a sum of errors, those times their covariance, and its mean over `axes`."""

    errors: Array
    weighted: Array
    axes: Variables
    means: Array


class GaussianEvaluator(Evaluator[Bumps]):
    """Evaluates in a Gaussian model, where a sum is an integral."""

    def __init__(self, model: GaussianModel, point: Mapping[Variable, str], field: Reals) -> None:
        self.model, self.point, self.field = model, point, field
        self._number = {name: v for v, name in enumerate(model.names)}
        self._worlds: dict[tuple[Slots, bool], _World] = {}
        self._one, self._tau = field.scalar(1), field.scalar(field.number(_TAU))
        self._work = 0

    def conditional(self, head: Slots, tail: Slots, in_target: bool) -> Bumps:
        field, slots = self.field, tail + head
        worlds = {key: self._world(key, in_target) for key in {s.settings: 0 for s in slots}}
        rows = [(worlds[slot.settings], self._number[slot.name]) for slot in slots]
        own = [slot.at for slot in slots if isinstance(slot.at, Variable)]
        axes = tuple(dict.fromkeys([*own, *(v for world in worlds.values() for v in world.axes)]))
        columns = {key: _positions(world.axes, axes) for key, world in worlds.items()}
        gaps = self._forms([(slot.name, slot.at) for slot in slots], axes)
        for gap, slot, (world, v) in zip(gaps, slots, rows, strict=True):
            gap[columns[slot.settings]] -= world.means[v]
        covariance = field.matmul(
            np.array([world.weighted[v] for world, v in rows]),
            np.array([world.errors[v] for world, v in rows]).T,
        )
        # What is left of the head's covariance, and of its gaps, once the tail is given.
        given, _ = self._eliminated(np.hstack([covariance, field.reduce(gaps)]), len(tail))
        below = np.hstack([given[:, len(head) :].T, self._zeros(len(axes) + 1, len(axes) + 1)])
        negative, volume = self._eliminated(np.vstack([given, below]), len(head))
        volume = field.reduce(volume * self._tau ** len(head))
        return [Bump(axes, field.reduce(-negative), self._unit(len(axes)), volume)]

    def number(self, value: Fraction) -> Bumps:
        return [Bump((), self._zeros(1, 1), self.field.number(value).reshape(1), self._one)]

    def value(self, name: str, at: At) -> Bumps:
        axes = (at,) if isinstance(at, Variable) else ()
        flat = self._zeros(len(axes) + 1, len(axes) + 1)
        return [Bump(axes, flat, self._forms([(name, at)], axes)[0], self._one)]

    def total(self, factors: Sequence[Bumps], bound: Variables = ()) -> Bumps:
        if math.prod(map(len, factors)) > MOST_SUMMANDS:
            raise TooHard
        return self._merged([self._integral(bumps, bound) for bumps in product(*factors)])

    def reciprocal(self, function: Bumps) -> Bumps:
        if len(function) > 1 or function[0].slope[:-1].any():
            raise TooHard
        field, (axes, precision, slope, volume) = self.field, function[0]
        slope = self._unit(len(axes)) * field.inverse(slope[-1])
        return [Bump(axes, field.reduce(-precision), slope, field.inverse(volume))]

    def difference(self, left: Bumps, right: Bumps) -> Bumps:
        return self._merged(left + [b._replace(slope=self.field.reduce(-b.slope)) for b in right])

    def substituted(self, function: Bumps, places: Mapping[Variable, At]) -> Bumps:
        result, matmul = [], self.field.matmul
        for old, precision, slope, volume in function:
            axes = tuple(at for v in old if isinstance(at := places[v], Variable))
            forms = self._forms([(v.name, places[v]) for v in old], axes)
            forms = np.vstack([forms, self._unit(len(axes))])
            precision = matmul(forms.T, matmul(precision, forms))
            result.append(Bump(axes, precision, matmul(slope, forms), volume))
        return result

    def is_zero(self, function: Bumps) -> bool:
        # Exponentials of different numbers never cancel, and equal ones have been merged.
        return not any(bump.slope.any() for bump in function)

    def real(self, function: Bumps) -> float:
        heights = (
            Decimal(slope[0]) * Decimal(-precision[0, 0] / 2).exp() / volume.sqrt()
            for _, precision, slope, volume in function
        )
        return float(sum(heights))

    def _world(self, settings: Slots, in_target: bool) -> _World:
        if (settings, in_target) in self._worlds:
            return self._worlds[settings, in_target]
        field, size = self.field, len(self._number)
        population = self.model.target if in_target else self.model.source
        intercepts, slopes, covariance = (field.ratio(part, SCALE) for part in population)
        axes = tuple(setting.at for setting in settings if isinstance(setting.at, Variable))
        forms = np.hstack([np.eye(size, size + len(axes), dtype=slopes.dtype), intercepts[:, None]])
        fixed = {setting.name: setting for setting in settings}
        for v, name in enumerate(self.model.names):
            if name not in fixed:
                causes = np.flatnonzero(slopes[v])
                forms[v] = field.reduce(forms[v] + field.matmul(slopes[v, causes], forms[causes]))
            elif fixed[name].at is None:
                inner = self._world(fixed[name].settings, in_target)
                forms[v, :size], forms[v, -1] = inner.errors[v], inner.means[v, -1]
            else:
                forms[v, :size], forms[v, size:] = 0, self._forms([fixed[name][:2]], axes)[0]
        errors = forms[:, :size]
        self._spend(size**3)
        world = _World(errors, field.matmul(errors, covariance), axes, forms[:, size:])
        return self._worlds.setdefault((settings, in_target), world)

    def _forms(self, places: Sequence[tuple[str, At | None]], axes: Variables) -> Array:
        """Return, for each variable, its place as a linear form in the axes and 1."""
        forms = self._zeros(len(places), len(axes) + 1)
        column = {axis: i for i, axis in enumerate(axes)}
        for form, (name, at) in zip(forms, places, strict=True):
            if isinstance(at, Variable):
                form[column[at]] = 1
            else:
                form[-1] = self.field.number(self.model.numbers[name, str(at)])
        return forms

    def _integral(self, bumps: Sequence[Bump], bound: Variables) -> Bump:
        field = self.field
        axes = tuple(dict.fromkeys([*bound, *(axis for bump in bumps for axis in bump.axes)]))
        size, place = len(axes) + 1, {axis: i for i, axis in enumerate(axes)}
        # The slope goes in a last row, where elimination turns it into its conditional mean.
        matrix = np.vstack([self._zeros(size, size), self._unit(len(axes))])
        volume = self._one
        for bump in bumps:
            at = [*(place[axis] for axis in bump.axes), size - 1]
            matrix[np.ix_(at, at)] += bump.precision
            volume = field.reduce(volume * bump.volume)
            if not bump.slope[:-1].any():
                matrix[-1] = field.reduce(matrix[-1] * bump.slope[-1])
            elif matrix[-1, :-1].any():
                raise TooHard
            else:
                matrix[-1, at] = field.reduce(matrix[-1, -1] * bump.slope)
        matrix, pivots = self._eliminated(field.reduce(matrix), len(bound))
        volume = field.reduce(
            volume * pivots * field.inverse(field.reduce(self._tau ** len(bound)))
        )
        return Bump(axes[len(bound) :], matrix[:-1], matrix[-1], volume)

    def _merged(self, bumps: Bumps) -> Bumps:
        found: dict[tuple[Variables, bytes, Any], Bump] = {}
        for bump in bumps:
            key = bump.axes, bump.precision.tobytes(), bump.volume
            if key in found:
                bump = bump._replace(slope=self.field.reduce(bump.slope + found[key].slope))
            found[key] = bump
        return list(found.values())

    def _eliminated(self, matrix: Array, count: int) -> tuple[Array, Any]:
        """Return the Schur complement of the first rows and columns, and their determinant."""
        field, volume = self.field, self._one
        self._spend(count * matrix.size)
        while count > _BLOCK:
            block, unit = matrix[:_BLOCK, :_BLOCK], np.eye(_BLOCK, dtype=matrix.dtype)
            negative, pivots = self._eliminated(np.block([[block, unit], [unit, 0 * unit]]), _BLOCK)
            solved = field.matmul(negative, matrix[:_BLOCK, _BLOCK:])
            matrix = matrix[_BLOCK:, _BLOCK:] + field.matmul(matrix[_BLOCK:, :_BLOCK], solved)
            matrix, volume = field.reduce(matrix), field.reduce(volume * pivots)
            count -= _BLOCK
        for _ in range(count):
            row = field.reduce(matrix[0, 1:] * field.inverse(matrix[0, 0]))
            volume = field.reduce(volume * field.scalar(matrix[0, 0]))
            matrix = field.reduce(matrix[1:, 1:] - np.outer(matrix[1:, 0], row))
        return matrix, volume

    def _zeros(self, *shape: int) -> Array:
        return np.zeros(shape, self.field.dtype)

    def _unit(self, size: int) -> Array:
        unit = self._zeros(size + 1)
        unit[-1] = 1
        return unit

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > MOST_WORK:
            raise TooHard


def _positions(own: Variables, axes: Variables) -> list[int]:
    return [*map(axes.index, own), len(axes)]

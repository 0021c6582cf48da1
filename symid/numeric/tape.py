"""Arithmetic on tables with named axes, recorded so that one reverse pass gives the gradient.

NaN marks a probability whose stratum is empty. Times an exact zero it counts for nothing;
otherwise it spreads. NumPy only: exported modules hold a copy.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import NamedTuple

import numpy as np

from symid.errors import LimitError
from symid.numeric.cells import Cells
from symid.tables.tally import Array, as_numbers

Axes = tuple[str, ...]
Point = Mapping[str, int]
Operand = tuple[Axes, Array]
# No table is larger than this or, if more, than this many times the combinations in the data.
LARGEST_TABLE, MOST_SPARSE = 10_000_000, 20
ALL_TABLES = 200_000_000


class Link(NamedTuple):
    """An input of an operation. The product of `slope()` is the derivative in it.

    `renamed` maps the result's axes to the input's, where their names differ.
    """

    source: "Factor"
    slope: Callable[[], Sequence[Operand]]
    renamed: Mapping[str, str] | None = None


class Leaf(NamedTuple):
    """A count: its table, the column that it sums if any, and where it puts the table's cells."""

    table: int
    times: str | None
    counted: Array
    places: Array


@dataclass(frozen=True, eq=False)
class Factor:
    """An array with named axes, and the `inputs` that it was computed from."""

    axes: Axes
    values: Array
    inputs: Sequence[Link] = ()
    # For an undefined entry: the input and the entry of it to blame, or the reason in words.
    blame: Callable[[Point], tuple["Factor", Point] | str] | None = None

    def on(self, axes: Axes) -> Array:
        """Return the values, arranged to broadcast over `axes`."""
        order = [self.axes.index(axis) for axis in axes if axis in self.axes]
        absent = [i for i, axis in enumerate(axes) if axis not in self.axes]
        return np.expand_dims(self.values.transpose(order), absent)

    def at(self, point: Point) -> "Factor":
        """Return the slice in which some axes have these places."""
        index = tuple(point.get(axis, slice(None)) for axis in self.axes)
        return Factor(tuple(a for a in self.axes if a not in point), np.asarray(self.values[index]))

    def why_undefined(self, point: Point) -> str:
        """Return the empty stratum behind an undefined entry."""
        cause: tuple[Factor, Point] | str = self, point
        while not isinstance(cause, str):
            assert cause[0].blame
            cause = cause[0].blame(cause[1])
        return cause


def contract(operands: Sequence[Operand], keep: Axes) -> Array:
    """Return the product of arrays, summed over all axes but `keep`, which may add new ones."""
    number = {
        axis: i for i, axis in enumerate(dict.fromkeys(a for axes, _ in operands for a in axes))
    }
    arguments = [part for axes, x in operands for part in (x, [number[a] for a in axes])]
    large = len(operands) > 1 and max(x.size for _, x in operands) > 10_000
    result = np.einsum(*arguments, [number[a] for a in keep if a in number], optimize=large)
    return np.expand_dims(result, [i for i, axis in enumerate(keep) if axis not in number])


def defined(values: Array) -> Array:
    """Return the values with zero for NaN."""
    gaps = np.isnan(values)
    return np.where(gaps, 0.0, values) if gaps.any() else values


def union(*factors: Factor) -> Axes:
    """Return the axes of any of the factors."""
    return tuple(dict.fromkeys(axis for factor in factors for axis in factor.axes))


class Tape:
    """The operations of a contraction plan. Labels name the axes and constants of `cells`."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.factors: list[Factor] = []
        self.leaves: dict[Factor, Leaf] = {}
        self.allocated = 0
        self.occurring = sum(len(table.weights) for table in cells.tables)

    def probability(
        self,
        head: Sequence[str],
        given: Sequence[str] = (),
        times: str | None = None,
        table: int = 0,
    ) -> Factor:
        """Return p(head | given) or, with `times`, the mean of that column times 1(head)."""
        joint, stratum = self.count([*given, *head], times, table), self.count(given, None, table)
        return self.divide(
            joint, stratum, lambda at: f"no row has {self.cells.describe(given, at)}"
        )

    def count(self, labels: Sequence[str], times: str | None = None, table: int = 0) -> Factor:
        """Return the total weight of each combination, or its total of the column `times`."""
        axes = tuple(label for label in labels if label not in self.cells.constants)
        shape, counts = self.reserve(axes), self.cells.tables[table]
        counted, places = self.cells.place(table, labels)
        totals = counts.weights
        if times is not None:
            totals = counts.sums[1, (times,)] + counts.shifts[times] * totals
        values = np.bincount(places, totals * counted, prod(shape))
        factor = self.record(Factor(axes, values.reshape(shape)))
        self.leaves[factor] = Leaf(table, times, counted, places)
        return factor

    def constant(self, number: float) -> Factor:
        """Return a number."""
        return Factor((), np.array(float(number)))

    def values(self, axis: str) -> Factor:
        """Return the numbers that the labels of an axis stand for."""
        (column,) = self.cells.columns[axis]
        return Factor((axis,), as_numbers(column, np.array(self.cells.levels[column], object)))

    def multiply(self, *factors: Factor, sum_over: Sequence[str] = ()) -> Factor:
        """Return the product of one or two factors, summed over some axes."""
        axes = tuple(axis for axis in union(*factors) if axis not in sum_over)
        self.reserve(axes)
        clean = [(factor.axes, defined(factor.values)) for factor in factors]
        values = contract(clean, axes)
        for i, factor in enumerate(factors):
            if clean[i][1] is not factor.values:
                weighty = [(f.axes, 1.0 * (f.values != 0)) for f in factors[:i] + factors[i + 1 :]]
                reached = contract([(factor.axes, 1.0 * np.isnan(factor.values)), *weighty], axes)
                values = np.where(reached > 0, np.nan, values)

        def others(i: int) -> Sequence[Operand]:
            return clean[:i] + clean[i + 1 :]

        def blame(point: Point) -> tuple[Factor, Point]:
            point = {axis: point[axis] for axis in axes}
            slices = [factor.at(point) for factor in factors]
            rest = union(*slices)
            arrays = np.broadcast_arrays(*(piece.on(rest) for piece in slices))
            guilty = np.isnan(arrays) & np.all(np.array(arrays) != 0, axis=0)
            culprit, *places = np.argwhere(guilty)[0]
            return factors[culprit], {**point, **dict(zip(rest, places, strict=True))}

        inputs = [Link(factor, partial(others, i)) for i, factor in enumerate(factors)]
        return self.record(Factor(axes, values, inputs, blame))

    def divide(
        self, above: Factor, below: Factor, reason: Callable[[Point], str] | None = None
    ) -> Factor:
        """Return `above / below`, undefined where `below` is zero."""
        axes = union(above, below)
        self.reserve(axes)
        divisor = Factor(below.axes, np.where(below.values == 0, np.nan, below.values))
        values = above.on(axes) / divisor.on(axes)

        def zero_divisor(point: Point) -> str:
            where = self.cells.describe(below.axes, point)
            return "the formula divides by zero" + (f" where {where}" if where else "")

        slopes = (
            lambda: [(below.axes, defined(1 / divisor.values))],
            lambda: [(axes, defined(-values / divisor.on(axes)))],
        )
        return self.elementwise((above, below), values, slopes, reason or zero_divisor)

    def subtract(self, left: Factor, right: Factor) -> Factor:
        """Return `left - right`."""
        axes = union(left, right)
        self.reserve(axes)
        slopes = (lambda: [((), np.array(1.0))]), (lambda: [((), np.array(-1.0))])
        return self.elementwise((left, right), left.on(axes) - right.on(axes), slopes, str)

    def rename(self, factor: Factor, labels: Mapping[str, str]) -> Factor:
        """Return a kernel at other arguments: each axis gets a new name, or a constant's value."""
        new = {axis: labels.get(axis, axis) for axis in factor.axes}
        chosen = {a: self.cells.chosen[b] for a, b in new.items() if b in self.cells.constants}
        piece = factor.at(chosen)

        def indicators() -> Sequence[Operand]:
            return [((a,), 1.0 * (np.arange(self.cells.size(a)) == i)) for a, i in chosen.items()]

        def blame(point: Point) -> tuple[Factor, Point]:
            return factor, chosen | {axis: point[new[axis]] for axis in piece.axes}

        axes = tuple(new[axis] for axis in piece.axes)
        link = Link(factor, indicators, dict(zip(axes, piece.axes, strict=True)))
        return self.record(Factor(axes, piece.values, [link], blame))

    def pool(
        self, above: Factor, below: Factor, shares: Factor, outcomes: Sequence[str] = ()
    ) -> Factor:
        """Return `above / below`, with each side averaged over the free variables of `shares`.

        A free value is used only where it leaves the formula defined for all `outcomes`.
        """
        whole = self.divide(above, below)
        gaps = 1.0 * (np.isnan(above.on(whole.axes)) | np.isnan(below.on(whole.axes)))
        axes = tuple(axis for axis in whole.axes if axis not in outcomes)
        supported = Factor(axes, 1.0 * (contract([(whole.axes, gaps)], axes) == 0))
        weights = self.multiply(shares, supported)
        sides = [self.multiply(side, weights, sum_over=shares.axes) for side in (above, below)]
        commonest = np.unravel_index(shares.values.argmax(), shares.values.shape)

        def reason(point: Point) -> str:
            point = {**point, **dict(zip(shares.axes, map(int, commonest), strict=True))}
            piece = whole.at({axis: point[axis] for axis in axes})
            places = np.argwhere(np.isnan(piece.values))
            if not len(places):
                return "the formula divides by zero"
            return whole.why_undefined({**point, **dict(zip(piece.axes, places[0], strict=True))})

        return self.divide(sides[0], sides[1], reason)

    def elementwise(
        self,
        factors: Sequence[Factor],
        values: Array,
        slopes: Sequence[Callable[[], Sequence[Operand]]],
        reason: Callable[[Point], str],
    ) -> Factor:
        """Record an entry-by-entry result, given its derivative in each of `factors`."""
        axes = union(*factors)

        def blame(point: Point) -> tuple[Factor, Point] | str:
            guilty = [factor for factor in factors if np.isnan(factor.at(point).values).any()]
            return (guilty[0], point) if guilty else reason(point)

        inputs = [Link(f, slope) for f, slope in zip(factors, slopes, strict=True)]
        return self.record(Factor(axes, np.asarray(values), inputs, blame))

    def reserve(self, axes: Axes) -> tuple[int, ...]:
        """Return the shape of a table on `axes`, after refusing one that is too large."""
        shape = tuple(map(self.cells.size, axes))
        self.allocated += prod(shape)
        largest = max(LARGEST_TABLE, MOST_SPARSE * self.occurring)
        if prod(shape) > largest or self.allocated > ALL_TABLES or len(axes) > 30:
            names = ", ".join(axes[:12]) + ", ..." * (len(axes) > 12)
            size = f"{prod(shape):,}" if prod(shape) < 10**15 else "over 1e15"
            raise LimitError(
                f"The formula is too large for memory: it needs a table of {size} cells, "
                f"over {names}, and the data have {self.occurring:,} combinations.\n"
                "Give the treatments values, merge rare levels, or fit working models: "
                "estimate with method='doubly robust'."
            )
        return shape

    def record(self, factor: Factor) -> Factor:
        """Put a factor on the tape, and return it."""
        self.factors.append(factor)
        return factor

"""The factors of a fitted distribution. They share no parameter, so each is fitted apart."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from symid.graph.bitsets import Bits, members
from symid.nested.heads import Intrinsic, Sizes
from symid.nested.margins import Margins, check_cells
from symid.nested.moebius import Moebius, check_derivatives, check_terms
from symid.nested.newton import maximise
from symid.tables.tally import Array

Part = tuple[int, Bits] | list[Intrinsic]
_TINY = 1e-15  # of a conditional probability, in place of zero: fixing then never divides by zero
NEGLIGIBLE = 1e-5  # a slope that only the remains of the barrier cause


def split(sets: Sequence[Intrinsic], sizes: Sizes) -> Iterator[Part]:
    """Yield the blocks of a district, given its intrinsic sets.

    A head vertex whose parameters are saturated comes as (vertex, conditions), and is removed.
    What has no such vertex comes as its list of intrinsic sets.
    """
    whole = sets[0]
    for v in reversed(members(whole.head)):
        vertex = 1 << v
        saturated = sizes.free[vertex] * sizes.cells[whole.family ^ vertex]
        if sizes.parameters([s for s in sets if s.head & vertex]) == saturated:
            yield v, whole.family ^ vertex
            for part in without(sets, vertex):
                yield from split(part, sizes)
            return
    yield list(sets)


def without(sets: Sequence[Intrinsic], vertex: Bits) -> Iterator[list[Intrinsic]]:
    """Yield the intrinsic sets of each district that is left once a head vertex is removed."""
    rest = [s for s in sets if not s.vertices & vertex]
    while rest:
        district = rest[0].vertices
        yield [s for s in rest if s.vertices & district]
        rest = [s for s in rest if not s.vertices & district]


def check_size(district: Intrinsic, parts: Sequence[Part], sizes: Sizes) -> None:
    """Refuse a district whose blocks are too large to fit."""
    check_cells(sizes.cells[district.family], "the table of a district and its parents")
    for part in parts:
        if isinstance(part, list):
            check_terms(part[0], sizes)
            check_derivatives(part, sizes)


class Conditional:
    """The observed distribution of one vertex given others; uniform where they never occur.

    Like every block, it has a positive flat `table` on `axes`, which tends to `zero` in places.
    """

    def __init__(self, margins: Margins, vertex: int, given: Bits) -> None:
        self.axes = [vertex, *members(given)]
        self.counts = margins.table(self.axes)
        self._by_level = self.counts.reshape(margins.sizes.levels[vertex], -1)
        self._strata = self._by_level.sum(0)

    @cached_property
    def table(self) -> Array:
        """The conditional probabilities."""
        padded = self._by_level + np.where(self._strata, _TINY * self._strata, 1)
        return np.ravel(padded / padded.sum(0))

    @property
    def zero(self) -> Array:
        """The cells whose fitted probability is zero."""
        return np.ravel((self._by_level == 0) & (self._strata > 0))

    def influence(self, slopes: Array) -> tuple[Array, Array]:
        """Return the derivatives in `counts` of functions that have these slopes in `table`.

        With them comes whether each function depends on something that the data leave open.
        """
        slopes = slopes.reshape(len(slopes), *self._by_level.shape)
        centred = slopes - (slopes * self.table.reshape(self._by_level.shape)).sum(1, keepdims=True)
        is_open = (abs(centred[:, :, self._strata == 0]) > NEGLIGIBLE / 10).any((1, 2))
        derivatives = centred / np.where(self._strata, self._strata, np.inf)
        return derivatives.reshape(len(slopes), -1), is_open

    def leverage(self) -> Array:
        """Return the derivative of each occurring cell's log-probability in its own count."""
        strata = np.tile(self._strata, len(self._by_level))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(1 / self.counts - 1 / strata)


class Kernel:
    """The kernel of an intrinsic set at some `parameters`, with the interface of `Conditional`."""

    def __init__(self, model: Moebius, counts: Array, parameters: Array, zero: Array) -> None:
        self.model, self.counts, self.parameters, self.zero = model, counts, parameters, zero
        self.axes = model.axes
        self.table = np.maximum(model.table(model.terms(parameters)), _TINY)

    @classmethod
    def fitted(cls, margins: Margins, sets: Sequence[Intrinsic]) -> "Kernel":
        """Return the kernel of greatest likelihood."""
        model = Moebius(sets, margins.sizes)
        counts = margins.table(model.axes)
        return cls(model, counts, *maximise(model, counts))

    @cached_property
    def jacobian(self) -> Array:
        """The derivative of each cell in each parameter."""
        return np.asarray(self.model.jacobian(self.model.terms(self.parameters)) / self.parameters)

    @cached_property
    def _geometry(self) -> tuple[Array, Array, Array]:
        """A root of the inverse information, the cells' scores times it, and the flat directions.

        The directions are those that keep the cells at zero there.
        """
        free = np.eye(self.model.size)
        if self.zero.any():
            pinned = self.jacobian[self.zero]
            squares, directions = np.linalg.eigh(pinned.T @ pinned)
            free = directions[:, squares < NEGLIGIBLE**2]
        occurs = self.counts > 0
        scores = self.jacobian @ free * (occurs / self.table)[:, None]
        information, directions = np.linalg.eigh(scores.T * self.counts @ scores)
        least = max(NEGLIGIBLE * self.counts[occurs].min(), 1e-14 * information.max(initial=0))
        informed = information > least
        root = directions[:, informed] / np.sqrt(information[informed])
        return free @ root, scores @ root, free @ directions[:, ~informed]

    def influence(self, slopes: Array) -> tuple[Array, Array]:
        """Return what `Conditional.influence` does."""
        return self.parameter_influence(slopes @ self.jacobian)

    def parameter_influence(self, slopes: Array) -> tuple[Array, Array]:
        """Return the same for functions that have these slopes in the parameters."""
        root, scores, flat = self._geometry
        return slopes @ root @ scores.T, np.asarray((abs(slopes @ flat) > NEGLIGIBLE).any(1))

    def leverage(self) -> Array:
        """Return what `Conditional.leverage` does."""
        return np.asarray((self._geometry[1] ** 2).sum(1))


Block = Conditional | Kernel


def log_likelihood(block: Block) -> float:
    """Return a block's share of the log-likelihood."""
    return float(block.counts @ np.log(block.table))

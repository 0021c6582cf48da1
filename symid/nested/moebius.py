"""The Moebius formula of one district, compiled to index arrays, with its derivatives.

A cell is a signed sum over sets C of the product of the parameters of the heads that partition C
(Evans and Richardson 2019). The last level of each variable has no parameter of its own.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import combinations
from math import prod

import numpy as np

from symid.graph.bitsets import members
from symid.limits import check_limit
from symid.nested import limits
from symid.nested.heads import Intrinsic, Sizes
from symid.tables.tally import Array

_ADVICE = "Remove bidirected edges, or merge levels."
_CHUNK = 32  # cells of the head that one matrix product inverts


def check_district(size: int) -> None:
    """Refuse a district with too many vertices to parameterize."""
    advice = "The cost grows as 3 to the power of that number. Remove bidirected edges."
    check_limit(size, limits.FITTED_DISTRICT, "vertices in one district", advice)


def check_terms(whole: Intrinsic, sizes: Sizes) -> None:
    """Refuse an intrinsic set whose formula is too long."""
    most = max(sizes.levels[v] for v in members(whole.vertices))
    check_limit(most, limits.LEVELS, "levels of one variable", "Merge some.")
    inner = members(whole.vertices & whole.tail)
    terms = sizes.cells[whole.family] * prod(2 - 1 / sizes.levels[v] for v in inner)
    check_limit(terms, limits.TERMS, "terms in the Moebius formula of one district", _ADVICE)


def check_derivatives(sets: Sequence[Intrinsic], sizes: Sizes) -> None:
    """Refuse an intrinsic set, listed with its subsets, whose Jacobian is too large."""
    size, cells = sizes.parameters(sets), sizes.cells[sets[0].family]
    check_limit(size, limits.PARAMETERS, "parameters in one district", _ADVICE)
    check_limit(size * cells, limits.DERIVATIVES, "cells times parameters in one district", _ADVICE)


class Moebius:
    """The kernel of the first of `sets` as a polynomial. The others are its intrinsic subsets.

    A table is flat, over the vertices in `axes`. The parameters of `sets[i]` start at
    `offsets[i]`, and form an array of shape `shapes[i]` on the same axes.
    Term `t` adds `sign[t]` times the parameters `index[:, t]` to `cell[t]` of a table in which
    the last level of a head vertex stands for "any". `invert` then gives the kernel.
    """

    def __init__(self, sets: Sequence[Intrinsic], sizes: Sizes) -> None:
        check_terms(sets[0], sizes)
        vertices, head, tail = sets[0]
        self.sets, self.sizes, self.random = sets, sizes, vertices.bit_count()
        self.axes = members(head) + members(vertices & tail) + members(tail & ~vertices)
        self.shape = tuple([sizes.levels[v] for v in self.axes])
        self.cells = prod(self.shape)
        self.inverses = _inverses(self.shape[: head.bit_count()])

        levels = np.array(self.shape)
        bits = [1 << v for v in self.axes]
        roles = np.array([[(h & b > 0) + 2 * (t & b > 0) for b in bits] for _, h, t in sets])
        self.in_head, in_tail = roles == 1, roles == 2
        self.shapes = np.where(roles, levels - self.in_head, 1)
        spans = self.shapes[:, ::-1].cumprod(1)[:, ::-1]
        strides = spans // np.maximum(self.shapes, 1)
        ends = spans[:, 0].cumsum()
        self.offsets, self.size = ends - spans[:, 0], int(ends[-1])

        # A vertex at its last level is outside C or, with a minus sign, in C at each other level.
        # Tails tell these apart from the other levels, so a parent needs a state for each.
        states = list(self.shape)
        for axis in range(head.bit_count(), self.random):
            states[axis] += states[axis] - 1
        state = np.indices(states, np.int32).reshape(len(states), -1).T
        values, last = np.minimum(state, levels - 1), levels - 1
        self.cell = np.ravel_multi_index(tuple(values.T), self.shape)
        self.sign = 1.0 - 2.0 * ((state > last).sum(1) & 1)
        digits = np.concatenate([state % levels, values], axis=1)

        # One more row stands for the empty set, whose parameter is the constant 1.
        steps = np.zeros((len(sets) + 1, digits.shape[1]), np.intp)
        steps[:-1] = np.concatenate([strides * self.in_head, strides * in_tail], axis=1)
        starts = np.concatenate([[0], ends])
        powers = 1 << np.arange(self.random)
        heads = np.concatenate([self.in_head[:, : self.random] @ powers, [0]]).astype(np.int16)
        subsets = np.arange(1 << self.random, dtype=np.int16)[:, None]
        maximal = (subsets & heads == heads).argmax(1)
        rest = (state != last)[:, : self.random] @ powers
        index: list[Array] = []
        while not index or rest.any():
            chosen = maximal[rest]
            index.append(starts[chosen] + np.einsum("ta,ta->t", digits, steps[chosen]))
            rest ^= heads[chosen]
        self.index = np.array(index)

    def invert(self, table: Array, transposed: bool = False) -> Array:
        """Return the table, or each of its columns, with "any" less the other levels."""
        shape, before = table.shape, 1
        for matrix in self.inverses:
            table = (matrix.T if transposed else matrix) @ table.reshape(before, len(matrix), -1)
            before *= len(matrix)
        return table.reshape(shape)

    def terms(self, parameters: Array) -> Array:
        """Return the value of each term."""
        terms: Array = np.concatenate([parameters, [1.0]])[self.index].prod(0) * self.sign
        return terms

    def table(self, terms: Array) -> Array:
        """Return the kernel."""
        return self.invert(np.bincount(self.cell, terms, self.cells))

    def jacobian(self, terms: Array) -> Array:
        """Return the derivative of each cell in the logarithm of each parameter."""
        slopes = np.bincount(self._slots, terms.repeat(len(self.index)), self.cells * self._width)
        return self.invert(slopes.reshape(self.cells, -1))[:, :-1]

    def curvature(self, terms: Array, weights: Array) -> Array:
        """Return the Hessian of a weighted sum of cells, times the two parameters of each entry."""
        weighted = terms * self.invert(weights, transposed=True)[self.cell]
        repeated = weighted.repeat(len(self._pairs) // len(terms))
        half = np.bincount(self._pairs, repeated, self._width**2).reshape(self._width, -1)[:-1, :-1]
        return half + half.T

    def inner_kernels(self, parameters: Array) -> Iterator[Array]:
        """Yield the kernel of each smaller intrinsic set."""
        arrays = np.split(parameters, self.offsets[1:])
        for whole in self.sets[1:]:
            inside = [i for i, s in enumerate(self.sets) if not s.vertices & ~whole.vertices]
            model = Moebius([self.sets[i] for i in inside], self.sizes)
            own = (arrays[i].reshape(self.shapes[i]) for i in inside)
            flat = [arranged(array, self.axes, model.axes).ravel() for array in own]
            yield model.table(model.terms(np.concatenate(flat)))

    def independence(self, counts: Array) -> Array:
        """Return the parameters of independent variables, with about the margins of `counts`."""
        table = counts.reshape(self.shape) + counts.sum() / (100 * self.cells)
        owner = np.repeat(np.arange(len(self.sets)), self.shapes.prod(1))
        place, parameters = np.arange(self.size) - self.offsets[owner], np.ones(self.size)
        for axis in reversed(range(len(self.axes))):
            place, level = np.divmod(place, self.shapes[owner, axis])
            if axis < self.random:
                margin = table.reshape(prod(self.shape[:axis]), self.shape[axis], -1).sum((0, 2))
                parameters *= np.where(self.in_head[owner, axis], margin[level] / margin.sum(), 1)
        return parameters

    @property
    def _width(self) -> int:
        return self.size + 1

    @cached_property
    def _slots(self) -> Array:
        slots: Array = (self.cell * self._width + self.index).T.ravel()
        return slots

    @cached_property
    def _pairs(self) -> Array:
        pairs = [a * self._width + b for a, b in combinations(self.index, 2)]
        return np.array(pairs, np.intp).T.ravel()


def arranged(table: Array, axes: Sequence[int], wanted: Sequence[int]) -> Array:
    """Return a table with its axes in another order. Those added or dropped have length 1."""
    order = sorted(
        range(len(axes)), key=lambda i: wanted.index(axes[i]) if axes[i] in wanted else -1
    )
    lengths = dict(zip(axes, table.shape, strict=True))
    return table.transpose(order).reshape([lengths.get(v, 1) for v in wanted])


@lru_cache(maxsize=256)
def _inverses(levels: tuple[int, ...]) -> list[Array]:
    """Return the Kronecker factors of the inversion over a head with these numbers of levels."""
    chunks: list[list[Array]] = [[]]
    for k in levels:
        if chunks[-1] and prod(map(len, chunks[-1])) * k > _CHUNK:
            chunks.append([])
        matrix = np.eye(k)
        matrix[-1, :-1] = -1
        chunks[-1].append(matrix)
    return [reduce(np.kron, chunk) for chunk in chunks]

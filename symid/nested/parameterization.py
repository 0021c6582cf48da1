"""The Moebius parameterization of a whole graph, in both directions."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from symid.api.graph import GraphLike
from symid.errors import DataError
from symid.expression.nodes import Variable
from symid.graph.admg import Admg, districts
from symid.graph.bitsets import Bits, members
from symid.names import listed
from symid.nested.margins import check_cells
from symid.nested.moebius import Moebius, arranged, check_district
from symid.nested.structure import Levels, by_district, plain_graph, sizes_of
from symid.tables.tally import Array

_TOLERANCE = 1e-9


class Parameter(NamedTuple):
    """The probability of some values of a head, given values of its tail, in its set's kernel."""

    head: tuple[Variable, ...]
    tail: tuple[Variable, ...]

    def __repr__(self) -> str:
        head, tail = (", ".join(variable.label for variable in part) for part in self)
        return f"theta({head} | {tail})" if tail else f"theta({head})"


class Parameterization:
    """The map between a graph's parameters and its distributions. Levels are 0, 1, ...

    A distribution is an array with an axis for each of `graph.vertices`.

    >>> model = Parameterization("X -> Y; X <-> Y")
    >>> model.parameters
    (theta(X=0), theta(Y=0 | X=0), theta(Y=0 | X=1))
    >>> model.distribution([0.5, 0.2, 0.6]).tolist()
    [[0.1, 0.4], [0.3, 0.2]]
    """

    def __init__(self, graph: GraphLike, levels: Levels = 2) -> None:
        self.graph = plain_graph(graph)
        shape = self.graph.admg
        check_district(max(part.bit_count() for part in districts(shape)))
        self._sizes = sizes_of(self.graph, levels)
        self._models = [Moebius(sets, self._sizes) for sets in by_district(shape)]
        self._axes = [shape.number[name] for name in self.graph.vertices]
        self._shape = tuple(self._sizes.levels[v] for v in self._axes)
        labels = {name: range(k) for name, k in zip(self.graph.vertices, self._shape, strict=True)}
        named = [dict(named_parameters(model, shape, labels)) for model in self._models]
        self.parameters = tuple(p for district in named for p in district.values())
        starts = np.cumsum([0] + [model.size for model in self._models])
        # Where each of `parameters` lies among those of the districts' formulas.
        self._places = [start + i for start, d in zip(starts, named, strict=False) for i in d]
        self._starts = starts[1:-1]

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.parameters))

    @cached_property
    def symbols(self) -> tuple[Any, ...]:
        """A sympy symbol for each of `parameters`."""
        from symid.nested.symbols import symbol_for

        return tuple(map(symbol_for, self.parameters))

    def probability(self, cell: Mapping[str, int]) -> Any:
        """Return one cell's probability as a sympy polynomial, with a factor for each district.

        >>> Parameterization("A <-> B <-> C").probability({"A": 0, "B": 1, "C": 0})
        theta(A=0)*theta(C=0) - theta(A=0, B=0, C=0)
        """
        from sympy import Add, Mul

        for name, k in zip(self.graph.vertices, self._shape, strict=True):
            if cell.get(name) not in range(k) or len(cell) > len(self._shape):
                raise DataError(
                    f"A cell gives a level to {listed(self.graph.vertices)}, and to no other "
                    f"variable. For {name!r}, that is a number from 0 to {k - 1}."
                )
        factors, names = [], self.graph.admg.names
        for model, symbols in self._by_district(np.array(self.symbols, object)):
            chosen = np.zeros(model.shape)
            chosen[tuple(int(cell[names[v]]) for v in model.axes)] = 1
            signs = model.invert(chosen.ravel(), transposed=True)[model.cell] * model.sign
            products = np.append(symbols, 1)[model.index.T[signs != 0]]
            terms = zip(signs[signs != 0], products, strict=True)
            factors.append(Add(*(Mul(int(sign), *product) for sign, product in terms)))
        return Mul(*factors)

    def distribution(self, values: Sequence[float] | Array) -> Array:
        """Return the distribution that has these values of `parameters`."""
        numbers = _as_array(values, (len(self.parameters),), "The parameters")
        joint = self._joint(numbers)
        if joint.min() < -_TOLERANCE:
            raise DataError(
                "No distribution has these parameters: they give a cell the probability "
                f"{joint.min():.3g}. The parameters of one district limit each other's range."
            )
        return np.asarray(np.maximum(joint, 0))

    def values(self, distribution: Array) -> Array:
        """Return the values of `parameters` in a positive distribution of the model."""
        joint = _as_array(distribution, self._shape, "A distribution")
        if joint.min() <= 0 or abs(joint.sum() - 1) > _TOLERANCE:
            raise DataError("Only positive probabilities that sum to 1 determine the parameters.")
        parts = [model.sets[0].vertices for model in self._models]
        found = [
            kernel_parameters(self.graph.admg, model, kernel, self._axes)
            for model, kernel in zip(self._models, _chain(joint, self._axes, parts), strict=True)
        ]
        values = np.concatenate(found)[self._places]
        if (gap := abs(self._joint(values) - joint).max()) > _TOLERANCE:
            raise DataError(
                f"The distribution is not in the model: it misses by {gap:.3g} in one cell. "
                "symid.nested.fit finds the nearest one that is."
            )
        return values

    def _joint(self, values: Array) -> Array:
        check_cells(self._sizes.cells[self.graph.admg.vertices], "the joint distribution")
        joint = np.ones(self._shape)
        for model, parameters in self._by_district(values):
            table = model.table(model.terms(parameters)).reshape(model.shape)
            joint *= arranged(table, model.axes, self._axes)
        return joint

    def _by_district(self, values: Array) -> Iterator[tuple[Moebius, Array]]:
        ordered = np.empty_like(values)
        ordered[self._places] = values
        return zip(self._models, np.split(ordered, self._starts), strict=True)


def named_parameters(
    model: Moebius, shape: Admg, labels: Mapping[str, Sequence[Any]]
) -> Iterator[tuple[int, Parameter]]:
    """Yield the place and the name of each parameter of a district, small heads first."""
    for i in sorted(range(len(model.sets)), key=lambda i: (model.sets[i].vertices.bit_count(), -i)):
        head, tail = members(model.sets[i].head), members(model.sets[i].tail)
        for place, levels in enumerate(np.ndindex(*model.shapes[i]), int(model.offsets[i])):
            value = {
                v: Variable(shape.names[v], 0, str(labels[shape.names[v]][level]))
                for v, level in zip(model.axes, levels, strict=True)
            }
            yield place, Parameter(tuple(value[v] for v in head), tuple(value[v] for v in tail))


def kernel_parameters(graph: Admg, model: Moebius, kernel: Array, axes: Sequence[int]) -> Array:
    """Return the parameters of a district's positive kernel, an array that broadcasts on `axes`."""

    def along(vertices: Bits) -> tuple[int, ...]:
        return tuple(i for i, v in enumerate(axes) if vertices >> v & 1)

    kernels, found = {model.sets[0].vertices: kernel}, []
    for intrinsic, shape in zip(model.sets, model.shapes, strict=True):
        # Inside the model, a kernel is constant in all but its family.
        table = kernels.pop(intrinsic.vertices).mean(along(~intrinsic.family), keepdims=True)
        given_tail = arranged(
            table / table.sum(along(intrinsic.head), keepdims=True), axes, model.axes
        )
        found.append(given_tail[tuple(map(slice, shape))].ravel())
        for v in members(intrinsic.head):
            parts = list(districts(graph, intrinsic.vertices ^ 1 << v))
            if any(part not in kernels for part in parts):
                margin = table.sum(along(1 << v), keepdims=True)
                kernels.update(zip(parts, _chain(margin, axes, parts), strict=True))
    return np.concatenate(found)


def _chain(kernel: Array, axes: Sequence[int], parts: Sequence[Bits]) -> list[Array]:
    """Return the kernel of each district: its vertices' factors in the chain rule."""
    factors = [np.ones([1] * len(axes)) for _ in parts]
    for v, i in sorted(((v, i) for i, p in enumerate(parts) for v in members(p)), reverse=True):
        earlier = kernel.sum(axes.index(v), keepdims=True)
        factors[i], kernel = factors[i] * kernel / earlier, earlier
    return factors


def _as_array(values: Any, shape: tuple[int, ...], what: str) -> Array:
    try:
        array = np.asarray(values, float)
    except (TypeError, ValueError):
        array = np.array(np.nan)
    if array.shape != shape or not np.isfinite(array).all():
        raise DataError(f"{what} must be an array of numbers with the shape {shape}.")
    return array

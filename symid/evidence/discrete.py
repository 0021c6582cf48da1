"""Random discrete models with explicit hidden variables, summed by variable elimination."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from heapq import heapify, heappop, heappush
from itertools import count
from math import prod
from typing import NamedTuple

import numpy as np

from symid.evidence.evaluation import At, Evaluator, Slot, Slots, TooHard
from symid.evidence.fields import Array, Reals
from symid.evidence.results import number_of
from symid.expression.nodes import Variable, Variables
from symid.names import quoted, quoted_value

MOST_CELLS = 1 << 19  # in one table
MOST_WORK = 20_000_000  # cells in all the tables of one evaluation
_CELLS_PER_STEP = 1_500  # what a table costs beyond its cells
Causes = Mapping[str, Sequence[str]]  # of each variable, hidden ones too, causes first


@dataclass(frozen=True, repr=False, eq=False)
class DiscreteModel:
    """Each variable's `values`, its `causes`, and its `chances` out of `scale` given those.

    `target_chances` replace some in the population `p*`. In two worlds, a variable takes the
    same value if its causes do, and is otherwise drawn afresh.
    """

    values: Mapping[str, tuple[str, ...]]
    causes: Causes
    chances: Mapping[str, Array]
    target_chances: Mapping[str, Array]
    scale: int

    def __repr__(self) -> str:
        lines = []
        for source, tables in (("p", self.chances), ("p*", self.target_chances)):
            for name, table in tables.items():
                values = ", ".join(map(quoted_value, self.values[name]))
                for cell in np.ndindex(table.shape[:-1]):
                    states = zip(self.causes[name], cell, strict=True)
                    given = ", ".join(Variable(u, 0, self.values[u][i]).label for u, i in states)
                    chances = ", ".join(f"{weight / self.scale:g}" for weight in table[cell])
                    inside = f"{quoted(name)}={values}" + f" | {given}" * bool(given)
                    lines.append(f"{source}({inside}) = {chances}")
        return "\n".join(lines)


def draw_discrete(
    causes: Causes,
    values: Mapping[str, tuple[str, ...]],
    differs: Iterable[str],
    rng: np.random.Generator,
) -> DiscreteModel:
    """Return a positive model. A variable with one value is a constant, and has no table."""
    varying = {
        name: tuple(u for u in above if len(values[u]) > 1)
        for name, above in causes.items()
        if len(values[name]) > 1
    }
    shapes = {v: [len(values[u]) for u in (*above, v)] for v, above in varying.items()}
    if sum(map(prod, shapes.values())) > MOST_CELLS:
        raise TooHard
    scale = 10 ** (1 + len(str(max(map(len, values.values())))))

    def table(name: str) -> Array:
        *rows, states = shapes[name]
        return rng.multinomial(scale - states, rng.dirichlet(np.ones(states), rows)) + 1

    chances = {name: table(name) for name in varying}
    others = {name: table(name) for name in differs if name in varying}
    return DiscreteModel(values, varying, chances, others, scale)


class Table(NamedTuple):
    """An array with a name for each axis."""

    axes: tuple[Hashable, ...]
    values: Array

    def on(self, axes: Sequence[Hashable]) -> Array:
        """Return the values, arranged to broadcast over `axes`."""
        values = np.asarray(self.values)
        own = [self.axes.index(axis) for axis in axes if axis in self.axes]
        shape = [values.shape[self.axes.index(axis)] if axis in self.axes else 1 for axis in axes]
        return values.transpose(own).reshape(shape)


class _Copy(NamedTuple):
    """A variable in some world, with the numbers of the copies that it reads."""

    name: str
    inputs: tuple[int, ...] | None  # None if it is set
    at: At | None = None


class DiscreteEvaluator(Evaluator[Table]):
    """Evaluates in a discrete model. `cells` counts those of all its tables."""

    def __init__(self, model: DiscreteModel, point: Mapping[Variable, str], field: Reals) -> None:
        self.model, self.point, self.field = model, point, field
        self.constants = frozenset(model.values.keys() - model.causes.keys())
        self.cells = self._steps = 0
        self._joints: dict[tuple[frozenset[Slot], bool], Table] = {}

    def conditional(self, head: Slots, tail: Slots, in_target: bool) -> Table:
        above, below = (self._joint(slots, in_target) for slots in (head + tail, tail))
        return self.total([above, self.reciprocal(below)]) if tail else above

    def number(self, value: Fraction) -> Table:
        return Table((), self.field.number(value))

    def value(self, name: str, at: At) -> Table:
        labels = self.model.values[name]
        numbers = [self.field.number(number_of(label, i)) for i, label in enumerate(labels)]
        table = Table((Variable(name),), np.stack(numbers))
        return self.substituted(table, {Variable(name): at})

    def total(self, factors: Sequence[Table], bound: Variables = ()) -> Table:
        present = {axis for table in factors for axis in table.axes}
        idle = prod(len(self.model.values[v.name]) for v in bound if v not in present)
        scale = [self.number(Fraction(idle))] if idle > 1 else []
        return self._eliminated([*factors, *scale], [v for v in bound if v in present])

    def reciprocal(self, function: Table) -> Table:
        return Table(function.axes, self.field.inverse(function.values))

    def difference(self, left: Table, right: Table) -> Table:
        axes = self._spanned([left, right])
        return Table(axes, self.field.reduce(left.on(axes) - right.on(axes)))

    def substituted(self, function: Table, places: Mapping[Variable, At]) -> Table:
        moved = [(axis, places[axis]) for axis in function.axes if isinstance(axis, Variable)]
        index = [
            self.model.values[axis.name].index(at) if isinstance(at, str) else slice(None)
            for axis, at in moved
        ]
        axes = tuple(at for _, at in moved if not isinstance(at, str))
        return Table(axes, np.asarray(function.values)[tuple(index)])

    def is_zero(self, function: Table) -> bool:
        return not np.any(function.values)

    def real(self, function: Table) -> Fraction | float:
        number: Fraction | float = np.asarray(function.values).item()
        return number

    def _joint(self, slots: Slots, in_target: bool) -> Table:
        varying = [slot for slot in slots if slot.name not in self.constants]
        key = frozenset(varying), in_target
        if key not in self._joints:
            tables = self._network(varying, in_target)
            inner = {axis: None for table in tables for axis in table.axes if isinstance(axis, int)}
            self._joints[key] = self._eliminated(tables, list(inner))
        return self._joints[key]

    def _network(self, slots: Sequence[Slot], in_target: bool) -> list[Table]:
        """Return the factors of the slots and their ancestors, with one copy for each world."""
        numbers: dict[_Copy, int] = {}
        worlds: dict[Slots, dict[str, int]] = {}
        ends = [self._copy(slot.name, slot.settings, numbers, worlds) for slot in slots]
        copies = list(numbers)
        places = {i: copy.at for i, copy in enumerate(copies) if copy.at is not None}
        tables = []
        for i, (name, at, _) in zip(ends, slots, strict=True):
            assert at is not None
            if places.setdefault(i, at) != at:
                axes, (one, other) = self._grids([(name, places[i]), (name, at)])
                tables.append(Table(axes, self.field.ratio(np.asarray(one == other, int), 1)))
        model, earlier = self.model, dict[str, list[list[int]]]()
        chances = {**model.chances, **(model.target_chances if in_target else {})}
        for i, (name, inputs, _) in enumerate(copies):
            if inputs is None:
                continue
            families = earlier[name] = [[*inputs, i], *earlier.get(name, [])]
            nodes = [(copies[j].name, places.get(j, j)) for family in families for j in family]
            axes, grids = self._grids(nodes)
            size = len(inputs) + 1
            weights = chances[name][tuple(grids[:size])]
            for start in range(size, len(grids), size):
                *causes, own = (a == b for a, b in zip(grids[:size], grids[start:], strict=False))
                same = np.all(np.broadcast_arrays(*causes, True), axis=0)
                weights = np.where(same, own * model.scale, weights)
            tables.append(Table(axes, self.field.ratio(weights, model.scale)))
        return tables

    def _copy(
        self,
        name: str,
        world: Slots,
        numbers: dict[_Copy, int],
        worlds: dict[Slots, dict[str, int]],
    ) -> int:
        """Return the number of a variable's copy in a world, after numbering its ancestors."""
        known, stack = worlds.setdefault(world, {}), [name]
        settings = {setting.name: setting for setting in world}
        while stack:
            v = stack.pop()
            if v in known:
                continue
            if (setting := settings.get(v)) and setting.at is None:
                known[v] = self._copy(v, setting.settings, numbers, worlds)
            elif setting:
                known[v] = numbers.setdefault(_Copy(v, None, setting.at), len(numbers))
            elif waiting := [u for u in self.model.causes[v] if u not in known]:
                stack += [v, *waiting]
            else:
                inputs = tuple(known[u] for u in self.model.causes[v])
                known[v] = numbers.setdefault(_Copy(v, inputs), len(numbers))
        return known[name]

    def _grids(
        self, nodes: Sequence[tuple[str, At | int]]
    ) -> tuple[tuple[Hashable, ...], list[Array]]:
        """Return the axes of these variables, and each one's states, arranged along them."""
        values = self.model.values
        sizes = {at: len(values[name]) for name, at in nodes if not isinstance(at, str)}
        self._spend(prod(sizes.values()))
        along = dict(zip(sizes, np.indices(list(sizes.values()), sparse=True), strict=True))
        return tuple(sizes), [
            np.asarray(values[name].index(at)) if isinstance(at, str) else along[at]
            for name, at in nodes
        ]

    def _eliminated(self, tables: Sequence[Table], summed: Sequence[Hashable]) -> Table:
        """Return the product summed over some axes, always the one with the smallest table next."""
        pool, fresh = dict(enumerate(tables)), count(len(tables))
        holders: dict[Hashable, list[int]] = {axis: [] for axis in summed}
        for i, table in pool.items():
            for axis in holders.keys() & table.axes:
                holders[axis].append(i)

        def width(axis: Hashable) -> int:
            return len({other for i in holders[axis] if i in pool for other in pool[i].axes})

        heap = [(width(axis), rank) for rank, axis in enumerate(summed)]
        heapify(heap)
        while heap:
            expected, rank = heappop(heap)
            axis = summed[rank]
            if (actual := width(axis)) > expected:
                heappush(heap, (actual, rank))
                continue
            axes, values = self._product([pool.pop(i) for i in holders.pop(axis) if i in pool])
            rest = tuple(other for other in axes if other != axis)
            pool[i := next(fresh)] = Table(rest, self.field.reduce(values.sum(axes.index(axis))))
            for other in holders.keys() & rest:
                holders[other].append(i)
        return self._product(list(pool.values()))

    def _product(self, tables: Sequence[Table]) -> Table:
        if not tables:
            return self.number(Fraction(1))
        axes = self._spanned(tables)
        values = tables[0].on(axes)
        for table in tables[1:]:
            values = self.field.reduce(values * table.on(axes))
        return Table(axes, values)

    def _spanned(self, tables: Sequence[Table]) -> tuple[Hashable, ...]:
        sizes = {a: n for t in tables for a, n in zip(t.axes, np.shape(t.values), strict=True)}
        self._spend(prod(sizes.values()))
        return tuple(sizes)

    def _spend(self, cells: int) -> None:
        self.cells += cells
        self._steps += 1
        if cells > MOST_CELLS or self.cells + self._steps * _CELLS_PER_STEP > MOST_WORK:
            raise TooHard

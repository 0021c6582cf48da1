"""The value of any query in a structural model, with no use of identification.

The model is solved in all of the query's worlds at once, on units that share their noise. With few
discrete vertices the units are all that can differ, each with its chance, and the value is exact.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from symid.errors import QueryError
from symid.estimation.mechanisms import Additive, Model
from symid.expression.nodes import Variable
from symid.expression.notation import query_text
from symid.expression.query import Contrast, Event, Quantity, Query, quantities
from symid.limits import check_limit
from symid.numeric.plan import result_variables
from symid.progress import tracked
from symid.rendering.grid import grid_html, grid_text, only
from symid.tables.frames import frame_like
from symid.tables.tally import Array, as_numbers, encode, label_order

MOST_ENTRIES = 1 << 23  # in one step of an exact sum, or one batch of draws
MOST_VALUES = 1_000  # rows of a result
World = tuple[Event, ...]


@dataclass(frozen=True, repr=False, eq=False)
class Truth:
    """A query's `value` in a model. `error` is its Monte Carlo standard error: 0 if it is exact."""

    query: str
    columns: Mapping[str, list[Any]]

    @property
    def table(self) -> Any:
        """A polars frame with a column for each variable of the query, then `value` and `error`."""
        return frame_like(None, self.columns)

    @property
    def value(self) -> float:
        """The true value, where there is just one."""
        return only(self.columns, "value", self.query)

    @property
    def error(self) -> float:
        """Its Monte Carlo standard error."""
        return only(self.columns, "error", self.query)

    def __repr__(self) -> str:
        return f"The true {self.query}:\n{grid_text(self.columns)}"

    def _repr_html_(self) -> str:
        return grid_html(self.columns)


class _Uncountable(Exception):
    """The units that can differ are too many to list."""


class _Units(NamedTuple):
    """The values of some vertices in some worlds. `chances` is None for random draws."""

    values: dict[tuple[str, World], Array]
    chances: Array | None


def true_value(model: Model, query: Query, draws: int, seed: int) -> Truth:
    """Return the value of a query at each combination of its variables' values."""

    @lru_cache(maxsize=2)
    def solved(copies: tuple[tuple[str, World], ...]) -> _Units:
        try:
            return _solve(model, copies, None, ())
        except _Uncountable:
            size = max(1, MOST_ENTRIES // len(model.equations))
            starts = tracked(range(0, draws, size), "Drawing", -(-draws // size))
            parts = [_solve(model, copies, min(size, draws - i), (seed, 0, i)) for i in starts]
            values = {key: np.concatenate([part.values[key] for part in parts]) for key in copies}
            return _Units(values, None)

    shown = result_variables(query)
    choices = [[v.value] if v.value is not None else _levels(model, v.name, seed) for v in shown]
    check_limit(np.prod([len(c) for c in choices], dtype=float), MOST_VALUES, "true values")
    rows = []
    for labels in product(*choices):
        point = dict(zip(shown, map(str, labels), strict=True))
        sides = []
        for quantity in quantities(query):
            quantity = _filled(quantity, point)
            events = quantity.outcomes + quantity.conditions
            units = solved(tuple((e.name, quantity.treatments + e.settings) for e in events))
            sides.append(_mean(quantity, units))
        value, influence = sides[0]
        if isinstance(query, Contrast):
            other, more = sides[1]
            if query.operator == "-":
                value, influence = value - other, influence - more
            elif other:
                value, influence = value / other, (influence - value / other * more) / other
            else:
                raise QueryError(f"{query_text(query.right)} is 0, so the ratio has no value.")
        error = float(np.std(influence) / draws**0.5)
        rows.append((*map(_typed, labels), value, error if error > 1e-14 * abs(value) else 0.0))
    titles = [v.name + "_" * (v.name in ("value", "error")) for v in shown] + ["value", "error"]
    columns = dict(zip(titles, map(list, zip(*rows, strict=True)), strict=True))
    return Truth(query_text(query), columns)


def _typed(label: Any) -> Any:
    """Return a query's value as a number, if it is one."""
    is_text, number, text = label_order(label)
    return text if is_text else int(number) if float(number).is_integer() else number


def _levels(model: Model, name: str, seed: int) -> list[Any]:
    if levels := model.levels(name):
        return list(range(levels))
    units = _solve(model, ((name, ()),), 100_000, (seed, 0, 0))
    codes, labels, _ = encode(name, units.values[name, ()], categorical=True)
    if len(found := np.unique(codes)) > MOST_VALUES:
        raise QueryError(f"{name!r} is continuous. Give it a value, or ask for its mean.")
    return [labels[code] for code in found]


def _filled(quantity: Quantity, point: Mapping[Variable, str]) -> Quantity:
    """Return a quantity whose open variables have their values in one row of the result."""

    def fill(events: tuple[Event, ...]) -> tuple[Event, ...]:
        return tuple(
            e._replace(value=point[Variable(e.name)]) if e.value is None else e for e in events
        )

    return quantity._replace(
        outcomes=quantity.outcomes if quantity.is_mean else fill(quantity.outcomes),
        treatments=fill(quantity.treatments),
        conditions=fill(quantity.conditions),
    )


def _mean(quantity: Quantity, units: _Units) -> tuple[float, Any]:
    """Return the value of a quantity, and each random unit's influence on it."""

    def column(event: Event) -> Array:
        return units.values[event.name, quantity.treatments + event.settings]

    def holds(events: tuple[Event, ...]) -> Array:
        tests = [column(event) == _typed(event.value) for event in events]
        return np.asarray(np.all([np.ones(len(column(first)), bool), *tests], 0))

    first = quantity.outcomes[0]
    values = as_numbers(first.name, column(first)) if quantity.is_mean else holds(quantity.outcomes)
    given = holds(quantity.conditions) * (1.0 if units.chances is None else units.chances)
    if not given.any():
        raise QueryError(f"The conditions of {query_text(quantity)} never hold in this model.")
    mean = float(given @ values / given.sum())
    return mean, given * (values - mean) / given.mean() if units.chances is None else 0.0


def _solve(
    model: Model, wanted: tuple[tuple[str, World], ...], draws: int | None, seed: Sequence[int]
) -> _Units:
    """Return random units or, without `draws`, all of them."""
    copies, uses = _copies(model, wanted)
    values: dict[tuple[str, World], Array] = {}
    chances = np.ones(1)
    for name, equation in model.equations.items():
        worlds = [world for world in copies.get(name, ()) if not _setting(name, world)]
        parents = [{p: values[p, world] for p in model.parents[name]} for world in worlds]
        if draws:
            drawn = [model.draw(name, causes, draws, *seed) for causes in parents]
        elif not worlds:
            drawn = []
        elif (
            not isinstance(equation, Additive)
            or not equation.levels
            or len(chances) * (len(worlds) * equation.levels) ** 2 > MOST_ENTRIES
        ):
            raise _Uncountable
        else:
            # Cut each unit's noise wherever the level changes in some world.
            limits = [equation.thresholds(causes, len(chances)) for causes in parents]
            cuts = np.sort(np.vstack([np.zeros_like(chances), *limits, np.ones_like(chances)]), 0)
            piece, unit = np.nonzero(np.diff(cuts, axis=0))
            low, high = cuts[piece, unit], cuts[piece + 1, unit]
            drawn = [(low >= limit[:, unit]).sum(0) for limit in limits]
            values = {key: column[unit] for key, column in values.items()}
            chances = chances[unit] * (high - low)
        values |= {(name, world): column for world, column in zip(worlds, drawn, strict=True)}
        for world in copies.get(name, ()):
            if setting := _setting(name, world):
                values[name, world] = _set_to(model, setting, values, draws or len(chances))
            for source in _sources(model, name, world):
                uses[source] -= 1
        values = {key: column for key, column in values.items() if uses[key]}
    return _Units(values, None if draws else chances)


def _setting(name: str, world: World) -> Event | None:
    return next((event for event in world if event.name == name), None)


def _set_to(model: Model, setting: Event, values: Mapping[Any, Array], size: int) -> Array:
    name, value, inner = setting
    if value is None:
        return values[name, inner]
    if (levels := model.levels(name)) and _typed(value) not in range(levels):
        raise QueryError(f"{name!r} takes the values 0 to {levels - 1} in this model, not {value}.")
    return np.full(size, _typed(value))


def _sources(model: Model, name: str, world: World) -> list[tuple[str, World]]:
    """Return the copies that one copy of a vertex is computed from."""
    if setting := _setting(name, world):
        return [(name, setting.settings)] if setting.value is None else []
    return [(parent, world) for parent in model.parents[name]]


def _copies(
    model: Model, wanted: tuple[tuple[str, World], ...]
) -> tuple[dict[str, list[World]], Counter[tuple[str, World]]]:
    """Return the worlds in which each vertex is needed, inner ones first, and each copy's uses."""
    uses, found = Counter(wanted), list(dict.fromkeys(wanted))
    for copy in found:
        for source in _sources(model, *copy):
            found += [source] * (source not in uses)
            uses[source] += 1
    copies: dict[str, list[World]] = {}
    for name, world in sorted(found, key=lambda copy: len(repr(copy[1]))):
        copies.setdefault(name, []).append(world)
    return copies, uses

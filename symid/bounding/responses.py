"""Response types, told apart only as far as the tables and the query can tell them."""

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from symid.bounding import limits
from symid.bounding.layouts import Layout
from symid.graph.bitsets import members
from symid.limits import check_limit
from symid.tables.tally import Array

# Each variable that is set: to a level, or to its own value in another world.
World = tuple[tuple[int, "int | World"], ...]
_ADVICE = "Merge levels, or ask about fewer variables."


class Responses:
    """A list of `size` types. Asking for a response that is still open splits them on it.

    So a type is a partial function, and the list is far shorter than that of all functions.
    """

    def __init__(self, layout: Layout, levels: Mapping[int, int], most: int) -> None:
        self.layout, self.levels, self.most, self.size = layout, levels, most, 1
        self.arguments = {v: members(own) for v, own in layout.arguments.items()}
        self.width = sum(prod(levels[a] for a in own) for own in self.arguments.values())
        check_limit(self.width, limits.ENTRIES, "responses", _ADVICE)
        # Each responder's level in each type, at each setting of its arguments; -1 where open.
        self.tables = {
            v: np.full((1, prod(levels[a] for a in own)), -1, np.int32)
            for v, own in self.arguments.items()
        }
        self.known: dict[tuple[int, World], Array] = {}

    def values(self, wanted: Sequence[tuple[int, World]]) -> list[Array]:
        """Return each type's level of some variables, each in its world. `size` may grow."""
        for key in wanted:
            if key not in self.known:
                self.known[key] = self._value(*key)
        return [self.known[key] for key in wanted]

    def _value(self, v: int, world: World) -> Array:
        setting = dict(world).get(v)
        if isinstance(setting, int):
            return np.full(self.size, setting, np.int32)
        if setting is not None:
            return self.values([(v, setting)])[0]
        own = self.arguments[v]
        arguments = self.values([(a, world) for a in own])
        column = np.zeros(self.size, np.intp)
        for a, level in zip(own, arguments, strict=True):
            column = column * self.levels[a] + level
        low, high = self._range(v, column)
        ways = high - low + 1
        size = int(ways.sum())
        check_limit(size, self.most, "response types", _ADVICE)
        check_limit(size * (self.width + len(self.known)), limits.ENTRIES, "responses", _ADVICE)
        parent = np.repeat(np.arange(self.size), ways)
        level = (low[parent] + np.arange(size) - (ways.cumsum() - ways)[parent]).astype(np.int32)
        if size > self.size:
            self.tables = {u: table[parent] for u, table in self.tables.items()}
            self.known.update({key: values[parent] for key, values in self.known.items()})
            self.size = size
        self.tables[v][np.arange(size), column[parent]] = level
        return np.asarray(level)

    def _range(self, v: int, column: Array) -> tuple[Array, Array]:
        """Return the least and the greatest response that each type may have in its column."""
        table, own, top = self.tables[v], self.arguments[v], self.levels[v] - 1
        signs = np.array([self.layout.signs.get((a, v), 0) for a in own])
        if not signs.any():
            level = table[np.arange(self.size), column]
            return np.maximum(level, 0), np.where(level < 0, top, level)
        settings = np.indices([self.levels[a] for a in own]).reshape(len(own), -1).T
        low, high = np.zeros((2, self.size), np.intp)
        for chosen in np.unique(column):
            steps, rows = settings - settings[chosen], column == chosen
            alike = ~steps[:, signs == 0].any(1)
            below = table[rows][:, alike & (steps * signs <= 0).all(1)]
            above = table[rows][:, alike & (steps * signs >= 0).all(1)]
            low[rows], high[rows] = below.max(1, initial=0), np.where(above < 0, top, above).min(1)
        return low, high

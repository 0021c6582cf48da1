"""The cells of some tables, placed on named axes. NumPy only: exported modules hold a copy."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from symid.tables.tally import Array, Counts, as_label, combine, find_level, label_order, renumber


class Cells:
    """Counts from several tables, with one set of labels for each column.

    An axis stands for one column, or for several that a formula always uses together: it then
    runs over the combinations that occur. A constant, such as `X=1`, stands for one label.
    """

    def __init__(
        self,
        tables: Sequence[Counts],
        axes: Mapping[str, Sequence[str]],
        constants: Mapping[str, Sequence[str]],
    ) -> None:
        self.tables, self.constants = tables, constants
        self.columns = {axis: tuple(columns) for axis, columns in axes.items()}
        self.levels: dict[str, list[Any]] = {}
        self.codes: list[dict[tuple[str, ...], Array]] = [{} for _ in tables]
        self.combinations: dict[tuple[str, ...], list[Array]] = {}
        for column in dict.fromkeys(column for table in tables for column in table.levels):
            self._unify(column)
        for columns in dict.fromkeys(self.columns.values()):
            if len(columns) > 1:
                self._combine(columns)
        self.chosen = {
            label: find_level(column, value, self.levels[column])
            for label, (column, value) in constants.items()
            if column in self.levels
        }

    def _unify(self, column: str) -> None:
        holders = [
            (t, c) for t, c in zip(self.tables, self.codes, strict=True) if column in t.levels
        ]
        labels = holders[0][0].levels[column]
        if len(holders) > 1:
            merged = {label_order(v): v for table, _ in holders[::-1] for v in table.levels[column]}
            number = {key: i for i, key in enumerate(sorted(merged))}
            labels = [merged[key] for key in number]
        for table, codes in holders:
            codes[column,] = table.codes[column]
            if len(holders) > 1:
                renumbered = np.array([number[label_order(v)] for v in table.levels[column]])
                codes[column,] = renumbered[table.codes[column]]
        self.levels[column] = labels
        self.combinations[column,] = [np.arange(len(labels))]

    def _combine(self, columns: tuple[str, ...]) -> None:
        holders = [codes for codes in self.codes if all((c,) in codes for c in columns)]
        stacked = [np.concatenate([codes[c,] for codes in holders]) for c in columns]
        sizes = [len(self.levels[c]) for c in columns]
        key, count = renumber(combine(stacked, sizes, len(stacked[0]))[0])
        example = np.zeros(count, np.intp)
        example[key] = np.arange(len(key))
        self.combinations[columns] = [column[example] for column in stacked]
        ends = np.cumsum([len(codes[columns[0],]) for codes in holders])
        for codes, part in zip(holders, np.split(key, ends[:-1]), strict=True):
            codes[columns] = part

    def size(self, axis: str) -> int:
        """Return the length of an axis."""
        return len(self.combinations[self.columns[axis]][0])

    def place(self, table: int, labels: Sequence[str]) -> tuple[Array, Array]:
        """Return whether each cell matches the constants in `labels`, and its place on the axes."""
        codes, size = self.codes[table], len(self.tables[table].weights)
        matches, place = np.ones(size, bool), np.zeros(size, np.intp)
        for label in labels:
            if label in self.constants:
                matches &= codes[self.constants[label][0],] == self.chosen[label]
            else:
                place = place * self.size(label) + codes[self.columns[label]]
        return matches, place

    def constant(self, label: str) -> Any:
        """Return the data's label for a constant, or the value as typed if no table has it."""
        column, value = self.constants[label]
        if label in self.chosen:
            return self.levels[column][self.chosen[label]]
        return as_label(value)

    def describe(self, labels: Sequence[str], point: Mapping[str, int]) -> str:
        """Return a stratum in words, such as `X=1, Z='old'`."""
        words = []
        for label in labels:
            if label in self.constants:
                words.append(f"{self.constants[label][0]}={self.constant(label)!r}")
                continue
            columns = self.columns[label]
            for column, codes in zip(columns, self.combinations[columns], strict=True):
                words.append(f"{column}={self.levels[column][codes[point[label]]]!r}")
        return ", ".join(words)

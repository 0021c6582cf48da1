"""From a layout, tables and a query to the rows and objectives of a linear program.

The unknowns are the joint probabilities of a stratum and a response type.
"""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from symid.bounding import limits
from symid.bounding.layouts import Layout
from symid.bounding.program import Fraction
from symid.bounding.responses import Responses, World
from symid.expression.query import Event, Quantity
from symid.graph.admg import Admg
from symid.graph.bitsets import members
from symid.limits import check_limit
from symid.numeric.cells import Cells
from symid.tables.tally import Array, Counts, as_numbers, find_level

_ADVICE = "Merge levels, or ask about fewer variables."


class Sample(NamedTuple):
    """One table's `counts`, drawn with the vertices in `done` set."""

    counts: Counts
    done: Sequence[int]

    @property
    def mean_weight(self) -> float:
        """What one effective row weighs."""
        weights = self.counts.weights
        return float(self.counts.sums.get((2, ()), weights).sum() / weights.sum())


class _Happens(NamedTuple):
    """A vertex in the world of some settings, at a `level` or, if None, as a number."""

    vertex: int
    settings: World
    level: int | None


class Model:
    """The `shares` that the tables show, the effective `rows` behind them, and their `df`.

    `observed` is the table that gives the strata and inputs, if there is one. `extra` has further
    levels that a variable may take.
    """

    def __init__(
        self,
        shape: Admg,
        layout: Layout,
        observed: Sample | None,
        trials: Sequence[Sample],
        extra: Mapping[str, Sequence[float]],
    ) -> None:
        self.shape, self.layout = shape, layout
        samples = [observed, *trials] if observed else list(trials)
        nothing = dict.fromkeys(extra, np.zeros(0, int))
        more = Counts({k: list(v) for k, v in extra.items()}, nothing, {}, {}, 0, 0, None)
        cells = Cells([*(sample.counts for sample in samples), more], {}, {})
        self.labels = cells.levels
        # A responder that shows one value could still take another.
        self.levels = {
            v: max(len(self.labels[shape.names[v]]), 1 + (layout.responders >> v & 1))
            for v in members(layout.kept)
        }
        codes = [{shape.number[n]: c for (n,), c in table.items()} for table in cells.codes]
        self.strata, self.arms = np.zeros((2, 1, 0), int)
        self.chances = np.ones((1, 1))  # of each arm, in each stratum
        self.seen: list[int] = []
        self.pairs = np.zeros((2, 0), int)
        self.trial_events: list[list[_Happens]] = []
        self.df = 0
        parts = [self._observe(observed, codes.pop(0), bool(trials))] if observed else []
        parts += [self._try(trial, own) for trial, own in zip(trials, codes, strict=False)]
        self.shares, self.rows = map(np.concatenate, zip(*parts, strict=True))

    def program(
        self, asked: Sequence[Quantity] = (), row: Mapping[str, int] = {}
    ) -> tuple[Any, list[Fraction]]:
        """Return the matrix that gives `shares`, and each quantity at the levels in `row`."""
        types = Responses(self.layout, self.levels, limits.UNKNOWNS // len(self.strata))
        sides = [[self._events(q, part, row) for part in (q.outcomes, q.conditions)] for q in asked]
        factual = [_Happens(v, (), None) for v in self.seen]
        # Ask for every response first, so that the list of types is final.
        for events in (factual, *self.trial_events, *(part for side in sides for part in side)):
            self._responses(types, events)
        size = len(self.strata) * types.size
        entries = len(self.trial_events) * size + self.pairs.shape[1] * types.size
        check_limit(entries, limits.ENTRIES, "entries in the linear program", _ADVICE)

        stratum, arm = self.pairs
        cell = np.arange(len(arm))[:, None] + np.zeros(types.size, int)
        for v, levels in zip(self.seen, self._responses(types, factual), strict=True):
            cell = cell * self.levels[v] + levels[arm]
        unknown = stratum[:, None] * types.size + np.arange(types.size)
        height = len(self.shares) - len(self.trial_events)
        rows = sparse.csr_array(
            (np.ones(cell.size), (cell.ravel(), unknown.ravel())), (height, size)
        )
        tried = [
            sparse.csr_array(self._chance(types, events)[None]) for events in self.trial_events
        ]
        fractions = [
            Fraction(
                self._chance(types, outcomes + conditions),
                self._chance(types, conditions) if conditions else np.ones(size),
            )
            for outcomes, conditions in sides
        ]
        return sparse.vstack([rows, *tried], format="csr"), fractions

    def _observe(
        self, sample: Sample, codes: Mapping[int, Array], every: bool
    ) -> tuple[Array, Array]:
        """Set the strata and arms. Return p(stratum) p(responses | stratum, arm), and the rows."""
        weights = sample.counts.weights
        covariates, inputs = members(self.layout.covariates), members(self.layout.inputs)
        (self.strata, stratum), (self.arms, arm) = (
            _combinations([codes[v] for v in part], len(weights)) for part in (covariates, inputs)
        )
        if every and covariates:  # A trial may show a stratum that this table lacks.
            sizes = [self.levels[v] for v in covariates]
            check_limit(prod(sizes), limits.UNKNOWNS, "strata", _ADVICE)
            self.strata = np.indices(sizes).reshape(len(sizes), -1).T
            stratum = np.ravel_multi_index([codes[v] for v in covariates], sizes)
        self.seen = [v for v in members(self.layout.responders) if v in codes]
        shape = len(self.strata), len(self.arms), *(self.levels[v] for v in self.seen)
        check_limit(prod(shape), limits.ENTRIES, "cells", _ADVICE)
        place = np.ravel_multi_index([stratum, arm, *(codes[v] for v in self.seen)], shape)
        table = np.bincount(place, weights, prod(shape)).reshape(*shape[:2], -1)
        totals = table.sum(2)
        self.chances = np.where(totals.any(1, keepdims=True), totals, totals.sum(0))
        self.chances /= self.chances.sum(1, keepdims=True)
        self.pairs = np.array(np.nonzero(totals))
        in_stratum = totals.sum(1)[self.pairs[0]] / totals.sum()
        table = table[totals > 0]
        self.df += table.size - len(table)
        shares = table * (in_stratum / table.sum(1))[:, None]
        return shares.ravel(), table.ravel() / sample.mean_weight

    def _try(self, sample: Sample, codes: Mapping[int, Array]) -> tuple[Array, Array]:
        """Add an event for each cell of a further table. Return their shares and rows."""
        measured = [v for v in codes if v not in sample.done]
        shape = [self.levels[v] for v in (*sample.done, *measured)]
        check_limit(prod(shape), limits.ROWS, "cells in the table of an experiment", _ADVICE)
        place = np.ravel_multi_index([codes[v] for v in (*sample.done, *measured)], shape)
        arms = list(product(*map(range, shape[: len(sample.done)])))
        table = np.bincount(place, sample.counts.weights, prod(shape)).reshape(len(arms), -1)
        for arm, counts in zip(arms, table, strict=True):
            settings = tuple(zip(sample.done, arm, strict=True))
            for cell in product(*map(range, shape[len(arm) :])) if counts.any() else ():
                pairs = zip(measured, cell, strict=True)
                self.trial_events.append([_Happens(v, settings, level) for v, level in pairs])
        table = table[table.any(1)]
        self.df += table.size - len(table)
        return np.ravel(table / table.sum(1, keepdims=True)), table.ravel() / sample.mean_weight

    def _events(
        self, quantity: Quantity, events: Sequence[Event], row: Mapping[str, int]
    ) -> list[_Happens]:
        number = self.shape.number

        def level(event: Event) -> int:
            if event.value is None:
                return row[event.name]
            return find_level(event.name, event.value, self.labels[event.name])

        def world(settings: Sequence[Event]) -> World:
            """Return settings to a value, or to a variable's own value in a nested world."""
            return tuple(
                (number[s.name], world(s.settings) if s.value is None else level(s))
                for s in settings
            )

        done = tuple((number[event.name], level(event)) for event in quantity.treatments)
        is_mean = quantity.is_mean and events is quantity.outcomes
        return [
            _Happens(
                number[e.name],
                done + world(e.settings),
                None if is_mean and e.value is None else level(e),
            )
            for e in events
        ]

    def _responses(self, types: Responses, events: Sequence[_Happens]) -> list[Array]:
        """Return the levels of some variables that are no covariates, by arm and type."""
        inputs = members(self.layout.inputs)

        def within(settings: World, arm: Sequence[int]) -> World:
            nested = {v: s if isinstance(s, int) else within(s, arm) for v, s in settings}
            return tuple(sorted((dict(zip(inputs, arm, strict=True)) | nested).items()))

        events = [event for event in events if not self.layout.covariates >> event.vertex & 1]
        arms = self.arms.tolist()
        found = types.values([(e.vertex, within(e.settings, arm)) for e in events for arm in arms])
        return list(np.reshape(found, (len(events), len(arms), types.size)))

    def _chance(self, types: Responses, events: Sequence[_Happens]) -> Array:
        """Return the chance of all events, times any number among them, for each unknown."""
        covariates = members(self.layout.covariates)
        by_stratum, by_type = self.chances, np.ones((len(self.arms), types.size))
        responses = iter(self._responses(types, events))
        for vertex, _, level in events:
            if vertex in covariates:
                by_stratum = by_stratum * (self.strata[:, [covariates.index(vertex)]] == level)
            elif level is None:
                name = self.shape.names[vertex]
                by_type *= as_numbers(name, np.array(self.labels[name], object))[next(responses)]
            else:
                by_type *= next(responses) == level
        return np.ravel(by_stratum @ by_type)


def _combinations(columns: Sequence[Array], size: int) -> tuple[Array, Array]:
    """Return the combinations of levels that occur, and each cell's number among them."""
    if not columns:
        return np.zeros((1, 0), int), np.zeros(size, int)
    distinct, numbers = np.unique(np.transpose(columns), axis=0, return_inverse=True)
    return distinct, numbers.ravel()

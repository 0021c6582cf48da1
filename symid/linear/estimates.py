"""Identified weights on data, with standard errors by the delta method."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np

from symid.api.graph import Graph
from symid.errors import DataError, SymidWarning, Undecided
from symid.graph.mixed import Edge
from symid.linear.display import Z_95, Table, Tabulated, edge_text, interval_columns
from symid.linear.effects import intervened
from symid.linear.halftrek import System
from symid.linear.sample import (
    Sample,
    check_distinct,
    check_enough_rows,
    check_not_collinear,
    read_sample,
)
from symid.names import listed, quoted
from symid.tables.frames import Data
from symid.tables.tally import Array

if TYPE_CHECKING:
    from symid.api.drawing import Picture

WEAK = 10  # the usual rule for the first-stage F statistic
_BLOCK = 10_000  # rows worked on at once


@dataclass(frozen=True, repr=False)
class Effect(Tabulated):
    """A total effect, with its standard error and 95% interval."""

    cause: str
    effect: str
    value: float
    se: float
    lower: float
    upper: float

    @property
    def columns(self) -> Table:
        ends = [(self.cause, self.effect)]
        return Table(interval_columns(ends, "total effect", [self.value], [self.se]))

    def _blocks(self) -> Iterator[Table]:
        yield self.columns


@dataclass(frozen=True, eq=False, repr=False)
class Estimates(Tabulated):
    """The value of each identified edge's weight, and their `covariance` in the same order."""

    graph: Graph
    weights: Mapping[Edge, float]
    covariance: Array
    rows: int
    left_out: int

    @property
    def se(self) -> dict[Edge, float]:
        """Each weight's standard error, which assumes neither Gaussian nor constant spread."""
        return dict(zip(self.weights, np.sqrt(self.covariance.diagonal()).tolist(), strict=True))

    @property
    def columns(self) -> Table:
        """The edges, with weights, standard errors and 95% intervals."""
        values = self.weights.values()
        return Table(interval_columns(self.weights, "weight", values, self.se.values()))

    def total_effect(self, cause: str, effect: str) -> Effect:
        """Return the change in `effect` for each unit by which `cause` is set higher."""
        paths = intervened(self.graph, cause, effect, self._unknown)
        place = {name: at for at, name in enumerate(paths.names)}
        unmixing = np.eye(len(place))
        for a, b in paths.directed:
            unmixing[place[a], place[b]] = -self.weights[a, b]
        mixing = np.linalg.inv(unmixing)
        onward, inward = mixing[place[cause]], mixing[:, place[effect]]
        slopes = {(a, b): onward[place[a]] * inward[place[b]] for a, b in paths.directed}
        gradient = np.array([slopes.get(edge, 0.0) for edge in self.weights])
        value = float(onward[place[effect]])
        se = float(np.sqrt(gradient @ self.covariance @ gradient))
        return Effect(cause, effect, value, se, value - Z_95 * se, value + Z_95 * se)

    def picture(self) -> "Picture":
        """Return a picture with the weights on the edges. An edge without one is dashed."""
        from symid.api.drawing import draw

        return draw(self.graph, edge_labels=self.weights, dashed=self._unknown)

    @property
    def _unknown(self) -> list[Edge]:
        return [edge for edge in self.graph.directed if edge not in self.weights]

    def _blocks(self) -> Iterator[str | Table]:
        yield self.columns
        if self._unknown:
            yield f"No formula for: {'; '.join(map(edge_text, self._unknown))}"
        if self.left_out:
            yield f"Rows with a missing value, left out: {self.left_out:,}"


def estimated(
    graph: Graph, systems: Sequence[System], data: Data, weights: str | None, kind: str | None
) -> Estimates:
    """Return the solutions of `systems` on the sample covariances."""
    if not systems:
        raise Undecided("No weight has a formula, so there is nothing to estimate.")
    used = {name for s in systems for name in (s.head, *s.columns, *s.known, *dict(s.instruments))}
    columns = [name for name in graph.vertices if name in used]
    sample = read_sample(data, columns, weights, kind)
    check_enough_rows(sample, max(len(s.columns + s.known) for s in systems) + 2)
    check_distinct(sample)
    solution = _Solution(sample, sum(len(system.columns) for system in systems))
    for system in systems:
        solution.add(system)
    edges = [edge for edge in graph.directed if edge in solution.gradients]
    tails, heads = np.array([[solution.place[name] for name in edge] for edge in edges]).T
    units = sample.scales[heads] / sample.scales[tails]
    gradients = units[:, None] * np.array([solution.gradients[edge] for edge in edges])
    covariance = gradients @ solution.equation_covariance() @ gradients.T
    covariance.flags.writeable = False
    values = dict(zip(edges, (units * solution.weights[tails, heads]).tolist(), strict=True))
    return Estimates(graph, MappingProxyType(values), covariance, int(sample.rows), sample.left_out)


class _Solution:
    """Weights so far, each with its gradient by the equations E[instrument * error] = 0."""

    def __init__(self, sample: Sample, equations: int) -> None:
        self.sample, self.equations = sample, equations
        self.place = {name: at for at, name in enumerate(sample.names)}
        self.weights = np.zeros_like(sample.correlation)
        self.gradients: dict[Edge, Array] = {}
        self.instruments: list[Array] = []
        self.errors: list[Array] = []
        self.spare_rows: list[float] = []

    def less(self, name: str, parents: Sequence[str]) -> Array:
        """Return a variable less its parents' contributions, as a combination of all."""
        v, others = self.place[name], [self.place[parent] for parent in parents]
        combination = np.zeros(len(self.place))
        combination[v], combination[others] = 1, -self.weights[others, v]
        return combination

    def add(self, system: System) -> None:
        sample, head, columns = self.sample, system.head, [self.place[q] for q in system.columns]
        check_not_collinear(sample, columns)
        instruments = np.array([self.less(y, removed) for y, removed in system.instruments])
        covariances = instruments @ sample.correlation
        self.check_strength(system, covariances @ instruments.T, covariances[:, columns], columns)
        inverse = np.linalg.inv(covariances[:, columns])
        error = self.less(head, system.known)
        values = inverse @ covariances @ error
        error[columns] = -values

        moves = np.eye(len(columns), self.equations, len(self.errors))
        with_error = sample.correlation @ error
        for at, (y, removed) in enumerate(system.instruments):
            for q in removed:
                moves[at] -= with_error[self.place[q]] * self.gradients[q, y]
            for q in system.known:
                moves[at] -= covariances[at, self.place[q]] * self.gradients[q, head]
        for q, value, gradient in zip(system.columns, values, inverse @ moves, strict=True):
            if q in system.solved:
                self.weights[self.place[q], self.place[head]] = value
                self.gradients[q, head] = gradient
        self.instruments += list(instruments)
        self.errors += [error] * len(columns)
        self.spare_rows += [sample.rows - len(system.columns + system.known) - 1] * len(columns)

    def check_strength(self, system: System, own: Array, across: Array, columns: list[int]) -> None:
        """Refuse instruments that say nothing of the parents, and warn of those that say little."""
        explained = across.T @ np.linalg.pinv(own) @ across
        shares = np.linalg.solve(self.sample.correlation[np.ix_(columns, columns)], explained)
        least = np.linalg.eigvals(shares).real.min()
        which = f"The instruments for {quoted(system.head)} ({listed(dict(system.instruments))})"
        if least < 1e-14:
            raise DataError(
                f"{which} are uncorrelated with {listed(system.columns)} in these data."
            )
        if self.sample.rows * least < WEAK * (1 - least):
            advice = "so its weights may be far off, and their intervals too narrow"
            warnings.warn(f"{which} are weak, {advice}.", SymidWarning, stacklevel=5)

    def equation_covariance(self) -> Array:
        """Return the covariance of the equations' means."""
        x, sampling = self.sample.x, self.sample.sampling
        instruments, errors = np.array(self.instruments), np.array(self.errors)
        total = np.zeros((self.equations, self.equations))
        for at in range(0, x.shape[1], _BLOCK):
            rows = slice(at, at + _BLOCK)
            terms = (instruments @ x[:, rows]) * (errors @ x[:, rows])
            terms *= 1 if sampling is None else sampling[rows]
            total += terms @ terms.T
        spare = np.sqrt(self.spare_rows)
        covariance: Array = total / np.outer(spare, spare) / self.sample.rows
        return covariance

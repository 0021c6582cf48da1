"""Maximum likelihood in a nested Markov model."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from math import log, nan, prod
from textwrap import fill
from typing import Any

import numpy as np
from scipy.special import chdtrc

from symid.api.formula import Formula
from symid.api.graph import Graph, GraphLike
from symid.api.identification import identify
from symid.errors import DataError, OptionError, QueryError, SymidWarning
from symid.graph.admg import districts
from symid.names import listed, unused
from symid.nested import limits
from symid.nested.blocks import Block, Conditional, Kernel, check_size, log_likelihood, split
from symid.nested.estimates import joint_margin, parameter_columns, query_columns
from symid.nested.heads import Intrinsic
from symid.nested.margins import UNKNOWN_WEIGHTS, Margins
from symid.nested.moebius import check_district
from symid.nested.structure import by_district, plain_graph
from symid.numeric.inference import as_column
from symid.progress import tracked
from symid.rendering.grid import number_text
from symid.tables.counts import count
from symid.tables.frames import Data, frame_like
from symid.tables.tally import Array, Counts, Statistic

_FEW = 5  # Cochran's rule: at most a fifth of the cells should expect fewer rows than this


@dataclass(frozen=True, repr=False, eq=False)
class Fit:
    """The distribution of greatest likelihood in a graph's model, and how well it fits.

    The `deviance` is twice the log-likelihood lost against the saturated model.
    """

    graph: Graph
    loglik: float
    deviance: float
    dimension: int
    df: int
    _margins: Margins
    _districts: Sequence[tuple[Sequence[Intrinsic], Sequence[Block]]]
    _data: Data

    @property
    def rows(self) -> float:
        """The number of rows that were used."""
        return self._margins.counts.rows

    @property
    def left_out(self) -> float:
        """The number of rows with a missing value."""
        return self._margins.counts.left_out

    @property
    def bic(self) -> float:
        """`-2 loglik + dimension * log(n)`. Sampling weights are scaled to the effective n."""
        scale = self._margins.mean_weight
        return -2 * self.loglik / scale + self.dimension * log(self._margins.total / scale)

    @property
    def p_value(self) -> float:
        """The chi-square test of the deviance. It warns where `caveat` says that it may mislead."""
        if self.caveat:
            warnings.warn(self.caveat, SymidWarning, stacklevel=2)
        return self._p_value()

    @cached_property
    def caveat(self) -> str | None:
        """Why the chi-square theory does not apply, or None if it does."""
        return self._caveat()

    @property
    def levels(self) -> Mapping[str, Sequence[Any]]:
        """Each variable's values, in the order of `probabilities`."""
        return {name: tuple(self._margins.counts.levels[name]) for name in self.graph.vertices}

    @property
    def probabilities(self) -> Array:
        """The fitted distribution, with an axis for each of `graph.vertices`."""
        return joint_margin(self._margins, self._blocks, self._axes)

    def distribution(self) -> Any:
        """Return a data frame of every cell, with its observed and fitted counts."""
        fitted = self.probabilities
        places = np.indices(fitted.shape).reshape(fitted.ndim, -1)
        columns = {
            name: as_column(self.levels[name])[place]
            for name, place in zip(self.graph.vertices, places, strict=True)
        }
        for title, values in (
            ("observed", self._margins.table(self._axes)),
            ("fitted", fitted.ravel() * self._margins.total),
            ("probability", fitted.ravel()),
        ):
            columns[unused(title, columns)] = values
        return frame_like(self._data, columns)

    def parameters(self) -> Any:
        """Return a data frame of the Moebius parameters, with standard errors.

        One that the data leave open, such as a probability in an empty stratum, is missing.
        """
        return frame_like(
            self._data, parameter_columns(self.graph.admg, self._margins, self._districts)
        )

    def evaluate(self, query: str | Formula | None, *, level: float = 0.95) -> Any:
        """Return an identified query under the fit, in the data frame of `Formula.evaluate`.

        >>> data = {"X": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "n": [30, 10, 20, 40]}
        >>> fit("X; Y", data, weights="n").evaluate("p(Y=1 | do(X=1))")["estimate"].item()
        0.5
        """
        formula = query if isinstance(query, Formula) else identify(query, self.graph)
        if formula.given:
            raise QueryError("A fit is of one observed distribution. This formula needs others.")
        if missing := [name for name in formula.variables if name not in self.levels]:
            raise QueryError(f"The formula uses {listed(missing)}, which the fit does not hold.")
        return frame_like(
            self._data, query_columns(formula.plan, self._margins, self._blocks, level)
        )

    def bootstrap(self, draws: int = 999, *, seed: int = 0) -> float:
        """Return the p-value of the deviance among those of tables drawn from the fit."""
        if self._margins.counts.weight_type != "frequency":
            raise DataError("The bootstrap draws rows, so the weights must be frequencies.")
        if draws < 1 or seed < 0:
            raise OptionError("The bootstrap needs at least one draw, and a seed of 0 or more.")
        fitted, rng = self.probabilities, np.random.default_rng(seed)
        sets, as_large = [sets for sets, _ in self._districts], 1
        for _ in tracked(range(draws), "Drawing tables", draws):
            drawn = rng.multinomial(max(1, round(self.rows)), fitted.ravel() / fitted.sum())
            cells = np.flatnonzero(drawn)
            codes = dict(
                zip(self.graph.vertices, np.unravel_index(cells, fitted.shape), strict=True)
            )
            sums: dict[Statistic, Array] = {(1, ()): 1.0 * drawn[cells]}
            counts = Counts(self._margins.counts.levels, codes, sums, {}, self.rows, 0, "frequency")
            as_large += fit_counts(self.graph, sets, counts).deviance >= self.deviance - 1e-5
        return as_large / (draws + 1)

    def summary(self) -> dict[str, Any]:
        """Return the graph's text, the numbers that describe the fit, and the caveat."""
        numbers = "rows", "left_out", "loglik", "dimension", "deviance", "df", "bic"
        return (
            {"graph": str(self.graph)}
            | {name: getattr(self, name) for name in numbers}
            | {"p_value": self._p_value(), "caveat": self.caveat}
        )

    def __repr__(self) -> str:
        rows = f"{self.rows:,.0f}" + (f" ({self.left_out:,.0f} left out)" if self.left_out else "")
        lines = {
            "graph": str(self.graph),
            "rows": rows,
            "log-likelihood": f"{self.loglik:.3f}",
            "parameters": str(self.dimension),
            "deviance": f"{self.deviance:.3f} on {self.df} df",
            "p-value": number_text(self._p_value()),
            "BIC": f"{self.bic:.2f}",
        }
        summary = [f"{title:<16}{text}" for title, text in lines.items()]
        return "\n".join(summary + ([fill(self.caveat, 96)] if self.caveat else []))

    def _repr_html_(self) -> str:
        return f"{self.graph._repr_svg_() or ''}<pre>{escape(repr(self))}</pre>"

    @property
    def _blocks(self) -> list[Block]:
        return [block for _, blocks in self._districts for block in blocks]

    @property
    def _axes(self) -> list[int]:
        return [self.graph.admg.number[name] for name in self.graph.vertices]

    def _leverage(self) -> Array:
        """Return the share of the model's dimension that each occurring cell accounts for."""
        margins = self._margins
        parts = (block.leverage()[margins.places(block.axes)] for block in self._blocks)
        return np.asarray(margins.weights * sum(parts))

    def _caveat(self, within: "Fit | None" = None) -> str | None:
        """Return the caveat of the test against the saturated model, or `within` a larger one."""
        margins = self._margins
        if margins.counts.weight_type is None:
            return f"There is no p-value. {UNKNOWN_WEIGHTS}"
        is_small = 0 < self.df < limits.CELLS - self.dimension
        can_draw = is_small and not within and margins.counts.weight_type == "frequency"
        remedy = " The bootstrap simulates the test instead." if can_draw else ""
        if any(block.zero.any() for block in self._blocks + (within._blocks if within else [])):
            return (
                "Some fitted probabilities are zero. On that boundary of the model the chi-square "
                f"theory does not apply, and standard errors are too small.{remedy}"
            )
        rows = margins.total / margins.mean_weight
        for axes in [block.axes for block in within._blocks] if within else [self._axes]:
            if self.df and (
                prod(margins.shape(axes)) > min(rows, limits.CELLS)
                or np.mean(rows * joint_margin(margins, self._blocks, axes) < _FEW) > 0.2
            ):
                return (
                    f"The table is sparse: many of its cells expect fewer than {_FEW} rows, "
                    f"so the chi-square theory does not apply.{remedy}"
                )
        return None

    def _p_value(self, within: "Fit | None" = None) -> float:
        """Return the p-value against the saturated model, or `within` a larger one."""
        margins, design_effect = self._margins, 1.0
        if margins.counts.weight_type is None:
            return nan
        deviance, df = self.deviance, self.df
        if within:
            deviance, df = deviance - within.deviance, df - within.df
        if not df:
            return 1.0
        if margins.counts.weight_type == "sampling":
            # Rao and Scott's correction: the cells' design effects, by their share of the df.
            larger = within._leverage() if within else 1 - margins.weights / margins.total
            shares = np.maximum(larger - self._leverage(), 1e-12)
            design_effect = float(np.average(margins.squares / margins.weights, weights=shares))
        return float(chdtrc(float(min(df, 10**300)), max(deviance, 0) / design_effect))


def fit(
    graph: GraphLike,
    data: Data,
    weights: str | None = None,
    *,
    weight_type: str | None = None,
    categorical: Collection[str] = (),
) -> Fit:
    """Return the maximum-likelihood fit of a graph's nested model to discrete data.

    >>> data = {"X": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "n": [30, 10, 20, 40]}
    >>> result = fit("X; Y", data, weights="n")
    >>> round(result.deviance, 2), result.df
    (17.26, 1)
    """
    graph = plain_graph(graph)
    sets = fitted_sets(graph)
    counts = count(data, graph.vertices, (), weights, weight_type, categorical)
    return fit_counts(graph, sets, counts, data)


def fitted_sets(graph: Graph) -> list[list[Intrinsic]]:
    """Return the intrinsic sets by district, unless a district is too large to fit."""
    check_district(max(part.bit_count() for part in districts(graph.admg)))
    return by_district(graph.admg)


def fit_counts(
    graph: Graph, sets: Sequence[Sequence[Intrinsic]], counts: Counts, data: Data = None
) -> Fit:
    """Return the fit of a graph with these intrinsic sets to a table that is counted already."""
    margins = Margins(counts, graph.admg.names)
    sizes = margins.sizes
    plans = [list(split(district, sizes)) for district in sets]
    for district, plan in zip(sets, plans, strict=True):
        check_size(district[0], plan, sizes)
    blocks = [
        [
            Kernel.fitted(margins, p) if isinstance(p, list) else Conditional(margins, *p)
            for p in plan
        ]
        for plan in plans
    ]
    loglik = sum(log_likelihood(block) for district in blocks for block in district)
    dimension = sum(map(sizes.parameters, sets))
    df = prod(sizes.levels) - 1 - dimension
    saturated = float(margins.weights @ np.log(margins.weights / margins.total))
    deviance = max(2 * (saturated - loglik), 0.0) if df else 0.0
    fitted = list(zip(sets, blocks, strict=True))
    return Fit(graph, loglik, deviance, dimension, df, margins, fitted, data)

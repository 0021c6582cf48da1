"""The likelihood-ratio test of a subgraph within its graph."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from textwrap import fill
from typing import Any

from symid.api.graph import GraphLike
from symid.errors import GraphError, SymidWarning
from symid.names import listed, quoted
from symid.nested.fitting import Fit, fit_counts, fitted_sets
from symid.nested.structure import plain_graph
from symid.rendering.grid import grid_text, number_text
from symid.tables.counts import count
from symid.tables.frames import Data


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """The test of the `smaller` fit, on the assumption that the `larger` model holds."""

    smaller: Fit
    larger: Fit

    @property
    def statistic(self) -> float:
        """Twice the log-likelihood that the subgraph loses."""
        return max(self.smaller.deviance - self.larger.deviance, 0.0)

    @property
    def df(self) -> int:
        """The number of parameters that the subgraph lacks."""
        return self.smaller.df - self.larger.df

    @property
    def p_value(self) -> float:
        """The chi-square test of the statistic. It warns where there is a `caveat`."""
        if self.caveat:
            warnings.warn(self.caveat, SymidWarning, stacklevel=2)
        return self.smaller._p_value(self.larger)

    @property
    def caveat(self) -> str | None:
        """Why the chi-square theory does not apply, or None if it does."""
        return self.smaller._caveat(self.larger)

    def summary(self) -> dict[str, Any]:
        """Return the test's numbers and caveat, with the summaries of both fits."""
        return {
            "statistic": self.statistic,
            "df": self.df,
            "p_value": self.smaller._p_value(self.larger),
            "caveat": self.caveat,
            "smaller": self.smaller.summary(),
            "larger": self.larger.summary(),
        }

    def __repr__(self) -> str:
        fits = self.smaller, self.larger
        columns: dict[str, list[Any]] = {
            "graph": [str(fit.graph) for fit in fits],
            "deviance": [round(fit.deviance, 3) for fit in fits],
            "df": [fit.df for fit in fits],
            "BIC": [f"{fit.bic:.2f}" for fit in fits],
        }
        p_value = number_text(self.smaller._p_value(self.larger))
        test = f"Likelihood ratio {self.statistic:.3f} on {self.df} df, p-value {p_value}"
        return "\n".join(filter(None, [grid_text(columns), test, fill(self.caveat or "", 96)]))


def compare(
    subgraph: GraphLike,
    graph: GraphLike,
    data: Data,
    weights: str | None = None,
    *,
    weight_type: str | None = None,
    categorical: Collection[str] = (),
) -> Comparison:
    """Return the test of whether the data need the edges of `graph` that `subgraph` lacks.

    >>> data = {"X": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "n": [30, 10, 20, 40]}
    >>> round(compare("X; Y", "X -> Y", data, weights="n").statistic, 2)
    17.26
    """
    smaller, larger = plain_graph(subgraph), plain_graph(graph)
    if extra := [name for name in smaller.vertices if name not in larger.vertices]:
        raise GraphError(f"The subgraph has {listed(extra)}, which the graph does not observe.")
    smaller = smaller.replace(names=larger.vertices + smaller.names)
    if hidden := [name for name in larger.vertices if name in smaller.latent]:
        raise GraphError(f"The graph observes {listed(hidden)}, so the subgraph must too.")
    inner, outer = smaller.admg, larger.admg
    for arrow, own, allowed in (
        ("->", inner.children, outer.children),
        ("<->", inner.siblings, outer.siblings),
    ):
        for a, b in inner.pairs(own):
            if not allowed[outer.number[a]] >> outer.number[b] & 1:
                raise GraphError(
                    f"The subgraph has {quoted(a)} {arrow} {quoted(b)}, which the graph lacks.\n"
                    "Give the smaller graph first. Compare graphs that are not nested by BIC."
                )
    sets = [fitted_sets(each) for each in (smaller, larger)]
    counts = count(data, larger.vertices, (), weights, weight_type, categorical)
    return Comparison(
        fit_counts(smaller, sets[0], counts, data), fit_counts(larger, sets[1], counts, data)
    )

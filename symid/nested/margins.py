"""The counts of a graph's variables, and their margins by vertex."""

from collections.abc import Sequence
from math import prod

import numpy as np

from symid.graph.bitsets import Bits, members
from symid.limits import check_limit
from symid.nested import limits
from symid.nested.heads import Sizes
from symid.tables.tally import Array, Counts, combine

UNKNOWN_WEIGHTS = (
    "The weights are fractional, so they may be counts or survey weights. "
    "Say which, with weight_type 'frequency' or 'sampling'."
)


def check_cells(cells: int, what: str = "one table") -> None:
    """Refuse a table that is too large to hold in full."""
    check_limit(cells, limits.CELLS, f"cells in {what}", "Merge levels, or use fewer variables.")


class Margins:
    """The cells that occur, with `weights`, and the sums of the rows' squared weights, `squares`.

    Vertex `v` is the variable `names[v]`. One that was not counted has a single level.
    """

    def __init__(self, counts: Counts, names: Sequence[str]) -> None:
        self.counts, self.names = counts, names
        self.sizes = Sizes([len(counts.levels.get(name, [None])) for name in names])
        occurs = counts.weights > 0
        self.codes = {name: codes[occurs] for name, codes in counts.codes.items()}
        self.weights = counts.weights[occurs]
        self.squares = counts.sums.get((2, ()), counts.weights)[occurs]
        self.total = float(self.weights.sum())
        # Sampling weights are worth fewer rows than they add up to (Kish's effective size).
        self.mean_weight = float(self.squares.sum()) / self.total

    def shape(self, axes: Sequence[int]) -> tuple[int, ...]:
        """Return the shape of the table on some vertices."""
        return tuple([self.sizes.levels[v] for v in axes])

    def places(self, axes: Sequence[int]) -> Array:
        """Return where each cell that occurs lies in the flat table on some vertices."""
        check_cells(prod(shape := self.shape(axes)))
        return np.asarray(np.ravel_multi_index([self.codes[self.names[v]] for v in axes], shape))

    def table(self, axes: Sequence[int], values: Array | None = None) -> Array:
        """Return the flat table of the weights, or of other `values` of the cells."""
        values = self.weights if values is None else values
        return np.bincount(self.places(axes), values, prod(self.shape(axes)))

    def groups(self, vertices: Bits) -> Array:
        """Return a small number for each cell, shared by those that agree on `vertices`."""
        axes = members(vertices)
        codes = [self.codes[self.names[v]] for v in axes]
        return combine(codes, self.shape(axes), len(self.weights))[0]

    def saturated(self, vertices: Bits) -> float:
        """Return the log-likelihood of the observed proportions of some vertices."""
        groups = self.groups(vertices)
        return float(self.weights @ np.log(np.bincount(groups, self.weights)[groups] / self.total))

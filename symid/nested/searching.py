"""Greedy search for the graph with the least BIC (after Evans and Richardson 2010)."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from html import escape
from math import inf

from symid.api.graph import Graph
from symid.errors import DataError, OptionError
from symid.graph.bitsets import Bits, closure
from symid.limits import check_limit
from symid.nested import limits
from symid.nested.fitting import Fit, fit_counts, fitted_sets
from symid.nested.margins import UNKNOWN_WEIGHTS, Margins
from symid.nested.moves import Edges, Moves, Tiers
from symid.nested.scoring import Scorer, Shape
from symid.progress import tracked
from symid.tables.counts import count
from symid.tables.frames import Data, check_weights_column, open_table

_TIE = 1e-4  # in BIC: well above the error of a fit, and far below any evidence
_SHOWN = 10
_SMALL = 256  # cells
_PLATEAU = 20  # tied graphs from which a way down is sought


@dataclass(frozen=True, repr=False, eq=False)
class Search:
    """The `fit` of the best graph found, and the other graphs that have the same BIC.

    `ties` are those that steps between tied graphs reach, simplest first. If `more_ties`, the
    list was cut short.
    """

    fit: Fit
    ties: tuple[Graph, ...]
    more_ties: bool

    @property
    def graph(self) -> Graph:
        """The best graph: of those that tie, one with the fewest edges."""
        return self.fit.graph

    @property
    def bic(self) -> float:
        """The best graph's BIC."""
        return self.fit.bic

    def __repr__(self) -> str:
        return f"{self.fit!r}\n\n{self._ties_text()}"

    def _repr_html_(self) -> str:
        return f"{self.fit._repr_html_()}<pre>{escape(self._ties_text())}</pre>"

    def _ties_text(self) -> str:
        if not self.ties:
            return "No graph one step away ties with it."
        number = f"{'At least ' * self.more_ties}{len(self.ties)}"
        title = f"{number} other graphs tie" if len(self.ties) > 1 else f"{number} other graph ties"
        lines = [f"{title} with it, so the data cannot tell them apart:"]
        lines += [f"  {graph}" for graph in self.ties[:_SHOWN]]
        return "\n".join(lines + ["  ..."] * (len(self.ties) > _SHOWN))


def search(
    data: Data,
    weights: str | None = None,
    *,
    weight_type: str | None = None,
    categorical: Collection[str] = (),
    columns: Sequence[str] | None = None,
    require: Edges = None,
    forbid: Edges = None,
    tiers: Tiers = (),
    restarts: int = 30,
    most_ties: int = 20,
    seed: int = 0,
) -> Search:
    """Return the graph of least BIC that adding, removing and replacing edges finds.

    `require` and `forbid` are edges, as graph text. `tiers` lists groups of variables in
    order of time: no arrow points to an earlier group. By default, all `columns` are used.

    >>> data = {"X": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "n": [30, 10, 20, 40]}
    >>> result = search(data, weights="n", tiers=["X", "Y"])
    >>> result.graph, result.ties
    (Graph('X -> Y'), (Graph('X <-> Y'), Graph('X -> Y; X <-> Y')))
    """
    if restarts < 0 or most_ties < 0:
        raise OptionError("The numbers of restarts and of ties cannot be negative.")
    check_weights_column(weights)
    if columns is None:
        columns = [name for name in _header(data) if name != weights]
    names = list(dict.fromkeys([columns] if isinstance(columns, str) else columns))
    if not names:
        raise DataError("There is no variable to search over.")
    check_limit(len(names), limits.SEARCHED_VARIABLES, "variables", "Choose some with `columns`.")
    moves = Moves(names, require, forbid, tiers)
    simplest = moves.graph(moves.start)
    sets = fitted_sets(simplest)
    counts = count(data, names, (), weights, weight_type, categorical)
    if counts.weight_type is None:
        raise DataError(f"BIC needs the number of rows. {UNKNOWN_WEIGHTS}")
    fit_counts(simplest, sets, counts)  # If even this graph is past a limit, that says which.

    climber, rng = _Climber(moves, Scorer(Margins(counts, names))), random.Random(seed)
    most = max(most_ties, _PLATEAU) + 2
    tied = climber.settle(moves.start, most)
    for _ in tracked(range(restarts), "Searching", restarts):
        start = rng.choice(tied)
        for _ in range(rng.randint(2, 2 + len(names))):
            moved, _ = rng.choice(list(moves.around(start)) or [(start, 0)])
            # Random edges can join districts into one that is slow to fit and sure to be undone.
            if climber.effort(moved) <= max(_SMALL, climber.effort(start)):
                start = moved
        if climber.bic(end := climber.climb(start)) < climber.bic(tied[0]) - _TIE:
            tied = climber.settle(end, most)
    graph, *ties = map(moves.graph, sorted(tied, key=_complexity))
    fit = fit_counts(graph, fitted_sets(graph), counts, data)
    return Search(fit, tuple(ties[:most_ties]), len(ties) > most_ties)


class _Climber:
    def __init__(self, moves: Moves, scorer: Scorer) -> None:
        self.moves, self.scorer = moves, scorer
        self.nearby: dict[Shape, list[tuple[float, Shape]]] = {}

    def bic(self, shape: Shape) -> float:
        return self.scorer.bic(self.scorer.score(shape))

    def effort(self, shape: Shape) -> float:
        """Return the cells of the largest table that needs an iterative fit."""
        known, kernels = self.scorer.score(shape)
        cells = self.scorer.margins.sizes.cells
        return inf if known == inf else max((cells[k[0].family] for k in kernels), default=0)

    def best_moves(self, shape: Shape) -> list[tuple[float, Shape]]:
        """Return the best neighbours, with their BIC, if they are no worse than `shape`."""
        if shape not in self.nearby:
            scorer, least, found = self.scorer, self.bic(shape), []
            # A move changes the districts of its pair alone. The rest keep their score.
            rest: dict[Bits, float] = {}
            options = []
            for other, pair in self.moves.around(shape):
                changed = closure(shape.siblings, pair, -1)
                if changed not in rest:
                    rest[changed] = least - scorer.bic(scorer.score(shape, changed))
                score = scorer.score(other, changed)
                if (floor := rest[changed] + scorer.floor(score)) <= least + _TIE:
                    options.append((floor, other, rest[changed], score))
            for floor, other, unchanged, score in sorted(options):
                if floor > least + _TIE:
                    break
                found.append((unchanged + scorer.bic(score), other))
                least = min(least, found[-1][0])
            self.nearby[shape] = [move for move in found if move[0] <= least + _TIE]
            self.nearby[shape].sort(key=lambda move: _complexity(move[1]))
        return self.nearby[shape]

    def climb(self, shape: Shape) -> Shape:
        """Return the graph at which no move lowers the BIC."""
        while (moves := self.best_moves(shape)) and moves[0][0] < self.bic(shape) - _TIE:
            shape = moves[0][1]
        return shape

    def settle(self, shape: Shape, most: int) -> list[Shape]:
        """Return about `most` tied graphs, from none of which a move lowers the BIC."""
        while True:
            shape = self.climb(shape)
            tied = self.plateau(shape, most)
            if tied[0] == shape:
                return tied
            shape = tied[0]

    def plateau(self, shape: Shape, most: int) -> list[Shape]:
        """Return `shape` and graphs that tie with it; or a better graph alone, if one is met."""
        level, found, pending = self.bic(shape), {shape: None}, [shape]
        while pending and len(found) < most:
            current = min(pending, key=_complexity)
            pending.remove(current)
            for bic, other in self.best_moves(current):
                if bic < level - _TIE:
                    return [other]
                if other not in found and bic <= level + _TIE:
                    found[other] = None
                    pending.append(other)
        return list(found)


def _complexity(shape: Shape) -> tuple[int, int, Shape]:
    """Return a key that puts few edges first, and then few bidirected ones."""
    directed, ends = (sum(map(int.bit_count, edges)) for edges in shape)
    return directed + ends // 2, ends, shape


def _header(data: Data) -> list[str]:
    table = open_table(data)
    return list(table if isinstance(table, dict) else table.collect_schema().names())

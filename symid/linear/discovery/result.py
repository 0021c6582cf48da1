"""A learned graph, by name and in the units of the data."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations, count, islice
from math import comb
from typing import TYPE_CHECKING

import numpy as np

from symid.api.graph import Graph
from symid.graph.mixed import Edge
from symid.linear.discovery.bootstrap import edge_frequencies
from symid.linear.discovery.problem import FitTest, Learned, Learner, Problem
from symid.linear.display import Table, Tabulated, edge_text, interval_columns, plain_text
from symid.names import listed
from symid.tables.tally import Array

if TYPE_CHECKING:
    from symid.api.drawing import Picture
    from symid.linear.equivalence import Parametrisation

_LISTED = 7  # equivalent graphs that are printed
_SPELLED_OUT = 20  # the most edges with which they are printed in full


@dataclass(frozen=True, eq=False, repr=False)
class Discovery(Tabulated):
    """A graph learned from data. `weights[u, v]` and `se[u, v]` are of u -> v, in column order.

    `hidden` has the children of each hidden cause. `gaussian` names the vertices whose errors look
    Gaussian, and `doubtful` the edges whose directions that leaves in doubt.
    """

    model: str
    method: str
    graph: Graph
    weights: Array
    se: Array
    fit: FitTest
    hidden: tuple[tuple[str, ...], ...]
    gaussian: tuple[str, ...]
    doubtful: tuple[Edge, ...]
    rows: int
    left_out: int
    alpha: float
    seed: int
    _frequencies: Callable[[int, int], dict[tuple[str, str, str], float]]

    @property
    def edges(self) -> dict[Edge, float]:
        """The weight of each directed edge between columns, by their names."""
        names = self.graph.vertices
        return {(names[u], names[v]): float(self.weights[u, v]) for u, v in np.argwhere(self.se)}

    @property
    def columns(self) -> Table:
        """The directed edges, with weights, standard errors and 95% intervals given the graph."""
        edges, found = self.edges, self.se > 0
        columns = interval_columns(list(edges), "weight", self.weights[found], self.se[found])
        if self.doubtful:
            columns["direction"] = ["in doubt" if edge in self.doubtful else "" for edge in edges]
        return Table(columns)

    def equivalent(self) -> Iterator["Parametrisation"]:
        """Yield each other graph and weights with the same distribution: some cycles reversed."""
        if self.model == "cyclic":
            from symid.linear.equivalence import parametrisations  # networkx is slow to import

            yield from islice(parametrisations(self.graph, self.edges), 1, None)

    def bootstrap(self, resamples: int = 100, *, seed: int | None = None) -> Table:
        """Return how often each edge is found in resamples of the rows, the commonest first."""
        shares = self._frequencies(resamples, self.seed if seed is None else seed)
        place = {name: v for v, name in enumerate(self.graph.vertices)}
        ours = [(a, "->", b) for a, b in self.edges]
        ours += [(a, "<->", b) for group in self.hidden for a, b in combinations(group, 2)]
        frequencies = dict.fromkeys(ours, 0.0)
        for (a, arrow, b), share in shares.items():
            turned = arrow == "<->" and place[a] > place[b]
            frequencies[(b, arrow, a) if turned else (a, arrow, b)] = share
        edges = sorted(frequencies, key=lambda e: (-frequencies[e], place[e[0]], place[e[2]], e[1]))
        columns = {name: [e[at] for e in edges] for at, name in enumerate(("from", "edge", "to"))}
        shares_found: dict[str, list[float]] = {
            "frequency": [frequencies[e] for e in edges],
            "found": [e in ours for e in edges],
        }
        return Table({**columns, **shares_found})

    def picture(self) -> "Picture":
        """Return a picture with the weights on the edges, and doubtful directions dashed."""
        from symid.api.drawing import draw

        return draw(self.graph, edge_labels=self.edges, dashed=self.doubtful)

    @property
    def cautions(self) -> tuple[str, ...]:
        """What speaks against the graph, in words."""
        found = []
        if self.fit.p_value < self.alpha:
            found.append(
                f"The data reject this graph (p = {self.fit.p_value:.2g}). The model may be wrong: "
                "look for curved effects, dependent rows, hidden causes or cycles."
            )
        joined = {pair for group in self.hidden for pair in combinations(group, 2)}
        if len(self.weights) > 3 and 2 * len(joined) > comb(len(self.weights), 2):
            found.append(
                "Most pairs of errors stay dependent. Hidden causes can do that, but so can "
                "curved effects, dependent rows, cycles, or an edge that is also confounded."
            )
        if len(self.gaussian) > 1:
            marked = ", ".join(map(edge_text, self.doubtful[:12])) + ", ..." * (
                len(self.doubtful) > 12
            )
            doubt = f"these directions are in doubt: {marked}" if marked else ""
            found.append(
                f"The errors of {listed(self.gaussian)} look Gaussian, so "
                f"{doubt or 'no direction between them could be learned'}."
            )
        return tuple(found)

    def _blocks(self) -> Iterator[str | Table]:
        dropped = f"; {self.left_out:,} with a missing value left out" * bool(self.left_out)
        yield f"Model: {self.model}, by the {self.method} method, on {self.rows:,} rows{dropped}"
        yield f"Graph: {plain_text(self.graph)}"
        if self.se.any():
            yield self.columns
        yield from (f"A hidden cause joins {listed(group)}." for group in self.hidden)
        yield f"Test of fit: {self.fit}"
        yield from self.cautions
        if others := list(islice(self.equivalent(), _LISTED + 1)):
            yield "These graphs give the same distribution:"
            for other in others[:_LISTED]:
                edges = f": {plain_text(other.graph)}" * (len(other.weights) <= _SPELLED_OUT)
                yield f"  {other.heading}{edges}"
            yield from ["  ... and more: see equivalent()."] * (len(others) > _LISTED)

    def _repr_html_(self) -> str:
        small = len(self.graph.names) <= 30 and len(self.graph.directed) <= 60
        return (self.picture().svg() if small else "") + super()._repr_html_()


def described(
    model: str,
    method: str,
    columns: tuple[str, ...],
    problem: Problem,
    learner: Learner,
    learned: Learned,
    gaussian: Array,
    seed: int,
) -> Discovery:
    """Return what was learned, with the variables back in the order of `columns`."""
    sample = problem.sample
    number = {name: v for v, name in enumerate(sample.names)}
    order = [number[name] for name in columns]
    weights, se = (sample.in_units(m)[np.ix_(order, order)] for m in (learned.weights, learned.se))
    weights.flags.writeable = se.flags.writeable = False
    directed = [(columns[u], columns[v]) for u, v in np.argwhere(se)]
    groups = sorted(sorted(map(order.index, group)) for group in learned.shared)
    hidden = tuple(tuple(columns[v] for v in group) for group in groups)
    fresh = (name for at in count(1) if (name := f"H{at}") not in number)
    latent = {next(fresh): group for group in hidden if len(group) > 2}
    graph = Graph.from_edges(
        directed + [(cause, child) for cause, group in latent.items() for child in group],
        [(group[0], group[1]) for group in hidden if len(group) == 2],
        names=columns,
        latent=latent,
    )
    unsure = [name for name in columns if gaussian[number[name]]]
    # Gaussian errors can be mixed freely. With cycles, that moves every edge into their vertices.
    tails = gaussian | (model == "cyclic" and len(unsure) > 1)
    in_doubt = np.outer(tails, gaussian) & ~problem.required
    doubtful = [(a, b) for a, b in directed if in_doubt[number[a], number[b]]]
    return Discovery(
        model=model,
        method=method,
        graph=graph,
        weights=weights,
        se=se,
        fit=learned.fit,
        hidden=hidden,
        gaussian=tuple(unsure),
        doubtful=tuple(doubtful),
        rows=int(sample.rows),
        left_out=sample.left_out,
        alpha=problem.alpha,
        seed=seed,
        _frequencies=partial(edge_frequencies, problem, learner),
    )

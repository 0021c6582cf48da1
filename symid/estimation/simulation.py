"""`simulate`: data from a model of a graph, with the true value of any query."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from symid.api.graph import Graph, GraphLike, as_graph
from symid.errors import DataError, OptionError
from symid.estimation.mechanisms import Equation, Model, random_model
from symid.estimation.settings import check_whole, vertices_named
from symid.identification.problem import read_query
from symid.limits import check_limit
from symid.names import listed
from symid.progress import tracked
from symid.tables.tally import Array

if TYPE_CHECKING:
    from symid.estimation.truth import Truth

MOST_ENTRIES = 500_000_000  # rows times vertices
MOST_LEVELS = 100
RAREST_SELECTION = 0.001


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Mapping[str, Array]):
    """The observed columns by name, so that it goes wherever data goes; and the model behind."""

    graph: Graph
    model: Model
    seed: int
    _columns: Mapping[str, Array]

    @property
    def table(self) -> Any:
        """The data as a polars frame."""
        import polars as pl

        return pl.DataFrame(dict(self))

    def truth(self, query: str | None = None, *, draws: int = 1_000_000) -> "Truth":
        """Return a query's value in the model, whether or not the data could identify it.

        It is exact in a small random discrete model, and otherwise the mean of `draws` units.
        """
        from symid.estimation.truth import true_value

        check_whole("draws", draws, 2)
        check_limit(draws, MOST_ENTRIES // 10, "draws")
        return true_value(self.model, read_query(query, self.graph), draws, self.seed)

    def __getitem__(self, name: str) -> Array:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        rows = len(next(iter(self.values())))
        return f"<{rows:,} simulated rows of {listed(self)}, with seed {self.seed}>"

    def _repr_html_(self) -> str:
        from html import escape

        from symid.rendering.grid import grid_html

        return f"<p>{escape(repr(self))}</p>{grid_html({k: v[:5] for k, v in self.items()})}"


def simulate(
    graph: GraphLike,
    rows: int,
    *,
    seed: int = 0,
    levels: int | Mapping[str, int] = 2,
    continuous: Collection[str] = (),
    model: Mapping[str, Equation] | None = None,
    model_seed: int | None = None,
) -> Simulation:
    """Return rows drawn from a model of `graph`, whose `truth(query)` is the value to aim at.

    Vertices have `levels` values, from 0, unless they are `continuous`. `model` gives equations
    for any of them, as `lambda parents, rng, rows: ...`; the others are drawn from `model_seed`,
    or else from `seed`. Latent vertices are left out, and selected ones are 1 in every row.

    >>> data = simulate("X -> M -> Y; X <-> Y", 1000, seed=1)
    >>> data
    <1,000 simulated rows of X, M and Y, with seed 1>
    >>> data.truth("p(Y=1 | do(X=1))").error
    0.0
    """
    graph, given = as_graph(graph), model or {}
    model_seed = seed if model_seed is None else model_seed
    for name, number, least in (
        ("rows", rows, 1),
        ("seed", seed, 0),
        ("model_seed", model_seed, 0),
    ):
        check_whole(name, number, least)
    sizes = levels if isinstance(levels, Mapping) else dict.fromkeys(graph.names, levels)
    for name in vertices_named("levels", sizes, graph.names):
        check_whole("levels", sizes[name], 2)
        check_limit(sizes[name], MOST_LEVELS, "levels")
    if not isinstance(given, Mapping) or not all(map(callable, given.values())):
        raise OptionError(
            "model maps vertices to functions: {'Y': lambda parents, rng, rows: ...}."
        )
    vertices_named("model", given, graph.names)
    continuous = vertices_named("continuous", continuous, graph.names)
    entries = rows * (len(graph.names) + len(graph.bidirected))
    check_limit(entries, MOST_ENTRIES, "rows times vertices", "Draw parts, with one model_seed.")
    equations = random_model(graph, sizes, continuous, given, model_seed)
    return Simulation(graph, equations, seed, _drawn(graph, equations, rows, seed))


def _drawn(graph: Graph, model: Model, rows: int, seed: int) -> dict[str, Array]:
    """Return the observed columns of the first `rows` units that are selected."""
    names = [name for name in graph.vertices if name not in graph.selected]
    if not names:
        raise DataError("The graph has no observed vertex to draw.")
    size = max(rows, 10_000) if graph.selected else rows
    batches, kept = [], 0
    for number in count(1):
        values: dict[str, Array] = {}
        for name in tracked(model.equations, "Drawing", len(model.equations)):
            values[name] = model.draw(name, values, size, seed, number)
        if not graph.selected:
            return {name: values[name] for name in names}
        chosen = np.all([values[name] == 1 for name in graph.selected], 0)
        if chosen.mean() < RAREST_SELECTION:
            raise DataError(f"Hardly any row has the value 1 for {listed(graph.selected)}.")
        batches.append([values[name][chosen] for name in names])
        if (kept := kept + chosen.sum()) >= rows:
            break
    return {
        name: np.concatenate(parts)[:rows] for name, *parts in zip(names, *batches, strict=True)
    }

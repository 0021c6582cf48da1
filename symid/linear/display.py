"""How results show themselves: as lines and tables, in text or in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import Any

from symid.api.graph import Graph
from symid.graph.mixed import Edge
from symid.names import quoted
from symid.rendering.grid import grid_html, grid_text

Z_95 = 1.959963984540054


class Table(Mapping[str, tuple[Any, ...]]):
    """Columns of results by name. `pandas.DataFrame(dict(table))` makes a frame of them."""

    def __init__(self, columns: Mapping[str, Iterable[Any]]) -> None:
        self._columns = {name: tuple(values) for name, values in columns.items()}

    def __getitem__(self, name: str) -> tuple[Any, ...]:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return grid_text(self)

    def _repr_html_(self) -> str:
        return grid_html(self)


class Displayed(ABC):
    """A result that prints as the lines and tables of its `_blocks`."""

    @abstractmethod
    def _blocks(self) -> Iterator[str | Table]: ...

    def __repr__(self) -> str:
        return "\n".join(map(str, self._blocks()))

    def _repr_html_(self) -> str:
        return "".join(
            f"<div>{escape(block)}</div>" if isinstance(block, str) else grid_html(block)
            for block in self._blocks()
        )


class Tabulated(Displayed):
    """A result whose main figures are its `columns`."""

    @property
    @abstractmethod
    def columns(self) -> Table: ...

    @property
    def table(self) -> Any:
        """The columns as a polars data frame."""
        from symid.tables.frames import frame_like

        return frame_like(None, self.columns)


def interval_columns(
    edges: Collection[Edge], name: str, values: Iterable[float], se: Iterable[float]
) -> dict[str, list[Any]]:
    """Return the columns from, to, `name`, se, and the ends of a 95% interval."""
    pairs = [(float(value), float(error)) for value, error in zip(values, se, strict=True)]
    return {
        "from": [a for a, _ in edges],
        "to": [b for _, b in edges],
        name: [value for value, _ in pairs],
        "se": [error for _, error in pairs],
        "lower": [value - Z_95 * error for value, error in pairs],
        "upper": [value + Z_95 * error for value, error in pairs],
    }


def plain_text(graph: Graph) -> str:
    """Return a graph's text, without the list of vertices that would keep their order."""
    joined = [name for edge in graph.directed + graph.bidirected for name in edge]
    return str(graph.replace(names=[*joined, *graph.names], positions={}))


def edge_text(path: Sequence[str], arrow: str = "->") -> str:
    """Return an edge, or a longer path, as in `A -> B`."""
    return f" {arrow} ".join(map(quoted, path))

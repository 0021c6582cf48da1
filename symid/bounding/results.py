"""What `bounds` returns, or raises."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from textwrap import fill
from typing import Any

from symid.errors import DataError
from symid.names import unused
from symid.numeric.inequalities import InequalityTest
from symid.rendering.grid import grid_html, grid_json, grid_text, number_text, only
from symid.tables.frames import Data, frame_like
from symid.tables.tally import Array


class Contradicted(DataError):
    """No model of the graph and the assumptions could give the data, and chance is not to blame."""


@dataclass(frozen=True, repr=False, eq=False)
class Bounds:
    """The least and greatest values of a query that the observed proportions allow.

    `columns` holds the table as arrays. If `sharp`, some model attains each end. `inequality` is
    the test of the instrumental inequality, where an instrument was used. `feasible` is False if
    the proportions fit no model, so that the likeliest ones that do stood in for them.
    """

    query: str
    columns: Mapping[str, Array]
    sharp: bool
    notes: tuple[str, ...]
    _like: Data
    identified: bool = False
    feasible: bool = True
    inequality: InequalityTest | None = None

    @property
    def table(self) -> Any:
        """A data frame with a column for each open variable of the query, `lower` and `upper`."""
        return frame_like(self._like, self.columns)

    @property
    def lower(self) -> float:
        """The least value, where the query has one row."""
        return only(self.columns, "lower", self.query)

    @property
    def upper(self) -> float:
        """The greatest value, where the query has one row."""
        return only(self.columns, "upper", self.query)

    def json(self) -> str:
        """Return the bounds and their notes as JSON. An infinite end is null."""
        flags = {key: getattr(self, key) for key in ("query", "sharp", "identified", "feasible")}
        rows = json.loads(grid_json(self.columns), parse_constant=lambda _: None)
        return json.dumps(flags | {"rows": rows, "notes": self.notes}, indent=2, ensure_ascii=False)

    def __repr__(self) -> str:
        table = [grid_text(self.columns)] * (len(self.columns) > 2)
        return "\n".join([self._title(), *table, *(fill(note, 96) for note in self.notes)])

    def _repr_html_(self) -> str:
        title, *notes = (f"<p>{escape(text)}</p>" for text in (self._title(), *self.notes))
        return title + grid_html(self.columns) * (len(self.columns) > 2) + "".join(notes)

    def _title(self) -> str:
        if len(self.columns) > 2:
            return f"Bounds on {self.query}"
        return f"{self.query} lies in [{number_text(self.lower)}, {number_text(self.upper)}]"


def titled(rows: Mapping[str, Array], lower: Array, upper: Array) -> dict[str, Array]:
    """Return the columns of a result. A variable named like an end gets an underscore."""
    columns: dict[str, Array] = {}
    for name, values in rows.items():
        columns[unused(name, {"lower", "upper", *columns})] = values
    return columns | {"lower": lower, "upper": upper}

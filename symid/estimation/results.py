"""What `estimate` returns."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, NamedTuple

import numpy as np

from symid.api.formula import Formula
from symid.errors import SymidWarning
from symid.extras import require
from symid.numeric.inference import RESULT_COLUMNS
from symid.rendering.grid import grid_html, grid_json, grid_text, number_text, only
from symid.tables.tally import Array


class EstimateWarning(SymidWarning):
    """A diagnostic that casts doubt on an estimate."""


class Diagnostic(NamedTuple):
    """One finding: its `name`, such as "overlap", a sentence, and the sentence's main number."""

    name: str
    text: str
    value: float | None = None
    is_warning: bool = False


class WorkingModel(NamedTuple):
    """One fitted model: of `target` on `terms`, of a `kind` such as "logistic", for a `purpose`."""

    target: str
    kind: str
    terms: tuple[str, ...]
    purpose: str

    def __str__(self) -> str:
        return f"{self.target} ~ {' + '.join(self.terms) or 1} ({self.kind}; {self.purpose})"


class Findings(NamedTuple):
    """What a method finds: the table's columns, the models, and diagnostics."""

    columns: Mapping[str, Array]
    models: tuple[WorkingModel, ...]
    diagnostics: Sequence[Diagnostic]


@dataclass(frozen=True, repr=False, eq=False)
class Estimate:
    """Estimates with their intervals, how they were made, and what to watch for.

    `columns` holds the table as arrays. `reason` says why `method` was used.
    """

    formula: Formula
    method: str
    reason: str
    columns: Mapping[str, Array]
    level: float
    models: tuple[WorkingModel, ...]
    diagnostics: tuple[Diagnostic, ...]
    _as_frame: Callable[[Mapping[str, Any]], Any] = field(kw_only=True)

    @property
    def table(self) -> Any:
        """The estimates as a data frame of the caller's library, laid out as by `evaluate`."""
        return self._as_frame(self.columns)

    @property
    def value(self) -> float:
        """The estimate, where there is just one."""
        return only(self.columns, "estimate", self.formula.query)

    @property
    def se(self) -> float:
        """Its standard error."""
        return only(self.columns, "se", self.formula.query)

    @property
    def lower(self) -> float:
        """The lower end of its interval."""
        return only(self.columns, "lower", self.formula.query)

    @property
    def upper(self) -> float:
        """The upper end of its interval."""
        return only(self.columns, "upper", self.formula.query)

    @property
    def rows(self) -> int:
        """How many rows were used."""
        return int(self.columns["rows"][0])

    @property
    def left_out(self) -> int:
        """How many rows were left out for a missing value."""
        return int(self.columns["left_out"][0])

    @property
    def notes(self) -> tuple[tuple[str, str], ...]:
        """The method, models and diagnostics as pairs of a heading and a sentence."""
        method = f"{self.method}, with {self.level * 100:g}% intervals. {self.reason}"
        notes = [("Method", method.strip())]
        notes += [("Model", str(model)) for model in self.models]
        for name, text, _, is_warning in self.diagnostics:
            notes.append((f"Warning, {name}" if is_warning else name.capitalize(), text))
        return tuple(notes)

    def json(self) -> str:
        """Return the query, formula, method, table, models and diagnostics as JSON."""
        record = {"query": self.formula.query, "formula": str(self.formula)}
        parts = {
            "method": self.method,
            "reason": self.reason,
            "level": self.level,
            "table": json.loads(grid_json(self.columns)),
            "models": [model._asdict() for model in self.models],
            "diagnostics": [finding._asdict() for finding in self.diagnostics],
        }
        return json.dumps(record | parts, indent=2, ensure_ascii=False)

    def plot(self, ax: Any = None) -> Any:
        """Draw each estimate with its interval on matplotlib axes, and return them."""
        if ax is None:
            ax = require("matplotlib.pyplot", "plot", "Plotting").subplots(layout="constrained")[1]
        estimate, lower, upper = (self.columns[name] for name in ("estimate", "lower", "upper"))
        keys = {k: v for k, v in self.columns.items() if k not in RESULT_COLUMNS}
        places = np.arange(len(estimate))
        labels = [", ".join(f"{k}={number_text(v[i])}" for k, v in keys.items()) for i in places]
        ax.hlines(places, lower, upper)
        ax.plot(estimate, places, "o")
        ax.set_yticks(places, labels, parse_math=False)
        ax.set_ylim(len(places) - 0.5, -0.5)
        ax.set_xlabel(self.formula.query, parse_math=False)
        ax.set_title(f"{self.method.capitalize()}, with {self.level * 100:g}% intervals")
        return ax

    def __repr__(self) -> str:
        notes = "\n".join(f"{heading}: {text}" for heading, text in self.notes)
        return f"{self.formula!r}\n\n{grid_text(self.columns)}\n\n{notes}"

    def _repr_html_(self) -> str:
        notes = "".join(f"<li><b>{escape(a)}:</b> {escape(b)}</li>" for a, b in self.notes)
        return f"<pre>{escape(repr(self.formula))}</pre>{grid_html(self.columns)}<ul>{notes}</ul>"

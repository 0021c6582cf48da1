"""Which design suits the table at hand, and the sample that it needs."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import narwhals as nw
import numpy as np

from symid.api.formula import Formula
from symid.errors import DataError
from symid.estimation.aims import OutOfReach
from symid.estimation.designs import Design, designs
from symid.estimation.sample import Sample, are_measurements, gaps_in
from symid.estimation.settings import Settings
from symid.expression.query import Quantity, all_events, quantities
from symid.expression.scope import open_events
from symid.graph.admg import Admg, project
from symid.limits import check_limit
from symid.names import listed, quoted
from symid.progress import busy
from symid.tables.counts import glance
from symid.tables.frames import Data, Table, open_table
from symid.tables.tally import Array

MOST_ROWS = 20_000_000  # Working models hold their columns in memory.


class Columns:
    """The columns of a table that have been asked for so far, read together so that they align.

    `opened` is that table with the formula's variables, which it must have, and any weights.
    """

    def __init__(self, formula: Formula, data: Data, opened: Table, settings: Settings) -> None:
        self.formula, self.data, self.opened, self.settings = formula, data, opened, settings
        self.names = list(opened if isinstance(opened, dict) else opened.collect_schema())
        self.omitted: dict[str, None] = {}  # covariates that are absent or have gaps
        self._arrays: dict[str, Array] = {}
        self._is_continuous: dict[str, bool] = {}

    def is_continuous(self, name: str) -> bool:
        """Return whether a column is a quantity rather than a set of labels."""
        if name not in self._is_continuous:
            self._is_continuous[name] = self.looks_continuous(name, self.read([name])[name])
        return self._is_continuous[name]

    def looks_continuous(self, name: str, values: Array) -> bool:
        """Return whether the options, the column's type, or else some of its values say so."""
        if name in self.settings.numeric:
            return True
        kind = None if isinstance(self.opened, dict) else self.opened.collect_schema()[name]
        is_labels = name in self.settings.categorical or kind in (nw.Categorical, nw.Enum)
        return not is_labels and are_measurements(name, values)

    def read(self, names: Iterable[str]) -> dict[str, Array]:
        """Return all the columns so far, with `names` among them."""
        self._open(names)
        if not self._arrays:
            with busy("Reading"):
                self._arrays = glance(self.opened, MOST_ROWS + 1)
            advice = "Use a sample of the rows, or the plug-in on discrete columns."
            check_limit(len(self._arrays[self.names[0]]), MOST_ROWS, "rows to model", advice)
        return self._arrays

    def _open(self, names: Iterable[str]) -> None:
        if new := [name for name in dict.fromkeys(names) if name not in self.names]:
            self.opened = open_table(self.data, self.names + new)
            self.names, self._arrays = self.names + new, {}

    def _lacks(self, names: Sequence[str]) -> bool:
        try:
            self._open(names)
        except DataError:
            return True
        return False

    def _with_gaps(self, design: Design, optional: Sequence[str]) -> list[str]:
        """Return the optional columns that would cost rows which are otherwise complete."""
        if not optional:
            return []
        columns = self.read(design.variables)
        gaps = {name: gaps_in(columns[name]) for name in design.variables}
        lost = np.any([gap for name, gap in gaps.items() if name not in optional], 0)
        return [name for name in optional if (gaps[name] & ~lost).any()]

    def design(self, quantity: Quantity, hidden: tuple[str, ...] = ()) -> Design:
        """Return the first design that the columns allow, or raise `OutOfReach`.

        A covariate that the formula can do without is not used if it is absent or has gaps.
        """
        needed = {event.name for event in all_events(quantity.events)}.union(self.formula.variables)
        graph: Admg = self.formula.graph.admg
        graph = project(graph, graph.vertices & ~graph.bits(hidden))
        why = None
        for design in designs(graph, quantity):
            self._open(name for name in design.variables if name in needed)
            optional = [name for name in design.variables if name not in needed]
            if self._lacks(optional):
                return self.design(quantity, (*hidden, *(v for v in optional if self._lacks([v]))))
            if patchy := self._with_gaps(design, optional):
                with suppress(OutOfReach):
                    return self.design(quantity, (*hidden, *patchy))
            name = next(filter(self.is_continuous, design.discrete), None)
            if name is None:
                self.omitted |= dict.fromkeys(hidden)
                return design
            if name in design.arms:
                role = "a continuous treatment needs a back door, and the query cannot hold it"
            elif name in design.free:
                role = "this ratio must set it to each of its values"
            else:
                role = "a condition must be discrete"
            why = why or f"{quoted(name)} is continuous, but {role}"
        lacking = f", without the absent {listed(hidden)}," * bool(hidden)
        raise OutOfReach(why or f"the graph{lacking} gives no sequence of regressions, nor a ratio")

    def sample(self, chosen: Sequence[Design]) -> Sample:
        """Return the complete rows of the columns that some designs use."""
        query = self.formula.estimand.query
        averaged = [q.outcomes[0].name for q in quantities(query) if q.is_mean]
        counted = [e.name for q in quantities(query) if not q.is_mean for e in q.outcomes]
        used = [name for design in chosen for name in design.variables]
        names = list(dict.fromkeys([*used, *(event.name for event in open_events(query))]))
        pasts = {v for design in chosen for stage in design.stages for v in stage.past}
        pasts |= {name for design in chosen for name in design.pasts}
        columns = self.read(names)
        predictors = [
            name for name in names if name in pasts.union(counted) or name not in averaged
        ]
        discrete = [name for name in predictors if name in counted or not self.is_continuous(name)]
        numeric = [name for name in names if name in averaged or name not in discrete]
        return Sample(columns, discrete, numeric, self.settings)

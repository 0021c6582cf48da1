"""Bounding one query by the finest linear program that is within the limits."""

import warnings
from collections.abc import Collection, Sequence
from functools import reduce
from itertools import product
from math import inf, nan, prod
from operator import and_

import numpy as np

from symid.bounding import limits
from symid.bounding.feasibility import feasible_shares
from symid.bounding.layouts import Layout, Needs, Signs, layouts, nearby
from symid.bounding.model import Model, Sample
from symid.bounding.program import Ends, Fraction, Polytope
from symid.bounding.results import Bounds, titled
from symid.bounding.tables import Range, Table, outcome_range, too_fine
from symid.errors import DataError, LimitError, QueryError, SymidWarning
from symid.expression.notation import query_text
from symid.expression.query import Contrast, all_events, quantities
from symid.expression.scope import open_events
from symid.graph.admg import descendants
from symid.identification.problem import Problem
from symid.limits import check_limit
from symid.names import listed, quoted
from symid.numeric.inference import as_column
from symid.progress import tracked
from symid.tables.frames import Data

_FEW = 10  # rows in each arm of each stratum, on average, below which strata are mostly noise
_SHARP = "The bounds are sharp: some model of the graph attains each end."
_LOOSE = "The bounds hold, but may not be sharp."
_COARSER = "A program with more variables was too large, or its strata too sparse."
_PLUG_IN = " They do not allow for sampling error."


class Job:
    """A query with its tables. The one `observed` gives strata and inputs; `trials` add rows."""

    def __init__(
        self,
        problem: Problem,
        tables: Sequence[Table],
        signs: Signs,
        stated: Range | None,
        categorical: Collection[str],
    ) -> None:
        self.query, self.graph, self.categorical = problem.query, problem.graph, categorical
        shape, asked = self.graph.admg, quantities(self.query)
        events = [event for quantity in asked for event in all_events(quantity.events)]
        names = dict.fromkeys(event.name for event in events)
        if absent := [n for n in names if not any(n in t.measured + t.done for t in tables)]:
            raise DataError(f"No given table holds {listed(absent)}. Add one that does.")
        self.observed = max(
            (table for table in tables if not table.done),
            key=lambda table: (len(names.keys() & table.measured), len(table.measured)),
            default=None,
        )
        self.trials = [table for table in tables if table is not self.observed]
        settings = [s for event in events for s in event.settings]
        self.open = [event.name for event in open_events(self.query)]
        settings += [event for quantity in asked for event in quantity.treatments]
        treatments = shape.bits([s.name for s in settings] + [n for t in tables for n in t.done])
        means = [q.outcomes[0].name for q in asked if q.is_mean and q.outcomes[0].value is None]
        needs = Needs(
            asked=shape.bits(names) | treatments,
            treatments=treatments,
            responding=shape.bits(means),
            measured=shape.bits(self.observed.measured if self.observed else ()),
            trialled=shape.bits(name for trial in self.trials for name in trial.measured),
            signs=signs,
        )
        optional = shape.named(nearby(shape, needs) & ~needs.asked)
        fine = too_fine(self.observed, optional, categorical) if self.observed else []
        self.needs = needs._replace(fine=shape.bits(fine))

        self.ranges: dict[str, Range] = {}
        self.split: dict[str, Range] = {}
        for name in dict.fromkeys(means):
            self.ranges[name], is_continuous = outcome_range(tables, name, stated)
            # Splitting an outcome between its ends keeps its mean, and nothing else about it.
            vertex = shape.bits([name])
            only_averaged = sum(event.name == name for event in events) == means.count(name)
            is_last = descendants(shape, vertex) & needs.asked == vertex and not vertex & treatments
            if is_continuous and only_averaged and is_last and len(set(means)) == 1:
                self.split[name] = self.ranges[name]

    def solve(self, like: Data) -> Bounds:
        """Return the bounds of the first layout that is neither too large nor too sparse."""
        found = list(layouts(self.graph, self.needs))
        for i, layout in enumerate(found[:-1]):
            try:
                model, observed, trials = self._model(layout)
                if not (observed and _is_sparse(model, observed, found[i + 1 :])):
                    return self._bounds(model, observed, trials, like, is_coarser=i > 0)
            except LimitError:
                continue
        return self._bounds(*self._model(found[-1]), like, is_coarser=len(found) > 1)

    def _model(self, layout: Layout) -> tuple[Model, Sample | None, list[Sample]]:
        shape = self.graph.admg
        names = shape.named(layout.kept)

        def sample(table: Table) -> Sample:
            counts = table.counted(names, self.split, self.categorical)
            return Sample(counts, [shape.number[name] for name in table.done])

        observed = (
            sample(self.observed)
            if self.observed and set(names) & {*self.observed.measured}
            else None
        )
        trials = [sample(trial) for trial in self.trials if set(names) & {*trial.measured}]
        return Model(shape, layout, observed, trials, self.ranges), observed, trials

    def _bounds(
        self,
        model: Model,
        observed: Sample | None,
        trials: list[Sample],
        like: Data,
        is_coarser: bool,
    ) -> Bounds:
        sizes = [len(model.labels[name]) for name in self.open]
        check_limit(prod(sizes), limits.ROWS, "rows of bounds", "Give the variables values.")
        rows = list(product(*map(range, sizes)))
        shares, inequality, moved = feasible_shares(model, observed, trials)
        layout, ends = model.layout, []
        # A split outcome keeps only its mean, which is all that matters where nothing ties arms.
        sharp = layout.sharp and not (self.split and (layout.inputs or layout.signs or trials))
        for row in tracked(rows, "Bounding", len(rows)):
            levels = dict(zip(self.open, row, strict=True))
            matrix, fractions = model.program(quantities(self.query), levels)
            found, is_exact = self._ends(Polytope(matrix, shares), fractions)
            ends.append(found)
            sharp &= is_exact
        scale = (
            max([1.0, *(abs(end) for span in self.ranges.values() for end in span)])
            if self.ranges
            else 1.0
        )
        lower, upper = np.sort(np.round(np.divide(ends, scale), 12) * scale + 0.0).T
        self._report_undefined(int(np.isnan(lower).sum()), len(rows))
        columns = {
            name: as_column(model.labels[name])[list(levels)]
            for name, levels in zip(self.open, zip(*rows, strict=True), strict=True)
        }
        notes = [(_SHARP if sharp else _LOOSE) + _PLUG_IN, *self._notes(model, observed), moved]
        notes += [_COARSER] * (is_coarser and not sharp)
        return Bounds(
            query_text(self.query),
            titled(columns, lower, upper),
            sharp,
            tuple(filter(None, notes)),
            like,
            feasible=moved is None,
            inequality=inequality,
        )

    def _ends(self, polytope: Polytope, fractions: list[Fraction]) -> tuple[Ends, bool]:
        """Return the ends of one row, and whether one program gave them."""
        first, *others = map(polytope.simplified, fractions)
        if not isinstance(self.query, Contrast):
            return polytope.ends(first), True
        (second,) = others
        if first is None or second is None:
            return (nan, nan), True
        is_shared = np.array_equal(first.below, second.below)
        if self.query.operator == "-":
            if is_shared:
                return polytope.ends(Fraction(first.above - second.above, first.below)), True
            (a, b), (c, d) = map(polytope.ends, (first, second))
            return (a - d, b - c), False
        if second.above.min() < 0:
            raise QueryError(
                "A ratio has no bounds if its divisor may be negative. Ask for the difference."
            )
        if is_shared:
            return polytope.ends(polytope.simplified(Fraction(first.above, second.above))), True
        (a, b), (c, d) = map(polytope.ends, (first, second))
        ratios = [x / y if y > 0 else x and x * inf for x in (a, b) for y in (c, d)]
        return (min(ratios), max(ratios)), False

    def _report_undefined(self, undefined: int, rows: int) -> None:
        why = "a condition, or a divisor, is zero in the data"
        if undefined == rows:
            raise DataError(f"{query_text(self.query)} is undefined: {why}.")
        if undefined:
            warnings.warn(f"{undefined} of {rows} rows are missing: {why}.", SymidWarning, 5)

    def _notes(self, model: Model, observed: Sample | None) -> list[str]:
        """Return what the bounds rest on, and what they leave out."""
        shape, layout, needs = self.graph.admg, model.layout, self.needs
        notes = []
        outcomes = [
            own for v, own in layout.arguments.items() if not shape.children[v] & layout.kept
        ]
        instruments = layout.inputs & ~needs.treatments & ~reduce(and_, outcomes, -1)
        covariates = layout.covariates | layout.inputs & ~needs.treatments & ~instruments
        for role, vertices in (("instruments", instruments), ("covariates", covariates)):
            if vertices:
                notes.append(f"Used as {role}: {listed(shape.named(vertices))}.")
        if needs.fine:
            notes.append(
                f"Not used, with over {limits.COVARIATE_LEVELS} values: "
                f"{listed(shape.named(needs.fine))}. Grouping them may narrow the bounds."
            )
        for (a, b), sign in needs.signs.items():
            cause, effect = quoted(shape.names[a]), quoted(shape.names[b])
            claim = f"raising {cause} never {'lowers' if sign > 0 else 'raises'} {effect}"
            if (a, b) not in layout.signs:
                notes.append(f"Not used: that {claim}.")
                continue
            orders = [model.labels[shape.names[v]] for v in (a, b)]
            words = [" < ".join(map(str, x)) for x in orders if any(isinstance(v, str) for v in x)]
            notes.append(f"Assumed: {claim}" + "".join(f", with {order}" for order in words) + ".")
        for name, (low, high) in self.ranges.items():
            if (low, high) != (0, 1):
                notes.append(f"Assumed: {quoted(name)} lies between {low:g} and {high:g}.")
        if observed and observed.counts.left_out:
            notes.append(f"Rows left out for a missing value: {observed.counts.left_out:,.0f}.")
        return notes


def _is_sparse(model: Model, observed: Sample, coarser: Sequence[Layout]) -> bool:
    """Return whether the arms have few rows, and a coarser layout has fewer that keep an input."""
    layout, counts = model.layout, observed.counts
    is_thin = counts.weight_type is not None and counts.rows < _FEW * model.chances.size
    cuts = layout.inputs | layout.covariates
    return is_thin and any(
        other.inputs and (other.inputs | other.covariates).bit_count() < cuts.bit_count()
        for other in coarser
    )

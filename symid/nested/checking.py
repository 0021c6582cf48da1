"""Testing each of a graph's constraints, or of its inequalities, on data."""

from collections.abc import Collection, Sequence
from math import isnan, nan
from typing import Any, NamedTuple

from symid.api.graph import Graph, GraphLike
from symid.errors import DataError
from symid.nested import limits
from symid.nested.chi_square import Statistic, formula_test, independence_test
from symid.nested.implications import Constraint, constraints
from symid.nested.inequality import Inequality, inequalities
from symid.nested.margins import UNKNOWN_WEIGHTS, Margins
from symid.nested.structure import plain_graph
from symid.numeric.inequalities import chsh_test, instrumental_test
from symid.progress import tracked
from symid.rendering.grid import grid_html, grid_text
from symid.tables.counts import count
from symid.tables.frames import Data


class Check(NamedTuple):
    """The test of one `statement`. `adjusted` is its p-value after Holm's correction.

    A constraint's `statistic` is chi-square on `df` degrees of freedom. An inequality's is its
    largest left-hand side, and has no `df`.
    """

    statement: Constraint | Inequality
    statistic: float
    df: float | None
    p_value: float
    adjusted: float


class Checks(tuple[Check, ...]):
    """The tests of a graph's statements, which print as a table."""

    @property
    def p_value(self) -> float:
        """The least adjusted p-value, which tests the statements as a whole."""
        return min(
            (c.adjusted for c in self if not isnan(c.adjusted)), default=nan if self else 1.0
        )

    @property
    def columns(self) -> dict[str, list[Any]]:
        """The table, as a list for each column."""
        columns = {
            name: [getattr(check, name) for check in self]
            for name in Check._fields[1:]
            if name != "df" or any(check.df is not None for check in self)
        }
        return columns | {"statement": [repr(c.statement).replace("\n", ", ") for c in self]}

    def __repr__(self) -> str:
        return "\n".join([grid_text(self.columns)] * bool(self) + self._notes())

    def _repr_html_(self) -> str:
        return grid_html(self.columns) * bool(self) + "".join(f"<p>{n}</p>" for n in self._notes())

    def _notes(self) -> list[str]:
        notes = {
            "The graph implies nothing of this kind to test.": not self,
            "Where df is 0, the data are too sparse for a test.": any(c.df == 0 for c in self),
            f"Where there is no p-value, the table has over {limits.TESTED_CELLS:,} cells.": any(
                isnan(c.p_value) for c in self
            ),
        }
        return [note for note, applies in notes.items() if applies]


def check_constraints(
    graph: GraphLike,
    data: Data,
    weights: str | None = None,
    *,
    weight_type: str | None = None,
    categorical: Collection[str] = (),
) -> Checks:
    """Return a test of each of `constraints(graph)`.

    >>> data = {"X": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "n": [30, 10, 20, 40]}
    >>> round(check_constraints("X; Y", data, weights="n")[0].statistic, 2)
    16.67
    """
    graph = plain_graph(graph)
    found = constraints(graph)
    counts = count(data, graph.vertices, (), weights, weight_type, categorical)
    if counts.weight_type is None:
        raise DataError(UNKNOWN_WEIGHTS)
    margins = Margins(counts, graph.admg.names)
    tests = [_test(graph, margins, c) for c in tracked(found, "Testing constraints", len(found))]
    return _adjusted(found, tests)


def check_inequalities(
    graph: GraphLike,
    data: Data,
    weights: str | None = None,
    *,
    weight_type: str | None = None,
    categorical: Collection[str] = (),
) -> Checks:
    """Return a one-sided test of each of `inequalities(graph)`.

    >>> data = {"Z": [0, 1], "X": [0, 0], "Y": [0, 1], "n": [50, 50]}
    >>> check_inequalities("Z -> X -> Y; X <-> Y", data, weights="n")[0].statistic
    2.0
    """
    graph = plain_graph(graph)
    found = inequalities(graph)
    used = {name for each in found for name in each.inputs + each.responses + each.covariates}
    names = [name for name in graph.vertices if name in used or not found]
    counts = count(data, names, (), weights, weight_type, categorical)
    if counts.weight_type is None:
        raise DataError(UNKNOWN_WEIGHTS)
    tests = [
        chsh_test(counts, each.inputs, each.responses)
        if each.kind == "CHSH"
        else instrumental_test(
            counts, each.inputs, each.responses[:1], each.responses[1:], each.covariates
        )
        for each in found
    ]
    return _adjusted(found, [(test.value, None, test.p_value) for test in tests])


def _test(graph: Graph, margins: Margins, constraint: Constraint) -> Statistic:
    # Pearson's statistic assumes counts. The score test allows for sampling weights.
    if constraint.kind == "Verma" or margins.counts.weight_type == "sampling":
        return formula_test(margins, constraint)
    parts = [constraint.variable], constraint.independent_of, constraint.given
    return independence_test(margins, *map(graph.admg.bits, parts))


def _adjusted(
    statements: Sequence[Constraint | Inequality],
    tests: Sequence[tuple[float, float | None, float]],
) -> Checks:
    """Return the checks with Holm's adjustment, for the number of tests that could be made."""
    made = sorted((p, i) for i, (_, df, p) in enumerate(tests) if df != 0 and not isnan(p))
    adjusted, largest = [p for _, _, p in tests], 0.0
    for rank, (p, i) in enumerate(made):
        adjusted[i] = largest = max(largest, min(1.0, (len(made) - rank) * p))
    return Checks(
        Check(s, *test, a) for s, test, a in zip(statements, tests, adjusted, strict=True)
    )

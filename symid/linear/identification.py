"""Edge weights as formulas in the covariances."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import sympy

from symid.api.graph import Graph, GraphLike
from symid.graph.mixed import Edge
from symid.linear import export
from symid.linear.diagram import Diagram, Path
from symid.linear.display import Displayed, edge_text
from symid.linear.effects import intervened
from symid.linear.halftrek import System, observed_part, solve
from symid.linear.jacobian import unidentified
from symid.linear.symbols import Expr, determinant, moment, total, weight
from symid.linear.trek_rule import path_sum

if TYPE_CHECKING:
    from symid.linear.estimates import Estimates


@dataclass(frozen=True, repr=False)
class Identification(Displayed):
    """What the covariances say of each weight in `graph`, the latent projection.

    `not_identified` edges are proved so. `undecided` ones have neither formula nor proof.
    `half_trek` says whether the plain half-trek criterion gave every formula.
    """

    graph: Graph
    systems: tuple[System, ...]
    not_identified: tuple[Edge, ...]
    undecided: tuple[Edge, ...]
    half_trek: bool

    @property
    def status(self) -> str:
        """The verdict on all weights together: "identified", "not identified" or "undecided"."""
        if self.not_identified:
            return "not identified"
        return "undecided" if self.undecided else "identified"

    @cached_property
    def steps(self) -> Mapping[Expr, Expr]:
        """Each weight's symbol and its formula in the covariances and in earlier weights."""
        return MappingProxyType(dict(step for system in self.systems for step in _cramer(system)))

    @cached_property
    def formulas(self) -> Mapping[Edge, Expr]:
        """Each identified edge and its formula in the covariances alone."""
        full = _substituted(self.steps)
        symbols = {edge: weight(*edge) for edge in self.graph.directed}
        return MappingProxyType(
            {e: full[symbol] for e, symbol in symbols.items() if symbol in full}
        )

    def total_effect(self, cause: str, effect: str) -> Expr:
        """Return the change in `effect` per unit by which `cause` is set, in the covariances."""
        return _substituted(self.effect_steps(cause, effect))[total(cause, effect)]

    def effect_steps(self, cause: str, effect: str) -> dict[Expr, Expr]:
        """Return the steps that a total effect needs, and last its own, as a sum over paths."""
        paths = intervened(self.graph, cause, effect, self.not_identified + self.undecided)
        steps = {total(cause, effect): path_sum(Diagram(paths), cause, effect)}
        needed = set(steps[total(cause, effect)].free_symbols)
        for symbol, step in reversed(list(self.steps.items())):
            if symbol in needed:
                steps[symbol] = step
                needed |= step.free_symbols
        return dict(reversed(steps.items()))

    def estimate(
        self, data: Any, *, weights: str | None = None, weight_type: str | None = None
    ) -> "Estimates":
        """Return the identified weights on `data`, with standard errors and total effects."""
        from symid.linear.estimates import estimated

        return estimated(self.graph, self.systems, data, weights, weight_type)

    def latex(self, symbols: Mapping[str, str] | None = None) -> str:
        """Return the steps for math mode."""
        return export.latex(self.steps, symbols)

    def python(self) -> str:
        """Return a module whose `evaluate(s)` gives the weights from covariances `s[a, b]`."""
        return export.python(self.steps)

    @property
    def gaps(self) -> tuple[str, ...]:
        """A line for the edges that are not identified, and one for those that are undecided."""
        kinds = {"Not identified": self.not_identified, "Undecided": self.undecided}
        return tuple(f"{k}: {'; '.join(map(edge_text, e))}" for k, e in kinds.items() if e)

    def _blocks(self) -> Iterator[str]:
        yield from (f"{symbol} = {step}" for symbol, step in self.steps.items())
        yield from self.gaps
        if not self.graph.directed:
            yield "The graph has no directed edge."

    def _repr_latex_(self) -> str | None:
        return f"$${self.latex()}$$" if self.steps and not self.gaps else None

    def _repr_html_(self) -> Any:
        return None if self._repr_latex_() else super()._repr_html_()


def identify(graph: GraphLike) -> Identification:
    """Return the weights of a linear model as formulas in the covariances. It may have cycles.

    >>> result = identify("Z -> X -> Y; X <-> Y")
    >>> result.status, result.formulas["X", "Y"]
    ('identified', s[Y, Z]/s[X, Z])
    >>> identify("X -> Y; X <-> Y")
    Not identified: X -> Y
    """
    whole = Diagram(graph)
    observed = Diagram(observed_part(whole.graph))
    systems, half_trek = solve(observed)
    solved = {(parent, system.head) for system in systems for parent in system.solved}
    unknown = [edge for edge in observed.graph.directed if edge not in solved]
    refuted = tuple(unidentified(whole, observed, unknown))
    undecided = tuple(edge for edge in unknown if edge not in refuted)
    return Identification(observed.graph, tuple(systems), refuted, undecided, half_trek)


def _substituted(steps: Mapping[Expr, Expr]) -> dict[Expr, Expr]:
    full: dict[Expr, Expr] = {}
    for symbol, step in steps.items():
        full[symbol] = step.xreplace(full)
    return full


def _cramer(system: System) -> Iterator[tuple[Expr, Expr]]:
    def covariance(y: str, removed: Path, other: str) -> Expr:
        return moment(y, other) - sympy.Add(*(weight(q, y) * moment(q, other) for q in removed))

    def column(name: str) -> list[Expr]:
        return [covariance(y, removed, name) for y, removed in system.instruments]

    target = sympy.Matrix(column(system.head))
    for parent in system.known:
        target -= weight(parent, system.head) * sympy.Matrix(column(parent))
    columns = {parent: column(parent) for parent in system.columns}
    whole = determinant(list(columns.values()))
    for parent in system.solved:
        part = determinant(list((columns | {parent: list(target)}).values()))
        yield weight(parent, system.head), part / whole

"""Ordinary and conditional effects (Tian and Pearl 2002; Shpitser and Pearl 2006)."""

from typing import NamedTuple

from symid.expression.nodes import Expr, Variable
from symid.expression.query import Quantity
from symid.graph.admg import Admg
from symid.graph.bitsets import Bits, closure, members, neighbours
from symid.graph.separation import open_walks
from symid.identification.algebra import Algebra
from symid.identification.factors import Conditional, Factor, Margin, mentioned
from symid.identification.kernels import Lines, kernel, length, name_kernels
from symid.identification.projections import Demand, Projection
from symid.identification.roles import Roles, roles_of
from symid.identification.spelling import Scope, Speller, isolate, summed_mean


class Effect(NamedTuple):
    """A quantity as `asked`, and the `reduced` one that equals it, with what that demands."""

    quantity: Quantity
    asked: Roles
    reduced: Roles
    demand: Demand

    def conflict(self, graph: Admg) -> None:
        """Return no conflict: an effect lives in one world."""

    def solve(self, projection: Projection) -> "SolvedEffect":
        """Return the formula on one projection: the kernels' product, summed and normalised."""
        outcomes, _, conditions = self.reduced
        graph = projection.graph
        is_last = self.quantity.is_mean and not neighbours(graph.children, outcomes)
        algebra = Algebra(last=outcomes if is_last else 0)
        factors: list[Factor] = []
        for source, districts in projection.supplies[0]:
            factors += kernel(algebra, source, districts)
        summed = self.demand.needed[0] & graph.vertices & ~(outcomes | conditions)
        factors = algebra.sum_out(factors, summed)
        if conditions:
            joint = Margin(0, algebra.cancel(algebra.merge(factors), outcomes))
            factors = [Conditional(joint, outcomes, joint.tail | joint.head & ~outcomes)]
        return SolvedEffect(self, projection, algebra, name_kernels(algebra, factors))


class SolvedEffect(NamedTuple):
    """The lines of an effect's formula, with the projection and the steps that led to them."""

    task: Effect
    projection: Projection
    algebra: Algebra
    lines: Lines

    def length(self) -> int:
        """Return how many variables the formula's terms hold."""
        return length(self.lines)

    def spell(self, speller: Speller, quantity: Quantity, in_use: Bits) -> Expr:
        """Return the first line, with the values of `quantity`. Sums avoid the names `in_use`."""
        graph, line = self.projection.graph, self.lines[None]
        values = {
            graph.number[name]: value for name, value, _ in quantity.events if value is not None
        }
        scope = Scope(graph.names, in_use | mentioned(line))
        scope = scope.at(values) if values else scope
        speller.define(self.lines)
        if not quantity.is_mean:
            return speller.line(line, scope)
        outcome = self.task.asked.outcomes
        if (isolated := isolate(Algebra(), line, outcome)) is not None:
            return speller.line(isolated, scope, mean=outcome)
        return summed_mean(Variable(quantity.outcomes[0].name), speller.line(line, scope))


def reduce_effect(quantity: Quantity, graph: Admg) -> Effect:
    """Return the effect with idle treatments dropped, and conditions set where that is the same."""
    asked = outcomes, treatments, conditions = roles_of(quantity, graph)
    if conditions:
        # Rule 2 of the do-calculus: no open walk enters these conditions by an arrowhead.
        _, entered = open_walks(graph, outcomes, conditions, ~treatments)
        treatments |= conditions & ~entered
        conditions &= entered
    needed = closure(graph.parents, outcomes | conditions, graph.vertices & ~treatments)
    treatments = sum([1 << v for v in members(treatments) if graph.children[v] & needed])
    ancestral = needed | closure(graph.parents, treatments, graph.vertices & ~needed)
    demand = Demand((needed,), treatments, outcomes | treatments | conditions, ancestral)
    return Effect(quantity, asked, Roles(outcomes, treatments, conditions), demand)

"""The rules that shorten a product of factors: drop, merge, sum out and cancel."""

from enum import Enum, auto
from operator import attrgetter
from typing import NamedTuple

from symid.graph.bitsets import Bits, members
from symid.identification.factors import (
    Conditional,
    Distribution,
    Factor,
    Margin,
    Quotient,
    cost,
)

by_head = attrgetter("head")


class Rule(Enum):
    """Why the two sides of a step are equal."""

    DROP = auto()  # conditions are m-separated from the head
    MERGE = auto()  # the chain rule, after adding such conditions
    SUM = auto()  # a summed variable conditions nothing
    CONDITION = auto()  # a kernel's conditional, with constant factors cancelled


class Step(NamedTuple):
    """The equation: `before`, summed over `bound`, is `after`."""

    rule: Rule
    before: list[Factor]
    after: list[Factor]
    bound: Bits = 0


class Algebra:
    """Applies the rules, and keeps the `steps` taken.

    The chain rule follows the vertices' order, but puts the childless vertex `last` at the end.
    """

    def __init__(self, last: Bits = 0) -> None:
        self.last = last
        self.steps: list[Step] = []

    def term(self, source: Distribution | Margin, head: Bits, tail: Bits) -> Conditional:
        """Return `source(head | tail)` without the conditions that the graph makes irrelevant."""
        if isinstance(source, Margin):
            return Conditional(source, head, tail)  # No independence is claimed inside a kernel.
        relevant = source.relevant(head, tail)
        result = Conditional(source, head, tail & relevant | source.do, relevant)
        if tail & ~relevant & ~source.do:
            self.steps.append(Step(Rule.DROP, [Conditional(source, head, tail)], [result]))
        return result

    def conditional(self, factor: Factor, head: Bits, given: Bits) -> Conditional:
        """Return the distribution of `head` given `given`, both parts of the factor's head."""
        assert not isinstance(factor, Quotient)
        source = factor.source if isinstance(factor, Conditional) else factor
        return self.term(source, head, factor.tail | given)

    def restrict(self, factors: list[Factor], districts: Bits) -> list[Factor]:
        """Return the kernel of some whole districts: their vertices' factors in the chain rule."""
        kept: list[Factor] = []
        for factor in factors:
            if not factor.head & ~districts:
                kept.append(factor)
                continue
            for v in members(factor.head & districts):
                vertex = 1 << v
                earlier = ~vertex if vertex == self.last else (vertex - 1) & ~self.last
                kept.append(self.conditional(factor, vertex, factor.head & earlier))
        return kept

    def merge(
        self, factors: list[Factor], sharing: Bits = 0, into_sums: bool = False
    ) -> list[Factor]:
        """Merge what the chain rule can; only factors that share one of `sharing`, if given."""
        merged: list[Factor] = []
        for factor in factors:
            place = len(merged)
            shared = (factor.head | factor.tail) & sharing
            while place and (shared or not sharing):
                place -= 1
                other = merged[place]
                if sharing and not (other.head | other.tail) & shared:
                    continue
                joint = None
                # Most pairs fail at once: the later one cannot be given all that the earlier holds.
                if not (other.head | other.tail) & factor.blocked:
                    joint = self._join(factor, other, into_sums)
                if not joint and not (factor.head | factor.tail) & other.blocked:
                    joint = self._join(other, factor, into_sums)
                if joint:
                    del merged[place]
                    factor, place = joint, len(merged)
                    shared = (factor.head | factor.tail) & sharing
            merged.append(factor)
        return merged

    def _join(self, later: Factor, earlier: Factor, into_sums: bool) -> Factor | None:
        """Return p(A, B | C) for p(A | B, C) and p(B | C), adding irrelevant conditions."""
        if not isinstance(earlier, Conditional):
            return None
        known = earlier.head | earlier.tail
        if isinstance(later, Conditional):
            if later.tail & ~known & earlier.blocked or later.source is not earlier.source:
                return None
            tail = (later.tail | earlier.tail) & ~earlier.head
            joint = self.term(later.source, later.head | earlier.head, tail)
            self.steps.append(Step(Rule.MERGE, [earlier, later], [joint]))
            return joint
        if into_sums and isinstance(later, Margin):
            taken = len(self.steps)
            body = self.merge([*later.body, earlier], into_sums=True)
            if len(self.steps) > taken and cost(body) < cost([later, earlier]):
                return Margin(later.bound, body)
            del self.steps[taken:]
        return None

    def sum_out(self, factors: list[Factor], summed: Bits) -> list[Factor]:
        """Return the product summed over `summed`, with one sum for each group that must stay."""
        if len(factors) > 1:
            factors = sorted(factors, key=by_head)
        while summed:
            barren = summed
            for factor in factors:
                barren &= ~factor.tail
            if barren:
                factors = [part for factor in factors for part in self._margin(factor, barren)]
                summed ^= barren
                continue
            # Merging factors that share no summed variable would block better merges.
            merged = self.merge(factors, sharing=summed)
            if len(merged) == len(factors):
                return _grouped(factors, summed)
            factors = merged
        return factors

    def _margin(self, factor: Factor, barren: Bits) -> list[Factor]:
        summed = factor.head & barren
        if not summed:
            return [factor]
        rest = factor.head ^ summed
        if rest and isinstance(factor, Margin):
            return self.sum_out(factor.body, factor.bound | summed)
        result: list[Factor] = [self.conditional(factor, rest, 0)] if rest else []
        self.steps.append(Step(Rule.SUM, [factor], result, summed))
        return result

    def cancel(self, factors: list[Factor], live: Bits) -> list[Factor]:
        """Drop whatever is constant in `live`, and so cancels on normalising over it."""
        kept: list[Factor] = []
        for factor in factors:
            if not (factor.head | factor.tail) & live:
                continue
            if isinstance(factor, Margin):
                factor = Margin(factor.bound, self.cancel(factor.body, live | factor.bound))
            elif factor.head & ~live and not factor.tail & live:
                factor = self.conditional(factor, factor.head & live, factor.head & ~live)
            kept.append(factor)
        return kept

    def write_out(self, term: Conditional) -> list[Factor]:
        """Return a kernel's margin or conditional in terms of that kernel's own factors."""
        kernel = term.source
        assert isinstance(kernel, Margin)
        unmentioned = kernel.head & ~(term.head | term.tail)
        joint = self.merge(self.sum_out(kernel.body, kernel.bound | unmentioned))
        above = self.cancel(joint, term.head)
        below = self.sum_out(above, term.head)
        result: list[Factor] = [Quotient(above, below, term.head, term.tail)] if below else above
        self.steps.append(Step(Rule.CONDITION, [term], result))
        return result

    def tidy(
        self, factors: list[Factor], replacements: dict[Conditional, list[Factor]]
    ) -> list[Factor]:
        """Make the replacements, and merge all that can be merged, at every depth."""
        tidied: list[Factor] = []
        for factor in factors:
            if isinstance(factor, Conditional):
                tidied += replacements.get(factor, (factor,))
            elif isinstance(factor, Margin):
                bound, body = factor.bound, self.tidy(factor.body, replacements)
                if len(body) == 1 and isinstance(body[0], Margin):
                    bound, body = bound | body[0].bound, body[0].body
                tidied.append(Margin(bound, body))
            else:
                above, below = (self.tidy(s, replacements) for s in (factor.above, factor.below))
                tidied.append(Quotient(above, below, factor.head, factor.tail))
        return self.merge(tidied, into_sums=True) if len(tidied) > 1 else tidied


def _grouped(factors: list[Factor], summed: Bits) -> list[Factor]:
    """Return one sum for each group of factors that the summed variables tie together."""
    outside: list[Factor] = []
    groups: list[tuple[Bits, list[Factor]]] = []
    for factor in factors:
        bound = (factor.head | factor.tail) & summed
        if not bound:
            outside.append(factor)
            continue
        body, apart = [factor], []
        for group in groups:
            if group[0] & bound:
                bound, body = bound | group[0], group[1] + body
            else:
                apart.append(group)
        groups = [*apart, (bound, body)]
    return outside + [Margin(bound, body) for bound, body in groups]

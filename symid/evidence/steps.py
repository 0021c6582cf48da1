"""The algebra's steps as equations, each with the reason that it holds."""

from collections.abc import Iterable, Iterator

from symid.expression.nodes import Expr, Kernel, Sum
from symid.expression.query import Query
from symid.graph.bitsets import Bits
from symid.identification.algebra import Rule, Step
from symid.identification.factors import (
    Conditional,
    Distribution,
    Factor,
    Margin,
    conditionals,
    mentioned,
)
from symid.identification.spelling import Scope, Speller
from symid.rendering.document import Equation, Independence, Inline, Names


class Equations:
    """Spells factors in equations, and defines each kernel where it is first used.

    Kernels keep the names that `speller` has given them in the finished formula.
    """

    def __init__(self, speller: Speller) -> None:
        self.speller = Speller(speller.names)
        self.speller.kernels, self.speller.named = dict(speller.kernels), dict(speller.named)
        self.met: set[Margin] = set()
        self.shown: set[str] = set()

    def equation(self, left: Query | Expr, right: list[Factor], in_use: Bits) -> Equation:
        """Return `left = right`."""
        kernels = self._introduce(right)
        scope = Scope(self.speller.names, in_use | mentioned(right))
        return Equation(left, self.speller.line(right, scope), kernels)

    def steps(self, steps: Iterable[Step]) -> Iterator[Equation]:
        """Yield each step as an equation, once, unless it changes nothing in print."""
        seen = set()
        for step in steps:
            kernels = self._introduce(step.before + step.after)
            in_use = mentioned(step.before + step.after)
            scope = Scope(self.speller.names, in_use)
            left, right = (self.speller.line(side, scope) for side in (step.before, step.after))
            if step.bound:
                left = Sum(scope.in_order(step.bound), left)
            if kernels or (left != right and (left, right) not in seen):
                seen.add((left, right))
                yield Equation(left, right, kernels, tuple(_reason(step, scope)))

    def _introduce(self, factors: list[Factor]) -> tuple[Kernel, ...]:
        named = self.speller.named
        lines: dict[Margin, list[Factor]] = {}
        pending = list(conditionals(factors))
        while pending:
            kernel = pending.pop().source
            if isinstance(kernel, Margin) and kernel not in self.met:
                self.met.add(kernel)
                lines[kernel] = named[kernel][1] if kernel in named else [kernel]
                pending += conditionals(lines[kernel])
        new = []
        for kernel in sorted(lines, key=lambda kernel: kernel.depth):
            if kernel not in named:
                self.speller.name(kernel, lines[kernel])
            if (definition := named[kernel][0]).name not in self.shown:
                self.shown.add(definition.name)
                new.append(definition)
        return tuple(new)


def _reason(step: Step, scope: Scope) -> Iterator[Inline]:
    def ignoring(term: Factor, others: Bits) -> list[Inline]:
        assert isinstance(term, Conditional)
        if not others or not isinstance(term.source, Distribution):
            return []
        given = scope.by_name(term.tail | term.source.selected)
        return [Independence(scope.in_order(term.head), scope.by_name(others), given)]

    if step.rule is Rule.DROP:
        (before,), (after,) = step.before, step.after
        yield from ("since ", *ignoring(after, before.tail & ~after.tail), ".")
    elif step.rule is Rule.MERGE:
        earlier, later = step.before
        known = earlier.head | earlier.tail
        needs = ignoring(later, known & ~later.tail) + ignoring(earlier, later.tail & ~known)
        yield "by the chain rule"
        for joint, need in zip((", since ", " and "), needs, strict=False):
            yield from (joint, need)
        yield "."
    elif step.rule is Rule.SUM:
        summed = Names(tuple(variable.name for variable in scope.in_order(step.bound)))
        yield from ("since no other factor depends on ", summed, ".")
    else:
        yield "by summing and normalising the kernel, in which constant factors cancel."

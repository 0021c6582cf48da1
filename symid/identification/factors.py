"""The factors that the algebra rewrites. Each is a distribution of its `head` given its `tail`.

Sets of variables are bit sets. A factor cannot be given the variables that it has `blocked`.
Factors compare by identity, and are never changed once made.
"""

from collections.abc import Iterator

from symid.expression.nodes import OBSERVED
from symid.graph.admg import Admg
from symid.graph.bitsets import Bits
from symid.graph.separation import connected


class Distribution:
    """A distribution that data come from, with the graph whose separations hold in it.

    Each of its terms has the variables set by `do` in its tail, and is given the `selected` ones.
    `held` are the ancestors of the selection, which distorts them.
    """

    __slots__ = ("do", "graph", "held", "label", "selected")
    depth = 0

    def __init__(
        self, graph: Admg, label: str = OBSERVED, do: Bits = 0, selected: Bits = 0, held: Bits = 0
    ) -> None:
        self.graph, self.label, self.do, self.selected, self.held = graph, label, do, selected, held

    def relevant(self, head: Bits, tail: Bits) -> Bits:
        """Return the variables that may not be dropped from `tail`, or added to it."""
        return connected(self.graph, head, tail | self.do | self.selected) | self.do


class Conditional:
    """A margin or conditional of a distribution, or of the kernel that a `Margin` defines."""

    __slots__ = ("blocked", "depth", "head", "source", "tail")
    height = 0

    def __init__(
        self, source: "Distribution | Margin", head: Bits, tail: Bits, relevant: Bits = -1
    ) -> None:
        self.source, self.head, self.tail = source, head, tail
        self.blocked = relevant & ~tail
        self.depth = source.depth if isinstance(source, Distribution) else source.depth + 1


class Margin:
    """The product of `body`, summed over `bound`.

    `height` counts the brackets around its deepest term, and `depth` the kernels behind it.
    """

    __slots__ = ("blocked", "body", "bound", "depth", "head", "height", "tail")

    def __init__(self, bound: Bits, body: "list[Factor]") -> None:
        head = tail = height = depth = 0
        for factor in body:
            head |= factor.head
            tail |= factor.tail
            if factor.height > height:
                height = factor.height
            if factor.depth > depth:
                depth = factor.depth
        self.bound, self.blocked, self.body = bound, bound, body
        self.head: Bits = head & ~bound
        self.tail: Bits = tail & ~head
        self.height: int = height + 1
        self.depth: int = depth


class Quotient:
    """A kernel's conditional, written out as `above` over its own sum, `below`."""

    __slots__ = ("above", "below", "depth", "head", "height", "tail")
    blocked = -1

    def __init__(
        self, above: "list[Factor]", below: "list[Factor]", head: Bits, tail: Bits
    ) -> None:
        self.above, self.below, self.head, self.tail = above, below, head, tail
        self.height: int = 1 + max(factor.height for factor in above + below)
        self.depth: int = max(factor.depth for factor in above + below)


Factor = Conditional | Margin | Quotient


def conditionals(factors: list[Factor]) -> Iterator[Conditional]:
    """Yield the terms of `factors`, inside sums and quotients too."""
    for factor in factors:
        if isinstance(factor, Conditional):
            yield factor
        elif isinstance(factor, Margin):
            yield from conditionals(factor.body)
        else:
            yield from conditionals(factor.above + factor.below)


def cost(factors: list[Factor]) -> int:
    """Return how many variables the terms of `factors` hold."""
    total = 0
    for factor in factors:
        if isinstance(factor, Conditional):
            total += (factor.head | factor.tail).bit_count()
        elif isinstance(factor, Margin):
            total += cost(factor.body)
        else:
            total += cost(factor.above) + cost(factor.below)
    return total


def mentioned(factors: list[Factor]) -> Bits:
    """Return the variables that the product of `factors` is a function of."""
    found = 0
    for factor in factors:
        found |= factor.head | factor.tail
    return found

"""Arithmetic on numbers and columns, recorded so that one reverse pass gives the gradient.

The gradient of an estimate in the rows' weights, taken back through every fit, is its influence
function: the sandwich of all the estimating equations, stacked.
"""

from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

import numpy as np

from symid.tables.tally import Array

Reverse = Callable[[Any], Any]
_clock = count()


class Undefined(Exception):
    """An estimate that the data do not determine. The message says why."""


class Node:
    """A value. `inputs` pairs each node behind it with the step that passes a slope back to it."""

    __slots__ = ("inputs", "time", "value", "varies")

    def __init__(
        self, value: Any, inputs: Iterable[tuple["Node", Reverse]] = (), varies: bool = False
    ) -> None:
        self.value, self.time = value, next(_clock)
        self.inputs = [(node, reverse) for node, reverse in inputs if node.varies]
        self.varies: bool = varies or bool(self.inputs)

    def __add__(self, other: "Node") -> "Node":
        if self is ZERO or other is ZERO:
            return other if self is ZERO else self
        return _combined(self.value + other.value, (self, lambda s: s), (other, lambda s: s))

    def __sub__(self, other: "Node") -> "Node":
        if self is other:
            return ZERO
        return _combined(self.value - other.value, (self, lambda s: s), (other, lambda s: -s))

    def __mul__(self, other: "Node") -> "Node":
        if self is ZERO or other is ZERO:
            return ZERO
        if self is ONE or other is ONE:
            return other if self is ONE else self
        a, b = self.value, other.value
        return _combined(a * b, (self, lambda s: s * b), (other, lambda s: s * a))

    def __truediv__(self, other: "Node") -> "Node":
        """Divide. A row whose divisor is zero gets zero: its weight has a zero factor anyway."""
        if other is ONE:
            return self
        inverse = 1 / np.where(np.abs(other.value) < 1e-100, np.inf, other.value)
        value = self.value * inverse
        return _combined(
            value, (self, lambda s: s * inverse), (other, lambda s: -s * value * inverse)
        )

    def clipped(self, least: float, most: float) -> "Node":
        """Return the values, moved into a range."""
        values = np.clip(self.value, least, most)
        return Node(values, [(self, lambda s: s * (values == self.value))])

    def mean(self, weights: "Node") -> "Node":
        """Return the weighted mean of a column."""
        if np.ndim(self.value) == 0:
            return self
        total = weights.value.sum()
        mean = weights.value @ self.value / total
        inputs: list[tuple[Node, Reverse]] = [
            (self, lambda s: s / total * weights.value),
            (weights, lambda s: s / total * (self.value - mean)),
        ]
        return Node(mean, inputs)


ZERO, ONE = Node(0.0), Node(1.0)


def _combined(value: Any, *inputs: tuple[Node, Reverse]) -> Node:
    """Return an entry-by-entry result. A number that met a column gets the sum of its slopes."""

    def summing(reverse: Reverse) -> Reverse:
        return lambda slope: np.sum(reverse(slope))

    return Node(value, [(x, back if np.ndim(x.value) else summing(back)) for x, back in inputs])


def gradient(result: Node, leaf: Node) -> Array:
    """Return the derivatives of a number in the values of `leaf`."""
    behind, stack = {result}, [result]
    while stack:
        new = {node for node, _ in stack.pop().inputs} - behind
        behind |= new
        stack += new
    slopes: dict[Node, Any] = {result: 1.0}
    for node in sorted(behind - {leaf}, key=lambda node: -node.time):
        slope = slopes.pop(node)
        for source, reverse in node.inputs:
            passed = reverse(slope)
            slopes[source] = slopes[source] + passed if source in slopes else passed
    return np.asarray(slopes.get(leaf, np.zeros_like(leaf.value)))

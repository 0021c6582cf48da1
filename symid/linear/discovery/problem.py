"""What every learner is given, and what it hands back. Vertices are numbers here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from symid.graph.bitsets import closure, members
from symid.linear.sample import Sample
from symid.tables.tally import Array

Parents = tuple[int, ...]


@dataclass(frozen=True)
class Problem:
    """A sample, what is known of its graph, and the level of each family of tests.

    `required[u, v]` and `allowed[u, v]` speak of u -> v; the other two masks of u <-> v.
    """

    sample: Sample
    alpha: float
    max_parents: int
    required: Array
    allowed: Array
    confounded: Array
    unconfounded: Array

    @property
    def size(self) -> int:
        return len(self.sample.names)

    @property
    def pair_level(self) -> float:
        """The level of a test that is made once for each pair of vertices (Bonferroni)."""
        return self.alpha / (self.size * (self.size - 1) / 2)

    @cached_property
    def critical(self) -> float:
        """The chi-square, on one degree of freedom, that an edge must reach."""
        return float(chdtri(1, self.pair_level))

    def required_parents(self, v: int) -> Parents:
        return tuple(np.flatnonzero(self.required[:, v]).tolist())


class FitTest(NamedTuple):
    """A chi-square test that the errors which a graph calls independent are so.

    With hidden causes it is the test of the worst pair, and `p_value` allows for the choice.
    """

    statistic: float
    df: float
    p_value: float

    def __str__(self) -> str:
        if not self.df:
            return "none, as the graph leaves every pair of errors dependent"
        return f"chi-square {self.statistic:.1f} on {self.df:.0f} df, p = {self.p_value:.2g}"


@dataclass(frozen=True)
class Learned:
    """A graph as a mask of edges, with weights between the standardised variables."""

    edges: Array
    weights: Array
    se: Array
    fit: FitTest
    shared: Sequence[tuple[int, ...]] = ()  # the children of each hidden cause


Learner = Callable[[Problem], Learned]


def below(parents: Sequence[Parents], tops: Iterable[int]) -> list[int]:
    """Return `tops` and their descendants."""
    children = [0] * len(parents)
    for v, own in enumerate(parents):
        for u in own:
            children[u] |= 1 << v
    return members(closure(children, sum(1 << v for v in tops), (1 << len(parents)) - 1))

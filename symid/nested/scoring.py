"""The BIC of many graphs on one table. A district is scored once, and fitted only if it must be."""

from math import inf, log
from typing import NamedTuple

from symid.errors import LimitError
from symid.graph.bitsets import Bits, components, members
from symid.nested.blocks import Kernel, Part, check_size, log_likelihood, split, without
from symid.nested.heads import Intrinsic, intrinsic_in
from symid.nested.margins import Margins
from symid.nested.moebius import check_district

_Sets = tuple[Intrinsic, ...]


class Shape(NamedTuple):
    """A graph as each vertex's parents and siblings, in no topological order."""

    parents: tuple[Bits, ...]
    siblings: tuple[Bits, ...]


class Score(NamedTuple):
    """A BIC, as a `known` part and the `kernels` that need an iterative fit."""

    known: float
    kernels: tuple[_Sets, ...]


class Scorer:
    """Remembers the scores of districts, margins and kernels. Lower is better."""

    def __init__(self, margins: Margins) -> None:
        self.margins, self.everyone = margins, (1 << len(margins.names)) - 1
        self.scale = -2 / margins.mean_weight
        self.penalty = log(max(margins.total / margins.mean_weight, 1))
        self.districts: dict[tuple[Bits, ...], Score] = {}
        self.saturated: dict[Bits, float] = {}
        self.fitted: dict[_Sets, float] = {}
        self.floors: dict[_Sets, float] = {}

    def score(self, shape: Shape, within: Bits = -1) -> Score:
        """Return the score of a graph, or of some districts: infinity if too large to fit."""
        parents, siblings = shape
        known, kernels = 0.0, tuple[_Sets, ...]()
        for district in components(siblings, self.everyone & within):
            inside = members(district)
            key = district, *[parents[v] for v in inside], *[siblings[v] for v in inside]
            score = self.districts.get(key)
            if score is None:
                score = self.districts[key] = self._district(shape, district)
            known += score.known
            kernels += score.kernels
        return Score(known, kernels)

    def bic(self, score: Score) -> float:
        """Return the BIC."""
        for sets in score.kernels:
            if sets not in self.fitted:
                self.fitted[sets] = self.scale * log_likelihood(Kernel.fitted(self.margins, sets))
        return score.known + sum(self.fitted[sets] for sets in score.kernels)

    def floor(self, score: Score) -> float:
        """Return a number that the BIC is not below, with no new fit."""
        return score.known + sum(map(self._floor, score.kernels))

    def _district(self, shape: Shape, district: Bits) -> Score:
        sizes = self.margins.sizes
        try:
            check_district(district.bit_count())
            sets = intrinsic_in(*shape, district)
            parts = list(split(sets, sizes))
            check_size(sets[0], parts, sizes)
        except LimitError:
            return Score(inf, ())
        known, kernels = self._parts(parts)
        return Score(known + self.penalty * sizes.parameters(sets), kernels)

    def _parts(self, parts: list[Part]) -> Score:
        known = sum(self._conditional(*part) for part in parts if not isinstance(part, list))
        return Score(known, tuple(tuple(part) for part in parts if isinstance(part, list)))

    def _floor(self, sets: _Sets) -> float:
        """Return a kernel's share, or that of a larger model with a head vertex saturated."""
        if sets in self.fitted:
            return self.fitted[sets]
        if sets not in self.floors:
            whole, floors = sets[0], []
            for v in members(whole.head):
                parts = [p for d in without(sets, 1 << v) for p in split(d, self.margins.sizes)]
                floors.append(self.floor(self._parts([(v, whole.family ^ 1 << v), *parts])))
            self.floors[sets] = max(floors)
        return self.floors[sets]

    def _conditional(self, vertex: int, given: Bits) -> float:
        for vertices in (given, given | 1 << vertex):
            if vertices not in self.saturated:
                self.saturated[vertices] = self.scale * self.margins.saturated(vertices)
        return self.saturated[given | 1 << vertex] - self.saturated[given]

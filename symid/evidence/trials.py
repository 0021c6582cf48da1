"""The random models in which a formula is tested, and the point at which it is evaluated."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import cycle
from typing import NamedTuple, TypeVar

import numpy as np

from symid.evidence.discrete import DiscreteModel, draw_discrete
from symid.evidence.evaluation import TooHard
from symid.evidence.gaussian import GaussianModel, draw_gaussian
from symid.evidence.results import canonical, labels_for, number_of
from symid.evidence.witnesses import Edge, names_in
from symid.expression import scope
from symid.expression.nodes import Estimand, Sum, Term, Value, Variable
from symid.expression.query import all_events, quantities
from symid.graph.admg import Admg, ancestors
from symid.graph.bitsets import Bits, members, neighbours
from symid.graph.mixed import MixedGraph
from symid.identification.sources import differing

Item = TypeVar("Item")
_MOST_UNPROJECTED = 12  # vertices, up to which a model has all those of the user's graph
_MOST_HIDDEN = 2_000  # bidirected edges in a discrete model
_PART_VERTICES, _PART_HIDDEN = 7, 5


class Trial(NamedTuple):
    """A model, and a value for each variable that is not summed over."""

    model: DiscreteModel | GaussianModel
    point: dict[Variable, str]


class Trials:
    """Draws models of the graph. A large one is projected onto what the formula mentions.

    Each model of the projection extends to the graph, where the other vertices only relay values.
    """

    def __init__(
        self, estimand: Estimand, graph: MixedGraph, differs: Sequence[str], seed: int
    ) -> None:
        self.rng, self.sides = np.random.default_rng(seed), quantities(estimand.query)
        self.named: dict[str, set[str]] = {name: set() for name in names_in(estimand.query)}
        for name, value in _mentions(estimand):
            self.named.setdefault(name, set()).update([] if value is None else [canonical(value)])
        asked = {Variable(event.name) for event in scope.open_events(estimand.query)}
        loose = scope.unbound(estimand.body).union(
            *(scope.unbound(k.body).difference(k.head + k.tail) for k in estimand.kernels)
        )
        self.free = scope.by_name(v for v in asked | loose if v.value is None)

        unmentioned = [name for name in graph.names if name not in self.named]
        projected = graph.replace(latent=unmentioned, selected=())
        self.projection, whole = projected.admg, graph.unprojected
        self.differs = self.projection.named(differing(differs, projected))
        ancestral = ancestors(whole, whole.bits(self.named))
        self.small = whole._replace(vertices=ancestral), tuple(differs)

    def discrete(self, states: int) -> Trial:
        """Return a model in which each variable, hidden or not, has at least so many values."""
        graph, differs = self.small
        if graph.vertices.bit_count() > _MOST_UNPROJECTED:
            graph, differs = self.projection, self.differs
        if sum(graph.siblings[v].bit_count() for v in members(graph.vertices)) > 2 * _MOST_HIDDEN:
            raise TooHard
        return self._discrete(graph, graph.vertices, graph.pairs(graph.siblings), differs, states)

    def partial(self) -> Trial:
        """Return a model in which just a few neighbours of the query's variables vary.

        It shows interactions, which a linear model lacks.
        """
        graph = self.projection
        outcomes = [e.name for side in self.sides for e in side.outcomes]
        others = [name for name in names_in(self.sides[0]) if name not in outcomes]
        part = graph.bits([*self._some(outcomes, 2), *self._some(others, 2)])
        while part.bit_count() < _PART_VERTICES:
            kinds = (graph.parents, graph.children, graph.siblings)
            near = [v for edges in kinds for v in members(neighbours(edges, part) & ~part)]
            if not near:
                break
            part |= 1 << self._some(near, 1)[0]
        arcs = self._some(graph._replace(vertices=part).pairs(graph.siblings), _PART_HIDDEN)
        return self._discrete(graph, part, arcs, self.differs, 3)

    def gaussian(self) -> Trial:
        """Return a linear Gaussian model."""
        point = {v: str(self.rng.integers(1, 2000) / 1000) for v in self.free}
        labels = [(name, label) for name, named in self.named.items() for label in sorted(named)]
        labels += [(variable.name, label) for variable, label in point.items()]
        numbers: dict[tuple[str, str], Fraction] = {}
        for name, label in labels:
            numbers[name, label] = number_of(label, -1 - len(numbers) % 997)
        return Trial(draw_gaussian(self.projection, self.differs, numbers, self.rng), point)

    def _some(self, items: Sequence[Item], most: int) -> list[Item]:
        return [items[i] for i in sorted(self.rng.permutation(len(items))[:most])]

    def _discrete(
        self,
        graph: Admg,
        part: Bits,
        arcs: list[tuple[str, str]],
        differs: Sequence[str],
        states: int,
    ) -> Trial:
        """Return a model with edges inside `part` alone. The rest is constant where it can be."""
        inside = graph.named(part)
        hidden: dict[str, tuple[str, ...]] = {str(Edge(a, "<->", b)): (a, b) for a, b in arcs}
        if any(side.is_counterfactual for side in self.sides):  # It ties one world to another.
            hidden |= {f"noise of {name}": (name,) for name in inside}
        causes = {name: list[str]() for name in (*hidden, *graph.named(graph.vertices))}
        for name in inside:
            causes[name] += graph.named(graph.parents[graph.number[name]] & part)
        for cause, effects in hidden.items():
            for name in effects:
                causes[name].append(cause)

        copies: dict[str, list[Variable]] = {}
        for variable in self.free:
            copies.setdefault(variable.name, []).append(variable)
        values: dict[str, tuple[str, ...]] = {}
        point, varying = {}, {*inside, *hidden}
        for name in causes:
            named, free = self.named.get(name, set()), copies.get(name, [])
            if name not in varying and len(named) < 2:
                values[name] = (min(named, default="0"),)
                point[Variable(name)] = values[name][0]
            else:
                # Copies that take one value would hide a mistake, so larger models keep them apart.
                values[name] = labels_for(named, max(states, len(named) + len(free) * (states > 2)))
            spare = [label for label in values[name] if label not in named]
            point |= zip(free, cycle(spare or values[name]))
        return Trial(draw_discrete(causes, values, differs, self.rng), point)


def _mentions(estimand: Estimand) -> list[tuple[str, str | None]]:
    """Return each variable of the query and the formula, with any value that it has there."""
    found = [e[:2] for side in quantities(estimand.query) for e in all_events(side.events)]
    variables = [v for kernel in estimand.kernels for v in kernel.head + kernel.tail]
    for line in (estimand.body, *(kernel.body for kernel in estimand.kernels)):
        for node in scope.nodes(line):
            match node:
                case Term():
                    variables += node.variables
                case Sum(bound):
                    variables += bound
                case Value(variable):
                    variables.append(variable)
    return found + [(variable.name, variable.value) for variable in variables]

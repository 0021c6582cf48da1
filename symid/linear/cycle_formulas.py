"""The weights on a cycle as formulas in the moments (Drton, Garrote-López, Nikov and Robeva)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType

import sympy

from symid.api.graph import GraphLike
from symid.errors import GraphError, check_choice
from symid.graph.mixed import Edge
from symid.linear.diagram import Diagram, Path, cycle_edges
from symid.linear.display import Displayed, edge_text
from symid.linear.symbols import Expr, determinant, moment, weight
from symid.names import listed


@dataclass(frozen=True, repr=False)
class CycleWeights(Displayed):
    """A cycle's weights, in the moments of its variables' residuals on the parents `given`."""

    cycle: Path
    given: Path
    formulas: Mapping[Edge, Expr]

    @property
    def definitions(self) -> dict[Expr, Expr]:
        """The formulas by the symbols of their weights, as `latex` and `python` take them."""
        return {weight(*edge): formula for edge, formula in self.formulas.items()}

    @property
    def heading(self) -> str:
        """The cycle, and what its moments are of."""
        given = f", in the moments of the residuals on {listed(self.given)}" * bool(self.given)
        return edge_text((*self.cycle, self.cycle[0])) + given

    def _blocks(self) -> Iterator[str]:
        yield f"{self.heading}:"
        yield from (f"  {symbol} = {formula}" for symbol, formula in self.definitions.items())


def cycle_weights(graph: GraphLike, order: int = 3) -> list[CycleWeights]:
    """Return the weights of each cycle, in the cumulants of order 2 and `order`.

    Order 3 needs skewed errors, and order 4 serves symmetric ones. A cycle of length 2 has two
    solutions, and this is the stable one.

    >>> print(cycle_weights("A -> B -> C -> A")[0])
    A -> B -> C -> A:
      l[A, B] = det([[s[A, B], s[A, C], s[B, C]], ...])/det([[s[A, A], s[A, C], s[B, C]], ...])
    ...
    """
    check_choice("order", order, (3, 4))
    diagram = Diagram(graph)
    if not diagram.components:
        raise GraphError("The graph has no cycle. For its weights, use linear.identify.")
    return [_solved(diagram, part, order) for part in diagram.components]


def _solved(diagram: Diagram, part: Path, order: int) -> CycleWeights:
    inside = [(a, b) for a, b in diagram.graph.directed if a in part and b in part]
    if len(inside) > len(part):
        raise GraphError(f"The cycles through {listed(part)} overlap. They must be disjoint.")
    successor, cycle = dict(inside), [part[0]]
    while len(cycle) < len(part):
        cycle.append(successor[cycle[-1]])
    given = diagram.ordered({a for b in part for a in diagram.arrows.pred[b]}.difference(part))
    earlier = diagram.ancestors(part)
    confounded = any(earlier.issuperset(e) and set(part) & set(e) for e in diagram.joint)
    if confounded or set(diagram.graph.latent).intersection(part + given):
        raise GraphError(f"The cycle through {listed(part)} has a hidden cause or a latent vertex.")
    formulas = {
        (u, v): _quadratic(u, v, order) if len(part) == 2 else _linear(u, v, successor[v], order)
        for u, v in cycle_edges(tuple(cycle))
    }
    return CycleWeights(tuple(cycle), given, MappingProxyType(formulas))


def _linear(u: str, v: str, w: str, order: int) -> Expr:
    more = (u,) * (order - 3)

    def minor(*first: str) -> Expr:
        pairs = (first, (u, w), (v, w))
        return determinant(
            [[moment(*by, *p) for p in pairs] for by in ((), (*more, u), (*more, v))]
        )

    return minor(u, v) / minor(u, u)


def _quadratic(u: str, v: str, order: int) -> Expr:
    uu, uv, vv = (moment(*pair) for pair in ((u, u), (u, v), (v, v)))
    uuu, uuv, uvv = (moment(*(u,) * (order - times), *(v,) * times) for times in range(3))
    a, b, c = uu * uuv - uv * uuu, vv * uuu - uu * uvv, uv * uvv - vv * uuv
    return -2 * c / (b + sympy.sign(b) * sympy.sqrt(b**2 - 4 * a * c))  # the smaller root

"""The instrumental and CHSH inequalities that a graph implies. There may be others."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

from symid.api.graph import GraphLike
from symid.graph.admg import Admg, ancestors, cut, descendants, district
from symid.graph.bitsets import Bits, members
from symid.graph.separation import is_separated
from symid.limits import check_limit
from symid.names import quoted
from symid.nested import limits
from symid.nested.structure import plain_graph


@dataclass(frozen=True, repr=False)
class Inequality:
    """An inequality on `p(responses | inputs, covariates)`, of `kind` "instrumental" or "CHSH".

    The first has an instrument, then a treatment and an outcome. The second has two settings,
    then the outcome of each.
    """

    kind: str
    inputs: tuple[str, ...]
    responses: tuple[str, ...]
    covariates: tuple[str, ...] = ()

    def __repr__(self) -> str:
        x, y, *given = map(quoted, self.responses + self.inputs + self.covariates)
        if self.kind == "instrumental":
            return (
                f"max_{{{x}}} sum_{{{y}}} max_{{{given[0]}}} p({x}, {y} | {', '.join(given)}) <= 1"
            )
        means = (f"E[{x} {y} | {given[0]}={a}, {given[1]}={b}]" for a, b in product("01", "01"))
        return "{} + {} + {} - {} <= 2".format(*means) + f" for {x}, {y} = ±1"

    def latex(self, **options: Any) -> str:
        """Return math-mode LaTeX without delimiters. `symbols` maps names to their own LaTeX."""
        from symid.rendering.latex_names import distinct_symbols
        from symid.rendering.latex_style import LatexStyle

        names = self.responses + self.inputs + self.covariates
        x, y, *given = distinct_symbols(names, LatexStyle.of(options).symbols).values()
        if self.kind == "instrumental":
            term = rf"p({x}, {y} \mid {', '.join(given)})"
            return rf"\max_{{{x}}} \sum_{{{y}}} \max_{{{given[0]}}} {term} \le 1"
        means = (
            rf"\mathrm{{E}}[{x}\, {y} \mid {given[0]}{{=}}{a}, {given[1]}{{=}}{b}]"
            for a, b in product("01", "01")
        )
        return r"{} + {} + {} - {} \le 2".format(*means) + rf" \quad \text{{for }} {x}, {y} = \pm 1"

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex()}$"


class Inequalities(tuple[Inequality, ...]):
    """The inequalities of a graph, which print one below the other."""

    _NONE = "The graph implies no instrumental or CHSH inequality."

    def __repr__(self) -> str:
        return "\n".join(map(repr, self)) or self._NONE

    def _repr_markdown_(self) -> str:
        return "\n\n".join(inequality._repr_latex_() for inequality in self) or self._NONE


def inequalities(graph: GraphLike) -> Inequalities:
    """Return the instrumental and CHSH inequalities that no plain independence implies.

    >>> inequalities("Z -> X -> Y; X <-> Y")
    max_{X} sum_{Y} max_{Z} p(X, Y | Z) <= 1
    """
    shape = plain_graph(graph).admg
    check_limit(shape.vertices.bit_count(), limits.INEQUALITY_VERTICES, "vertices to search")
    return Inequalities([*_instrumental(shape), *_chsh(shape)])


def _instrumental(shape: Admg) -> Iterator[Inequality]:
    """Yield one for each Z that is independent of Y[X], given non-descendants of X."""
    for x in _each(shape.vertices):
        below = descendants(shape, x)
        if not (outcomes := below & district(shape, x) & ~x):
            continue
        severed = cut(shape, out_of=x)
        for y, z in product(_each(outcomes), _each(shape.vertices & ~below)):
            given = ancestors(severed, y | z) & ~below & ~z
            if not is_separated(severed, z, y, given):
                continue
            for covariate in _each(given):
                if is_separated(severed, z, y, given ^ covariate):
                    given ^= covariate
            if not any(is_separated(shape, z, y, more) for more in (given, given | x)):
                yield Inequality("instrumental", *map(shape.named, (z, x | y, given)))


def _chsh(shape: Admg) -> Iterator[Inequality]:
    """Yield one for each pair of settings that are independent of X[A] and Y[B]."""
    for x, y in combinations(members(shape.vertices), 2):
        pair = 1 << x | 1 << y
        above_x, above_y = ancestors(shape, 1 << x), ancestors(shape, 1 << y)
        if pair & above_y == pair:
            continue
        for a, b in product(_each(shape.parents[x] & ~above_y), _each(shape.parents[y] & ~above_x)):
            if not is_separated(shape, 1 << x, 1 << y, a | b) and is_separated(
                cut(shape, out_of=a | b), a | b, pair, 0
            ):
                yield Inequality("CHSH", shape.named(a) + shape.named(b), shape.named(pair))


def _each(vertices: Bits) -> list[Bits]:
    return [1 << v for v in members(vertices)]

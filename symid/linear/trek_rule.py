"""k-treks, and cumulants as sums over them (Robeva and Seby 2021)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, pairwise, product
from math import comb, prod
from typing import TypeVar

import sympy

from symid.api.graph import GraphLike
from symid.errors import QueryError
from symid.limits import check_limit
from symid.linear.diagram import Diagram, Path
from symid.linear.display import edge_text
from symid.linear.symbols import Expr, error_cumulant, weight

PATHS = 5_000  # between two vertices; also the sets of disjoint cycles in one component
TERMS = 20_000  # of any expression
EXPANDED_TERMS = 2_000  # past this a cumulant stays factored

Item = TypeVar("Item")


@dataclass(frozen=True, repr=False)
class Trek:
    """Directed paths that all start at one vertex, or within one multidirected edge."""

    sides: tuple[Path, ...]

    @property
    def top(self) -> Path:
        """Where each side starts."""
        return tuple(side[0] for side in self.sides)

    @property
    def weight(self) -> Expr:
        """The trek's term in the cumulant of its ends."""
        return error_cumulant(*self.top) * sympy.Mul(*map(_path_weight, self.sides))

    def __repr__(self) -> str:
        return f"({', '.join(map(edge_text, self.sides))})"


def treks(graph: GraphLike, *vertices: str, free: bool = False) -> Iterator[Trek]:
    """Return the treks that end at `vertices`, lazily. A side never goes round a cycle.

    >>> list(treks("A -> B; A -> C", "B", "C", "C"))
    [(A -> B, A -> C, A -> C)]
    """
    diagram = Diagram(graph, free)
    ends = _ends(diagram, vertices)

    def sides(top: Path, done: tuple[Path, ...]) -> Iterator[Trek]:
        if len(done) == len(ends):
            yield Trek(done)
            return
        for path in diagram.paths(top[len(done)], ends[len(done)]):
            yield from sides(top, (*done, path))

    return (trek for top in _tops(diagram, ends) for trek in sides(top, ()))


def cumulant(graph: GraphLike, *vertices: str, free: bool = False, expand: bool = True) -> Expr:
    """Return the joint cumulant of `vertices`: a polynomial, or with cycles a rational function.

    free: take each latent vertex as a multidirected edge whose cumulants are all parameters.
    expand: multiply out to a term for each trek, if those are few. Otherwise each top has a term.

    >>> cumulant("A -> B; A -> C", "A", "B", "C")
    l[A, B]*l[A, C]*w3[A]
    >>> cumulant("X -> Y; X <-> Y", "X", "Y")
    l[X, Y]*w2[X] + w2[X, Y]
    """
    diagram = Diagram(graph, free)
    ends = _ends(diagram, vertices)
    effect = cache(lambda start, end: path_sum(diagram, start, end))
    terms = [
        error_cumulant(*top) * sympy.Mul(*map(effect, top, ends))
        for top in _few(_tops(diagram, ends), TERMS, "tops of treks")
    ]
    factors = [[f.as_base_exp() for f in sympy.Mul.make_args(term)] for term in terms]
    is_polynomial = all(power > 0 for term in factors for _, power in term)
    if not (expand and is_polynomial) or sum(map(_expanded_size, factors)) > EXPANDED_TERMS:
        return sympy.Add(*terms)
    return sympy.Add(*(sympy.expand(term, power_exp=False, log=False) for term in terms))


def path_sum(diagram: Diagram, start: str, end: str) -> Expr:
    """Return the sum of the weights of all directed walks, by Mason's rule where they can loop."""
    paths = _few(diagram.paths(start, end), PATHS, "paths between two vertices")
    met = [part for part in diagram.components if any(set(part) & set(path) for path in paths)]

    @cache
    def loops(within: Path) -> Expr:
        """Return det(I - L) on these vertices."""
        covers = _few(diagram.disjoint_cycles(within), PATHS, "sets of disjoint cycles")
        return sympy.Add(
            *(sympy.Mul(*(-_path_weight((*c, c[0])) for c in cover)) for cover in covers)
        )

    def untouched(path: Path) -> Expr:
        return sympy.Mul(*(loops(tuple(v for v in part if v not in path)) for part in met))

    total = sympy.Add(*(_path_weight(path) * untouched(path) for path in paths))
    return total / sympy.Mul(*map(loops, met))


def _ends(diagram: Diagram, vertices: Sequence[str]) -> Path:
    if len(vertices) < 2:
        raise QueryError("A trek or cumulant needs two or more vertices. They may repeat: X, X.")
    return diagram.vertices(vertices)


def _tops(diagram: Diagram, ends: Path) -> Iterator[Path]:
    """Yield each tuple of errors that may be dependent, and leads to `ends` place by place."""
    above = [diagram.ancestors([end]) for end in ends]
    yield from ((name,) * len(ends) for name in diagram.ordered(set.intersection(*above)))
    seen = set()
    for edge in diagram.joint:
        for top in product(*([name for name in edge if name in some] for some in above)):
            if len(set(top)) > 1 and top not in seen:
                seen.add(top)
                yield top


def _path_weight(path: Path) -> Expr:
    return sympy.Mul(*(weight(a, b) for a, b in pairwise(path)))


def _expanded_size(factors: list[tuple[Expr, int]]) -> int:
    """Return a bound on the terms of a product of powers of sums."""
    return prod(comb(len(sympy.Add.make_args(base)) + power - 1, power) for base, power in factors)


def _few(items: Iterable[Item], limit: int, what: str) -> list[Item]:
    found = list(islice(items, limit + 1))
    check_limit(len(found), limit, what)
    return found

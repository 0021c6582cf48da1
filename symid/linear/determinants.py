"""Whether a subtensor of cumulants has a vanishing hyperdeterminant, by flows.

With independent sources, the hyperdeterminant is a sum over sets R of d sources. A term is not 0
if R has vertex-disjoint paths to each of the k sets. For odd k the first set enters by a permanent
and not a determinant, so its paths may meet: there the published theorem is false.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, count, permutations, product
from math import factorial, prod

import networkx as nx
import sympy

from symid.api.graph import GraphLike
from symid.errors import QueryError
from symid.limits import check_limit
from symid.linear.diagram import Diagram, Path, reached
from symid.linear.display import Displayed
from symid.linear.flows import Network
from symid.linear.symbols import Expr, moment
from symid.linear.trek_rule import TERMS, Trek
from symid.names import quoted
from symid.progress import tracked

SEARCH_STEPS = 20_000  # sets of sources, or separating sets, that are tried

Source = Path  # one vertex, or the members of a multidirected edge
Separator = tuple[Path, ...]


@dataclass(frozen=True, repr=False)
class Hyperdeterminant(Displayed):
    """The verdict on the cumulants indexed by `sets`, with its evidence.

    `system` has treks with no intersection on a side that counts, unless the determinant vanishes.
    `separator` has a set of vertices for each side, fewer in all than one of `sets`, such that
    every trek meets one on its side. Past order 2, a vanishing determinant may have none.
    """

    sets: tuple[Path, ...]
    system: tuple[Trek, ...] | None
    separator: Separator | None

    @property
    def vanishes(self) -> bool:
        """Whether the hyperdeterminant is 0 for all weights and errors."""
        return self.system is None

    def sympy(self) -> Expr:
        """Return the hyperdeterminant as a polynomial in the cumulants of the variables."""
        first, *others = self.sets
        check_limit(factorial(len(first)) ** len(others), TERMS, "terms")
        orders = [(order, sympy.LeviCivita(*order)) for order in permutations(range(len(first)))]
        terms = []
        for chosen in product(orders, repeat=len(others)):
            columns = [[s[i] for i in order] for s, (order, _) in zip(others, chosen, strict=True)]
            terms.append(prod(sign for _, sign in chosen) * prod(map(moment, first, *columns)))
        return sympy.Add(*terms)

    def _blocks(self) -> Iterator[str]:
        if self.system is not None:
            sides = " after the first" * (len(self.sets) % 2)
            yield f"The determinant does not vanish. These treks do not meet on any side{sides}:"
            yield from (f"  {trek}" for trek in self.system)
        elif self.separator is None:
            yield "The determinant vanishes, though no set of so few vertices separates."
        elif not any(self.separator):
            yield "The determinant vanishes: no trek joins the sets."
        else:
            yield "The determinant vanishes. Every trek passes through one of these:"
            for side, names in enumerate(self.separator, 1):
                yield from (f"  {quoted(name)} on side {side}" for name in names)


def hyperdeterminant(
    graph: GraphLike, *sets: str | Sequence[str], free: bool = False
) -> Hyperdeterminant:
    """Return whether the order-k cumulants on k ordered sets of one size have determinant 0.

    >>> graph = "{A B} -> M -> {X Y}"
    >>> hyperdeterminant(graph, ["A", "B"], ["X", "Y"])
    The determinant vanishes. Every trek passes through one of these:
      M on side 2
    >>> hyperdeterminant(graph, ["X", "Y"], ["A", "B"], ["A", "B"]).vanishes
    False
    """
    diagram = Diagram(graph, free)
    ends = tuple(diagram.vertices([names] if isinstance(names, str) else names) for names in sets)
    if len(ends) < 2 or len(set(map(len, ends))) > 1 or not ends[0]:
        sizes = ", ".join(str(len(names)) for names in ends) or "none"
        raise QueryError(f"A determinant needs two or more sets of one size, but has {sizes}.")
    for names in ends:
        if len(set(names)) < len(names):
            raise QueryError(f"The set {', '.join(map(quoted, names))} repeats a vertex.")
    search = _Search(diagram, ends)
    for a, b in combinations(search.counted, 2):
        if (separator := search.cut_between(a, b)) is not None:
            return Hyperdeterminant(ends, None, separator)
    system = search.system()
    return Hyperdeterminant(ends, system, None if system else search.separator())


class _Search:
    def __init__(self, diagram: Diagram, ends: tuple[Path, ...]) -> None:
        self.diagram, self.ends, self.size = diagram, ends, len(ends[0])
        self.counted = range(len(ends) % 2, len(ends))
        self.above = [diagram.ancestors(names) for names in ends]
        every = [(name,) for name in diagram.arrows] + diagram.joint
        self.sources = [s for s in every if all(some.intersection(s) for some in self.above)]
        self.networks = [Network(self.arcs(side), _is_edge) for side in range(len(ends))]
        self.steps = count(1)

    def arcs(self, side: int) -> Iterator[tuple[object, object]]:
        """Yield the arcs from the sources to one set. A vertex's node is (side, name)."""
        arrows, above = self.diagram.arrows, self.above[side]
        for source in self.sources:
            # A side that does not count needs only a matching of sources to descendants.
            below = source if side in self.counted else reached(arrows, source)
            targets = source if side in self.counted else self.ends[side]
            yield from ((source, (side, v)) for v in targets if v in below and v in above)
        if side in self.counted:
            yield from (((side, a), (side, b)) for a, b in arrows.edges if b in above)

    def nodes(self, side: int) -> list[tuple[int, str]]:
        return [(side, name) for name in self.ends[side]]

    def across(self, a: int, b: int) -> Network:
        """Return the network that runs up side `a` to a source, and down side `b`."""
        upwards = [(head, tail) for tail, head in self.arcs(a)]
        return Network([*upwards, *self.arcs(b)], lambda node: isinstance(node[0], str))

    def cut_between(self, a: int, b: int) -> Separator | None:
        """Return a separator on two sides alone, if one is small enough."""
        cut = self.across(a, b).cut(self.nodes(a), self.nodes(b))
        return self.by_side(cut) if len(cut) < self.size else None

    def by_side(self, nodes: Iterable[tuple[int, str]]) -> Separator:
        nodes = list(nodes)
        sides = range(len(self.ends))
        return tuple(self.diagram.ordered(v for at, v in nodes if at == side) for side in sides)

    def rank(self, sources: Sequence[Source]) -> int:
        """Return the most paths that these sources can send to the side that takes fewest."""
        check_limit(next(self.steps), SEARCH_STEPS, "sets of sources to try")
        return min(len(net.paths(sources, self.nodes(at))) for at, net in enumerate(self.networks))

    def system(self) -> tuple[Trek, ...] | None:
        """Return a trek system from the first set of sources that serves every side."""
        a, b = self.counted[-2:]
        paths = self.across(a, b).paths(self.nodes(a), self.nodes(b))
        guess = [node for path in paths for node in path if isinstance(node[0], str)]
        # A multidirected edge can top as many treks as it has members.
        pool = [s for s in dict.fromkeys([*guess, *self.sources]) for _ in s]
        chosen = guess if self.rank(guess) == self.size else self.extended([], pool)
        if chosen is None:
            return None
        sides = [self.sides(sorted(chosen), side) for side in range(len(self.ends))]
        return tuple(map(Trek, sorted(zip(*sides, strict=True))))

    def extended(self, chosen: list[Source], pool: list[Source]) -> list[Source] | None:
        if len(chosen) == self.size:
            return chosen
        places = range(len(pool))
        for at in places if chosen else tracked(places, "Trying sets of sources", len(pool)):
            if self.rank(more := [*chosen, pool[at]]) == len(more):
                if self.rank([*chosen, *pool[at:]]) < self.size:
                    break
                if found := self.extended(more, pool[at + 1 :]):
                    return found
        return None

    def sides(self, chosen: list[Source], side: int) -> list[Path]:
        """Return the path from each chosen source to one set, in the order of the sources."""
        paths = sorted(self.networks[side].paths(chosen, self.nodes(side)))
        if side in self.counted:
            return [tuple(name for _, name in path[1:]) for path in paths]
        return [self.shortest(source, [end], ()) for source, (_, end) in paths]

    def shortest(self, source: Source, ends: Sequence[str], avoided: Sequence[str]) -> Path:
        """Return a shortest path from a source to one of `ends`, or () if there is none."""
        open_part = nx.restricted_view(self.diagram.arrows, avoided, [])
        found = []
        for start in source:
            paths = {} if start in avoided else nx.single_source_shortest_path(open_part, start)
            found += [tuple(paths[end]) for end in ends if end in paths]
        return min(found, key=len, default=())

    def separator(self) -> Separator | None:
        """Return a least separator. It must meet any trek that is still open, so branch on one."""
        level: dict[frozenset[tuple[int, str]], None] = {frozenset(): None}
        for _ in range(self.size if len(self.ends) > 2 else 0):
            larger: dict[frozenset[tuple[int, str]], None] = {}
            for nodes in level:
                check_limit(next(self.steps), SEARCH_STEPS, "separating sets to try")
                blocked = self.by_side(nodes)
                candidates = (
                    list(map(self.shortest, [source] * len(blocked), self.ends, blocked))
                    for source in self.sources
                )
                trek = next(filter(all, candidates), None)
                if trek is None:
                    return blocked
                larger |= {nodes | {(at, v)}: None for at in self.counted for v in trek[at]}
            level = larger
        return None


def _is_edge(node: tuple[object, ...]) -> bool:
    return isinstance(node[0], str) and len(node) > 1

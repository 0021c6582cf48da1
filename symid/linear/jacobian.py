"""Proof that a weight is not identified: a direction in which it moves and no covariance does.

Ranks are found exactly, at a random point modulo a prime. A rank there falls short of the generic
one with a chance of about its degree over the prime.
"""

from itertools import combinations
from random import Random

from sympy import GF
from sympy.polys.matrices import DomainMatrix

from symid.graph.mixed import Edge
from symid.linear.diagram import Diagram

JACOBIAN_VERTICES = 150
_FIELD = GF(2**61 - 1)


def unidentified(whole: Diagram, observed: Diagram, unknown: list[Edge]) -> list[Edge]:
    """Return the edges of `unknown` that take infinitely many values for generic covariances.

    The errors' covariance (I - L)' S (I - L) must keep its form while those weights move.
    """
    names, causes = observed.graph.names, whole.graph.latent
    children = [list(whole.arrows[cause]) for cause in causes]
    if not unknown or len(names) > JACOBIAN_VERTICES or not all(map(whole.is_plain_cause, causes)):
        return []
    random, place = Random(0), observed.place

    def generic() -> object:
        return _FIELD(random.getrandbits(60))

    def matrix(entries: dict[tuple[int, int], object], *shape: int) -> DomainMatrix:
        return DomainMatrix.from_dok(entries, shape or (len(names),) * 2, _FIELD)

    loadings = {(at, place[v]): generic() for at, own in enumerate(children) for v in own}
    free = {(place[a], place[b]): generic() for a, b in whole.joint}
    half = matrix(free | {(v, v): generic() for v in range(len(names))})
    factors = matrix(loadings, len(causes), len(names))
    errors = half + half.transpose() + factors.transpose() * factors
    unmixing = {(place[a], place[b]): generic() for a, b in observed.graph.directed}
    mixing = matrix(unmixing | {(v, v): _FIELD(1) for v in range(len(names))}).inv()
    with_variables = (errors * mixing).to_list()

    pairs = [p for p in combinations(range(len(names)), 2) if p not in free and p[::-1] not in free]
    row = {pair: at for at, (a, b) in enumerate(pairs) for pair in ((a, b), (b, a))}
    # Each column is how one parameter moves the covariances of one error with the others.
    columns = [(place[v], [of[place[q]] for of in with_variables]) for q, v in unknown]
    columns += [(v, factors.to_list()[cause]) for cause, v in loadings]
    entries = {
        (row[y, v], at): value
        for at, (v, values) in enumerate(columns)
        for y, value in enumerate(values)
        if value and (y, v) in row
    }
    directions = matrix(entries, len(pairs), len(columns)).nullspace().to_list()
    return [edge for at, edge in enumerate(unknown) if any(way[at] for way in directions)]

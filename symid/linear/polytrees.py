"""The second and third moments of a polytree (Améndola et al. 2023)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, combinations_with_replacement
from math import comb
from typing import Any

import networkx as nx
import numpy as np

from symid.api.graph import GraphLike
from symid.errors import DataError, GraphError
from symid.limits import check_limit
from symid.linear.diagram import Diagram, Path
from symid.linear.display import Displayed, edge_text
from symid.linear.symbols import Expr, error_cumulant, moment
from symid.tables.tally import Array

EQUATIONS = 200_000


def polytree_equations(graph: GraphLike, *, complete: bool = False) -> list[Expr]:
    """Return the polynomials that vanish on a polytree's covariances s and third cumulants t.

    They are the entries with no trek, and for each edge the 2 x 2 minors that hold the variance of
    its tail. If `complete`, they are all the minors, of every pair that a trek joins.

    >>> polytree_equations("A -> B")
    [s[A, A]*t[A, A, B] - s[A, B]*t[A, A, A], s[A, A]*t[A, B, B] - s[A, B]*t[A, A, B]]
    """
    diagram = _polytree(graph)
    names = diagram.graph.names
    check_limit(comb(len(names) + 2, 3), EQUATIONS, "third cumulants")
    above = {name: diagram.ancestors([name]) for name in names}

    @cache
    def top(*ends: str) -> str | None:
        common = set.intersection(*(above[end] for end in ends))
        return max(common, key=lambda name: len(above[name]), default=None)

    rests: list[Path] = [(name,) for name in names]
    rests += combinations_with_replacement(names, 2)
    entries = (ends for k in (2, 3) for ends in combinations_with_replacement(names, k))
    equations = [moment(*ends) for ends in entries if top(*ends) is None]
    for a, b in combinations(names, 2) if complete else diagram.graph.directed:
        shared = [rest for rest in rests if top(a, *rest) == top(b, *rest) is not None]
        count = comb(len(shared), 2) if complete else len(shared)
        check_limit(len(equations) + count, EQUATIONS, "equations")
        pairs = combinations(shared, 2) if complete else (((a,), rest) for rest in shared)
        equations += [
            moment(a, *left) * moment(b, *right) - moment(b, *left) * moment(a, *right)
            for left, right in pairs
        ]
    distinct: dict[Expr, None] = {}
    for equation in equations:
        if equation != 0 and -equation not in distinct:
            distinct[equation] = None
    return list(distinct)


@dataclass(frozen=True, repr=False)
class Membership(Displayed):
    """True if moments belong to a polytree. Otherwise `violated` is a cumulant that should be 0."""

    violated: Expr | None
    value: Any = 0

    def __bool__(self) -> bool:
        return self.violated is None

    def _blocks(self) -> Iterator[str]:
        if self.violated is None:
            yield "The moments belong to the polytree's model."
        else:
            yield f"The moments are outside the model: {self.violated} is {self.value}, not 0."


def polytree_membership(
    graph: GraphLike, second: Any, third: Any, *, tolerance: float = 1e-9
) -> Membership:
    """Return whether a covariance matrix and a tensor of third cumulants belong to a polytree.

    Both are indexed as `graph.vertices`. Fractions stay exact; `tolerance` is in standard units.
    For data, which never meet equations exactly, use `goodness_of_fit`.

    >>> third = [[[2, 2], [2, 2]], [[2, 2], [2, 3]]]
    >>> [bool(polytree_membership(g, [[1, 1], [1, 2]], third)) for g in ("A -> B", "A; B -> A")]
    [True, False]
    """
    diagram = _polytree(graph)
    names = diagram.graph.names
    s, t = _tensor(second, 2, len(names)), _tensor(third, 3, len(names))
    if np.linalg.eigvalsh(s.astype(float)).min() <= 0:
        raise DataError("The covariance matrix is not positive definite.")
    unmixing = np.eye(len(names), dtype=object if s.dtype == object else float)
    for u, v in ((diagram.place[a], diagram.place[b]) for a, b in diagram.graph.directed):
        unmixing[u, v] = -s[u, v] / s[u, u]
    spreads = np.sqrt(s.diagonal().astype(float))
    for errors in (s, t):
        units = np.ones(())
        for _ in range(errors.ndim):
            errors, units = (
                np.tensordot(errors, unmixing, (0, 0)),
                np.multiply.outer(units, spreads),
            )
        sizes = np.abs(errors.astype(float)) / units
        np.fill_diagonal(sizes, 0)
        if sizes.max() > tolerance:
            at = np.unravel_index(sizes.argmax(), sizes.shape)
            return Membership(error_cumulant(*(names[v] for v in at)), errors[at])
    return Membership(None)


def _polytree(graph: GraphLike) -> Diagram:
    diagram = Diagram(graph)
    if diagram.graph.bidirected or diagram.graph.latent:
        raise GraphError("A polytree has no bidirected edge and no latent vertex.")
    _ = diagram.graph.unprojected  # refuses a directed cycle
    for loop in nx.cycle_basis(diagram.arrows.to_undirected()):
        shown = edge_text([*loop, loop[0]], "-")
        raise GraphError(f"The graph is not a polytree: its skeleton has the cycle {shown}.")
    return diagram


def _tensor(values: Any, order: int, size: int) -> Array:
    what = f"The cumulants of order {order}"
    try:
        tensor = np.asarray(values)
        floats = tensor.astype(float)
    except (TypeError, ValueError):
        raise DataError(f"{what} must be an array of numbers.") from None
    if tensor.shape != (size,) * order:
        raise DataError(f"{what} need the shape {(size,) * order}, not {tensor.shape}.")
    slack = 1e-9 * np.abs(floats).max(initial=0)
    if not all((np.abs(floats - floats.swapaxes(0, at)) <= slack).all() for at in range(1, order)):
        raise DataError(f"{what} must be finite, and the same for every order of their indices.")
    return tensor if tensor.dtype == object else floats

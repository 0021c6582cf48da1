"""Sources that yield no whole district may still supply an ordinary formula, term by term.

This is how a selected sample and a census of some covariates combine (Bareinboim, Tian and Pearl
2014). It is sound, but finding nothing proves nothing.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, islice

from symid.expression.nodes import Estimand, Expr, Sum, Term, Variable, Variables
from symid.expression.query import Quantity, quantities
from symid.expression.scope import by_name, map_children, product, terms
from symid.graph.admg import Admg
from symid.graph.bitsets import Bits, members
from symid.graph.separation import open_walks
from symid.identification.sources import Source
from symid.identification.spelling import SELECTED

_MOST_SETS = 64  # of covariates to try conditioning one term on


def substitutions(
    estimand: Estimand, graph: Admg, sources: Mapping[str, Sequence[Source]]
) -> dict[Term, Expr] | None:
    """Return an equal expression in the sources' terms for each term, or None if one has none.

    `sources` has them as they bear on each population, `p` or `p*`.
    """
    primes = {event.name: 1 for q in quantities(estimand.query) for event in q.events}
    for term in terms(estimand):
        primes |= {v.name: max(v.primes + 1, primes.get(v.name, 0)) for v in term.variables}
    found: dict[Term, Expr] = {}
    for term in terms(estimand):
        if not term.is_kernel and term not in found:
            supplied = _Supply(graph, sources[term.source], primes).any_way(term)
            if supplied is None:
                return None
            found[term] = supplied
    return found


def substituted(
    estimand: Estimand, replacements: dict[Term, Expr], given: tuple[Quantity, ...]
) -> Estimand:
    """Return the formula with its terms replaced by those of the `given` distributions."""

    def rewrite(expr: Expr) -> Expr:
        return (
            replacements.get(expr, expr) if isinstance(expr, Term) else map_children(rewrite, expr)
        )

    kernels = tuple(replace(kernel, body=rewrite(kernel.body)) for kernel in estimand.kernels)
    return replace(estimand, body=rewrite(estimand.body), kernels=kernels, given=given)


class _Supply:
    def __init__(self, graph: Admg, sources: Sequence[Source], primes: dict[str, int]) -> None:
        self.graph, self.primes = graph, primes
        self.sources = sorted((s for s in sources if not s.do), key=lambda s: bool(s.selected))

    def bits(self, variables: Variables) -> Bits:
        return self.graph.bits(variable.name for variable in variables)

    def any_way(self, term: Term) -> Expr | None:
        """Return the term as it stands, split by the chain rule, or averaged over covariates."""
        if found := self.direct(term):
            return found
        if len(term.head) == 1:
            return self.averaged(term)
        return self.chained(term, self.any_way)

    def chained(self, term: Term, supply: Callable[[Term], Expr | None]) -> Expr | None:
        """Return p(B | C) p(A | B, C) for the longest p(B | C) that one source has."""
        factors = []
        while term.head:
            for size in range(len(term.head), 0, -1):
                part = replace(term, head=term.head[:size])
                if found := (self.direct if size > 1 else supply)(part):
                    break
            else:
                return None
            factors.append(found)
            term = replace(term, head=term.head[size:], tail=by_name(term.tail + part.head))
        return product(factors)

    def direct(self, term: Term) -> Term | None:
        """Return the term from a source whose selection and differences do not reach it."""
        head, tail = self.bits(term.head), self.bits(term.tail)
        by_tail, by_head = open_walks(self.graph, head, tail)
        relevant, rising = by_tail | by_head, by_tail & ~tail | by_head & tail
        for source in self.sources:
            unmeasured = (head | tail & relevant) & ~source.measured
            if not (unmeasured or source.selected & relevant or source.differs & rising):
                kept = [v for v in term.tail if self.bits((v,)) & relevant]
                kept += [Variable(name, 0, SELECTED) for name in self.graph.named(source.selected)]
                return replace(term, tail=tuple(kept), source=source.label)
        return None

    def averaged(self, term: Term) -> Expr | None:
        """Return the sum over W of p(W | B) p(A | B, W), for the fewest covariates W that work."""
        for source in self.sources:
            if source.selected:
                continue
            spare = members(source.measured & ~self.bits(term.variables))
            subsets = (c for size in range(1, len(spare)) for c in combinations(spare, size))
            for chosen in [*islice(subsets, _MOST_SETS), spare] if spare else []:
                names = (self.graph.names[v] for v in chosen)
                bound = tuple(Variable(name, self.primes.get(name, 0)) for name in names)
                inner = self.direct(replace(term, tail=by_name(term.tail + bound)))
                weights = inner and self.chained(Term(bound, term.tail), self.direct)
                if inner and weights:
                    return Sum(bound, product([weights, inner]))
        return None

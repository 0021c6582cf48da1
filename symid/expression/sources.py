"""Which given distribution a term comes from."""

from collections.abc import Sequence

from symid.expression.nodes import TARGET, Term
from symid.expression.query import Quantity


def supplier(term: Term, given: Sequence[Quantity]) -> Quantity:
    """Return the first given distribution that has `term` as a margin or conditional."""
    done, seen = {v.name for v in term.do}, {v.name for v in term.head + term.tail}
    for source in given:
        measured, fixed, selected = ({event.name for event in part} for part in source[:3])
        if (
            source.in_target == (term.source == TARGET)
            and done == fixed
            and selected <= seen <= measured | selected
        ):
            return source
    raise LookupError(f"no given distribution has the term on {', '.join(sorted(seen))}")

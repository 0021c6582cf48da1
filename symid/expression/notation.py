"""Queries in the query language. Messages at every level name them."""

from symid.expression.nodes import OBSERVED, TARGET, population
from symid.expression.query import Contrast, Event, Query
from symid.names import quoted, quoted_value


def event_text(event: Event) -> str:
    """Return an event such as `Y[X=0]=1`."""
    text = quoted(event.name)
    if event.settings:
        text += f"[{', '.join(map(event_text, event.settings))}]"
    return text if event.value is None else f"{text}={quoted_value(event.value)}"


def query_text(query: Query) -> str:
    """Return a query in the query language."""
    if isinstance(query, Contrast):
        return f"{query_text(query.left)} {query.operator} {query_text(query.right)}"
    parts = query.outcomes, query.treatments, query.conditions
    outcomes, treatments, conditions = (", ".join(map(event_text, part)) for part in parts)
    source = population(query)
    return term_text(source, query.is_mean, outcomes, treatments, conditions)


def term_text(source: str, is_mean: bool, head: str, do: str, tail: str) -> str:
    """Return `p(head | do(do), tail)` or its mean, from the text of each part."""
    if do:
        tail = f"do({do}), {tail}" if tail else f"do({do})"
    inside = f"{head} | {tail}" if tail else head
    if not is_mean:
        return f"{source}({inside})"
    return f"E{source[1:]}[{inside}]" if source in (OBSERVED, TARGET) else f"E_{source}[{inside}]"

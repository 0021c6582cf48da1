"""A query, with the graph and the distributions that it must be answered from."""

from collections.abc import Iterable
from typing import NamedTuple

from symid.errors import QueryError
from symid.expression.nodes import population
from symid.expression.query import Event, Quantity, Query, quantities
from symid.graph.bitsets import Bits
from symid.graph.mixed import MixedGraph
from symid.identification.roles import check_query
from symid.identification.sources import Source, default_given, differing, read_given, source_of
from symid.parsing.queries import parse_query

_EFFECTS = ("ATE", "ATT", "CDE", "NDE", "NIE", "PSE")


class Problem(NamedTuple):
    """A checked query. `given` is empty when there is just the observed joint distribution."""

    query: Query
    graph: MixedGraph
    given: tuple[Quantity, ...] = ()
    differs: Bits = 0

    def sources(self, quantity: Quantity) -> list[Source]:
        """Return the given distributions, as they bear on one quantity of the query."""
        shape = self.graph.admg
        if not self.given:
            return [Source(population(quantity), shape.vertices)]
        return [source_of(given, shape, quantity.in_target, self.differs) for given in self.given]


def pose(
    text: str | None,
    graph: MixedGraph,
    given: Iterable[str] | None = None,
    differs: Iterable[str] | None = None,
) -> Problem:
    """Return the problem that the user's words state, or raise an error that says what is wrong.

    Without `text`, the query is the effect of the graph's marked exposure on its outcome.
    """
    query = read_query(text, graph)
    asked = quantities(query)
    if given is not None:
        stated = read_given(given, graph)
        if not stated:
            raise QueryError("`given` is empty. List a distribution, or leave it out.")
    elif differs is not None or graph.selected or asked[0].in_target or asked[-1].in_target:
        defaults = (default_given(quantity, graph, differs is not None) for quantity in asked)
        stated = tuple(dict.fromkeys(source for group in defaults for source in group))
    else:
        return Problem(query, graph)
    if differs is None and len({quantity.in_target for quantity in (*asked, *stated)}) > 1:
        raise QueryError(
            "There are two populations, p and p*, but nothing says how they differ.\n"
            "List the variables whose mechanisms may differ in `differs`; [] if there are none."
        )
    return Problem(query, graph, stated, differing(differs or (), graph))


def read_query(text: str | None, graph: MixedGraph) -> Query:
    """Return a query, or the one that an effect's name stands for, checked against the graph."""
    query: Query
    if text is None:
        query = _marked_query(graph)
    elif isinstance(text, str) and text.lstrip()[:3].upper() in _EFFECTS:
        from symid.identification.named_effects import named_query

        query = named_query(text, graph)
    else:
        query = parse_query(text)
    check_query(query, graph, text or "")
    return query


def _marked_query(graph: MixedGraph) -> Quantity:
    if not (graph.exposure and graph.outcome):
        raise QueryError(
            "There is no query. Give one, such as 'p(Y | do(X))', "
            "or mark the graph: X [exposure]; Y [outcome]."
        )
    return Quantity(tuple(map(Event, graph.outcome)), tuple(map(Event, graph.exposure)))

"""The few edges of a graph that already leave a query without a formula."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from symid.errors import QueryError
from symid.expression.query import Event, Query, all_events, quantities
from symid.graph.admg import ancestors
from symid.graph.mixed import MixedGraph
from symid.identification.engine import verdict
from symid.identification.problem import Problem
from symid.identification.shrinking import shrink
from symid.names import quoted

_EDGES_PER_VERDICT = 40  # what a verdict costs beyond its edges


class Edge(NamedTuple):
    """`first -> second` or `first <-> second`."""

    first: str
    arrow: str
    second: str

    def __str__(self) -> str:
        return f"{quoted(self.first)} {self.arrow} {quoted(self.second)}"


def names_in(query: Query) -> list[str]:
    """Return the variables of a query, subscripts included."""
    events = [event for quantity in quantities(query) for event in all_events(quantity.events)]
    return list(dict.fromkeys(event.name for event in events))


def relevant_edges(problem: Problem) -> list[Edge]:
    """Return the edges among the ancestors of the query and the selection, the query's last."""
    graph, asked = problem.graph, set(names_in(problem.query))
    whole = graph.unprojected
    kept = set(whole.named(ancestors(whole, whole.bits([*asked, *graph.selected]))))
    edges = [
        Edge(a, arrow, b)
        for arrow, pairs in (("->", graph.directed), ("<->", graph.bidirected))
        for a, b in pairs
        if a in kept and b in kept
    ]
    return sorted(edges, key=lambda edge: (edge.first in asked) + (edge.second in asked))


def on_graph(problem: Problem, graph: MixedGraph) -> Problem:
    """Return the problem on another graph. The given distributions lose what it lacks."""
    if not problem.given:
        return Problem(problem.query, graph)
    seen = set(graph.vertices)

    def kept(events: Iterable[Event]) -> tuple[Event, ...]:
        return tuple([event for event in events if event.name in seen])

    given = tuple(
        source._replace(outcomes=kept(source.outcomes), treatments=kept(source.treatments))
        for source in problem.given
    )
    differs = seen.intersection(problem.graph.admg.named(problem.differs))
    return Problem(problem.query, graph, given, graph.admg.bits(differs))


def on_edges(problem: Problem, edges: Sequence[Edge]) -> Problem:
    """Return the problem on these edges alone."""
    ends = {name for edge in edges for name in edge[::2]}
    graph = MixedGraph.from_edges(
        [(a, b) for a, arrow, b in edges if arrow == "->"],
        [(a, b) for a, arrow, b in edges if arrow == "<->"],
        names=names_in(problem.query),
        latent=[name for name in problem.graph.latent if name in ends],
        selected=problem.graph.selected,
    )
    return on_graph(problem, graph)


class Judge:
    """Gives verdicts, and counts their cost in edges, so that no search depends on the clock."""

    def __init__(self, allowance: int) -> None:
        self.allowance = allowance

    @property
    def is_spent(self) -> bool:
        """Whether the allowance is used up."""
        return self.allowance <= 0

    def has_formula(self, problem: Problem) -> bool | None:
        """Return whether symid finds a formula, or None if the query has lost its meaning."""
        graph = problem.graph
        self.allowance -= len(graph.directed) + len(graph.bidirected) + _EDGES_PER_VERDICT
        try:
            return verdict(problem) is True
        except QueryError:  # Without some edges, a condition across worlds can be impossible.
            return None

    def witness(self, problem: Problem, edges: Sequence[Edge]) -> list[Edge]:
        """Return a part of `edges` without a formula: a minimal one, if half the allowance does."""
        floor = self.allowance // 2

        def is_blocked(kept: list[Edge]) -> bool:
            return self.allowance > floor and self.has_formula(on_edges(problem, kept)) is False

        return shrink(edges, is_blocked)

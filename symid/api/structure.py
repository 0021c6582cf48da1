"""Questions about a graph's structure, by name.

Each function takes the graph first, and answers for its latent projection. Sets of names come
back as tuples in a topological order.
"""

from collections.abc import Iterable, Iterator

from symid import limits
from symid.api.graph import Graph, GraphLike, as_graph
from symid.errors import GraphError, suggestion
from symid.graph import admg, fixing, separation
from symid.graph.bitsets import Bits, neighbours
from symid.graph.mixed import MARKS
from symid.names import listed, quoted

Names = str | Iterable[str]  # one name, or several


def vertex_set(graph: Graph, names: Names) -> Bits:
    """Return the bit set of one or several observed vertices, or raise `GraphError`."""
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        if name not in graph.admg.number:
            raise GraphError(f"{name!r} is not in the graph. {suggestion(str(name), graph.names)}")
        if not graph.admg.vertices >> graph.admg.number[name] & 1:
            raise GraphError(f"{quoted(name)} is latent. Remove its mark to ask about it.")
    return graph.admg.bits(names)


def graph_of(shape: admg.Admg, like: Graph) -> Graph:
    """Return a bit-set graph by name, with the marks and positions that it had in `like`."""
    kept = set(shape.named(shape.vertices))
    marks = {mark: kept.intersection(getattr(like, mark)) for mark in MARKS}
    return Graph.from_edges(
        shape.pairs(shape.children),
        shape.pairs(shape.siblings),
        names=[name for name in like.names if name in kept],
        positions={name: at for name, at in like.positions.items() if name in kept},
        **(marks | {"fixed": set(shape.named(shape.fixed))}),
    )


def latent_projection(graph: GraphLike, hide: Names = ()) -> Graph:
    """Return the graph on the observed vertices alone, less any more to `hide`.

    >>> print(latent_projection("X -> Y; U -> {X Y}; U [latent]"))
    X -> Y; X <-> Y
    """
    graph = as_graph(graph)
    keep = graph.admg.vertices & ~vertex_set(graph, hide)
    return graph_of(admg.project(graph.admg, keep), graph)


def parents(graph: GraphLike, vertices: Names) -> tuple[str, ...]:
    """Return the vertices with a directed edge into one of `vertices`."""
    graph = as_graph(graph)
    return graph.admg.named(neighbours(graph.admg.parents, vertex_set(graph, vertices)))


def children(graph: GraphLike, vertices: Names) -> tuple[str, ...]:
    """Return the vertices with a directed edge from one of `vertices`."""
    graph = as_graph(graph)
    return graph.admg.named(neighbours(graph.admg.children, vertex_set(graph, vertices)))


def ancestors(graph: GraphLike, vertices: Names) -> tuple[str, ...]:
    """Return `vertices` and all with a directed path to one of them.

    >>> ancestors("X -> M -> Y", "M")
    ('X', 'M')
    """
    graph = as_graph(graph)
    return graph.admg.named(admg.ancestors(graph.admg, vertex_set(graph, vertices)))


def descendants(graph: GraphLike, vertices: Names) -> tuple[str, ...]:
    """Return `vertices` and all with a directed path from one of them.

    >>> descendants("X -> M -> Y", "M")
    ('M', 'Y')
    """
    graph = as_graph(graph)
    return graph.admg.named(admg.descendants(graph.admg, vertex_set(graph, vertices)))


def districts(graph: GraphLike) -> tuple[tuple[str, ...], ...]:
    """Return the sets of random vertices that bidirected edges connect.

    >>> districts("X -> M -> Y; X <-> Y")
    (('X', 'Y'), ('M',))
    """
    shape = as_graph(graph).admg
    return tuple(map(shape.named, admg.districts(shape)))


def markov_blanket(graph: GraphLike, vertex: str) -> tuple[str, ...]:
    """Return the rest of the district of `vertex`, and that district's parents.

    This is the set that fixing conditions on. It holds no children unless they qualify.

    >>> markov_blanket("X -> M -> Y; X <-> Y", "Y")
    ('X', 'M')
    """
    graph = as_graph(graph)
    return graph.admg.named(admg.markov_blanket(graph.admg, vertex_set(graph, vertex)))


def is_m_separated(graph: GraphLike, first: Names, second: Names, given: Names = ()) -> bool:
    """Return whether `given` blocks every path between two sets. Fixed vertices count as given.

    >>> is_m_separated("A -> C <-> B", "A", "B"), is_m_separated("A -> C <-> B", "A", "B", "C")
    (True, False)
    """
    graph = as_graph(graph)
    a, b, c = (vertex_set(graph, names) for names in (first, second, given))
    if shared := (a & b) | (a & c) | (b & c):
        raise GraphError(f"The three sets share {listed(graph.admg.named(shared))}. They must not.")
    return separation.is_separated(graph.admg, a, b, c)


def fixable(graph: GraphLike) -> tuple[str, ...]:
    """Return the random vertices that have no descendant in their own district.

    >>> fixable("X -> M -> Y; X <-> Y")
    ('M', 'Y')
    """
    shape = as_graph(graph).admg
    return shape.named(fixing.fixable(shape))


def fix(graph: GraphLike, *vertices: str) -> Graph:
    """Return the conditional graph left by fixing `vertices` in turn.

    >>> print(fix("X -> M -> Y; X <-> Y", "M"))
    X; M [fixed]; Y; M -> Y; X <-> Y
    """
    graph = as_graph(graph)
    shape = graph.admg
    for name in vertices:
        vertex = vertex_set(graph, name)
        if vertex & shape.fixed:
            raise GraphError(f"{quoted(name)} is fixed already.")
        if blocking := admg.descendants(shape, vertex) & admg.district(shape, vertex) & ~vertex:
            raise GraphError(
                f"{quoted(name)} is not fixable: its district holds its descendant "
                f"{quoted(shape.named(blocking)[0])}. "
                f"You can fix {listed(shape.named(fixing.fixable(shape)))}."
            )
        shape = fixing.fix(shape, vertex)
    return graph_of(shape, graph)


def is_reachable(graph: GraphLike, vertices: Names) -> bool:
    """Return whether some sequence of fixings leaves just `vertices` random."""
    graph = as_graph(graph)
    return fixing.is_reachable(graph.admg, vertex_set(graph, vertices))


def reachable_sets(graph: GraphLike) -> Iterator[tuple[str, ...]]:
    """Yield each non-empty set that fixing can leave random, largest first.

    >>> list(reachable_sets("X -> Y; X <-> Y"))
    [('X', 'Y'), ('X',)]
    """
    shape = as_graph(graph).admg
    for count, vertices in enumerate(fixing.reachable_sets(shape), 1):
        limits.check_limit(count, limits.REACHABLE_SETS, "reachable sets")
        yield shape.named(vertices)

"""Which variables a formula mentions. Its length depends on this more than on any rewriting."""

from collections import deque
from collections.abc import Callable, Iterator

from symid.graph.admg import Admg
from symid.graph.bitsets import Bits, Edges, closure, members, neighbours

# Whether the query is identified with these bidirected edges and these vertices hidden, where
# only the districts in the last set have changed.
Verdict = Callable[[Edges, Bits, Bits], bool]
_FEW = 12  # spare vertices, up to which trying each alone is quicker than two passes


def blanket(graph: Admg, anchors: Bits, ancestral: Bits) -> Bits:
    """Return the anchors' Markov blanket: they, their children, those districts and their parents.

    Projecting onto the treatments' blanket leaves their districts, and so the verdict, unchanged.
    """
    family = anchors | neighbours(graph.children, anchors) & ancestral
    core = closure(graph.siblings, family, ancestral)
    return core | neighbours(graph.parents, core)


def _hiding(
    graph: Admg, siblings: Edges, hidden: Bits, batch: list[int], holds: Verdict
) -> tuple[Edges, Bits] | None:
    """Return the bidirected edges and the hidden set with `batch` hidden too, if the verdict holds.

    To hide a vertex is to confound it with its children, which needs no projection.
    """
    trial, added = list(siblings), 0
    for v in batch:
        added |= 1 << v
        trial[v] |= (children := graph.children[v])
        while children:
            child = children.bit_length() - 1
            trial[child] |= 1 << v
            children ^= 1 << child
    hidden |= added
    return (trial, hidden) if holds(trial, hidden, closure(trial, added, graph.vertices)) else None


def hide(graph: Admg, order: list[int], holds: Verdict) -> Bits:
    """Return the vertices of `order` that can be hidden, each in turn, while the verdict holds.

    Runs of successes go in growing batches: hiding more never helps, so the result is the same.
    """
    siblings, hidden = graph.siblings, 0
    start = streak = 0
    while start < len(order):
        batch = order[start : start + max(1, streak // 2)]
        if found := _hiding(graph, siblings, hidden, batch, holds):
            siblings, hidden = found
            start += len(batch)
            streak += len(batch)
        else:
            start += len(batch) == 1
            streak = len(batch) if len(batch) > 1 else 0
    return hidden


def greedy_hidings(graph: Admg, spare: Bits, holds: Verdict) -> list[Bits]:
    """Return what hiding latest first leaves out, and hiding earliest first if that differs."""
    order = members(spare)
    if len(order) <= _FEW:
        # What cannot be hidden even alone is kept in any order, and often all the rest can go.
        order = [v for v in order if _hiding(graph, graph.siblings, 0, [v], holds)]
        if len(order) < 2 or _hiding(graph, graph.siblings, 0, order, holds):
            return [sum([1 << v for v in order])]
    latest_first = hide(graph, order[::-1], holds)
    if latest_first == spare:
        return [latest_first]
    return list(dict.fromkeys([latest_first, hide(graph, order, holds)]))


def all_hidings(graph: Admg, spare: Bits, holds: Verdict) -> Iterator[Bits | None]:
    """Yield each maximal set that can be hidden, and None for each try that finds nothing new.

    Any other such set hides a vertex that a known one keeps, so the search forces each in turn.
    """
    found: list[Bits] = []
    queue, queued = deque([(0, 0)]), {0}
    while queue:
        forced, likely = queue.popleft()
        hidden = next((known for known in found if not forced & ~known), None)
        if hidden is None:
            if not _hiding(graph, graph.siblings, 0, members(forced), holds):
                yield None
                continue
            # What a neighbouring set hides goes first, since most of it passes in a few batches.
            parts = forced, likely & ~forced, spare & ~(likely | forced)
            hidden = hide(graph, [v for part in parts for v in members(part)[::-1]], holds)
            found.append(hidden)
            yield hidden
        else:
            yield None
        for v in members(spare ^ hidden):
            if forced | 1 << v not in queued:
                queued.add(forced | 1 << v)
                queue.append((forced | 1 << v, hidden))

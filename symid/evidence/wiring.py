"""Two parity models, wired along a hedge (after Shpitser and Pearl 2006).

In the first model the hedge's bits cancel, but only while nothing is set. In the second, its
district ignores the rest. Either way the parity of the district's bits is a rare flip. Paths and
a walk carry that parity to the outcomes.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import islice

from symid.evidence.parity import Bit, Input, Noise, ParityModel
from symid.expression.query import Quantity
from symid.graph.admg import Admg, cut
from symid.graph.bitsets import Bits, members
from symid.graph.mixed import MixedGraph
from symid.identification.effects import reduce_effect
from symid.identification.obstacles import Hedge
from symid.identification.paths import Step, shortest_walks
from symid.identification.roles import roles_of

_MOST_WALKS = 12  # tried from one variable, to make the two sides of a contrast differ


class Wiring:
    """The bits of both models. `signal` has the bit of each vertex that carries the parity."""

    def __init__(self, latent: Iterable[str]) -> None:
        self.latent = frozenset(latent)
        self.inputs: dict[Bit, list[Input]] = {}
        self.ignored: set[tuple[Bit, Input]] = set()  # by the second model
        self.signal: dict[str, Bit] = {}
        self.widths, self.tossed = Counter[str](), Counter[str]()

    def bit(self, name: str) -> Bit:
        """Return a new bit of a variable."""
        bit = Bit(name, self.widths[name])
        self.widths[name] += 1
        self.inputs[bit] = []
        return bit

    def noise(self, kind: str) -> Noise:
        """Return a new coin or flip."""
        self.tossed[kind] += 1
        return Noise(kind, self.tossed[kind])

    def blur(self, bit: Bit) -> None:
        """Give a new bit a coin if it has no input, and otherwise a flip if it is observed."""
        if not self.inputs[bit] or bit.name not in self.latent:
            self.inputs[bit].append(self.noise("flip" if self.inputs[bit] else "coin"))

    def thread(self, graph: Admg, walk: Sequence[Step], first: Bit, last: Bit) -> None:
        """Join two bits along a walk, with a new bit at each inner visit."""
        bits = [first, *(self.bit(graph.names[step.vertex]) for step in walk[1:-1]), last]
        for step, before, after in zip(walk[1:], bits, bits[1:], strict=False):
            if step.edge == "<->":
                coin = self.noise("coin")
                self.inputs[before].append(coin)
                self.inputs[after].append(coin)
            elif step.edge == "->":
                self.inputs[after].append(before)
            else:
                self.inputs[before].append(after)
        for bit in bits[1:-1]:
            self.blur(bit)

    def models(self, names: Iterable[str], order: Admg) -> tuple[ParityModel, ParityModel]:
        """Return both models, in which all of `names` have bits. The newest bit is the lowest."""
        for name in names:
            if not self.widths[name]:
                self.blur(self.bit(name))

        def placed(bit: Bit) -> Bit:
            return Bit(bit.name, self.widths[bit.name] - 1 - bit.place)

        def model(ignored: set[tuple[Bit, Input]]) -> ParityModel:
            equations: dict[Bit, tuple[Input, ...]] = {}
            for bit in sorted(self.inputs, key=lambda bit: (order.number[bit.name], -bit.place)):
                counts = Counter(self.inputs[bit]).items()
                odd = [x for x, count in counts if (count - ((bit, x) in ignored)) % 2]
                parents = [placed(x) for x in odd if isinstance(x, Bit)]
                equations[placed(bit)] = (*parents, *sorted(x for x in odd if isinstance(x, Noise)))
            return ParityModel(equations)

        return model(set()), model(self.ignored)


def wire_hedge(quantity: Quantity, graph: MixedGraph, hedge: Hedge) -> Wiring:
    """Return models of `graph` that agree on what is observed, and differ on `quantity`."""
    wiring, shape, whole = Wiring(graph.latent), graph.admg, graph.unprojected
    latent, names = whole.vertices & ~shape.vertices, shape.names
    effect = reduce_effect(quantity, shape)
    outcomes, _, conditions = effect.reduced
    unset = ~(effect.asked.treatments | effect.asked.conditions & ~conditions)
    downwards = whole._replace(parents=[0] * len(names), siblings=[0] * len(names))

    def link(first: Bit, arrow: str, last: Bit) -> None:
        """Draw an edge of the projection, through the latent vertices that it stands for."""
        start, end = whole.bits([first.name]), whole.bits([last.name])
        view = downwards if arrow == "->" else cut(whole, out_of=start)
        walks = shortest_walks(view, start, end, 0, latent)
        wiring.thread(whole, next(w for w in walks if w[-1].by_arrowhead), first, last)

    bits = {name: wiring.bit(name) for name in hedge.vertices}
    district = shape.bits(hedge.district)
    feeds = _next_steps(shape, district, shape.bits(hedge.vertices))
    edges = [(a, "<->", b) for a, b in hedge.bidirected]
    for a, arrow, b in edges + [(names[v], "->", names[child]) for v, child in feeds.items()]:
        link(bits[a], arrow, bits[b])
        if len(inside := [bits[name] for name in (a, b) if shape.bits([name]) & district]) == 1:
            wiring.ignored.add((inside[0], wiring.inputs[inside[0]][-1]))
    wiring.inputs[bits[hedge.district[-1]]].append(wiring.noise("flip"))

    signal = wiring.signal = {name: bits[name] for name in hedge.district}
    onwards = _next_steps(shape, outcomes | conditions, unset)
    waiting = members(district)
    for v in waiting:
        if v in onwards:
            child = names[onwards[v]]
            if is_new := child not in signal:
                signal[child] = wiring.bit(child)
                waiting.append(onwards[v])
            link(signal[names[v]], "->", signal[child])
            if is_new:
                wiring.blur(signal[child])

    if not shape.bits(signal) & outcomes:
        walks = shortest_walks(whole, outcomes, shape.bits(signal), conditions, unset & ~conditions)
        walk = next(walk for walk in walks if walk[-1].by_arrowhead)
        first, last = (names[step.vertex] for step in (walk[0], walk[-1]))
        signal[first] = wiring.bit(first)
        wiring.thread(whole, walk, signal[first], signal[last])
        wiring.blur(signal[first])
    return wiring


def rewirings(wiring: Wiring, quantity: Quantity, graph: Admg, name: str) -> Iterator[Wiring]:
    """Yield copies of the wiring in which the value of `name` bears on `quantity`.

    A walk from it turns the parity over or, failing that, reaches an outcome on its own.
    """
    outcomes, treatments, conditions = roles_of(quantity, graph)
    view, seen, start = cut(graph, into=treatments), outcomes | conditions, graph.bits([name])
    for ends, to_signal in ((graph.bits(wiring.signal), True), (outcomes, False)):
        walks = shortest_walks(view, start, ends, seen, ~(seen | treatments))
        for walk in islice(walks, _MOST_WALKS):
            end = graph.names[walk[-1].vertex]
            for reuses in (True, False)[walk[1].edge != "->" or not wiring.widths[name] :]:
                wired = deepcopy(wiring)
                last = wired.signal[end] if to_signal else wired.bit(end)
                first = Bit(name, wiring.widths[name] - 1) if reuses else wired.bit(name)
                wired.thread(graph, walk, first, last)
                for bit in (first, last):
                    if bit not in wiring.inputs:
                        wired.blur(bit)
                yield wired


def _next_steps(graph: Admg, ends: Bits, within: Bits) -> dict[int, int]:
    """Return each vertex's child on a shortest directed path to `ends` inside `within`."""
    found, waiting, unseen = {}, members(ends), within & ~ends
    for child in waiting:
        for v in members(graph.parents[child] & unseen):
            found[v] = child
            waiting.append(v)
        unseen &= ~graph.parents[child]
    return found

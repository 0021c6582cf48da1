"""Which variables respond, which are inputs and which are strata, in one linear program.

A response type gives each responder's value for each value of its arguments. A layout is valid if,
within each stratum of the covariates, the types are independent of the inputs. The program then
holds the true distribution of types, so its bounds are right. They are sharp if, conversely, the
graph allows each distribution that the program does (Balke and Pearl 1997).
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from symid.graph.admg import Admg, ancestors, descendants, district, project
from symid.graph.bitsets import Bits, members, neighbours
from symid.graph.mixed import MixedGraph
from symid.graph.separation import connected

Signs = Mapping[tuple[int, int], int]  # 1 for each increasing edge, and -1 for a decreasing one


class Needs(NamedTuple):
    """What the query and the tables ask of a layout.

    `asked` must be kept. Of them, `treatments` are set somewhere, and `responding` must respond.
    `measured` are in the observational table, `trialled` in the others, and `fine` have too many
    values for strata.
    """

    asked: Bits
    treatments: Bits
    responding: Bits
    measured: Bits
    trialled: Bits
    signs: Signs
    fine: Bits = 0


class Layout(NamedTuple):
    """The roles of the variables that are kept, with the `signs` that can be used."""

    responders: Bits
    inputs: Bits
    covariates: Bits
    arguments: Mapping[int, Bits]
    signs: Signs
    sharp: bool

    @property
    def kept(self) -> Bits:
        """All the variables of the program."""
        return self.responders | self.inputs | self.covariates


def layouts(graph: MixedGraph, needs: Needs) -> Iterator[Layout]:
    """Yield valid layouts from the finest to the coarsest, which gives Manski's bounds."""
    seen = []
    for layout in _Planner(graph, needs).all():
        if layout not in seen:
            seen.append(layout)
            yield layout


def nearby(shape: Admg, needs: Needs) -> Bits:
    """Return the measured variables that a layout might keep."""
    relevant = ancestors(shape, needs.asked)
    return needs.measured & ancestors(shape, district(shape, relevant))


class _Planner:
    def __init__(self, graph: MixedGraph, needs: Needs) -> None:
        self.graph, self.needs = graph, needs
        self.whole = project(graph.admg, needs.asked | needs.measured)
        self.shape = project(self.whole, self.whole.vertices & ~needs.fine)
        seeds = needs.treatments | needs.responding | needs.asked & ~needs.measured
        self.below = descendants(self.shape, seeds)
        self.relevant = ancestors(self.shape, needs.asked)

    def all(self) -> Iterator[Layout]:
        asked = self.needs.asked
        for affected in (self.below & self.relevant, self.below & asked):
            responders, inputs, covariates = self.with_instruments(affected)
            yield self.layout(responders, *self.thorough(responders, inputs, covariates))
            yield self.layout(responders, inputs, covariates)
            yield self.layout(responders, inputs, self.fewest(responders, inputs, covariates))
            # Many instruments have too many types together. Fewer may fit.
            for v in members(inputs & ~asked)[:0:-1]:
                inputs ^= 1 << v
                if self.arguments(responders, inputs, covariates) is None:
                    covariates |= 1 << v
                yield self.layout(responders, inputs, self.fewest(responders, inputs, covariates))
        yield self.layout(self.below & asked, 0, asked & ~self.below)

    def arguments(self, responders: Bits, inputs: Bits, covariates: Bits) -> dict[int, Bits] | None:
        """Return what each responder responds to, or None if the layout is not valid."""
        shape = project(self.shape, responders | inputs | covariates)
        found = {v: shape.parents[v] & ~covariates for v in members(responders)}
        for v in members(loose := self.loose(shape, responders, inputs, covariates)):
            # A treatment that shares a cause with the inputs can be said to respond to them.
            if found[v] & responders or inputs & self.needs.treatments:
                return None
            found[v] = inputs
        return None if loose & ~self.needs.treatments else found

    @staticmethod
    def loose(shape: Admg, responders: Bits, inputs: Bits, covariates: Bits) -> Bits:
        """Return the responders whose types may depend on the inputs."""
        # Without the arrows into it, a responder stands for its type.
        parents = [0 if responders >> v & 1 else own for v, own in enumerate(shape.parents)]
        children = [own & ~responders for own in shape.children]
        severed = shape._replace(parents=parents, children=children)
        return connected(severed, inputs, covariates) & responders

    def blanket(self, shape: Admg, responders: Bits, within: Bits = -1) -> Bits:
        """Return the background that bears on the responders directly."""
        shape = project(
            shape, responders | shape.vertices & within & ~descendants(shape, responders)
        )
        around = district(shape, responders)
        return (around | neighbours(shape.parents, around)) & ~responders

    def with_instruments(self, affected: Bits) -> tuple[Bits, Bits, Bits]:
        """Return responders, inputs and covariates. Each input is a treatment or an instrument."""
        needs, shape = self.needs, self.shape
        pinned = (needs.asked | needs.trialled & shape.vertices) & ~self.below
        responders, inputs = affected, 0
        covariates = self.blanket(shape, affected, self.relevant & ~self.below) | pinned
        for v in members(needs.treatments & needs.measured & ~needs.responding):
            is_first = ancestors(shape, 1 << v) & self.below == 1 << v
            if is_first and self.arguments(responders ^ 1 << v, inputs | 1 << v, covariates):
                responders, inputs = responders ^ 1 << v, inputs | 1 << v
        return self.moved(responders, inputs, covariates, pinned)

    def moved(
        self, responders: Bits, inputs: Bits, covariates: Bits, pinned: Bits
    ) -> tuple[Bits, Bits, Bits]:
        """Return the roles once each valid instrument, and each monotone cause, is an input."""
        shape, needs = self.shape, self.needs
        outcomes = [
            v for v in members(responders) if descendants(shape, 1 << v) & responders == 1 << v
        ]
        proxies = neighbours(shape.siblings, needs.treatments & responders) & ~self.below
        causes = sum({1 << a for a, _ in needs.signs})
        for v in members((covariates | proxies) & ~needs.trialled):
            vertex = 1 << v
            more = ancestors(shape, vertex) & ~inputs if not vertex & covariates else 0
            for lost in (vertex, vertex | descendants(shape, vertex) & ~pinned):
                found = self.arguments(responders, inputs | vertex, (covariates | more) & ~lost)
                if (
                    found
                    and any(own & vertex for own in found.values())
                    and (vertex & causes or not all(found[y] & vertex for y in outcomes))
                ):
                    inputs, covariates = inputs | vertex, (covariates | more) & ~lost
                    break
        return responders, inputs, covariates

    def thorough(self, responders: Bits, inputs: Bits, covariates: Bits) -> tuple[Bits, Bits]:
        """Return inputs and covariates, once those that some responder ignores are inputs too."""
        for v in members(covariates & ~self.needs.trialled):
            found = self.arguments(responders, inputs | 1 << v, covariates ^ 1 << v)
            if found and any(own and not own >> v & 1 for own in found.values()):
                inputs, covariates = inputs | 1 << v, covariates ^ 1 << v
        return inputs, covariates

    def fewest(self, responders: Bits, inputs: Bits, covariates: Bits) -> Bits:
        """Return the covariates that the query or the validity of the inputs needs."""
        wanted = self.arguments(responders, inputs, covariates)
        for v in members(covariates & ~self.needs.asked):
            if self.arguments(responders, inputs, covariates ^ 1 << v) == wanted:
                covariates ^= 1 << v
        return covariates

    def layout(self, responders: Bits, inputs: Bits, covariates: Bits) -> Layout:
        needs, kept = self.needs, responders | inputs | covariates
        arguments = self.arguments(responders, inputs, covariates)
        assert arguments is not None
        shape, whole = project(self.shape, kept), self.whole
        loose = self.loose(shape, responders, inputs, covariates)
        # An edge's sign says nothing of other paths, through variables that were left out.
        hidden, original = ~kept, self.graph.admg
        signs = {
            (a, b): sign
            for (a, b), sign in needs.signs.items()
            if arguments.get(b, 0) >> a & 1
            and not loose >> b & 1
            and not descendants(original, 1 << a, hidden) & original.parents[b] & hidden
        }
        bearing = self.blanket(whole, responders)
        left_out = descendants(whole, responders) & ~kept
        sharp = (
            len(signs) == len(needs.signs)
            and not (bearing | needs.trialled) & ~kept
            and not left_out & (ancestors(whole, kept) | neighbours(whole.siblings, whole.vertices))
            and all(not covariates & ~shape.parents[v] for v, own in arguments.items() if own)
            and (not loose or (inputs.bit_count() == 1 and not covariates))
            and self.share_a_cause(shape, responders)
        )
        return Layout(responders, inputs, covariates, arguments, signs, sharp)

    def share_a_cause(self, shape: Admg, responders: Bits) -> bool:
        """Return whether one hidden variable can choose all the responders' types at once."""
        if responders.bit_count() <= 2:
            return district(shape, responders & -responders, responders) == responders
        full = self.graph.unprojected
        hidden = full.vertices & ~self.whole.vertices
        return any(
            not responders & ~neighbours(full.children, descendants(full, 1 << v, hidden))
            for v in members(hidden)
        )

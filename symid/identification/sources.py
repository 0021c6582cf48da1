"""The distributions that are given, and which of them yields a district's kernel.

An experiment yields a district that avoids its treatments and is reachable once they are fixed.
Another population yields one in which nothing differs (Lee, Correa and Bareinboim 2019, 2020).
A selected sample yields one that is reachable with the selection's ancestors held (after
Bareinboim and Tian 2015).
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from symid.errors import OptionError, QueryError, suggestion
from symid.expression.nodes import population
from symid.expression.query import Event, Quantity
from symid.graph.admg import Admg, ancestors, cut, project
from symid.graph.bitsets import Bits, Edges, closure, components, neighbours
from symid.graph.fixing import enclosure, fixing_blocks
from symid.graph.mixed import MixedGraph
from symid.identification.factors import Distribution
from symid.identification.roles import check_names, check_roles, roles_of
from symid.identification.spelling import SELECTED
from symid.names import quoted
from symid.parsing.queries import parse_query


class Source(NamedTuple):
    """A given distribution. `differs` are the mechanisms that the query does not share."""

    label: str
    measured: Bits
    do: Bits = 0
    selected: Bits = 0
    held: Bits = 0
    differs: Bits = 0

    @property
    def altered(self) -> Bits:
        """The vertices whose mechanisms it replaces or distorts."""
        return self.do | self.held | self.differs

    def yields(self, parents: Edges, siblings: Edges, district: Bits, within: Bits) -> bool:
        """Return whether fixing reaches `district`, if all of `within` is measured."""
        _, _, do, _, held, differs = self
        if district & (do | held | differs):
            return False
        return enclosure(parents, siblings, district, within & ~do, held) == district

    def distribution(self, graph: Admg) -> Distribution:
        """Return this source, as far as it concerns the vertices of `graph`."""
        if self.do & graph.vertices:
            graph = cut(graph, into=self.do & graph.vertices)
        graph = project(graph, graph.vertices & (self.measured | self.do | self.selected))
        return Distribution(graph, self.label, self.do, self.selected, self.held)


def texts_of(option: str, value: Iterable[str]) -> tuple[str, ...]:
    """Return the one text, or the several, that an option holds."""
    texts = (value,) if isinstance(value, str) or not isinstance(value, Iterable) else tuple(value)
    if not all(isinstance(text, str) for text in texts):
        raise OptionError(f"`{option}` takes a list of texts, not {value!r}.")
    return texts


def read_given(texts: Iterable[str], graph: MixedGraph) -> tuple[Quantity, ...]:
    """Return the distributions that the texts state, checked against the graph."""
    given = []
    for text in texts_of("given", texts):
        quantity = parse_query(text)
        if not isinstance(quantity, Quantity) or quantity.is_mean or quantity.is_counterfactual:
            raise QueryError(f"{text} cannot be given. Give a distribution: p(X, Y | do(Z)).")
        check_names([event.name for event in quantity.events], graph, text, "given distribution")
        check_roles(quantity, text)
        for name, value, _ in quantity.outcomes + quantity.treatments:
            if value is not None:
                raise QueryError(
                    f"{text} must cover every value of {quoted(name)}. Drop '={value}'."
                )
        for name, value, _ in quantity.conditions:
            if name not in graph.selected or value not in (None, SELECTED):
                raise QueryError(
                    f"{text} can be conditional on a selection alone, written S={SELECTED}.\n"
                    f"Mark it in the graph, {quoted(name)} [selected], or list it before the '|'."
                )
        selection = tuple(Event(event.name, SELECTED) for event in quantity.conditions)
        given.append(quantity._replace(conditions=selection))
    return tuple(given)


def default_given(quantity: Quantity, graph: MixedGraph, differs: bool) -> tuple[Quantity, ...]:
    """Return the observed distribution and, for transport, the other population's too.

    The other population also has an experiment on the query's treatments.
    """
    selection = tuple(Event(name, SELECTED) for name in graph.selected)
    everyone = tuple(Event(name) for name in graph.vertices if name not in graph.selected)
    observed = Quantity(everyone, (), selection, in_target=quantity.in_target)
    if not differs:
        return (observed,)
    other = observed._replace(in_target=not quantity.in_target)
    treatments = tuple(Event(event.name) for event in quantity.treatments)
    untreated = tuple(event for event in everyone if event not in treatments)
    trial = other._replace(outcomes=untreated, treatments=treatments)
    return (observed, other, trial) if treatments else (observed, other)


def differing(names: Iterable[str], graph: MixedGraph) -> Bits:
    """Return the observed vertices whose mechanisms, or hidden causes, are among `names`."""
    names = texts_of("differs", names)
    whole = graph.unprojected
    for name in names:
        if name not in whole.number:
            advice = suggestion(str(name), graph.names)
            raise QueryError(f"`differs` lists {name!r}, which is not in the graph. {advice}")
    return _passed_down(whole, whole.bits(names), graph.admg.vertices)


def _passed_down(graph: Admg, differs: Bits, keep: Bits) -> Bits:
    """Return the kept vertices that differ, or have a hidden cause that does."""
    hidden = closure(graph.children, differs & graph.vertices & ~keep, graph.vertices & ~keep)
    return (differs | neighbours(graph.children, hidden)) & keep


def source_of(given: Quantity, graph: Admg, in_target: bool, differs: Bits) -> Source:
    """Return a given distribution on bit sets, for a query about one population."""
    measured, do, selected = roles_of(given, graph)
    return Source(
        population(given),
        measured,
        do,
        selected,
        ancestors(graph, selected, ~do) if selected else 0,
        differs if given.in_target != in_target else 0,
    )


def projected(sources: Sequence[Source], graph: Admg, keep: Bits) -> list[Source]:
    """Return the sources that stay usable when `graph` is projected onto `keep`."""
    if not any(source.do or source.differs for source in sources):
        return list(sources)
    lost = ancestors(graph, keep) & ~keep
    return [
        source._replace(differs=_passed_down(graph, source.differs, keep))
        for source in sources
        if not source.do & lost
    ]


def unreachable(
    sources: Sequence[Source], parents: Edges, siblings: Edges, needed: Bits, within: Bits
) -> Bits:
    """Return the first district of `needed` inside `within` that no source yields, or 0."""
    # A district with no sibling outside itself is reachable, if the first source is intact there.
    doubtful = neighbours(siblings, within & ~needed) | sources[0].altered if sources else needed
    needed &= within
    while seeds := needed & doubtful:
        district = closure(siblings, seeds & -seeds, needed)
        needed ^= district
        for source in sources:
            if source.yields(parents, siblings, district, within):
                break
        else:
            return district
    return 0


def assign(
    sources: Sequence[Source], graph: Admg, needed: Bits
) -> list[tuple[Distribution, Bits]] | None:
    """Return each distribution with the districts to take from it, or None if one has no source.

    A district goes to the source that needs the fewest rounds of fixing, then the fewest words.
    """
    offers = [(source, source.distribution(graph)) for source in sources]
    if len(offers) == 1 and offers[0][1].graph.vertices == graph.vertices:
        blocked = unreachable(sources, graph.parents, graph.siblings, needed, graph.vertices)
        return None if blocked else [(offers[0][1], needed)] * bool(needed)
    taken: dict[Distribution, Bits] = {}
    for district in components(graph.siblings, needed):
        family = district | neighbours(graph.parents, district)
        able = []
        for source, offer in offers:
            _, _, measured, parents, _, siblings, _ = offer.graph
            if not family & ~measured and source.yields(parents, siblings, district, measured):
                able.append(offer)
        if not able:
            return None
        best = min(able, key=partial(_effort, district)) if able[1:] else able[0]
        taken[best] = taken.get(best, 0) | district
    return list(taken.items())


def _effort(district: Bits, offer: Distribution) -> tuple[int, int]:
    blocks = fixing_blocks(offer.graph, district, offer.graph.vertices & ~offer.do, offer.held)
    sums_after_division = "".join("s" if by_sum else "d" for by_sum, _ in blocks).count("ds")
    return sums_after_division, (offer.do | offer.selected).bit_count()

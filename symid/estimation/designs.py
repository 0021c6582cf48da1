"""The ways to estimate one quantity by working models, the plainest first."""

from collections.abc import Iterator, Mapping
from itertools import combinations, islice
from typing import NamedTuple

from symid.estimation.aims import Aim, aim_of, bits
from symid.estimation.stages import Stage, stages_for
from symid.expression.nodes import Variable, Variables
from symid.expression.query import Quantity
from symid.graph.admg import Admg, ancestors, cut, descendants
from symid.graph.bitsets import Bits, members
from symid.graph.separation import is_separated
from symid.names import listed

RESTATEMENTS_TRIED = 200
EXCHANGES_TRIED = 2_000


class Design(NamedTuple):
    """The fields of `Stages`, and what is done with their result, as `Aim` describes."""

    stages: tuple[Stage, ...]
    pasts: Mapping[str, tuple[str, ...]]
    treatments: tuple[str, ...]
    split: tuple[str, ...]
    free: tuple[str, ...]
    covariates: tuple[str, ...]
    among: Variables
    arms: tuple[str, ...]  # the query's own treatments
    modifiers: tuple[str, ...]  # and its other conditions
    is_cross_world: bool

    @property
    def variables(self) -> tuple[str, ...]:
        """The columns that are used."""
        return tuple(dict.fromkeys([*(v for s in self.stages for v in s.kept), *self.pasts]))

    @property
    def summed(self) -> Variables:
        """The values that split treatments take by themselves."""
        return tuple(stage.held for stage in self.stages if stage.held and stage.held.primes)

    @property
    def discrete(self) -> tuple[str, ...]:
        """The variables that must be discrete under every method."""
        held = [stage.held for stage in self.stages if stage.held]
        return (*(variable.name for variable in (*held, *self.among)), *self.free)

    @property
    def story(self) -> str:
        """How the graph leads to this design."""
        sentences = []
        if exchanged := [v for v in self.arms if v in self.pasts and v not in self.treatments]:
            sentences.append(
                f"As in the napkin, this is a ratio that conditions on {listed(exchanged)}"
                + f" within {listed(self.covariates)}" * bool(self.covariates)
                + f", with {listed(self.free)} set to each value and pooled" * bool(self.free)
            )
        for name in (name for name in self.treatments if name not in self.modifiers):
            past = listed(self.pasts[name])
            if name not in self.split:
                how = f"is adjusted for {past}" if past else "needs no covariate"
            elif Variable(name, 1) in self.summed:
                how = "has a back door that stays open, so its effect is traced through mediators"
            else:
                how = "is compared among the rows with its given value"
                how += f", adjusting for {past}" * bool(past)
            sentences.append(f"{listed([name])} {how}")
        return " ".join(f"{sentence}." for sentence in sentences)


def designs(graph: Admg, quantity: Quantity) -> Iterator[Design]:
    """Yield the designs that are right for a quantity in `graph`."""
    first = aim_of(quantity, graph)
    arms = graph.named(bits(first.treatments))
    modifiers = graph.named(bits(first.conditions) & ~bits(first.treatments))
    is_cross_world = bool(first.needs or first.treatments.keys() & first.conditions.keys())
    aims = [first]
    for aim in aims:
        if found := stages_for(graph, aim):
            free = tuple(name for name in graph.named(aim.free) if name in found.pasts)
            covariates = graph.named(aim.covariates)
            yield Design(*found, free, covariates, aim.among, arms, modifiers, is_cross_world)
        if not is_cross_world:
            others = (other for other in _restated(graph, aim) if other not in aims)
            aims += islice(others, RESTATEMENTS_TRIED - len(aims))


def _restated(graph: Admg, aim: Aim) -> Iterator[Aim]:
    """Yield equal aims, by exchanging an action and an observation (rule 2 of the do-calculus)."""
    treated = bits(aim.treatments)
    given = aim.ends & ~aim.outcomes
    for v, value in aim.conditions.items():
        if not aim.free and _exchangeable(graph, v, aim.outcomes, treated, given):
            rest = {other: held for other, held in aim.conditions.items() if other != v}
            yield aim._replace(treatments={**aim.treatments, v: value}, conditions=rest)

    # What reaches the ends only through treatments may be set as well, at any value (rule 3).
    idle = ancestors(graph, aim.ends) & ~ancestors(graph, aim.ends, ~treated) & ~treated
    trials = (
        (treatment, extra)
        for size in (1, 2)
        for extra in combinations(reversed(members(idle)), size)
        for treatment in reversed(members(treated))
    )
    for treatment, extra in islice(trials, EXCHANGES_TRIED):
        others = {v: value for v, value in aim.treatments.items() if v != treatment}
        others |= {v: Variable(graph.names[v]) for v in extra}
        fixed, held = bits(others), {treatment: aim.treatments[treatment]}
        ratio = aim._replace(treatments=others, free=aim.free | fixed & ~treated)
        if _exchangeable(graph, treatment, aim.outcomes, fixed, given):
            yield ratio._replace(conditions={**aim.conditions, **held})
        affected = descendants(graph, treated | fixed)
        covariates = ancestors(graph, aim.ends | 1 << treatment, ~fixed) & ~affected & ~aim.outcomes
        if (
            covariates
            and not given & affected
            and _exchangeable(graph, treatment, aim.outcomes, fixed, covariates)
        ):
            among = (*aim.among, *aim.conditions.values())
            yield ratio._replace(conditions=held, covariates=covariates, among=among)


def _exchangeable(graph: Admg, vertex: int, outcomes: Bits, fixed: Bits, given: Bits) -> bool:
    one = 1 << vertex
    return is_separated(cut(graph, fixed, one), one, outcomes, (fixed | given) & ~one)

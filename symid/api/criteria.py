"""Adjustment sets, front-door sets and instruments, by name.

Each function takes a query about one total effect; None means the graph's marked exposure and
outcome. Sets are tuples of names in natural order, and leave out the query's own conditions.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, TypeVar

from symid.api.graph import Graph, GraphLike, as_graph
from symid.api.structure import Names, vertex_set
from symid.errors import OptionError, QueryError
from symid.graph.admg import ancestors
from symid.graph.bitsets import Bits, members
from symid.identification.criteria import adjustment
from symid.identification.criteria.front_door import minimal_front_doors
from symid.identification.criteria.instruments import find_instruments
from symid.identification.criteria.optimal import optimal_set
from symid.identification.criteria.setting import Setting, setting_of
from symid.identification.paths import Step
from symid.identification.problem import read_query
from symid.names import listed, natural_key, quoted

Item = TypeVar("Item")
SHOWN = 20  # entries in the printed form of a listing


class VariableSet(tuple[str, ...]):
    """A tuple of names, which `str()` writes in braces."""

    def __str__(self) -> str:
        return "{" + ", ".join(map(quoted, self)) + "}"


class Listing(Iterator[Item]):
    """An iterator that finds its entries on demand. It is true if there are any at all.

    Printing it shows the first entries, and uses none of them up.
    """

    def __init__(self, search: Callable[[], Iterator[Item]], none: str) -> None:
        self._search, self._none, self._entries = search, none, search()

    def __next__(self) -> Item:
        return next(self._entries)

    def __bool__(self) -> bool:
        return next(self._search(), None) is not None

    def __repr__(self) -> str:
        lines = [str(entry) for entry in islice(self._search(), SHOWN + 1)]
        return "\n".join(lines[:SHOWN] + ["..."] * (len(lines) > SHOWN)) or self._none


class OptimalSet(VariableSet):
    """A valid set. Unless `is_optimal`, which set is the most precise may depend on the model."""

    is_optimal: bool

    def __repr__(self) -> str:
        if self.is_optimal:
            return f"{self} is optimal: no valid set gives a smaller asymptotic variance."
        return f"{self} is valid and a good choice, but the graph does not show it to be optimal."


@dataclass(frozen=True, repr=False)
class AdjustmentCheck:
    """True if `variables` are valid. If not, it names `forbidden` ones or an open `path`."""

    variables: VariableSet
    reason: str = ""
    forbidden: tuple[str, ...] = ()
    path: str | None = None

    def __bool__(self) -> bool:
        return not self.reason

    def __repr__(self) -> str:
        verdict = "is a valid adjustment set." if self else "is not a valid adjustment set.\n"
        return f"{self.variables} {verdict}{self.reason}"


class AdjustmentRoles(NamedTuple):
    """The variables that are in every valid set, in some of them, and in none."""

    required: VariableSet
    optional: VariableSet
    forbidden: VariableSet

    def __repr__(self) -> str:
        labels = ("Must be used", "May be used", "Must not be used")
        lines = zip(labels, self, strict=True)
        return "\n".join(f"{label}: {listed(names, 200) or 'none'}" for label, names in lines)


class Instrument(NamedTuple):
    """A variable that is an instrument once the variables in `given` are conditioned on."""

    name: str
    given: VariableSet

    def __str__(self) -> str:
        return quoted(self.name) + f" given {self.given}" * bool(self.given)


def adjustment_sets(
    query: str | None,
    graph: GraphLike,
    *,
    include: Names = (),
    exclude: Names = (),
    adjusted: bool = False,
    external: bool = False,
) -> Listing[VariableSet]:
    """Return the minimal adjustment sets that hold `include` and avoid `exclude`, lazily.

    `adjusted` includes the variables marked [adjusted]. Under selection, `external` says that
    the covariates' distribution is known for the whole population.

    >>> sorted(adjustment_sets("p(Y | do(X))", "X <- A -> B -> Y; X -> Y"))
    [('A',), ('B',)]
    """
    setting, door, included = _posed(query, graph, include, exclude, adjusted, external)
    return Listing(
        lambda: (_named(setting, found) for found in adjustment.minimal_sets(door, included)),
        "There is no adjustment set.",
    )


def optimal_adjustment_set(
    query: str | None,
    graph: GraphLike,
    *,
    include: Names = (),
    exclude: Names = (),
    adjusted: bool = False,
    external: bool = False,
) -> OptimalSet | None:
    """Return the valid set that gives the most precise estimate, or None if no set is valid.

    >>> optimal_adjustment_set("p(Y | do(X))", "X <- A -> B -> Y; X -> Y <- C")
    {B, C} is optimal: no valid set gives a smaller asymptotic variance.
    """
    setting, door, included = _posed(query, graph, include, exclude, adjusted, external)
    if not door.admits(included):
        return None
    chosen, is_best = optimal_set(door, included)
    result = OptimalSet(_named(setting, chosen))
    result.is_optimal = is_best and door.sources == setting.treatments
    return result


def adjustment_roles(
    query: str | None,
    graph: GraphLike,
    *,
    include: Names = (),
    exclude: Names = (),
    adjusted: bool = False,
    external: bool = False,
) -> AdjustmentRoles | None:
    """Return which variables must, may and must not be adjusted for; None if no set is valid.

    >>> adjustment_roles("p(Y | do(X))", "Z -> {X Y}; W -> X -> M -> Y")
    Must be used: Z
    May be used: W
    Must not be used: M
    """
    setting, door, included = _posed(query, graph, include, exclude, adjusted, external)
    if not door.admits(included):
        return None
    required, usable = adjustment.required(door, included), adjustment.usable(door, included)
    parts = required, usable & ~required, setting.others & ~usable
    return AdjustmentRoles(*(_named(setting, part) for part in parts))


def check_adjustment(
    query: str | None, graph: GraphLike, variables: Names | None = None, *, external: bool = False
) -> AdjustmentCheck:
    """Return whether adjusting for `variables` is valid: by default, those marked [adjusted].

    >>> check_adjustment("p(Y | do(X))", "X -> Y; X <-> M <-> Y", "M")
    {M} is not a valid adjustment set.
    The path X <-> M <-> Y is open, and is not causal.
    """
    graph = as_graph(graph)
    # Paths are shown as the user drew them, through latent vertices too.
    setting = _setting(query, graph)._replace(graph=graph.unprojected)
    chosen = _covariates(graph, setting, graph.adjusted if variables is None else variables)
    door, shape = adjustment.back_door(setting, external), setting.graph
    names = _named(setting, chosen)
    if barred := chosen & ~door.allowed:
        reasons = []
        for v in members(barred):
            mediator = members(door.causal & ancestors(shape, 1 << v))[-1]
            role = (
                "lies on a causal path" if mediator == v else "is affected by {}, on a causal path"
            )
            reasons.append(
                f"{quoted(shape.names[v])} {role.format(quoted(shape.names[mediator]))}, "
                "so it is forbidden."
            )
        return AdjustmentCheck(names, "\n".join(reasons), forbidden=_named(setting, barred))
    steps = adjustment.open_path(door.graph, door.sources, door.outcomes, door.given | chosen)
    if not (steps := steps or door.skewed):
        return AdjustmentCheck(names)
    path = _path_text(setting, steps)
    if setting.selected >> steps[0].vertex & 1:
        return AdjustmentCheck(names, f"The path {path} ties selection to the outcome.", path=path)
    return AdjustmentCheck(names, f"The path {path} is open, and is not causal.", path=path)


def front_door_sets(
    query: str | None, graph: GraphLike, *, include: Names = (), exclude: Names = ()
) -> Listing[VariableSet]:
    """Return the minimal front-door sets that hold `include` and avoid `exclude`, lazily.

    >>> front_door_sets("p(Y | do(X))", "X -> A -> B -> Y; X <-> Y")
    {A}
    {B}
    """
    graph = as_graph(graph)
    setting = _setting(query, graph)
    wishes = _wishes(graph, setting, include, exclude)
    return Listing(
        lambda: (_named(setting, found) for found in minimal_front_doors(setting, *wishes)),
        "There is no front-door set.",
    )


def instruments(query: str | None, graph: GraphLike, *, exclude: Names = ()) -> Listing[Instrument]:
    """Return the instruments for one treatment, each with the conditions that it needs, lazily.

    >>> instruments("p(Y | do(X))", "W -> {Z Y}; Z -> X -> Y; X <-> Y")
    Z given {W}
    """
    graph = as_graph(graph)
    setting = _setting(query, graph)
    if setting.treatments.bit_count() > 1:
        raise QueryError("An instrument is for one treatment. Ask about each in turn.")
    excluded = vertex_set(graph, exclude)
    return Listing(
        lambda: (
            Instrument(setting.graph.names[v], _named(setting, given))
            for v, given in find_instruments(setting, excluded)
        ),
        "There is no instrument.",
    )


def _setting(query: str | None, graph: Graph) -> Setting:
    return setting_of(read_query(query, graph), graph)


def _posed(
    query: str | None,
    graph: GraphLike,
    include: Names,
    exclude: Names,
    adjusted: bool,
    external: bool,
) -> tuple[Setting, adjustment.BackDoor, Bits]:
    graph = as_graph(graph)
    setting = _setting(query, graph)
    if adjusted:
        include = graph.admg.named(vertex_set(graph, include)) + graph.adjusted
    included, excluded = _wishes(graph, setting, include, exclude)
    return setting, adjustment.back_door(setting, external).without(excluded), included


def _wishes(graph: Graph, setting: Setting, include: Names, exclude: Names) -> tuple[Bits, Bits]:
    included, excluded = _covariates(graph, setting, include), vertex_set(graph, exclude)
    if both := included & excluded:
        raise OptionError(f"{listed(_named(setting, both))} cannot be both included and excluded.")
    return included, excluded


def _covariates(graph: Graph, setting: Setting, names: Names) -> Bits:
    """Return the named vertices, less those that are conditioned on anyway."""
    chosen = vertex_set(graph, names)
    if taken := chosen & (setting.treatments | setting.outcomes):
        raise OptionError(
            f"The set cannot hold a treatment or an outcome. Leave out "
            f"{listed(_named(setting, taken))}."
        )
    return chosen & setting.others


def _named(setting: Setting, vertices: Bits) -> VariableSet:
    return VariableSet(sorted(setting.graph.named(vertices), key=natural_key))


def _path_text(setting: Setting, steps: list[Step]) -> str:
    return " ".join(f"{edge} {quoted(setting.graph.names[v])}" for edge, v in steps).lstrip()

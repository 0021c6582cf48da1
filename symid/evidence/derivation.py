"""How a formula comes about: the decomposition, the fixing, and each step of the shortening."""

from collections.abc import Iterator

from symid.evidence.steps import Equations
from symid.expression.division import summed
from symid.expression.nodes import Term, Variable, population
from symid.expression.query import Event, Quantity
from symid.expression.scope import free_variables, measured
from symid.graph.admg import Admg, districts
from symid.graph.bitsets import Bits, neighbours
from symid.graph.fixing import fixing_sequence
from symid.identification.algebra import Algebra
from symid.identification.counterfactuals import SolvedCounterfactual
from symid.identification.effects import SolvedEffect
from symid.identification.engine import Identification, Solved
from symid.identification.factors import Distribution
from symid.identification.kernels import kernel
from symid.identification.spelling import SELECTED, Scope
from symid.rendering.document import Block, Equation, Heading, Independence, Inline, Names, say
from symid.rendering.prose import Document


class Derivation(Document):
    """The derivation of a formula. It prints as text, and has `.markdown()` and `.latex()`."""


def derive(solution: Identification) -> Derivation:
    """Return the derivation of a solved problem."""
    estimand, equations = solution.estimand, Equations(solution.speller)
    blocks: list[Block] = []
    parts = list({id(part): part for part in solution.parts}.values())
    for number, part in enumerate(parts):
        title = ("The first quantity", "The second quantity")[number] if parts[1:] else None
        blocks += [Heading(title)] if title else []
        blocks += _part(solution, part, equations, level=2 if title else 1)
    if solution.substitutions:
        blocks += [Heading("Sources"), say("The given distributions supply each term:")]
        reason = ("since the graph separates it from what else distorts that source.",)
        blocks += [Equation(a, b, (), reason) for a, b in solution.substitutions.items() if a != b]
    blocks.append(Heading("Result"))
    if not parts:
        blocks.append(say("The graph makes the two quantities equal in every model."))
    blocks.append(Equation(estimand.query, estimand.body, estimand.kernels))
    if free := free_variables(estimand):
        blocks.append(say("This holds for any ", Names(tuple(v.name for v in free)), "."))
    if measured(estimand):
        blocks.append(say("It assumes the graph, and that no stratum that it needs is empty."))
    return Derivation(blocks)


def _part(
    solution: Identification, part: Solved, equations: Equations, level: int
) -> Iterator[Block]:
    whole, graph = solution.problem.graph.admg, part.projection.graph
    if isinstance(part, SolvedCounterfactual) and part.task.impossible:
        yield say("The events give one variable two values in one world, so they never happen.")
        return
    yield Heading("Decomposition", level)
    if isinstance(part, SolvedEffect):
        yield from _reduction(part, whole)
    if graph.vertices != whole.vertices and graph.vertices:
        edges: list[Inline] = []
        for arrow, pairs in ((" → ", graph.children), (" ↔ ", graph.siblings)):
            for a, b in graph.pairs(pairs):
                edges += ["; " if edges else "is ", Names((a,)), arrow, Names((b,))]
        yield say(
            "The answer needs only ",
            Names(graph.named(graph.vertices)),
            ". With all else hidden, the graph ",
            *(edges or ["has no edges"]),
            ".",
        )
    yield from _product(part) if isinstance(part, SolvedEffect) else _worlds(part)

    yield Heading("Fixing", level)
    label = population(part.task.quantity)
    supplied = {
        district: source
        for supply in part.projection.supplies
        for source, vertices in supply
        for district in districts(graph, vertices)
    }
    algebra = Algebra()
    for district, source in sorted(supplied.items(), key=lambda entry: entry[0] & -entry[0]):
        factors = algebra.tidy(kernel(algebra, source, district), {})
        left = _district_term(graph, district, label)
        equation = equations.equation(left, factors, district | neighbours(graph.parents, district))
        sequence = _fixing(source, district, bool(solution.problem.given))
        if equation.right == left:
            yield say(*sequence, ". That leaves ", left, ".")
        else:
            yield from (say(*sequence, ":"), equation)

    if steps := list(equations.steps(algebra.steps + part.algebra.steps)):
        yield Heading("Shortening", level)
        yield say(
            "These steps shorten the kernels and their product. "
            "Each independence is an m-separation in the graph."
        )
        yield from steps


def _general(part: SolvedEffect, graph: Admg, *roles: Bits) -> Quantity:
    """Return the distribution with these outcomes, treatments and conditions."""
    outcomes, treatments, conditions = (tuple(map(Event, graph.named(role))) for role in roles)
    return Quantity(outcomes, treatments, conditions, in_target=part.task.quantity.in_target)


def _reduction(part: SolvedEffect, graph: Admg) -> Iterator[Block]:
    asked, reduced, scope = part.task.asked, part.task.reduced, Scope(graph.names, 0)
    moved = asked.conditions & ~reduced.conditions
    exchanged = asked.outcomes, asked.treatments | moved, reduced.conditions
    if moved:
        statement = asked.outcomes, moved, asked.treatments | reduced.conditions
        yield Equation(
            _general(part, graph, *asked),
            _general(part, graph, *exchanged),
            reason=(
                "by rule 2 of the do-calculus: ",
                Independence(*map(scope.in_order, statement)),
                " without arrowheads into the treatments and edges out of ",
                Names(graph.named(moved)),
                ".",
            ),
        )
    if idle := exchanged[1] & ~reduced.treatments:
        yield Equation(
            _general(part, graph, *exchanged),
            _general(part, graph, *reduced),
            reason=(
                "by rule 3: no directed path from ",
                Names(graph.named(idle)),
                " reaches the other variables, unless through a treatment.",
            ),
        )


def _product(part: SolvedEffect) -> Iterator[Block]:
    graph, (outcomes, treatments, conditions) = part.projection.graph, part.task.reduced
    needed = part.task.demand.needed[0] & graph.vertices
    label = population(part.task.quantity)
    found = list(districts(graph, needed))
    sets: list[Inline] = []
    for district in found:
        sets += [", "] * bool(sets) + [Names(graph.named(district), braced=True)]
    yield say(
        "With the treatments set, the ancestors of " if treatments else "The ancestors of ",
        Names(graph.named(outcomes | conditions)),
        " form the districts " if found[1:] else " form the district ",
        *sets,
        ". A district's kernel is its distribution when its parents are set.",
    )
    bound = Scope(graph.names, 0).in_order(needed & ~(outcomes | conditions))
    if found[1:] or bound:
        kernels = (_district_term(graph, district, label) for district in found)
        yield Equation(
            _general(part, graph, outcomes | conditions, treatments, 0), summed(bound, kernels)
        )
    if conditions:
        yield say("Normalising over ", Names(graph.named(outcomes)), " gives the conditional.")


def _worlds(part: SolvedCounterfactual) -> Iterator[Block]:
    graph = part.projection.graph
    label = population(part.task.quantity)
    yield say(
        "Write each ancestor in ",
        part.task.quantity,
        " with its parents' values, summing over those that the query does not give. No district "
        "then needs two values of one variable, so each is a kernel: its distribution when its "
        "parents are set. Factors that stand above and below a line cancel.",
    )
    for words, joint in zip(
        ("The events come to ", "The conditions come to "), part.joints, strict=True
    ):
        if not joint.worlds:
            continue
        given = {copy.vertex for copy in joint.copies if not isinstance(copy.level, int)}
        needed = sum(world.districts for world in joint.worlds)
        bound = needed & ~sum(1 << v for v in given)
        constants = sum({1 << v for world in joint.worlds for v in world.constants})
        scope = Scope(graph.names, constants).binding(bound)
        kernels = [
            _district_term(graph, district, label, scope.at(world.constants))
            for world in joint.worlds
            for district in districts(graph, world.districts)
        ]
        yield say(words, summed(scope.in_order(bound), kernels), ".")


def _district_term(graph: Admg, district: Bits, label: str, scope: Scope | None = None) -> Term:
    scope = Scope(graph.names, 0) if scope is None else scope
    parents = neighbours(graph.parents, district) & ~district
    return Term(scope.in_order(district), (), scope.by_name(parents), label)


def _fixing(source: Distribution, district: Bits, name_source: bool) -> Iterator[Inline]:
    graph, scope = source.graph, Scope(source.graph.names, 0)
    random = graph.vertices & ~source.do
    yield from ("For ", Names(graph.named(district), braced=True), ", ")
    if name_source:
        selection = tuple(Variable(name, 0, SELECTED) for name in graph.named(source.selected))
        head = scope.in_order(random & ~source.selected)
        yield from ("take ", Term(head, selection, scope.by_name(source.do), source.label), " and ")
    if held := graph.named(source.held & random & ~source.selected):
        yield from ("condition on ", Names(held), ", on which the selection depends. Then ")
    sequence = fixing_sequence(graph, district, random, source.held)
    if not sequence:
        yield "fix nothing"
        return
    yield "fix "
    for place, v in enumerate(sequence):
        yield from (", then " * bool(place), Names((graph.names[v],)))

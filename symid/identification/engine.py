"""From a problem to its shortest formula, or to the obstacle that there is."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from symid.expression.nodes import (
    ONE,
    ZERO,
    Difference,
    Estimand,
    Expr,
    Ratio,
    Term,
    population,
)
from symid.expression.query import Contrast, Quantity, Query, all_events, quantities
from symid.graph.admg import Admg
from symid.graph.bitsets import Bits
from symid.identification.counterfactuals import (
    Counterfactual,
    SolvedCounterfactual,
    reduce_counterfactuals,
)
from symid.identification.effects import Effect, SolvedEffect, reduce_effect
from symid.identification.obstacles import Obstacle, conflict_obstacle, district_obstacle
from symid.identification.problem import Problem
from symid.identification.projections import (
    Projection,
    blocked_district,
    complete_sources,
    minimal_projections,
    partial_projections,
    short_projections,
)
from symid.identification.sources import Source
from symid.identification.spelling import Speller
from symid.identification.worlds import meaning

Task = Effect | Counterfactual
Solved = SolvedEffect | SolvedCounterfactual
_MOST_TRIES = 500  # sets of variables that the search for other formulas looks at
_MOST_TRIES_TO_MIX, _MOST_VERTICES_TO_MIX = 16, 20  # for formulas beyond the shortest


class Identification(NamedTuple):
    """A problem's formula, with how each of its quantities was solved.

    If there are `substitutions`, the parts were solved as if the whole distribution were given.
    A contrast of a quantity with itself has no parts.
    """

    problem: Problem
    estimand: Estimand
    parts: tuple[Solved, ...]
    speller: Speller
    substitutions: Mapping[Term, Expr] | None = None


def solve(problem: Problem) -> Identification | Obstacle:
    """Return the shortest formula found for a problem, or what stands in its way."""
    tasks = [_task(quantity, problem.graph.admg) for quantity in quantities(problem.query)]
    if isinstance(problem.query, Contrast) and _are_equal(problem, *tasks):
        constant = ZERO if problem.query.operator == "-" else ONE
        estimand = Estimand(problem.query, constant, (), problem.given)
        return Identification(problem, estimand, (), Speller(()))
    solution = _solve_each(problem, tasks)
    if isinstance(solution, Obstacle) and _is_ratio_of_chances(problem.query):
        # What stands in the way of both sides may cancel between them.
        asked = quantities(problem.query)
        cancelled = reduce_counterfactuals(asked, problem.graph.admg, as_ratio=True)
        if cancelled[0].sides != reduce_counterfactuals(asked, problem.graph.admg)[0].sides:
            solution = _solve_each(problem, cancelled)
    if isinstance(solution, Obstacle) and not solution.proven:
        return _mixed(problem, tasks) or solution
    return solution


def _solve_each(problem: Problem, tasks: Sequence[Task]) -> Identification | Obstacle:
    parts: list[Solved] = []
    for task in tasks:
        if parts and _differ_in_values_alone(*tasks):
            parts.append(parts[0])
            continue
        found = _projections(problem, task)
        if isinstance(found, Obstacle):
            return found
        solved = [task.solve(projection) for projection in found]
        parts.append(min(solved, key=lambda part: part.length()) if solved[1:] else solved[0])
    return _assemble(problem, parts)


def _is_ratio_of_chances(query: Query) -> bool:
    if not isinstance(query, Contrast) or query.operator != "/":
        return False
    left, _, right = query
    return not (left.is_mean or right.is_mean) and left.in_target == right.in_target


def verdict(problem: Problem) -> bool | None:
    """Return whether `solve` finds a formula, mostly without building one. None is undecided."""
    graph = problem.graph.admg
    for quantity in quantities(problem.query):
        task, sources = _task(quantity, graph), problem.sources(quantity)
        complete = complete_sources(sources, task.demand)
        if not (blocked_district(graph, complete, task.demand) or task.conflict(graph)):
            continue
        is_plain = quantity is problem.query and not problem.graph.selected
        if is_plain and _measure_all(problem, sources):
            return False
        solution = solve(problem)
        return not isinstance(solution, Obstacle) or (False if solution.proven else None)
    return True


def obstacle_to(problem: Problem) -> Obstacle | None:
    """Return what `solve` does if there is no formula, and otherwise None."""
    solution = None if verdict(problem) else solve(problem)
    return solution if isinstance(solution, Obstacle) else None


def other_solutions(
    first: Identification, tries: int = _MOST_TRIES
) -> Iterator[Identification | None]:
    """Yield a formula for each minimal set of variables that suffices.

    None means that the search was not complete. In a contrast, one side varies at a time.
    """
    problem, graph = first.problem, first.problem.graph.admg
    for part in {id(part): part for part in first.parts}.values():
        demand, sources = part.task.demand, problem.sources(part.task.quantity)
        complete = complete_sources(sources, demand)
        if first.substitutions or blocked_district(graph, complete, demand):
            yield None
            continue
        search = minimal_projections(graph, complete, demand)
        for projection in filter(None, islice(search, tries)):
            other = part.task.solve(projection)
            yield _assemble(problem, [other if p is part else p for p in first.parts])
        if len(complete) < len(sources) or list(islice(search, 1)):
            yield None


def solution_with(problem: Problem, estimand: Estimand) -> Identification | None:
    """Return the solution, shortest or other, that has this very formula."""
    first = solve(problem)
    if isinstance(first, Obstacle):
        return None
    solutions = chain([first], other_solutions(first))
    return next((s for s in solutions if s and s.estimand == estimand), None)


def _task(quantity: Quantity, graph: Admg) -> Task:
    if quantity.is_counterfactual:
        return reduce_counterfactuals([quantity], graph)[0]
    return reduce_effect(quantity, graph)


def _differ_in_values_alone(first: Task, second: Task) -> bool:
    if not (isinstance(first, Effect) and isinstance(second, Effect)):
        return False
    return first.asked == second.asked and first.quantity[3:] == second.quantity[3:]


def _are_equal(problem: Problem, first: Task, second: Task) -> bool:
    """Return whether two quantities are the same in every model, identified or not."""
    a, b, graph = first.quantity, second.quantity, problem.graph.admg
    if a.is_mean != b.is_mean or a.in_target != b.in_target:
        return False
    if isinstance(first, Effect) and isinstance(second, Effect):
        kept = [
            {meaning(e) for e in q.events if graph.bits([e.name]) & first.demand.required}
            for q in (a, b)
        ]
        return first.reduced == second.reduced and kept[0] == kept[1]
    sides = reduce_counterfactuals((a, b), graph)
    if any(side.impossible for side in sides):
        return False
    return sides[0].sides == sides[1].sides and (
        not a.is_mean or a.outcomes[0][0] == b.outcomes[0][0]
    )


def _projections(problem: Problem, task: Task) -> list[Projection] | Obstacle:
    graph, sources = problem.graph.admg, problem.sources(task.quantity)
    if conflict := task.conflict(graph):
        return conflict_obstacle(task.quantity, graph, conflict, _measure_all(problem, sources))
    complete = complete_sources(sources, task.demand)
    blocked = blocked_district(graph, complete, task.demand)
    found = [] if blocked else short_projections(graph, complete, task.demand)
    if len(complete) < len(sources):
        # A selected sample and a census combine term by term, which `_mixed` tries instead.
        thorough = not found and not any(source.selected for source in complete)
        found += partial_projections(graph, sources, task.demand, thorough)
    if found:
        return found
    if _measure_all(problem, sources):
        # What fails even without the selection fails with it.
        unselected = [s._replace(selected=0, held=0) for s in sources]
        if proof := blocked_district(graph, unselected, task.demand):
            return district_obstacle(task.quantity, graph, unselected, proof, proven=True)
    return district_obstacle(task.quantity, graph, sources, blocked, proven=False)


def _measure_all(problem: Problem, sources: Sequence[Source]) -> bool:
    graph = problem.graph.admg
    selected = graph.bits(problem.graph.selected)
    return not any(graph.vertices & ~(s.measured | s.do | selected) for s in sources)


def _mixed(problem: Problem, tasks: Sequence[Task]) -> Identification | None:
    """Return an ordinary formula whose terms the sources supply one by one."""
    from symid.identification.mixing import substituted, substitutions

    is_plain = not any(t.quantity.conditions or t.quantity.is_counterfactual for t in tasks)
    if (
        is_plain
        and len(problem.given) == 1
        and _measure_all(problem, problem.sources(tasks[0].quantity))
    ):
        return None  # Fixing has already got all there is to get from one selected sample.
    first = solve(problem._replace(given=()))
    if isinstance(first, Obstacle):
        return None
    by_label = {population(q): problem.sources(q) for q in quantities(problem.query)}
    is_small = all(task.demand.ancestral.bit_count() <= _MOST_VERTICES_TO_MIX for task in tasks)
    others = other_solutions(first, _MOST_TRIES_TO_MIX) if is_small else ()
    for solution in filter(None, chain([first], others)):
        estimand = solution.estimand
        found = substitutions(estimand, problem.graph.admg, by_label)
        if found is not None:
            mixed = substituted(estimand, found, problem.given)
            return solution._replace(problem=problem, estimand=mixed, substitutions=found)
    return None


def _assemble(problem: Problem, parts: Sequence[Solved]) -> Identification:
    query, graph = problem.query, problem.graph.admg
    asked, speller = quantities(query), Speller(graph.names)
    in_use = _names_in_use(asked, graph)
    sides = [part.spell(speller, q, in_use) for part, q in zip(parts, asked, strict=True)]
    body: Expr = sides[0]
    if isinstance(query, Contrast):
        body = (Difference if query.operator == "-" else Ratio)(*sides)
    estimand = Estimand(query, body, tuple(speller.kernels.values()), problem.given)
    return Identification(problem, estimand, tuple(parts), speller)


def _names_in_use(asked: Sequence[Quantity], graph: Admg) -> Bits:
    """Return the query's variables, but for nested ones: the M of `Y[M[X=0]]` is summed over."""
    events = [event for quantity in asked for event in quantity.events]
    settings = [
        setting for event in events if event.settings for setting in all_events(event.settings)
    ]
    return graph.bits([e.name for e in events] + [e.name for e in settings if e.value is not None])

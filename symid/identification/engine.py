"""From a problem to its shortest formula, or to the obstacle that there is."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from symid.expression.nodes import Difference, Estimand, Expr, Ratio
from symid.expression.query import Contrast, Quantity, all_events, quantities
from symid.graph.admg import Admg
from symid.identification.effects import Effect, SolvedEffect, reduce_effect
from symid.identification.obstacles import Obstacle, district_obstacle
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

_MOST_TRIES = 500  # sets of variables that the search for other formulas looks at
Task = Effect
Solved = SolvedEffect


class Identification(NamedTuple):
    """A problem's formula, with how each of its quantities was solved."""

    problem: Problem
    estimand: Estimand
    parts: tuple[Solved, ...]


def solve(problem: Problem) -> Identification | Obstacle:
    """Return the shortest formula found for a problem, or what stands in its way."""
    parts: list[Solved] = []
    for quantity in quantities(problem.query):
        task = _task(quantity, problem.graph.admg)
        if parts and _differ_in_values_alone(parts[0].effect, task):
            parts.append(parts[0])
            continue
        found = _projections(problem, task)
        if isinstance(found, Obstacle):
            return found
        solved = [task.solve(projection) for projection in found]
        parts.append(min(solved, key=lambda part: part.length()) if solved[1:] else solved[0])
    return _assemble(problem, parts)


def obstacle_to(problem: Problem) -> Obstacle | None:
    """Return what `solve` would if there is no formula, without the cost of building one."""
    graph = problem.graph.admg
    for quantity in quantities(problem.query):
        task = _task(quantity, graph)
        complete = complete_sources(problem.sources(quantity), task.demand)
        if blocked_district(graph, complete, task.demand):
            found = _projections(problem, task)
            if isinstance(found, Obstacle):
                return found
    return None


def other_solutions(first: Identification) -> Iterator[Identification | None]:
    """Yield a formula for each minimal set of variables that suffices.

    A last None means that the search stopped early. In a contrast, one side varies at a time.
    """
    problem, graph = first.problem, first.problem.graph.admg
    for part in {id(part): part for part in first.parts}.values():
        task = part.effect
        sources = complete_sources(problem.sources(task.quantity), task.demand)
        if blocked_district(graph, sources, task.demand):
            yield None
            continue
        tries = minimal_projections(graph, sources, task.demand)
        for projection in filter(None, islice(tries, _MOST_TRIES)):
            other = task.solve(projection)
            yield _assemble(problem, [other if p is part else p for p in first.parts])
        for _ in islice(tries, 1):
            yield None


def solution_with(problem: Problem, estimand: Estimand) -> Identification | None:
    """Return the solution, shortest or other, that has this very formula."""
    first = solve(problem)
    if isinstance(first, Obstacle):
        return None
    solutions = chain([first], other_solutions(first))
    return next((s for s in solutions if s and s.estimand == estimand), None)


def _task(quantity: Quantity, graph: Admg) -> Task:
    return reduce_effect(quantity, graph)


def _differ_in_values_alone(first: Task, second: Task) -> bool:
    return first.asked == second.asked and first.quantity[3:] == second.quantity[3:]


def _projections(problem: Problem, task: Task) -> list[Projection] | Obstacle:
    graph, sources = problem.graph.admg, problem.sources(task.quantity)
    complete = complete_sources(sources, task.demand)
    blocked = blocked_district(graph, complete, task.demand)
    found = [] if blocked else short_projections(graph, complete, task.demand)
    if len(complete) < len(sources):
        found += partial_projections(graph, sources, task.demand)
    return found or _obstacle(problem, task, sources, blocked)


def _obstacle(problem: Problem, task: Task, sources: Sequence[Source], blocked: int) -> Obstacle:
    """Return the obstacle, which is proven if it would stand without any selection."""
    graph = problem.graph.admg
    selected = graph.bits(problem.graph.selected)
    if all(not graph.vertices & ~(s.measured | s.do | selected) for s in sources):
        unselected = [
            s._replace(measured=graph.vertices & ~s.do, selected=0, held=0) for s in sources
        ]
        if proof := blocked_district(graph, unselected, task.demand):
            return district_obstacle(task.quantity, graph, unselected, proof, proven=True)
    return district_obstacle(task.quantity, graph, sources, blocked, proven=False)


def _assemble(problem: Problem, parts: Sequence[Solved]) -> Identification:
    query, graph = problem.query, problem.graph.admg
    asked = quantities(query)
    in_use = graph.bits([e.name for quantity in asked for e in all_events(quantity.events)])
    speller = Speller(graph.names)
    sides = [part.spell(speller, q, in_use) for part, q in zip(parts, asked, strict=True)]
    body: Expr = sides[0]
    if isinstance(query, Contrast):
        body = (Difference if query.operator == "-" else Ratio)(*sides)
    estimand = Estimand(query, body, tuple(speller.kernels), problem.given)
    return Identification(problem, estimand, tuple(parts))

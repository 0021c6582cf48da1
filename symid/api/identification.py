"""The main job: from a query and a graph to a formula."""

from collections.abc import Iterable

from symid.api.failure import failure
from symid.api.formula import Formula
from symid.api.graph import GraphLike, as_graph
from symid.expression.scope import length
from symid.identification.engine import Identification, other_solutions, solve, verdict
from symid.identification.obstacles import Obstacle
from symid.identification.problem import Problem, pose
from symid.identification.sources import texts_of
from symid.names import listed

Texts = Iterable[str] | None


def identify(
    query: str | None, graph: GraphLike, *, given: Texts = None, differs: Texts = None
) -> Formula:
    """Return the shortest formula found for `query`, or raise `NotIdentified` or `Undecided`.

    With None for the query, it is the effect of the graph's marked exposure on its outcome.
    `given` lists the distributions at hand, such as `p(Y, Z | do(X))`; by default it is the
    observed one. `differs` lists the variables whose mechanisms differ between `p` and `p*`.

    >>> print(identify("p(Y | do(X))", "X -> M -> Y; X <-> Y"))
    sum_{M} p(M | X) sum_{X'} p(X') p(Y | M, X')
    """
    graph, differs = as_graph(graph), _names(differs)
    return Formula(_solved(pose(query, graph, given, differs)).estimand, graph, differs)


def is_identified(
    query: str | None, graph: GraphLike, *, given: Texts = None, differs: Texts = None
) -> bool:
    """Return whether `identify` has a formula. Where that is open, raise `Undecided`.

    >>> is_identified("p(Y | do(X))", "X -> Y; X <-> Y")
    False
    """
    problem = pose(query, as_graph(graph), given, differs)
    answer = verdict(problem)
    return bool(_solved(problem)) if answer is None else answer


class Alternatives(tuple[Formula, ...]):
    """Formulas for one query, shortest first. `complete` is False if the search was cut short."""

    complete: bool

    def __repr__(self) -> str:
        entries = [f"{formula!r}\nneeds {listed(formula.variables, 50)}" for formula in self]
        return "\n\n".join(entries + ["There may be more."] * (not self.complete))

    def _repr_markdown_(self) -> str:
        from symid.rendering.prose import markdown_text

        entries = [
            f"{formula._repr_latex_()}, which needs {markdown_text(listed(formula.variables, 50))}"
            for formula in self
        ]
        return "\n\n".join(entries + ["There may be more."] * (not self.complete))


def alternatives(
    query: str | None,
    graph: GraphLike,
    *,
    given: Texts = None,
    differs: Texts = None,
    most: int = 20,
) -> Alternatives:
    """Return up to `most` formulas: one for each minimal set of variables that suffices.

    >>> alternatives("p(Y | do(X))", "Z -> {X Y}; X -> M -> Y")
    p(Y | do(X)) = sum_{Z} p(Z) p(Y | X, Z)
    needs X, Y and Z
    <BLANKLINE>
    p(Y | do(X)) = sum_{M} p(M | X) sum_{X'} p(X') p(Y | M, X')
    needs M, X and Y
    """
    graph, differs = as_graph(graph), _names(differs)
    first = _solved(pose(query, graph, given, differs))
    others = list(other_solutions(first))
    found = dict.fromkeys(solution.estimand for solution in (first, *others) if solution)
    shortest = sorted(found, key=length)[: max(most, 1)]
    result = Alternatives(Formula(estimand, graph, differs) for estimand in shortest)
    result.complete = all(others) and len(shortest) == len(found)
    return result


def _names(names: Texts) -> tuple[str, ...] | None:
    return None if names is None else texts_of("differs", names)


def _solved(problem: Problem) -> Identification:
    solution = solve(problem)
    if isinstance(solution, Obstacle):
        raise failure(problem, solution)
    return solution

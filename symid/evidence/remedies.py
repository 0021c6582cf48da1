"""The smallest changes to the graph, and the smallest experiments, that give a formula."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, overload

from symid.evidence.results import Result
from symid.evidence.witnesses import Edge, Judge, on_edges, on_graph, relevant_edges
from symid.expression.notation import query_text
from symid.expression.query import Event, Quantity, all_events, quantities
from symid.graph.admg import ancestors
from symid.graph.bitsets import neighbours
from symid.graph.mixed import MixedGraph
from symid.identification.problem import Problem
from symid.identification.shrinking import shrink
from symid.identification.sources import default_given, differing
from symid.names import natural_key
from symid.rendering.document import Block, Inline, Names, say
from symid.rendering.prose import Document

MOST_CHANGES = 3
ALLOWANCE = 400_000  # edges judged in the search for changes, and again for experiments
Change = Edge | str  # an edge to rule out, or a vertex to measure or to set


class Remedy(NamedTuple):
    """One way to a formula. It was found for `graph`, from the `given` distributions.

    Either latent vertices are to be `measured` and edges `ruled_out`, or there is an `experiment`.
    With `or_measured`, it does as well to measure the hidden causes that are ruled out.
    """

    problem: Problem
    measured: tuple[str, ...] = ()
    ruled_out: tuple[Edge, ...] = ()
    experiment: Quantity | None = None
    or_measured: bool = False

    @property
    def graph(self) -> MixedGraph:
        """The graph after the changes."""
        return self.problem.graph

    @property
    def given(self) -> tuple[str, ...] | None:
        """The distributions after the changes; None if there is just the observed one."""
        return tuple(map(query_text, self.problem.given)) or None

    @property
    def differs(self) -> tuple[str, ...] | None:
        """The variables whose mechanisms may differ; None if there is just one distribution."""
        return self.graph.admg.named(self.problem.differs) if self.given else None

    def sentence(self) -> list[Inline]:
        """Return the remedy as an instruction."""
        if self.experiment:
            return _experiment_sentence(self.experiment, self.graph)
        clauses: list[list[Inline]] = [["measure ", Names(self.measured)]] * bool(self.measured)
        for first, arrow, second in self.ruled_out:
            if arrow == "->":
                words = "rule out the direct effect of "
                clauses.append([words, Names((first,)), " on ", Names((second,))])
            else:
                words = "measure or " * self.or_measured + "rule out the hidden cause of "
                clauses.append([words, Names((first, second))])
        pieces = [piece for clause in clauses for piece in (", and ", *clause)]
        return [str(pieces[1]).capitalize(), *pieces[2:], "."]

    def __repr__(self) -> str:
        return repr(Document([say(*self.sentence())]))


@dataclass(frozen=True, repr=False)
class Remedies(Result, Sequence[Remedy]):
    """Changes to the graph, the smallest first, then experiments. Each alone gives a formula.

    `complete` is False if the search was cut short.
    """

    entries: tuple[Remedy, ...]
    complete: bool

    @overload
    def __getitem__(self, index: int) -> Remedy: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Remedy]: ...
    def __getitem__(self, index: int | slice) -> Remedy | Sequence[Remedy]:
        return self.entries[index]

    def __len__(self) -> int:
        return len(self.entries)

    def blocks(self) -> list[Block]:
        """Return the numbered remedies, for any output format to write."""
        lines: list[Inline] = [
            "Any one of these gives a formula. Rule out only what you know to be absent."
            if self
            else f"symid found no experiment that would help, and no {MOST_CHANGES} changes to "
            "the graph that keep the effect."
        ]
        for number, remedy in enumerate(self, 1):
            lines += [f"\n({number}) ", *remedy.sentence()]
        return [say(*lines, "\nThere may be more." * (not self.complete))]


def remedies(problem: Problem, in_target: bool, most: int) -> Remedies:
    """Return up to `most` minimal remedies of each kind. New data are of one population."""
    editor, experimenter = Judge(ALLOWANCE), Judge(ALLOWANCE)
    edits = list(islice(_edits(problem, editor), most + 1))
    experiments = list(islice(_experiments(problem, in_target, experimenter), most + 1))
    is_cut = max(len(edits), len(experiments)) > most or editor.is_spent or experimenter.is_spent
    found = edits[:most] + experiments[:most]
    # The search looks at the query's ancestors alone, so each is rechecked on the whole graph.
    return Remedies(tuple(r for r in found if editor.has_formula(r.problem)), not is_cut)


def _minimal_changes(
    judge: Judge,
    changed: Callable[[Sequence[Change]], Problem | None],
    touching: Callable[[list[Edge]], list[Change]],
) -> Iterator[tuple[Change, ...]]:
    """Yield the minimal sets of changes after which there is a formula, the smallest first.

    Where there is none yet, any further change that helps must touch a witness.
    """
    found: list[set[Change]] = []
    known: list[tuple[set[Change], list[Change]]] = []  # changes made, and those that may help
    level: list[tuple[Change, ...]] = [()]
    for size in range(MOST_CHANGES + 1):
        larger: dict[frozenset[Change], tuple[Change, ...]] = {}
        for changes in level:
            made = set(changes)
            if judge.is_spent:
                return
            judge.allowance -= 1 + len(known) // 10
            if any(smaller <= made for smaller in found):
                continue
            options = next((o for done, o in known if done <= made and made.isdisjoint(o)), None)
            if options is None:
                problem = changed(changes)
                verdict = judge.has_formula(problem) if problem else None
                if verdict:
                    found.append(made)
                    yield changes
                if problem is None or verdict is not False or size == MOST_CHANGES:
                    continue
                witness = judge.witness(problem, relevant_edges(problem))
                options = [change for change in touching(witness) if change not in made]
                known.append((made, options))
            if size < MOST_CHANGES:
                judge.allowance -= len(options) // 10
                for change in options:
                    larger.setdefault(frozenset((*changes, change)), (*changes, change))
        level = list(larger.values())


def _edits(problem: Problem, judge: Judge) -> Iterator[Remedy]:
    core = on_edges(problem, relevant_edges(problem))
    effects = _effects(core)

    def changed(changes: Sequence[Change]) -> Problem | None:
        edited = _edited(core, changes)
        return edited if _effects(edited) == effects else None

    def touching(witness: list[Edge]) -> list[Change]:
        ends = {name for edge in witness for name in edge[::2]}
        hidden = [name for name in core.graph.latent if name in ends]
        return [*hidden, *sorted(witness, key=lambda edge: edge.arrow == "->")]

    for changes in _minimal_changes(judge, changed, touching):
        edges = tuple(change for change in changes if isinstance(change, Edge))
        measured = tuple(change for change in changes if isinstance(change, str))
        edited = _edited(problem, changes)
        arcs = [edge for edge in edges if edge.arrow == "<->"]
        or_measured = bool(arcs and judge.has_formula(_with_causes(edited, arcs)))
        yield Remedy(edited, measured, edges, or_measured=or_measured)


def _edited(problem: Problem, changes: Sequence[Change]) -> Problem:
    """Return the problem with edges ruled out and latent vertices measured."""
    graph = problem.graph
    edited = graph.replace(
        directed=[(a, b) for a, b in graph.directed if (a, "->", b) not in changes],
        bidirected=[(a, b) for a, b in graph.bidirected if (a, "<->", b) not in changes],
        latent=[name for name in graph.latent if name not in changes],
    )
    measured = [change for change in changes if isinstance(change, str)]
    # A latent vertex that differs has left its mark on its children alone.
    suspects = [u for u in measured if not differing([u], graph) & ~problem.differs]
    result = _measuring(on_graph(problem, edited), measured)
    return result._replace(differs=result.differs | edited.admg.bits(suspects))


def _with_causes(problem: Problem, arcs: Sequence[Edge]) -> Problem:
    """Return the problem with a measured common cause for each of these bidirected edges."""
    edges = [(str(arc), end) for arc in arcs for end in arc[::2]]
    graph = problem.graph.replace(directed=[*problem.graph.directed, *edges])
    return _measuring(on_graph(problem, graph), list(map(str, arcs)))


def _measuring(problem: Problem, names: Sequence[str]) -> Problem:
    more = tuple(map(Event, names))
    return problem._replace(given=tuple(s._replace(outcomes=s[0] + more) for s in problem.given))


def _effects(problem: Problem) -> list[set[str]]:
    """Return which settings act on each outcome, and on all events together. They must stay."""
    graph, found = problem.graph.unprojected, []

    def acting(events: Sequence[Event], world: Sequence[Event]) -> set[str]:
        fixed = graph.bits(setting.name for setting in world)
        natural = ancestors(graph, graph.bits(event.name for event in events), ~fixed)
        return set(graph.named(neighbours(graph.parents, natural) & fixed))

    for outcomes, treatments, conditions, *_ in quantities(problem.query):
        found += [acting([event], treatments + event.settings) for event in outcomes]
        found += [acting([event], event.settings) for event in all_events(outcomes + conditions)]
        found.append(acting(outcomes + conditions, treatments))
    return found


def _experiments(problem: Problem, in_target: bool, judge: Judge) -> Iterator[Remedy]:
    core = on_edges(problem, relevant_edges(problem))
    settable = set(core.graph.vertices).difference(core.graph.selected)

    def touching(witness: list[Edge]) -> list[Change]:
        ends = settable.intersection(name for edge in witness for name in edge[::2])
        return [*sorted(ends, key=natural_key)]

    def suffices(do: Sequence[Change], measured: Sequence[str] | None = None) -> bool:
        trial = _with_experiment(core, in_target, do, measured)
        return not judge.is_spent and bool(judge.has_formula(trial))

    def remedy(do: Sequence[Change], measured: Sequence[str] | None = None) -> Remedy:
        trial = _with_experiment(problem, in_target, do, measured)
        return Remedy(trial, experiment=trial.given[-1])

    found = []
    for do in _minimal_changes(judge, lambda do: _with_experiment(core, in_target, do), touching):
        found.append(do)
        # Data on a few covariates often do, and are far easier to get than on everything.
        latest_first = [v for v in reversed(core.graph.admg.names) if v in settable]
        yield remedy(
            do, None if do else shrink(latest_first, lambda kept: suffices((), kept))[::-1]
        )
    treatments = list(dict.fromkeys(e.name for q in quantities(problem.query) for e in q[1]))
    if not found and judge.has_formula(_with_experiment(core, in_target, treatments)):
        yield remedy(shrink(treatments, suffices))


def _with_experiment(
    problem: Problem, in_target: bool, do: Sequence[Change], measured: Sequence[str] | None = None
) -> Problem:
    """Return the problem with one more distribution, free of selection, at the end of `given`."""
    graph = problem.graph
    observed = default_given(Quantity((), in_target=in_target), graph, differs=False)
    everyone = observed[0].outcomes if measured is None else tuple(map(Event, measured))
    experiment = Quantity(
        tuple(event for event in everyone if event.name not in do),
        tuple(event for event in everyone if event.name in do),
        in_target=in_target,
    )
    return problem._replace(given=(*(problem.given or observed), experiment))


def _experiment_sentence(experiment: Quantity, graph: MixedGraph) -> list[Inline]:
    measured, do = (Names(tuple(event.name for event in part)) for part in experiment[:2])
    opening: list[Inline] = (
        ["Run an experiment that sets ", do] if do.names else ["Observe ", measured]
    )
    where = " in the target population" * experiment.in_target
    return [*opening, where + ", free of selection" * bool(graph.selected) + "."]

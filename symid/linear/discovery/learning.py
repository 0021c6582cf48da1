"""The public `discover`: check the input, choose the learner, and name what it finds."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral, Real

import numpy as np

from symid.api.graph import GraphLike, as_graph
from symid.errors import DataError, GraphError, OptionError, check_choice
from symid.limits import check_limit
from symid.linear.discovery import acyclic, cyclic
from symid.linear.discovery.bang import bang
from symid.linear.discovery.contrasts import negentropy, unit
from symid.linear.discovery.gaussian import LOOKS_GAUSSIAN, check_not_gaussian, look_gaussian
from symid.linear.discovery.knowledge import Edges, edge_graph, posed
from symid.linear.discovery.problem import FitTest, Learner
from symid.linear.discovery.regression import least_squares
from symid.linear.discovery.result import Discovery, described
from symid.linear.discovery.roots import least_tau_root, likeliest_root
from symid.linear.sample import Sample, check_distinct, check_enough_rows, read_sample
from symid.tables.frames import Data

# The first method of each model is its default.
LEARNERS: dict[str, dict[str, Learner]] = {
    "acyclic": {"direct": acyclic.direct_lingam, "ica": acyclic.ica_lingam},
    "high-dimensional": {
        "direct": partial(acyclic.high_dimensional, choose_root=likeliest_root),
        "moments": partial(acyclic.high_dimensional, choose_root=least_tau_root),
    },
    "hidden": {"bang": bang},
    "cyclic": {"ica": cyclic.cyclic_by_ica, "moments": cyclic.cyclic_by_moments},
}
COLUMNS = {"acyclic": 500, "high-dimensional": 1_000, "hidden": 40, "cyclic": 100}
FEWEST_ROWS = 20


def discover(
    data: Data,
    model: str = "acyclic",
    *,
    method: str | None = None,
    columns: Sequence[str] | None = None,
    require: Edges = (),
    forbid: Edges = (),
    alpha: float = 0.01,
    max_parents: int | None = None,
    weights: str | None = None,
    weight_type: str | None = None,
    seed: int = 0,
) -> Discovery:
    """Return the graph of a linear model with non-Gaussian errors, learned from `data`.

    model: "acyclic", "high-dimensional", "hidden" or "cyclic".
    method: "direct" or "ica" if acyclic; "direct" or "moments" if high-dimensional; "ica" or
        "moments" if cyclic. The first is the default.
    require, forbid: edges, as graph text or as (cause, effect) pairs.
    alpha: the chance of any false edge, given the right order.
    max_parents: a bound on the in-degree; in high dimensions a tenth of the rows by default.
    weights: a column of counts.
    seed: of the result's `bootstrap`. The learners draw no random numbers.

    >>> import numpy as np
    >>> x, noise = np.random.default_rng(0).uniform(size=(2, 2000))
    >>> found = discover({"Y": 2 * x + noise, "X": x})
    >>> found.graph.directed, found.weights[1, 0].round(1).item()
    ((('X', 'Y'),), 2.0)
    """
    check_choice("model", model, LEARNERS)
    method = next(iter(LEARNERS[model])) if method is None else method
    check_choice(f"For the {model} model, method", method, LEARNERS[model])
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise OptionError(f"alpha cannot be {alpha!r}. Use a level between 0 and 1, such as 0.01.")
    if max_parents is not None and model == "cyclic":
        raise OptionError("The cyclic model takes no max_parents, as reversing a cycle moves them.")
    if max_parents is not None and not (isinstance(max_parents, Integral) and max_parents > 0):
        raise OptionError(f"max_parents cannot be {max_parents!r}. Use a whole number from 1.")

    sample = _usable(data, columns, weights, weight_type, model)
    required, forbidden = edge_graph(require, sample.names), edge_graph(forbid, sample.names)
    if model != "cyclic":
        _ = required.unprojected  # refuses a cycle
    if model != "hidden" and required.bidirected:
        raise OptionError("Only model='hidden' has bidirected edges to require.")
    most = int(sample.rows) // (10 if model == "high-dimensional" else 2)
    most = min(int(sample.rows) // 2, max_parents or most)

    # An order that is the data's own, so that ties fall the same way however the columns came.
    keys = (np.abs(sample.correlation).sum(axis=0).round(9), -negentropy(sample.x).round(9))
    names, sample = sample.names, sample.taking(np.lexsort(keys).tolist())
    problem = posed(sample, required, forbidden, float(alpha), most)
    check_not_gaussian(sample)
    learner = LEARNERS[model][method]
    learned = learner(problem)
    gaussian = look_gaussian(unit(sample.x - learned.weights.T @ sample.x))
    if gaussian.all():
        raise DataError(LOOKS_GAUSSIAN)
    return described(model, method, names, problem, learner, learned, gaussian, seed)


def goodness_of_fit(
    graph: GraphLike, data: Data, *, weights: str | None = None, weight_type: str | None = None
) -> FitTest:
    """Return the test that `data` follow a linear model of this DAG, with independent errors.

    >>> import numpy as np
    >>> x, noise = np.random.default_rng(0).exponential(size=(2, 2000))
    >>> data = {"X": x, "Y": x + noise}
    >>> [goodness_of_fit(graph, data).p_value > 0.01 for graph in ("X -> Y", "Y -> X")]
    [True, False]
    """
    graph = as_graph(graph)
    if graph.admg.pairs(graph.admg.siblings) or graph.latent:
        raise GraphError("This test needs a graph with no bidirected edge and no latent vertex.")
    sample = _usable(data, graph.vertices, weights, weight_type, "high-dimensional")
    number = {name: v for v, name in enumerate(sample.names)}
    parents = [tuple(number[a] for a, b in graph.directed if b == name) for name in sample.names]
    check_enough_rows(sample, 2 * max(map(len, parents)) + 1)
    return least_squares(sample, parents).fit


def _usable(
    data: Data, columns: Sequence[str] | None, weights: str | None, kind: str | None, model: str
) -> Sample:
    sample = read_sample(data, columns, weights, kind)
    size = len(sample.names)
    if sample.sampling is not None:
        raise OptionError("These tests need independent rows or counts, not sampling weights.")
    if size < 2:
        raise DataError(f"A graph needs two columns, but there is only {sample.names[0]!r}.")
    advice = "Use the high-dimensional model." if model == "acyclic" else "Use fewer columns."
    check_enough_rows(sample, FEWEST_ROWS)
    if model != "high-dimensional":
        check_enough_rows(sample, 2 * size + 1, advice)
    check_limit(size, COLUMNS[model], f"columns for the {model} model", advice)
    check_distinct(sample)
    return sample

"""How often each edge is found again in resamples of the rows."""

from collections import Counter
from dataclasses import replace
from itertools import combinations
from numbers import Integral

import numpy as np

from symid.errors import DataError, OptionError
from symid.linear.discovery.problem import Learner, Problem
from symid.linear.sample import check_distinct, standardised
from symid.progress import tracked


def edge_frequencies(
    problem: Problem, learner: Learner, resamples: int, seed: int
) -> dict[tuple[str, str, str], float]:
    """Return the share of resamples with each (tail, arrow, head) that is found at all."""
    for option, value, least in (("resamples", resamples, 1), ("seed", seed, 0)):
        if not (isinstance(value, Integral) and value >= least):
            raise OptionError(f"{option} cannot be {value!r}. Use a whole number from {least}.")
    sample, names = problem.sample, problem.sample.names
    random, size = np.random.default_rng(seed), sample.x.shape[1]
    counts: Counter[tuple[str, str, str]] = Counter()
    usable = 0
    for _ in tracked(range(resamples), "Resampling", resamples):
        try:
            again = standardised(names, sample.x.take(random.integers(size, size=size), axis=1))
            check_distinct(again)
            # A resample carries the sample's noise and its own, so its tests count half the rows.
            learned = learner(replace(problem, sample=replace(again, rows=sample.rows / 2)))
        except DataError:  # A rare value was left out, and with it all of a column's variation.
            continue
        usable += 1
        counts.update((names[u], "->", names[v]) for u, v in np.argwhere(learned.edges))
        pairs = {pair for group in learned.shared for pair in combinations(group, 2)}
        counts.update((names[u], "<->", names[v]) for u, v in sorted(pairs))
    if not usable:
        raise DataError("Every resample had a constant or collinear column. More rows are needed.")
    return {edge: count / usable for edge, count in counts.items()}

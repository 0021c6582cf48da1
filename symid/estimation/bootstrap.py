"""Percentile intervals from the Bayesian bootstrap of rows or clusters.

Each unit gets an exponential weight rather than a whole count, so that no resample loses a stratum.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from symid.errors import DataError
from symid.estimation.results import Diagnostic
from symid.estimation.settings import Settings
from symid.progress import tracked
from symid.tables.tally import Array

FEW_CLUSTERS = 30
MOST_FAILURES = 0.01  # the share of resamples that may give no estimate, without a warning


def multipliers(rng: np.random.Generator, sizes: Array, clusters: Array | None) -> Array:
    """Return the factor on each row's weight in one resample. A row stands for `sizes` rows."""
    if clusters is not None:
        return np.take(rng.exponential(size=int(clusters.max()) + 1), clusters)
    return np.asarray(rng.gamma(sizes) / np.where(sizes > 0, sizes, 1))


def bootstrapped(
    columns: Mapping[str, Array],
    resample: Callable[[np.random.Generator], Array],
    settings: Settings,
    clusters: int | None,
) -> tuple[dict[str, Any], Diagnostic]:
    """Return `columns` with the bootstrap's errors and intervals, and how they compare."""
    estimates, formulaic = columns["estimate"], columns["se"]
    exists = ~np.isnan(estimates)
    if clusters == 1:
        raise DataError(f"Column {settings.cluster!r} has one cluster, and a bootstrap needs many.")
    rng, count = np.random.default_rng(settings.seed), settings.bootstrap
    draws = np.array([resample(rng)[exists] for _ in tracked(range(count), "Resampling", count)])
    failed = int(np.isnan(draws).sum(0).max())
    if failed > count - 2:
        raise DataError("Hardly any resample gives an estimate. Merge rare levels.")
    se, lower, upper = np.full((3, len(estimates)), np.nan)
    se[exists] = np.nanstd(draws, axis=0, ddof=1)
    tails = (1 - settings.level) / 2, (1 + settings.level) / 2
    lower[exists], upper[exists] = np.nanquantile(draws, tails, axis=0)

    units = f"the {clusters:,} clusters of {settings.cluster!r}" if clusters else "the rows"
    text = f"Errors and percentile intervals come from {count:,} reweightings of {units}."
    ratio = None
    if (comparable := formulaic > 0).any():
        ratio = float(np.median(se[comparable] / formulaic[comparable]))
        text += f" The errors are {ratio:.2f} times the influence function's"
        text += ", which takes the rows as independent." if clusters else "."
    text += f" {failed:,} gave no estimate, and are left out." * bool(failed)
    is_few = clusters is not None and clusters < FEW_CLUSTERS
    text += " With so few clusters, the intervals are too narrow." * is_few
    finding = Diagnostic("bootstrap", text, ratio, is_few or failed > MOST_FAILURES * count)
    return {**columns, "se": se, "lower": lower, "upper": upper}, finding


def check_resampling(weight_type: str | None) -> None:
    """Refuse to resample rows whose weights could be either counts or sampling weights."""
    if weight_type is None:
        raise DataError(
            "A bootstrap must know what the fractional weights are. "
            "Set weight_type to 'frequency' or 'sampling'."
        )

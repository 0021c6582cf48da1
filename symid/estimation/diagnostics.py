"""The findings that come with every estimate, whichever method made it."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import NormalDist

import numpy as np

from symid.estimation.results import Diagnostic
from symid.names import listed
from symid.tables.tally import Array

THIN_STRATUM, THIN_ARM = 5, 10  # rows
THIN_SHARE = 0.05  # of the rows, in thin strata
POOR_OVERLAP = 0.01  # the least chance of a treatment's value
# Weights are uneven if the effective sample size is below this share of the rows, and this size.
UNEVEN_SHARE, UNEVEN_SIZE = 0.1, 1_000
CAPPED_SHARE = 0.02  # of the total weight, in rows at the cap
COMPARABLE = 30  # rows that a free variable's value needs, to be compared with the others
SIGNIFICANCE = 0.01


def rows_used(rows: int, left_out: int) -> Diagnostic:
    """Return how many rows were used, and how many not."""
    return Diagnostic("rows", f"{rows:,} used, {left_out:,} left out for a missing value.", rows)


def no_errors() -> Diagnostic:
    """Return why fractional weights give no standard errors."""
    text = "There are none until weight_type says if the weights are 'frequency' or 'sampling'."
    return Diagnostic("standard errors", text)


def arms(sizes: Mapping[str, float]) -> list[Diagnostic]:
    """Return the smallest of the treatments' arms, given the rows in each."""
    if not sizes:
        return []
    arm = min(sizes, key=sizes.__getitem__)
    text = f"The smallest, {arm}, has {rows_text(sizes[arm])}."
    is_thin = sizes[arm] < THIN_ARM
    text += " That is too few to trust an interval." * is_thin
    return [Diagnostic("arms", text, sizes[arm], is_thin)]


def stratum(rows: float, where: str, thin: int = 0, share: float = 0) -> Diagnostic:
    """Return the smallest stratum; and how many are thin, with what share of the rows."""
    text = f"The smallest, {where}, has {rows_text(rows)}."
    if thin:
        text += (
            f" Strata of under {THIN_STRATUM} rows, where standard errors run low, "
            f"number {thin:,} and hold {share:.1%} of the rows."
        )
    return Diagnostic("strata", text, float(rows), bool(share > THIN_SHARE))


def overlap(chance: float, arm: str, where: str = "") -> Diagnostic:
    """Return the least chance of a treatment's value."""
    text = f"The chance of {arm} falls to {chance:.3g}" + f", where {where}" * bool(where) + "."
    is_poor = bool(chance < POOR_OVERLAP)
    text += " The data say little about such rows in this arm." * is_poor
    return Diagnostic("overlap", text, float(chance), is_poor)


def weights(columns: Iterable[tuple[Array, Array, Array]]) -> list[Diagnostic]:
    """Return the largest of several sets of weights, and the least effective sample size.

    Each set comes with the rows' own weights, and with their squares: for counts, themselves.
    """
    largest, sizes = 0.0, []
    for values, own, squares in columns:
        if (counted := (values > 0) & (own > 0)).any():
            largest = max(largest, float(values[counted].max()))
            effective = (own @ values) ** 2 / (squares @ values**2)
            rows = (own[counted] ** 2 / squares[counted]).sum()
            is_even = bool(effective >= min(UNEVEN_SHARE * rows, UNEVEN_SIZE))
            sizes.append((is_even, float(effective), float(rows)))
    if not sizes:
        return []
    is_even, effective, rows = min(sizes)
    text = f"At worst it is {effective:,.0f}, in an arm of {rows_text(rows)}."
    text += " A few rows decide the weighted estimate." * (not is_even)
    return [
        Diagnostic("weights", f"The largest inverse-probability weight is {largest:.3g}.", largest),
        Diagnostic("effective sample size", text, effective, not is_even),
    ]


def variation(names: Sequence[str], deviations: Array, errors: Array) -> Diagnostic:
    """Return whether estimates at single values of free variables stray from the pooled one."""
    with np.errstate(invalid="ignore"):
        usable = (errors > 1e-12 * (1 + np.abs(deviations))) & ~np.isnan(deviations)
    if not usable.any():
        text = f"Too few rows to tell whether the estimate varies with {listed(names)}."
        return Diagnostic("free variables", text)
    scores = np.abs(deviations[usable]) / errors[usable]
    # Bonferroni's bound over all comparisons.
    p_value = min(1.0, 2 * len(scores) * NormalDist().cdf(-float(scores.max())))
    varies = p_value < SIGNIFICANCE
    text = (
        f"The estimate {'varies' if varies else 'does not vary clearly'} with {listed(names)} "
        f"(p = {p_value:.2g})." + " By the graph it should not: doubt it, or the models." * varies
    )
    return Diagnostic("free variables", text, p_value, varies)


def rows_text(rows: float) -> str:
    """Return a number of rows in words."""
    return "1 row" if round(rows) == 1 else f"{rows:,.0f} rows"

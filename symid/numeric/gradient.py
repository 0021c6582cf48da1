"""One reverse pass over a tape, for standard errors. NumPy only: exported modules hold a copy.

The gradient of a plug-in estimate in the rows' weights is its influence function. The estimate
at X=x depends on a table with an axis X only through its slice at x, so the pass keeps such an
axis *tied* to the result's, rather than giving every estimate its own copy of every table.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations_with_replacement, product
from math import prod

import numpy as np

from symid.errors import LimitError
from symid.numeric.tape import ALL_TABLES, Axes, Factor, Leaf, Tape, contract
from symid.tables.tally import Array, combine, renumber

Ties = frozenset[tuple[str, str]]  # pairs of a factor's axis and the result's
# Counts with their derivatives, whose axes are: the count's places, then the result's untied ones.
Slopes = list[tuple[Leaf, Array]]
GATHERED_CELLS = 2_000_000  # bounds the memory of forming influences


def reverse(
    tape: Tape, result: Factor, seed: Array, outputs: Mapping[str, int], ties: Ties
) -> dict[tuple[int, frozenset[str]], Slopes]:
    """Return the derivatives in the counts, by table and by the `outputs` that they are tied to."""

    def untied(ties: Ties) -> Axes:
        tied = {output for _, output in ties}
        return tuple(output for output in outputs if output not in tied)

    found: dict[tuple[int, frozenset[str]], Slopes] = {}
    pending = {result: {ties: seed}}
    for factor in reversed(tape.factors):
        for ties, slope in pending.pop(factor, {}).items():
            spare = untied(ties)
            shape = tuple(outputs[output] for output in spare)
            slope = np.broadcast_to(slope, factor.values.shape + shape)
            if leaf := tape.leaves.get(factor):
                key = leaf.table, frozenset(output for _, output in ties)
                found.setdefault(key, []).append((leaf, slope.reshape(-1, *shape)))
            for source, derivative, renamed in factor.inputs:
                if not source.inputs and source not in tape.leaves:
                    continue
                own = {axis: (renamed or {}).get(axis, axis) for axis in factor.axes}
                kept = frozenset((own[a], output) for a, output in ties if own[a] in source.axes)
                # An output that comes untied here runs along the axis that it was tied to.
                runs = {output: own[a] for a, output in ties} | {o: f"\0{o}" for o in spare}
                if source.values.size * prod(outputs[o] for o in untied(kept)) > ALL_TABLES:
                    raise LimitError(
                        "The standard errors are too large for memory. "
                        "Give some of the query's variables values."
                    )
                axes = (*own.values(), *(runs[output] for output in spare))
                keep = (*source.axes, *(runs[output] for output in untied(kept)))
                sums = pending.setdefault(source, {})
                sums[kept] = sums.get(kept, 0) + contract([(axes, slope), *derivative()], keep)
    return found


def gather(
    tape: Tape, slopes: Slopes, cells: Array, index: Sequence[Array | slice]
) -> dict[str | None, Array]:
    """Return how the estimates at `index` move with a row in each of some cells.

    A row of weight w moves them by w times: the entry under None, plus each outcome's entry
    times that outcome less its shift.
    """
    total: dict[str | None, Array] = {}

    def add(name: str | None, values: Array) -> None:
        total[name] = total[name] + values if name in total else values

    for (table, times, counted, places), slope in slopes:
        values = slope[places[cells], *index]
        if not counted.all():
            values = values * counted[cells].reshape(-1, *[1] * (values.ndim - 1))
        if times is not None:
            add(times, values)
            values = values * tape.cells.tables[table].shifts[times]
        add(None, values)
    return total


def influence(tape: Tape, result: Factor, seeds: Array) -> list[dict[str | None, Array]]:
    """Return, for each table, what `gather` does for all its cells and some sums of `result`.

    `seeds` has one array of coefficients for each sum, and the answers have a row for each.
    """
    found = reverse(tape, result, np.moveaxis(seeds, 0, -1), {"": len(seeds)}, frozenset())
    answers = []
    for number, table in enumerate(tape.cells.tables):
        size = len(table.weights)
        moves = gather(tape, found.get((number, frozenset()), []), np.arange(size), ())
        still = np.zeros((size, len(seeds)))
        answers.append({name: moves.get(name, still).T for name in (None, *table.shifts)})
    return answers


def standard_errors(tape: Tape, result: Factor) -> Array:
    """Return the standard error of each entry of `result`. The tables are independent samples."""
    if any(table.weight_type is None for table in tape.cells.tables):
        return np.full(result.values.shape, np.nan)
    outputs = dict(zip(result.axes, result.values.shape, strict=True))
    found = reverse(tape, result, np.array(1.0), outputs, frozenset((a, a) for a in outputs))
    variance = np.zeros(result.values.shape)
    for first, second in combinations_with_replacement(found, 2):
        if first[0] == second[0]:
            groups = [(key[1], found[key]) for key in (first, second)]
            variance += covariance(tape, outputs, first[0], groups) * (1 if first == second else 2)
    return np.where(np.isnan(result.values), np.nan, np.sqrt(np.maximum(variance, 0)))


def covariance(
    tape: Tape, outputs: Mapping[str, int], number: int, groups: list[tuple[frozenset[str], Slopes]]
) -> Array:
    """Return, for each estimate, the sum over rows of the product of two parts of the influence."""
    table = tape.cells.tables[number]
    tied = tuple(output for output in outputs if any(output in ties for ties, _ in groups))
    spare = tuple(output for output in outputs if output not in tied)
    width, size = prod(outputs[output] for output in spare), len(table.weights)

    # Cells that neither part tells apart are taken together.
    kinds, examples = np.arange(size), np.arange(size)
    if width > 4 and size * width > 10_000:
        leaves = [(leaf, len(slope)) for _, slopes in groups for leaf, slope in slopes]
        marks = [np.where(leaf.counted, leaf.places + 1, 0) for leaf, _ in leaves]
        kinds, count = renumber(combine(marks, [places + 1 for _, places in leaves], size)[0])
        examples = np.zeros(count, np.intp)
        examples[kinds] = np.arange(size)

    power = 2 if table.weight_type == "sampling" else 1
    sums = {
        key[1]: np.bincount(kinds, total) for key, total in table.sums.items() if key[0] == power
    }
    _, rows = tape.cells.place(number, tied)
    examples = examples[np.argsort(rows[examples], kind="stable")]
    total = np.zeros((prod(outputs[output] for output in tied), width))
    step = max(1, GATHERED_CELLS // width)
    for start in range(0, len(examples), step):
        cells, parts = examples[start : start + step], []
        codes = np.unravel_index(rows[cells], [outputs[o] for o in tied]) if tied else ()
        at = dict(zip(tied, codes, strict=True))
        for ties, slopes in groups[: 1 + (groups[0][0] != groups[1][0])]:
            index = [at.get(output, slice(None)) for output in outputs if output not in ties]
            parts.append(gather(tape, slopes, cells, index))
        firsts = np.flatnonzero(np.diff(rows[cells], prepend=-1))
        for a, b in product(parts[0], parts[-1]):
            weights = sums[tuple(sorted(name for name in (a, b) if name is not None))]
            both = (parts[0][a] * parts[-1][b]).reshape(len(cells), width)
            both *= weights[kinds[cells], None]
            total[rows[cells[firsts]]] += np.add.reduceat(both, firsts)
    shape = [outputs[output] for output in tied + spare]
    return Factor(tied + spare, total.reshape(shape)).on(tuple(outputs))

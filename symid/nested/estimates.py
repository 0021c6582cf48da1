"""Numbers from a fit, with standard errors by the delta method.

Each block turns slopes in its table into derivatives in the counts: the influence function.
"""

import warnings
from collections.abc import Mapping, Sequence
from math import prod

import numpy as np
from opt_einsum import contract, contract_path

from symid.errors import DataError, SymidWarning
from symid.graph.admg import Admg
from symid.nested.blocks import NEGLIGIBLE, Block, Conditional, Kernel
from symid.nested.heads import Intrinsic
from symid.nested.margins import Margins, check_cells
from symid.nested.moebius import Moebius, arranged, check_derivatives
from symid.nested.parameterization import kernel_parameters, named_parameters
from symid.numeric.evaluation import run
from symid.numeric.gradient import influence
from symid.numeric.inference import interval, tabulate
from symid.numeric.plan import Plan
from symid.numeric.tape import Factor, Tape
from symid.tables.tally import Array, Counts, Statistic, as_numbers

_Operand = tuple[Array, Sequence[int]]
_BATCH_CELLS = 4_000_000  # bounds the memory of one reverse pass
_BATCH = -1  # an axis that is no vertex


class DenseRun:
    """A formula's `result` on a full table of weights, whose axes are the keys of `levels`."""

    def __init__(
        self, plan: Plan, levels: Mapping[str, list[object]], weights: Array, like: Counts
    ) -> None:
        codes = dict(
            zip(levels, np.indices(weights.shape).reshape(len(levels), weights.size), strict=True)
        )
        self.numbers = {
            name: as_numbers(name, np.array(levels[name], object))[codes[name]]
            for table in plan.tables
            for name in table.outcomes
        }
        sums: dict[Statistic, Array] = {(1, ()): weights.ravel()}
        sums |= {(1, (name,)): weights.ravel() * y for name, y in self.numbers.items()}
        shifts = dict.fromkeys(self.numbers, 0.0)
        self.tape: Tape
        self.tape, self.result = run(
            plan, [Counts(levels, codes, sums, shifts, like.rows, like.left_out, None)]
        )

    def slopes(self, seeds: Array) -> Array:
        """Return the derivatives of some sums of the result's entries in each weight."""
        (found,) = influence(
            self.tape, self.result, seeds.reshape(len(seeds), *self.result.values.shape)
        )
        return np.asarray(found[None] + sum(found[name] * y for name, y in self.numbers.items()))


def plan_variables(plan: Plan) -> list[str]:
    """Return the columns that a plan reads."""
    return list(dict.fromkeys(n for table in plan.tables for n in table.variables + table.outcomes))


def joint_margin(margins: Margins, blocks: Sequence[Block], axes: Sequence[int]) -> Array:
    """Return a margin of the fitted distribution."""
    return _contracted([_operand(margins, b, b.table * ~b.zero) for b in blocks], axes)


def query_columns(
    plan: Plan, margins: Margins, blocks: Sequence[Block], level: float
) -> dict[str, Array]:
    """Return the columns of `Formula.evaluate` for a formula's value on the fitted distribution."""
    names = plan_variables(plan)
    axes = [margins.names.index(name) for name in names]
    # The formula runs just inside the model, where it is defined and all valid ones agree.
    operands = [_operand(margins, block, block.table) for block in blocks]
    joint = _contracted(operands, axes)
    dense = DenseRun(plan, {n: margins.counts.levels[n] for n in names}, joint, margins.counts)
    columns = tabulate(dense.tape, dense.result, plan.columns, plan.scale, level)

    size = dense.result.values.size
    unit = (
        max((np.ptp(y) for y in dense.numbers.values()), default=0) if plan.scale == "mean" else 0
    )
    unit = unit or max(1, abs(np.nan_to_num(dense.result.values)).max())
    variance, is_open = np.zeros(size), np.zeros(size, bool)
    widest = max(
        dense.tape.allocated, joint.size, len(margins.weights), *(b.table.size for b in blocks)
    )
    batch = max(1, _BATCH_CELLS // widest)
    for start in range(0, size, batch):
        seeds = np.eye(min(batch, size - start), size, start) / unit
        slopes = dense.slopes(seeds).reshape(len(seeds), *joint.shape), [_BATCH, *axes]
        derivatives = np.zeros((len(seeds), len(margins.weights)))
        for i, block in enumerate(blocks):
            ones = np.ones_like(operands[i][0]), block.axes
            others = [slopes, ones, *operands[:i], *operands[i + 1 :]]
            in_table = _contracted(others, [_BATCH, *block.axes]).reshape(len(seeds), -1)
            in_counts, left_open = block.influence(in_table * ~block.zero)
            derivatives += in_counts[:, margins.places(block.axes)]
            # A value that moves with the ratios between vanishing cells is not determined either.
            left_open |= (abs(in_table * block.table * block.zero) > NEGLIGIBLE).any(1)
            is_open[start : start + batch] |= left_open
        variance[start : start + batch] = derivatives**2 @ margins.squares

    rows = tuple(label for label in plan.columns.values() if label not in plan.constants)
    se, is_open = (
        np.broadcast_to(
            Factor(dense.result.axes, entries.reshape(dense.result.values.shape)).on(rows),
            dense.tape.reserve(rows),
        ).ravel()
        for entries in (unit * np.sqrt(variance), is_open)
    )
    _report_open(is_open & ~np.isnan(columns["estimate"]))
    estimate, se = (
        _tidied(x, unit, blocks) for x in (np.where(is_open, np.nan, columns["estimate"]), se)
    )
    se = np.where(np.isnan(estimate) | (margins.counts.weight_type is None), np.nan, se)
    lower, upper = interval(estimate, se, plan.scale, level)
    return columns | {"estimate": estimate, "se": se, "lower": lower, "upper": upper}


def parameter_columns(
    graph: Admg, margins: Margins, districts: Sequence[tuple[Sequence[Intrinsic], Sequence[Block]]]
) -> dict[str, Array]:
    """Return each parameter's name, estimate and standard error."""
    names, estimates, errors = [], [], []
    for sets, blocks in districts:
        model = Moebius(sets, margins.sizes)
        values, variance = _district_parameters(graph, model, margins, blocks)
        values, se = (_tidied(x, 1, blocks) for x in (values, np.sqrt(variance)))
        for place, parameter in named_parameters(model, graph, margins.counts.levels):
            names.append(repr(parameter))
            estimates.append(np.nan if np.isnan(se[place]) else values[place])
            errors.append(se[place] if margins.counts.weight_type else np.nan)
    return {
        "parameter": np.array(names, object),
        "estimate": np.array(estimates),
        "se": np.array(errors),
    }


def _district_parameters(
    graph: Admg, model: Moebius, margins: Margins, blocks: Sequence[Block]
) -> tuple[Array, Array]:
    """Return the parameters of a district and their variances, NaN where the data are silent."""
    table, zero = np.ones(model.shape), np.zeros(model.shape, bool)
    for block in blocks:
        shape = margins.shape(block.axes)
        table *= arranged(block.table.reshape(shape), block.axes, model.axes)
        zero |= arranged(block.zero.reshape(shape), block.axes, model.axes)
    values = kernel_parameters(graph, model, table, model.axes)
    counts, squares = margins.table(model.axes), margins.table(model.axes, margins.squares)
    if model.random == 1 and isinstance(blocks[0], Conditional):
        # Plain proportions need no Jacobian, however many strata there are.
        others = model.shape[0] - 1
        strata, spread = (
            np.tile(x.reshape(others + 1, -1).sum(0), others) for x in (counts, squares)
        )
        own = squares[: model.size]
        variance = own * (1 - values) ** 2 + (spread - own) * values**2
        return values, variance / np.where(strata, strata, np.nan) ** 2
    check_derivatives(model.sets, margins.sizes)
    kernel = Kernel(model, counts, values, zero.ravel())
    derivatives, is_open = kernel.parameter_influence(np.eye(model.size))
    return values, np.where(is_open, np.nan, derivatives**2 @ squares)


def _report_open(is_open: Array) -> None:
    why = "on strata that the data leave empty. Merge rare levels, or use symid.bounds."
    if is_open.all():
        raise DataError(f"The fit does not determine the query, which depends {why}")
    if is_open.any():
        message = f"{is_open.sum():,} of {len(is_open):,} estimates are missing: they depend {why}"
        warnings.warn(message, SymidWarning, stacklevel=4)


def _tidied(values: Array, unit: float, blocks: Sequence[Block]) -> Array:
    """Return the values without the traces that keeping the tables positive leaves in them."""
    has_barrier = any(isinstance(block, Kernel) and block.zero.any() for block in blocks)
    return np.round(values, (6 if has_barrier else 12) - int(np.log10(unit))) + 0.0


def _operand(margins: Margins, block: Block, table: Array) -> _Operand:
    return table.reshape(margins.shape(block.axes)), block.axes


def _contracted(operands: Sequence[_Operand], keep: Sequence[int]) -> Array:
    """Return the product of some tables, summed over all axes but `keep`."""
    lengths = {v: k for table, axes in operands for v, k in zip(axes, table.shape, strict=True)}
    check_cells(prod(lengths[v] for v in keep), "the fitted distribution")
    arguments = [part for operand in operands for part in operand]
    path, cost = contract_path(*arguments, keep, optimize="greedy")
    check_cells(cost.largest_intermediate // lengths.get(_BATCH, 1), "the fitted distribution")
    return np.asarray(contract(*arguments, keep, optimize=path))

"""Expression nodes to the steps of a contraction plan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from symid.expression.nodes import (
    Constant,
    Difference,
    Estimand,
    Expr,
    Product,
    Ratio,
    Sum,
    Term,
    Value,
    Variable,
)
from symid.expression.query import Quantity, quantities
from symid.expression.scope import factors_of, nodes, terms, unbound
from symid.expression.sources import supplier
from symid.numeric.axes import Labels


@dataclass(frozen=True, eq=False)
class Step:
    """A call of the `Tape` method `operation` on the results of `inputs`, then `arguments`."""

    operation: str
    inputs: tuple["Step", ...]
    arguments: tuple[Any, ...]
    options: Mapping[str, Any]
    axes: tuple[str, ...]


class TableNeeds(NamedTuple):
    """The columns to count, and to sum, in the table of `source` (None if there is just one)."""

    source: Quantity | None
    variables: tuple[str, ...]
    outcomes: tuple[str, ...]


def _only_averaged(estimand: Estimand) -> set[str]:
    """Return the outcomes of means that never need strata: each is only ever a term's head."""
    names = {term.head[0].name for term in terms(estimand) if term.is_mean}
    for line in (estimand.body, *(kernel.body for kernel in estimand.kernels)):
        for node in nodes(line):
            if isinstance(node, Term):
                counted = node.head if line is estimand.body and not node.is_mean else ()
                names -= {v.name for v in node.tail + node.do + counted}
            elif isinstance(node, Sum):
                names -= {v.name for v in node.bound}
    return names


class Compiler:
    """Turns expressions into steps, and notes the columns that each table must have."""

    def __init__(self, estimand: Estimand, labels: Labels) -> None:
        self.estimand, self.labels = estimand, labels
        self.averaged = _only_averaged(estimand)
        self.definitions = {kernel.name: kernel for kernel in estimand.kernels}
        # A kernel's table, with its averaged outcome summed out: plainly (None), or times it.
        self.kernels: dict[tuple[str, str | None], Step] = {}
        self.tables: dict[Quantity | None, tuple[dict[str, None], dict[str, None]]] = {}
        self.steps: dict[str, Step] = {}
        for kernel in estimand.kernels:
            for times in (None, *(v.name for v in kernel.head if v.name in self.averaged)):
                self.kernels[kernel.name, times] = self.lower(kernel.body, times)

    def step(
        self,
        operation: str,
        *inputs: Step,
        arguments: tuple[Any, ...] = (),
        axes: Sequence[str] | None = None,
        **options: Any,
    ) -> Step:
        """Return a step, shared with any equal one. Options that are empty are left out."""
        options = {key: value for key, value in options.items() if value}
        if axes is None:
            axes = [axis for step in inputs for axis in step.axes]
        kept = tuple(dict.fromkeys(a for a in axes if a not in self.labels.constants))
        key = repr((operation, [id(step) for step in inputs], arguments, options))
        return self.steps.setdefault(key, Step(operation, inputs, arguments, options, kept))

    def lower(self, expr: Expr, times: str | None = None) -> Step:
        """Return the step that computes `expr`, with the averaged outcome `times` as a weight."""
        match expr:
            case Term() if expr.is_kernel:
                return self.quotient(*self.kernel_term(expr, times))
            case Term():
                return self.data_term(expr, times)
            case Sum(bound, body):
                factors = [self.lower(factor, times) for factor in factors_of(body)]
                return self.contract(factors, self.labels.of(bound))
            case Product(factors):
                return self.contract([self.lower(factor, times) for factor in factors], [])
            case Ratio(above, below):
                return self.step("divide", self.lower(above, times), self.lower(below))
            case Difference(left, right):
                return self.step("subtract", self.lower(left), self.lower(right))
            case Value(variable):
                axis = self.labels.label(variable)
                return self.step("values", arguments=(axis,), axes=[axis])
            case Constant(number):
                return self.step("constant", arguments=(number,))

    def quotient(self, above: Step, below: Step | None) -> Step:
        return above if below is None else self.step("divide", above, below)

    def weighting(self, term: Term, times: str | None) -> tuple[list[Variable], str | None]:
        """Return the head of a term without averaged outcomes, and the one that weights it."""
        if term.is_mean:
            return [], term.head[0].name
        head = [v for v in term.head if v.name not in self.averaged]
        return head, times if any(v.name == times for v in term.head) else None

    def data_term(self, term: Term, times: str | None) -> Step:
        head, times = self.weighting(term, times)
        if not head and times is None:
            return self.step("constant", arguments=(1,))
        source = supplier(term, self.estimand.given) if self.estimand.given else None
        selected = {event.name for event in source.conditions} if source else set()
        tail = [v for v in term.do + term.tail if v.name not in selected]
        variables, outcomes = self.tables.setdefault(source, ({}, {}))
        variables |= dict.fromkeys(v.name for v in head + tail)
        outcomes |= dict.fromkeys([times] if times else [])
        labels, given, table = (
            self.labels.of(head),
            self.labels.of(tail),
            list(self.tables).index(source),
        )
        return self.step(
            "probability",
            arguments=(labels,),
            axes=given + labels,
            given=given,
            times=times,
            table=table,
        )

    def kernel_term(self, term: Term, times: str | None) -> tuple[Step, Step | None]:
        """Return a term of a kernel as a numerator and, for a conditional, a denominator."""
        if term.is_mean and term.head[0].name not in self.averaged:
            above, below = self.kernel_term(replace(term, is_mean=False), None)
            value = self.lower(Value(term.head[0]))
            return self.contract([value, above], value.axes), below
        kernel = self.definitions[term.source]
        head, times = self.weighting(term, times)
        copies = {v.name: v for v in (*head, *term.tail)}
        renamed = {
            self.labels.label(Variable(name)): self.labels.label(copy)
            for name, copy in copies.items()
            if copy != Variable(name)
        }

        def margin(weight: str | None, keep: Sequence[Variable]) -> Step:
            names = self.averaged | {v.name for v in keep}
            summed = self.labels.of(v for v in kernel.head if v.name not in names)
            table = self.contract([self.kernels[kernel.name, weight]], summed)
            if not (labels := {axis: renamed[axis] for axis in table.axes if axis in renamed}):
                return table
            axes = [labels.get(axis, axis) for axis in table.axes]
            return self.step("rename", table, arguments=(labels,), axes=axes)

        is_conditional = {v.name for v in kernel.head} & {v.name for v in term.tail}
        return margin(times, [*head, *term.tail]), margin(
            None, term.tail
        ) if is_conditional else None

    def contract(self, factors: list[Step], summed: Sequence[str]) -> Step:
        """Return the product of `factors`, summed over some axes, two at a time."""
        factors = [f for f in factors if (f.operation, f.arguments) != ("constant", (1,))]
        if not factors:
            return self.step("constant", arguments=(1,))
        if len(factors) == 1 and not summed:
            return factors[0]
        for places in _path([factor.axes for factor in factors], summed):
            pair = [factors.pop(place) for place in sorted(places, reverse=True)][::-1]
            later = {axis for factor in factors for axis in factor.axes}
            axes = dict.fromkeys(axis for factor in pair for axis in factor.axes)
            now = [axis for axis in axes if axis in summed and axis not in later]
            rest = [axis for axis in axes if axis not in now]
            factors.append(self.step("multiply", *pair, axes=rest, sum_over=now))
        return factors[0]

    def pooled(self, expr: Expr, free: set[Variable]) -> Step:
        """Return `expr` averaged over its free variables, above and below any line apart."""
        carriers = [factor for factor in factors_of(expr) if unbound(factor) & free]
        if not carriers:
            return self.lower(expr)
        if isinstance(expr, Product) and len(carriers) == 1:
            return self.contract([self.pooled(factor, free) for factor in expr.factors], [])
        below: Step | None
        if isinstance(expr, Ratio):
            above, below = self.lower(expr.numerator), self.lower(expr.denominator)
        elif isinstance(expr, Term) and expr.is_kernel:
            above, below = self.kernel_term(expr, None)
        else:
            above, below = self.lower(expr), None
        below = below or self.lower(Constant(1))
        axes = dict.fromkeys(above.axes + below.axes)
        over = [axis for axis in self.labels.of(sorted(free)) if axis in axes]
        if not over:
            return self.step("divide", above, below)
        asked = {
            Variable(e.name).label for q in quantities(self.estimand.query) for e in q.outcomes
        }
        outcomes = [axis for axis in axes if axis in asked and axis not in over]
        rest = [axis for axis in axes if axis not in over]
        return self.step("pool", above, below, self.shares(over), axes=rest, outcomes=outcomes)

    def shares(self, axes: list[str]) -> Step:
        """Return how often the free variables' values occur, in the first table that has each."""
        parts = []
        for table, (variables, _) in enumerate(self.tables.values()):
            if here := [axis for axis in axes if self.labels.axes[axis][0] in variables]:
                parts.append(self.step("probability", arguments=(here,), axes=here, table=table))
                axes = [axis for axis in axes if axis not in here]
        return self.contract(parts, [])

    def find_column(self, name: str) -> bool:
        """Make sure that some table counts `name`, for its values. Return whether one can."""
        if any(name in variables for variables, _ in self.tables.values()):
            return True
        for source in [*self.tables, *self.estimand.given] or [None]:
            if source is None or any(e.name == name for e in source.outcomes + source.treatments):
                self.tables.setdefault(source, ({}, {}))[0][name] = None
                return True
        return False

    def needs(self) -> tuple[TableNeeds, ...]:
        return tuple(
            TableNeeds(source, tuple(v), tuple(o)) for source, (v, o) in self.tables.items()
        )

    def leading_to(self, result: Step) -> tuple[Step, ...]:
        """Return the steps that `result` depends on, in order."""
        wanted = {result}
        for step in reversed(self.steps.values()):
            if step in wanted:
                wanted.update(step.inputs)
        return tuple(step for step in self.steps.values() if step in wanted)


def _path(operands: Sequence[Sequence[str]], summed: Sequence[str]) -> Sequence[Sequence[int]]:
    """Return an order in which to multiply, as opt_einsum gives it. It ignores the data's sizes."""
    if len(operands) <= 2:
        return [range(len(operands))]
    from opt_einsum import contract_path, get_symbol

    axes = dict.fromkeys(axis for operand in operands for axis in operand)
    symbol = {axis: get_symbol(i) for i, axis in enumerate(axes)}
    inputs = ",".join("".join(symbol[axis] for axis in operand) for operand in operands)
    output = "".join(symbol[axis] for axis in axes if axis not in summed)
    shapes = [(4,) * len(operand) for operand in operands]
    path: Sequence[Sequence[int]]
    path, _ = contract_path(f"{inputs}->{output}", *shapes, shapes=True, optimize="greedy")
    return path

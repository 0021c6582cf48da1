"""The axes of a formula's tables."""

from collections.abc import Iterable

from symid.expression.nodes import Estimand, Sum, Term, Variable, Variables
from symid.expression.query import all_events, quantities
from symid.expression.scope import nodes


class Labels:
    """Gives each variable its axis or constant. Variables that always go together share an axis."""

    def __init__(self, estimand: Estimand, apart: Iterable[Variable]) -> None:
        self.axes: dict[str, tuple[str, ...]] = {}
        self.constants: dict[str, tuple[str, str]] = {}
        self._companions = _companions(estimand, {variable.name for variable in apart})

    def of(self, variables: Iterable[Variable]) -> list[str]:
        """Return the labels of `variables`, each once."""
        return list(dict.fromkeys(map(self.label, variables)))

    def label(self, variable: Variable) -> str:
        """Return the label of one variable's axis or constant."""
        if variable.value is not None:
            self.constants[variable.label] = variable.name, variable.value
            return variable.label
        names = self._companions.get(variable.name, (variable.name,))
        label = ", ".join(Variable(name, variable.primes).label for name in names)
        self.axes[label] = names
        return label


def _companions(estimand: Estimand, alone: set[str]) -> dict[str, tuple[str, ...]]:
    """Group the names that have the same part in every term, sum and kernel, but for `alone`."""
    lists: list[Variables] = [part for k in estimand.kernels for part in (k.head, k.tail)]
    alone |= {
        e.name for quantity in quantities(estimand.query) for e in all_events(quantity.events)
    }
    for line in (estimand.body, *(kernel.body for kernel in estimand.kernels)):
        for node in nodes(line):
            if isinstance(node, Term):
                lists += [node.head, node.tail + node.do]
            elif isinstance(node, Sum):
                lists.append(node.bound)
    parts: dict[str, list[tuple[int, int]]] = {}
    for place, variables in enumerate(lists):
        for name, primes, value in variables:
            parts.setdefault(name, []).append((place, primes))
            if value is not None:
                alone.add(name)
    groups: dict[tuple[tuple[int, int], ...], list[str]] = {}
    for name, part in parts.items():
        if name not in alone:
            groups.setdefault(tuple(part), []).append(name)
    return {name: tuple(group) for group in groups.values() for name in group}

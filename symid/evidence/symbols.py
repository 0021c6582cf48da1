"""From the symbols of a typed formula to the graph's variables: `x'` and `X=x'` are both `X'`."""

from collections.abc import Sequence

from symid.errors import QueryError
from symid.expression.nodes import Expr, Kernel, Sum, Term, Value, Variable, Variables
from symid.expression.query import all_events, quantities
from symid.expression.scope import map_children, nodes, open_events
from symid.identification.problem import Problem
from symid.identification.roles import check_names
from symid.identification.spelling import SELECTED
from symid.names import quoted

_LETTER_PRIMES = 3  # keeps the copy for another letter, as in X=a, apart from X, X' and X''


def resolved(
    body: Expr, kernels: Sequence[Kernel], problem: Problem, text: str
) -> tuple[Expr, tuple[Kernel, ...]]:
    """Return the formula in the graph's own names, or raise an error that points into `text`."""
    reader = _Reader(problem, [body, *(kernel.body for kernel in kernels)], text)
    for kernel in kernels:
        head, tail = (tuple(map(reader.copy, part)) for part in (kernel.head, kernel.tail))
        _check_distinct(head + tail)
        line = reader.line(kernel.body, frozenset(head + tail))
        reader.kernels[kernel.name] = Kernel(kernel.name, head, tail, line)
    return reader.line(body, frozenset()), tuple(reader.kernels.values())


def _folded(name: str) -> str:
    return name.casefold().replace("_", "")


class _Reader:
    def __init__(self, problem: Problem, lines: list[Expr], text: str) -> None:
        self.graph, self.text = problem.graph, text
        self.kernels: dict[str, Kernel] = {}
        self.spelt: dict[str, list[str]] = {}
        for name in self.graph.names:
            self.spelt.setdefault(_folded(name), []).append(name)
        self.stated = {name: {SELECTED} for name in self.graph.selected}
        for quantity in quantities(problem.query):
            for name, value, _ in all_events(quantity.events):
                if value is not None:
                    self.stated.setdefault(name, set()).add(value)
        self.open = {event.name for event in open_events(problem.query)}

        # In sum_{k} p(Z=k), the letter k stands for a copy of Z.
        everything = [node for line in lines for node in nodes(line)]
        summed = {v.name for node in everything if isinstance(node, Sum) for v in node.bound}
        self.letters: dict[str, Variable] = {}
        for term in (node for node in everything if isinstance(node, Term)):
            for symbol, _, letter in term.variables:
                if letter in summed and _folded(letter) not in self.spelt:
                    primes = _LETTER_PRIMES * (len(self.letters) + 1)
                    self.letters.setdefault(letter, Variable(self.vertex(symbol), primes))

    def vertex(self, symbol: str) -> str:
        """Return the vertex with this name or, failing that, the only one that is spelt alike."""
        alike = self.spelt.get(_folded(symbol), [])
        name = alike[0] if len(alike) == 1 else symbol
        check_names([name], self.graph, self.text, "formula")
        return name

    def copy(self, symbol: Variable) -> Variable:
        if letter := self.letters.get(symbol.name):
            return letter._replace(primes=letter.primes + symbol.primes)
        return Variable(self.vertex(symbol.name), symbol.primes)

    def variable(self, typed: Variable, bound: frozenset[Variable]) -> Variable:
        symbol, primes, value = typed
        if value is None:
            copy = self.copy(typed)
        else:
            name = self.vertex(symbol)
            copy = Variable(name, primes)
            if value in self.letters and self.letters[value].name == name:
                copy = self.copy(Variable(value, primes))
            is_own = _folded(value) == _folded(name) or (len(value) == 1 and value.islower())
            is_stated = not primes and value in self.stated.get(name, ())
            if not (copy in bound and copy.primes) and (is_stated or not is_own):
                return Variable(name, 0, value)
        # Unless it is summed over, `x` is the value that the query gives X.
        values = self.stated.get(copy.name, set())
        is_value = value is not None or symbol != copy.name or copy.name in self.graph.selected
        is_loose = copy not in bound and not copy.primes and copy.name not in self.open
        return (
            Variable(copy.name, 0, *values) if is_value and is_loose and len(values) == 1 else copy
        )

    def line(self, expr: Expr, bound: frozenset[Variable]) -> Expr:
        match expr:
            case Term(head, tail, do, source, is_mean):
                parts = [tuple(self.variable(v, bound) for v in part) for part in (head, tail, do)]
                term = Term(parts[0], parts[1], parts[2], source, is_mean)
                _check_distinct(term.variables)
                if is_mean and head[0].value is not None:
                    raise QueryError("A mean takes an outcome without a value. Write p(Y=1 | X).")
                if term.is_kernel:
                    _check_use(term, self.kernels[source])
                return term
            case Value(variable):
                return Value(self.variable(variable, bound))
            case Sum(symbols, body):
                copies = tuple(dict.fromkeys(map(self.copy, symbols)))
                return Sum(copies, self.line(body, bound.union(copies)))
            case _:
                return map_children(lambda child: self.line(child, bound), expr)


def _check_distinct(variables: Variables) -> None:
    seen: set[str] = set()
    for name, _, _ in variables:
        if name in seen:
            raise QueryError(f"{quoted(name)} is twice in one term of the formula. Keep one.")
        seen.add(name)


def _check_use(term: Term, kernel: Kernel) -> None:
    head, tail, above, below = (
        {variable.name for variable in part}
        for part in (term.head, term.tail, kernel.head, kernel.tail)
    )
    if term.do or not (head <= above and below <= tail <= above | below):
        raise QueryError(
            f"A term of {kernel.name} does not fit its definition.\nPut only its own outcomes "
            "before the '|', and all of its conditions after it, with no do()."
        )

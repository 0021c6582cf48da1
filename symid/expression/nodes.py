"""The immutable nodes of a formula. Constructors never simplify."""

from dataclasses import dataclass
from typing import NamedTuple

from symid.expression.query import Quantity, Query
from symid.names import quoted, quoted_value

OBSERVED, TARGET = "p", "p*"  # any other source of a term is the name of a kernel


def population(quantity: Quantity) -> str:
    """Return the source of the terms that are about a quantity's population: `p` or `p*`."""
    return TARGET if quantity.in_target else OBSERVED


class Variable(NamedTuple):
    """One copy of a variable: `X`, the summed `X'`, or the constant `X=1`."""

    name: str
    primes: int = 0
    value: str | None = None

    @property
    def label(self) -> str:
        """The copy as formulas write it."""
        if self.value is not None:
            return f"{quoted(self.name)}={quoted_value(self.value)}"
        return quoted(self.name) + "'" * self.primes


Variables = tuple[Variable, ...]


@dataclass(frozen=True, slots=True)
class Term:
    """`p(head | do(do), tail)`, or a margin or conditional of the kernel named by `source`.

    With `is_mean`, it is the mean of its one head variable instead: `E[Y | tail]`.
    A term of a kernel lists all of that kernel's tail, and is matched to it by name.
    """

    head: Variables
    tail: Variables = ()
    do: Variables = ()
    source: str = OBSERVED
    is_mean: bool = False

    @property
    def variables(self) -> Variables:
        """Every variable that the term mentions."""
        return self.head + self.do + self.tail

    @property
    def is_kernel(self) -> bool:
        """Whether the term comes from a named kernel rather than from data."""
        return self.source not in (OBSERVED, TARGET)


@dataclass(frozen=True, slots=True)
class Value:
    """The number that a variable stands for: the first `Y` of `sum_{Y} Y p(Y)`."""

    variable: Variable


@dataclass(frozen=True, slots=True)
class Constant:
    """A whole number."""

    number: int


@dataclass(frozen=True, slots=True)
class Sum:
    """The sum of `body` over all values of the variables in `bound`."""

    bound: Variables
    body: "Expr"


@dataclass(frozen=True, slots=True)
class Product:
    """Two or more factors, in the order in which they are printed."""

    factors: tuple["Expr", ...]


@dataclass(frozen=True, slots=True)
class Ratio:
    """`numerator / denominator`."""

    numerator: "Expr"
    denominator: "Expr"


@dataclass(frozen=True, slots=True)
class Difference:
    """`left - right`."""

    left: "Expr"
    right: "Expr"


Expr = Term | Value | Constant | Sum | Product | Ratio | Difference
ZERO, ONE = Constant(0), Constant(1)


@dataclass(frozen=True, slots=True)
class Kernel:
    """The definition `name(head | tail) = body`: a distribution of its head for each tail."""

    name: str
    head: Variables
    tail: Variables
    body: Expr


@dataclass(frozen=True, slots=True)
class Estimand:
    """The equation `query = body`, with the kernels that it names, each before its uses.

    `given` lists the distributions that the terms come from; if empty, it is the observed joint.
    """

    query: Query
    body: Expr
    kernels: tuple[Kernel, ...] = ()
    given: tuple[Quantity, ...] = ()

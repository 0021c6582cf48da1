"""Documents made of headings, sentences and equations, for any output format to write."""

from typing import NamedTuple

from symid.expression.nodes import Expr, Kernel, Variables
from symid.expression.query import Query


class Names(NamedTuple):
    """Variables in a sentence: `A, B and C` or, if `braced`, the set `{A, B, C}`."""

    names: tuple[str, ...]
    braced: bool = False


class Independence(NamedTuple):
    """The statement that `first` is independent of `second`, given `given`."""

    first: Variables
    second: Variables
    given: Variables = ()


# A plain string is prose, and the writers escape it. Everything else is mathematics.
Inline = str | Names | Independence | Query | Expr


class Heading(NamedTuple):
    """A section's title. Level 1 is the highest within one document."""

    text: str
    level: int = 1


class Paragraph(NamedTuple):
    """One or more sentences. Its pieces are joined as they are, with no spaces added."""

    pieces: tuple[Inline, ...]


class Equation(NamedTuple):
    """`left = right` on display, with the `kernels` that it names and any reason beside it."""

    left: Query | Expr
    right: Query | Expr
    kernels: tuple[Kernel, ...] = ()
    reason: tuple[Inline, ...] = ()


Block = Heading | Paragraph | Equation


def say(*pieces: Inline) -> Paragraph:
    """Return the paragraph of these pieces."""
    return Paragraph(pieces)

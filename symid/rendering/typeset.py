"""Documents with LaTeX mathematics: as Markdown, and as LaTeX."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from symid.expression.nodes import Estimand, Expr, Term, Variables
from symid.expression.query import Contrast, Quantity, Query, all_events, quantities
from symid.expression.scope import nodes
from symid.rendering.document import Block, Equation, Heading, Independence, Inline, Names
from symid.rendering.latex import sympy_latex
from symid.rendering.latex_names import distinct_symbols, name_latex, text_latex
from symid.rendering.latex_style import LatexStyle
from symid.rendering.prose import TextWriter, markdown_text
from symid.rendering.symbolic import expression_sympy, query_sympy, to_sympy


class MathWriter(TextWriter):
    """Writes mathematics in LaTeX, with one symbol for each name throughout `blocks`.

    A subclass says how to put it into its own format, in `inline_math` and `display_math`.
    """

    def __init__(self, blocks: Iterable[Block], options: Mapping[str, Any]) -> None:
        chosen = LatexStyle.of(options).symbols
        self.symbols = distinct_symbols(sorted(set(_names(blocks))), chosen)
        unusual = {name: s for name, s in self.symbols.items() if s != name_latex(name)}
        self.options = {**options, "symbols": unusual}

    def inline_math(self, latex: str) -> str:
        return f"${latex}$"

    def display_math(self, latex: str) -> str:
        return f"$$\n{latex}\n$$"

    def write(self, blocks: Iterable[Block]) -> str:
        return "\n\n".join(map(self.block, blocks))

    def paragraph(self, pieces: Iterable[Inline]) -> str:
        return "".join(map(self.inline, pieces))

    def equation(self, equation: Equation) -> str:
        right = _sympy(equation.right)
        if equation.kernels and not isinstance(equation.right, Quantity | Contrast):
            right = to_sympy(
                Estimand(Quantity(()), equation.right, equation.kernels), evaluate=False
            )
        shown = self.display_math(sympy_latex(right, _sympy(equation.left), **self.options))
        return f"{shown}\n{self.paragraph(equation.reason)}".rstrip()

    def name(self, name: str) -> str:
        return self.inline_math(self.symbols[name])

    def independence(self, statement: Independence) -> str:
        first, second, given = map(self._symbols, statement)
        return self.inline_math(rf"{first} \perp {second}" + (rf" \mid {given}" if given else ""))

    def math(self, piece: Query | Expr) -> str:
        return self.inline_math(sympy_latex(_sympy(piece), **self.options | {"width": None}))

    def _symbols(self, variables: Variables) -> str:
        return ", ".join(self.symbols[variable.name] for variable in variables)


class MarkdownWriter(MathWriter):
    """Writes Markdown, with mathematics between dollar signs."""

    def heading(self, heading: Heading) -> str:
        return f"{'#' * (heading.level + 1)} {self.words(heading.text)}"

    def words(self, text: str) -> str:
        return markdown_text(text).replace("\n", "  \n")


class LatexWriter(MathWriter):
    """Writes LaTeX for the body of a document."""

    def heading(self, heading: Heading) -> str:
        return rf"\{'sub' * heading.level}section*{{{self.words(heading.text)}}}"

    def words(self, text: str) -> str:
        return "\n\n".join(map(text_latex, text.split("\n")))

    def display_math(self, latex: str) -> str:
        return f"\\[\n{latex}\n\\]"

    def _symbols(self, variables: Variables) -> str:
        # TeX breaks no line at a comma in mathematics unless it is told that it may.
        return r",\allowbreak ".join(self.symbols[variable.name] for variable in variables)


def _sympy(piece: Query | Expr) -> Any:
    if isinstance(piece, Quantity | Contrast):
        return query_sympy(piece)
    return expression_sympy(piece, evaluate=False)


def _names(blocks: Iterable[Block]) -> Iterator[str]:
    pieces: list[Inline] = []
    for block in blocks:
        if isinstance(block, Equation):
            pieces += [block.left, block.right, *block.reason, *(k.body for k in block.kernels)]
        elif not isinstance(block, Heading):
            pieces += block.pieces
    for piece in pieces:
        if isinstance(piece, Names):
            yield from piece.names
        elif isinstance(piece, Independence):
            yield from (variable.name for part in piece for variable in part)
        elif isinstance(piece, Quantity | Contrast):
            yield from (e.name for q in quantities(piece) for e in all_events(q.events))
        elif not isinstance(piece, str):
            terms = (node for node in nodes(piece) if isinstance(node, Term))
            yield from (variable.name for term in terms for variable in term.variables)

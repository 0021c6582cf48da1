"""Documents as plain text, Markdown and LaTeX."""

import re
from collections.abc import Iterable
from itertools import groupby
from textwrap import fill
from typing import Any

from symid.expression.nodes import Expr, Term, Variables
from symid.expression.notation import query_text
from symid.expression.query import Contrast, Quantity, Query
from symid.names import quoted
from symid.rendering.document import Block, Equation, Heading, Independence, Inline, Names
from symid.rendering.text import expression_text

_WIDTH = 96
_UNBREAKABLE = "\0"  # stands for a space inside mathematics while a paragraph is wrapped


class Document:
    """A list of `blocks` that prints as text, and has `.markdown()` and `.latex()`."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self.blocks = tuple(blocks)

    def __repr__(self) -> str:
        return TextWriter().write(self.blocks)

    def markdown(self, **options: Any) -> str:
        """Return Markdown with LaTeX mathematics. The options are those of `LatexStyle`."""
        from symid.rendering.typeset import MarkdownWriter

        return MarkdownWriter(self.blocks, options).write(self.blocks)

    def latex(self, **options: Any) -> str:
        """Return LaTeX for the body of a paper that loads amsmath. The options are as above."""
        from symid.rendering.typeset import LatexWriter

        return LatexWriter(self.blocks, options).write(self.blocks)

    def _repr_markdown_(self) -> str:
        return self.markdown()


def markdown_text(text: str) -> str:
    """Return words that Markdown shows letter for letter."""
    return re.sub(r"[\\`*_\[\]<>$&#|~]", lambda sign: f"&#{ord(sign[0])};", text)


class TextWriter:
    """Writes blocks as plain text. Other formats override how each piece is written."""

    def write(self, blocks: Iterable[Block]) -> str:
        """Return the blocks, with empty lines between them but not within a run of equations."""
        runs = groupby(blocks, lambda block: isinstance(block, Equation))
        return "\n\n".join(
            ("\n" if equations else "\n\n").join(map(self.block, run)) for equations, run in runs
        )

    def block(self, block: Block) -> str:
        if isinstance(block, Heading):
            return self.heading(block)
        return self.equation(block) if isinstance(block, Equation) else self.paragraph(block.pieces)

    def heading(self, heading: Heading) -> str:
        return f"{heading.text}\n{'=-'[heading.level > 1] * len(heading.text)}"

    def paragraph(self, pieces: Iterable[Inline]) -> str:
        words = (
            self.inline(p)
            if isinstance(p, str | Names)
            else self.inline(p).replace(" ", _UNBREAKABLE)
            for p in pieces
        )
        lines = "".join(words).split("\n")
        wrapped = (fill(x, _WIDTH, break_long_words=False, break_on_hyphens=False) for x in lines)
        return "\n".join(wrapped).replace(_UNBREAKABLE, " ")

    def equation(self, equation: Equation) -> str:
        lines = [f"{self.math(equation.left)} = {self.math(equation.right)}"]
        for kernel in equation.kernels:
            left = Term(kernel.head, kernel.tail, source=kernel.name)
            lines.append(f"where {self.math(left)} = {self.math(kernel.body)}")
        if equation.reason:
            lines.append("    " + "".join(map(self.inline, equation.reason)))
        return "\n".join(f"    {line}" for line in lines)

    def inline(self, piece: Inline) -> str:
        if isinstance(piece, str):
            return self.words(piece)
        if isinstance(piece, Names):
            return self.names(piece)
        if isinstance(piece, Independence):
            return self.independence(piece)
        return self.math(piece)

    def words(self, text: str) -> str:
        return text

    def name(self, name: str) -> str:
        return quoted(name)

    def names(self, names: Names) -> str:
        *leading, last = [*map(self.name, names.names)] or [""]
        if names.braced:
            return self.words("{") + ", ".join([*leading, last]) + self.words("}")
        return f"{', '.join(leading)} and {last}" if leading else last

    def independence(self, statement: Independence) -> str:
        first, second, given = map(self._labels, statement)
        return f"{first} ⊥ {second}" + (f" | {given}" if given else "")

    def math(self, piece: Query | Expr) -> str:
        return (
            query_text(piece) if isinstance(piece, Quantity | Contrast) else expression_text(piece)
        )

    @staticmethod
    def _labels(variables: Variables) -> str:
        return ", ".join(variable.label for variable in variables)

"""A report as a whole LaTeX document."""

import re
from collections.abc import Iterable

from symid.expression.nodes import Expr
from symid.expression.query import Contrast, Quantity, Query
from symid.rendering.document import Heading
from symid.rendering.grid import number_text
from symid.rendering.latex import BEGIN, END, expression_latex, query_latex
from symid.rendering.latex_lines import em_width
from symid.rendering.latex_names import OTHER_SCRIPTS, code_point, word_latex
from symid.rendering.typeset import LatexWriter
from symid.reporting.parts import Illustration, Part, PartWriter, Table

TEXT_WIDTH = 42.0  # em, as the preamble sets it
_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper, textwidth=42em, vmargin=25mm]{geometry}
\usepackage{amsmath, array, booktabs, iftex, longtable, tikz}
\ifPDFTeX
  \IfFileExists{lmodern.sty}{\usepackage[T1]{fontenc}\usepackage{lmodern}}{}
\fi
\allowdisplaybreaks
\setcounter{LTchunksize}{1000} % so that one run aligns a table
\raggedright
\setlength{\parskip}{0.6em}
"""
_FOR_OTHER_SCRIPTS = r"""%% Some names need LuaLaTeX, and below a font that has their letters.
\ifPDFTeX
%s\else
  \usepackage{fontspec}
  \IfFontExistsTF{DejaVu Serif}{\setmainfont{DejaVu Serif}[Scale=0.85]}{}
  \tracinglostchars=3
\fi
"""
_LONG_WORD = re.compile(r"(\S{16})(?=\S{8})")
_BETWEEN_COLUMNS = 1.2  # em


class DocumentWriter(LatexWriter, PartWriter):
    """Writes a document in which no line is too wide, and any equation may cross a page."""

    def document(self, title: str, parts: Iterable[Part]) -> str:
        """Return a whole file for pdflatex."""
        body = f"{{\\LARGE {self.words(title)}\\par}}\n\n{self.body(parts)}"
        body = body.replace("\n\n\\begin{align*}", "\n\\begin{align*}")  # or TeX adds an empty line
        preamble = _PREAMBLE
        if letters := sorted(set(OTHER_SCRIPTS.findall(body))):
            preamble += _FOR_OTHER_SCRIPTS % "".join(
                f"  \\DeclareUnicodeCharacter{{{ord(c):04X}}}{{{{\\tiny{code_point(c)}}}}}\n"
                for c in letters
            )
        return f"{preamble}\\begin{{document}}\n{body}\n\\end{{document}}\n"

    def heading(self, heading: Heading) -> str:
        return rf"\{'sub' * (heading.level - 1)}section*{{{self.words(heading.text)}}}"

    def words(self, text: str) -> str:
        runs = filter(None, _LONG_WORD.split(text))
        return r"\allowbreak{}".join(map(super().words, runs))

    def name(self, name: str) -> str:
        is_long = em_width(self.symbols[name]) > TEXT_WIDTH / 2
        return self.words(name) if is_long else super().name(name)

    def math(self, piece: Query | Expr) -> str:
        if isinstance(piece, Quantity | Contrast):
            latex = query_latex(piece, **self.options)
        else:
            latex = expression_latex(piece, **self.options)
        return self.display_math(latex) if latex.startswith(BEGIN) else self.inline_math(latex)

    def display_math(self, latex: str) -> str:
        rows = latex.removeprefix(BEGIN).removesuffix(END)
        return f"\\begin{{align*}}\n{rows}\n\\end{{align*}}"

    def illustration(self, illustration: Illustration) -> str:
        picture, caption = illustration.picture.tikz(), self.words(illustration.caption)
        return f"\\begin{{center}}\n{picture}\\par\\nopagebreak\\small {caption}\n\\end{{center}}"

    def bullets(self, items: list[str]) -> str:
        return "\\begin{itemize}\n" + "".join(f"\\item {x}\n" for x in items) + "\\end{itemize}"

    def table(self, table: Table) -> str:
        columns = [[name, *map(number_text, cells)] for name, cells in table.columns.items()]
        kinds = ["l"] * table.keys + ["r"] * (len(columns) - table.keys)
        if _width(columns) > TEXT_WIDTH:
            # The keys share one column, whose cells can take several lines.
            keys, values = columns[: table.keys], columns[table.keys :]
            columns = [[", ".join(cells) for cells in zip(*keys, strict=True)], *values]
            spare = TEXT_WIDTH - _width(values) - _BETWEEN_COLUMNS
            kinds = [rf">{{\raggedright}}p{{{spare:.1f}em}}", *kinds[table.keys :]]
        header, *rows = (
            " & ".join(map(self.cell, row)) + " \\\\\n" for row in zip(*columns, strict=True)
        )
        return (
            f"\\begin{{longtable}}{{{''.join(kinds)}}}\n\\toprule\n{header}\\midrule\n"
            f"{''.join(rows)}\\bottomrule\n\\end{{longtable}}"
        )

    def cell(self, text: str) -> str:
        if re.fullmatch(r"-[0-9][0-9.e+-]*", text):
            return f"$-${text[1:]}"
        return self.words(text.replace("\n", " "))

    def listing(self, text: str) -> str:
        # TeX reads a line of limited length, so each statement has its own.
        return "{\\small\\ttfamily " + self.words(text).replace("; ", ";\n") + "\\par}"


def _width(columns: list[list[str]]) -> float:
    widest = (max(em_width(word_latex(cell)) for cell in column) for column in columns)
    return sum(width + _BETWEEN_COLUMNS for width in widest)

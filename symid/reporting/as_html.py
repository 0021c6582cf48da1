"""A report as one HTML page, with its pictures in SVG and its mathematics in MathML."""

import re
from collections.abc import Iterable
from html import escape

from symid.rendering.document import Heading, Inline
from symid.rendering.drawing.figure import shown
from symid.rendering.grid import grid_html
from symid.rendering.mathml import math_html
from symid.rendering.typeset import MathWriter
from symid.reporting.parts import Illustration, Part, PartWriter, Table

# A browser would break a line between mathematics and the comma after it.
_MATH_AND_ITS_SIGNS = re.compile(r"[{(]?<math>.*?</math>[}),.:;]*")
# Every rule names the class, so that a notebook's own page is left alone.
_STYLE = """
.symid { max-width: 46rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere;
  font: 17px/1.5 "Latin Modern Roman", Cambria, Georgia, serif; }
.symid h1 { font-size: 1.7em; line-height: 1.25; }
.symid h2 { font-size: 1.3em; margin-top: 1.8em; border-bottom: 1px solid #ccc; }
.symid h3, .symid h4 { font-size: 1.05em; }
.symid math { font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", math; }
.symid p, .symid .wide { overflow: auto hidden; }
.symid .wide { padding: 0.3em 0; }
.symid p { margin: 0.6em 0; padding: 0.1em 0; }
.symid p > span { white-space: nowrap; }
.symid li p { margin: 0.2em 0; }
.symid figure { margin: 1em 0; text-align: center; break-inside: avoid; }
.symid svg { max-width: 100%; height: auto; }
.symid figcaption { font-size: 0.88em; opacity: 0.8; }
.symid pre { white-space: pre-wrap; font-size: 0.8em; padding: 0.6em; background: #8881; }
.symid table { margin: auto; border-collapse: collapse; border-block: 1.5px solid; }
.symid th { border-bottom: 1px solid; }
.symid th, .symid td { padding: 0.15em 0.8em; text-align: right; overflow-wrap: normal; }
"""
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
</head>
<body>
{article}
</body>
</html>
"""


class HtmlWriter(MathWriter, PartWriter):
    """Writes HTML that loads nothing and runs nothing."""

    def page(self, title: str, parts: Iterable[Part]) -> str:
        """Return a whole file."""
        return _PAGE.format(title=escape(shown(title)), article=self.article(title, parts))

    def article(self, title: str, parts: Iterable[Part]) -> str:
        """Return an element that can stand inside another page."""
        content = f"<h1>{self.words(title)}</h1>\n{self.body(parts)}"
        return f'<article class="symid">\n<style>{_STYLE}</style>\n{content}\n</article>'

    def heading(self, heading: Heading) -> str:
        return f"<h{heading.level + 1}>{self.words(heading.text)}</h{heading.level + 1}>"

    def paragraph(self, pieces: Iterable[Inline]) -> str:
        content = _MATH_AND_ITS_SIGNS.sub(r"<span>\g<0></span>", super().paragraph(pieces))
        return content and f"<p>{content}</p>"

    def words(self, text: str) -> str:
        return "<br>".join(escape(shown(line)) for line in text.split("\n"))

    def inline_math(self, latex: str) -> str:
        return math_html(latex)

    def display_math(self, latex: str) -> str:
        return f'<div class="wide">{math_html(latex, block=True)}</div>'

    def illustration(self, illustration: Illustration) -> str:
        caption = f"<figcaption>{self.words(illustration.caption)}</figcaption>"
        return f"<figure>{illustration.picture.svg()}{caption}</figure>"

    def bullets(self, items: list[str]) -> str:
        return "<ul>\n" + "".join(f"<li>{item}</li>\n" for item in items) + "</ul>"

    def table(self, table: Table) -> str:
        return f'<div class="wide">{grid_html(table.columns)}</div>'

    def listing(self, text: str) -> str:
        return f"<pre>{self.words(text)}</pre>"

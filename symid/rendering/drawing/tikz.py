"""A figure in TikZ, written as a person would write it, so that it is easy to edit."""

from collections.abc import Mapping

from symid.rendering.drawing.figure import BLACK, WHITE, Arrow, Figure, Shape, Text, name_lines
from symid.rendering.latex_names import distinct_symbols, text_latex, word_latex

# The text of LaTeX's article class, in points, less a little room. A larger picture is scaled.
_TEXT = complex(340, 500)
_CENTIMETRE = 72.27 / 2.54
_LARGEST = 7_000.0  # points: TeX has no length past 16,383, and adds two at a time
_LONGEST_BEND = 900.0  # points: TikZ's `bend` overflows at 1,024
_STYLES = r"""
  vertex/.style={draw, ellipse, inner sep=0pt, minimum size=26pt, align=center},
  fixed/.style={rectangle}, hidden/.style={dashed}, selected/.style={double, double distance=2pt},
  directed/.style={->}, bidirected/.style={<->, dashed}, note/.style={font=\footnotesize}"""


def figure_tikz(figure: Figure, symbols: Mapping[str, str]) -> str:
    """Return a `tikzpicture` for the packages tikz and amsmath, with `symbols` for some names."""
    numbers = {shape.key: f"v{i}" for i, shape in enumerate(figure.shapes, 1)}
    labels = distinct_symbols((shape.name for shape in figure.shapes), symbols)
    for name in labels.keys() - symbols.keys():
        if len(lines := name_lines(name)) > 1:
            labels[name] = r"$\\$".join(map(word_latex, lines))
    shrink = max(1.0, abs(figure.size) / _LARGEST)
    scale = min(1.0, shrink * min(_TEXT.real / figure.size.real, _TEXT.imag / figure.size.imag))
    units = f", x={1 / shrink:.4f}cm, y={1 / shrink:.4f}cm" * (shrink > 1)
    statements = [
        rf"\useasboundingbox (0, 0) rectangle {_point(figure.size)}",
        *(_vertex(shape, numbers[shape.key], labels[shape.name]) for shape in figure.shapes),
        *(_edge(arrow, numbers) for arrow in figure.arrows),
        *(_note(arrow.label_text) for arrow in figure.arrows if arrow.label),
        *map(_note, figure.captions),
    ]
    picture = (
        f"\\begin{{tikzpicture}}[>=latex, semithick{units},{_STYLES}]\n"
        + "".join(f"  {statement};\n" for statement in statements)
        + "\\end{tikzpicture}"
    )
    if scale < 1:  # TikZ's own `scale` would leave lines and arrowheads large
        picture = f"\\scalebox{{{scale:.4f}}}{{%\n{picture}}}"
    return f"\\usetikzlibrary{{shapes.geometric}}%\n{picture}%\n"


def _vertex(shape: Shape, number: str, label: str) -> str:
    options = _options(
        "vertex",
        shape.is_box and "fixed",
        shape.is_dashed and "hidden",
        shape.is_double and "selected",
        shape.is_bold and "very thick",
        shape.size.real > 26 and f"minimum width={shape.size.real:.0f}pt",
        shape.size.imag > 26 and f"minimum height={shape.size.imag:.0f}pt",
        shape.ink != BLACK and f"draw={_colour(shape.ink)}",
        shape.fill != WHITE and f"fill={_colour(shape.fill)}",
    )
    # An ellipse grows to hold the corners of its text, so long text is given no width.
    text = f"${label}$"
    if shape.size.real > 26 and shape.size.imag <= 26:
        text = rf"\makebox[0pt]{{{text}}}"
    return rf"\node[{options}] ({number}) at {_point(shape.at)} {{{text}}}"


def _edge(arrow: Arrow, numbers: Mapping[str, str]) -> str:
    options = _options(
        "bidirected" if arrow.is_bidirected else "directed",
        arrow.is_dashed and not arrow.is_bidirected and "dashed",
        arrow.is_bold and "thick",
        arrow.ink != BLACK and f"color={_colour(arrow.ink)}",
    )
    side = "left" if arrow.bend > 0 else "right"
    path = f"to[bend {side}={abs(arrow.bend)}]" if arrow.bend else "--"
    if arrow.bend and abs(arrow.head.at - arrow.tail.at) > _LONGEST_BEND:
        path = f".. controls {_point(arrow.curve[1])} and {_point(arrow.curve[2])} .."
    return rf"\draw[{options}] ({numbers[arrow.tail.key]}) {path} ({numbers[arrow.head.key]})"


def _note(text: Text) -> str:
    return rf"\node[note] at {_point(text.at)} {{{text_latex(text.words)}}}"


def _options(*options: str | bool) -> str:
    return ", ".join(str(option) for option in options if option)


def _colour(code: str) -> str:
    red, green, blue = bytes.fromhex(code[1:])
    return f"{{rgb,255:red,{red};green,{green};blue,{blue}}}"


def _point(at: complex) -> str:
    return f"({at.real / _CENTIMETRE:.2f}, {at.imag / _CENTIMETRE:.2f})"

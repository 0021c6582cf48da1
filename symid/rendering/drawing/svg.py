"""A figure in SVG."""

import re
from html import escape

from symid.rendering.drawing.figure import (
    ARROWHEAD,
    FONT_SIZE,
    LINE_HEIGHT,
    SMALL_FONT_SIZE,
    WHITE,
    Arrow,
    Figure,
    Shape,
    name_lines,
    shown,
)

_RING = complex(6, 6)  # how much smaller a second outline is
_DASHES = ' stroke-dasharray="4 2.5"'
_SYMBOL = re.compile(r"([^\W\d_])([0-9]*)")


def figure_svg(figure: Figure) -> str:
    """Return an `<svg>` element, which is also a whole SVG file."""
    width, height = figure.size.real, figure.size.imag
    notes = [*(arrow.label_text for arrow in figure.arrows if arrow.label), *figure.captions]
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}pt" height="{height:.0f}pt"'
        f' viewBox="0 {-height:.1f} {width:.1f} {height:.1f}" role="img" text-anchor="middle"'
        f' font-family="Times New Roman, Times, serif" font-size="{FONT_SIZE:g}">',
        f'<rect y="{-height:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{WHITE}"/>',
        *map(_edge, figure.arrows),
        *map(_vertex, figure.shapes),
        *(_text(escape(shown(words)), at, SMALL_FONT_SIZE) for words, at in notes),
        "</svg>\n",
    ]
    return "\n".join(elements)


def _vertex(shape: Shape) -> str:
    sizes = [shape.size, shape.size - _RING][: 1 + shape.is_double]
    paint = f'fill="{shape.fill}" stroke="{shape.ink}" stroke-width="{0.8 + shape.is_bold}"'
    outlines = (f"<{_outline(shape, size)} {paint}{_DASHES * shape.is_dashed}/>" for size in sizes)
    lines = [escape(line) for line in name_lines(shape.name)]
    if found := _SYMBOL.fullmatch(shape.name):
        index = f'<tspan dy="2.5" font-size="8">{found[2]}</tspan>' if found[2] else ""
        lines = [f'<tspan font-style="italic">{found[1]}</tspan>{index}']
    top = shape.at + 0.5j * LINE_HEIGHT * (len(lines) - 1)
    texts = (_text(line, top - 1j * LINE_HEIGHT * i, FONT_SIZE) for i, line in enumerate(lines))
    return f'<g class="vertex">{"".join([*outlines, *texts])}</g>'


def _outline(shape: Shape, size: complex) -> str:
    x, y, width, height = shape.at.real, -shape.at.imag, size.real, size.imag
    if not shape.is_box:
        return f'ellipse cx="{x:.1f}" cy="{y:.1f}" rx="{width / 2:.1f}" ry="{height / 2:.1f}"'
    corner = f'x="{x - width / 2:.1f}" y="{y - height / 2:.1f}"'
    return f'rect {corner} width="{width:.1f}" height="{height:.1f}"'


def _edge(arrow: Arrow) -> str:
    start, *rest = shaft = arrow.shaft
    paint = f'fill="none" stroke="{arrow.ink}" stroke-width="{1.3 if arrow.is_bold else 0.8}"'
    path = f'<path d="M{_point(start)} C{_point(*rest)}" {paint}{_DASHES * arrow.is_dashed}/>'
    for end in (0, -1) if arrow.is_bidirected else (-1,):
        tip, base = arrow.curve[end], shaft[end]
        side = (tip - base) / abs(tip - base) * 0.35j * ARROWHEAD
        path += f'<polygon points="{_point(tip, base + side, base - side)}" fill="{arrow.ink}"/>'
    return f'<g class="edge">{path}</g>'


def _text(markup: str, centre: complex, size: float) -> str:
    baseline = -centre.imag + 0.32 * size
    return f'<text x="{centre.real:.1f}" y="{baseline:.1f}" font-size="{size:g}">{markup}</text>'


def _point(*points: complex) -> str:
    return " ".join(f"{at.real:.1f},{-at.imag:.1f}" for at in points)

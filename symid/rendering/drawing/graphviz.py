"""A figure in DOT, with everything placed, and what Graphviz makes of that."""

from symid.extras import require
from symid.rendering.dot import dot_id
from symid.rendering.drawing.figure import (
    BLACK,
    FONT_SIZE,
    INCH,
    SMALL_FONT_SIZE,
    WHITE,
    Arrow,
    Figure,
    Shape,
    Text,
    name_lines,
    shown,
)

_RING = complex(8, 8)  # what Graphviz adds around a shape for a second outline


def figure_dot(figure: Figure) -> str:
    """Return DOT that any Graphviz draws as it stands: the `nop2` layout moves nothing."""
    statements = [
        f'graph [layout=nop2, bb="0,0,{_point(figure.size)}", pad=0.03]',
        f'node [fontname="Times-Roman", fontsize={FONT_SIZE - 1:g}, fixedsize=shape, style=filled,'
        f' fillcolor="{WHITE}", penwidth=0.8]',
        f'edge [fontname="Times-Roman", fontsize={SMALL_FONT_SIZE:g}, arrowsize=0.6, penwidth=0.8]',
        *map(_vertex, figure.shapes),
        *map(_edge, figure.arrows),
        *(_caption(i, caption) for i, caption in enumerate(figure.captions)),
    ]
    return "digraph {\n" + "".join(f"  {statement};\n" for statement in statements) + "}\n"


def figure_bytes(figure: Figure, form: str) -> bytes:
    """Return the file that Graphviz writes in a format such as "pdf"."""
    drawing = require("pygraphviz", "draw", "Drawing a graph").AGraph(string=figure_dot(figure))
    drawing.has_layout = True
    if form == "png":
        drawing.graph_attr["dpi"] = min(200, int(INCH * 6000 / abs(figure.size)) + 1)
    return bytes(drawing.draw(format=form))


def _vertex(shape: Shape) -> str:
    size = (shape.size - _RING * shape.is_double) / INCH
    lines = name_lines(shape.name)
    is_symbol = len(shape.name.rstrip("_0123456789")) == 1
    return dot_id(shape.key) + _attributes(
        label=lines != [shape.key] and "\n".join(lines),
        pos=_point(shape.at),
        width=f"{size.real:.3f}",
        height=f"{size.imag:.3f}",
        shape=shape.is_box and "box",
        style=shape.is_dashed and "filled,dashed",
        peripheries=shape.is_double and "2",
        penwidth=shape.is_bold and "1.8",
        color=shape.ink != BLACK and shape.ink,
        fillcolor=shape.fill != WHITE and shape.fill,
        fontname=is_symbol and "Times-Italic",
    )


def _edge(arrow: Arrow) -> str:
    start, *_, end = arrow.curve
    tips = f"s,{_point(start)} " * arrow.is_bidirected + f"e,{_point(end)} "
    return f"{dot_id(arrow.tail.key)} -> {dot_id(arrow.head.key)}" + _attributes(
        dir=arrow.is_bidirected and "both",
        style=arrow.is_dashed and "dashed",
        penwidth=arrow.is_bold and "1.3",
        color=arrow.ink != BLACK and arrow.ink,
        label=shown(arrow.label),
        lp=arrow.label and _point(arrow.label_text.at),
        pos=tips + " ".join(map(_point, arrow.shaft)),
    )


def _caption(number: int, caption: Text) -> str:
    return f"caption{number}" + _attributes(
        label=shown(caption.words),
        pos=_point(caption.at),
        shape="plain",
        style="solid",
        fontsize=f"{SMALL_FONT_SIZE + 1:g}",
    )


def _attributes(**values: str | bool) -> str:
    given = (f"{key}={dot_id(str(value))}" for key, value in values.items() if value)
    return f" [{', '.join(given)}]"


def _point(at: complex) -> str:
    return f"{at.real:.1f},{at.imag:.1f}"

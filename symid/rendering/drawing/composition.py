"""From graphs, and what to highlight in them, to a figure in the field's conventions."""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from symid import limits
from symid.graph.mixed import Edge, MixedGraph
from symid.rendering.drawing.figure import (
    BLACK,
    GREY,
    WHITE,
    Arrow,
    Figure,
    Shape,
    Text,
    shape_size,
    shown,
    text_size,
)
from symid.rendering.drawing.placing import PAGE, place
from symid.rendering.drawing.routing import route, sampled

# In all the panels of one picture together.
DRAWN_VERTICES = 500
DRAWN_EDGES = 1_500
_GAP = 34.0
_MARGIN = complex(4, 4)
_BETWEEN_PANELS = complex(22, 16)
_ADJUSTED = "#d9d9d9"


class Colour(NamedTuple):
    """A dark colour for lines, and a pale one to fill with."""

    ink: str
    fill: str


# Okabe and Ito's colours, which stay distinct under colour blindness.
PALETTE = (
    Colour("#0072b2", "#cce3f0"),
    Colour("#d55e00", "#f7dfcc"),
    Colour("#009e73", "#ccece3"),
    Colour("#cc79a7", "#f5e4ed"),
    Colour("#e69f00", "#faeccc"),
    Colour("#56b4e9", "#ddf0fb"),
)


class Panel(NamedTuple):
    """A graph, the colours of some of its vertices, and a caption.

    A bidirected edge between coloured vertices takes their colour. With `colours_arrows`, a
    directed one does too.
    """

    graph: MixedGraph
    colours: Mapping[str, Colour] = MappingProxyType({})
    caption: str = ""
    colours_arrows: bool = False


def check_size(graph: MixedGraph, panels: int = 1) -> None:
    """Raise `LimitError` if this many panels of a graph are too much to draw."""
    advice = "Draw a part of the graph, or write it for another program with `symid convert`."
    edges = len(graph.directed) + len(graph.bidirected)
    limits.check_limit(panels * len(graph.names), DRAWN_VERTICES, "vertices to draw", advice)
    limits.check_limit(panels * edges, DRAWN_EDGES, "edges to draw", advice)


def compose(
    panels: Sequence[Panel],
    labels: Mapping[Edge, str] = MappingProxyType({}),
    dashed: Collection[Edge] = (),
) -> Figure:
    """Return the panels in rows, each with its vertices and edges where the first has them.

    A label goes to the directed edge between its two vertices, or else to the bidirected one.
    """
    graph = panels[0].graph
    check_size(graph, len(panels))
    if not graph.names:
        return Figure((), (), (), 2 * _MARGIN)
    sizes = {name: shape_size(name) for name in graph.names}
    widest = max((text_size(label).real for label in labels.values()), default=0.0)
    places = place(graph, sizes, max(_GAP, min(widest, 100) + 26))
    plain = {name: Shape(name, name, places[name], sizes[name]) for name in graph.names}
    arrows = route(list(plain.values()), _arrows(graph, plain, labels, dashed))

    low, high = _bounds(list(plain.values()), arrows)
    caption = max((text_size(panel.caption) for panel in panels), key=abs)
    below = 2 * caption.imag if caption.real else 0.0
    cell = complex(max((high - low).real, caption.real), (high - low).imag + below)
    step = cell + _BETWEEN_PANELS
    columns = max(1, min(len(panels), int((PAGE + _BETWEEN_PANELS).real / step.real)))
    rows = -(-len(panels) // columns)
    columns = -(-len(panels) // rows)

    all_shapes: list[Shape] = []
    all_arrows: list[Arrow] = []
    captions = []
    for i, panel in enumerate(panels):
        corner = complex(i % columns * step.real, (rows - 1 - i // columns) * step.imag)
        foot = _MARGIN + corner + cell.real / 2
        shift = foot + 1j * below - complex((low + high).real / 2, low.imag)
        prefix = f"{i}: " if len(panels) > 1 else ""
        shapes = {v: _styled(plain[v], panel, prefix, shift) for v in panel.graph.names}
        all_shapes += shapes.values()
        all_arrows += _kept_arrows(arrows, panel, shapes)
        if panel.caption:
            captions.append(Text(panel.caption, foot + 0.5j * caption.imag))
    size = complex(columns * step.real, rows * step.imag) - _BETWEEN_PANELS + 2 * _MARGIN
    return Figure(tuple(all_shapes), tuple(all_arrows), tuple(captions), size)


def _arrows(
    graph: MixedGraph,
    shapes: Mapping[str, Shape],
    labels: Mapping[Edge, str],
    dashed: Collection[Edge],
) -> list[Arrow]:
    directed = set(graph.directed)
    spare = {frozenset(edge): label for edge, label in labels.items() if edge not in directed}
    return [
        Arrow(shapes[a], shapes[b], is_dashed=(a, b) in dashed, label=labels.get((a, b), ""))
        for a, b in graph.directed
    ] + [
        Arrow(shapes[a], shapes[b], True, is_dashed=True, label=spare.get(frozenset((a, b)), ""))
        for a, b in graph.bidirected
    ]


def _bounds(shapes: Sequence[Shape], arrows: Sequence[Arrow]) -> tuple[complex, complex]:
    """Return the lower left and upper right corners of all that is drawn."""
    boxes = [(shape.at, shape.size) for shape in shapes]
    boxes += [(arrow.label_text.at, text_size(arrow.label)) for arrow in arrows if arrow.label]
    corners = [at + side * size / 2 for at, size in boxes for side in (1, -1)]
    points = np.concatenate([corners, *map(sampled, arrows)])
    x, y = points.real, points.imag
    return complex(x.min(), y.min()), complex(x.max(), y.max())


def _styled(shape: Shape, panel: Panel, prefix: str, shift: complex) -> Shape:
    graph, name = panel.graph, shape.name
    usual = Colour(
        GREY if name in graph.latent else BLACK, _ADJUSTED if name in graph.adjusted else WHITE
    )
    ink, fill = panel.colours.get(name, usual)
    return shape._replace(
        key=prefix + shown(name),
        at=shape.at + shift,
        is_box=name in graph.fixed,
        is_dashed=name in graph.latent,
        is_double=name in graph.selected,
        is_bold=name in graph.exposure or name in graph.outcome,
        ink=ink,
        fill=fill,
    )


def _kept_arrows(arrows: Sequence[Arrow], panel: Panel, shapes: Mapping[str, Shape]) -> list[Arrow]:
    """Return the arrows that a panel's graph has, between that panel's shapes."""
    graph, colours = panel.graph, panel.colours
    directed, bidirected = set(graph.directed), set(map(frozenset, graph.bidirected))
    kept = []
    for arrow in arrows:
        a, b = arrow.tail.name, arrow.head.name
        if frozenset((a, b)) in bidirected if arrow.is_bidirected else (a, b) in directed:
            is_hidden = a in graph.latent
            may_colour = arrow.is_bidirected or is_hidden or panel.colours_arrows
            is_bold = may_colour and a in colours and b in colours
            ink = colours[a].ink if is_bold else GREY if is_hidden else BLACK
            kept.append(arrow._replace(tail=shapes[a], head=shapes[b], is_bold=is_bold, ink=ink))
    return kept

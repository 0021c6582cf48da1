"""Pictures of graphs."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from symid.api import structure
from symid.api.graph import Graph, GraphLike, as_graph
from symid.api.structure import Names
from symid.errors import GraphError, OptionError, QueryError, suggestion
from symid.graph.mixed import Edge
from symid.identification.engine import obstacle_to
from symid.identification.obstacles import Hedge
from symid.identification.problem import pose
from symid.names import quoted
from symid.rendering.drawing.composition import PALETTE, Colour, Panel, check_size, compose
from symid.rendering.drawing.figure import Figure
from symid.rendering.drawing.graphviz import figure_bytes, figure_dot
from symid.rendering.drawing.svg import figure_svg
from symid.rendering.drawing.tikz import figure_tikz
from symid.rendering.latex_style import LatexStyle
from symid.rendering.saving import format_of, write_file

ENDINGS = {".svg": "svg", ".pdf": "pdf", ".png": "png", ".dot": "dot", ".gv": "dot"}
ENDINGS |= {".tex": "tikz", ".tikz": "tikz"}
_BLUE, _ORANGE = PALETTE[:2]


@dataclass(frozen=True, repr=False)
class Picture:
    """A drawn graph. It shows itself in a notebook, and every format has the same layout."""

    figure: Figure
    symbols: Mapping[str, str]

    def svg(self) -> str:
        """Return an SVG file, which can also stand inside an HTML page."""
        return figure_svg(self.figure)

    def pdf(self) -> bytes:
        """Return a PDF file of the picture's own size."""
        return figure_bytes(self.figure, "pdf")

    def png(self) -> bytes:
        """Return a PNG file."""
        return figure_bytes(self.figure, "png")

    def tikz(self) -> str:
        """Return a `tikzpicture` for a document that loads tikz and amsmath."""
        return figure_tikz(self.figure, self.symbols)

    def dot(self) -> str:
        """Return DOT for Graphviz, with every vertex and edge placed."""
        return figure_dot(self.figure)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that ends in .svg, .pdf, .png, .tex, .tikz, .dot or .gv."""
        write_file(path, getattr(self, format_of(path, ENDINGS))())

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"<Picture: {len(self.figure.shapes)} vertices, {len(self.figure.arrows)} edges>"


def draw(
    graph: GraphLike,
    *,
    highlight: Names = (),
    districts: bool = False,
    hedge: Hedge | str | None = None,
    fixing: Names = (),
    edge_labels: Mapping[Edge, str | float] | None = None,
    dashed: Iterable[Edge] = (),
    symbols: Mapping[str, str] | None = None,
) -> Picture:
    """Return a picture of a graph, which keeps any positions that its vertices have.

    highlight: vertices to colour.
    districts: colour each district of two or more vertices.
    hedge: a query that is not identified, or its `hedge`, to colour in the latent projection.
    fixing: vertices to fix in turn, with a panel for each step.
    edge_labels, dashed: text or a number beside some edges, and directed edges to dash.
    symbols: your own LaTeX for some names, in TikZ.

    >>> draw("X -> M -> Y; X <-> Y", fixing=["M", "Y"])
    <Picture: 9 vertices, 5 edges>
    """
    graph = as_graph(graph)
    check_size(graph)
    marked, steps = _names(graph, highlight), _names(graph, fixing)
    if bool(marked) + bool(districts) + (hedge is not None) > 1 or (hedge is not None and steps):
        raise OptionError(
            "Colour one thing at a time: highlight, districts or hedge. A hedge takes no fixing."
        )
    panels = _fixing_panels(graph, steps) if steps else [Panel(graph)]
    if hedge is not None:
        panels = [_hedge_panel(graph, hedge)]
    elif districts:
        panels = [panel._replace(colours=_district_colours(Graph(panel.graph))) for panel in panels]
    elif marked:
        panels = [panel._replace(colours=dict.fromkeys(marked, _BLUE)) for panel in panels]
    edges = {*graph.directed, *graph.bidirected, *((b, a) for a, b in graph.bidirected)}
    labels = {
        _edge(edge, edges): f"{label:.3g}" if isinstance(label, float) else str(label)
        for edge, label in (edge_labels or {}).items()
    }
    figure = compose(panels, labels, {_edge(edge, edges) for edge in dashed})
    return Picture(figure, LatexStyle(symbols=symbols or {}).symbols)


def _names(graph: Graph, names: Names) -> list[str]:
    names = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    for name in names:
        if name not in graph.names:
            raise GraphError(f"{name!r} is not in the graph. {suggestion(str(name), graph.names)}")
    return names


def _edge(edge: Edge, edges: set[Edge]) -> Edge:
    pair: Any = tuple(edge) if isinstance(edge, list) else edge
    if pair not in edges:
        raise GraphError(f"{edge!r} is not an edge of the graph. Give a pair: (tail, head).")
    return pair[0], pair[1]


def _district_colours(graph: Graph) -> dict[str, Colour]:
    shared = (district for district in structure.districts(graph) if len(district) > 1)
    colours = {v: colour for part, colour in zip(shared, cycle(PALETTE)) for v in part}
    # A hidden vertex belongs with the district that it ties together.
    rank = graph.unprojected.number
    for a, b in sorted(graph.directed, key=lambda edge: -rank[edge[0]]):
        if a in graph.latent and b in colours:
            colours[a] = colours[b]
    return colours


def _fixing_panels(graph: Graph, steps: list[str]) -> list[Panel]:
    graph = structure.latent_projection(graph)
    check_size(graph, len(steps) + 1)
    panels = [Panel(graph, caption="Before fixing")]
    for number, name in enumerate(steps, 1):
        graph = structure.fix(graph, name)
        panels.append(Panel(graph, {name: _ORANGE}, f"{number}. Fix {quoted(name)}"))
    return panels


def _hedge_panel(graph: Graph, hedge: Hedge | str) -> Panel:
    if isinstance(hedge, str):
        obstacle = obstacle_to(pose(hedge, graph, None, None))
        if obstacle is None or obstacle.hedge is None:
            why = obstacle.reason if obstacle else "It is identified."
            raise QueryError(f"{hedge} has no hedge to draw. {why}")
        hedge = obstacle.hedge
    if not isinstance(hedge, Hedge):
        raise OptionError("hedge takes a query's text, or the `hedge` of a NotIdentified.")
    colours = dict.fromkeys(_names(graph, hedge.vertices), _ORANGE)
    colours |= dict.fromkeys(hedge.district, _BLUE)
    return Panel(structure.latent_projection(graph), colours, colours_arrows=True)

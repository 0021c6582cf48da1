"""Pictures of graphs: one `Figure` of placed shapes, written as DOT, SVG, PDF or TikZ."""

from symid.errors import MissingExtra
from symid.graph.mixed import MixedGraph

# A notebook shows a graph unasked, so it must be quick, and small enough to read.
NOTEBOOK_VERTICES = 60
NOTEBOOK_EDGES = 200


def notebook_svg(graph: MixedGraph) -> str | None:
    """Return a graph's picture, or None if it is large or the drawing extra is missing."""
    edges = len(graph.directed) + len(graph.bidirected)
    if len(graph.names) > NOTEBOOK_VERTICES or edges > NOTEBOOK_EDGES:
        return None
    from symid.rendering.drawing.composition import Panel, compose
    from symid.rendering.drawing.svg import figure_svg

    try:
        return figure_svg(compose([Panel(graph)]))
    except MissingExtra:
        return None

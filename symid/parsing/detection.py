"""Graph text in any format: which one it is in, and that format's reader."""

import gc
import re
from collections.abc import Callable
from importlib import import_module

from symid import limits
from symid.errors import check_choice
from symid.graph.mixed import MixedGraph
from symid.parsing.graphs import parse_graph

FORMATS = ("dagitty", "dot", "gml", "tetrad", "causalfusion", "bnlearn", "old-dagitty")
_LARGE = 10_000  # characters
_PREAMBLE = r"(?:[\s\ufeff]++|(?:#|//)[^\n]*+|/\*(?s:.*?)\*/)*+"
# How each format begins, with a sign that it must hold, so that most text needs no pattern.
_OPENINGS = {
    "dot": (
        "{",
        r'(?i:(?:strict\s++)?(?:di)?graph\b)\s*+(?:[\w.]++|"[^"]*+")?' + _PREAMBLE + r"\{",
    ),
    "gml": ("[", r'(?:\w++\s++(?:"[^"]*+"|[\d.]++)\s*+)*+graph\s*+\[\s*+(?:[]#]|\w++\s*+["\[\d])'),
    "causalfusion": (">", r"(?i:<NODES>|<EDGES>)"),
    "tetrad": (":", r"(?:[^\n]*+\n)*?[ \t]*+(?i:Graph Nodes:)"),
    "bnlearn": ("[", r"\["),
    "old-dagitty": (
        "\n",
        r"[^\s{}<>;\[]++[ \t]++[0-9EOAUS]++(?:[ \t]++@\S++)?[ \t\r]*+\n[^{<>]*+\Z",
    ),
}


def detected_format(text: str) -> str:
    """Return the format that `text` opens in.

    >>> detected_format("digraph { X -> Y }"), detected_format("digraph -> Y")
    ('dot', 'dagitty')
    """
    for name, (sign, opening) in _OPENINGS.items():
        if sign in text and re.match(_PREAMBLE + opening, text):
            return name
    return "dagitty"


def parse_any_graph(text: str, format: str | None = None) -> MixedGraph:
    """Return the graph of `text`, in the given format or else the one that it opens in."""
    limits.check_limit(len(text), limits.GRAPH_BYTES, "characters in the graph")
    format = format or detected_format(text)
    check_choice("The format", format, FORMATS)
    parse: Callable[[str], MixedGraph] = parse_graph
    if format != "dagitty":
        parse = import_module(f"symid.parsing.formats.{format.replace('-', '_')}").parse
    if len(text) < _LARGE or not gc.isenabled():
        return parse(text)
    # A parse makes no garbage, and searching its tokens for some would double its time.
    gc.disable()
    try:
        return parse(text)
    finally:
        gc.enable()

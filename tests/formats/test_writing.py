"""A written graph reads back unchanged, and its names stay text in other programs too."""

import csv
import io
from xml.etree import ElementTree

import networkx as nx
import pytest
from click.testing import CliRunner
from hypothesis import given, settings, strategies as st

from symid.api.graph import WRITTEN_FORMATS, Graph, read_graph, write_graph
from symid.cli import main
from symid.errors import GraphError
from symid.rendering.grid import grid_csv
from tests.formats.samples import SAMPLES

HOSTILE = [
    *(r"\input{x}", "<script>", '"); import os', "=1+1", '"]; evil -> Y; //', "ends\\", r"\N"),
    *("R&amp;D", "a%20b", "node", "graph", "x # y", "a -> b", "β", "l'eau", r"\u0041", "/*", "-1"),
]
NAMES = st.one_of(st.sampled_from(HOSTILE), st.text(min_size=1), st.text('\\"n\n&#;1', min_size=1))
COORDINATES = st.floats(allow_nan=False, allow_infinity=False)


@st.composite
def graphs(draw):
    names = draw(st.lists(NAMES, min_size=2, max_size=6, unique=True))
    some = st.lists(st.sampled_from(names), max_size=2)
    edges = st.lists(st.permutations(names).map(lambda order: tuple(order[:2])), max_size=5)
    return Graph.from_edges(
        draw(edges),
        draw(edges),
        names=names,
        positions={name: draw(st.tuples(COORDINATES, COORDINATES)) for name in draw(some)},
        **{mark: draw(some) for mark in ("latent", "exposure", "outcome", "adjusted")},
    )


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(graphs())
def test_a_round_trip_changes_nothing(graph):
    for text in (str(graph), *map(graph.to_text, WRITTEN_FORMATS)):
        assert Graph(text).parts() == graph.parts()
    back = Graph(graph.to_networkx())
    assert (back, back.positions) == (graph, graph.positions)


@pytest.mark.parametrize("ending", WRITTEN_FORMATS)
def test_files(tmp_path, ending):
    graph = Graph(SAMPLES["dagitty"]).replace(fixed=["W"])
    graph = graph.replace(
        names=[*graph.names, *HOSTILE, "e\u0301", "\u2126😀", "a\u00a0\\", "a\r\nb"]
    )
    write_graph(graph, tmp_path / f"g.{ending}")
    assert read_graph(tmp_path / f"g.{ending}").parts() == graph.parts()


def test_an_unknown_ending_is_not_guessed(tmp_path):
    with pytest.raises(GraphError, match="Name the format"):
        write_graph("X -> Y", tmp_path / "g.xyz")


def test_graphviz_shows_hostile_names_as_they_are():
    pygraphviz = pytest.importorskip("pygraphviz")
    drawn = pygraphviz.AGraph(string=Graph.from_edges(names=HOSTILE).to_text("dot"))
    assert (len(drawn), drawn.edges()) == (len(HOSTILE), [])
    svg = ElementTree.fromstring(drawn.draw(format="svg", prog="dot"))
    assert sorted(text.text for text in svg.findall(".//{*}text")) == sorted(HOSTILE)


def test_networkx_reads_our_gml_and_we_read_its():
    graph = Graph("X -> Y; X <-> Y; U [latent, pos='1e-7,2']")
    graph = graph.replace(names=[*graph.names, *HOSTILE])
    theirs = nx.parse_gml(graph.to_text("gml"))
    assert tuple(theirs) == graph.names
    assert Graph(theirs) == Graph("\n".join(nx.generate_gml(graph.to_networkx()))) == graph


def test_dagitty_quoting():
    names = ["a.b", "β", r"\input{x}", '"); import os', "a%20b"]
    lines = Graph.from_edges(names=names).to_text().splitlines()
    assert lines[1:-1] == ["a.b", '"β"', r'"\input{x}"', r'"\"); import os"', '"a%20b"']


def test_hostile_names_stay_text_in_csv():
    cells = [*HOSTILE, "@SUM(A1)", "+A1", "a,b\nc"]
    header, *rows = csv.reader(io.StringIO(grid_csv({"=1+1": cells})))
    assert header == ["'=1+1"]
    assert [row[0].removeprefix("'") for row in rows] == cells
    assert not any(row[0].startswith(("=", "@", "+")) for row in rows)


def test_convert(tmp_path):
    def convert(*arguments, **options):
        return CliRunner().invoke(main, ["convert", *map(str, arguments)], **options)

    graph = Graph(SAMPLES["dot"])
    assert Graph(convert(SAMPLES["dot"]).stdout) == graph
    assert convert("-", "--to", "gml", input=SAMPLES["dot"]).stdout == graph.to_text("gml")
    assert convert("é -> Y", tmp_path / "g.dot").exit_code == 0
    assert convert(tmp_path / "g.dot").stdout == 'dag {\n"é"\nY\n"é" -> Y\n}\n'
    latin = convert("-", "--graph-encoding", "cp1252", input=b"\xe9")
    assert Graph(latin.stdout).names == ("é",)
    for argument, cause in [("a.1 -- b", "undirected"), (tmp_path / "none.gml", "No such file")]:
        result = convert(argument)
        assert result.exit_code == 2
        assert cause in result.stderr

"""Each format's spellings give the graph that they mean, or a refusal that names the cause."""

import subprocess
import sys
import warnings

import networkx as nx
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from symid.api.graph import Graph, read_graph
from symid.errors import GraphError, OptionError, SymidError, SymidWarning
from tests.formats.samples import MEANT, SAMPLES


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_gives_the_same_graph(name):
    assert Graph(SAMPLES[name]) == Graph(MEANT[name])


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("ending", ["\r\n", "\r", " \n"])
def test_files_as_editors_save_them(tmp_path, name, ending):
    path = tmp_path / "my graph [2].TXT"
    path.write_bytes(("\ufeff" + SAMPLES[name] + "\n\n").replace("\n", ending).encode())
    assert read_graph(path) == Graph(path) == Graph(str(path)) == Graph(MEANT[name])


SPELLINGS = [
    ("strict dag G { a->b o->y }", "a -> b; o -> y"),
    ('DAG "my study" { U [u] X [e] Y [o] }', "U [latent]; X [exposure]; Y [outcome]"),
    ("dag { blood%20pressure -> %C3%A9 }", '"blood pressure" -> é'),
    ('dag { "50%20" -> "a\\"b" }', """'50%20' -> 'a"b'"""),
    ('dag { X -> Y [beta=-.3, label="a b", pos="1,2"] X [latent=0] }', "X -> Y"),
    ('dag { graph [bb="0,0,1,1"] X }', "X"),
    ("X --> Y <-- Z", "X -> Y <- Z"),
    ('U [observed="no"]; X -> Y [dir=both]', "U [latent]; X <-> Y"),
    ("graph [latent]; graph -> digraph -> dag", '"graph" -> "digraph" -> "dag"; "graph" [latent]'),
    ("digraph { a, b -> c, d }", "{a b} -> {c d}"),
    ("digraph { a:n -> b:p:s; -1.5 -> node1 }", 'a -> b; "-1.5" -> node1'),
    ('digraph { "a" + "b" -> "c\\\nd" [label=<<b>x</b>>] }', "ab -> cd"),
    ("digraph { a -> b [dir=back]; c <-> d; e [exposure] }", "b -> a; c <-> d; e [exposure]"),
    ("digraph { a -> b [style=dashed] }", "a -> b"),
    ("digraph { a -> b [dir=both, arrowtail=none][color=red] }", "a -> b"),
    ("digraph { a -> b [dir=both arrowtail=normal arrowhead=none] }", "b -> a"),
    ("digraph { { edge [dir=both] a -> b } a -> c }", "a <-> b; a -> c"),
    ("digraph { a; node [hidden=true]; a -> u; v [hidden=false] }", "a -> u; u [latent]; v"),
    ("digraph { u [style=dashed, observed=yes] }", "u"),
    ('digraph { 0 [label="X"]; 1 [label="Y", latent=1]; 0 -> 1 }', "X -> Y; Y [latent]"),
    ('digraph { x [label="Dose"]; x -> y }', "x -> y"),
    ("/* a */ graph G\n// b\n{ a -- b [dir=both] }", "a <-> b"),
    ('graph[directed 1node[id "a"]node[id "b"]edge[source "a" target "b"]]', "a -> b"),
    ('graph [ node [ id 1 name "R&amp;D &#233;" hidden true ] ]', '"R&D é" [latent]'),
    ("Graph Nodes:\na b,c\n\nGraph Edges:\nc <-- a b", '"a b" -> c'),
    ("Graph Nodes:\n1;2\n\nGraph Edges:\n1. 1 --> 2 dd nl", "1 -> 2"),
    ('[1] "[M. Work][B|M. Work]"', '"M. Work" -> B'),
    ("A E\nB O\n\n0 1\n0 0", "A -> B; A [exposure]; B [outcome]"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "meant"), SPELLINGS)
def test_spellings(text, meant):
    with warnings.catch_warnings(action="error"):
        assert Graph(text) == Graph(meant)


@pytest.mark.parametrize(
    "edge",
    ['description "U"', 'type "bidirected"', 'dir "both"', 'graphics [ arrow "both" ]',
     'graphics [ sourceArrow "standard" targetArrow "standard" ]'],
)  # fmt: skip
def test_bidirected_edges_in_gml(edge):
    text = f"graph [ directed 1 node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 {edge} ] ]"
    assert Graph(text) == Graph("0 <-> 1")


REFUSED = [
    *((f"{kind} {{ X -> Y }}", f"'{kind}'") for kind in ("pdag", "mag", "pag")),
    ("strict pag G { X -> Y }", "'pag'"),
    ("dag { X -- Y }", "undirected"),
    *((f"dag {{ X {arrow} Y }}", "circle") for arrow in ("@->", "@-@", "o->", "<-o", "o-o", "--o")),
    ("X o-> Y", "circle"),
    ("X -> Y [latent]", "belongs to a vertex"),
    ("U [latnet]", "not a mark"),
    ("U [latent=perhaps]", "true or false"),
    ("X -> Y; latent = U", "setting"),
    ("a%FF -> Y", "UTF-8"),
    ('X [pos="1"]', "position"),
    ("graph { a -- b }", "undirected"),
    ("digraph { a -> b [dir=none] }", "undirected"),
    ("digraph { a -> b [arrowhead=none] }", "undirected"),
    ("digraph { a -> b [dir=both, arrowtail=odot] }", "circle"),
    ("digraph { a -> b [hidden=true] }", "belongs to a vertex"),
    ("digraph { COVID-19 -> b }", "Quote a name"),
    ("digraph { a } digraph { b }", "unexpected"),
    ("graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 ] ]", "undirected"),
    ("graph [ directed 1 node [ id 0 ] edge [ source 0 target 1 ] ]", "target"),
    ('graph [ node [ id 0 label "a" ] node [ id 1 label "a" ] ]', "Two nodes"),
    ("Graph Nodes:\nX;Y\n\nGraph Edges:\n1. X --- Y", "Line 5.*undirected"),
    ("Graph Nodes:\nX;Y\n\nGraph Edges:\n1. X o-> Y", "circle"),
    ("Graph Nodes:\nX;Y\n\nGraph Edges:\n1. X --> Y pd pl", "'pag'"),
    ("Graph Nodes:\nX;Y\n\nGraph Edges:\n1. X --> Z", "Z is not among"),
    ("<NODES>\nX\nY\n<EDGES>\nX - Y", "undirected"),
    ("<NODES>\nT tr", "transportability"),
    ("[A][B|C]", "C is not among"),
    ("[A][B|A", "not a node"),
]


@pytest.mark.parametrize(("text", "cause"), REFUSED)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(SymidError, match=cause):
        Graph(text)


@pytest.mark.parametrize(
    ("text", "meant", "message"),
    [
        ("digraph { u [style=dashed]; u -> x }", "u [latent]; u -> x", "hidden"),
        ("digraph { a -> b [style=invis] }", "a; b", "invisible"),
        ("<NODES>\nX\n<EXPERIMENTS>\n*: X", "X", "<EXPERIMENTS>"),
    ],
)
def test_nothing_is_dropped_in_silence(text, meant, message):
    with pytest.warns(SymidWarning, match=message):
        assert Graph(text) == Graph(meant)


def test_positions_keep_their_way_up():
    for text in (
        'X [pos="1,2"]',
        'digraph { X [pos="1,-2!"] }',
        'graph [ node [ id 0 label "X" graphics [ x 1 y 2.0 ] ] ]',
        'graph [ node [ id 0 label "X" pos 1 pos -2 ] ]',
        "<NODES>\nX 1,2",
        "X 1 @1,2\n",
    ):
        assert Graph(text).positions == {"X": (1, 2)}


def test_file_problems(tmp_path):
    path = tmp_path / "g.txt"
    with pytest.raises(GraphError, match="No such file"):
        read_graph(path)
    path.write_bytes(b"")
    with pytest.raises(GraphError, match="no vertex"):
        read_graph(path)
    path.write_bytes("é -> Y".encode("cp1252"))
    with pytest.raises(GraphError, match="encoding"):
        read_graph(path)
    assert read_graph(path, encoding="cp1252") == Graph("é -> Y")
    path.write_bytes("e\u0301 -> 'a\u00a0b'; 'a b'".encode())
    assert read_graph(path).names == ("é", "a b")
    with pytest.raises(OptionError):
        read_graph(path, format="xml")


@pytest.mark.parametrize(
    "hidden",
    [{"latent": True}, {"hidden": 1}, {"observed": "no"}, {"observed": '"no"'},
     {"observed": False}, {"type": "Latent"}],
)  # fmt: skip
@pytest.mark.parametrize(
    "bidirected", [{"bidirected": True}, {"dir": "both"}, {"type": "bidirected"}]
)
def test_networkx_markers(hidden, bidirected):
    source = nx.DiGraph([("U", 1), (1, "Y", bidirected)])
    source.add_node("U", **hidden)
    source.add_node("Y", latent="false", a=1, treatment="aspirin")
    assert Graph(source) == Graph("U -> 1 <-> Y; U [latent]")


def test_networkx_refusals():
    for source in (nx.Graph([(1, 2)]), nx.DiGraph([(1, 2, {"type": "undirected"})])):
        with pytest.raises(GraphError, match="undirected"):
            Graph(source)
    with pytest.raises(GraphError, match="not a int"):
        Graph(3)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_frames(make):
    edges = {"To": ["Y", "Y", None], "edge": ["->", "<->", None], "From": ["X", "X", "Z"]}
    assert Graph(make(edges)) == Graph("X -> Y; X <-> Y; Z")
    marked = {"from": ["U", "U"], "to": ["X", None], "latent": [None, True]}
    ggdag = {"name": ["U", "X"], "direction": ["->", None], "to": ["X", None]}
    ggdag["status"] = ["latent", None]
    assert Graph(make(marked)) == Graph(make(ggdag)) == Graph("U -> X; U [latent]")
    assert Graph(make({"source": [1, 2], "target": [2, 3]})) == Graph("1 -> 2 -> 3")
    assert Graph(make({"X": [0, 0], "Y": [-0.5, 0]})) == Graph("X -> Y")
    assert Graph(make({"name": ["Y", "X"], "X": [0, 0], "Y": [0, 1]})) == Graph("X -> Y")
    for columns, cause in [
        ({"X": [0, 1], "Y": [1, 0]}, "undirected"),
        ({"v": ["X"], "e": ["--"], "w": ["Y"]}, "undirected"),
        ({"from": ["X"], "edge": ["o->"], "to": ["Y"]}, "circle"),
        ({"from": ["X"], "edge": ["=>"], "to": ["Y"]}, "=>"),
        ({"from": ["X", None], "to": ["Y", "Z"]}, "other end"),
        ({"a": ["X"], "b": ["Y"]}, "'from' and 'to'"),
    ]:
        with pytest.raises(GraphError, match=cause):
            Graph(make(columns))


def test_a_slip_in_an_edge_list_is_pointed_out():
    with pytest.warns(SymidWarning, match="age and Age"):
        Graph(pl.DataFrame({"from": ["age", "Age"], "to": ["X", "Y"]}))


def test_pandas_row_names():
    assert Graph(pd.DataFrame({"X": [1, 0], "Y": [0, 0]}, index=["Y", "X"])) == Graph("Y -> X")
    assert Graph(pd.DataFrame([("A", "B")], index=[7])) == Graph("A -> B")
    assert Graph(pd.DataFrame([[0, 1], [0, 0]])) == Graph("0 -> 1")


@pytest.mark.parametrize(
    "text",
    ["from,to\nNA,01\n", "My edges\n\nFrom; To\nNA; 01\n;\n```", ",NA,01\nNA,0,1\n01,0,0\n",
     '"","NA","01"\n"1",FALSE,TRUE\n"2",FALSE,FALSE\n', "NA\t01\n0\t1\n0\t0\n",
     ";NA;01\nNA;;0,5\n01;;\n"],
)  # fmt: skip
def test_table_files(tmp_path, text):
    (tmp_path / "g.csv").write_text(text)
    assert read_graph(tmp_path / "g.csv") == Graph("NA -> 01")


def test_workbooks_and_parquet(tmp_path):
    edges = pl.DataFrame({"from": ["X"], "to": ["Y"]})
    edges.write_excel(tmp_path / "g.xlsx")
    edges.write_parquet(tmp_path / "g.parquet")
    assert read_graph(tmp_path / "g.xlsx") == read_graph(tmp_path / "g.parquet") == Graph("X -> Y")


def test_native_text_loads_no_other_reader():
    code = (
        "import sys, symid.cli.inputs as i; i.load_graph('dag { X -> Y }');"
        "print([m for m in sys.modules if '.formats' in m or m in ('numpy', 'networkx')])"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "[]\n"

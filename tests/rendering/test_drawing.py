import itertools
import random
import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import symid
from symid.cli import main
from symid.rendering.drawing import notebook_svg
from symid.rendering.drawing.routing import sampled
from tests.rendering.typesetting import AWKWARD, HOSTILE, article, compiled, needs_pdflatex

pygraphviz = pytest.importorskip("pygraphviz")

FRONT_DOOR = "X -> M -> Y; X <-> Y"
MARKED = "U -> {X Y}; F -> A -> X -> Y -> S; U [latent]; F [fixed]; A [adjusted]; S [selected]"
PLACED = 'X [pos="0,0"]; Y [pos="2,0"]; Z [pos="1,-1"]; X -> Y; Z -> {X Y}'
SVG = "{http://www.w3.org/2000/svg}"


def shapes(picture):
    return {shape.name: shape for shape in picture.figure.shapes}


def chain(names):
    return symid.Graph.from_edges(itertools.pairwise(names))


def overlap(a, b):
    apart, needed = a.at - b.at, (a.size + b.size) / 2
    return abs(complex(apart.real / needed.real, apart.imag / needed.imag)) < 1


def test_the_fields_conventions():
    found = shapes(symid.draw(MARKED))
    assert [v for v in found if found[v].is_dashed] == ["U"]
    assert [v for v in found if found[v].is_box] == ["F"]
    assert [v for v in found if found[v].is_double] == ["S"]
    assert [v for v in found if found[v].fill != "#ffffff"] == ["A"]
    [arc] = [arrow for arrow in symid.draw(FRONT_DOOR).figure.arrows if arrow.is_bidirected]
    assert arc.is_dashed
    assert arc.bend > 0


def test_positions_are_kept_and_need_no_graphviz(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    picture = symid.draw(PLACED + "; W -> Z")
    x, y, z, w = (shapes(picture)[name] for name in "XYZW")
    assert x.at.imag == pytest.approx(y.at.imag)
    assert z.at.imag > x.at.imag  # dagitty's y points down
    assert z.at.real - x.at.real == pytest.approx(y.at.real - z.at.real)
    assert not any(overlap(w, other) for other in (x, y, z))
    assert picture.svg().startswith("<svg")
    assert notebook_svg(symid.Graph(FRONT_DOOR)) is None
    with pytest.raises(symid.MissingExtra):
        picture.pdf()


@pytest.mark.parametrize(
    "positions",
    [[0, 0, 0], [0, 1e-12, 1], [-1e308, 0, 1e308], [0, 5e-324, 1e-323], [0, float("nan"), 1]],
)
def test_odd_positions_give_a_picture(positions):
    at = {name: (x, 0.0) for name, x in zip("XMY", positions, strict=True)}
    picture = symid.draw(symid.Graph(FRONT_DOOR).replace(positions=at))
    assert "nan" not in picture.svg() + picture.tikz() + picture.dot()
    assert abs(picture.figure.size) < 3000


def test_edges_keep_off_other_vertices():
    rng = random.Random(0)
    for _ in range(25):
        pairs = list(itertools.permutations("ABCDEFG", 2))  # cycles too
        figure = symid.draw(
            symid.Graph.from_edges(rng.sample(pairs, 8), rng.sample(pairs, 3))
        ).figure
        assert not any(overlap(a, b) for a, b in itertools.combinations(figure.shapes, 2))
        for arrow, shape in itertools.product(figure.arrows, figure.shapes):
            assert abs(sampled(arrow) - shape.at).min() > shape.size.real / 2 - 0.5


def test_highlights():
    def groups(picture):
        by_fill = {}
        for shape in picture.figure.shapes:
            by_fill.setdefault(shape.fill, []).append(shape.name)
        by_fill.pop("#ffffff", None)
        return sorted("".join(sorted(names)) for names in by_fill.values())

    two = "A -> B -> C -> D -> E; A <-> C; U -> {B D}; U [latent]"
    assert groups(symid.draw(two, districts=True)) == ["AC", "BDU"]
    assert groups(symid.draw(two, highlight=["A", "U"])) == ["AU"]
    bow = "Z -> X -> Y; X <-> Y"
    with pytest.raises(symid.NotIdentified) as caught:
        symid.identify("p(Y | do(X))", bow)
    for hedge in ("p(Y | do(X))", caught.value.hedge):
        assert groups(symid.draw(bow, hedge=hedge)) == ["X", "Y"]


def test_each_step_of_fixing_has_a_panel():
    figure = symid.draw(FRONT_DOOR, fixing=["M", "X"]).figure
    assert [shape.key for shape in figure.shapes if shape.is_box] == ["1: M", "2: X", "2: M"]
    assert [(a.tail.key, a.head.key) for a in figure.arrows][3:] == [
        ("1: M", "1: Y"),
        ("1: X", "1: Y"),
        ("2: M", "2: Y"),
    ]


def test_labels_and_dashes():
    labels = {("A", "B"): 0.51234, ("C", "A"): "w"}
    picture = symid.draw("A -> B -> A; A <-> B; A <-> C", edge_labels=labels, dashed=[("B", "A")])
    drawn = [(arrow.label, arrow.is_dashed) for arrow in picture.figure.arrows]
    assert drawn == [("0.512", False), ("", True), ("", True), ("w", True)]


@pytest.mark.parametrize(
    "options",
    [
        {"highlight": "Q"},
        {"highlight": 3},
        {"fixing": ["X"]},
        {"hedge": "p(Y | do(X))"},
        {"hedge": 3},
        {"districts": True, "highlight": "X"},
        {"dashed": [("Y", "M")]},
        {"dashed": ("X", "M")},
        {"edge_labels": {"X": "a"}},
        {"symbols": {"X": "{"}},
    ],
)
def test_bad_options(options):
    with pytest.raises(symid.SymidError):
        symid.draw(FRONT_DOOR, **options)


def test_a_huge_graph_is_refused():
    graph = chain([f"V{i}" for i in range(501)])
    assert notebook_svg(graph) is None
    with pytest.raises(symid.LimitError):
        symid.draw(graph)


def test_hostile_names_stay_text_in_svg_and_dot():
    picture = symid.draw(chain(HOSTILE), edge_labels={tuple(HOSTILE[:2]): HOSTILE[2]})
    by_graphviz = pygraphviz.AGraph(string=picture.dot())
    assert (len(by_graphviz), by_graphviz.number_of_edges()) == (len(HOSTILE), len(HOSTILE) - 1)
    for svg in (picture.svg(), by_graphviz.draw(format="svg", prog="nop2")):
        root = ElementTree.fromstring(svg)
        texts = [text.text for text in root.iter(f"{SVG}text")]
        assert sorted(texts) == sorted([*HOSTILE, HOSTILE[2]])
        assert not list(root.iter(f"{SVG}script"))


def test_awkward_names_make_valid_files():
    picture = symid.draw(chain([*AWKWARD, " ", "\ud800", "a" * 500]))
    ElementTree.fromstring(picture.svg().encode())
    assert picture.pdf().startswith(b"%PDF")


@needs_pdflatex
def test_tikz_compiles_and_fits_a_page(tmp_path):
    pictures = [
        symid.draw(MARKED, symbols={"X": r"\beta_0"}),
        symid.draw(FRONT_DOOR, fixing=["M", "X"], districts=True),
        symid.draw(chain(HOSTILE), edge_labels={tuple(HOSTILE[:2]): HOSTILE[5]}),
        symid.draw(chain([*AWKWARD, "how many [times] in the last month?", "a" * 500])),
        symid.draw(chain([f"V{i}" for i in range(400)]).replace(bidirected=[("V0", "V399")])),
        symid.draw(""),
    ]
    body = "".join(f"\\begin{{center}}{picture.tikz()}\\end{{center}}\n" for picture in pictures)
    compiled(tmp_path, article(body, "amsmath,tikz"))


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("g.svg", b"<svg"),
        ("g.PDF", b"%PDF"),
        ("g.png", b"\x89PNG"),
        ("g.tex", b"\\usetikzlibrary"),
        ("g.dot", b"digraph"),
    ],
)
def test_files_from_python_and_the_command_line(tmp_path, name, start):
    symid.draw(FRONT_DOOR).save(tmp_path / name)
    result = CliRunner().invoke(main, ["draw", FRONT_DOOR, "-o", str(tmp_path / f"cli-{name}")])
    assert result.exit_code == 0
    assert [file.read_bytes()[: len(start)] for file in tmp_path.iterdir()] == [start, start]


@pytest.mark.parametrize("options", [["-o", "g.doc"], ["-o", "no/g.svg"], ["--symbol", "X"]])
def test_bad_command_lines(tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(main, ["draw", FRONT_DOOR, *options]).exit_code == 2

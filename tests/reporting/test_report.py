import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from click.testing import CliRunner

import symid
from symid.cli import main
from symid.names import quoted
from tests.rendering.typesetting import AWKWARD, HOSTILE, compiled, needs_pdflatex

# The tables here are tiny, and the estimates say so.
pytestmark = pytest.mark.filterwarnings("ignore::symid.errors.SymidWarning")

FRONT_DOOR = "X -> M -> Y; X <-> Y"
BOW = "Z -> X -> Y; X <-> Y"
EFFECT = "p(Y | do(X))"
DATA = {"X": [0, 0, 1, 1, None], "Y": [1.0, 2.0, 4.0, 8.5, 3.0]}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts, self.headings = set(), set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, text):
        self.texts.append(text.replace("\xa0", " "))
        if self.lasttag == "h2" and text.strip():
            self.headings.append(text)


def confounded(names, labels=("a", "b")):
    """Return a report with estimates, in which the first two names are cause and effect."""
    x, y, *others = names
    graph = symid.Graph.from_edges([(x, y), *((z, v) for z in others for v in (x, y))])
    data = {name: ["c"] * 4 for name in others} | {x: [*labels] * 2, y: [*labels, *labels[::-1]]}
    return symid.report(f"p({quoted(y)} | do({quoted(x)}))", graph, data, title=x)


def test_an_identified_query_with_data():
    result = symid.report("E[Y | do(X)]", "X -> Y", DATA, level=0.9)
    page = Page(result.html())
    assert page.headings == ["Graph", "Formula", "Estimates", "Assumptions", "Derivation"]
    assert {"math", "table"} <= page.tags
    assert {"1.5", "6.25"} <= set(page.texts)
    assert (result.status, result.estimate.level) == ("identified", 0.9)
    for document in (result.html(), result.latex(), result.text()):
        assert "6.25" in document
        assert "left out for missing values are like" in " ".join(document.split())


def test_a_query_that_is_not_identified():
    result = symid.report("E[Y | do(X=1)] - E[Y | do(X=0)]", BOW)
    assert (result.status, result.formula) == ("not identified", None)
    assert Page(result.html()).headings[2:] == ["Counterexample", "What would help"]
    assert "4/5" in result.latex()
    worlds = symid.report("p(Y[X=0]=0, Y[X=1]=1)", "X -> Y")
    assert worlds.status == "not identified"
    assert "Counterexample" not in Page(worlds.html()).headings


def test_assumptions_follow_the_graph_and_the_query():
    def assumed(*arguments, **options):
        text = " ".join(symid.report(*arguments, **options).text().split())
        return text[text.index("Assumptions") : text.index("Derivation")]

    front_door = assumed(EFFECT, "X -> M -> Y; U -> {X Y}; U [latent]")
    assert "share a hidden cause, except X and Y." in front_door
    assert "Y has no measured direct cause but M." in front_door
    assert "across worlds" not in front_door
    assert "across worlds" in assumed("E[Y[X=1, M[X=0]]]", "X -> M -> Y; X -> Y")
    assert "combination of W, X and Z can" in assumed(EFFECT, "W -> Z -> X -> Y; X <-> W <-> Y")
    transported = assumed("p*(Y | do(X))", "Z -> {X Y}; X -> Y; X <-> Y", differs=["Z"])
    assert "mechanisms of Z." in transported


def test_sources_are_passed_on():
    result = symid.report(EFFECT, BOW, given=iter(["p(Y, Z | do(X))"]))
    assert result.formula.given == ("p(Y, Z | do(X))",)


def test_latex_options_are_passed_on():
    options = {"probability": "P", "symbols": {"X": r"\xi"}}
    latex = symid.report(EFFECT, "X -> Y", latex=options).latex()
    assert r"P(Y \mid \mathrm{do}(\xi))" in latex
    assert r"The formulas write $\xi$ for X." in latex


@pytest.mark.parametrize("options", [{"latex": {"width": 1}}, {"method": "plug-in"}])
def test_bad_options(options):
    with pytest.raises(symid.OptionError):
        symid.report(EFFECT, FRONT_DOOR, **options)


def test_a_report_needs_no_picture(monkeypatch):
    large = "; ".join(f"V{i}" for i in range(600))
    assert "too large to draw" in symid.report(EFFECT, f"X -> Y; {large}").html()
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert "pip install pygraphviz" in symid.report(EFFECT, FRONT_DOOR).html()


def hostile_reports():
    x, y = map(quoted, HOSTILE[:2])
    bow = symid.report(f"p({y} | do({x}))", f"{x} -> {y}; {x} <-> {y}")
    return [confounded(HOSTILE, labels=HOSTILE[1:3]), bow]


def test_hostile_names_stay_text_and_the_page_loads_nothing():
    for result in hostile_reports():
        html = result.html()
        page = Page(html)
        assert not page.tags & {"script", "link", "img", "iframe", "b"}
        assert not [a for a in page.attributes if re.match("on|src|href", a)]
        assert not re.search(r"url\(|@import", html)
        assert set(HOSTILE[:2]) <= set(page.texts)


@needs_pdflatex
def test_reports_compile_with_no_overfull_line(tmp_path):
    treatments = ", ".join(f"A{i}" for i in range(40))
    edges = "; ".join(f"L{i} -> {{A{i} L{i + 1}}}; A{i} -> L{i + 1}" for i in range(40))
    forty_terms = symid.report(f"p(L40 | do({treatments}))", edges)
    assert str(forty_terms.formula).count("p(") >= 40
    long = "How many times in the last month did you see a doctor, a nurse or a dentist?"
    wordy = confounded([long, long.replace(" ", "_"), "Z"], labels=[long, "x" * 200])
    (tmp_path / "x.tex").write_text("INJECTED")
    for result in (forty_terms, confounded(AWKWARD), wordy, *hostile_reports()):
        assert "x.tex" not in compiled(tmp_path, result.latex())


@needs_pdflatex
def test_other_scripts_compile_as_code_points(tmp_path):
    compiled(tmp_path, confounded(["X", "Y", "Ж"]).latex())


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_lays_out_the_mathematics(tmp_path):
    html = symid.report(EFFECT, "W -> Z -> X -> Y; X <-> W <-> Y").html()
    # The page forbids scripts, so the probe needs a copy without that rule.
    probe = """<script>
        const [top_, low] = [...document.querySelector("mfrac").children].map(
            (part) => part.getBoundingClientRect());
        document.title = top_.height > 0 && top_.bottom <= low.top ? "stacked" : "flat";
    </script>"""
    (tmp_path / "page.html").write_text(re.sub("<meta http-equiv.*", "", html) + probe, "utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    command = ["chromium", *flags, f"--user-data-dir={tmp_path}", (tmp_path / "page.html").as_uri()]
    done = subprocess.run(command, capture_output=True, timeout=120)
    assert b"<title>stacked</title>" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "expected"),
    [
        ([FRONT_DOOR, EFFECT], 0, "<!DOCTYPE html>"),
        ([FRONT_DOOR, EFFECT, "--format", "latex", "--title", "5%"], 0, r"5\%"),
        (["X -> Y", "E[Y | do(X)]", "data.csv"], 0, "6.25"),
        (["X -> Y; X [exposure]; Y [outcome]", "data.csv", "--categorical", "Y"], 0, "Estimates"),
        (["X -> Y", "E[Y | do(X)]", "data.csv", "--level", "0.8"], 0, "80% intervals"),
        (["X -> Y", "E[Y | do(X)]", "data.csv", "--method", "regression"], 0, "models are right"),
        ([BOW, "E[Y | do(X)]", "--given", "p(Y | do(X))=data.csv"], 0, "6.25"),
        ([BOW, EFFECT, "--given", "p(Y | do(X))"], 0, "Derivation"),
        ([BOW, EFFECT, "data.csv"], 1, "give no estimate"),
        (["X -> Y -> S; S [selected]", EFFECT], 3, "neither find a formula"),
        (["X -> Y", EFFECT, "absent.csv"], 2, "absent.csv"),
        (["X -> Y", EFFECT, "-o", "report.doc"], 2, ".html"),
        (["X -> Y"], 2, "no query"),
    ],
)
def test_command_line(tmp_path, monkeypatch, arguments, status, expected):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text("X,Y\n0,1\n0,2\n1,4\n1,8.5\n")
    result = CliRunner().invoke(main, ["report", *arguments])
    assert result.exit_code == status, result.output
    assert expected in result.output

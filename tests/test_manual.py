"""Runs every example in the README and the manual, in a folder that holds the example files."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import symid
from symid.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "grammar/README.md", *sorted(ROOT.glob("docs/*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
by_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def run_commands(block):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command, expected in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
        done = subprocess.run(
            command,
            shell=True,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | {"PATH": path},
        )
        output = done.stdout + done.stderr
        if expected.strip():
            assert doctest.OutputChecker().check_output(expected, output, FLAGS), (
                f"{command}\n{output}"
            )
        else:
            assert done.returncode in (0, 1, 3) and "Traceback" not in output, (
                f"{command}\n{output}"
            )


@by_page
@pytest.mark.filterwarnings("ignore::symid.SymidWarning")
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for kind, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        assert kind != "python", "Write Python examples as pycon, so that they run."
        if kind == "console":
            run_commands(block)
        elif kind == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names = test.globs


@by_page
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in readme] == []


def test_the_reference_lists_every_name_and_command():
    page = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [n for n in [*symid.__all__, *main.list_commands(None)] if f"`{n}`" not in page] == []

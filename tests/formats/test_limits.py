"""Input past a limit is refused within caps on memory and processor time."""

import subprocess
import sys
from pathlib import Path

import pytest

from symid import limits
from symid.api.graph import Graph
from tests.formats.oversize import CASES


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_oversize_and_deep_input_is_refused_under_caps():
    command = [sys.executable, "-m", "tests.formats.oversize"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert [line.split("\t")[0] for line in done.stdout.splitlines()] == list(CASES), done.stderr


def test_input_at_the_nesting_limit_is_read():
    nested = "{" * limits.NESTING + "A" + "}" * limits.NESTING
    assert Graph(nested).names == Graph(f"digraph {nested}").names == ("A",)

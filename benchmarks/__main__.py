"""Rerun the benchmarks, and rewrite their sections of docs/benchmarks.md.

python -m benchmarks [--full] [AREA ...]
"""

import ast
import os
import re
import subprocess
import sys

from benchmarks.harness import FULL, ROOT

PAGE = ROOT / "docs" / "benchmarks.md"
AREAS = {
    "identification": "Identification",
    "evaluation": "Evaluation",
    "evidence": "Criteria and evidence",
    "estimation": "Estimation",
    "nested": "Nested Markov models and bounds",
    "linear": "Linear models",
    "reading": "Reading files",
    "rendering": "LaTeX, pictures and reports",
    "features": "Every feature, through each interface",
}


def rerun(area):
    """Return an area's section: its script's docstring, as the method, and the script's output."""
    arguments = ["-m", f"benchmarks.{area}", *["--full"] * FULL]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    tables = subprocess.check_output([sys.executable, *arguments], cwd=ROOT, env=one_thread)
    method = ast.get_docstring(ast.parse((ROOT / "benchmarks" / f"{area}.py").read_text("utf-8")))
    command = f"From `python {' '.join(arguments)}`."
    return f"## {AREAS[area]}\n\n{method}\n\n{command}\n{tables.decode()}\n"


def main():
    chosen = [word for word in sys.argv[1:] if word != "--full"] or list(AREAS)
    if unknown := set(chosen) - set(AREAS):
        sys.exit(f"There is no area {min(unknown)!r}. The areas are {', '.join(AREAS)}.")
    for area in chosen:
        section = rerun(area)
        print(section, flush=True)
        opening, *old = re.split(r"^(?=## )", PAGE.read_text("utf-8").rstrip() + "\n\n", flags=re.M)
        by_title = {text[3:].partition("\n")[0]: text for text in [*old, section]}
        page = opening + "".join(by_title.get(title, "") for title in AREAS.values())
        PAGE.write_text(page.rstrip() + "\n", "utf-8")


if __name__ == "__main__":
    main()

"""Set up an environment in `.venv`, then run the example or the tests. Needs only Python and pip.

python3 bootstrap.py example
python3 bootstrap.py test [pytest's options]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EXAMPLE = ["examples/smoking.dagitty", "p(cancer=1 | do(smoking))", "examples/smoking.csv"]
JOBS = {
    "example": (".", ["symid", "estimate", *EXAMPLE]),
    "test": (".[test]", ["pytest", "--quiet", "--numprocesses", "auto"]),
}


def main():
    if sys.version_info < (3, 11):  # noqa: UP036 - this script may be run by any Python
        return "symid needs Python 3.11 or later."
    if len(sys.argv) < 2 or sys.argv[1] not in JOBS:
        return __doc__
    requirement, command = JOBS[sys.argv[1]]
    if not PYTHON.exists():
        # The caller's pip does the installing, since some systems' Python cannot install another.
        venv.create(ENVIRONMENT, symlinks=os.name != "nt")
    print("Installing into .venv ...", file=sys.stderr)
    pip = [sys.executable, "-m", "pip", "--python", PYTHON, "--disable-pip-version-check"]
    status = subprocess.call([*pip, "install", "--quiet", "--editable", requirement], cwd=ROOT)
    return status or subprocess.call([PYTHON, "-m", *command, *sys.argv[2:]], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())

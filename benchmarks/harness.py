"""What the benchmarks share: timing, tables, and environments for the peers."""

import json
import os
import subprocess
import sys
import time
import venv
from pathlib import Path

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
PEERS = Path(os.environ.get("SYMID_PEERS", ROOT / ".venv-peers"))
FULL = "--full" in sys.argv


def best_time(function, runs=5, budget=2.0, clock=time.process_time):
    """Return the least seconds of up to `runs` calls, stopping once `budget` seconds are spent."""
    times = []
    while len(times) < runs and sum(times) < budget:
        start = clock()
        function()
        times.append(clock() - start)
    return min(times)


# A child's peak memory starts from its parent's, so a small process must stand between.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, status)
"""


def process_cost(command, runs=1, status=0):
    """Return the least wall-clock seconds and the peak megabytes of a whole process."""
    costs = []
    for _ in range(runs):
        arguments = [sys.executable, "-c", _MEASURE, *map(str, command)]
        done = subprocess.run(arguments, capture_output=True, text=True, check=True)
        seconds, kilobytes, returned = done.stdout.split()
        assert int(returned) == status, done.stderr
        costs.append((float(seconds), int(kilobytes) / 1024))
    return min(costs)


def symid_command(*arguments):
    """Return the command line that runs symid in this environment."""
    return [Path(sys.executable).with_name("symid"), *arguments]


def peer_python(name, *requirements):
    """Return the interpreter of a peer's own environment, which is made on first use."""
    folder = PEERS / name
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():
        venv.create(folder, with_pip=True, clear=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *requirements], check=True)
        (folder / "ready").touch()
    return python


def run_peer(python, script, job):
    """Run `benchmarks/peers/<script>.py` with `job` as JSON input; return its last line's JSON."""
    done = subprocess.run(
        [python, "-m", f"benchmarks.peers.{script}"],
        input=json.dumps(job),
        stdout=subprocess.PIPE,
        text=True,
        cwd=ROOT,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])


def read_cases(path):
    """Return the cases of a `.jsonl` file under the shared folder's `cases/`."""
    return [json.loads(line) for line in (SHARED / "cases" / path).read_text().splitlines()]


def duration(seconds):
    """Return a time with three significant digits and its unit."""
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_table(title, header, rows):
    """Print a Markdown table under a heading, each row as soon as it is ready."""
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header)):
        print("| " + " | ".join(row) + " |")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)

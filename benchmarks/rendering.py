"""LaTeX, pictures and reports: their cost in Python and as whole processes."""

import itertools
import random
import sys

import symid
from benchmarks.harness import best_time, duration, print_table, process_cost, symid_command

FRONT_DOOR = "X -> M -> Y; X <-> Y", "p(Y | do(X))"


def sequential(steps):
    """Return the query and graph of a g-formula with a term for each step."""
    edges = "; ".join(f"L{i} -> {{A{i} L{i + 1}}}; A{i} -> L{i + 1}" for i in range(steps))
    return f"p(L{steps} | do({', '.join(f'A{i}' for i in range(steps))}))", edges


def formula_row(steps):
    problem = sequential(steps)
    formula = symid.identify(*problem)
    jobs = (
        formula.sympy,
        formula.latex,
        lambda: symid.report(*problem).html(),
        lambda: symid.report(*problem).latex(),
    )
    return steps + 1, *(duration(best_time(job)) for job in jobs)


def picture_row(vertices, edges):
    pairs = list(itertools.combinations([f"V{i}" for i in range(vertices)], 2))
    graph = symid.Graph.from_edges(random.Random(0).sample(pairs, edges))
    picture = symid.draw(graph)
    jobs = lambda: symid.draw(graph), picture.svg, picture.tikz, picture.pdf
    return vertices, edges, *(duration(best_time(job)) for job in jobs)


def process_rows():
    commands = {
        "import sympy (the floor for LaTeX)": [sys.executable, "-c", "import sympy"],
        "symid identify --format latex": symid_command("identify", *FRONT_DOOR, "--format=latex"),
        "symid draw": symid_command("draw", FRONT_DOOR[0]),
        "symid report": symid_command("report", *FRONT_DOOR),
    }
    for name, command in commands.items():
        seconds, megabytes = process_cost(command, runs=3)
        yield f"`{name}`", duration(seconds), f"{megabytes:.0f} MB"


if __name__ == "__main__":
    print_table(
        "Formulas and reports",
        ["Terms", "sympy", "LaTeX", "HTML report", "LaTeX report"],
        map(formula_row, (3, 39, 199)),
    )
    print_table(
        "Pictures of random graphs",
        ["Vertices", "Edges", "Layout", "SVG", "TikZ", "PDF"],
        itertools.starmap(picture_row, [(5, 6), (50, 100), (50, 1200), (500, 1500)]),
    )
    print_table("The front door, as a whole process", ["Command", "Time", "Memory"], process_rows())

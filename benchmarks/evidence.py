"""The criteria, counterexamples, remedies and `verify`, as sparse graphs grow."""

import random
from itertools import islice

import symid
from benchmarks.harness import FULL, best_time, duration, print_table, process_cost, symid_command

SIZES = (10, 100, 1_000, 10_000) if FULL else (10, 100, 1_000)
EFFECT = "p(Y | do(X))"


def study(size, extra=""):
    """Return a sparse graph in which covariates with hidden causes confound X -> M -> Y."""
    rng, names = random.Random(size), [f"V{i}" for i in range(size - 3)]

    def edges(arrow, count):
        ends = (rng.randrange(1, len(names)) for _ in range(count))
        return [f"V{rng.randrange(max(0, b - 20), b)} {arrow} V{b}" for b in ends]

    causes = [f"{v} -> {child}" for child in "XY" for v in rng.sample(names[-20:], 4)]
    statements = [*names, *edges("->", 3 * size), *edges("<->", size // 5), *causes]
    return symid.Graph("; ".join([*statements, "X -> M -> Y", extra]))


def refusal(graph):
    try:
        symid.identify(EFFECT, graph)
    except symid.NotIdentified as error:
        return error
    raise AssertionError("the effect is identified")


def jobs(size):
    graph, confounded = study(size), study(size, "X <-> M")
    formula, error = str(symid.identify(EFFECT, graph)), refusal(confounded)
    assert symid.verify(formula, EFFECT, graph) and not symid.verify(formula, EFFECT, confounded)
    return {
        "First adjustment set": lambda: next(symid.adjustment_sets(EFFECT, graph)),
        "Up to 100 adjustment sets": lambda: [*islice(symid.adjustment_sets(EFFECT, graph), 100)],
        "Optimal set": lambda: symid.optimal_adjustment_set(EFFECT, graph),
        "Must and must not": lambda: symid.adjustment_roles(EFFECT, graph),
        "Front-door sets": lambda: list(symid.front_door_sets(EFFECT, graph)),
        "Up to 10 instruments": lambda: list(islice(symid.instruments(EFFECT, graph), 10)),
        "Counterexample": error.counterexample,
        "Remedies": error.remedies,
        "Verify a right formula": lambda: symid.verify(formula, EFFECT, graph),
        "Refute a wrong one": lambda: symid.verify(formula, EFFECT, confounded),
    }


def wide_formula(size):
    """Return the check of an adjustment formula that mentions every vertex."""
    graph = study(size)
    names = ", ".join(name for name in graph.vertices if name[0] == "V")
    text = f"sum_{{{names}}} p({names}) p(Y | X, {names})"
    assert symid.verify(text, EFFECT, graph)
    return lambda: symid.verify(text, EFFECT, graph)


def main():
    columns = [jobs(size) for size in SIZES]
    rows = ([job, *(duration(best_time(c[job], 3, 1)) for c in columns)] for job in columns[0])
    print_table("Evidence, by vertices (CPU time)", ["Job", *(f"{n:,}" for n in SIZES)], rows)
    rows = ([f"{size:,}", duration(best_time(wide_formula(size), 2, 1))] for size in SIZES[:3])
    print_table("Verifying a formula that mentions every vertex", ["Vertices", "CPU time"], rows)
    commands = [
        (["adjust", "Z -> {X Y}; X -> Y", EFFECT], 0),
        (["why-not", "X -> Y; X <-> Y", EFFECT], 1),
        (["verify", "Z -> {X Y}; X -> Y", EFFECT, "sum_z p(z) p(y | x, z)"], 0),
    ]
    rows = (
        [f"`symid {words[0]}`", duration(process_cost(symid_command(*words), 3, status)[0])]
        for words, status in commands
    )
    print_table("A whole process on a small graph", ["Command", "Wall-clock time"], rows)


if __name__ == "__main__":
    main()

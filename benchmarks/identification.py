"""Formulas' length and the time to find them, against pyagrum and antecedent in the same run.

Times are CPU times from a built graph to the printed formula, with the query parsed on each call.
"""

import itertools
import random
import subprocess
import sys
from contextlib import suppress
from functools import partial
from statistics import median

import symid
from benchmarks import graphs
from benchmarks.harness import (
    SHARED,
    best_time,
    duration,
    peer_python,
    print_table,
    process_cost,
    read_cases,
    run_peer,
    symid_command,
)
from symid.parsing.queries import parse_query

SPEED_TARGETS = {5: "", 10: "", 20: "3", 50: "15", 100: "30", 300: "100", 1000: "100"}


def printed(query, graph, **options):
    with suppress(symid.NotIdentified, symid.Undecided):
        return str(symid.identify(query, graph, **options))


def seconds(query, graph, runs=200, **options):
    return best_time(partial(printed, query, graph, **options), runs, 0.5)


def identified(family, size, count):
    """Return the first graphs of a family, from seed 1000, in which the treatment has an effect."""
    cases = (family(size, seed) for seed in itertools.count(1000))
    fit = (
        c
        for c in cases
        if c[2] in symid.descendants(c[0], c[1])
        and symid.is_identified(graphs.effect(*c[1:]), c[0])
    )
    return list(itertools.islice(fit, count))


def lengths():
    for name, target in (("random", 0.38), ("literature", 0.98)):
        script, cases = (
            SHARED / "checks/identification.py",
            SHARED / f"cases/identification/{name}.jsonl",
        )
        output = subprocess.check_output([sys.executable, "-B", script, cases], text=True)
        yield f"{name}.jsonl", f"at most {target}, longer in 0", output.splitlines()[-1]


def against_peers():
    python = peer_python("identification", "pyagrum==3.3.1", "antecedent==2.4.1")
    stored = {
        c["vertices"]: c
        for c in read_cases("identification/speed.jsonl")
        if c["name"].startswith("sparse")
    }
    for size, target in SPEED_TARGETS.items():
        query = parse_query(stored[size]["query"])
        cases = [
            (symid.Graph(stored[size]["graph"]), [query.treatments[0].name], query.outcomes[0].name)
        ]
        cases += identified(graphs.sparse, size, 9 if size <= 100 else 3)
        job = [
            {
                "names": g.names,
                "directed": g.directed,
                "bidirected": g.bidirected,
                "treatments": x,
                "outcome": y,
            }
            for g, x, y in cases
        ]
        theirs = run_peer(python, "identification", job)
        ours = [seconds(graphs.effect(x, y), g) for g, x, y in cases]
        verdicts = [
            best_time(partial(symid.is_identified, graphs.effect(x, y), g), 200)
            for g, x, y in cases
        ]
        formula = [peer[0] / own for peer, own in zip(theirs, ours, strict=True)]
        verdict = [peer[1] / own for peer, own in zip(theirs, verdicts, strict=True)]
        yield (
            size,
            duration(ours[0]),
            target or "under 1 ms",
            f"{formula[0]:.3g}",
            f"{median(formula[1:]):.3g} ({min(formula[1:]):.3g})",
            duration(verdicts[0]),
            f"{verdict[0]:.3g}",
            f"{median(verdict[1:]):.3g} ({min(verdict[1:]):.3g})",
        )


def families():
    small = [
        c for name in ("random", "literature") for c in read_cases(f"identification/{name}.jsonl")
    ]
    built = [(c["query"], symid.Graph(c["graph"])) for c in small if c["kind"] in ("id", "idc")]
    slowest = max(seconds(query, graph) for query, graph in built if len(graph.names) <= 10)
    yield "slowest stored case of up to 10 vertices", "under 1 ms", duration(slowest), ""
    cases = read_cases("identification/speed.jsonl")
    times = {c["name"]: seconds(c["query"], symid.Graph(c["graph"]), 3) for c in cases}
    for case in cases:
        name = case["name"].removesuffix("-0")
        if name in (
            "sequential-100",
            "sequential-300",
            "frontdoors-300",
            "napkins-10",
            "napkins-50",
        ):
            terms = printed(case["query"], case["graph"]).count("(")
            target = "under 1 s, 500 terms" * (name == "napkins-50")
            yield name, target, duration(times[case["name"]]), terms


def growth():
    sizes = (100, 300, 1000, 3000, 10_000)
    for family, largest in (
        (graphs.sparse, 10_000),
        (graphs.giant_district, 3000),
        (graphs.dense, 1000),
    ):
        cells = []
        for size in sizes:
            cases = identified(family, size, 3) if size <= largest else []
            # A new graph each time, so that numbering its vertices is timed too.
            times = [seconds(graphs.effect(x, y), g.replace(), 1) for g, x, y in cases]
            cells.append(f"{duration(median(times))} ({duration(max(times))})" if times else "")
        yield family.__name__.replace("_", " "), *cells


def kinds_of(graph, x, y, rng):
    """Yield a query of each kind about the effect of x on y: its name, text, graph and options."""
    everyone, ordinary = graph.vertices, graphs.effect([x], y)
    between = [v for v in symid.children(graph, x) if v in symid.ancestors(graph, y) and v != y]
    z = rng.choice(symid.parents(graph, x) or [v for v in everyone if v not in (x, y)])

    def study(*do):
        rest = ", ".join(v for v in everyone if v not in do)
        return f"p({rest} | do({do[0]}))" if do else f"p({rest})"

    yield "experiments", ordinary, graph, {"given": [study(), study(z)]}
    yield "transport", f"p*{ordinary[1:]}", graph, {"differs": [rng.choice(between or [z])]}
    selected = graph.replace(directed=[*graph.directed, (x, "S")], selected=["S"])
    yield "selection", ordinary, selected, {}
    census = [study().replace(")", " | S=1)"), f"p({z})"]
    selected = graph.replace(directed=[*graph.directed, (z, "S")], selected=["S"])
    yield "selection, with a census", ordinary, selected, {"given": census}
    yield "effect on the treated", f"E[{y}[{x}=0] | {x}=1]", graph, {}
    yield "mediation", f"E[{y}[{x}=1, {(between or [z])[0]}[{x}=0]]]", graph, {}


def other_kinds():
    ratios = {}
    for size in (10, 30, 100, 300):
        for seed, (graph, (x,), y) in enumerate(identified(graphs.sparse, size, 15)):
            plain = seconds(graphs.effect([x], y), graph, 5)
            for kind, query, other, options in kinds_of(graph, x, y, random.Random(seed)):
                ratio = seconds(query, other, 5, **options) / plain
                ratios.setdefault(kind, {}).setdefault(size, []).append(ratio)
    for kind, by_size in ratios.items():
        yield kind, *(f"{median(found):.2f} ({max(found):.2f})" for found in by_size.values())


def processes():
    floor = [sys.executable, "-c", "import lark"]
    ours = symid_command("identify", "X -> M -> Y; X <-> Y", "p(Y | do(X))")
    pairs = [(process_cost(floor)[0], process_cost(ours)[0]) for _ in range(15)]
    base, own = map(min, zip(*pairs, strict=True))
    yield (
        "`symid identify`, front door",
        "at most 2.5 times `import lark`",
        f"{duration(own)}, {own / base:.2f} times",
    )
    script = (
        "import symid; from benchmarks import graphs; g, x, y = graphs.sparse(10_000, 1000); "
        "symid.identify(graphs.effect(x, y), g)"
    )
    _, megabytes = process_cost([sys.executable, "-c", script])
    yield "10,000 sparse vertices, peak memory", "under 1 GB", f"{megabytes:.0f} MB"


if __name__ == "__main__":
    print_table("Length, against the best peer's", ["Cases", "Target", "Measured"], lengths())
    header = [
        "Vertices",
        "Formula",
        "Target: times pyagrum",
        "Stored graph",
        "Fresh: median (worst)",
    ]
    header += ["Verdict", "Times antecedent (target 2)", "Fresh: median (worst)"]
    print_table("Speed on sparse graphs", header, against_peers())
    print_table("Hard families", ["Case", "Target", "Time", "Terms"], families())
    header = ["Vertices", "100", "300", "1,000", "3,000", "10,000 (target 0.2 s)"]
    print_table("Growth with size, first call: median (worst)", header, growth())
    header = ["Vertices", "10", "30", "100", "300"]
    print_table(
        "Other kinds, as times an ordinary query (target 5): median (worst)", header, other_kinds()
    )
    print_table("Whole processes", ["Job", "Target", "Measured"], processes())

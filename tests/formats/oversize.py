"""Input past each limit. `python -m tests.formats.oversize` tries all of it, with capped memory."""

import io
import time

from symid import limits
from symid.api.graph import Graph, read_graph
from symid.errors import LimitError
from symid.parsing.queries import parse_query

DEEP = 100_000
FULL = limits.GRAPH_BYTES - 100


def names(count, separator=" "):
    return separator.join(f"v{i}" for i in range(count))


CASES = {
    "a file of 21 MB": lambda: (read_graph, io.BytesIO(b"A -> B\n" * 3_000_000)),
    "300,000 vertices": lambda: (Graph, names(300_000, ";")),
    "300,000 vertices in DOT": lambda: (Graph, f"digraph {{ {names(300_000)} }}"),
    "300,000 vertices in GML": lambda: (Graph, f"graph [ {'node [ id 1 ]' * 300_000} ]"),
    "300,000 vertices in Tetrad": lambda: (Graph, f"Graph Nodes:\n{names(300_000, ';')}"),
    "1,100,000 edges": lambda: (Graph, "A -> B\n" * 1_100_000),
    "4,000,000 edges from two groups": lambda: (Graph, f"{{{names(2000)}}} -> {{{names(2000)}}}"),
    "20 MB of semicolons": lambda: (Graph, ";" * FULL),
    "deep groups": lambda: (Graph, "{" * DEEP + "A" + "}" * DEEP),
    "deep subgraphs": lambda: (Graph, "digraph " + "{" * DEEP + "}" * DEEP),
    "depth behind a comment": lambda: (Graph, 'digraph { /* " */' + "{" * 5000 + "}" * 5001),
    "deep GML lists": lambda: (Graph, "graph [ " + "a [ " * DEEP + "]" * (DEEP + 1)),
    "a deep counterfactual": lambda: (parse_query, "p(" + "Y[" * DEEP + "X" + "]" * DEEP + ")"),
    "a query of 2 MB": lambda: (parse_query, "p(" + "Y," * 1_000_000 + "X)"),
}  # fmt: skip


def seconds_to_refuse(name):
    read, source = CASES[name]()
    start = time.process_time()
    try:
        read(source)
    except LimitError:
        return time.process_time() - start
    raise AssertionError(f"Not refused: {name}")


if __name__ == "__main__":
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    for case in CASES:
        print(f"{case}\t{seconds_to_refuse(case)}", flush=True)

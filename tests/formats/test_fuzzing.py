"""Whatever the text, a parser gives a result or a `SymidError`."""

import random
import re

import pytest

from symid.errors import SymidError
from symid.identification.problem import read_query
from symid.parsing.detection import parse_any_graph
from symid.rendering.graph_text import graph_text
from tests.formats.samples import SAMPLES

ROUNDS = 1500
QUERIES = [
    "P(Y=1 | do(A=0), do(B), Z)",
    'E[Y | do("my X"=1)] - E*[Y | do(X=-0.5)]',
    "p(Y[X=0, M[X=1]]=1 | X=1) / Pr(Y)",
    "NDE(X=high vs low -> Y | M)",
    "PSE(X -> M -> Y, X -> Y)",
]
PIECES = [
    *"{}[]()<>\"'\\;,=|:#%&@+-*/ \n\r\t\0\ufeff\ud800é٣²\u2028",
    *("->", "<->", "--", "o->", '""', "%FF", "&#99999999;", "&#xD800;", "\\ud800", "/*", "1e999"),
    *("nan", "pos", "latent", "fixed", "dir", "node", "edge", "graph", "subgraph", "do("),
    "9" * 5000,
]  # fmt: skip


def mutations(text, seed, rounds):
    generator = random.Random(seed)
    original = re.findall(r"\w+|.", text, re.DOTALL)
    for _ in range(rounds):
        words = original.copy()
        for _ in range(generator.randint(1, 4)):
            start = generator.randrange(len(words) + 1)
            end = start + generator.choice([0, 0, 1, 1, 2, 8])
            words[start:end] = generator.choices(
                generator.choice([PIECES, original]), k=generator.choice([0, 1, 1, 2])
            )
        yield "".join(words)


def results(parse, texts):
    found = []
    for text in texts:
        try:
            found.append(parse(text))
        except SymidError as error:
            assert str(error)
        except Exception as error:
            error.add_note(f"The text was {text!r}.")
            raise
    return found


@pytest.mark.filterwarnings("ignore::symid.errors.SymidWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_graph_formats(name):
    graphs = results(parse_any_graph, mutations(SAMPLES[name], 0, ROUNDS))
    graphs += results(lambda text: parse_any_graph(text, name), mutations(SAMPLES[name], 1, ROUNDS))
    assert 0 < len(graphs) < 2 * ROUNDS
    for graph in graphs[::5]:
        assert parse_any_graph(graph_text(graph)) == graph


@pytest.mark.parametrize("query", QUERIES)
def test_queries(query):
    graph = parse_any_graph('{A B Z X "my X"} -> M -> Y; X -> Y')
    found = results(lambda text: read_query(text, graph), mutations(query, 0, ROUNDS))
    assert 0 < len(found) < ROUNDS

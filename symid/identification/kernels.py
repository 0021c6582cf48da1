"""The kernel of a set of districts, by fixing all else in blocks; and names for inner kernels."""

from collections import Counter

from symid.graph.bitsets import Bits, closure, components
from symid.identification.algebra import Algebra
from symid.identification.factors import (
    Conditional,
    Distribution,
    Factor,
    Margin,
    conditionals,
    cost,
)

# The first line of a formula under None, then each named kernel's definition, outermost first.
Lines = dict[Margin | None, list[Factor]]
# Brackets deeper than this become a named kernel, which keeps all recursion shallow.
_HIGHEST = 12


def kernel(algebra: Algebra, source: Distribution, target: Bits) -> list[Factor]:
    """Return the factors of `target`'s kernel. Each of its districts must be reachable.

    All of `target` is approached at once, and split into districts only when stuck.
    """
    graph, held = source.graph, source.held
    everything = graph.vertices & ~source.do
    joint = algebra.term(source, everything & ~held, everything & held & ~source.selected)
    pending: list[tuple[list[Factor], Bits, Bits]] = [([joint], everything, target)]
    found: list[Factor] = []
    while pending:
        factors, random, wanted = pending.pop()
        if random == wanted:
            found += factors
            continue
        ancestral = closure(graph.parents, wanted | held & random, random)
        parts = list(components(graph.siblings, ancestral, wanted))
        if parts == [random]:
            pieces = list(components(graph.siblings, wanted))
            assert len(pieces) > 1, "the target is not reachable"
            pending += [(factors, random, piece) for piece in reversed(pieces)]
            continue
        factors = [shallow(f) for f in algebra.sum_out(factors, random ^ ancestral)]
        pending += [(algebra.restrict(factors, p), p, wanted & p) for p in parts][::-1]
    return found


def shallow(factor: Factor) -> Factor:
    """Return the factor, as a term of its own kernel if its brackets nest too deeply."""
    if isinstance(factor, Margin) and factor.height > _HIGHEST:
        return Conditional(factor, factor.head, factor.tail)
    return factor


def name_kernels(algebra: Algebra, factors: list[Factor]) -> Lines:
    """Name each inner kernel, outermost first, unless writing out its uses is no longer."""
    lines: Lines = {None: algebra.tidy(factors, {})}
    # For each line, its terms of kernels that are neither named nor written out yet.
    pending: dict[Margin | None, list[Conditional]] = {}
    if any(factor.depth for factor in lines[None]):
        pending[None] = _kernel_terms(lines[None])
    while pending:
        inner = max((t for terms in pending.values() for t in terms), key=lambda t: t.depth).source
        assert isinstance(inner, Margin)
        users = [name for name, terms in pending.items() if any(t.source is inner for t in terms)]
        counts = Counter(t for name in users for t in pending[name] if t.source is inner)

        start = len(algebra.steps)
        written = {term: algebra.tidy(algebra.write_out(term), {}) for term in counts}
        middle = len(algebra.steps)
        definition = algebra.tidy([inner] if inner.bound else inner.body, {})
        as_written = sum(count * cost(written[term]) for term, count in counts.items())
        as_named = cost([*counts.elements(), *definition]) + (inner.head | inner.tail).bit_count()
        height = max(factor.height for name in users for factor in lines[name])
        if as_written <= as_named and height <= _HIGHEST:
            del algebra.steps[middle:]
            lines |= {name: algebra.tidy(lines[name], written) for name in users}
        else:
            del algebra.steps[start:middle]
            lines[inner] = definition
            users.append(inner)
        for name in users:
            pending[name] = [t for t in _kernel_terms(lines[name]) if t.source not in lines]
            if not pending[name]:
                del pending[name]
    return lines


def _kernel_terms(factors: list[Factor]) -> list[Conditional]:
    return [term for term in conditionals(factors) if term.depth]


def length(lines: Lines) -> int:
    """Return how many variables the formula's terms hold, with each kernel's left-hand side."""
    return sum(
        cost(line) + (0 if name is None else (name.head | name.tail).bit_count())
        for name, line in lines.items()
    )

"""The terms of linear and logistic models, and their columns."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import prod

import numpy as np

from symid.errors import OptionError
from symid.estimation.sample import Sample, Setting
from symid.estimation.settings import Terms, several, vertices_named
from symid.limits import check_limit
from symid.names import quoted, unquoted
from symid.tables.tally import Array

MOST_COEFFICIENTS = 2_000
MOST_ENTRIES = 400_000_000  # rows times coefficients, in one model
HIGHEST_DEGREE = 9

Term = tuple[str, ...]  # a product of variables, sorted; a square names its variable twice
Column = tuple[tuple[str, int | None], ...]  # a term, with a level for each discrete variable
_FACTOR = re.compile(
    r"""\s*("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^*:^"'\s](?:[^*:^]*[^*:^\s])?)"""
    r"\s*(?:(?:\^|\*\*)\s*([1-9])\s*)?(?:[*:](?!\s*$)|$)"
)


def read_terms(terms: Terms, known: Sequence[str]) -> dict[str | None, list[Term]]:
    """Return the added terms by the variable whose model gets them; under None, for all models.

    >>> read_terms(["age^2", "X * age"], ["X", "age"])
    {None: [('age', 'age'), ('X', 'age')]}
    """

    def listed(texts: str | Iterable[str]) -> list[Term]:
        return [_term(text, known) for text in several(texts)]

    if isinstance(terms, Mapping):
        return {name: listed(terms[name]) for name in vertices_named("terms", terms, known)}
    return {None: listed(terms)}


def _term(text: str, known: Sequence[str]) -> Term:
    if text in known:
        return (text,)
    factors = list(_FACTOR.finditer(text)) if isinstance(text, str) else []
    if not factors or sum(len(factor[0]) for factor in factors) != len(text):
        raise OptionError(f"Cannot read the term {text!r}. Write one like 'age^2' or 'X*age'.")
    names = [name for f in factors for name in [unquoted(f[1])] * int(f[2] or 1)]
    check_limit(len(names), HIGHEST_DEGREE, f"factors in the term {text!r}")
    return tuple(sorted(vertices_named(f"The term {text!r}", names, known)))


def with_lower_orders(predictors: Sequence[str], added: Iterable[Term]) -> tuple[Term, ...]:
    """Return the intercept, the main effects, and each added term with all that divide it."""
    found: list[Term] = [(), *((name,) for name in predictors)]
    for term in added:
        powers = Counter(term)
        for lower in product(*(range(power + 1) for power in powers.values())):
            found.append(tuple(Counter(dict(zip(powers, lower, strict=True))).elements()))
    return tuple(dict.fromkeys(found))


def term_text(term: Term, sample: Sample) -> str:
    """Return a term as models are written, with `factor()` around one of several labels."""
    words = [
        f"factor({quoted(name)})"
        if len(sample.levels.get(name, ())) > 2
        else quoted(name) + f"^{power}" * (power > 1)
        for name, power in Counter(term).items()
    ]
    return "*".join(words)


class Matrices:
    """The design matrices of one sample, a row for each coefficient. Each is built once."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self._built: dict[tuple[Column, ...], Array] = {}
        # Centring and scaling leave the fit as it is, since every term brings its lower orders.
        self._units = {v: (x.mean(), np.ptp(x) / 4 or 1.0) for v, x in sample.numbers.items()}

    def columns(self, terms: Sequence[Term], classes: int = 2) -> tuple[Column, ...]:
        """Return the columns of some terms. The first label of a variable is its baseline."""
        levels = self.sample.levels
        for term in terms:
            if squared := [v for v in term if v in levels and term.count(v) > 1]:
                raise OptionError(
                    f"{squared[0]!r} is discrete, so it has a term for each value, and no powers. "
                    "To model it as a quantity, list it in `numeric`."
                )
        choices: list[list[Sequence[int | None]]] = [
            [range(1, len(levels[v])) if v in levels else [None] for v in term] for term in terms
        ]
        sizes = [prod(map(len, choice)) for choice in choices]
        largest = term_text(terms[sizes.index(max(sizes))], self.sample)
        advice = f"The term {largest} has {max(sizes):,}. Merge rare labels."
        check_limit(sum(sizes) * (classes - 1), MOST_COEFFICIENTS, "coefficients", advice)
        entries = sum(sizes) * len(self.sample.weights)
        check_limit(entries, MOST_ENTRIES, "rows times coefficients", "Use a sample of the rows.")
        return tuple(
            tuple(zip(term, chosen, strict=True))
            for term, choice in zip(terms, choices, strict=True)
            for chosen in product(*choice)
        )

    def matrix(self, columns: tuple[Column, ...]) -> Array:
        """Return the values of some columns in every row."""
        if columns not in self._built:
            sample = self.sample
            matrix = self._built[columns] = np.ones((len(columns), len(sample.weights)))
            for values, column in zip(matrix, columns, strict=True):
                for name, level in column:
                    seen = sample.numbers[name] if level is None else sample.codes[name]
                    values *= self._factor(name, level, seen)
        return self._built[columns]

    def at(self, columns: tuple[Column, ...], setting: Setting) -> tuple[Array, Array]:
        """Return `mixing` and `rest`, whose product is the matrix with some variables set."""
        rests = [tuple(f for f in column if f[0] not in setting) for column in columns]
        place = {rest: i for i, rest in enumerate(dict.fromkeys(rests))}
        mixing = np.zeros((len(columns), len(place)))
        for row, column, rest in zip(mixing, columns, rests, strict=True):
            factors = (self._factor(v, level, setting[v]) for v, level in column if v in setting)
            row[place[rest]] = np.prod(list(factors))
        return mixing, self.matrix(tuple(place))

    def _factor(self, name: str, level: int | None, values: Array) -> Array:
        if level is not None:
            return np.asarray(values == level)
        centre, scale = self._units[name]
        return np.asarray((values - centre) / scale)

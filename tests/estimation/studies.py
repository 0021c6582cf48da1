"""Simulation studies of the default estimate: one for each set of right working models.

A model is made wrong by a bend in the true equation, which main effects cannot follow.
"""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.special import expit

import symid

EFFECT = "E[Y | do(X=1)] - E[Y | do(X=0)]"
REGIME = "E[Y | do(A=1, B=1)] - E[Y | do(A=0, B=0)]"
ON_THE_TREATED = "E[Y[X=1] | X=1] - E[Y[X=0] | X=1]"
NATURAL = "E[Y[X=1, M[X=0]]] - E[Y[X=0]]"
BACK_DOOR = "C -> {X Y}; X -> Y"
FRONT_DOOR = "U [latent]; C -> {U M Y}; U -> {X Y}; X -> M -> Y"
SEQUENCE = "C -> {A L B Y}; A -> {L B Y}; L -> {B Y}; B -> Y"
NAPKIN = "U [latent]; V [latent]; W -> Z -> X -> Y; U -> {W X}; V -> {W Y}"
MEDIATION = "C -> {X M Y}; X -> {M Y}; M -> Y"


class Study(NamedTuple):
    query: str
    graph: str
    model: dict | None = None
    terms: tuple = ()


def bend(values):
    return np.cos(2 * values)


def normal(mean):
    return lambda v, rng, n: mean(v) + rng.normal(size=n)


def binary(logit):
    return lambda v, rng, n: rng.random(n) < expit(logit(v))


NOISE = normal(lambda v: 0)


def back_door(query=EFFECT, classifier=True, regression=True):
    is_modified = query == ON_THE_TREATED
    model = {
        "C": NOISE,
        "X": binary(lambda v: 0.6 * v["C"] + (not classifier) * bend(v["C"])),
        "Y": normal(
            lambda v: v["X"] * (1 + is_modified * v["C"]) + v["C"] + (not regression) * bend(v["C"])
        ),
    }
    return Study(query, BACK_DOOR, model)


def risk_ratio():
    model = back_door().model | {"Y": binary(lambda v: v["X"] + v["C"] - 1)}
    return Study("p(Y=1 | do(X=1)) / p(Y=1 | do(X=0))", BACK_DOOR, model)


def mediated(query, treatment=True, mediator=True, outcome=True):
    """The front door, or a natural effect. A bend in M spoils its regression, and X's on M."""
    cause = "U" if query == EFFECT else "X"
    model = {
        "C": NOISE,
        "X": lambda v, rng, n: v["U"],
        "M": normal(lambda v: 0.7 * v["X"] + 0.5 * v["C"] + (not mediator) * bend(v["C"])),
        "Y": normal(
            lambda v: (
                v["M"] * (1 + (cause == "X") * v[cause])
                + v[cause]
                + v["C"]
                + (not outcome) * (bend(v["M"]) + bend(v["C"]))
            )
        ),
    }
    model[cause] = binary(lambda v: 0.5 * v["C"] + (not treatment) * bend(v["C"]))
    return Study(query, FRONT_DOOR if query == EFFECT else MEDIATION, model)


def sequence(first=True, second=True, between=True, outcome=True):
    model = {
        "C": NOISE,
        "A": binary(lambda v: 0.5 * v["C"] + (not first) * bend(v["C"])),
        "L": normal(lambda v: 0.5 * v["A"] + 0.5 * v["C"] + (not between) * bend(v["C"])),
        "B": binary(lambda v: 0.4 * v["L"] + v["A"] - 0.6 + (not second) * bend(v["L"])),
        "Y": normal(lambda v: v["A"] + v["B"] + v["L"] + v["C"] + (not outcome) * bend(v["L"])),
    }
    return Study(REGIME, SEQUENCE, model)


def napkin(first=True, terms=("W*Z", "X*Z")):
    """X is Z or its opposite, so that its model and Y's are right with `terms`, and only then."""
    model = {
        "U": binary(lambda v: -1),
        "V": NOISE,
        "W": normal(lambda v: v["U"] + v["V"]),
        "Z": binary(lambda v: 0.5 * v["W"] + (not first) * bend(v["W"])),
        "X": lambda v, rng, n: v["Z"] != v["U"],
        "Y": normal(lambda v: v["X"] + v["V"]),
    }
    return Study(EFFECT, NAPKIN, model, terms)


def napkin_with_covariate(ratio=True, denominator=True):
    model = napkin().model | {
        "C": NOISE,
        "U": lambda v, rng, n: rng.logistic(size=n),
        "W": normal(lambda v: 0.5 * v["U"] + v["V"] + 0.5 * v["C"]),
        "Z": binary(lambda v: 0.4 * v["W"] + 0.3 * v["C"]),
        "X": lambda v, rng, n: (
            v["U"] + 0.6 * v["C"] + (not denominator) * (v["Z"] - 0.5 + bend(v["C"])) > 0
        ),
        "Y": normal(lambda v: v["X"] + v["V"] + v["C"] + (not ratio) * bend(v["C"])),
    }
    return Study(EFFECT, f"{NAPKIN}; C -> {{W Z X Y}}", model)


DISCRETE = {
    "back door": Study(EFFECT, BACK_DOOR),
    "front door": Study(EFFECT, "X -> M -> Y; X <-> Y"),
    "napkin": Study(EFFECT, NAPKIN),
    "two treatments": Study(REGIME, "A -> {L B Y}; L -> B -> Y; L <-> Y"),
}
CONTINUOUS = {
    "back door: all": back_door(),
    "back door: Y's regression": back_door(classifier=False),
    "back door: X's classifier": back_door(regression=False),
    "back door, risk ratio: all": risk_ratio(),
    "front door: all": mediated(EFFECT),
    "front door: both regressions": mediated(EFFECT, treatment=False),
    "front door: both classifiers": mediated(EFFECT, outcome=False),
    "front door: Y's regression, X's classifier without M": mediated(EFFECT, mediator=False),
    "napkin: all": napkin(),
    "napkin: Z's classifier": napkin(terms=()),
    "napkin: X's classifier, Y's regression": napkin(first=False),
    "napkin with a covariate: Z's classifier, the ratio": napkin_with_covariate(denominator=False),
    "napkin with a covariate: Z's classifier, the denominator": napkin_with_covariate(ratio=False),
    "two treatments: all": sequence(),
    "two treatments: both regressions": sequence(first=False, second=False),
    "two treatments: both classifiers": sequence(between=False, outcome=False),
    "two treatments: Y's regression, A's classifier": sequence(second=False, between=False),
    "on the treated: Y's regression": back_door(ON_THE_TREATED, classifier=False),
    "on the treated: X's classifier": back_door(ON_THE_TREATED, regression=False),
    "natural effect: both regressions": mediated(NATURAL, treatment=False),
    "natural effect: both classifiers": mediated(NATURAL, outcome=False),
    "natural effect: Y's regression, X's classifier without M": mediated(NATURAL, mediator=False),
}
# With no set right, the bends must show: else the studies above would prove nothing.
ALL_WRONG = {
    "back door: none": back_door(classifier=False, regression=False),
    "front door: none": mediated(EFFECT, treatment=False, mediator=False, outcome=False),
    "two treatments: none": sequence(False, False, False, False),
}


def run_study(study, repeats, rows, draws=1_000_000, **options):
    """Return the share of intervals that cover, the bias in standard deviations, and SE over SD."""
    results = []
    for seed in range(repeats):
        data = symid.simulate(study.graph, rows, seed=seed, model=study.model, model_seed=0)
        with warnings.catch_warnings(action="ignore", category=symid.SymidWarning):
            result = symid.estimate(study.query, study.graph, data, terms=study.terms, **options)
        results.append((result.value, result.se, result.lower, result.upper))
    truth = data.truth(study.query, draws=draws).value
    value, se, lower, upper = np.transpose(results)
    spread = value.std(ddof=1)
    covered = np.mean((lower <= truth) & (truth <= upper))
    return covered, (value.mean() - truth) / spread, se.mean() / spread

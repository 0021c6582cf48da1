"""What to do when no distribution of types gives the observed proportions."""

from typing import NamedTuple

from scipy.special import chdtrc

from symid.bounding.model import Model, Sample
from symid.bounding.program import Polytope, likeliest
from symid.bounding.results import Contradicted
from symid.errors import DataError
from symid.graph.bitsets import members
from symid.names import listed
from symid.numeric.inequalities import InequalityTest, instrumental_test
from symid.tables.tally import Array

LEVEL = 0.05
_LEAST = 1e-16  # of the p-values that are shown


class Feasibility(NamedTuple):
    """The `shares` to use, the instrumental `inequality`'s test, and why they were moved."""

    shares: Array
    inequality: InequalityTest | None
    note: str | None = None


def feasible_shares(model: Model, observed: Sample | None, trials: list[Sample]) -> Feasibility:
    """Return the observed shares or, if chance explains that they are impossible, the likeliest.

    Raise `Contradicted` if the instrumental inequality's test rejects, or the deviance's does.
    """
    inequality = _instrumental(model, observed) if observed else None
    matrix, _ = model.program()
    if not Polytope(matrix, model.shares).is_empty():
        return Feasibility(model.shares, inequality)

    is_violated = inequality is not None and not inequality.holds
    assumed = "the graph" + " and the monotonicity" * bool(model.layout.signs)
    if any(sample.counts.weight_type is None for sample in filter(None, [observed, *trials])):
        raise DataError(
            f"The observed proportions are impossible under {assumed}. To test whether chance is "
            "to blame, say what the fractional weights are: weight_type 'frequency' or 'sampling'."
        )
    if inequality and is_violated:
        instruments = listed(model.shape.named(model.layout.inputs))
        finding = (
            f"The instrumental inequality for {instruments} fails: its left side is "
            f"{inequality.value:.4g}, above 1 (p at most {max(inequality.p_value, _LEAST):.2g})."
        )
        if inequality.p_value < LEVEL:
            raise Contradicted(
                f"The data contradict the graph. {finding}\n"
                "An instrument may affect the outcome directly, or share a cause with it."
            )
    shares, deviance = likeliest(matrix, model.shares, model.rows)
    # The null distribution is a mixture of chi-squares, none with more degrees of freedom.
    p_value = float(chdtrc(max(model.df, 1), deviance))
    if p_value < LEVEL or not is_violated:
        finding = (
            "The instrumental inequality holds, but no" if inequality and not is_violated else "No"
        ) + (
            f" distribution of response types gives the {'tables together' if trials else 'table'} "
            f"(deviance {deviance:.4g}, p at most {max(p_value, _LEAST):.2g})."
        )
    if p_value < LEVEL:
        advice = " The tables may come from different populations." * bool(trials)
        raise Contradicted(f"The data contradict {assumed}. {finding}{advice}")
    return Feasibility(
        shares,
        inequality,
        f"{finding} Sampling noise can explain that, so the bounds are those of the likeliest "
        f"distribution under {assumed}. They may be much narrower than the uncertainty.",
    )


def _instrumental(model: Model, observed: Sample) -> InequalityTest | None:
    """Return the test, if some measured responders ignore the inputs that the others respond to."""
    layout, shape = model.layout, model.shape
    treated = sum(1 << v for v, own in layout.arguments.items() if own & layout.inputs)
    if treated in (0, layout.responders) or model.seen != members(layout.responders):
        return None
    roles = layout.inputs, treated, layout.responders ^ treated, layout.covariates
    return instrumental_test(observed.counts, *map(shape.named, roles))

"""What all the jobs on data have in common."""

import numpy as np
import pytest

import symid

EFFECT, BOW = "ATE(X -> Y)", "X -> Y; X <-> Y"
JOBS = {
    "evaluate": lambda *a, **k: symid.identify(EFFECT, "X -> Y").evaluate(*a, **k),
    "estimate": lambda *a, **k: symid.estimate(EFFECT, "X -> Y", *a, **k),
    "regression": lambda *a, **k: symid.estimate(EFFECT, "X -> Y", *a, method="regression", **k),
    "bounds": lambda *a, **k: symid.bounds(EFFECT, BOW, *a, **k),
    "fit": lambda *a, **k: symid.nested.fit(BOW, *a, **k),
    "search": lambda *a, **k: symid.nested.search(*a, **k),
    "discover": lambda *a, **k: symid.linear.discover(*a, **k),
    "linear weights": lambda *a, **k: symid.linear.identify("X -> Y").estimate(*a, **k),
}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("weights", [np.ones(50), [1] * 50], ids=["array", "list"])
def test_weights_given_as_values_are_refused(job, weights):
    with pytest.raises(symid.OptionError, match="name of a column"):
        JOBS[job](symid.simulate("X -> Y", 50), weights=weights)

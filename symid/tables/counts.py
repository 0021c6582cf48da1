"""Any data to the counts of its cells."""

from collections.abc import Collection, Sequence

from symid.tables.frames import Data, read_columns
from symid.tables.tally import Counts, tally


def count(
    data: Data,
    variables: Sequence[str],
    outcomes: Sequence[str] = (),
    weights: str | None = None,
    weight_type: str | None = None,
    categorical: Collection[str] = (),
) -> Counts:
    """Return the counts of `variables`, with the sums of the numeric `outcomes` in each cell.

    >>> counts = count({"X": ["b", "a", "b", None]}, ["X"])
    >>> counts.levels, counts.weights.tolist(), counts.left_out
    ({'X': ['a', 'b']}, [1.0, 2.0], 1.0)
    """
    wanted = list(dict.fromkeys([*variables, *outcomes, *([weights] if weights else [])]))
    columns = read_columns(data, wanted)
    return tally(columns, variables, outcomes, weights, weight_type, categorical)

"""The sizes past which symid refuses at once. docs/limits.md explains them."""

from symid.errors import LimitError

GRAPH_BYTES = 20_000_000
QUERY_CHARACTERS = 1_000_000
NESTING = 50
VERTICES = 250_000
EDGES = 1_000_000
# The walks keep a bit set for each vertex, so their memory grows with the square of this.
WALKED_VERTICES = 50_000
REACHABLE_SETS = 100_000


def check_limit(size: float, limit: int, what: str, advice: str = "") -> None:
    """Raise `LimitError` if `size` is past `limit`. `what` is a plural, such as 'edges'."""
    if size > limit:
        raise LimitError(f"Too many {what}: the limit is {limit:,}. {advice}".rstrip())

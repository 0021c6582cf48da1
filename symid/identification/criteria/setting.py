"""A query, as the criteria see it."""

from typing import NamedTuple

from symid.errors import QueryError
from symid.expression.notation import query_text
from symid.expression.query import Query, quantities
from symid.graph.admg import Admg, descendants
from symid.graph.bitsets import Bits
from symid.graph.mixed import MixedGraph
from symid.identification.roles import roles_of
from symid.names import listed


class Setting(NamedTuple):
    """The effect of `treatments` on `outcomes`, given `conditions`, from `selected` rows."""

    graph: Admg
    treatments: Bits
    outcomes: Bits
    conditions: Bits
    selected: Bits

    @property
    def others(self) -> Bits:
        """The vertices without a role."""
        roles = self.treatments | self.outcomes | self.conditions | self.selected
        return self.graph.vertices & ~roles


def setting_of(query: Query, graph: MixedGraph) -> Setting:
    """Return the setting of a checked query, or raise `QueryError` if no criterion applies."""
    shape, asked = graph.admg, quantities(query)
    outcomes, treatments, conditions = roles = roles_of(asked[0], shape)
    if (
        not treatments
        or roles != roles_of(asked[-1], shape)
        or any(quantity.is_counterfactual for quantity in asked)
    ):
        raise QueryError(
            f"The criteria are for one total effect, such as p(Y | do(X)), and not for "
            f"{query_text(query)}.\nUse symid.identify, which answers every query."
        )
    if affected := conditions & descendants(shape, treatments):
        raise QueryError(
            f"The criteria need conditions that no treatment affects, unlike "
            f"{listed(shape.named(affected))}.\nUse symid.identify, which answers every query."
        )
    return Setting(shape, treatments, outcomes, conditions, shape.bits(graph.selected))

from . import linear as linear, nested as nested
from .api.criteria import (
    adjustment_roles as adjustment_roles,
    adjustment_sets as adjustment_sets,
    check_adjustment as check_adjustment,
    front_door_sets as front_door_sets,
    instruments as instruments,
    optimal_adjustment_set as optimal_adjustment_set,
)
from .api.drawing import draw as draw
from .api.failure import NotIdentified as NotIdentified
from .api.fixing import Fixing as Fixing, fixing as fixing
from .api.formula import Formula as Formula
from .api.graph import Graph as Graph, read_graph as read_graph, write_graph as write_graph
from .api.identification import (
    alternatives as alternatives,
    identify as identify,
    is_identified as is_identified,
)
from .api.structure import (
    ancestors as ancestors,
    children as children,
    descendants as descendants,
    districts as districts,
    fix as fix,
    fixable as fixable,
    is_m_separated as is_m_separated,
    is_reachable as is_reachable,
    latent_projection as latent_projection,
    markov_blanket as markov_blanket,
    parents as parents,
    reachable_sets as reachable_sets,
)
from .api.verification import verify as verify
from .bounding import bounds as bounds
from .errors import (
    DataError as DataError,
    GraphError as GraphError,
    LimitError as LimitError,
    MissingExtra as MissingExtra,
    OptionError as OptionError,
    ParseError as ParseError,
    QueryError as QueryError,
    SymidError as SymidError,
    SymidWarning as SymidWarning,
    Undecided as Undecided,
)
from .estimation import estimate as estimate, simulate as simulate
from .reporting import report as report
from .tables.options import TableFile as TableFile

__version__: str

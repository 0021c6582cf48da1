"""From a causal graph and a query to the shortest identifying formula, and on to numbers."""

__version__ = "0.1.0"
from symid.api.graph import Graph, read_graph
from symid.errors import *

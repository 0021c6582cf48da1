"""Bounds on queries that are not identified, by linear programming over response types."""

from symid.bounding.results import Bounds, Contradicted
from symid.bounding.solving import bounds

__all__ = ["Bounds", "Contradicted", "bounds"]

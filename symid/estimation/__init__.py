"""From a query and data to numbers with intervals; and data with a known truth to try them on."""

from symid.estimation.front import estimate
from symid.estimation.results import Diagnostic, Estimate, WorkingModel

__all__ = ["Diagnostic", "Estimate", "WorkingModel", "estimate"]

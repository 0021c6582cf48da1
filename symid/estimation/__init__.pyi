from .front import estimate as estimate
from .results import (
    Diagnostic as Diagnostic,
    Estimate as Estimate,
    EstimateWarning as EstimateWarning,
    WorkingModel as WorkingModel,
)
from .simulation import Simulation as Simulation, simulate as simulate
from .truth import Truth as Truth

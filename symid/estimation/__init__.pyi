from .front import estimate as estimate
from .results import Diagnostic as Diagnostic
from .results import Estimate as Estimate
from .results import EstimateWarning as EstimateWarning
from .results import WorkingModel as WorkingModel
from .simulation import Simulation as Simulation
from .simulation import simulate as simulate
from .truth import Truth as Truth

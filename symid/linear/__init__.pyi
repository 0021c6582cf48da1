from .cycle_formulas import CycleWeights as CycleWeights, cycle_weights as cycle_weights
from .determinants import Hyperdeterminant as Hyperdeterminant, hyperdeterminant as hyperdeterminant
from .discovery.learning import discover as discover, goodness_of_fit as goodness_of_fit
from .discovery.problem import FitTest as FitTest
from .discovery.result import Discovery as Discovery
from .equivalence import Parametrisation as Parametrisation, equivalent_graphs as equivalent_graphs
from .estimates import Effect as Effect, Estimates as Estimates
from .export import latex as latex, python as python
from .identification import Identification as Identification, identify as identify
from .markov import MarkovClass as MarkovClass, markov_class as markov_class
from .polytrees import (
    Membership as Membership,
    polytree_equations as polytree_equations,
    polytree_membership as polytree_membership,
)
from .symbols import error_cumulant as error_cumulant, moment as moment, weight as weight
from .trek_rule import Trek as Trek, cumulant as cumulant, treks as treks

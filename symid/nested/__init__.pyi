from .checking import (
    Checks as Checks,
    check_constraints as check_constraints,
    check_inequalities as check_inequalities,
)
from .comparison import Comparison as Comparison, compare as compare
from .fitting import Fit as Fit, fit as fit
from .implications import Constraint as Constraint, constraints as constraints
from .inequality import Inequality as Inequality, inequalities as inequalities
from .newton import NotConverged as NotConverged
from .parameterization import Parameterization as Parameterization
from .searching import Search as Search, search as search
from .structure import (
    Factorization as Factorization,
    IntrinsicSet as IntrinsicSet,
    dimension as dimension,
    factorization as factorization,
    intrinsic_sets as intrinsic_sets,
    partition as partition,
    reachable_sets as reachable_sets,
)

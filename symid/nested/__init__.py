"""Nested Markov models: what a graph implies, whether data agree, and which graph fits best.

Each name is imported on first use, so that structure and constraints load no NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symid.api.structure import reachable_sets
    from symid.nested.checking import Checks, check_constraints, check_inequalities
    from symid.nested.comparison import Comparison, compare
    from symid.nested.fitting import Fit, fit
    from symid.nested.implications import Constraint, constraints
    from symid.nested.inequality import Inequality, inequalities
    from symid.nested.newton import NotConverged
    from symid.nested.parameterization import Parameterization
    from symid.nested.searching import Search, search
    from symid.nested.structure import (
        Factorization,
        IntrinsicSet,
        dimension,
        factorization,
        intrinsic_sets,
        partition,
    )

__all__ = [
    "Checks",
    "Comparison",
    "Constraint",
    "Factorization",
    "Fit",
    "Inequality",
    "IntrinsicSet",
    "NotConverged",
    "Parameterization",
    "Search",
    "check_constraints",
    "check_inequalities",
    "compare",
    "constraints",
    "dimension",
    "factorization",
    "fit",
    "inequalities",
    "intrinsic_sets",
    "partition",
    "reachable_sets",
    "search",
]
_HOMES = {
    "api.structure": "reachable_sets",
    "nested.checking": "Checks check_constraints check_inequalities",
    "nested.comparison": "Comparison compare",
    "nested.fitting": "Fit fit",
    "nested.implications": "Constraint constraints",
    "nested.inequality": "Inequality inequalities",
    "nested.newton": "NotConverged",
    "nested.parameterization": "Parameterization",
    "nested.searching": "Search search",
    "nested.structure": "Factorization IntrinsicSet dimension factorization intrinsic_sets "
    "partition",
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            globals()[name] = getattr(import_module(f"symid.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'symid.nested' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

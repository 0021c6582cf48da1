"""Linear models with non-Gaussian errors: cumulants, identified weights, and learned graphs.

Each name is imported on first use, so that discovery loads no sympy and formulas no polars.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_HOMES = {
    "symbols": "error_cumulant moment weight",
    "export": "latex python",
    "trek_rule": "Trek cumulant treks",
    "determinants": "Hyperdeterminant hyperdeterminant",
    "polytrees": "Membership polytree_equations polytree_membership",
    "equivalence": "Parametrisation equivalent_graphs",
    "cycle_formulas": "CycleWeights cycle_weights",
    "markov": "MarkovClass markov_class",
    "identification": "Identification identify",
    "estimates": "Estimates",
    "discovery.learning": "discover goodness_of_fit",
    "discovery.problem": "FitTest",
    "discovery.result": "Discovery",
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_MODULES)

if TYPE_CHECKING:
    from symid.linear.discovery.learning import discover as discover
    from symid.linear.identification import identify as identify
    from symid.linear.trek_rule import cumulant as cumulant


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'symid.linear' has no attribute {name!r}")
    return getattr(import_module(f"symid.linear.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""From a causal graph and a query to the shortest identifying formula, and on to numbers.

Each public name is imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "errors": "DataError GraphError LimitError MissingExtra OptionError ParseError QueryError "
    "SymidError SymidWarning Undecided",
    "api.graph": "Graph read_graph write_graph",
    "api.structure": "ancestors children descendants districts fix fixable is_m_separated "
    "is_reachable latent_projection markov_blanket parents reachable_sets",
    "api.fixing": "Fixing fixing",
    "api.formula": "Formula",
    "api.failure": "NotIdentified",
    "api.identification": "alternatives identify is_identified",
    "api.verification": "verify",
    "api.criteria": "adjustment_roles adjustment_sets check_adjustment front_door_sets instruments "
    "optimal_adjustment_set",
    "api.drawing": "draw",
    "tables.files": "TableFile",
    "estimation": "estimate simulate",
    "bounding": "bounds",
    "reporting": "report",
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names.split()}
_PACKAGES = ("linear", "nested")
__all__ = sorted([*_MODULES, *_PACKAGES])

if TYPE_CHECKING:
    from symid.api.failure import NotIdentified as NotIdentified


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"symid.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'symid' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"symid.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__

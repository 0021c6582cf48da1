"""Optional dependencies."""

from importlib import import_module
from typing import Any

from symid.errors import MissingExtra


def require(module: str, extra: str, feature: str) -> Any:
    """Return an optional module, or raise an error that names the command that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0].replace("sklearn", "scikit-learn")
        raise MissingExtra(
            f"{feature} needs {package}, which is part of symid's {extra!r} extra. Run:\n"
            f"    pip install {package}"
        ) from error

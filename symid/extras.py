"""Optional dependencies."""

from importlib import import_module
from typing import Any

from symid.errors import MissingExtra


def require(module: str, extra: str, feature: str) -> Any:
    """Return an optional module, or raise an error that names the command that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtra(
            f"{feature} needs {module}, which is not installed. In symid's folder, run:\n"
            f'    pip install ".[{extra}]"'
        ) from error

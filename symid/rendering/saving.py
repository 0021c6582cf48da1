"""Writing a picture or a report to a file, in the format that the file's name asks for."""

import os
from collections.abc import Mapping
from pathlib import Path

from symid.errors import OptionError


def format_of(path: str | os.PathLike[str], endings: Mapping[str, str]) -> str:
    """Return the format that `endings` gives for the ending of `path`."""
    ending = Path(path).suffix.lower()
    if ending not in endings:
        raise OptionError(f"Cannot tell a format from '{path}'. End it in {', '.join(endings)}.")
    return endings[ending]


def write_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write bytes, or text as UTF-8."""
    try:
        Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise OptionError(f"Cannot write {path}: {error.strerror}.") from None

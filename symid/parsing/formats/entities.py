"""Character entities such as `&amp;` and `&#233;`, which DOT and GML share."""

import re
from html.entities import name2codepoint

_ENTITY = re.compile(r"&(?:#([0-9]{1,7})|#[xX]([0-9a-fA-F]{1,6})|(\w{1,10}));")


def without_entities(text: str) -> str:
    """Return `text` with a character for each entity.

    `html.unescape` would also rewrite `R&reg` and drop control characters, as browsers do.
    """
    return _ENTITY.sub(_character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    decimal, hexadecimal, name = entity.groups()
    code = (
        name2codepoint.get(name, -1) if name else int(decimal or hexadecimal, 10 if decimal else 16)
    )
    return chr(code) if 0 <= code < 0xD800 or 0xDFFF < code <= 0x10FFFF else entity[0]

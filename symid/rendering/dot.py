"""Graphs in Graphviz's DOT language."""

import re

# An `&` is markup to Graphviz only where it begins an entity, such as `&lt;`.
_SPECIAL = re.compile(r'["\\\x00-\x1f\x7f]|&(?=#?\w+;)')
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "&": "&amp;"}


def dot_id(text: str) -> str:
    r"""Return `text` in quotes, as a name or a label that Graphviz shows letter for letter.

    >>> print(dot_id(r'say "\N"'))
    "say \"\\N\""
    """
    escaped = _SPECIAL.sub(lambda found: _ESCAPES.get(found[0], f"&#{ord(found[0])};"), text)
    return f'"{escaped}"'

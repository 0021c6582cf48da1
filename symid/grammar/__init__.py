"""The lark grammars of the three languages."""

from pathlib import Path


def grammar_text(language: str) -> str:
    """Return the grammar of `language`, followed by the terminals that all of them share."""
    # Joined here because `%import` would make lark parse a second file at each start.
    folder = Path(__file__).parent
    return "".join((folder / f"{part}.lark").read_text("utf-8") for part in (language, "common"))

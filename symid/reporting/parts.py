"""What a report holds beyond headings, sentences and equations, and its plain text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from symid.api.drawing import Picture
from symid.rendering.document import Block, Equation, Heading, Paragraph
from symid.rendering.grid import grid_text
from symid.rendering.prose import TextWriter


class Illustration(NamedTuple):
    """A picture, and the sentence that explains its signs."""

    picture: Picture
    caption: str


class Bullets(NamedTuple):
    """A list of sentences."""

    items: tuple[Paragraph, ...]


class Table(NamedTuple):
    """Columns by name. The first `keys` of them say what each row is about."""

    columns: Mapping[str, Sequence[Any]]
    keys: int


class Listing(NamedTuple):
    """Text in one of symid's languages, to be copied."""

    text: str


Part = Block | Illustration | Bullets | Table | Listing


def blocks_in(parts: Iterable[Part]) -> list[Block]:
    """Return the parts that may hold mathematics, with the items of lists."""
    found: list[Block] = []
    for part in parts:
        if isinstance(part, Bullets):
            found += part.items
        elif isinstance(part, Heading | Paragraph | Equation):
            found.append(part)
    return found


class PartWriter(TextWriter):
    """Writes parts as plain text, which has no pictures. Other formats override each kind."""

    def body(self, parts: Iterable[Part]) -> str:
        """Return the parts, with empty lines between them."""
        return "\n\n".join(filter(None, map(self.part, parts)))

    def part(self, part: Part) -> str:
        match part:
            case Illustration():
                return self.illustration(part)
            case Bullets():
                return self.bullets([self.paragraph(item.pieces) for item in part.items])
            case Table():
                return self.table(part)
            case Listing():
                return self.listing(part.text)
        return self.block(part)

    def illustration(self, illustration: Illustration) -> str:
        return ""

    def bullets(self, items: list[str]) -> str:
        return "\n".join("- " + item.replace("\n", "\n  ") for item in items)

    def table(self, table: Table) -> str:
        return grid_text(table.columns)

    def listing(self, text: str) -> str:
        return f"    {text}"

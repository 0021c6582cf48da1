"""Breaking mathematics into lines, by the widths that Computer Modern gives it."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, Self

from symid.rendering.latex_names import ACCENTS
from symid.rendering.latex_parser import FENCES, FONTS, SPACES, TEXTS, Tex, parse_latex, split

# Widths in em, rounded up, with the space that TeX puts around each sign.
_UPRIGHT = {
    letter: width
    for letters, width in {
        "ijl.,:;!'|[]": 0.31,
        "frstI()": 0.4,
        "cez": 0.45,
        "agoJ0123456789/*": 0.52,
        "bdhknpquvxyS": 0.56,
        "wBEFLPTZC": 0.73,
        "mADGHKNOQRUVXY<>=+": 0.8,
    }.items()
    for letter in letters
}
_ITALIC = {
    letter: width
    for letters, width in {
        " ": 0.0,
        "il.'t": 0.37,
        "(),cejors": 0.48,
        "0123456789": 0.5,
        "abdgkpqvyz": 0.56,
        "fhnuxIJ": 0.66,
        "wALSTZ": 0.76,
        "mBCDEFGOPQRUVY": 0.88,
        "HKNX": 0.93,
        "MW": 1.09,
        "=-+": 1.34,
    }.items()
    for letter in letters
}
_COMMANDS = SPACES | {"\\sum": 1.78, "\\int": 1.3, "\\mid": 0.84, "\\times": 1.23, "\\_": 0.56}
_WIDEST = 1.05
_SCRIPT = 0.82  # small type is 70% as high, but wider for its height
_INDENT = "\\quad "


@lru_cache(maxsize=1 << 14)
def em_width(latex: str) -> float:
    """Return a little more than the width of some mathematics in display style, in em."""
    return _width(parse_latex(latex), upright=False)


def _width(tex: Tex, upright: bool) -> float:
    head, parts = tex
    if head == "\\substack":
        return max(_width(row, upright) for row in split(parts[0]))
    if head in FENCES:
        return 1.05 if head == "\\Big" else 0.65
    upright = upright or head in TEXTS or head in FONTS
    widths = [_width(part, upright) for part in parts]
    if head == "_" and parts[0].head == "\\sum":
        return max(widths[0], _SCRIPT * widths[1] + 0.34)
    if head in ("_", "^"):
        return widths[0] + _SCRIPT * widths[1] + 0.06
    if head in ("\\frac", "\\overset", "\\underset", *ACCENTS.values()):
        return max(0.5, *widths) + 0.58 * (head == "\\frac")
    if parts or head == "{":
        return sum(widths)
    if upright and head == " ":
        return SPACES["\\ "]
    return _COMMANDS.get(head, (_UPRIGHT if upright else _ITALIC).get(head, _WIDEST))


class Joint(NamedTuple):
    """What stands between two boxes: `glue` within a line, or `opening` after a break.

    A line breaks at a `tight` joint only if it must.
    """

    glue: str = ""
    opening: str = "\\quad "
    tight: bool = False


TIGHT = Joint(tight=True)


class Box(str):
    """LaTeX that knows its width, and the parts that it may be broken into."""

    width: float
    parts: tuple[tuple[Joint, "Box"], ...]

    def __new__(cls, latex: str, width: float | None = None) -> Self:
        box = super().__new__(cls, latex)
        box.width, box.parts = em_width(latex) if width is None else width, ()
        return box


def boxed(latex: str) -> Box:
    """Return `latex` itself if it is a box, and otherwise a box that cannot break."""
    return latex if isinstance(latex, Box) else Box(latex)


def chain(first: str, rest: Iterable[tuple[Joint, str]]) -> Box:
    """Return the box of `first` and then the `rest`, each after its joint."""
    parts = ((Joint(), boxed(first)), *((joint, boxed(latex)) for joint, latex in rest))
    width = sum([em_width(joint.glue) + part.width for joint, part in parts])
    box = Box("".join([joint.glue + part for joint, part in parts]), width)
    box.parts = parts
    return box


def joined(joint: Joint, boxes: Iterable[str]) -> Box:
    """Return one or more boxes with the same joint between each two."""
    first, *rest = boxes
    return chain(first, ((joint, box) for box in rest)) if rest else boxed(first)


def room(width: float) -> float:
    """Return the widest box that fits on any continued line."""
    return width - em_width(_INDENT + "{}\\times")


def broken(box: Box, width: float, indent: bool = True) -> list[str]:
    """Return lines no wider than `width`, with every part whole that fits on a line."""
    if box.width <= width:
        return [box]
    lines: list[list[str]] = []
    used = width
    for joint, part in _runs(_pieces(Joint(), box, room(width)), room(width)):
        if lines and used + em_width(joint.glue) + part.width <= width:
            lead = joint.glue
        else:
            lead, used = _INDENT + joint.opening if lines and indent else "", 0.0
            lines.append([])
        lines[-1] += lead, part
        used += em_width(lead) + part.width
    return ["".join(line) for line in lines]


def _pieces(
    joint: Joint, box: Box, most: float, lead: float = 0.0, trail: float = 0.0
) -> Iterator[tuple[Joint, Box]]:
    """Yield the largest parts of `box` that fit in `most`, beside the signs that cling to them."""
    if lead + box.width + trail <= most or not box.parts:
        yield joint, box
        return
    joints, parts = zip(*box.parts, strict=True)
    leads = _clinging(lead, joints[1:], parts[:-1])
    trails = _clinging(trail, joints[:0:-1], parts[:0:-1])[::-1]
    for inner, part, before, after in zip((joint, *joints[1:]), parts, leads, trails, strict=True):
        yield from _pieces(inner, part, most, before, after)


def _clinging(outer: float, joints: Iterable[Joint], neighbours: Iterable[Box]) -> list[float]:
    widths = [outer]
    for joint, box in zip(joints, neighbours, strict=True):
        widths.append(widths[-1] + box.width if joint.tight and not box.parts else 0.0)
    return widths


def _runs(pieces: Iterable[tuple[Joint, Box]], most: float) -> list[tuple[Joint, Box]]:
    """Return the pieces, united across tight joints wherever the result fits."""
    runs: list[tuple[Joint, Box]] = []
    for joint, box in pieces:
        if runs and joint.tight and (both := chain(runs[-1][1], [(joint, box)])).width <= most:
            runs[-1] = runs[-1][0], both
        else:
            runs.append((joint, box))
    return runs

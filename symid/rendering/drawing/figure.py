"""A picture as placed shapes. A point is a complex number, in points, with y upwards."""

import cmath
import math
import textwrap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symid.rendering.latex_lines import em_width
from symid.rendering.latex_names import code_point, word_latex

Points = NDArray[np.complex128]
INCH = 72.0
FONT_SIZE = 11.0
SMALL_FONT_SIZE = 9.0
LINE_HEIGHT = 13.0
ARROWHEAD = 6.5
BLACK, GREY, WHITE = "#000000", "#707070", "#ffffff"
_SMALLEST = 26.0
_LINE_LETTERS = 14
_LONGEST_WORD = 48
# How far TikZ puts the control points of a bent edge, as a share of the distance between its ends.
_CONTROL = 0.3915


class Shape(NamedTuple):
    """A vertex: an ellipse, or a box if it is fixed. `size` is its width and height."""

    key: str
    name: str
    at: complex
    size: complex
    is_box: bool = False
    is_dashed: bool = False
    is_double: bool = False
    is_bold: bool = False
    ink: str = BLACK
    fill: str = WHITE

    def border(self, direction: complex) -> complex:
        """Return where a ray from the centre leaves the shape."""
        x, y = 2 * direction.real / self.size.real, 2 * direction.imag / self.size.imag
        return self.at + direction / (max(abs(x), abs(y)) if self.is_box else math.hypot(x, y))


class Arrow(NamedTuple):
    """An edge, which leaves the straight line by `bend` degrees to its left."""

    tail: Shape
    head: Shape
    is_bidirected: bool = False
    is_dashed: bool = False
    is_bold: bool = False
    ink: str = BLACK
    label: str = ""
    bend: int = 0

    @property
    def direction(self) -> complex:
        """The step of length 1 from the tail towards the head."""
        return cmath.rect(1, cmath.phase(self.head.at - self.tail.at))

    @property
    def curve(self) -> tuple[complex, complex, complex, complex]:
        """The four points of the Bézier curve, from border to border."""
        turn = cmath.rect(1, math.radians(self.bend))
        leaving, arriving = self.direction * turn, -self.direction / turn
        start, end = self.tail.border(leaving), self.head.border(arriving)
        reach = max(1.0, _CONTROL * abs(end - start))
        return start, start + reach * leaving, end + reach * arriving, end

    @property
    def shaft(self) -> tuple[complex, complex, complex, complex]:
        """The curve, stopped short of each arrowhead."""
        start, first, second, end = self.curve
        a, b = (
            (control - tip) * min(1.0, ARROWHEAD / abs(control - tip))
            for tip, control in ((start, first), (end, second))
        )
        a *= self.is_bidirected
        return start + a, first + a / 2, second + b / 2, end + b

    @property
    def label_text(self) -> "Text":
        """The label, beside the middle of the curve and on its outer side."""
        start, first, second, end = self.curve
        side = self.direction * (-1j if self.bend < 0 else 1j)
        size = text_size(self.label)
        clearance = (abs(side.real) * size.real + abs(side.imag) * size.imag) / 2 + 2
        return Text(self.label, (start + 3 * first + 3 * second + end) / 8 + clearance * side)


class Text(NamedTuple):
    """A label or a caption, and its centre."""

    words: str
    at: complex


class Figure(NamedTuple):
    """All that a picture shows, between the origin and the corner `size`."""

    shapes: tuple[Shape, ...]
    arrows: tuple[Arrow, ...]
    captions: tuple[Text, ...]
    size: complex


def shown(text: str) -> str:
    """Return `text` with code points for the characters that have no picture."""
    return "".join(c if c.isprintable() or c in "\u200c\u200d" else code_point(c) for c in text)


def name_lines(name: str) -> list[str]:
    """Return a name on one line or, if it is long, on several."""
    name = shown(name)
    letters = max(_LINE_LETTERS, int(2.5 * math.sqrt(len(name))))
    if len(name) <= letters:
        return [name]
    return textwrap.wrap(name, letters, break_long_words=len(name) > _LONGEST_WORD) or [name]


def shape_size(name: str) -> complex:
    """Return the size of a circle or an ellipse that holds a name."""
    lines = name_lines(name)
    width = FONT_SIZE * max(em_width(word_latex(line)) for line in lines)
    if len(lines) > 1:
        return complex(1.35 * width + 6, 1.35 * LINE_HEIGHT * len(lines) + 2)
    return complex(max(_SMALLEST, 1.12 * width + 8), _SMALLEST)


def text_size(words: str) -> complex:
    """Return the size of a label or a caption."""
    return complex(em_width(word_latex(words)), 1.1) * SMALL_FONT_SIZE

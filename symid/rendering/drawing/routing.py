"""How far each edge bends: enough to pass other vertices, and to keep off other edges."""

from collections.abc import Sequence

import numpy as np

from symid.rendering.drawing.figure import Arrow, Points, Shape, text_size

# In order of preference. A bidirected edge is always an arc.
_DIRECTED_BENDS = (0, 12, -12, 20, -20, 30, -30, 42, -42, 55, -55, 70, -70)
_BIDIRECTED_BENDS = (40, -40, 52, -52, 28, -28, 64, -64, 76, -76, 88, -88)
_CLEARANCE = complex(5, 5)
_CELL = 4.0  # points: two curves that share a cell of this size touch
_SAMPLES = 150
# What each fault costs, in steps down the order of preference.
_HIDDEN_BY_VERTEX, _TOUCHING, _SAME_CURVE = 60.0, 0.45, 1000.0


def route(shapes: Sequence[Shape], arrows: Sequence[Arrow]) -> list[Arrow]:
    """Return the arrows, each with the bend that gets least in the way."""
    centres = np.array([shape.at for shape in shapes])
    radii = np.array([shape.size / 2 + _CLEARANCE for shape in shapes])
    pairs = {(arrow.tail.key, arrow.head.key) for arrow in arrows if not arrow.is_bidirected}
    inked: set[complex] = set()
    taken: set[tuple[str, str, int]] = set()
    routed = []
    for arrow in arrows:
        tail, head = arrow.tail, arrow.head
        bends: Sequence[int] = _BIDIRECTED_BENDS if arrow.is_bidirected else _DIRECTED_BENDS
        if not arrow.is_bidirected and (head.key, tail.key) in pairs:
            bends = bends[3:]  # the two edges of a cycle part evenly
        if arrow.is_bidirected and head.at.real < tail.at.real:
            bends = tuple(-bend for bend in bends)  # arcs go above by preference
        is_near = np.abs(centres - (tail.at + head.at) / 2) < abs(tail.at - head.at) + abs(radii)
        others = is_near & (centres != tail.at) & (centres != head.at)
        best = (np.inf, arrow, list[complex]())
        for rank, bend in enumerate(bends):
            if rank / 2 >= best[0]:
                break
            bent = arrow._replace(bend=bend)
            points = np.concatenate([sampled(bent), _under_label(bent)])
            cells = list(set(np.round(points / _CELL).tolist()))
            cost = (
                rank / 2
                + _HIDDEN_BY_VERTEX * _intrusion(points, centres[others], radii[others])
                + _TOUCHING * sum(cell in inked for cell in cells)
                + _SAME_CURVE * ((tail.key, head.key, bend) in taken)
            )
            if cost < best[0]:
                best = (cost, bent, cells)
        _, bent, cells = best
        inked.update(cells)
        taken |= {(tail.key, head.key, bent.bend), (head.key, tail.key, -bent.bend)}
        routed.append(bent)
    return routed


def sampled(arrow: Arrow) -> Points:
    """Return points all along an arrow."""
    a, b, c, d = arrow.curve
    t = np.linspace(0, 1, min(_SAMPLES, 8 + int(abs(d - a) / _CELL)))
    points = (1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d
    return np.asarray(points, dtype=np.complex128)


def _under_label(arrow: Arrow) -> Points:
    """Return points all over an arrow's label, if it has one."""
    if not arrow.label:
        return np.array([], dtype=np.complex128)
    size = text_size(arrow.label)
    x, y = (np.arange(-side / 2, side / 2, _CELL) for side in (size.real, size.imag))
    return np.ravel(arrow.label_text.at + x[:, None] + 1j * y)


def _intrusion(points: Points, centres: Points, radii: Points) -> float:
    """Return how deeply a curve cuts into ellipses, each from 0 (not at all) to 1."""
    apart = points[:, None] - centres
    nearest = ((apart.real / radii.real) ** 2 + (apart.imag / radii.imag) ** 2).min(axis=0)
    return float(np.maximum(1 - nearest, 0).sum())

"""The reference plane, laid out in percentages so that its text keeps its size at any width."""

import math
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from termsieve.daemon.commands.explain import percent
from termsieve.models.jit import Array
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.window.evidence import CATEGORY_SIZE

POINTS = 1200
_FLOOR = 6  # The height, in percent, of the band for terms that no other class has.
# In pixels: the plot on a phone and on a desktop, and a label's letter and line.
_NARROW, _WIDE = (280, 300), (500, 380)
_LETTER, _LINE = 7.2, 19
_LONGEST_LABEL = 14


class Point(NamedTuple):
    term: str
    kept: bool
    x: float
    y: float  # From the top.


class PlaneChart(NamedTuple):
    points: list[Point]
    narrow_labels: list[Point]
    wide_labels: list[Point]
    ticks: list[tuple[str, float, float]]  # A share, and its place on each axis.
    corner: float  # Where the diagonal starts on the y axis.


def plane(snapshot: Snapshot) -> PlaneChart | None:
    rows = snapshot.rows
    placed = np.flatnonzero(rows["category"] >= 0)
    if not len(placed) or len(snapshot.origin.classes) < 2:
        return None
    placed = placed[np.argsort(rows["documents"][placed], kind="stable")[::-1]]
    if len(placed) > POINTS:
        # Spaced geometrically by rank: all of the common terms, and ever fewer of the rare.
        placed = placed[np.unique(np.geomspace(1, len(placed), 2 * POINTS).astype(int)) - 1]
    own, others = (rows[axis][placed].astype(float) / CATEGORY_SIZE for axis in "xy")
    decades = max(1, math.ceil(-math.log10(min(own.min(), others[others > 0].min(initial=1)))))

    def across(shares: Array) -> Array:
        places: Array = 100 + 100 * np.log10(np.maximum(shares, 10.0**-decades)) / decades
        return places.round(1)

    def down(shares: Array) -> Array:
        height = np.where(shares > 0, _FLOOR + across(shares) * (1 - _FLOOR / 100), _FLOOR / 3)
        return np.round(100 - height, 1)

    terms, kept = snapshot.terms.take(placed).tolist(), (rows["weight"][placed] > 0).tolist()
    points = list(map(Point, terms, kept, across(own).tolist(), down(others).tolist()))
    marks = 10.0 ** np.arange(-decades, 1)
    ticks = list(zip(map(percent, marks), across(marks), down(marks), strict=True))
    return PlaneChart(
        points, _labels(points, *_NARROW), _labels(points, *_WIDE), ticks, 100 - _FLOOR
    )


def _labels(points: list[Point], width: int, height: int) -> list[Point]:
    """Terms on the cloud's edges that have room: kept to the right, stopped to the left."""
    chosen: list[Point] = []
    boxes: list[tuple[float, float, float]] = []
    for kept in (True, False):
        side = 1 if kept else -1
        # The outermost point of each line of text, so that no label lies over the cloud.
        for point in sorted(points, key=lambda p: -side * p.x):
            x, y = point.x * width / 100, point.y * height / 100
            length = _LETTER * cell_len(point.term) + 8
            left, right = sorted((x, x + side * length))
            fits = left >= 0 and right <= width + 12 and cell_len(point.term) <= _LONGEST_LABEL
            if point.kept != kept or not fits:
                continue
            if any(abs(y - at) < _LINE and left < b and a < right for a, b, at in boxes):
                continue
            covered = (
                side * (p.x - point.x) > 0 and abs(p.y * height / 100 - y) < _LINE / 4
                for p in points
            )
            if not any(covered):
                chosen.append(point)
                boxes.append((left - 20, right + 20, y))
    return chosen

"""The pictures of the surface study."""

from collections.abc import Mapping
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from termsieve.daemon.evaluate.papers.surface_study import REGIONS, ReferencePlane, SurfaceStudy
from termsieve.daemon.evaluate.report.charts import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    RED,
    SKY,
    Chart,
    chart,
    dots,
    name_points,
    short,
)
from termsieve.models.jit import Array
from termsieve.models.methods.surface import Surface
from termsieve.models.window.evidence import CATEGORY_SIZE

PLANES = 6  # The largest classes get a picture.
COLOURS = ORANGE, GREY, RED, SKY  # Of the regions.
# Regions C and D can be as thin as a line, so they go on below 0, where their letters have room.
BOTTOM = -0.9
HERE = f"in this class, per {CATEGORY_SIZE} documents"
ELSEWHERE = f"in the others, per {CATEGORY_SIZE}"


def surface_charts(study: SurfaceStudy, planes: Mapping[str, ReferencePlane]) -> dict[str, Chart]:
    surface = Surface(*map(np.array, (study.knots, study.low, study.high)))
    return {
        "planes": chart(partial(reference_plane, surface), islice(planes.items(), PLANES), 4),
        "surface": chart(_solid, [surface], 3.4, projection="3d"),
        "sections": chart(_ridge, [surface]).beside(chart(_sections, [surface])),
    }


def reference_plane(surface: Surface, axes: Any, named: tuple[str, ReferencePlane]) -> None:
    name, plane = named
    right = max(3 * plane.border, 1.6 * plane.x.max(initial=1))
    top = 3 * max(plane.y.max(initial=1), surface.high.max())
    x = np.unique(np.r_[0, np.geomspace(0.1, right, 200), plane.border, surface.knots])
    low, high = surface.curves(x)
    middles = np.sinh((np.arcsinh([0, plane.border]) + np.arcsinh([plane.border, right])) / 2)
    for number, (letter, meaning) in enumerate(REGIONS.items()):
        frequent, weighted, colour = letter in "BC", letter in "CD", COLOURS[number]
        side = x >= plane.border if frequent else x <= plane.border
        axes.fill_between(x, high, BOTTOM if weighted else top, side, fc=colour, alpha=0.12)
        spots = np.unique(np.c_[plane.x, plane.y][plane.regions == number], axis=0)
        dots(axes, spots, colour, 2, f"{letter}: {meaning}")
        place = middles[int(frequent)], BOTTOM * 0.55 if weighted else top / 1.7
        axes.text(*place, letter, size=12, weight="bold", ha="center", va="center", color=INK)
    axes.plot(x, high, color=INK, label="high spread curve: no weight above it")
    axes.plot(x, low, color=BLUE, label="low spread curve: full weight up to it")
    knots = np.c_[np.tile(surface.knots, 2), np.r_[surface.low, surface.high]]
    axes.plot(*knots.T, "D", ms=3, color=INK, label="a knot")
    for scale, label in (axes.set_xscale, axes.set_xticks), (axes.set_yscale, axes.set_yticks):
        scale("function", functions=(np.arcsinh, np.sinh))
        label(ticks := [0, 1, 3, 10, 30, 100, 300, CATEGORY_SIZE], map(str, ticks))
    axes.set(xlim=(0, right), ylim=(BOTTOM, top), title=short(name), xlabel=HERE, ylabel=ELSEWHERE)
    name_points(axes, plane.landmarks, 14)


def _grid(surface: Surface) -> tuple[Array, Array]:
    x = np.linspace(0, max(1, 3 * surface.knots[-1]), 61)
    return x, np.linspace(0, max(1, 1.3 * surface.high.max()), 61)


def _solid(axes: Any, surface: Surface) -> None:
    mesh = np.meshgrid(*_grid(surface))
    axes.plot_surface(*mesh, surface.weight(*mesh), cmap="viridis", rcount=61, ccount=61)
    axes.collections[0].set(rasterized=True, antialiased=False)
    axes.set(xlabel="in this class", ylabel="in the others", zlabel="weight")
    for axis in axes.xaxis, axes.yaxis, axes.zaxis:
        axis.set_major_locator(MaxNLocator(4))
    axes.view_init(24, 128)
    axes.set_box_aspect(None, zoom=0.85)


def _ridge(axes: Any, surface: Surface) -> None:
    x, _ = _grid(surface)
    axes.plot(x, surface.weight(x, surface.curves(x)[0]), color=BLUE)
    axes.set(title="along the low spread curve", xlabel=HERE, ylabel="weight")


def _sections(axes: Any, surface: Surface) -> None:
    x, y = _grid(surface)
    for at, colour in zip(x[[5, 20, 60]], (SKY, GREEN, RED), strict=True):
        label = f"{at:.1f} per {CATEGORY_SIZE} in this class"
        axes.plot(y, surface.weight(np.full_like(y, at), y), color=colour, label=label)
    axes.set(title="across the curves", xlabel=ELSEWHERE, ylabel="weight")

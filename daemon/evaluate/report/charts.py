"""The report's pictures. They are SVG whose words stay text, so the browser draws any script."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from termsieve.daemon.evaluate.papers.projection import Projection
from termsieve.daemon.evaluate.papers.stoplist_study import Curve, StoplistStudy
from termsieve.daemon.evaluate.papers.surface_study import ReferencePlane, SurfaceStudy
from termsieve.daemon.evaluate.results import TITLES
from termsieve.daemon.evaluate.stream import StreamStudy
from termsieve.models.methods.surface import Surface

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, SKY, PINK, GREY = (
    *("#0072b2", "#e69f00", "#009e73", "#d55e00"),
    *("#56b4e9", "#cc79a7", "#8a8f98"),
)
INK, WIDTH = "#1d232b", 10.0
METHODS = {
    "hyperplane": BLUE,
    "chi2": ORANGE,
    "mi": GREEN,
    "fused": PINK,
    "random": GREY,
    "farthest": RED,
}
MARKED = 300  # Nearest and farthest words, as in the paper's picture.
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8eaed",
    "legend.frameon": False,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
    "lines.linewidth": 1.4,
    "figure.constrained_layout.use": True,
}


def svg(draw: Callable[..., Figure], *arguments: object) -> Markup:
    page = io.StringIO()
    # A user's matplotlibrc could send our terms to LaTeX.
    with mpl.rc_context({**mpl.rcParamsDefault, **STYLE}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        draw(*arguments).savefig(page, format="svg", dpi=150, metadata=metadata)
    text = page.getvalue()
    return Markup(text[text.index("<svg") :])


def over_time(study: StreamStudy) -> Figure:
    figure, grid = _panels(4, 2, 2.8, sharex=True)
    others = iter([GREY, ORANGE, GREEN, RED, SKY, PINK, INK])
    for result in study.variants:
        colour, width = (BLUE, 2.6) if result.role == "subject" else (next(others), 1.2)
        style = {"color": colour, "lw": width, "ls": "--" if result.role == "option" else "-"}
        for column, (kind, score) in enumerate(result.classifiers.items()):
            curves = {"Accuracy": score.accuracy_over_time, "Macro-F1": score.macro_f1_over_time}
            for axes, (title, values) in zip(grid[column::2], curves.items(), strict=True):
                axes.plot(study.stretch_ends, _percent(values), label=result.name, **style)
                axes.set_title(f"{title} (%), {TITLES[kind]}")
                axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return _finished(figure, grid, "documents seen")


def by_percent(study: StoplistStudy, timed: bool) -> Figure:
    """Accuracy, or else time, against the share stopped: a panel for each classifier."""
    names = list(study.methods["hyperplane"].classifiers)
    figure, grid = _panels(len(names) + 1, 3, 2.7)
    for method, results in study.methods.items():
        style = {"label": TITLES[method], "marker": ".", **_style(method)}
        for axes, (name, curve) in zip(grid, results.classifiers.items(), strict=False):
            axes.plot(study.percents, curve.seconds if timed else _percent(curve.accuracy), **style)
            axes.set_title(f"{TITLES[name]}: {'CPU-seconds a fold' if timed else 'accuracy (%)'}")
        grid[-1].plot(study.percents, _percent(results.tokens_left), **style)
    grid[-1].set_title("tokens left (%)")
    for axes in grid if timed else ():
        axes.set_ylim(bottom=0)
    return _finished(figure, grid, "vocabulary stopped (%)")


def overlaps(study: StoplistStudy) -> Figure:
    figure, grid = _panels(1, 1, 3.2)
    colours = ORANGE, GREEN, PINK, SKY, GREY, RED
    for overlap, colour in zip(study.overlaps, colours, strict=True):
        label = " and ".join(TITLES[method] for method in overlap.methods)
        style = "-" if "hyperplane" in overlap.methods else "--"
        grid[0].plot(study.percents, _percent(overlap.shared), style, color=colour, label=label)
    grid[0].plot(study.percents, 100 - np.array(study.percents), ":", color=INK, label="chance")
    grid[0].set(ylabel="kept by both (%)", ylim=(0, 102))
    return _finished(figure, grid, "vocabulary stopped (%)")


def by_period(study: StoplistStudy) -> Figure:
    periods, whole = list(study.periods), study.methods["hyperplane"].classifiers
    figure, grid = _panels(len(whole), 3, 2.9)

    def draw(axes: Any, curve: Curve, place: int, **style: object) -> None:
        axes.plot(_percent(curve.accuracy_by_period[place]), marker=".", **style)

    for axes, name in zip(grid, whole, strict=True):
        draw(axes, whole[name], 0, color=INK, ls=":", label="nothing stopped")
        for method in ("hyperplane", "chi2", "mi", "fused"):
            curve = study.methods[method].classifiers[name]
            draw(axes, curve, study.headline, label=TITLES[method], **_style(method))
        ticks = range(0, len(periods), len(periods) // 10 + 1)
        axes.set_xticks(ticks, [periods[tick] for tick in ticks], rotation=45, ha="right")
        axes.set_title(f"{TITLES[name]}: accuracy (%)")
    return _finished(figure, grid, "")


def words_and_plane(picture: Projection, least_documents: int) -> Figure:
    figure, (axes,) = _panels(1, 1, 6)
    points, order = picture.points, np.argsort(abs(picture.points[:, 0]))
    marked = max(1, min(MARKED, len(order) // 10))
    generic = [i for i, word in enumerate(picture.words) if word in ENGLISH_STOP_WORDS]
    for rows, colour, size, marker, label in (
        (order, "#c9cdd3", 4, "o", "all words"),
        (order[:marked], BLUE, 9, "o", f"the {marked} nearest"),
        (order[-marked:], RED, 9, "o", f"the {marked} farthest"),
        (generic, INK, 16, "*", "English stop words"),
    ):
        if len(rows):
            style = {"marker": marker, "lw": 0, "label": label, "rasterized": True}
            axes.scatter(*points[rows].T, size, colour, **style)
    axes.axvline(0, color=INK, lw=1, ls="--", label="hyperplane")
    for sign, side, colour in zip((1, -1), picture.sides, (PINK, ORANGE), strict=True):
        centroid = sign * picture.centroid[0], picture.centroid[1]
        label = f"centroid of {_short(side)}"
        axes.scatter(*centroid, 80, colour, marker="D", edgecolors=INK, label=label, zorder=4)
    farthest = order[picture.documents[order] >= least_documents][::-1][:marked]
    axes.margins(x=0.08)
    axes.set(ylabel="first principal component along the plane")
    _finished(figure, [axes], "distance from the hyperplane")
    _name(axes, {picture.words[row]: points[row] for row in farthest}, 45)
    return figure


def reference_planes(study: SurfaceStudy, planes: Mapping[str, ReferencePlane]) -> Figure:
    figure, grid = _panels(len(planes), 2, 4.2)
    for axes, (name, plane) in zip(grid, planes.items(), strict=True):
        edge = 1.6 * max(plane.border, plane.x.max(initial=1), plane.y.max(initial=1))
        for number, colour in enumerate((ORANGE, GREY, RED, SKY)):
            spots = np.unique(np.c_[plane.x, plane.y][plane.regions == number], axis=0)
            axes.scatter(*spots.T, 5, colour, lw=0, alpha=0.7, rasterized=True)
        x = np.r_[0, np.geomspace(0.1, edge, 200)]
        low, high = _surface(study).curves(x)
        axes.plot(x, high, color=INK, label="high spread curve: weight 0 from here up")
        axes.plot(x, low, color=BLUE, label="low spread curve: full weight from here down")
        axes.plot(study.knots, study.high, ".", study.knots, study.low, ".", color=INK)
        axes.axvline(plane.border, color=GREY, ls=":")
        ticks = [tick for tick in (0, 1, 3, 10, 30, 100, 300, 900) if tick < edge]
        for scale, label in (axes.set_xscale, axes.set_xticks), (axes.set_yscale, axes.set_yticks):
            scale("function", functions=(np.arcsinh, np.sinh))
            label(ticks, map(str, ticks))
        axes.set(xlim=(0, edge), ylim=(-0.15, edge), title=_short(name))
        axes.set_ylabel("mean in the other categories")
        corners = (0.015, 0.93), (0.68, 0.93), (0.94, 0.12), (0.015, 0.045)
        for letter, corner in zip("ABCD", corners, strict=True):
            axes.text(*corner, letter, transform=axes.transAxes, size=15, weight="bold", color=GREY)
    _finished(figure, grid, "documents with the word, of 900 in the category")
    for axes, plane in zip(grid, planes.values(), strict=True):
        _name(axes, plane.landmarks, 16)
    return figure


def weight_surface(study: SurfaceStudy) -> Figure:
    """The surface, its ridge along the low curve, and sections across it."""
    surface, figure = _surface(study), Figure((WIDTH, 4.6))
    cells = figure.add_gridspec(2, 2, width_ratios=(3, 2))
    x = np.linspace(0, max(1, 3 * surface.knots[-1]), 61)
    y = np.linspace(0, max(1, 1.3 * surface.high.max()), 61)
    solid: Any = figure.add_subplot(cells[:, 0], projection="3d")
    mesh = np.meshgrid(x, y)
    solid.plot_surface(*mesh, surface.weight(*mesh), cmap="viridis", rcount=61, ccount=61)
    solid.collections[0].set(rasterized=True, antialiased=False)
    solid.set(xlabel="in the category", ylabel="in the others", zlabel="weight")
    for axis in solid.xaxis, solid.yaxis, solid.zaxis:
        axis.set_major_locator(MaxNLocator(4))
    solid.view_init(24, 128)
    solid.set_box_aspect(None, zoom=0.92)
    ridge, section = figure.add_subplot(cells[0, 1]), figure.add_subplot(cells[1, 1])
    ridge.plot(x, surface.weight(x, surface.curves(x)[0]), color=BLUE)
    ridge.set(title="Weight along the low spread curve", xlabel="documents in the category")
    for at, colour in zip(x[[5, 20, 60]], (SKY, GREEN, RED), strict=True):
        section.plot(y, surface.weight(np.full_like(y, at), y), color=colour, label=f"x = {at:.1f}")
    section.set(title="Weight along a vertical line", xlabel="mean in the other categories")
    section.legend()
    return figure


def _surface(study: SurfaceStudy) -> Surface:
    return Surface(*map(np.array, (study.knots, study.low, study.high)))


def _panels(count: int, columns: int, height: float, **more: Any) -> tuple[Figure, list[Any]]:
    columns = 2 if count == 4 else min(columns, count)
    rows = -(-count // columns)
    figure = Figure((WIDTH, rows * height + 0.5))
    grid = list(figure.subplots(rows, columns, squeeze=False, **more).flat)
    for spare in grid[count:]:
        spare.remove()
    return figure, grid[:count]


def _finished(figure: Figure, grid: Sequence[Any], across: str) -> Figure:
    for axes in grid:
        if axes.get_subplotspec().is_last_row():
            axes.set_xlabel(across)
    handles, labels = grid[0].get_legend_handles_labels()
    columns = len(labels) if sum(map(len, labels)) < 90 else 4
    figure.legend(handles, labels, loc="outside upper center", ncols=columns)
    return figure


def _name(axes: Any, places: Mapping[str, Any], most: int) -> None:
    """Write words by their points, leaving out those that would cover an earlier one."""
    axes.figure.draw_without_rendering()
    taken: list[Any] = []
    for word, place in places.items():
        note = axes.annotate(_short(word), place, (3, 2), textcoords="offset points", size=8)
        note.set(in_layout=False, bbox={"fc": "white", "alpha": 0.7, "lw": 0, "pad": 0.5})
        box = note.get_window_extent().padded(1)
        if len(taken) == most or box.count_overlaps(taken) or box.x1 > axes.bbox.x1:
            note.remove()
        else:
            taken.append(box)


def _style(method: str) -> dict[str, object]:
    return {"color": METHODS[method], "ls": "--" if method in ("random", "farthest") else "-"}


def _short(text: str) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= 30 else f"{text[:29]}…"


def _percent(shares: Sequence[float]) -> list[float]:
    return [100 * share for share in shares]

"""Charts as SVG whose words stay text, so the browser draws any script.

Each panel is a picture of its own and the legend is HTML, so that a narrow screen can stack them.
"""

import io
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import matplotlib as mpl
from markupsafe import Markup
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

Item = TypeVar("Item")

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, SKY, PINK, GREY = (
    *("#0072b2", "#e69f00", "#009e73", "#d55e00"),
    *("#56b4e9", "#cc79a7", "#8a8f98"),
)
INK = "#1d232b"
WIDTH = 4.2  # Inches. At this size the letters can still be read on a phone.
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
_SYMBOLS = {"-": "━━", "--": "– –", ":": "•••", "o": "●", "*": "★", "D": "◆", "x": "✕"}


class Key(NamedTuple):
    label: str
    colour: str
    symbol: str


class Chart(NamedTuple):
    panels: list[Markup]
    legend: list[Key]

    def beside(self, other: "Chart") -> "Chart":
        return Chart(self.panels + other.panels, list(dict.fromkeys(self.legend + other.legend)))


def chart(
    draw: Callable[[Any, Item], None], items: Iterable[Item], height: float = 2.8, **options: Any
) -> Chart:
    """A panel for each item. Whatever `draw` plots with a label goes into the legend."""
    panels, legend = [], dict[Key, None]()
    # A user's matplotlibrc could send our terms to LaTeX.
    with mpl.rc_context({**mpl.rcParamsDefault, **STYLE}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        for item in items:
            figure, page = Figure((WIDTH, height)), io.StringIO()
            draw(axes := figure.add_subplot(**options), item)
            metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
            figure.savefig(page, format="svg", dpi=200, metadata=metadata)
            panels.append(Markup(page.getvalue()[page.getvalue().index("<svg") :]))
            legend |= dict.fromkeys(map(_key, *axes.get_legend_handles_labels()))
    return Chart(panels, list(legend))


def dots(axes: Any, points: Any, colour: str, size: float, label: str, marker: str = "o") -> None:
    """Many points, as one image. They may lie on the edge of the axes."""
    if len(points):
        style = {"ls": "", "marker": marker, "ms": size, "mew": 0.7 * (marker == "x")}
        axes.plot(*points.T, color=colour, label=label, rasterized=True, clip_on=False, **style)


def name_points(axes: Any, places: Mapping[str, Any], most: int) -> None:
    """Write words by their points, leaving out those that would cover other writing."""
    axes.figure.draw_without_rendering()
    taken = [text.get_window_extent() for text in axes.texts]
    most += len(taken)
    for word, place in places.items():
        note = axes.annotate(short(word), place, (2, 2), textcoords="offset points", size=8)
        note.set(in_layout=False, bbox={"fc": "white", "alpha": 0.7, "lw": 0, "pad": 0.5})
        box = note.get_window_extent()
        left, below = box.x1 > axes.bbox.x1, box.y1 > axes.bbox.y1
        note.set(ha="right" if left else "left", va="top" if below else "baseline")
        note.set_position((-2 if left else 2, -2 if below else 2))
        box = note.get_window_extent().padded(1)
        if box.count_overlaps(taken) or box.x0 < axes.bbox.x0:
            note.remove()
        else:
            taken.append(box)
        if len(taken) == most:
            break


def short(text: str) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= 24 else f"{text[:23]}…"


def percent(shares: Sequence[float]) -> list[float]:
    return [100 * share for share in shares]


def _key(line: Any, label: str) -> Key:
    assert isinstance(line, Line2D)
    shape = line.get_marker() if line.get_linestyle() == "None" else line.get_linestyle()
    return Key(label, to_hex(line.get_color()), _SYMBOLS[str(shape)])

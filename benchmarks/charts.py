"""The pictures on the speed page."""

from pathlib import Path

from matplotlib.figure import Figure

OURS, THEIRS = "#1f6feb", "#9aa4b1"


def bars(pairs: list[dict[str, float]], path: Path) -> None:
    """Each pair is our speed, then a peer's."""
    figure = Figure(figsize=(8.5, 0.85 * len(pairs) + 0.6), layout="constrained")
    axes, places, names = figure.subplots(), [], []
    for row, pair in enumerate(pairs):
        ours, theirs = pair.values()
        drawn = axes.barh([-2.6 * row, -2.6 * row - 1], [ours, theirs], 0.9, color=[OURS, THEIRS])
        axes.bar_label(drawn, [f"{ours:,.0f}  ({ours / theirs:.1f}x)", f"{theirs:,.0f}"], padding=4)
        places += [-2.6 * row, -2.6 * row - 1]
        names += pair
    axes.set_yticks(places, names)
    axes.set(xlabel="Reviews per CPU-second, whole process", xmargin=0.25)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def curves(series: dict[str, list[tuple[float, float, float]]], path: Path) -> None:
    """A column for each series of (size, microseconds a document, megabytes)."""
    figure = Figure(figsize=(3.1 * len(series), 4.6), layout="constrained")
    grid = figure.subplots(2, len(series), sharex="col", sharey="row")
    for column, (name, points) in enumerate(series.items()):
        sizes, *costs = zip(*points, strict=True)
        for axes, cost in zip(grid[:, column], costs, strict=True):
            axes.semilogx(sizes, cost, "o-", color=OURS)
            axes.spines[["top", "right"]].set_visible(False)
        grid[1, column].set_xlabel(name)
        grid[1, column].set_xticks(sizes, [f"{size:,}" for size in sizes])
        grid[1, column].minorticks_off()
    grid[0, 0].set(ylabel="CPU µs a document", ylim=0)
    grid[1, 0].set(ylabel="Peak MB", ylim=0)
    figure.savefig(path, dpi=110)

"""The pictures of the stoplist study."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from termsieve.daemon.evaluate.papers.projection import OUTLIERS, Projection
from termsieve.daemon.evaluate.papers.stoplist_study import RANKED, TITLES, StoplistStudy
from termsieve.daemon.evaluate.report.charts import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PINK,
    RED,
    SKY,
    Chart,
    chart,
    dots,
    name_points,
    percent,
    short,
)

COLOURS = {
    "hyperplane": BLUE,
    "chi2": ORANGE,
    "mi": GREEN,
    "fused": PINK,
    "random": GREY,
    "farthest": RED,
}
MARKED = 300  # Nearest and farthest words, as in the paper's picture.
STOPPED = "vocabulary stopped (%)"


def stoplist_charts(study: StoplistStudy, words: Projection, least: int) -> dict[str, Chart]:
    """Words in fewer than `least` documents are not named."""
    classifiers = study.methods["hyperplane"].classifiers
    accuracy = chart(partial(_by_percent, study, False), classifiers)
    return {
        "accuracy": accuracy.beside(chart(_text_left, [study])),
        "times": chart(partial(_by_percent, study, True), classifiers),
        "overlaps": chart(_overlaps, [study]),
        "periods": chart(partial(_by_period, study), classifiers, 3),
        "words": chart(partial(words_and_plane, least=least), [words], 4),
    }


def _by_percent(study: StoplistStudy, timed: bool, axes: Any, classifier: str) -> None:
    for method, results in study.methods.items():
        curve = results.classifiers[classifier]
        values = curve.seconds if timed else percent(curve.accuracy)
        axes.plot(study.percents, values, **_style(method))
    axes.set(title=TITLES[classifier], xlabel=STOPPED)
    axes.set(ylabel="CPU-seconds a fold" if timed else "accuracy (%)")
    axes.set_ylim(bottom=0 if timed else None)


def _text_left(axes: Any, study: StoplistStudy) -> None:
    for method, results in study.methods.items():
        axes.plot(study.percents, percent(results.tokens_left), **_style(method))
    axes.set(title="what is left of the text", xlabel=STOPPED, ylabel="tokens left (%)")


def _overlaps(axes: Any, study: StoplistStudy) -> None:
    colours = ORANGE, GREEN, PINK, SKY, GREY, RED
    for overlap, colour in zip(study.overlaps, colours, strict=True):
        label = " and ".join(TITLES[method] for method in overlap.methods)
        style = "-" if "hyperplane" in overlap.methods else "--"
        axes.plot(study.percents, percent(overlap.shared), style, color=colour, label=label)
    axes.plot(study.percents, 100 - np.array(study.percents), ":", color=INK, label="chance")
    axes.set(xlabel=STOPPED, ylabel="kept by both (%)", ylim=(0, 102))


def _by_period(study: StoplistStudy, axes: Any, classifier: str) -> None:
    curves = {name: study.methods[name].classifiers[classifier] for name in RANKED}
    whole = curves["hyperplane"].accuracy_by_period[0]
    axes.plot(percent(whole), ".:", color=INK, label="nothing stopped")
    for method, curve in curves.items():
        axes.plot(percent(curve.accuracy_by_period[study.headline]), **_style(method))
    periods = list(study.periods)
    ticks = range(0, len(periods), len(periods) // 10 + 1)
    axes.set_xticks(ticks, [periods[tick] for tick in ticks], rotation=45, ha="right")
    axes.set(title=TITLES[classifier], ylabel="accuracy (%)")


def words_and_plane(axes: Any, picture: Projection, least: int) -> None:
    """The axes fit the bulk of the words. The few beyond are drawn on the edge."""
    centroids = picture.centroid * [[1, 1], [-1, 1]]
    bulk = np.r_[np.quantile(picture.points, [OUTLIERS, 1 - OUTLIERS], axis=0), centroids]
    margin = np.maximum(0.2 * np.ptp(bulk, axis=0), 1e-9)
    low, high = bulk.min(axis=0) - margin, bulk.max(axis=0) + margin
    points, order = picture.points.clip(low, high), np.argsort(abs(picture.points[:, 0]))
    marked = max(1, min(MARKED, len(order) // 10))
    generic = [row for row, word in enumerate(picture.words) if word in ENGLISH_STOP_WORDS]
    dots(axes, points, "#b9bec6", 1.6, "a word")
    dots(axes, points[order[:marked]], BLUE, 2.2, f"the {marked} nearest: stopped first")
    dots(axes, points[order[-marked:]], RED, 2.2, f"the {marked} farthest: kept longest")
    dots(axes, points[generic], INK, 3.5, "English stop words", "*")
    beyond = points[(points != picture.points).any(axis=1)]
    dots(axes, beyond, GREY, 3, f"{len(beyond):,} that lie beyond the edge", "x")
    axes.axvline(0, color=INK, lw=1, ls="--", label="the hyperplane")
    for centroid, side, colour in zip(centroids, picture.sides, (PINK, ORANGE), strict=True):
        axes.plot(*centroid, "D", color=colour, mec=INK, label=f"the centroid of {short(side)}")
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set(xlabel="distance from the hyperplane", ylabel="position along the hyperplane")
    farthest = order[picture.documents[order] >= least][::-1][:marked]
    name_points(axes, {picture.words[row]: points[row] for row in farthest}, 25)


def _style(method: str) -> dict[str, object]:
    line = "-" if method in RANKED else "--"
    return {"label": TITLES[method], "color": COLOURS[method], "ls": line, "marker": "."}

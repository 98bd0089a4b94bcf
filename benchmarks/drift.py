"""A sliding window beside a frozen model and one that never forgets, on streams that change.

    python -m benchmarks.drift newsgroups.jsonl reuters.jsonl [--chart drift.png]

The first corpus needs many topics, which are dealt into classes; the second is taken in its own
order. The same classifiers follow each filter. They start afresh at the change, so that the figures
show the filter's memory and not their own.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse import csr_array

from benchmarks.file_runs import rows_of
from benchmarks.streams import Stream, print_heading, print_row
from termsieve.models.estimators.columns import feature_matrix
from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.window.observations import Observations
from termsieve.schema import build

WINDOW = 2000
SLIDING = {"window.documents": WINDOW}
UNENDING = {"window.documents": 10**6, "refresh.documents": WINDOW // 5}
COLOURS = {"Sliding": "#1f6feb", "Never forgets": "#d9822b", "Frozen": "#7d8590"}
FRESH = "Started at the change"


def scenarios(topical: Path, dated: Path) -> Iterator[tuple[Stream, int]]:
    """Each stream, and where its change begins."""
    rng, rows = random.Random(0), rows_of(topical)
    rng.shuffle(rows)
    topics = sorted({row["label"] for row in rows})
    # Two topics share each class, so a class lives on while what it is about changes.
    old, new = (
        [r | {"label": part.index(r["label"])} for r in rows if r["label"] in part]
        for part in (topics[::2], topics[1::2][::-1])
    )
    yield Stream.from_rows("Topics replaced abruptly", old + new), len(old)

    mixing = [rng.random() < step / (2 * WINDOW) for step in range(2 * WINDOW)]
    start, sources = len(old) - mixing.count(False), (iter(old), iter(new))
    turns = [False] * start + mixing + [True] * (len(new) - sum(mixing))
    yield (
        Stream.from_rows("Topics replaced gradually", [next(sources[turn]) for turn in turns]),
        start,
    )

    newcomers = [row | {"label": "new"} for row in new if row["label"] == 0]
    later = old[len(old) // 2 :] + newcomers
    rng.shuffle(later)
    yield Stream.from_rows("A new class", old[: len(old) // 2] + later), len(old) // 2

    yield Stream.read(dated), WINDOW


def outputs(stream: Stream, change: int) -> dict[str, csr_array]:
    """The features of the documents from the change on."""
    texts, labels = stream.texts, stream.labels
    frozen = Learner(build(ModelSettings, SLIDING)).fit(texts[:change], labels[:change])
    return {
        "Sliding": stream.features(SLIDING)[change:],
        "Never forgets": stream.features(UNENDING)[change:],
        "Frozen": csr_array(feature_matrix(frozen, texts[change:])[0]),
    }


def stopped(snapshot: Snapshot, words: list[str]) -> set[str]:
    return set(snapshot.stoplist()).intersection(words)


def agreement(stream: Stream, change: int, settings: dict) -> dict[int, float]:
    """How like the right stoplist each model's is, by documents since an abrupt change.

    The right one is learnt from the stream's last window, which no compared model has seen. The
    figure is the Jaccard index of the two lists, over that window's 2,000 commonest words.
    """
    texts, labels = stream.texts[:-WINDOW], stream.labels[:-WINDOW]
    right = Learner(build(ModelSettings, SLIDING)).fit(
        stream.texts[-WINDOW:], stream.labels[-WINDOW:]
    )
    common = right.terms.take(np.argsort(right.rows["documents"])[-2000:]).tolist()
    wanted, learner, found = stopped(right, common), Learner(build(ModelSettings, settings)), {}
    for start in range(change % 250 - 250, len(texts), 250):
        if start >= change and learner.snapshot:
            ours = stopped(learner.snapshot, common)
            found[start - change] = len(ours & wanted) / len(ours | wanted)
        part = slice(max(start, 0), start + 250)
        list(learner.run(Observations.of(texts[part], labels[part], learner.settings.tokenizer)))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topical", type=Path)
    parser.add_argument("dated", type=Path)
    parser.add_argument("--chart", type=Path)
    arguments = parser.parse_args()
    streams = list(scenarios(arguments.topical, arguments.dated))

    print_heading("Stream", *COLOURS)
    for stream, change in streams:
        cells = []
        for features in outputs(stream, change).values():
            accuracies = (f"{each:.1f}" for each in stream.since(change).accuracies(features))
            cells.append(" / ".join([*accuracies, f"{features.nnz / features.shape[0]:.0f}"]))
        print_row([stream.name, *cells])

    stream, change = streams[0]
    curves = {
        "Sliding": agreement(stream, change, SLIDING),
        "Never forgets": agreement(stream, change, UNENDING),
    }
    curves["Frozen"] = dict.fromkeys(curves["Sliding"], curves["Sliding"][0])
    curves[FRESH] = agreement(stream.since(change), 0, SLIDING)
    marks = [WINDOW // 2, WINDOW, WINDOW * 5 // 4, 2 * WINDOW, 3 * WINDOW]
    print()
    print_heading("Documents since the change", *(f"{mark:,}" for mark in marks))
    for name, curve in curves.items():
        print_row([name, *(f"{curve[mark]:.2f}" for mark in marks)])
    if arguments.chart:
        draw(curves, arguments.chart)


def draw(curves: dict[str, dict[int, float]], path: Path) -> None:
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        axes.plot(list(curve), list(curve.values()), label=name, color=COLOURS.get(name, "#2da44e"))
    axes.axvline(WINDOW, color="black", linestyle=":", linewidth=1, label="One window")
    axes.set(xlabel="Documents since the topics changed", ylabel="Agreement with the right list")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(frameon=False, loc="outside right center")
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    main()

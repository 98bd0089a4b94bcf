"""A sliding window beside a frozen model and one that never forgets, on streams that change.

    python -m benchmarks.drift newsgroups.jsonl reuters.jsonl

The first corpus needs many topics, which are dealt into classes; the second is taken in its own
order. The same classifiers follow each filter. They start afresh at the change, so that the figures
show the filter's memory and not their own.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

from scipy.sparse import csr_array

from benchmarks.file_runs import rows_of
from benchmarks.streams import Stream, print_heading, print_row
from termsieve.models.estimators.columns import feature_matrix
from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.schema import build

WINDOW = 2000
SLIDING = {"window.documents": WINDOW}
UNENDING = {"window.documents": 10**6, "refresh.documents": WINDOW // 5}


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topical", type=Path)
    parser.add_argument("dated", type=Path)
    arguments = parser.parse_args()
    streams = list(scenarios(arguments.topical, arguments.dated))

    print_heading("Stream", "Sliding", "Never forgets", "Frozen")
    for stream, change in streams:
        cells = []
        for features in outputs(stream, change).values():
            accuracies = (f"{each:.1f}" for each in stream.since(change).accuracies(features))
            cells.append(" / ".join([*accuracies, f"{features.nnz / features.shape[0]:.0f}"]))
        print_row([stream.name, *cells])


if __name__ == "__main__":
    main()

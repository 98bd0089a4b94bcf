"""What classifiers gain from the default, and what each part of the default adds.

    python -m benchmarks.accuracy gains CORPUS.jsonl ...
    python -m benchmarks.accuracy ablation CORPUS.jsonl ...

Each cell is naive Bayes, softmax, and the features as a share of unfiltered single words.
"""

import argparse
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.streams import Stream, print_heading, print_row
from termsieve.models.jit import Array
from termsieve.models.methods import fused, prior
from termsieve.models.methods.caution import caution

FEW = 0.05
COUNTS = {"stoplist.method": "none", "weights.method": "counts"}
TFIDF = {"stoplist.method": "none", "weights.method": "tfidf"}
CHI2 = {"stoplist.method": "chi2", "weights.method": "tfidf"}
PHRASES = {"tokenizer.phrases": True}


def with_caution(**fixed: float):
    return patch.object(fused, "caution", lambda evidence: caution(evidence)._replace(**fixed))


ABLATIONS = {
    "Without the hyperplane prior": patch.object(prior, "LEAST_UNLABELLED", 2),
    "Without the surface: worth 1 for every term": patch.object(fused, "_worth", lambda _: 1),
    "Without balancing the classes": patch.object(fused, "_balanced", lambda e: e.df.astype(float)),
    "Without the benefit of the doubt": patch.multiple(fused, DOUBT=0, PATIENCE=0),
    "Without topicality": patch.multiple(fused, BURST_POWER=0, RARITY_POWER=0),
    "Without the stoplist": patch.object(fused, "CUT", 0),
    "Without trimming": patch.object(fused, "TRIM", 0.0),
    "Without caution where terms agree little": with_caution(noise=0, clarity=1),
    "Without caution where a class dominates": with_caution(mean=1),
}


def cell(score: Array, sign: str = "+") -> str:
    return f"{score[0]:{sign}.1f} / {score[1]:{sign}.1f} / {score[2]:.0f}%".replace("-", "−")


def gains(streams: list[Stream]) -> None:
    """Over the best of counts, TF-IDF and χ², chosen apart for each corpus and classifier."""
    print_heading("Corpus", "Best baseline", "Defaults", "Phrases", "Best, 5% labelled", "Defaults")
    table = []
    for stream in streams:
        row = []
        for labelled, contenders in (1.0, [{}, PHRASES]), (FEW, [{}]):
            baselines = [stream.score(settings, labelled) for settings in (COUNTS, TFIDF, CHI2)]
            *best, features = np.max(baselines, axis=0)
            scores = [stream.score(settings, labelled) for settings in contenders]
            row += [np.r_[best, 100], *(np.r_[s[:2] - best, 100 * s[2] / features] for s in scores)]
        table.append(row)
        print_row([stream.name, *_gain_cells(row)])
    print_row(["**Mean**", *_gain_cells(np.mean(table, axis=0))])


def _gain_cells(row: list[Array]) -> list[str]:
    return [
        f"{s[0]:.1f} / {s[1]:.1f}" if column in (0, 3) else cell(s) for column, s in enumerate(row)
    ]


def ablation(streams: list[Stream]) -> None:
    """The mean over the corpora: the whole default, and then the change from it."""
    print_heading("", "All labelled", "5% labelled")
    scale = np.array([[1, 1, stream.score(COUNTS)[2] / 100] for stream in streams])

    def means(change) -> Array:
        with change:
            scores = [[stream.score({}, share) for stream in streams] for share in (1.0, FEW)]
        return (scores / scale).mean(axis=1)

    whole = means(nullcontext())
    print_row(["The default", *(cell(score, "") for score in whole)])
    for name, change in ABLATIONS.items():
        print_row([name, *map(cell, means(change) - whole * [1, 1, 0])])


def main() -> None:
    studies = {"gains": gains, "ablation": ablation}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("corpora", type=Path, nargs="+")
    arguments = parser.parse_args()
    studies[arguments.study]([Stream.read(path) for path in arguments.corpora])


if __name__ == "__main__":
    main()

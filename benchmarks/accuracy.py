"""What classifiers gain from the default, and what each part of the default adds.

    python -m benchmarks.accuracy STUDY CORPUS.jsonl ...

A cell is naive Bayes / softmax / logistic / passive-aggressive, in points of accuracy, and then
the features as a share of the unfiltered words.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from benchmarks.other_classifiers import OTHERS
from benchmarks.streams import COUNTS, Stream, print_heading, print_row
from termsieve.models.jit import Array
from termsieve.models.tuning.classifiers import CLASSIFIERS
from termsieve.models.tuning.recipe import Recipe
from termsieve.models.tuning.search import LADDERS
from termsieve.models.tuning.tuner import Tuner

FEW = 0.05
TFIDF = {"stoplist.method": "none", "weights.method": "tfidf"}
CHI2 = {"stoplist.method": "chi2", "weights.method": "tfidf"}
RICH = {"tokenizer.phrases": True, "tokenizer.stems": True}
ABLATIONS = {
    "The surface and topicality": {"sharpness": 0},
    "Topicality": {"topicality": 0},
    "Balancing the classes": {"balance": 0},
    "The benefit of the doubt": {"doubt": 0},
    "The hyperplane prior": {"prior": 0},
    "The weight of a term's position": {"lead": 0},
    "The taper": {"taper": 0},
    "The stoplist": {"cut": 0},
    "Trimming": {"trim": 0},
}


def baselines(stream: Stream) -> list[csr_array]:
    """Counts, TF-IDF at a mean of 1 and at length 1, and TF-IDF cut to a tenth by χ²."""
    counts, tfidf, chi2 = map(stream.features, (COUNTS, TFIDF, CHI2))
    return [counts, tfidf, csr_array(normalize(tfidf)), chi2]


def cell(score: Array, sign: str = "+") -> str:
    points = " / ".join(f"{value:{sign}z.1f}" for value in score[:4]).replace("-", "−")
    return points + "".join(f" / {share:.0f}%" for share in score[4:])


def gains(streams: list[Stream]) -> None:
    """Over the best baseline, chosen afterwards for each corpus and classifier."""
    columns = "Defaults", "5% labelled", "Phrases and stems", "Classifier named"
    print_heading("Corpus", "Best baseline", *columns)
    table = []
    for stream in streams:
        table.append(list(_gains(stream)))
        print_row([stream.name, cell(table[-1][0], ""), *map(cell, table[-1][1:])])
    best, *rest = zip(*table, strict=True)
    print_row(["**Mean**", cell(np.mean(best, 0), ""), *(cell(np.mean(c, 0)) for c in rest)])
    print_row(["**Worst**", "", *(cell(np.min(column, 0)[:4]) for column in rest)])


def _gains(stream: Stream) -> Iterator[Array]:
    few, rivals = stream.labelled(FEW), baselines(stream)
    yield (best := np.max([stream.accuracies(each) for each in rivals], axis=0))
    best_of_few = np.max([few.accuracies(each) for each in baselines(few)], axis=0)
    for each, settings, rival in (stream, {}, best), (few, {}, best_of_few), (stream, RICH, best):
        features = each.features(settings)
        yield np.r_[each.accuracies(features) - rival, 100 * features.nnz / rivals[0].nnz]
    named = {name: stream.features({"tuning.classifier": name}) for name in CLASSIFIERS}
    own = [100 * stream.right(features, name).mean() for name, features in named.items()]
    yield np.r_[own - best, 100 * np.mean([each.nnz for each in named.values()]) / rivals[0].nnz]


def others(streams: list[Stream]) -> None:
    """Classifiers that nothing was tuned for, and logistic regression with a well-chosen rate."""
    print_heading("Corpus", "Logistic", "Logistic, baselines scaled", *OTHERS)
    table = []
    for stream in streams:
        ours, rivals = stream.features({}), baselines(stream)
        scaled = [each * factor for each in rivals for factor in (1, 2, 4, 8, 16)]
        logistic = [stream.right(each, "logistic").mean() for each in (ours, *scaled)]
        row = [logistic[0] - max(logistic[1::5]), logistic[0] - max(logistic[1:])]
        for accuracy in OTHERS.values():
            row.append(accuracy(stream, ours) - max(accuracy(stream, each) for each in rivals))
        table.append(100 * np.array(row))
        print_row([stream.name, *(cell([gain]) for gain in table[-1])])
    for name, summary in ("**Mean**", np.mean), ("**Worst**", np.min):
        print_row([name, *(cell([gain]) for gain in summary(table, axis=0))])


def ablation(streams: list[Stream]) -> None:
    """The mean over the corpora: the whole default, and then the change without one part."""
    print_heading("Without", "All labelled", "5% labelled")
    sizes = [stream.features(COUNTS).nnz for stream in streams]

    def means(settings: dict[str, object], **fixed: float) -> Iterator[Array]:
        ladders = {name: ladder for name, ladder in LADDERS.items() if name not in fixed}
        for share in 1, FEW:
            scores = []
            for stream, size in zip((s.labelled(share) for s in streams), sizes, strict=True):
                features = stream.features(settings, Tuner(None, Recipe(**fixed), ladders))
                scores.append([*stream.accuracies(features), 100 * features.nnz / size])
            yield np.mean(scores, axis=0)

    whole = np.array(list(means({})))
    print_row(["(The whole default)", *(cell(score, "") for score in whole)])
    rows = {"Tuning": means({"tuning.classifier": "none"})}
    for name, scores in (rows | {k: means({}, **v) for k, v in ABLATIONS.items()}).items():
        print_row([name, *map(cell, list(scores) - whole * [1, 1, 1, 1, 0])])


def hard(streams: list[Stream]) -> None:
    """Each corpus's first 10,000 documents, spoilt in three ways. Only those are scored."""
    print_heading("Stream", "Counts", "Defaults")
    for stream in streams:
        rows = list(zip(stream.texts, stream.labels, strict=True))
        clean, spare = rows[:10_000], [row for row in rows[10_000:] if row[1] == rows[0][1]]
        huge = [
            (" ".join(text for text, _ in spare[n::4])[:900_000], spare[0][1]) for n in range(4)
        ]
        additions = {
            "As it is": [],
            "1,000 of one class first": [(0, row) for row in spare[:1000]],
            "One document as half of the stream": [(n, spare[0]) for n in range(len(clean))],
            "Four documents of 0.9 MB": [(100 * 4**n, row) for n, row in enumerate(huge)],
        }
        for name, added in additions.items():
            order = np.argsort([*(place for place, _ in added), *range(len(clean))], kind="stable")
            mixed = [row for _, row in added] + clean
            spoilt = Stream.of(name, *zip(*(mixed[row] for row in order), strict=True))
            scored = order >= len(added)
            scores = (
                [100 * spoilt.right(features, each)[scored].mean() for each in CLASSIFIERS]
                for features in map(spoilt.features, (COUNTS, {}))
            )
            print_row([name, *(cell(score, "") for score in scores)])


def main() -> None:
    studies = {study.__name__: study for study in (gains, others, ablation, hard)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("corpora", type=Path, nargs="+")
    arguments = parser.parse_args()
    studies[arguments.study]([Stream.read(path) for path in arguments.corpora])


if __name__ == "__main__":
    main()

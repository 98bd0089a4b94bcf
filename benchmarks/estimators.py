"""The estimators beside their peers, and whether cross-fitting would serve a classifier better.

    python -m benchmarks.estimators speed CORPUS...
    python -m benchmarks.estimators cross-fitting CORPUS...

A corpus is any file that `termsieve run` reads, with `text` and `label`.
"""

import argparse
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from river.feature_extraction import TFIDF
from scipy.sparse import vstack
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from termsieve import Sieve, SieveVectorizer
from termsieve.connectors.files.reader import Reader
from termsieve.connectors.files.settings import FileSettings
from termsieve.connectors.formats.fields import Fields
from termsieve.models.estimators.columns import feature_matrix

Corpus = tuple[list[str], list[object]]
REPEATS, LEAST_SECONDS = 3, 5
TRAINING_SIZES = 400, 3000
TEST_SIZE = 1500
CLASSIFIERS: dict[str, Callable[[], Any]] = {
    "naive Bayes": MultinomialNB,
    "logistic regression": LogisticRegression,
    "linear SVM": lambda: make_pipeline(Normalizer(), LinearSVC(random_state=0)),
}


def read(path: Path) -> Corpus:
    with Reader(path, Fields(), FileSettings()) as reader:
        batches = [batch.documents() for batch, _ in reader.batches()]
    return [t for each in batches for t in each.texts], [y for each in batches for y in each.labels]


def river_tfidf(texts: list[str], _: list[object]) -> None:
    tfidf = TFIDF()
    for text in texts:
        tfidf.learn_one(text)
        tfidf.transform_one(text)


def sieve(texts: list[str], labels: list[object]) -> None:
    transformer = Sieve()
    for text, label in zip(texts, labels, strict=True):
        transformer.transform_one(text)
        transformer.learn_one(text, label)


def rates(jobs: Sequence[Callable[..., object]], corpus: Corpus) -> list[float]:
    """Documents per CPU-second: the best of turns taken in rotation, so without compilation."""
    turns: list[list[float]] = []
    while len(turns) < REPEATS or np.sum(turns) < LEAST_SECONDS:
        turns.append([])
        for job in jobs:
            started = time.process_time()
            job(*corpus)
            turns[-1].append(time.process_time() - started)
    return list(len(corpus[0]) / np.min(turns, axis=0))


def speed(paths: list[Path]) -> None:
    pairs = [
        (river_tfidf, sieve),
        (TfidfVectorizer().fit_transform, SieveVectorizer().fit_transform),
    ]
    print(
        "| Corpus | Documents | river `TFIDF` | `Sieve` | `TfidfVectorizer` | `SieveVectorizer` |"
    )
    print("|---|" + "--:|" * 5)
    for path in paths:
        corpus = read(path)
        cells = [len(corpus[0]), *(rate for pair in pairs for rate in rates(pair, corpus))]
        print(f"| {path.name.split('.')[0]} |", *(f"{cell:,.0f} |" for cell in cells), flush=True)


def cross_fitted(whole: SieveVectorizer, texts: Any, labels: Any) -> Any:
    """Each fifth's features from a model of the other four, as `TargetEncoder` does it."""
    parts = []
    for others, own in KFold(5).split(texts):
        snapshot = SieveVectorizer().fit(texts[others], labels[others]).snapshot
        parts.append(whole.columns_.arrange(*feature_matrix(snapshot, texts[own].tolist())))
    return vstack(parts)


def cross_fitting(paths: list[Path]) -> None:
    scores = defaultdict(list)
    for path in paths:
        corpus = [np.array(column, object) for column in read(path)]
        for size in TRAINING_SIZES:
            train, test, labels, truth = train_test_split(
                *corpus, train_size=size, test_size=TEST_SIZE, random_state=0
            )
            vectorizer = SieveVectorizer()
            plain = vectorizer.fit_transform(train, labels)
            matrices = plain, cross_fitted(vectorizer, train, labels)
            held_out = vectorizer.transform(test)
            for name, make in CLASSIFIERS.items():
                pair = [make().fit(matrix, labels).score(held_out, truth) for matrix in matrices]
                scores[size, name].append(pair)
    print("| Training documents | Classifier | Plain | Cross-fitted | Cross-fitting wins |")
    print("|--:|---|--:|--:|--:|")
    for (size, name), pairs in scores.items():
        plain, crossed = 100 * np.array(pairs).T
        wins = f"{(crossed > plain).sum()} of {len(paths)}"
        print(f"| {size:,} | {name} | {plain.mean():.1f} | {crossed.mean():.1f} | {wins} |")


def main() -> None:
    benchmarks = {"speed": speed, "cross-fitting": cross_fitting}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("corpora", nargs="+", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        benchmarks[arguments.benchmark](arguments.corpora)


if __name__ == "__main__":
    main()

"""The hyperplane paper's experiment: stop more and more of the vocabulary, and classify."""

import gc
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from scipy.sparse import csr_array
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from termsieve.daemon.evaluate.corpus import Corpus
from termsieve.daemon.evaluate.papers.folds import evidence_of
from termsieve.daemon.evaluate.papers.periods import periods
from termsieve.daemon.evaluate.papers.projection import Projection, project
from termsieve.daemon.evaluate.scores import ClassCounts
from termsieve.daemon.process.progress_bar import progress
from termsieve.models.jit import Array
from termsieve.models.methods.categories import count_known
from termsieve.models.methods.registry import STOPLISTS, Ranking
from termsieve.models.methods.selection import stopped
from termsieve.models.settings import ModelSettings
from termsieve.models.text.index import index_of
from termsieve.models.text.tokenizer import tokenize
from termsieve.models.window.evidence import Evidence

RANKED = "hyperplane", "chi2", "mi", "fused"
METHODS = *RANKED, "random", "farthest"
TITLES = {
    "nb": "naive Bayes",
    "lr": "logistic regression",
    "svm": "SVM",
    "forest": "random forest",
    "cart": "CART",
    "hyperplane": "hyperplane",
    "chi2": "χ²",
    "mi": "mutual information",
    "fused": "fused",
    "random": "random",
    "farthest": "farthest first",
}
HEADLINE = 90  # The paper's best percentage.
TOP_WORDS = 15
MAKERS: dict[str, Callable[[int], Any]] = {
    "nb": lambda _: MultinomialNB(),
    "lr": lambda _: LogisticRegression(),
    "svm": lambda _: LinearSVC(random_state=0),
    "forest": lambda trees: RandomForestClassifier(trees, random_state=0),
    "cart": lambda _: DecisionTreeClassifier(random_state=0),
}


class StoplistGrid(NamedTuple):
    classifiers: Sequence[str]  # Keys of MAKERS.
    percents: Sequence[int]  # Ascending, from 0.
    trees: int


class Curve(Struct):
    """One value for each percentage."""

    accuracy: list[float]
    macro_f1: list[float]
    seconds: list[float]  # To train and test, a fold.
    accuracy_by_period: list[list[float]]


class Method(Struct):
    seconds: float  # To rank the words, a fold.
    tokens_left: list[float]  # Of the held-out documents, for each percentage.
    top_words: list[str]  # The last to be stopped, in the first fold.
    classifiers: dict[str, Curve]


class Overlap(Struct):
    methods: tuple[str, str]
    shared: list[float]  # Of the words that are left, for each percentage.


class StoplistStudy(Struct):
    folds: int
    trees: int
    percents: list[int]
    vocabulary: int  # Of a training fold, on average.
    embedded: float  # The share of it that has a skip-gram vector.
    periods: dict[str, int]  # With their documents.
    methods: dict[str, Method]
    overlaps: list[Overlap]

    @property
    def headline(self) -> int:
        """The place of the percentage nearest the paper's."""
        return int(np.argmin([abs(percent - HEADLINE) for percent in self.percents]))

    @property
    def conclusion(self) -> str:
        place, percent = self.headline, self.percents[self.headline]

        def accuracy(method: str, at: int = place) -> float:
            curves = self.methods[method].classifiers.values()
            return 100 * float(np.mean([curve.accuracy[at] for curve in curves]))

        best = max(RANKED, key=accuracy)
        change = round(accuracy(best), 1) - round(accuracy(best, 0), 1)
        effect = f"{'gains' if change > 0 else 'costs'} {abs(change):.1f} points"
        beside = (f"{TITLES[m]} {accuracy(m):.1f}" for m in (*RANKED, "random") if m != best)
        return (
            f"With {percent}% of the words stopped, the best list here is {TITLES[best]}. "
            f"Averaged over the classifiers it scores {accuracy(best):.1f}, and so {effect} "
            f"against stopping nothing. It leaves {self.methods[best].tokens_left[place]:.0%} of "
            f"the tokens. The other lists score: {', '.join(beside)}. To try the best on a stream, "
            f"set `stoplist.method: {best}` and `stoplist.fraction: {percent / 100}`."
        )


def stoplist_study(
    corpus: Corpus, settings: ModelSettings, folds: Array, grid: StoplistGrid
) -> tuple[StoplistStudy, Projection]:
    """Every list is fitted on a fold's training documents alone."""
    import_module("gensim.models")  # Or the hyperplane's time would include loading it.
    gc.freeze()  # Or a classifier's might include a walk over all that is loaded.
    count, y = int(folds.max()) + 1, corpus.y
    guesses: dict[tuple[str, int, str], Array] = defaultdict(lambda: np.empty_like(y))
    means: dict[object, float] = defaultdict(float)  # Over the folds.
    top: dict[str, list[str]] = {}
    tokens = tokenize(corpus.texts)
    done, steps = 0, count * len(METHODS) * len(grid.percents)
    with progress("Stoplist study", steps) as advance:
        for fold in range(count):
            advance(done, f"fold {fold + 1}: ranking words")
            tested = folds == fold
            evidence = evidence_of(corpus.take(np.flatnonzero(~tested)), settings)
            width = len(evidence.terms.keys)
            # Not the window's own tokens, which have fewer copies of a much repeated text.
            counts = count_known(tokens, index_of(evidence.terms.keys), width)
            train, test = counts[~tested], counts[tested]
            kept: dict[tuple[str, int], Array] = {}
            for method, scores, seconds in _rankings(evidence, fold):
                means[method] += seconds / count
                top.setdefault(method, _top_words(evidence, scores))
                for percent in grid.percents:
                    kept[method, percent] = ~stopped(Ranking(scores), percent / 100)
            if not fold:
                picture = project(evidence)
            means["vocabulary"] += width / count
            means["embedded"] += len(evidence.embeddings.skipgram(evidence).terms) / width / count

            for method, percent in kept:
                advance(done := done + 1, f"fold {fold + 1}: {method}, {percent}%")
                parts = train[:, kept[method, percent]], test[:, kept[method, percent]]
                means[method, percent] += float(parts[1].sum() / max(1, test.sum()) / count)
                # With nothing stopped, the first method stands for all.
                for name in grid.classifiers if percent or method == METHODS[0] else ():
                    start = time.process_time()
                    model = MAKERS[name](grid.trees)
                    guesses[method, percent, name][tested] = _classify(model, *parts, y[~tested])
                    means[method, percent, name] += (time.process_time() - start) / count
            for pair, percent in product(combinations(RANKED, 2), grid.percents):
                one, other = (kept[method, percent] for method in pair)
                means[pair, percent] += float(other[one].mean() / count)

    names, period = periods(corpus)

    def curve(method: str, name: str) -> Curve:
        keys = [(method if percent else METHODS[0], percent, name) for percent in grid.percents]
        wholes = [ClassCounts.of(corpus.members, guesses[key]) for key in keys]
        parts = [ClassCounts.by_part(period, corpus.members, guesses[key]) for key in keys]
        return Curve(
            [float(each.accuracy) for each in wholes],
            [float(each.macro_f1) for each in wholes],
            [means[key] for key in keys],
            [each.accuracy.tolist() for each in parts],
        )

    methods = {
        method: Method(
            means[method],
            [means[method, percent] for percent in grid.percents],
            top[method],
            {name: curve(method, name) for name in grid.classifiers},
        )
        for method in METHODS
    }
    overlaps = [
        Overlap(pair, [means[pair, percent] for percent in grid.percents])
        for pair in combinations(RANKED, 2)
    ]
    study = StoplistStudy(
        count,
        grid.trees,
        list(grid.percents),
        round(means["vocabulary"]),
        means["embedded"],
        dict(zip(names, np.bincount(period).tolist(), strict=True)),
        methods,
        overlaps,
    )
    return study, picture


def _rankings(evidence: Evidence, seed: int) -> Iterator[tuple[str, Array, float]]:
    """Each method's scores, and the CPU time that they took."""
    for method in RANKED:
        start = time.process_time()
        scores = STOPLISTS[method](evidence).scores
        seconds = time.process_time() - start
        yield method, scores, seconds
        if method == "hyperplane":
            farthest = "farthest", -scores, seconds
    yield "random", np.random.default_rng(seed).random(len(scores)), 0.0
    yield farthest


def _top_words(evidence: Evidence, scores: Array) -> list[str]:
    """Like a snapshot, a report leaves out words so rare that they may be someone's secret."""
    order = np.argsort(-scores, kind="stable")
    common = evidence.documents[order] >= evidence.settings.stoplist.min_documents
    return evidence.terms.take(order[common][:TOP_WORDS]).tolist()


def _classify(model: Any, train: csr_array, test: csr_array, y: Array) -> Array:
    # scikit-learn's limits on iterations are part of the classifiers being compared.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        guesses: Array = model.fit(train, y).predict(test)
    return guesses

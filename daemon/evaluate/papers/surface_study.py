"""The weight-surface paper's experiment: the cosine classifier under each of its weightings."""

from itertools import product
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from termsieve.daemon.evaluate.corpus import Corpus
from termsieve.daemon.evaluate.papers.folds import evidence_of
from termsieve.daemon.evaluate.papers.separability import Separability, separability
from termsieve.daemon.evaluate.scores import ClassCounts
from termsieve.daemon.process.progress_bar import progress
from termsieve.models.jit import Array
from termsieve.models.methods import surface
from termsieve.models.methods.categories import WEIGHTINGS, categories
from termsieve.models.settings import ModelSettings
from termsieve.models.window.evidence import CATEGORY_SIZE, Evidence

# The paper draws its regions freehand. In its Table 1, D ends and C begins at 10 documents.
FREQUENT = 10
FEWEST_DOCUMENTS = 3  # In a small category, one or two documents rescale to more than that.
EXAMPLES = 8
REGIONS = {
    "A": "belongs to other classes",
    "B": "common everywhere",
    "C": "marks this class",
    "D": "leans to this class, but is rare",
}
TITLES = {
    "tfidf": "TF-IDF, logarithm",
    "tfidf-sqrt": "TF-IDF, square root",
    "tfidf-boosted": "boosted TF-IDF",
    "surface-tf": "surface over occurrences",
    "surface": "surface over documents",
}


class WeightingScore(Struct):
    """Lists follow the study's `classes`."""

    weighting: str
    pruned: bool  # Rare and evenly spread words were removed.
    accuracy: float
    macro_f1: float
    precision: list[float]
    recall: list[float]
    confusion: list[list[int]]  # Actual classes by guessed ones.


class Region(Struct):
    words: int
    examples: list[str]


class SurfaceStudy(Struct):
    folds: int
    classes: list[str]
    trials: list[WeightingScore]
    # The rest describes the whole corpus, and takes no part in the trials.
    knots: list[float]
    low: list[float]
    high: list[float]
    regions: dict[str, dict[str, Region]]  # By class, then A to D.
    separability: Separability

    @property
    def conclusion(self) -> str:
        def best(prefix: str) -> WeightingScore:
            trials = (trial for trial in self.trials if trial.weighting.startswith(prefix))
            return max(trials, key=lambda trial: trial.accuracy)

        winner, ours, plain = best(""), best("surface"), best("tfidf")
        pruned = ", without rare and evenly spread words" if winner.pruned else ""
        sentences = [
            f"The best weighting here is “{TITLES[winner.weighting]}”{pruned}. The surface reaches "
            f"{100 * ours.accuracy:.1f}% accuracy, and TF-IDF {100 * plain.accuracy:.1f}%."
        ]
        mistakes = np.array(winner.confusion)
        mistakes = np.triu(mistakes + mistakes.T, 1)
        if mistakes.any():
            one, other = (self.classes[n] for n in divmod(mistakes.argmax(), len(self.classes)))
            sentences.append(
                f"The classes most often confused are “{one}” and “{other}”, with "
                f"{mistakes.max() / mistakes.sum():.0%} of the mistakes."
            )
        sentences.append(
            f"To try the best weighting on a stream, set `weights.method: {winner.weighting}`."
        )
        return " ".join(sentences)


class ReferencePlane(NamedTuple):
    """One category's words on its reference plane."""

    x: Array
    y: Array
    regions: Array  # 0 to 3 for A to D.
    border: float  # The x from which words are frequent.
    landmarks: dict[str, tuple[float, float]]


def surface_study(
    corpus: Corpus, settings: ModelSettings, folds: Array
) -> tuple[SurfaceStudy, dict[str, ReferencePlane]]:
    count, trials = int(folds.max()) + 1, list(product(WEIGHTINGS, (False, True)))
    guesses = np.empty((len(trials), len(corpus.y)), int)
    with progress("Surface study", count + 1) as advance:
        for fold in range(count):
            advance(fold, f"fold {fold + 1}")
            tested = np.flatnonzero(folds == fold)
            evidence = evidence_of(corpus.take(np.flatnonzero(folds != fold)), settings)
            numbers = np.array([corpus.classes.index(name) for name in evidence.classes])
            texts = corpus.take(tested).texts
            for guessed, trial in zip(guesses, trials, strict=True):
                guessed[tested] = numbers[categories(evidence, *trial).predict(texts)]
        advance(count, "separability")
        evidence = evidence_of(corpus, settings)
        x, y = evidence.plane(evidence.df)
        fitted = surface.fit(x, y, evidence.df.indptr, evidence.sizes)
        planes, regions = {}, {}
        for name in corpus.classes:
            planes[name], regions[name] = _plane(evidence, name, fitted, x, y)
        scored = [_trial(corpus, g, *trial) for g, trial in zip(guesses, trials, strict=True)]
        knots, low, high = (values.tolist() for values in fitted)
        apart = separability(evidence)
    return SurfaceStudy(count, corpus.classes, scored, knots, low, high, regions, apart), planes


def _trial(corpus: Corpus, guesses: Array, weighting: str, pruned: bool) -> WeightingScore:
    classes = len(corpus.classes)
    counts = ClassCounts.of(corpus.members, guesses)
    confusion = np.bincount(corpus.y * classes + guesses, minlength=classes**2)
    return WeightingScore(
        weighting,
        pruned,
        float(counts.accuracy),
        float(counts.macro_f1),
        counts.precision.tolist(),
        counts.recall.tolist(),
        confusion.reshape(classes, classes).tolist(),
    )


def _plane(
    evidence: Evidence, name: str, fitted: surface.Surface, x: Array, y: Array
) -> tuple[ReferencePlane, dict[str, Region]]:
    """A and B lie beyond the high spread curve; B and C are frequent in the category."""
    row = evidence.classes.index(name)
    cells = slice(*evidence.df.indptr[row : row + 2])
    x, y, terms = x[cells], y[cells], evidence.df.indices[cells]
    weights = fitted.weight(x, y)
    border = float(max(FREQUENT, FEWEST_DOCUMENTS * (CATEGORY_SIZE / evidence.sizes[row])))
    numbers = np.where(weights > 0, 3 - (x >= border), x >= border)
    shown = evidence.documents[terms] >= evidence.settings.stoplist.min_documents
    regions = {}
    landmarks: dict[str, tuple[float, float]] = {}
    for number, (letter, typical) in enumerate(zip(REGIONS, (y, x, weights, weights), strict=True)):
        inside = np.flatnonzero((numbers == number) & shown)
        best = inside[np.argsort(-typical[inside], kind="stable")[:EXAMPLES]]
        words = evidence.terms.take(terms[best]).tolist()
        regions[letter] = Region(int((numbers == number).sum()), words)
        landmarks |= {word: (x[i], y[i]) for word, i in zip(words, best, strict=True)}
    return ReferencePlane(x, y, numbers, border, landmarks), regions

"""river's online classifiers, and compiled loops that make the same predictions much sooner.

river spends microseconds on each pair of a term and a class, which is hours for a whole study.
Every function here predicts each row and then learns it, unless its class is NOTHING. The first
prediction is NOTHING too.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from time import thread_time
from timeit import timeit
from typing import Any, Literal, get_args

import numpy as np
from scipy.sparse import csr_array

from termsieve.models.jit import Array, kernel
from termsieve.models.methods.categories import unit_rows

Classifier = Literal["naive_bayes", "softmax"]
CLASSIFIERS: tuple[Classifier, ...] = get_args(Classifier)
NOTHING = -1
RATE, EPSILON = 0.5, 1e-8  # AdaGrad's.


def predictions(classifier: Classifier, features: csr_array, y: Array) -> Array:
    """What `river_predictions` gives, but for ties that rounding decides."""
    # Classes are numbered as they appear, which is how river breaks a tie.
    taught = np.flatnonzero(y != NOTHING)
    classes = y[taught[np.sort(np.unique(y[taught], return_index=True)[1])]]
    order = np.argsort(classes)
    y = np.where(y == NOTHING, NOTHING, order[np.searchsorted(classes[order], y)])
    # A term's weights are never read after its only document, so it needs none.
    repeated = np.bincount(features.indices, minlength=features.shape[1]) > 1
    if classifier == "softmax":
        guesses = _softmax(*_arrays(unit_rows(features)[:, repeated]), y)
    else:
        learnt = features[taught]
        firsts = np.sort(np.unique(learnt.indices, return_index=True)[1])
        vocabulary = firsts.searchsorted(learnt.indptr[taught.searchsorted(np.arange(len(y)))])
        masses = features.sum(axis=1)
        guesses = _naive_bayes(*_arrays(features[:, repeated]), y, masses, vocabulary)
    return np.where(guesses == NOTHING, NOTHING, classes[guesses])


def river_predictions(classifier: Classifier, features: csr_array, y: Array) -> Array:
    step = _river(classifier)
    rows = zip(_dicts(classifier, features), y.tolist(), strict=True)
    return np.array([step(x, label) for x, label in rows])


def river_seconds(classifier: Classifier, features: csr_array, y: Array, classes: int) -> float:
    """river's CPU time for a document, once it knows every class."""
    step, rows = _river(classifier), list(_dicts(classifier, features))
    for label in range(classes):
        step({NOTHING: 1.0}, label)
    labels = y.tolist()
    # timeit pauses the garbage collector, which would charge river for our corpus.
    return timeit(lambda: list(map(step, rows, labels)), timer=thread_time, number=1) / len(rows)


def _river(classifier: Classifier) -> Callable[[dict[int, float], int], int]:
    from river import linear_model, naive_bayes, optim

    model: Any = linear_model.SoftmaxRegression(optim.AdaGrad(RATE, EPSILON))
    if classifier == "naive_bayes":
        model = naive_bayes.MultinomialNB()  # type: ignore[no-untyped-call]

    def step(x: dict[int, float], label: int) -> int:
        # MultinomialNB divides by zero if it has learnt only empty documents.
        guess = model.predict_one(x if getattr(model, "n_terms", 1) else {})
        if label != NOTHING:
            model.learn_one(x, label)
        return NOTHING if guess is None else int(guess)

    return step


def _dicts(classifier: Classifier, features: csr_array) -> Iterator[dict[int, float]]:
    rows = unit_rows(features) if classifier == "softmax" else features
    for start, end in pairwise(rows.indptr):
        yield dict(
            zip(rows.indices[start:end].tolist(), rows.data[start:end].tolist(), strict=True)
        )


def _arrays(matrix: csr_array) -> tuple[Array, Array, Array, int]:
    offsets, terms = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False)
    return offsets, terms, matrix.data.astype(float, copy=False), matrix.shape[1]


@kernel
def _naive_bayes(
    offsets: Array,
    terms: Array,
    values: Array,
    width: int,
    y: Array,
    masses: Array,
    vocabulary: Array,
) -> Array:
    classes = y.max() + 1
    counts, logs = np.zeros((width, classes)), np.zeros((width, classes))
    documents, totals = np.zeros(classes), np.zeros(classes)
    guesses, known = np.full(len(y), NOTHING), 0
    for row, label in enumerate(y):
        if known:
            scores = np.log(documents[:known])
            if vocabulary[row]:
                scores -= masses[row] * np.log(totals[:known] + vocabulary[row])
            for j in range(offsets[row], offsets[row + 1]):
                value, line = values[j], logs[terms[j]]
                for k in range(known):
                    scores[k] += value * line[k]
            guesses[row] = scores.argmax()
        if label == NOTHING:
            continue
        known = max(known, label + 1)
        documents[label] += 1
        totals[label] += masses[row]
        for j in range(offsets[row], offsets[row + 1]):
            counts[terms[j], label] += values[j]
            logs[terms[j], label] = np.log1p(counts[terms[j], label])
    return guesses


@kernel
def _softmax(offsets: Array, terms: Array, values: Array, width: int, y: Array) -> Array:
    classes = y.max() + 1
    weights, squares = np.zeros((width, classes)), np.zeros((width, classes))
    guesses, known = np.full(len(y), NOTHING), 0
    for row, label in enumerate(y):
        errors = np.zeros(classes)
        if known:
            for j in range(offsets[row], offsets[row + 1]):
                value, line = values[j], weights[terms[j]]
                for k in range(known):
                    errors[k] += value * line[k]
            guesses[row] = errors[:known].argmax()
            odds = np.exp(errors[:known] - errors[guesses[row]])
            errors[:known] = odds / odds.sum()
        if label == NOTHING:
            continue
        known = max(known, label + 1)
        errors[label] -= 1
        for j in range(offsets[row], offsets[row + 1]):
            value, line, history = values[j], weights[terms[j]], squares[terms[j]]
            for k in range(known):
                gradient = value * errors[k]
                history[k] += gradient * gradient
                line[k] -= RATE * gradient / np.sqrt(history[k] + EPSILON)
    return guesses

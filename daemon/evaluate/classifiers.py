"""The tuner's four classifiers on a whole corpus, and river's own, which they stand for.

Each predicts a row and then learns it, unless the row has no class in `members`.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from time import thread_time
from timeit import timeit
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from termsieve.models.jit import Array
from termsieve.models.methods.categories import unit_rows
from termsieve.models.tuning.classifiers import (
    ADAGRAD_EPSILON,
    ADAGRAD_RATE,
    CLASSIFIERS,
    NOTHING,
    Classifier,
    Rows,
    State,
    train,
)

PART = 200  # Rows whose passing terms have weights at one time.


class Compiled:
    """Guesses as `tuning.classifiers.predictions` does, in a fraction of the memory.

    Most terms are never met again after they are first learnt. They take turns at spare weights.
    """

    def __init__(self, features: csr_array, members: csr_array) -> None:
        (count, width), terms = features.shape, features.indices
        rows = np.arange(count, dtype=np.int32).repeat(np.diff(features.indptr))
        learnt = (np.diff(members.indptr) > 0)[rows]
        first, last = np.full(width, count, np.int32), np.zeros(width, np.int32)
        np.minimum.at(first, terms[learnt], rows[learnt])
        np.maximum.at(last, terms, rows)
        lasting = first < last
        numbers = np.where(lasting, lasting.cumsum() - 1, -1).astype(np.int32)
        self._lasting, self._spare, self._classes = int(lasting.sum()), 0, members.shape[1]
        # In the order of their first rows, which is how river breaks a tie.
        self._order = np.array([*dict.fromkeys([*members.indices, *range(self._classes)])])
        members, self._parts = members[:, self._order], []
        for start in range(0, count, PART):
            part = Rows.of(features[start : start + PART], members[start : start + PART])
            own = numbers[part.terms]
            passing = np.flatnonzero(own < 0)
            own[passing] = self._lasting + np.arange(len(passing))
            self._spare = max(self._spare, len(passing))
            self._parts.append(part._replace(terms=own))

    def predictions(self, classifier: Classifier) -> Array:
        state, guesses = State.blank(self._lasting + self._spare, self._classes), []
        for part in self._parts:
            guesses.append(train(CLASSIFIERS.index(classifier), state, part)[0])
            for array in state.weights, state.sums, state.seen:
                array[self._lasting :] = 0
        named: Array = np.r_[self._order, NOTHING][np.concatenate(guesses)]
        return named


class River:
    """For rows with one class at most."""

    def __init__(self, features: csr_array, members: csr_array) -> None:
        self._features, self._classes = features, members.shape[1]
        self._labels = np.where(np.diff(members.indptr), members.argmax(axis=1), NOTHING)

    def predictions(self, classifier: Classifier) -> Array:
        return np.array([*map(_stepper(classifier), self._rows(classifier), self._labels.tolist())])

    def seconds(self, classifier: Classifier) -> float:
        """The CPU time for a document, once the classifier knows every class."""
        step, rows, labels = _stepper(classifier), [*self._rows(classifier)], self._labels.tolist()
        for label in range(self._classes):
            step({NOTHING: 1.0}, label, False)
        # timeit pauses the garbage collector, which would charge river for our corpus.
        return timeit(lambda: [*map(step, rows, labels)], timer=thread_time, number=1) / len(rows)

    def _rows(self, classifier: Classifier) -> Iterator[dict[int, float]]:
        rows = unit_rows(self._features) if classifier == "softmax" else self._features
        for start, end in pairwise(rows.indptr):
            terms, values = rows.indices[start:end].tolist(), rows.data[start:end].tolist()
            yield dict(zip(terms, values, strict=True))


def _stepper(classifier: Classifier) -> Callable[..., int]:
    from river import linear_model, multiclass, naive_bayes, optim

    one_vs_rest: Any = multiclass.OneVsRestClassifier
    model: Any = {
        "naive-bayes": naive_bayes.MultinomialNB(),  # type: ignore[no-untyped-call]
        "softmax": linear_model.SoftmaxRegression(optim.AdaGrad(ADAGRAD_RATE, ADAGRAD_EPSILON)),
        "logistic": one_vs_rest(linear_model.LogisticRegression()),
        "passive-aggressive": one_vs_rest(linear_model.PAClassifier()),
    }[classifier]

    def step(x: dict[int, float], label: int, predicted: bool = True) -> int:
        # MultinomialNB divides by zero if it has learnt only empty documents.
        guess = model.predict_one(x if getattr(model, "n_terms", 1) else {}) if predicted else None
        if label != NOTHING:
            model.learn_one(x, label)
        return NOTHING if guess is None else int(guess)

    return step

"""river's four usual online classifiers, compiled. The tuner and `evaluate` both score with them.

| Name | In river |
|---|---|
| naive-bayes | `MultinomialNB()` |
| softmax | `SoftmaxRegression(AdaGrad(0.5))`, on documents scaled to length 1 |
| logistic | `OneVsRestClassifier(LogisticRegression())` |
| passive-aggressive | `OneVsRestClassifier(PAClassifier())` |

Each predicts a document and then learns it. A document may be in several classes, or in none.
"""

from typing import Literal, NamedTuple, get_args

import numpy as np
from scipy.sparse import csr_array

from termsieve.models.jit import Array, at, kernel, step

Classifier = Literal["naive-bayes", "softmax", "logistic", "passive-aggressive"]
CLASSIFIERS: tuple[Classifier, ...] = get_args(Classifier)
_BAYES, _SOFTMAX, _LOGISTIC, _PASSIVE = range(4)
NOTHING = -1  # The guess of a classifier that has learnt no class yet.
ADAGRAD_RATE, ADAGRAD_EPSILON, SGD_RATE = 0.5, 1e-8, 0.01
_single = np.float32


class Rows(NamedTuple):
    """Document d has the `terms` and `values` from `offsets[d]`, and classes from `starts[d]`."""

    offsets: Array
    terms: Array
    values: Array
    starts: Array
    classes: Array

    @classmethod
    def of(cls, features: csr_array, members: csr_array) -> "Rows":
        """From documents by terms, and documents by classes."""
        parts = features.indptr, features.indices, features.data, members.indptr, members.indices
        types = np.int64, np.int32, np.float32, np.int64, np.int32
        return cls(*map(np.asarray, parts, types))


class State(NamedTuple):
    """What one classifier has learnt."""

    weights: Array  # Terms by classes.
    sums: Array  # The same shape: naive Bayes's counts, or AdaGrad's squared gradients.
    seen: Array  # The terms that it has learnt from.
    documents: Array  # Of each class.
    totals: Array  # For each class: naive Bayes's sum of values, or an intercept.
    vocabulary: Array  # One number: how many terms it has learnt from.

    @classmethod
    def blank(cls, terms: int, classes: int) -> "State":
        weights, sums = np.zeros((2, terms, classes), np.float32)
        documents, totals = np.zeros((2, classes))
        return cls(weights, sums, np.zeros(terms, bool), documents, totals, np.zeros(1))

    def copy(self, kind: int) -> "State":
        """Two of the classifiers never write to `sums`, which is half of the work."""
        shared = self.sums if kind in (_LOGISTIC, _PASSIVE) else None
        return State(*(each if each is shared else each.copy() for each in self))


def predictions(classifier: Classifier, features: csr_array, members: csr_array) -> Array:
    """A new classifier's guess for each row: a column of `members`, or NOTHING.

    A row with no class is predicted and not learnt.
    """
    state = State.blank(features.shape[1], members.shape[1])
    return train(CLASSIFIERS.index(classifier), state, Rows.of(features, members))[0]


def hits(guesses: Array, members: csr_array) -> Array:
    """Whether each guess is one of its row's classes."""
    rows = np.repeat(np.arange(len(guesses)), np.diff(members.indptr))
    return np.bincount(rows, members.indices == guesses[rows], len(guesses)) > 0


@kernel
def train(kind: int, state: State, rows: Rows) -> tuple[Array, Array]:
    """Predict and learn each row. Returns the guesses, and by how much the truth led the rest."""
    count, classes = len(rows.offsets) - 1, len(state.documents)
    guesses, margins = np.empty(count, np.int64), np.empty(count)
    scores, truth = np.empty(classes, np.float32), np.zeros(classes, np.float32)
    for row in range(count):
        terms = rows.terms[rows.offsets[row] : rows.offsets[row + 1]]
        values = rows.values[rows.offsets[row] : rows.offsets[row + 1]]
        own = rows.classes[rows.starts[row] : rows.starts[row + 1]]
        for k in own:
            truth[k] = 1
        total, squares = _score(kind, state, terms, values, scores)
        guesses[row], margins[row] = _judge(scores, truth, state.documents)
        if len(own):
            if kind == _BAYES:
                _count(state, terms, values, own, total)
            elif kind == _SOFTMAX:
                _descend(state, terms, values, squares, scores, truth, len(own))
            else:
                _separate(state, terms, values, squares, scores, truth, kind == _PASSIVE)
        for k in own:
            truth[k] = 0
            state.documents[k] += 1
    return guesses, margins


@step
def _score(
    kind: int, state: State, terms: Array, values: Array, scores: Array
) -> tuple[float, float]:
    """Fill `scores`, and return the sum of the values and of their squares."""
    scores[:] = total = squares = 0.0
    for j in range(len(terms)):
        value, line = values[j], state.weights[at(terms[j])]
        total, squares = total + value, squares + value * value
        for k in range(len(scores)):
            scores[k] += value * line[k]
    for k in range(len(scores)):
        if kind == _BAYES:
            size = _single(max(state.totals[k] + state.vocabulary[0], 1))
            scores[k] += np.log(_single(max(state.documents[k], 1))) - total * np.log(size)
        elif kind == _SOFTMAX:
            scores[k] /= np.sqrt(max(squares, 1e-30))
        else:
            scores[k] += state.totals[k]
    return total, squares


@step
def _judge(scores: Array, truth: Array, documents: Array) -> tuple[int, float]:
    guess, right, wrong = NOTHING, -1e30, -1e30
    for k in range(len(scores)):
        if documents[k]:
            if scores[k] > max(right, wrong):
                guess = k
            if truth[k]:
                right = max(right, scores[k])
            else:
                wrong = max(wrong, scores[k])
    return guess, right - wrong


@step
def _count(state: State, terms: Array, values: Array, own: Array, total: float) -> None:
    for k in own:
        state.totals[k] += total
        for j in range(len(terms)):
            term = at(terms[j])
            state.sums[term, k] += values[j]
            state.weights[term, k] = np.log(_single(1) + state.sums[term, k])
            state.vocabulary[0] += not state.seen[term]
            state.seen[term] = True


@step
def _descend(
    state: State,
    terms: Array,
    values: Array,
    squares: float,
    scores: Array,
    truth: Array,
    tags: int,
) -> None:
    """One step of AdaGrad. `scores` become the gradient's factor for each class."""
    top, total = _single(-1e30), 1e-30
    for k in range(len(scores)):
        top = max(top, scores[k]) if state.documents[k] else top
    for k in range(len(scores)):
        scores[k] = np.exp(max(scores[k] - top, _single(-20))) if state.documents[k] else 0
        total += scores[k]
    for k in range(len(scores)):
        scores[k] = (scores[k] / total - truth[k] / tags) / np.sqrt(max(squares, 1e-30))
    for j in range(len(terms)):
        value, line, history = values[j], state.weights[at(terms[j])], state.sums[at(terms[j])]
        for k in range(len(scores)):
            gradient = value * scores[k]
            history[k] += gradient * gradient
            rate = _single(ADAGRAD_RATE) / np.sqrt(history[k] + _single(ADAGRAD_EPSILON))
            line[k] -= rate * gradient


@step
def _separate(
    state: State,
    terms: Array,
    values: Array,
    squares: float,
    scores: Array,
    truth: Array,
    passive: bool,
) -> None:
    """One step for each class against the rest. `scores` become the steps."""
    moving = 0
    for k in range(len(scores)):
        sign = _single(2) * truth[k] - _single(1)
        if passive:
            rate = min(max(1 - sign * scores[k], 0) / squares, 1) if squares else 0.0
        else:
            rate = SGD_RATE / (1 + np.exp(min(sign * scores[k], _single(30))))
        scores[k] = sign * rate if state.documents[k] or truth[k] else 0
        state.totals[k] += scores[k]
        moving += scores[k] != 0
    if 4 * moving <= len(scores):  # Passive-aggressive leaves most classes alone.
        for k in range(len(scores)):
            for j in range(len(terms) * (scores[k] != 0)):
                state.weights[at(terms[j]), k] += values[j] * scores[k]
        return
    for j in range(len(terms)):
        value, line = values[j], state.weights[at(terms[j])]
        for k in range(len(scores)):
            line[k] += value * scores[k]

"""Skip-gram that slides: each training goes on from the last one's vectors, on new text only.

The first has nothing to go on from, so it is the hyperplane paper's own batch training.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.text.index import rows_of
from termsieve.models.vectors.settings import SkipGramSettings
from termsieve.models.vectors.table import Vectors, WindowText, WordVectors

if TYPE_CHECKING:
    from gensim.models import Word2Vec

HEAD_START = 500_000  # After n words, new ones get HEAD_START / n passes, or `skipgram.share`.
RATE = 0.025  # gensim's learning rate, for `skipgram.epochs` passes.
MOST_HASTE = 3  # Fewer passes take longer steps, up to so many times as long.
_LONGEST_SENTENCE = 10_000  # gensim ignores the rest of a longer one.


class Lesson(NamedTuple):
    """A copy of the text for one training, since the window moves on meanwhile."""

    keys: Array  # Of all the window's terms.
    documents: list[Array]  # Their words, as places in `keys`.
    epochs: int
    rate: float
    dimensions: int


class SkipGram:
    def __init__(self, background: bool = False) -> None:
        self._background = background
        # A row is a word's vector, and then its vector as a context, which training needs too.
        self._trained: WordVectors | None = None
        self._training: Future[WordVectors] | None = None
        self._arrived = self._seen = 0  # The documents, and their words, up to the last training.
        self._credit = 0.0  # Words that may still be trained.
        self._known = 0  # The documents up to the last training that has ended.

    def awaits_refresh(self, arrived: int) -> bool:
        """Whether a training has ended that has doubled the documents known, or is the last."""
        ended = self._training is not None and self._training.done()
        return ended and (self._arrived >= 2 * self._known or arrived == self._arrived)

    def collect(self) -> None:
        """Take the result of a training that has ended, or raise its error."""
        if (training := self._training) and training.done():
            self._training, self._known = None, self._arrived
            self._trained = training.result()

    def of(self, window: WindowText) -> Vectors | None:
        """Train on what is new, or start to. None while most of the window waits for that."""
        self.collect()
        if not self._training and (lesson := self._lesson(window)):
            self._training = Future()
            work = partial(_settle, self._training, partial(train, lesson, self._trained))
            if self._background:
                # Not an executor's thread, for which the process would wait when it ends.
                threading.Thread(target=work, name="skipgram", daemon=True).start()
            else:
                work()
                self.collect()
        if not self._trained or (self._training and window.arrived - self._known > window.size / 2):
            return None
        return self._trained.of(window.terms.keys, part=0)

    def _lesson(self, window: WindowText) -> Lesson | None:
        settings = window.settings.skipgram
        if self._trained and self._trained.values.shape[2] != settings.dimensions:
            self._trained = None
        first = max(0, window.size - (window.arrived - self._arrived)) if self._trained else 0
        tokens = window.tokens[window.offsets[first] :]
        is_word = ~(window.phrases[tokens] | window.stems[window.offsets[first] :])
        ends = np.r_[0, np.cumsum(is_word)][window.offsets[first:] - window.offsets[first]]
        words, new = tokens[is_word], int(ends[-1])
        self._arrived, self._seen = window.arrived, self._seen + new
        if not new:
            return None

        if self._trained:
            epochs, chosen = self._afforded(ends, settings)
        else:
            oldest, last = np.searchsorted(ends, [new - settings.tokens, new])
            epochs, chosen = settings.epochs, np.arange(min(oldest, last - 1), last)
        documents = [words[ends[d] : ends[d + 1]] for d in chosen if ends[d] < ends[d + 1]]
        keys = window.terms.keys.copy()
        rate = RATE * min(MOST_HASTE, settings.epochs / epochs)
        return Lesson(keys, documents, epochs, rate, settings.dimensions) if documents else None

    def _afforded(self, ends: Array, settings: SkipGramSettings) -> tuple[int, Array]:
        """How many passes the new documents get, and which of them. `ends` counts their words."""
        new = int(ends[-1])
        passes = min(settings.epochs, max(settings.share, HEAD_START / self._seen))
        self._credit = min(self._credit + passes * new, settings.epochs * settings.tokens)
        epochs = max(1, min(settings.epochs, round(self._credit / new)))
        # Documents at even steps through the new text, so that no part of it is passed over.
        share = min(self._credit / epochs, settings.tokens, new) / new
        chosen = np.flatnonzero(np.diff(np.ceil(np.arange(len(ends)) * share)) > 0)
        self._credit -= epochs * (ends[chosen + 1] - ends[chosen]).sum()
        return epochs, chosen


def train(lesson: Lesson, earlier: WordVectors | None) -> WordVectors:
    """Terms that left the window go."""
    counts = np.bincount(np.concatenate(lesson.documents), minlength=len(lesson.keys))
    terms = np.flatnonzero(counts)
    terms = terms[np.argsort(-counts[terms], kind="stable")]  # So common ones stay in the cache.
    rows = rows_of(earlier.slots, lesson.keys) if earlier else np.full(len(counts), -1)
    listed = np.r_[terms, np.flatnonzero((rows >= 0) & (counts == 0))]
    blank = np.zeros((1, 2, lesson.dimensions), np.float32)
    values = (earlier.values if earlier else blank).take(rows[listed], axis=0)

    # A gensim vocabulary can grow but not slide, so each training has a model of its own.
    model = model_of(counts[terms], lesson, seed=1 + (len(earlier.keys) if earlier else 0))
    known = np.flatnonzero(rows[terms] >= 0)
    model.wv.vectors[known], model.syn1neg[known] = values[known, 0], values[known, 1]
    numbers = np.empty(len(counts), np.int64)
    numbers[terms] = np.arange(len(terms))
    sentences = [
        numbers[words[start : start + _LONGEST_SENTENCE]].tolist()
        for words in lesson.documents
        for start in range(0, len(words), _LONGEST_SENTENCE)
    ]
    model.train(sentences, total_examples=len(sentences), epochs=lesson.epochs)
    values[: len(terms), 0], values[: len(terms), 1] = model.wv.vectors, model.syn1neg
    return WordVectors(lesson.keys[listed], values)


def model_of(counts: Array, lesson: Lesson, seed: int) -> "Word2Vec":
    """The paper's model of the words 0, 1, …, given their occurrences: five negatives, no word cut.

    gensim's `build_vocab` would give the same, but it loops in Python, and with many rare words
    takes nearly as long as training.
    """
    from gensim.models import Word2Vec

    # One worker and a seed make the vectors reproducible.
    model = Word2Vec(
        vector_size=lesson.dimensions, alpha=lesson.rate, sg=1, negative=5, workers=1, seed=seed
    )
    model.wv.index_to_key = model.wv.key_to_index = range(len(counts))
    rarity = model.sample * counts.sum() / counts
    chances = np.minimum(np.sqrt(rarity) + rarity, 1)  # That an occurrence is trained on.
    model.wv.expandos["sample_int"] = (chances * (2**32 - 1)).astype(np.uint32)
    odds = np.cumsum(counts**model.ns_exponent)  # Of being drawn as a negative.
    model.cum_table = np.round(odds / odds[-1] * (2**31 - 1)).astype(np.uint32)
    model.init_weights()
    return model


def _settle(future: Future[WordVectors], work: Callable[[], WordVectors]) -> None:
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)

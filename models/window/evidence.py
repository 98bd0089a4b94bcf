"""What a window says about its terms: the input of every stoplist method and weighting."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_array

from termsieve.models.jit import Array, at, kernel
from termsieve.models.settings import ModelSettings
from termsieve.models.vectors.embeddings import Embeddings
from termsieve.models.window.retention import UNLABELLED
from termsieve.models.window.window import Window

MAX_CLASSES = 10_000
MIN_CLASS_DOCUMENTS = 2
CATEGORY_SIZE = 900  # The weight-surface paper's; we rescale to it so that unequal classes compare.
Result = TypeVar("Result")


class Evidence:
    """A view of the window, valid until that next changes.

    `df` and `tf` are classes by terms: the documents of a class that hold a term, and the term's
    occurrences in them. `documents` and `occurrences` count unlabelled documents too.
    """

    def __init__(
        self, window: Window, settings: ModelSettings, embeddings: Embeddings | None = None
    ) -> None:
        self.settings = settings
        self.embeddings = embeddings or Embeddings()
        self.terms = window.vocabulary.terms
        self.tokens, self.offsets = window.tokens, window.offsets
        self.size, self.arrived = len(window), window.arrived
        self.classes, self.sizes, self.labels = _counted_classes(window)

        self.turns = window.documents["turn"]  # The order in which the labels came.

        width, height = len(self.terms.keys), len(self.classes)
        groups = np.where(self.labels == UNLABELLED, height, self.labels).astype(np.int16)
        order = np.argsort(groups, kind="stable")
        starts = np.r_[0, np.cumsum(self.sizes), self.size]
        rows, columns, df, tf, self.documents, self.occurrences = _count(
            self.tokens, self.offsets, order, starts, width
        )
        end = rows[height]
        self.df = csr_array((df[:end], columns[:end], rows[:-1]), (height, width))
        self._tf = tf[:end]
        self._results: dict[object, Any] = {}

    def once(self, compute: Callable[["Evidence"], Result]) -> Result:
        """Share one computation between a stoplist method and a weighting."""
        if compute not in self._results:
            self._results[compute] = compute(self)
        result: Result = self._results[compute]
        return result

    @cached_property
    def tf(self) -> csr_array:
        return csr_array((self._tf, self.df.indices, self.df.indptr), self.df.shape)

    @cached_property
    def members(self) -> csr_array:
        """Documents by classes: 1 where the document counts for the class."""
        known = self.labels != UNLABELLED
        cells = np.ones(known.sum(), np.int8), self.labels[known], np.r_[0, known.cumsum()]
        return csr_array(cells, (self.size, len(self.classes)))

    @cached_property
    def phrases(self) -> Array:
        """Which terms are pairs of words."""
        if not self.settings.tokenizer.phrases:
            return np.zeros(len(self.terms.keys), bool)
        return self.terms.phrases()

    @cached_property
    def labelled(self) -> Array:
        """How many labelled documents hold each term."""
        return self.sum_by_term(self.df.data)

    @cached_property
    def rows(self) -> Array:
        """The class of each stored cell of `df` and `tf`."""
        return np.repeat(np.arange(len(self.classes)), np.diff(self.df.indptr))

    def plane(self, counts: csr_array) -> tuple[Array, Array]:
        """Each cell on the reference plane: x in its class, and y, the mean over the others."""
        x = counts.data * (CATEGORY_SIZE / self.sizes)[self.rows]
        others = self.sum_by_term(x)[counts.indices] - x
        return x, np.maximum(others, 0) / max(1, len(self.classes) - 1)

    def sum_by_term(self, cells: Array) -> Array:
        return np.bincount(self.df.indices, cells, len(self.terms.keys))

    def max_by_term(self, cells: Array) -> Array:
        """The largest of each term's cells, and never less than 0."""
        largest = np.zeros(len(self.terms.keys))
        np.maximum.at(largest, self.df.indices, cells)
        return largest

    def newest(self, budget: int) -> range:
        """The latest documents that together have at most `budget` terms; one at least."""
        first = int(np.searchsorted(self.offsets, self.offsets[-1] - budget))
        return range(min(first, self.size - 1), self.size)


def _counted_classes(window: Window) -> tuple[list[str], Array, Array]:
    """The classes with enough documents, by name; their sizes; and each document's among them."""
    labels, names = window.documents["label"], list(window.classes)
    sizes = np.bincount(labels[labels != UNLABELLED], minlength=len(names))
    least = MIN_CLASS_DOCUMENTS
    if len(sizes) > MAX_CLASSES:
        least = max(least, np.sort(sizes)[-MAX_CLASSES - 1] + 1)
    counted = sorted(np.flatnonzero(sizes >= least).tolist(), key=names.__getitem__)
    numbers = np.full(len(names) + 1, UNLABELLED)
    numbers[counted] = range(len(counted))
    return [names[number] for number in counted], sizes[counted], numbers[labels]


@kernel
def _count(
    tokens: Array, offsets: Array, order: Array, starts: Array, width: int
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """Frequencies in each group of documents as sparse rows, and then over all the groups."""
    cells = min(len(tokens), width * (len(starts) - 1))
    rows, columns = np.zeros(len(starts), np.int32), np.empty(cells + 1, np.int32)
    df, tf = np.empty(cells, np.int32), np.empty(cells, np.int32)
    documents, occurrences = np.zeros(width, np.int64), np.zeros(width, np.int64)
    # A term's last document, documents and occurrences sit together: one cache miss a token.
    tally = np.zeros((width, 3), np.int32)
    filled = 0
    for group in range(len(starts) - 1):
        for document in order[starts[group] : starts[group + 1]]:
            for j in range(offsets[document], offsets[document + 1]):
                term = tokens[at(j)]
                if not tally[term, 2]:
                    columns[filled] = term
                    filled += 1
                tally[term, 1] += tally[term, 0] != document + 1
                tally[term, 0] = document + 1
                tally[term, 2] += 1
        for cell in range(rows[group], filled):
            term = columns[cell]
            df[cell], tf[cell] = tally[term, 1], tally[term, 2]
            documents[term] += df[cell]
            occurrences[term] += tf[cell]
            tally[term, 1] = tally[term, 2] = 0
        rows[group + 1] = filled
    return rows, columns, df, tf, documents, occurrences

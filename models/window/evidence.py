"""What a window says about its terms: the input of every stoplist method and weighting."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from termsieve.models.jit import Array, at, kernel
from termsieve.models.settings import ModelSettings
from termsieve.models.vectors.embeddings import Embeddings
from termsieve.models.window.repeats import retries
from termsieve.models.window.retention import UNLABELLED
from termsieve.models.window.window import Window

MAX_CLASSES = 10_000
MIN_CLASS_DOCUMENTS = 2
CATEGORY_SIZE = 900  # The weight-surface paper's; we rescale to it so that unequal classes compare.
Result = TypeVar("Result")


class Evidence:
    """A view of the window, valid until that next changes.

    `members` is documents by classes: 1 where the document counts for the class. `df` and `tf` are
    classes by terms: the documents of a class that hold a term, and the term's occurrences in
    them. `documents` and `occurrences` count every document once, labelled or not.
    """

    def __init__(
        self,
        window: Window,
        settings: ModelSettings,
        embeddings: Embeddings | None = None,
        seen: int = 0,
    ) -> None:
        self.settings = settings
        self.embeddings = embeddings or Embeddings()
        self.terms = window.vocabulary.terms
        self.tokens, self.offsets = window.tokens, window.offsets
        self.size, self.arrived = len(window), window.arrived
        self.classes, self.sizes, self.members = _counted_classes(window)
        self.known = np.diff(self.members.indptr) > 0  # Which documents count for some class.
        # The order in which the labels came. The last snapshot has seen none after `seen`.
        self.turns, self.seen = window.documents["turn"], seen
        self._prints = window.documents["fingerprint"]

        by_class, width = self.members.tocsc(), len(self.terms.keys)
        rows, columns, df, self._tf, self.labelled, occurrences = self._count(
            by_class.indices, by_class.indptr
        )
        self.df = csr_array((df, columns, rows), (len(self.classes), width))
        if self.members.nnz > self.known.sum():  # A document with tags was counted for each.
            self.labelled, occurrences = self._totals(np.flatnonzero(self.known))
        unlabelled, more = self._totals(np.flatnonzero(~self.known))
        self.documents, self.occurrences = self.labelled + unlabelled, occurrences + more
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
    def labels(self) -> Array:
        """Each document's first class, or UNLABELLED."""
        labels = np.full(self.size, UNLABELLED)
        labels[self.known] = self.members.indices[self.members.indptr[:-1][self.known]]
        return labels

    @cached_property
    def originals(self) -> Array:
        """How many documents hold each term, if up to ten copies of a text count as one."""
        originals: Array = self.documents - self._totals(retries(self._prints))[0]
        return originals

    @cached_property
    def phrases(self) -> Array:
        """Which terms are pairs of words."""
        if not self.settings.tokenizer.phrases:
            return np.zeros(len(self.terms.keys), bool)
        return self.terms.phrases()

    @cached_property
    def stems(self) -> Array:
        """Which of `tokens` are the stem of the word before them."""
        if not self.settings.tokenizer.stems:
            return np.zeros(len(self.tokens), bool)
        stem_of = self.terms.stems().astype(np.int32)
        stems: Array = np.r_[False, stem_of[self.tokens[:-1]] == self.tokens[1:]]
        stems[self.offsets[self.offsets < len(self.tokens)]] = False
        return stems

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

    def _count(self, documents: Array, starts: ArrayLike) -> tuple[Array, ...]:
        order, starts = documents.astype(np.int64), np.array(starts, np.int64)
        return _count(self.tokens, self.offsets, order, starts, len(self.terms.keys))

    def _totals(self, documents: Array) -> tuple[Array, ...]:
        """How many of these documents hold each term, and how often."""
        return self._count(documents, [0, len(documents)])[-2:]


def _counted_classes(window: Window) -> tuple[list[str], Array, csr_array]:
    """The classes with enough documents, by name; their sizes; and their members."""
    names, members = window.members()
    sizes = np.bincount(members.indices, minlength=len(names))
    largest = np.argsort(-sizes, kind="stable")[:MAX_CLASSES]
    counted = np.sort(largest[sizes[largest] >= MIN_CLASS_DOCUMENTS])
    if len(counted) < len(names):
        members = members[:, counted]
    return [names[number] for number in counted.tolist()], sizes[counted], members


@kernel
def _count(
    tokens: Array, offsets: Array, order: Array, starts: Array, width: int
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """Frequencies in each group of documents as sparse rows, and then over all the groups."""
    cells = min((offsets[order + 1] - offsets[order]).sum(), width * (len(starts) - 1))
    rows, columns = np.zeros(len(starts), np.int32), np.empty(cells + 1, np.int32)
    df, tf = np.empty(cells, np.int32), np.empty(cells, np.int32)
    documents, occurrences = np.zeros(width, np.int64), np.zeros(width, np.int64)
    # A term's last document, documents and occurrences sit together: one cache miss a token.
    tally = np.zeros((width, 3), np.int32)
    filled = 0
    for group in range(len(starts) - 1):
        for member in range(starts[group], starts[group + 1]):
            document = order[member]
            for j in range(offsets[document], offsets[document + 1]):
                term = tokens[at(j)]
                if not tally[term, 2]:
                    columns[filled] = term
                    filled += 1
                tally[term, 1] += tally[term, 0] != member + 1
                tally[term, 0] = member + 1
                tally[term, 2] += 1
        for cell in range(rows[group], filled):
            term = columns[cell]
            df[cell], tf[cell] = tally[term, 1], tally[term, 2]
            documents[term] += df[cell]
            occurrences[term] += tf[cell]
            tally[term, 1] = tally[term, 2] = 0
        rows[group + 1] = filled
    return rows, columns[:filled], df[:filled], tf[:filled], documents, occurrences

"""What a window says about its terms: the input of every stoplist method and weighting."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_array

from termsieve.models.jit import Array
from termsieve.models.settings import ModelSettings
from termsieve.models.vectors.embeddings import Embeddings
from termsieve.models.window.cells import Cells, cells_of, count, sum_by_term
from termsieve.models.window.repeats import retries
from termsieve.models.window.window import Window

MAX_CLASSES = 10_000
MIN_CLASS_DOCUMENTS = 2
CATEGORY_SIZE = 900  # The weight-surface paper's; we rescale to it so that unequal classes compare.
# A document is outsized past this many terms and this many times the median. Counted whole, a few
# such would give their class most of the vocabulary. Only their two ends count: a tenth as much.
OUTSIZED_TERMS, OUTSIZED_MEDIANS = 10_000, 20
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
        lengths = window.documents["length"]
        self.longest = OUTSIZED_TERMS  # A document with more terms is outsized.
        if lengths.max(initial=0) > self.longest:
            self.longest = max(self.longest, OUTSIZED_MEDIANS * int(np.median(lengths)))

        self.df, self.labelled, occurrences = self._by_class(occurrences=False)
        self._tagged = self.members.nnz > self.known.sum()
        if self._tagged:  # A document was counted for each of its tags.
            self.labelled, occurrences = self._totals(np.flatnonzero(self.known))
        self._labelled_occurrences = occurrences
        unlabelled, more = self._totals(np.flatnonzero(~self.known))
        # A term from the middle of an outsized document was not counted, but it is there.
        self.documents = np.maximum(self.labelled + unlabelled, 1)
        self.occurrences = np.maximum(occurrences + more, 1)
        self._results: dict[object, Any] = {}

    def once(self, compute: Callable[["Evidence"], Result]) -> Result:
        """Share one computation between a stoplist method and a weighting."""
        if compute not in self._results:
            self._results[compute] = compute(self)
        result: Result = self._results[compute]
        return result

    @cached_property
    def tf(self) -> csr_array:
        return self._by_class(occurrences=True)[0]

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

    def placer(self, counts: csr_array) -> Callable[[Cells], tuple[Array, Array]]:
        """Puts cells of `df` or `tf` on the reference plane: x in their class, y in the others.

        y is the mean over the other classes. Tags overlap, so with those it is the frequency in
        the documents outside the class.
        """
        scales, others = CATEGORY_SIZE / self.sizes, max(1, len(self.classes) - 1)
        totals = sum_by_term(counts, lambda cells: cells.counts * scales[cells.classes])
        once = self.labelled if counts is self.df else self._labelled_occurrences
        outside = self.known.sum() - self.sizes

        def place(cells: Cells) -> tuple[Array, Array]:
            x = cells.counts * scales[cells.classes]
            if not self._tagged:
                return x, np.maximum(totals[cells.terms] - x, 0) / others
            rest = outside[cells.classes]
            y = CATEGORY_SIZE * (once[cells.terms] - cells.counts) / np.maximum(rest, 1)
            return x, np.where(rest, y, x)

        return place

    def plane(self, counts: csr_array) -> tuple[Array, Array]:
        """The x and y of all cells at once."""
        return self.placer(counts)(cells_of(counts, 0, len(self.classes)))

    def _by_class(self, occurrences: bool) -> tuple[csr_array, Array, Array]:
        """`tf` or `df`, and the sums of `df` and of `tf` over the classes."""
        members = self.members
        documents = np.arange(self.size).repeat(np.diff(members.indptr))
        order = documents[np.argsort(members.indices.astype(np.int16), kind="stable")]
        starts = np.concatenate([[0], self.sizes.cumsum()])
        *cells, df, tf = self._count(order, starts, occurrences)
        return csr_array(tuple(cells), (len(self.classes), len(df))), df, tf

    def _totals(self, documents: Array) -> tuple[Array, ...]:
        """How many of these documents hold each term, and how often."""
        return self._count(documents, np.array([0, len(documents)]), False)[-2:]

    def _count(self, order: Array, starts: Array, repeats: bool) -> tuple[Array, ...]:
        width = len(self.terms.keys)
        return count(self.tokens, self.offsets, order, starts, width, self.longest, repeats)


def _counted_classes(window: Window) -> tuple[list[str], Array, csr_array]:
    """The classes with enough documents, by name; their sizes; and their members."""
    names, rows, classes = window.members()
    sizes = np.bincount(classes, minlength=len(names))
    largest = np.argsort(-sizes, kind="stable")[:MAX_CLASSES]
    counted = np.sort(largest[sizes[largest] >= MIN_CLASS_DOCUMENTS])
    numbers = np.full(len(names), -1, np.int32)
    numbers[counted] = np.arange(len(counted))
    kept = numbers[classes] >= 0
    starts = np.bincount(rows[kept] + 1, minlength=len(window) + 1).cumsum(dtype=np.int32)
    cells = np.ones(starts[-1], np.int8), numbers[classes[kept]], starts
    members = csr_array(cells, (len(window), len(counted)))
    return [names[number] for number in counted.tolist()], sizes[counted], members

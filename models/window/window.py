"""The sliding window: recent documents, as sequences of term numbers.

Every count and centroid is derived from these, so a document that leaves takes all of its
contribution with it.
"""

from collections.abc import Sequence

import numpy as np

from termsieve.models.jit import Array, at, gathered, grown, kernel
from termsieve.models.text.terms import Terms, Vocabulary
from termsieve.models.text.tokenizer import Tokens
from termsieve.models.window.labels import Classes
from termsieve.models.window.observations import Positions
from termsieve.models.window.repeats import fingerprints
from termsieve.models.window.retention import ENTRY, UNLABELLED, max_terms, retained
from termsieve.models.window.settings import WindowSettings

MAX_VOCABULARY = 1_000_000
MAX_SPELLING = 32 * 2**20  # Bytes, of all its terms together.


class Window:
    def __init__(self, settings: WindowSettings) -> None:
        self.settings = settings
        self.vocabulary = Vocabulary()
        self.ends: dict[str, int] = {}  # For each source, the offset after the last one learnt.
        self.arrived = 0
        self.turn = 0  # Documents that have got a label.
        self.copies = 0  # Labelled documents that have left as one copy too many.
        self._bounded = 0  # The length of `tokens` after the last slide.
        self._labels: dict[Classes, int] = {(): UNLABELLED}
        self._documents, self._size = np.empty(0, ENTRY), 0
        self._tokens, self._offsets = np.empty(0, np.uint32), np.zeros(1, np.int64)

    def __len__(self) -> int:
        return self._size

    @property
    def documents(self) -> Array:
        return self._documents[: self._size]

    @property
    def tokens(self) -> Array:
        """The term numbers of all documents, end to end."""
        return self._tokens[: self._offsets[self._size]]

    @property
    def offsets(self) -> Array:
        """Where each document starts in `tokens`, and where the last ends."""
        return self._offsets[: self._size + 1]

    @property
    def headroom(self) -> tuple[int, int]:
        """How many more terms, and bytes of terms, it can surely take before it must slide."""
        occurrences = self._bounded + max_terms(self.settings) // 4 - len(self.tokens)
        terms = MAX_VOCABULARY * 3 // 2 - len(self.vocabulary)
        return min(occurrences, terms), 2 * MAX_SPELLING - len(self.vocabulary.terms.text)

    @property
    def overgrown(self) -> bool:
        return min(self.headroom) <= 0

    def add(self, tokens: Tokens, times: Array, places: Array) -> Array:
        """Append unlabelled documents, and return their entries."""
        first, count, start = self._size, len(times), len(self.tokens)
        self._tokens = grown(self._tokens, start + len(tokens.keys))
        self._offsets = grown(self._offsets, first + count + 1)
        self._documents = grown(self._documents, first + count)
        self._size += count
        self.offsets[first:] = start + tokens.offsets
        self.vocabulary.number(tokens, self.tokens[start:])

        new = self.documents[first:]
        new.view(np.uint8).fill(0)
        new["label"], new["label_at"] = UNLABELLED, -1
        new["length"] = tokens.offsets[1:] - tokens.offsets[:-1]
        new["arrival"] = np.arange(self.arrived, self.arrived + count)
        new["time"], new["text_at"] = times, places
        new["fingerprint"] = fingerprints(tokens.keys, tokens.offsets)
        self.arrived += count
        return new

    def numbered(self, labels: Sequence[Classes]) -> Array:
        """What the entries of documents with these classes hold as their label."""
        for label in dict.fromkeys(labels):
            self._labels.setdefault(label, len(self._labels) - 1)
        return np.fromiter(map(self._labels.__getitem__, labels), np.int32, len(labels))

    def placed(self, positions: Positions | None, count: int) -> Array:
        """Positions as entries hold them. From now on they count as learnt."""
        if not positions:
            return np.full((count, 2), -1)
        for source in dict.fromkeys(positions.sources):
            self.ends.setdefault(source, 0)
        numbers = {source: number for number, source in enumerate(self.ends)}
        sources = np.fromiter(map(numbers.__getitem__, positions.sources), np.int64, count)
        ends, offsets = np.array(list(self.ends.values())), np.array(positions.offsets)
        np.maximum.at(ends, sources, offsets + 1)
        self.ends.update(zip(numbers, ends.tolist(), strict=True))
        return np.column_stack([sources, offsets])

    def by_source(self, places: Array) -> list[Array]:
        """For each source of `ends`, the offsets among these places, ascending."""
        if not self.ends:
            return []
        bits = 63 - len(self.ends).bit_length()  # One number sorts faster than two.
        packed = np.sort((places[:, 0] << bits) + places[:, 1])
        sources, offsets = packed >> bits, packed & (1 << bits) - 1
        return np.split(offsets, np.searchsorted(sources, range(len(self.ends))))[1:]

    def members(self) -> tuple[list[str], Array, Array]:
        """The classes in order; and for each class of each document, its row and the class."""
        names = sorted(set().union(*self._labels))
        numbers = {name: number for number, name in enumerate(names)}
        classes = np.array([numbers[name] for label in self._labels for name in label], np.uint32)
        starts, labels = np.cumsum([0, *map(len, self._labels)]), self.documents["label"]
        classes, starts = gathered(classes, starts, labels + np.int64(1))
        return names, np.arange(self._size).repeat(np.diff(starts)), classes

    def class_sizes(self) -> dict[str, int]:
        names, _, classes = self.members()
        sizes = np.bincount(classes, minlength=len(names)).tolist()
        return {name: size for name, size in zip(names, sizes, strict=True) if size}

    def rows_of(self, arrivals: Sequence[int]) -> Array:
        return _search(self.documents["arrival"], np.array(arrivals, np.int64))

    def spelt(self, rows: Array) -> tuple[Terms, Array]:
        """The terms of these documents end to end, and where each document starts."""
        numbers, offsets = gathered(self.tokens, self.offsets, rows)
        return self.vocabulary.terms.take(numbers), offsets

    def retained(self, now: float) -> Array:
        """A mask of the documents within the bounds."""
        keep, copies = retained(self.documents, *self.members()[1:], now, self.settings)
        self.copies += copies
        return keep

    def keep(self, documents: Array) -> None:
        """Let go of the documents outside a mask, and of what only they had."""
        if not documents.all():
            self._compact(documents, np.ones(len(self.vocabulary), bool))
        if len(self.vocabulary) > MAX_VOCABULARY or len(self.vocabulary.terms.text) > MAX_SPELLING:
            self._compact(np.ones(self._size, bool), self._commonest())
        self._bounded = len(self.tokens)
        numbers, labels = self.documents["label"] + 1, list(self._labels)
        used = np.bincount(numbers, minlength=len(labels)) > 0
        used[0] = True
        if not used.all():
            self.documents["label"] = used.cumsum()[numbers] - 2
            self._labels = {labels[old]: new for new, old in enumerate(used.nonzero()[0], -1)}

    def _commonest(self) -> Array:
        """A mask of the commonest terms. Newer ones win ties, so that a new term can get in."""
        occurrences = _occurrences(self.tokens, len(self.vocabulary))
        order = np.argsort(occurrences, kind="stable")[::-1][:MAX_VOCABULARY]
        chosen = np.zeros(len(occurrences), bool)
        chosen[order] = np.diff(self.vocabulary.terms.offsets)[order].cumsum() <= MAX_SPELLING
        return chosen

    def _compact(self, documents: Array, terms: Array) -> None:
        lengths, rows = _renumber(self.tokens, self.offsets, documents, terms)
        self.vocabulary = Vocabulary(self.vocabulary.terms.take(rows))
        # Indexing and assigning would copy field by field, which takes ten times as long.
        kept = self.documents.compress(documents)
        kept["length"], self._size = lengths, len(kept)
        self.documents.view(np.uint8)[:], self.offsets[1:] = kept.view(np.uint8), lengths.cumsum()


@kernel
def _search(column: Array, wanted: Array) -> Array:
    """numpy would first copy the whole column."""
    return np.searchsorted(column, wanted)


@kernel
def _renumber(tokens: Array, offsets: Array, documents: Array, terms: Array) -> tuple[Array, Array]:
    """Keep the masked documents and terms, in place, numbering terms afresh as they appear.

    Returns the new length of each kept document, and the old number of each new term.
    """
    unmet, dropped = -1, -2
    numbers = np.empty(len(terms), np.int32)
    for term in range(len(terms)):
        numbers[term] = unmet if terms[term] else dropped
    lengths, rows = np.empty(len(documents), np.int32), np.empty(len(terms), np.int64)
    written = kept = size = 0
    for document in range(len(documents)):
        if not documents[document]:
            continue
        start = written
        for j in range(offsets[document], offsets[document + 1]):
            term = tokens[at(j)]
            number = numbers[term]
            if number < 0:
                if number == dropped:
                    continue
                number = numbers[term] = size
                rows[size] = term
                size += 1
            tokens[at(written)] = number
            written += 1
        lengths[kept] = written - start
        kept += 1
    return lengths[:kept], rows[:size]


@kernel
def _occurrences(tokens: Array, size: int) -> Array:
    """Each term's count, up to a ceiling that lets a radix sort rank them."""
    counts = np.zeros(size, np.uint8)
    for term in tokens:
        counts[term] += counts[term] < 255
    return counts

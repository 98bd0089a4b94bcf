"""The sliding window: recent documents, as sequences of term numbers.

Every count and centroid is derived from these, so a document that leaves takes all of its
contribution with it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from termsieve.models.jit import Array, at, grown, kernel
from termsieve.models.text.terms import Vocabulary
from termsieve.models.text.tokenizer import Tokens
from termsieve.models.window.retention import DOCUMENT, UNLABELLED, retained
from termsieve.models.window.settings import WindowSettings

MAX_VOCABULARY = 1_000_000
CLOCK_DOCUMENTS = 15  # The stream's time is the median of so many, which a stray date cannot move.


class Positions(NamedTuple):
    """Where each document of a batch came from."""

    sources: Sequence[str]
    offsets: Sequence[int]


class Window:
    def __init__(self, settings: WindowSettings) -> None:
        self.settings = settings
        self.vocabulary = Vocabulary()
        self.classes: dict[str, int] = {}
        self.ends: dict[str, int] = {}  # For each source, the offset after the last one learnt.
        self.arrived = 0
        self.now = np.nan  # The stream's event time, if it has one.
        self.untimely = 0  # Documents that came later, or earlier, than the window's age.
        self._turn = 0
        self._documents, self._size = np.empty(0, DOCUMENT), 0
        self._tokens, self._length = np.empty(0, np.uint32), 0
        self._recent_times = np.full(CLOCK_DOCUMENTS, np.nan)

    def __len__(self) -> int:
        return self._size

    @property
    def documents(self) -> Array:
        return self._documents[: self._size]

    @property
    def tokens(self) -> Array:
        """The term numbers of all documents, end to end."""
        return self._tokens[: self._length]

    @property
    def offsets(self) -> Array:
        """Where each document starts in `tokens`, and where the last ends."""
        offsets = np.zeros(self._size + 1, np.int64)
        np.cumsum(self.documents["length"], out=offsets[1:])
        return offsets

    def add(
        self,
        tokens: Tokens,
        classes: Sequence[str | None],
        times: Sequence[float | None] | None = None,
        positions: Positions | None = None,
    ) -> Array:
        """Append documents, and return their term numbers. None leaves until `slide`."""
        count, length = len(classes), len(tokens.keys)
        self._tokens = grown(self._tokens, self._length + length)
        numbers = self._tokens[self._length : self._length + length]
        self.vocabulary.number(tokens, numbers)

        self._documents = grown(self._documents, self._size + count)
        new, known = self._documents[self._size : self._size + count], self.classes
        new["label"] = [
            UNLABELLED if c is None else known.setdefault(c, len(known)) for c in classes
        ]
        new["length"] = tokens.offsets[1:] - tokens.offsets[:-1]
        new["arrival"] = np.arange(self.arrived, self.arrived + count)
        new["turn"] = self._turn + np.cumsum(new["label"] != UNLABELLED)
        new["time"] = self._timed(np.array(times, float)) if times is not None else np.nan
        new["source"], new["offset"] = self._placed(positions) if positions else (-1, -1)

        self._size, self._length = self._size + count, self._length + length
        self.arrived, self._turn = self.arrived + count, int(new["turn"][-1])
        return numbers

    def slide(self) -> None:
        """Let go of the documents past the bounds, and of what only they had."""
        if not self._size:
            return
        keep = retained(self.documents, self.now, self.settings)
        if not keep.all():
            self._compact(keep, np.ones(len(self.vocabulary), bool))
        if len(self.vocabulary) > MAX_VOCABULARY:
            self._compact(np.ones(self._size, bool), self._commonest(MAX_VOCABULARY))

    def held(self) -> dict[str, Array]:
        """For each source, the offsets of its documents in the window."""
        sources, offsets = self.documents["source"], self.documents["offset"]
        order = np.argsort(sources, kind="stable")
        parts = np.split(offsets[order], np.searchsorted(sources[order], range(len(self.ends))))
        return dict(zip(self.ends, parts[1:], strict=True))

    def _timed(self, times: Array) -> Array:
        """Times to expire by: the stream's where there is none, and never far ahead of it."""
        age, dated = self.settings.age, ~np.isnan(times)
        history = np.concatenate([self._recent_times, times[dated]])
        self._recent_times = history[-CLOCK_DOCUMENTS:]
        self.now = float(_medians(self._recent_times)[0])
        if not age:
            return times
        clock = _medians(history)[np.cumsum(dated)]
        self.untimely += int((abs(times - clock) > age).sum())
        expiry: Array = np.where(dated, np.minimum(times, clock + age), clock)
        return expiry

    def _placed(self, positions: Positions) -> tuple[list[int], Sequence[int]]:
        for source, offset in dict(zip(*positions, strict=True)).items():
            self.ends[source] = max(self.ends.get(source, 0), offset + 1)
        numbers = {source: number for number, source in enumerate(self.ends)}
        return [numbers[source] for source in positions.sources], positions.offsets

    def _commonest(self, count: int) -> Array:
        """A mask of the commonest terms. Newer ones win ties, so that a new term can get in."""
        occurrences = _occurrences(self.tokens, len(self.vocabulary))
        chosen = np.zeros(len(occurrences), bool)
        chosen[np.argsort(occurrences, kind="stable")[-count:]] = True
        return chosen

    def _compact(self, documents: Array, terms: Array) -> None:
        lengths, rows = _renumber(self.tokens, self.offsets, documents, terms)
        self.vocabulary = Vocabulary(self.vocabulary.terms.take(rows))
        kept = self.documents[documents]
        kept["length"] = lengths

        labelled, names = kept["label"] != UNLABELLED, list(self.classes)
        present, kept["label"][labelled] = np.unique(kept["label"][labelled], return_inverse=True)
        self.classes = {names[old]: new for new, old in enumerate(present.tolist())}
        self._size, self._length = len(kept), int(lengths.sum())
        self._documents[: self._size] = kept


def _medians(times: Array) -> Array:
    """The lower median of each run of CLOCK_DOCUMENTS, without the NaNs that begin a stream."""
    runs = np.sort(sliding_window_view(times, CLOCK_DOCUMENTS))
    middles: Array = runs[np.arange(len(runs)), ((runs == runs).sum(axis=1) - 1) // 2]
    return middles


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
            if numbers[term] == unmet:
                numbers[term], rows[size] = size, term
                size += 1
            tokens[at(written)] = numbers[term]
            written += numbers[term] != dropped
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

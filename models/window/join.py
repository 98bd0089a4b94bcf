"""Documents and labels meet by id, in either order, and each id is one document of the window."""

from collections.abc import Iterable, Sequence
from itertools import chain, compress, islice, pairwise
from typing import NamedTuple

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.settings import ModelSettings
from termsieve.models.text.terms import Terms
from termsieve.models.text.tokenizer import Tokens
from termsieve.models.window.observations import DOCUMENT, LABEL_ONLY, Observations
from termsieve.models.window.retention import max_terms
from termsieve.models.window.waiting import Document, Label, Place, WaitingLabels
from termsieve.models.window.window import Window

LEAST_ROOM = 100_000  # For waiting documents, and for as many waiting labels.
_AT_ONCE = 250  # Documents that are spelt out together.


class Match(NamedTuple):
    """A document got a label at this row of the batch."""

    row: int
    document: Document
    label: object


class Join:
    def __init__(self, window: Window, settings: ModelSettings) -> None:
        self.matched = 0  # Labels that found their document, having come apart from it.
        self.expired = 0  # Documents that ran out of time or room to wait.
        self.unmatched = 0  # Labels that did.
        self.erased = 0
        self._window, self._wait = window, float(settings.labels.wait)
        self._stems = settings.tokenizer.stems
        self._room = max(LEAST_ROOM, 2 * settings.window.documents)
        self._known: dict[str, Document] = {}
        self._inside: dict[int, Document] = {}  # By arrival.
        self._waiting: dict[str, Document] = {}  # The oldest first, inside the window or not.
        self._returning: dict[str, Document] = {}  # Labelled while they were outside.
        self._labels = WaitingLabels(self._room)
        self._departed: dict[str, int] = {}  # The turns of those that the last snapshot still has.
        self.seen = 0  # The last turn whose label that snapshot has seen.

    def __bool__(self) -> bool:
        return bool(self._known)

    @property
    def waiting_documents(self) -> int:
        return len(self._waiting)

    @property
    def waiting_labels(self) -> int:
        return len(self._labels.by_key)

    def turns(self, batch: Observations) -> Array:
        """For each row, when its document first got a label, or 0."""
        turns, rows = np.zeros(len(batch), np.int64), batch.kinds == DOCUMENT
        keys = list(compress(batch.keys, rows.tolist()))
        if not (self._known.keys().isdisjoint(keys) and self._departed.keys().isdisjoint(keys)):
            turns[rows] = list(map(self._turn, keys))
        return turns

    def may_label(self, batch: Observations, labelled: Array) -> Array:
        """A mask with every row that would give a document its label, and few others."""
        documents = batch.kinds == DOCUMENT
        coming = set(compress(batch.keys, documents.tolist()))
        partnered = [key in coming or key in self._known for key in batch.keys]
        awaited = [key in self._labels.by_key for key in batch.keys]
        rows: Array = labelled & partnered | documents & awaited
        return rows

    def take(
        self,
        batch: Observations,
        times: Array,
        places: Array,
        entries: Array,
        restoring: bool = False,
    ) -> list[Match]:
        """Join a batch, whose documents the window has just taken as `entries`."""
        matches: list[Match] = []
        changed: list[Document] = []
        gone: list[int] = []
        wait, counts = np.inf if restoring else self._wait, (self.matched, self.unmatched)
        new = zip(entries["arrival"].tolist(), entries["fingerprint"].tolist(), strict=True)
        columns = batch.keys, batch.kinds.tolist(), batch.labels, batch.classes
        rows = zip(*columns, times.tolist(), zip(*places.T.tolist(), strict=True), strict=True)
        for row, (key, kind, value, names, time, place) in enumerate(rows):
            label = Label(value, names, time, place) if names else None
            document = old = self._known.get(key)
            if kind == DOCUMENT:
                document = Document(key, *next(new), time, place)
                label = self._arrive(document, old, label, wait, gone)
            elif kind == LABEL_ONLY:
                document = self._find(key, label, wait, restoring) if label else None
            elif key:
                self._erase(key, gone)
                continue
            if document and label:
                edited = old and old.fingerprint != document.fingerprint
                if edited or label.classes != document.classes:
                    matches.append(Match(row, document, label.value))
                self._label(document, label)
            if document and document.classes and document.terms is None:
                changed.append(document)
        self._write(changed)
        self._window.documents["gone"][self._window.rows_of(gone)] = True
        if restoring:
            self.matched, self.unmatched = counts
        return matches

    def tokens(self, documents: Sequence[Document]) -> Tokens:
        inside = [each for each in documents if each.terms is None]
        terms, offsets = self._window.spelt(self._rows_of(inside))
        if len(inside) < len(documents):
            spelt = iter(_split(terms, offsets))
            texts = [next(spelt) if each.terms is None else each.terms for each in documents]
            terms = Terms.parse(b"".join(texts))
            offsets = terms.offsets.searchsorted(np.cumsum([0, *map(len, texts)]))
        return terms.as_tokens(offsets, self._stems)

    def bring_back(self) -> None:
        """Put the documents that got their label outside the window into it again."""
        returning = iter(self._returning.values())
        while documents := list(islice(returning, _AT_ONCE)):
            times, places = [each.time for each in documents], [each.place for each in documents]
            entries = self._window.add(self.tokens(documents), np.array(times), np.array(places))
            for document, arrival in zip(documents, entries["arrival"].tolist(), strict=True):
                document.arrival, document.terms = arrival, None
                self._inside[arrival] = document
            self._write(documents)
        self._returning.clear()

    def release(self, rows: Array) -> None:
        """These rows are about to leave the window. Those that wait for a label go on waiting."""
        if not self._inside:
            return
        arrivals, waiting = self._window.documents["arrival"][rows].tolist(), []
        for document in filter(None, [self._inside.pop(arrival, None) for arrival in arrivals]):
            if document.key in self._waiting:
                waiting.append(document)
            else:
                self._forget(document)
        for start in range(0, len(waiting), _AT_ONCE):
            documents = waiting[start : start + _AT_ONCE]
            spelt = _split(*self._window.spelt(self._rows_of(documents)))
            for document, terms in zip(documents, spelt, strict=True):
                document.terms = terms

    def expire(self, now: float) -> None:
        """End the wait of what is too old, and of the oldest documents past the room for them."""
        oldest = now - self._wait
        self.unmatched += self._labels.expire(oldest)
        documents = list(self._waiting.values())[::-1]
        timely = ~(np.array([each.time for each in documents]) < oldest)
        text = np.cumsum(timely * [len(each.terms or b"") for each in documents])
        fits = (timely.cumsum() <= self._room) & (text <= 4 * max_terms(self._window.settings))
        for row in np.flatnonzero(~(timely & fits)).tolist():
            document = documents[row]
            del self._waiting[document.key]
            self.expired += 1
            if document.terms is not None:
                self._forget(document)

    def mark_seen(self) -> None:
        """A new snapshot has seen the labels of the window, and no others."""
        self.seen = self._window.turn
        self._departed.clear()

    def labelled(self) -> list[str]:
        """The ids whose labels are in the window. Just after a refresh, its snapshot's too."""
        return [each.key for each in self._inside.values() if each.classes]

    def places(self) -> tuple[Array, Array, Array]:
        """Outside the window: of labelled texts, of waiting texts, and of labels."""
        returning, early = self._returning.values(), self._labels.by_key.values()
        return (
            _array(each.place for each in returning),
            _array(each.place for each in self._waiting.values() if each.terms is not None),
            _array([each.label_place for each in returning] + [each.place for each in early]),
        )

    def _arrive(
        self,
        document: Document,
        old: Document | None,
        label: Label | None,
        wait: float,
        gone: list[int],
    ) -> Label | None:
        """Let a document replace its earlier self. Return the label that it gets now, if any."""
        if not (key := document.key):
            return label
        document.turn = old.turn if old else self._departed.get(key, 0)
        if old:
            self.matched += bool(label and key in self._waiting)
            document.classes, document.label_place = old.classes, old.label_place
            self._remove(old, gone)
        elif early := self._labels.pop(key):
            if document.time - early.time > wait:
                self.unmatched += 1
            else:
                self.matched, label = self.matched + 1, label or early
        self._known[key] = self._inside[document.arrival] = document
        if not label and not document.classes:
            self._waiting[key] = document
        return label

    def _find(self, key: str, label: Label, wait: float, restoring: bool) -> Document | None:
        """The document of a label that came alone. If it is still to come, the label waits."""
        document = self._known.get(key)
        if document and (
            document.classes or (key in self._waiting and not label.time - document.time > wait)
        ):
            self.matched += 1
            return document
        if document or not key:
            self.unmatched += 1
            return None
        self._labels.add(key, label)
        self.unmatched += 0 if restoring else self._labels.trim()
        return None

    def _label(self, document: Document, label: Label) -> None:
        document.classes, document.label_place = label.classes, label.place
        if not document.turn:
            document.turn = self._window.turn = self._window.turn + 1
        if self._waiting.pop(document.key, None) and document.terms is not None:
            self._returning[document.key] = document

    def _erase(self, key: str, gone: list[int]) -> None:
        self._labels.pop(key)
        if document := self._known.get(key):
            self._remove(document, gone)
            self.erased += 1

    def _remove(self, document: Document, gone: list[int]) -> None:
        if self._inside.pop(document.arrival, None):
            gone.append(document.arrival)
        self._waiting.pop(document.key, None)
        self._returning.pop(document.key, None)
        self._forget(document)

    def _forget(self, document: Document) -> None:
        del self._known[document.key]
        if 0 < document.turn <= self.seen:
            self._departed[document.key] = document.turn

    def _turn(self, key: str) -> int:
        return document.turn if (document := self._known.get(key)) else self._departed.get(key, 0)

    def _rows_of(self, documents: Sequence[Document]) -> Array:
        return self._window.rows_of([each.arrival for each in documents])

    def _write(self, documents: Sequence[Document]) -> None:
        """Give the window the labels of these documents."""
        if documents:
            entries, rows = self._window.documents, self._rows_of(documents)
            entries["label"][rows] = self._window.numbered([each.classes for each in documents])
            entries["turn"][rows] = [each.turn for each in documents]
            entries["label_at"][rows] = _array(each.label_place for each in documents)


def _array(places: Iterable[Place]) -> Array:
    return np.fromiter(chain.from_iterable(places), np.int64).reshape(-1, 2)


def _split(terms: Terms, offsets: Array) -> list[bytes]:
    """Each document's terms, with a newline after each."""
    text = terms.text.tobytes()
    return [text[start:end] for start, end in pairwise(terms.offsets[offsets].tolist())]

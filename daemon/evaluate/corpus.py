"""A corpus in memory: its labels joined to its documents, sampled to a size, and checked."""

import hashlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from termsieve.daemon.config import Config
from termsieve.daemon.evaluate.sources import Entry, Source
from termsieve.errors import InputError
from termsieve.models.jit import Array
from termsieve.models.window.evidence import MAX_CLASSES, MIN_CLASS_DOCUMENTS
from termsieve.models.window.labels import Classes

MIN_LABELLED = 100
DOCUMENTS = 50_000  # With CHARACTERS, what keeps a default run quick.
CHARACTERS = 40_000_000
SORTED = 0.1  # Labels that change less than this share as often as chance are in sorted runs.


class Document(NamedTuple):
    text: str
    classes: Classes
    delay: int  # Its label comes after so many more documents.
    time: float | None
    group: str | None


@dataclass(frozen=True)
class Corpus:
    name: str
    documents: list[Document]
    classes: list[str]  # The largest first.
    notes: list[str]  # What the reader of the results should know.

    @property
    def texts(self) -> list[str]:
        return [document.text for document in self.documents]

    @property
    def labels(self) -> list[Classes]:
        return [document.classes for document in self.documents]

    @cached_property
    def members(self) -> csr_array:
        """Documents by classes."""
        numbers = {name: number for number, name in enumerate(self.classes)}
        columns = [n for names in self.labels for n in sorted(map(numbers.__getitem__, names))]
        offsets = np.cumsum([0, *map(len, self.labels)])
        cells = np.ones(len(columns), int), np.array(columns, int), offsets
        return csr_array(cells, (len(self.documents), len(self.classes)))

    @cached_property
    def y(self) -> Array:
        """The largest class of each labelled document."""
        offsets = self.members.indptr
        largest: Array = self.members.indices[offsets[:-1][np.diff(offsets) > 0]]
        return largest

    def take(self, rows: Iterable[int]) -> "Corpus":
        return Corpus(self.name, [self.documents[row] for row in rows], self.classes, self.notes)

    def single(self) -> "Corpus":
        """The documents that have exactly one class, as in both papers."""
        documents = [document for document in self.documents if len(document.classes) == 1]
        sizes = Counter(document.classes[0] for document in documents)
        names = [name for name, size in sizes.most_common() if size >= MIN_CLASS_DOCUMENTS]
        documents = [each for each in documents if sizes[each.classes[0]] >= MIN_CLASS_DOCUMENTS]
        if len(names) < 2 or len(documents) < MIN_LABELLED:
            raise InputError(f"--study needs {MIN_LABELLED} documents that have one class each")
        return Corpus(self.name, documents, names, self.notes)

    def is_sorted(self) -> bool:
        sizes = np.bincount(y := self.y)
        by_chance = len(y) * (1 - ((sizes / len(y)) ** 2).sum())
        changes = np.count_nonzero(np.diff(y))
        return bool(0 < changes < max(SORTED * by_chance, np.count_nonzero(sizes)))


@dataclass
class _Joined:
    """All that has come for one id. Places count the entries of the source."""

    lot: float  # A sample is those with the lowest lots.
    document: Entry | None = None
    place: int = 0
    classes: Classes = ()
    label_place: int = 0

    @property
    def characters(self) -> int:
        return len(self.document.text or "") if self.document else 0


def read_corpus(
    path: Path | None,
    config: Config,
    documents: int | None = None,
    classes: int = MAX_CLASSES,
    group: str | None = None,
) -> Corpus:
    """A uniform sample, in its order. An id is one document, with its newest text and label."""
    source = Source(path, config, group, documents or DOCUMENTS)
    limits = (documents, np.inf) if documents else (DOCUMENTS, CHARACTERS)
    joined, total = _sampled(source, *limits)
    notes, pairs = source.notes, [(each, each.document) for each in joined if each.document]
    if total:
        notes.append(
            f"Using a random {len(pairs):,} of the {total:,} documents, in their order; "
            "--documents changes that."
        )
    if unmatched := len(joined) - len(pairs):
        notes.append(f"Labels that have the id of no document are left out: {unmatched:,} of them.")
    try:
        labels = [each.classes for each, _ in pairs]
        names = _classes(source.name, labels, classes, config.fields.label, notes)
    except InputError as error:
        raise InputError(". ".join([str(error), *(n.rstrip(".") for n in notes)])) from None
    pairs.sort(key=lambda pair: pair[0].place)
    places, scored, found = [each.place for each, _ in pairs], set(names), []
    for row, (each, entry) in enumerate(pairs):
        own = tuple(name for name in each.classes if name in scored)
        delay = max(0, bisect_right(places, each.label_place) - 1 - row) if own else 0
        found.append(Document(entry.text or "", own, delay, entry.time, entry.group))
    return Corpus(source.name, found, names, notes)


def _sampled(source: Source, most: int, characters: float) -> tuple[list[_Joined], int | None]:
    """Also how many documents there were, if not all are kept. Memory holds two samples at most."""
    kept: dict[str | int, _Joined] = {}
    lots, total, held, cut = Random(0), 0, 0, 1.0
    for place, entry in enumerate(source):
        total += entry.text is not None
        lot = lots.random() if entry.id is None else _lot(entry.id)
        key = place if entry.id is None else entry.id
        if entry.text is None and not entry.classes:
            kept.pop(key, None)
        elif lot < cut:
            joined = kept.setdefault(key, _Joined(lot))
            if entry.text is not None:
                joined.place = joined.place if joined.document else place
                joined.document, held = entry, held + len(entry.text)
            if entry.classes:
                joined.label_place = joined.label_place if joined.classes else place
                joined.classes = entry.classes
        if len(kept) > 2 * most or held > 2 * characters:
            cut = _cut(kept.values(), most, characters) or cut
            kept = {key: each for key, each in kept.items() if each.lot < cut}
            held = sum(each.characters for each in kept.values())
    cut = _cut(kept.values(), most, characters) or cut
    return [each for each in kept.values() if each.lot < cut], total if cut < 1 else None


def _lot(identity: str) -> float:
    """The same for a document and its label, so that a sample has both or neither."""
    digest = hashlib.blake2b(identity.encode(errors="replace"), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48


def _cut(candidates: Iterable[_Joined], most: int, characters: float) -> float | None:
    """The lowest lot that does not fit."""
    for count, each in enumerate(sorted(candidates, key=lambda each: each.lot)):
        characters -= each.characters
        if count == most or characters < 0:
            return each.lot
    return None


def _classes(
    name: str, labels: list[Classes], most: int, field: str, notes: list[str]
) -> list[str]:
    sizes, labelled = Counter(n for names in labels for n in names), sum(map(bool, labels))
    if not labels:
        raise InputError(f"{name} has no documents")
    if not sizes:
        raise InputError(f"no document of {name} has a label in `{field}`; check fields.label")
    if len(sizes) == 1 and labelled > 1:
        raise InputError(f"{name} has only one class in `{field}`; evaluating needs two or more")
    if labelled < MIN_LABELLED:
        raise InputError(
            f"{name} has too few labelled documents: {labelled}, "
            f"where evaluating needs {MIN_LABELLED}"
        )
    usable = [label for label, size in sizes.most_common() if size >= MIN_CLASS_DOCUMENTS]
    scored = set(usable[:most])
    if len(usable) < 2 or sum(not scored.isdisjoint(names) for names in labels) < MIN_LABELLED:
        raise InputError(
            f"{name} has too few documents that share a class: `{field}` takes {len(sizes):,} "
            f"values in {labelled:,} documents; check fields.label"
        )
    if lonely := len(sizes) - len(usable):
        notes.append(f"Labels that occur only once count as no label: {lonely:,} of them.")
    if len(usable) > most:
        notes.append(
            f"Scoring the {most:,} largest of {len(usable):,} classes, and treating the others as "
            "unlabelled; --classes changes that."
        )
    return usable[:most]

"""A corpus in memory: read as the daemon reads it, sampled to a size, and checked."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from termsieve.connectors.files.reader import Reader
from termsieve.connectors.formats.codec import Codec
from termsieve.daemon.config import Config
from termsieve.daemon.filter.filter import Filter
from termsieve.daemon.process.progress_bar import progress
from termsieve.errors import InputError
from termsieve.models.jit import Array
from termsieve.models.window.evidence import MAX_CLASSES, MIN_CLASS_DOCUMENTS
from termsieve.models.window.labels import class_of
from termsieve.models.window.retention import UNLABELLED

MIN_LABELLED = 100
DOCUMENTS = 50_000  # With CHARACTERS, what keeps a default run quick.
CHARACTERS = 75_000_000
SORTED = 0.1  # Labels that change less than this share as often as chance are in sorted runs.


class Document(NamedTuple):
    lot: float  # A sample is the documents with the lowest lots.
    text: str
    label: str | None
    time: float | None
    group: str | None


@dataclass(frozen=True)
class Corpus:
    name: str
    documents: list[Document]
    classes: list[str]  # The largest first.
    y: Array  # Each document's place in `classes`, or UNLABELLED.
    notes: list[str]  # What the reader of the results should know.

    @property
    def texts(self) -> list[str]:
        return [document.text for document in self.documents]

    @property
    def labels(self) -> list[str | None]:
        return [None if number == UNLABELLED else self.classes[number] for number in self.y]

    def take(self, rows: Array) -> "Corpus":
        documents = [self.documents[row] for row in rows]
        return Corpus(self.name, documents, self.classes, self.y[rows], self.notes)

    def labelled(self) -> "Corpus":
        return self.take(np.flatnonzero(self.y != UNLABELLED))

    def is_sorted(self) -> bool:
        y = self.y[self.y != UNLABELLED]
        by_chance = len(y) * (1 - ((np.bincount(y) / len(y)) ** 2).sum())
        changes = np.count_nonzero(np.diff(y))
        return bool(changes < max(SORTED * by_chance, len(self.classes)))


def read_corpus(
    path: Path,
    config: Config,
    documents: int | None = None,
    classes: int = MAX_CLASSES,
    group: str | None = None,
) -> Corpus:
    """Read it all, and keep a uniform sample in its order. Memory holds two samples at most."""
    limits = (documents, np.inf) if documents else (DOCUMENTS, CHARACTERS)
    kept: list[Document] = []
    notes: list[str] = []
    total, characters, cut = 0, 0, 1.0
    with Reader(path, config.fields, config.files) as reader:
        for document in _documents(reader, config, group, notes):
            total += 1
            if document.lot < cut:
                kept.append(document)
                characters += len(document.text)
            if len(kept) > 2 * limits[0] or characters > 2 * limits[1]:
                kept, cut = _sample(kept, cut, *limits)
                characters = sum(len(document.text) for document in kept)
    kept, _ = _sample(kept, cut, *limits)
    if len(kept) < total:
        notes.append(
            f"Using a random {len(kept):,} of the {total:,} documents, in their order; "
            "--documents changes that."
        )
    try:
        names = _classes(reader.name, kept, classes, config.fields.label, notes)
    except InputError as error:
        raise InputError(". ".join([str(error), *notes])) from None
    numbers = {name: number for number, name in enumerate(names)}
    y = np.array([numbers.get(document.label or "", UNLABELLED) for document in kept])
    return Corpus(reader.name, kept, names, y, notes)


def _documents(
    reader: Reader, config: Config, group: str | None, notes: list[str]
) -> Iterator[Document]:
    decoder, lots = Filter(config), Random(0)
    grouper = Codec(replace(config.fields, label=group)) if group else None
    accepted, rejected, first = 0, 0, ""
    with progress(f"Reading {reader.name}", reader.size) as advance:
        for chunk in reader:
            batch = decoder.decode(chunk.values)
            rejections = batch.rejections | chunk.broken
            groups = grouper.decode(chunk.values).labels if grouper else None
            decoder.check_first_run(len(chunk.values) - len(rejections), rejections.values())
            for row, text in enumerate(batch.texts):
                if row in rejections:
                    rejected += 1
                    first = first or f"line {chunk.lines[row]}: {rejections[row].detail}"
                    continue
                accepted += 1
                label, time = class_of(batch.labels[row]), batch.times[row] if batch.times else None
                member = class_of(groups[row]) if groups else None
                yield Document(lots.random(), text, label, time, member)
            advance(reader.consumed)
    if rejected and not accepted:
        raise InputError(f"{reader.name} has no usable record; {first}")
    if rejected:
        notes.append(
            f"Left out {rejected:,} of {accepted + rejected:,} records, which the daemon would "
            f"reject. The first is at {first}."
        )


def _sample(
    documents: list[Document], cut: float, most: int, characters: float
) -> tuple[list[Document], float]:
    """The lowest lots that fit, and the lowest that did not."""
    for count, document in enumerate(sorted(documents, key=lambda document: document.lot)):
        characters -= len(document.text)
        if count == most or characters < 0:
            cut = document.lot
            break
    return [document for document in documents if document.lot < cut], cut


def _classes(
    name: str, documents: list[Document], most: int, field: str, notes: list[str]
) -> list[str]:
    sizes = Counter(document.label for document in documents if document.label is not None)
    if not documents:
        raise InputError(f"{name} has no documents")
    if not sizes:
        raise InputError(
            f"no document of {name} has a label: a single value in `{field}`; check fields.label"
        )
    if len(sizes) == 1 and sizes.total() > 1:
        raise InputError(f"{name} has only one class in `{field}`; evaluating needs two or more")
    if sizes.total() < MIN_LABELLED:
        raise InputError(
            f"{name} has too few labelled documents: {sizes.total()}, "
            f"where evaluating needs {MIN_LABELLED}"
        )
    usable = [label for label, size in sizes.most_common() if size >= MIN_CLASS_DOCUMENTS]
    if len(usable) < 2 or sum(sizes[label] for label in usable[:most]) < MIN_LABELLED:
        raise InputError(
            f"{name} has too few documents that share a class: `{field}` takes {len(sizes):,} "
            f"values in {sizes.total():,} documents; check fields.label"
        )
    if lonely := len(sizes) - len(usable):
        notes.append(f"Labels that occur only once count as no label: {lonely:,} of them.")
    if len(usable) > most:
        notes.append(
            f"Scoring the {most:,} largest of {len(usable):,} classes, and treating the others as "
            "unlabelled; --classes changes that."
        )
    return usable[:most]

"""The newest labelled documents, each with what was known of its terms before its label came."""

import zlib
from typing import NamedTuple

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.methods.fused import UNKNOWN_PHRASE, UNKNOWN_WORD, Traits
from termsieve.models.snapshot import kernel
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.text.index import index_of, rows_of
from termsieve.models.window.evidence import Evidence

MAX_CLASSES = 100  # Scoring costs time for each class, so only the largest take part.
MAX_TERMS = 2000  # Of one document, so that a few huge ones cannot fill the sample.
OVERHEAD = 4  # A document costs as much to score as this many more terms.


class Known(NamedTuple):
    """The terms that a snapshot could list, and their traits."""

    keys: Array
    traits: Array  # Traits by terms.

    def of(self, keys: Array, phrases: Array) -> Array:
        rows = rows_of(index_of(self.keys), keys)
        columns = np.concatenate([self.traits, UNKNOWN_PHRASE, UNKNOWN_WORD], axis=1)
        return columns.take(rows - (rows < 0) * phrases, axis=1)


class Sample(NamedTuple):
    """Documents in the order of their labels. It holds hashes, and so no text."""

    lengths: Array  # Of each document, in occurrences of terms.
    keys: Array  # Of each occurrence, like the next two.
    emitted: Array  # The value that went out, at a term's first place in its document; else 0.
    columns: Array  # Traits by occurrences.
    tags: Array  # How many classes each document has.
    classes: Array  # Those, end to end.

    @property
    def traits(self) -> Traits:
        return Traits(*self.columns)

    def followed_by(self, later: "Sample") -> "Sample":
        return Sample(*(np.concatenate(pair, axis=-1) for pair in zip(self, later, strict=True)))

    def newest(self, size: float) -> "Sample":
        first = len(self.lengths) - _fitting(self.lengths, size)
        term, tag = self.lengths[:first].sum(), self.tags[:first].sum()
        occurrences = self.keys[term:], self.emitted[term:], self.columns[:, term:]
        return Sample(self.lengths[first:], *occurrences, self.tags[first:], self.classes[tag:])


def sampled(evidence: Evidence, turn: int, applied: Snapshot, known: Known, size: float) -> Sample:
    """The newest documents with labels after that turn, which the applied snapshot has not seen."""
    members, names = evidence.members, evidence.classes
    if len(names) > MAX_CLASSES:
        largest = np.argsort(-evidence.sizes, kind="stable")[:MAX_CLASSES]
        members, names = members[:, largest], [names[number] for number in largest]
    fresh = np.flatnonzero((np.diff(members.indptr) > 0) & (evidence.turns > turn))
    fresh = fresh[np.argsort(evidence.turns[fresh], kind="stable")]
    lengths = np.minimum(evidence.offsets[fresh + 1] - evidence.offsets[fresh], MAX_TERMS)
    first = len(fresh) - _fitting(lengths, size)
    fresh, lengths = fresh[first:], lengths[first:]

    terms = evidence.tokens[_ranges(evidence.offsets[fresh], lengths)]
    tokens = evidence.terms.take(terms).as_tokens(offsets_of(lengths))
    _, picks, values, _ = kernel.weigh(applied.table, tokens)
    emitted = np.zeros(len(terms), np.float32)
    emitted[picks] = values

    columns = known.of(tokens.keys, evidence.phrases[terms])
    tags = members.indptr[fresh + 1] - members.indptr[fresh]
    hashes = np.array([zlib.crc32(name.encode()) for name in names], np.int64)
    classes = hashes[members.indices[_ranges(members.indptr[fresh], tags)]]
    return Sample(lengths, tokens.keys, emitted, columns, tags, classes)


def offsets_of(lengths: Array) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def _fitting(lengths: Array, size: float) -> int:
    """How many of the last documents fit."""
    return int(np.searchsorted(np.cumsum(lengths[::-1] + OVERHEAD), size, "right"))


def _ranges(starts: Array, lengths: Array) -> Array:
    """The numbers from each start, as many as its length, end to end."""
    offsets = offsets_of(lengths)
    numbers: Array = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return numbers

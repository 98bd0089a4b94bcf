"""What the learner takes, and what it gives back."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.text.tokenizer import Tokens, tokenize
from termsieve.models.window.labels import classes_of_each

Times = Sequence[float | None] | None
# What a row is.
DOCUMENT, LABEL_ONLY, TOMBSTONE = range(3)
_LONG_ID = 64


class Positions(NamedTuple):
    """Where each row of a batch came from."""

    sources: Sequence[str]
    offsets: Sequence[int]


class Observations:
    """A tokenized batch. The rows in `label_only` and `tombstones` have no text.

    A label is one value or a list of them, as it was typed. Ids are compared as text.
    """

    def __init__(
        self,
        tokens: Tokens,
        labels: Sequence[object],
        ids: Sequence[object] | None = None,
        times: Times = None,
        positions: Positions | None = None,
        label_only: Collection[int] = (),
        tombstones: Collection[int] = (),
    ) -> None:
        self.tokens, self.labels, self.ids, self.positions = tokens, labels, ids, positions
        self.classes = classes_of_each(labels)
        self.times: Array | None = None if times is None else np.array(times, float)
        self.kinds = np.full(len(labels), DOCUMENT, np.int8)
        if label_only or tombstones:
            self.kinds[list(label_only)], self.kinds[list(tombstones)] = LABEL_ONLY, TOMBSTONE
            self.ids = ids or [None] * len(labels)
        self.keys = keys_of(self.ids) if self.ids else []

    @classmethod
    def of(
        cls,
        texts: Sequence[str],
        labels: Sequence[object],
        tokenizer: TokenizerSettings,
        times: Times = None,
    ) -> "Observations":
        return cls(tokenize(texts, tokenizer), labels, times=times)

    def __len__(self) -> int:
        return len(self.labels)

    def part(self, rows: slice) -> "Observations":
        part = copy(self)
        part.tokens, part.kinds = self.tokens.part(rows), self.kinds[rows]
        part.labels, part.classes = self.labels[rows], self.classes[rows]
        part.ids, part.keys = self.ids and self.ids[rows], self.keys[rows]
        if self.times is not None:
            part.times = self.times[rows]
        if self.positions:
            part.positions = Positions(self.positions.sources[rows], self.positions.offsets[rows])
        return part


class Examples(NamedTuple):
    """Labelled documents to be filtered with `snapshot`, which has seen none of their labels."""

    snapshot: Snapshot
    tokens: Tokens
    ids: Sequence[object]
    labels: Sequence[object]


class Step(NamedTuple):
    """Rows of a batch, the snapshot that is to filter them, and the examples that they gave."""

    rows: slice
    tokens: Tokens
    snapshot: Snapshot
    examples: list[Examples]


class Held(NamedTuple):
    """The records of one source that make up a learner's state, as ascending offsets."""

    window: Array  # Their text is in the window.
    waiting: Array  # Their text has left it, and waits for a label.
    labels: Array  # Their label is a document's, or waits for one.


def roles(positions: Positions, held: Mapping[str, Held]) -> Array:
    """For each field of `Held`, a mask of the positions that it lists."""
    sources, offsets = map(np.array, positions)
    masks = np.zeros((len(Held._fields), len(offsets)), bool)
    for source in held.keys() & positions.sources:
        rows = sources == source
        for mask, listed in zip(masks, held[source], strict=True):
            places = listed.searchsorted(offsets[rows])
            mask[rows] = places < listed.searchsorted(offsets[rows], "right")
    return masks


def only(tokens: Tokens, rows: Array) -> Tokens:
    """The documents of a mask."""
    if rows.all():
        return tokens
    lengths = np.diff(tokens.offsets)
    offsets = np.r_[0, lengths[rows].cumsum()]
    if offsets[-1] == len(tokens.keys):
        return tokens._replace(offsets=offsets)
    kept = rows.repeat(lengths)
    return Tokens(tokens.text, tokens.starts[kept], tokens.ends[kept], tokens.keys[kept], offsets)


def keys_of(ids: Sequence[object]) -> list[str]:
    """Ids as text of bounded length, which is empty where there is none."""
    keys = ["" if each is None else str(each) for each in ids]
    if max(map(len, keys)) < _LONG_ID:
        return keys
    digests = (hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest() for key in keys)
    return [
        key if len(key) < _LONG_ID else digest for key, digest in zip(keys, digests, strict=True)
    ]

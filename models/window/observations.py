"""What the learner takes, and what it gives back."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.text.tokenizer import Tokens, tokenize

Times = Sequence[float | None] | None
# What a row is.
DOCUMENT, LABEL_ONLY, TOMBSTONE = range(3)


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
        self.times: Array | None = None if times is None else np.array(times, float)
        self.kinds = np.full(len(labels), DOCUMENT, np.int8)
        if label_only or tombstones:
            self.kinds[list(label_only)], self.kinds[list(tombstones)] = LABEL_ONLY, TOMBSTONE
            self.ids = ids or [None] * len(labels)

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
        part = Observations(self.tokens.part(rows), self.labels[rows], self.ids and self.ids[rows])
        part.kinds = self.kinds[rows]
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

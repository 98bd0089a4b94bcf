"""Lists of terms as packed bytes, and the vocabulary that numbers them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from termsieve.models.jit import Array, at, gathered, grown, kernel, signed, words_of
from termsieve.models.text.index import at_home, capacity, index_of, key_of, rows_of, slot_of
from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.text.tokenizer import Tokens, is_phrase, tokenize

_NEWLINE = ord("\n")


class Terms(NamedTuple):
    """Term i has `keys[i]` and is spelt from `text[offsets[i]]`, with a newline after it."""

    keys: Array
    text: Array
    offsets: Array

    @classmethod
    def parse(cls, lines: bytes) -> "Terms":
        text = np.frombuffer(lines + bytes(24), np.uint8).copy()
        offsets = np.r_[0, np.flatnonzero(text == _NEWLINE) + 1]
        return cls(_keys(text, offsets), text[: offsets[-1]], offsets)

    @classmethod
    def of(cls, terms: Iterable[str]) -> "Terms":
        return cls.parse("".join(f"{term}\n" for term in terms).encode())

    def take(self, rows: Array) -> "Terms":
        return Terms(self.keys[rows], *gathered(self.text, self.offsets, rows))

    def tolist(self) -> list[str]:
        return self.text.tobytes().decode().split("\n")[:-1]

    def as_tokens(self, offsets: Array, stems: bool = False) -> Tokens:
        """These terms as the occurrences of a batch. `stems` says that words have theirs."""
        edges = self.offsets.astype(np.uint32)
        starts, lengths = edges[:-1].copy(), np.diff(edges) - np.uint32(1)
        if stems:
            rows = self.stems()[:-1]
            words = np.flatnonzero((rows >= 0) & (self.keys[rows] == self.keys[1:]))
            starts[words + 1] = starts[words]
        text = np.r_[self.text, np.zeros(24, np.uint8)]
        return Tokens(text, starts, starts + lengths, self.keys, offsets)

    def phrases(self) -> Array:
        """Which terms are pairs of words."""
        return _phrases(self.text, self.offsets)

    def stems(self) -> Array:
        """The row of each word's stem, or -1. In a text, a stem comes right after its word."""
        tokens = tokenize(self.tolist(), TokenizerSettings(stems=True))
        words = np.flatnonzero(np.diff(tokens.offsets) == 2)
        words = words[tokens.stems()[tokens.offsets[words] + 1]]
        rows = np.full(len(self.keys), -1, np.int32)
        rows[words] = rows_of(index_of(self.keys), tokens.keys[tokens.offsets[words] + 1])
        return rows


class Vocabulary:
    """Gives each term that it meets the next number."""

    def __init__(self, terms: Terms | None = None) -> None:
        self._keys, self._text, self._offsets = terms or Terms.of([])
        self._size = len(self._keys)
        self._index = index_of(self._keys, self._size // 4)

    def __len__(self) -> int:
        return self._size

    @property
    def terms(self) -> Terms:
        offsets = self._offsets[: self._size + 1]
        return Terms(self._keys[: self._size], self._text[: offsets[-1]], offsets)

    def number(self, tokens: Tokens, out: Array) -> None:
        """Write the number of each token to `out`."""
        done = 0
        while True:
            store = self._keys, self._text, self._offsets
            done, self._size = _number(tokens, done, out, self._index, *store, self._size)
            if done == len(tokens.keys):
                return
            self._keys = grown(self._keys, self._size + 1024)
            self._offsets = grown(self._offsets, len(self._keys) + 1)
            self._text = grown(self._text, self._offsets[self._size] + 16384)
            if self._size >= capacity(self._index):
                self._index = index_of(self._keys[: self._size], 1024)


@kernel
def _number(
    tokens: Tokens,
    first: int,
    out: Array,
    index: Array,
    keys: Array,
    text: Array,
    offsets: Array,
    size: int,
) -> tuple[int, int]:
    """Number tokens until they end or a new one does not fit. Return how far, and the new size."""
    room = min(len(keys), len(index) // 2)
    at_home(index, tokens.keys[first:], out[first:])
    for j in range(first, len(tokens.keys)):
        if at(out[at(j)]) < at(size):  # Unsigned, so -1 is past every number.
            continue
        slot = slot_of(index, tokens.keys[at(j)])
        if not index[slot, 0]:
            start, length = tokens.starts[j], signed(tokens.ends[j]) - signed(tokens.starts[j])
            end = offsets[size] + length
            if size >= room or end >= len(text):
                return j, size
            for i in range(length):
                text[offsets[size] + i] = tokens.text[start + i]
            text[end], keys[size], offsets[size + 1] = _NEWLINE, tokens.keys[j], end + 1
            size += 1
            index[slot, 0], index[slot, 1] = tokens.keys[j], size
        out[at(j)] = index[slot, 1] - at(1)
    return len(tokens.keys), size


@kernel
def _keys(text: Array, offsets: Array) -> Array:
    words, keys = words_of(text), np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(keys)):
        keys[row] = key_of(words, offsets[row], offsets[row + 1] - 1)
    return keys


@kernel
def _phrases(text: Array, offsets: Array) -> Array:
    found = np.empty(len(offsets) - 1, np.bool_)
    for row in range(len(found)):
        found[row] = is_phrase(text, offsets[row], offsets[row + 1])
    return found

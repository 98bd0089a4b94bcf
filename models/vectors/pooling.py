"""`emit: vector`: the mean of a document's word vectors, weighted by its features, at length 1."""

import numpy as np

from termsieve.models.jit import Array, at, kernel, words_of
from termsieve.models.snapshot.kernel import Weighed
from termsieve.models.snapshot.render import SCALE
from termsieve.models.text.index import rows_of
from termsieve.models.vectors.table import WordVectors

_OPEN, _CLOSE, _NEWLINE = b"[]\n"
# Every number that a vector of length 1 can hold, with the comma after it, fits in eight bytes.
_NUMBERS = [f"{n / SCALE},".encode() for n in range(-SCALE, SCALE + 1)]
_WORDS = np.array([int.from_bytes(text, "little") for text in _NUMBERS], np.uint64)
_LENGTHS = np.array([len(text) for text in _NUMBERS], np.uint8)


def pool(vectors: WordVectors, weighed: Weighed) -> Array:
    """Documents by dimensions. A document with no term that has a vector gets zeros."""
    rows = rows_of(vectors.slots, weighed.tokens.keys[weighed.picks])
    return _pool(vectors.values, rows, weighed.values, weighed.offsets)


def render(pooled: Array) -> list[bytes]:
    """Each vector as a JSON array, to the three decimals that features have."""
    return _render(pooled).tobytes().split(b"\n")[:-1]


@kernel
def _pool(table: Array, rows: Array, weights: Array, offsets: Array) -> Array:
    pooled = np.zeros((len(offsets) - 1, table.shape[1]), np.float32)
    total = np.empty(table.shape[1], np.float64)  # Wide, so that no file's numbers overflow it.
    for document in range(len(pooled)):
        total[:] = 0
        for j in range(offsets[document], offsets[document + 1]):
            if rows[j] >= 0:
                vector, weight = table[rows[j]], np.float64(weights[j])
                for k in range(len(total)):
                    total[k] += weight * vector[k]
        squares = 0.0
        for k in range(len(total)):
            squares += total[k] * total[k]
        scale, out = 1 / np.sqrt(squares) if squares else 0.0, pooled[document]
        for k in range(len(total)):
            out[k] = total[k] * scale
    return pooled


@kernel
def _render(pooled: Array) -> Array:
    out = np.empty(7 * pooled.size + 2 * len(pooled) + 24, np.uint8)
    words, n = words_of(out), 0
    for vector in pooled:
        out[n] = _OPEN
        n += 1
        for value in vector:
            number = at(value * SCALE + (SCALE + 0.5))
            words[at(n)] = _WORDS[number]
            n += _LENGTHS[number]
        out[n - 1], out[n] = _CLOSE, _NEWLINE
        n += 1
    return out[:n]

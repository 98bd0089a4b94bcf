"""Terms as 64-bit keys, and the hash table from a key to a row.

Terms with one key count as one term. Among a million terms, the chance of any such pair is
about 3 in 100 million.
"""

import secrets

import numpy as np

from termsieve.models.jit import Array, at, kernel, prefetch, signed, step

_ODD = np.uint64(0x9E3779B97F4A7C15)
_AHEAD = 128  # Keys.
_FIRST_MASKS = np.array([256 ** min(n, 8) - 1 for n in range(17)], np.uint64)
_SECOND_MASKS = np.array([256 ** max(n - 8, 0) - 1 for n in range(17)], np.uint64)


@step
def _mixed(value: np.uint64) -> np.uint64:
    value *= _ODD
    return value ^ value >> np.uint64(32)


@step
def key_of(words: Array, start: int, end: int) -> np.uint64:
    """The key of the bytes from `start` to `end`, given the view that `words_of` makes."""
    key, i = at(0), signed(start)
    while i + 16 < end:
        key = _mixed(key ^ words[at(i)]) * _ODD
        i += 8
    # The last sixteen bytes go by masks, since a branch on a word's length is often mispredicted.
    length = at(signed(end) - i)
    key = _mixed(key ^ words[at(i)] & _FIRST_MASKS[length]) * _ODD
    key = _mixed(key ^ words[at(i + 8)] & _SECOND_MASKS[length])
    return np.uint64(max(key, at(1)))  # 0 marks an empty slot.


def index_of(keys: Array, room: int = 0) -> Array:
    """An index that gives each key its position, with room for more.

    Its lines are (key, row + 1). The last holds a random multiplier and a shift, which choose the
    slot: no text can be written to make keys pile up, and no result depends on the slots.
    """
    bits = max(4, (2 * (len(keys) + room)).bit_length())
    index = np.zeros(((1 << bits) + 1, 2), np.uint64)
    index[-1] = secrets.randbits(64) | 1, 64 - bits
    _enter(index, keys)
    return index


def capacity(index: Array) -> int:
    return len(index) // 2


@step
def slot_of(index: Array, key: np.uint64) -> np.uint64:
    """The slot that holds the key, or else the empty one where it belongs."""
    last = at(len(index) - 1)
    slot: np.uint64 = key * index[last, 0] >> index[last, 1]
    while index[slot, 0] != key and index[slot, 0]:
        slot = slot + at(1) & last - at(1)
    return slot


@kernel
def at_home(index: Array, keys: Array, out: Array) -> None:
    """Write the row of each key that is in its first slot, as most are, and -1 for the others.

    With no branch to mispredict and slots fetched ahead, the cache misses of many keys overlap.
    """
    multiplier, shift = index[-1]
    for j in range(len(keys)):
        prefetch(index, keys[at(min(j + _AHEAD, len(keys) - 1))] * multiplier >> shift)
        slot = keys[j] * multiplier >> shift
        out[j] = signed(index[slot, 1]) * (index[slot, 0] == keys[j]) - 1


@kernel
def _enter(index: Array, keys: Array) -> None:
    for row in range(len(keys)):
        slot = slot_of(index, keys[row])
        index[slot, 0], index[slot, 1] = keys[row], row + 1


@kernel
def rows_of(index: Array, keys: Array) -> Array:
    """Each key's row, or -1."""
    rows = np.empty(len(keys), np.int32)
    at_home(index, keys, rows)
    for j in range(len(keys)):
        if rows[j] < 0:
            rows[j] = signed(index[slot_of(index, keys[j]), 1]) - 1
    return rows

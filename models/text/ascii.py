"""The tokenizer's quick way through ASCII: a word at a time, by a bit for each byte."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from termsieve.models.jit import Array, at, kernel, signed, step, words_of

SPACE = 0x20
_DOLLAR = ord("$")  # The only ASCII sign that is a term.
_SPAN = 56  # The bits that one read of a bitmap surely holds.
_LOWER = np.uint64(0x2020202020202020)  # Lower-cases letters, and leaves digits as they are.
_LOW_BITS, _GATHER = np.uint64(0x0101010101010101), np.uint64(0x0102040810204080)
_byte = np.uint8


class Scanned(NamedTuple):
    """Packed text and two bitmaps of it, each as `words_of` views it."""

    data: Array
    letters: Array  # ASCII letters and digits.
    others: Array  # The bytes that `is_plain` refuses.


@step
def is_plain(byte: int) -> bool:
    """Whether it is a letter, a digit or a separator by itself."""
    return (byte < 0x80) & (byte != _DOLLAR)


@kernel
def scanned(data: bytes) -> Scanned:
    """The compiler vectorizes these loops, which it could not with a table."""
    text, flags = np.frombuffer(data, np.uint8), np.empty(len(data) // 8, np.uint64)
    each = flags.view(np.uint8)
    for i in range(len(each)):
        letter = (_byte((text[i] | 0x20) - 0x61) < 26) | (_byte(text[i] - 0x30) < 10)
        each[i] = _byte(letter) | _byte(not is_plain(text[i])) << 1
    letters, others = np.empty(len(flags) + 24, np.uint8), np.empty(len(flags) + 24, np.uint8)
    for i in range(len(flags)):
        letters[i] = (flags[i] & _LOW_BITS) * _GATHER >> at(56)
        others[i] = (flags[i] >> at(1) & _LOW_BITS) * _GATHER >> at(56)
    return Scanned(words_of(text), words_of(letters), words_of(others))


@step
def write_plain(
    source: Scanned, i: int, words: Array, n: int, edges: Array, k: int, in_word: bool
) -> tuple[int, int, int, bool]:
    """Fold the plain bytes from `i` to `words[n]`, with the ends of words from `edges[k]`.

    Returns where all three have got to, and whether the last word is still open.
    """
    while True:
        span = trailing_zeros(source.others[at(i >> 3)] >> at(i & 7) | at(1 << _SPAN))
        letters = source.letters[at(i >> 3)] >> at(i & 7) & (at(1) << span) - at(1)
        if not span:
            return i, n, k, in_word
        # An open word's end is written either way, and counts only if a separator follows.
        words[at(n)], edges[at(k)] = SPACE, n
        ended = signed(in_word) & ~signed(letters)
        n, k = n + ended, k + ended
        starts, ends = letters & ~(letters << at(1)), ~letters & letters << at(1)
        while starts:
            start = i + signed(trailing_zeros(starts))
            length = i + signed(trailing_zeros(ends)) - start
            words[at(n)] = source.data[at(start)] | _LOWER
            words[at(n + 8)] = source.data[at(start + 8)] | _LOWER
            done = 16
            while done < length:
                words[at(n + done)] = source.data[at(start + done)] | _LOWER
                done += 8
            words[at(n + length)], edges[at(k)] = SPACE, n + length
            n, k = n + length + 1, k + 1
            starts, ends = starts & starts - at(1), ends & ends - at(1)
        in_word = letters >> span - at(1) != 0
        i, n, k = i + signed(span), n - in_word, k - in_word
        if span < _SPAN:
            return i, n, k, in_word

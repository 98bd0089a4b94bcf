"""A batch of texts as the bytes that the tokenizer scans.

The tokenizer folds one character at a time, by a table. The few stretches for which that would be
wrong are folded here, all in one call of `fold`.
"""

from collections.abc import Sequence

import numpy as np

from termsieve.models.jit import Array, at, kernel, signed, step, words_of
from termsieve.models.text import characters as ch
from termsieve.models.text import redaction
from termsieve.models.text.characters import code_point
from termsieve.models.text.cleaning import ESCAPE, cleaned
from termsieve.models.text.settings import TokenizerSettings

END = redaction.END[0]
_END, _PADDING = chr(END), 24  # Kernels read past the end, eight bytes at a time.
_NEWLINE, _SPACE = b"\n "
_NOT_ASCII = np.uint64(0x8080808080808080)


def packed(texts: Sequence[str], settings: TokenizerSettings) -> bytes:
    if not (settings.html or settings.redact) and all(map(str.isascii, texts)):
        data = _END.join([*texts, _END * _PADDING]).encode("latin-1")
        if ESCAPE not in data:
            return data
    data = cleaned([*texts, *[""] * _PADDING], settings)
    if not len(cuts := _stretches(data, ch.TABLE)):
        return data
    stretches = _cut_out(data, cuts).tobytes().decode()
    folded = ch.fold(stretches)
    ch.meet({*stretches, *folded})
    return _put_back(data, cuts, folded.encode()).tobytes()


@kernel
def _stretches(data: bytes, table: Array) -> Array:
    """Where each stretch starts and ends: a character that is new, or that folds together with its
    neighbours, and those neighbours as far as a base character on each side.
    """
    words, size = words_of(np.frombuffer(data, np.uint8)), len(data) - _PADDING
    cuts, count = np.empty(size + 2, np.uint32), 0
    i = base = order = 0
    inside = after_base = False
    while i < size:
        if not inside and not words[at(i)] & _NOT_ASCII:
            base, i, order = i + 7, i + 8, 0
            continue
        start, ended, is_base, hard = i, data[at(i)] == END, True, False
        if ended or data[at(i)] < 0x80:
            i, order = i + 1, 0
        else:
            code, i = code_point(data, i)
            is_base, hard, order = _role(signed(table[at(code)]), order)
        if hard and not inside:
            cuts[count], count, inside = base, count + 1, True
        elif inside and (ended or (is_base and after_base)):
            cuts[count], count, inside = start, count + 1, False
        after_base = is_base
        if is_base:
            base = start + ended
    return cuts[:count]


@step
def _role(entry: int, previous: int) -> tuple[bool, bool, int]:
    """Whether a character is a base, whether the table cannot fold it, and its combining class."""
    kind, order = entry >> ch.KIND_SHIFT & 15, entry >> ch.ORDER_SHIFT & 255
    if kind in (ch.IGNORED, ch.JOINER):
        return False, False, previous
    hard = (entry == 0) | (entry & ch.CONTEXTUAL != 0) | (0 < order < previous)
    return not hard and kind != ch.MARK, hard, order


@kernel
def _cut_out(data: bytes, cuts: Array) -> Array:
    """The stretches, one a line."""
    out, n = np.empty(len(data) + len(cuts), np.uint8), 0
    for cut in range(0, len(cuts), 2):
        for i in range(cuts[cut], cuts[cut + 1]):
            out[n] = _SPACE if data[i] == _NEWLINE else data[i]
            n += 1
        out[n] = _NEWLINE
        n += 1
    return out[:n]


@kernel
def _put_back(data: bytes, cuts: Array, lines: bytes) -> Array:
    out, n, read = np.empty(len(data) + len(lines), np.uint8), 0, 0
    for cut in range(0, len(cuts) + 1, 2):
        start = signed(cuts[cut - 1]) if cut else 0
        for i in range(start, signed(cuts[cut]) if cut < len(cuts) else len(data)):
            out[at(n)] = data[at(i)]
            n += 1
        while read < len(lines) and lines[read] != _NEWLINE:
            out[n] = lines[read]
            n, read = n + 1, read + 1
        read += 1
    return out[:n]

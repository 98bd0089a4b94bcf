"""A batch's surviving terms as bytes, one line a document.

The lines are framed as a MessagePack list, which is cut up several times faster than by `split`.
Terms hold no quote, backslash, control character, colon or bar, so nothing needs escaping.
"""

import msgspec
import numpy as np

from termsieve.models.jit import Array, at, kernel, signed, step, words_of
from termsieve.models.text.ascii import SPACE
from termsieve.models.text.tokenizer import Tokens, is_phrase, is_stem

SCALE = 1000  # Values have three decimals.
_QUOTE, _COMMA, _COLON, _UNDERSCORE, _ZERO, _NINE = b'",:_09'
_OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_LIST, _CLOSE_LIST = b"{}[]"
_MAX_NUMBER_BYTES = 24
_LIST, _BYTES, _FRAME = 0xDD, 0xC6, 5  # MessagePack's marks, which four bytes of length follow.
lines_of = msgspec.msgpack.Decoder(list[bytes]).decode

_FRACTIONS = [b"." + (b"%03d" % n).rstrip(b"0").ljust(1, b"0") for n in range(SCALE)]
_FRACTION_WORDS = np.array([int.from_bytes(text, "little") for text in _FRACTIONS], np.uint32)
_FRACTION_LENGTHS = np.array([len(text) for text in _FRACTIONS], np.uint8)


@kernel
def render_features(tokens: Tokens, picks: Array, values: Array, offsets: Array, vw: bool) -> Array:
    """`{"term":1.5,...}`, or ` term:1.5 ...` for Vowpal Wabbit."""
    out = _buffer(tokens, picks, offsets, 4 + _MAX_NUMBER_BYTES)
    source, words, n = words_of(tokens.text), words_of(out), _FRAME
    for document in range(1, len(offsets)):
        first, last, line = offsets[document - 1], offsets[document], n + _FRAME
        n = _put(out, line, _OPEN_OBJECT, not vw)
        for j in range(first, last):
            start, end = tokens.starts[picks[at(j)]], tokens.ends[picks[at(j)]]
            if vw:
                n = _put_vw_name(out, _put(out, n, SPACE, True), tokens.text, start, end)
            else:
                n = _put(out, n, _COMMA, j > first)
                n = _put_quoted(out, words, n, source, start, end)
            n = _put_number(out, words, _put(out, n, _COLON, True), values[at(j)])
        n = _put(out, n, _CLOSE_OBJECT, not vw)
        _frame(out, line, _BYTES, n - line)
    _frame(out, _FRAME, _LIST, len(offsets) - 1)
    return out[:n]


@kernel
def render_tokens(tokens: Tokens, picks: Array, offsets: Array, as_text: bool) -> Array:
    """`["term",...]`, or `"term ..."` without phrases and stems, which only repeat words."""
    out = _buffer(tokens, picks, offsets, 3)
    source, words, n = words_of(tokens.text), words_of(out), _FRAME
    for document in range(1, len(offsets)):
        line = n + _FRAME
        first = n = _put(out, line, _QUOTE if as_text else _OPEN_LIST, True)
        for j in range(offsets[document - 1], offsets[document]):
            start, end = tokens.starts[picks[at(j)]], tokens.ends[picks[at(j)]]
            if not as_text:
                n = _put_quoted(out, words, _put(out, n, _COMMA, n > first), source, start, end)
            elif _is_word(tokens, picks[at(j)]):
                n = _put_term(words, _put(out, n, SPACE, n > first), source, start, end)
        n = _put(out, n, _QUOTE if as_text else _CLOSE_LIST, True)
        _frame(out, line, _BYTES, n - line)
    _frame(out, _FRAME, _LIST, len(offsets) - 1)
    return out[:n]


@kernel
def render_terms(
    tokens: Tokens, picks: Array, offsets: Array, as_text: bool
) -> tuple[Array, Array]:
    """The terms back to back, or else each document's words, and where each of those ends."""
    out = _buffer(tokens, picks, offsets, 1)
    ends = np.zeros(len(offsets) if as_text else len(picks) + 1, np.int32)
    source, words, n = words_of(tokens.text), words_of(out), 0
    for document in range(1, len(offsets)):
        first = n
        for j in range(offsets[document - 1], offsets[document]):
            start, end = tokens.starts[picks[at(j)]], tokens.ends[picks[at(j)]]
            if not as_text:
                ends[at(j + 1)] = n = _put_term(words, n, source, start, end)
            elif _is_word(tokens, picks[at(j)]):
                n = _put_term(words, _put(out, n, SPACE, n > first), source, start, end)
        if as_text:
            ends[document] = n
    return out[:n], ends


@step
def _is_word(tokens: Tokens, j: int) -> bool:
    return not (is_stem(tokens, j) or is_phrase(tokens.text, tokens.starts[j], tokens.ends[j]))


@kernel
def _buffer(tokens: Tokens, picks: Array, offsets: Array, extra: int) -> Array:
    size = extra * len(picks) + (_FRAME + 2) * len(offsets) + 24
    for pick in picks:
        size += signed(tokens.ends[pick]) - signed(tokens.starts[pick])
    return np.empty(size, np.uint8)


@step
def _frame(out: Array, start: int, mark: int, length: int) -> None:
    out[at(start - _FRAME)] = mark
    for byte in range(1, _FRAME):
        out[at(start - byte)] = length >> 8 * (byte - 1)


@step
def _put(out: Array, n: int, byte: int, wanted: bool) -> int:
    out[at(n)] = byte
    return n + wanted


@step
def _put_term(words: Array, n: int, source: Array, start: int, end: int) -> int:
    # Sixteen bytes at once covers nearly every term; what follows overwrites the excess.
    length = signed(end) - signed(start)
    words[at(n)], words[at(n + 8)] = source[at(start)], source[at(start + 8)]
    done = 16
    while done < length:
        words[at(n + done)] = source[at(start + done)]
        done += 8
    return n + length


@step
def _put_quoted(out: Array, words: Array, n: int, source: Array, start: int, end: int) -> int:
    return _put(out, _put_term(words, _put(out, n, _QUOTE, True), source, start, end), _QUOTE, True)


@step
def _put_vw_name(out: Array, n: int, text: Array, start: int, end: int) -> int:
    # VW reads a name of digits as a slot, so that 7 and 007 collide. No term holds an underscore.
    digits = True
    for i in range(start, end):
        digits &= _ZERO <= text[i] <= _NINE
    n = _put(out, n, _UNDERSCORE, digits)
    for i in range(start, end):
        n = _put(out, n, _UNDERSCORE if text[i] == SPACE else text[i], True)
    return n


@step
def _put_number(out: Array, words: Array, n: int, value: int) -> int:
    whole, fraction = at(value) // at(SCALE), at(value) % at(SCALE)
    if whole >= 10:
        power = at(10)
        while power * at(10) <= whole:
            power *= at(10)
        while power > 1:
            n = _put(out, n, int(at(_ZERO) + whole // power), True)
            whole, power = whole % power, power // at(10)
    words[at(n)] = at(_ZERO) + whole | at(_FRACTION_WORDS[fraction]) << at(8)
    return n + 1 + int(_FRACTION_LENGTHS[fraction])

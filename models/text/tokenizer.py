"""Text in any script to terms, a batch at a time.

A *unit* is a word, an emoji or currency sign, or one character (with its marks) of a script that
is written without spaces. The first pass writes the units folded, one space apart, but with none
inside an unspaced run. Every term is then a slice of that text: one unit, two adjacent ones,
or a word's stem. They come in this order: a word, its stem, its phrase with the next word.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from termsieve.models.jit import Array, at, kernel, signed, step, words_of
from termsieve.models.text import characters as ch
from termsieve.models.text.ascii import SPACE, Scanned, is_plain, scanned, write_plain
from termsieve.models.text.characters import code_point
from termsieve.models.text.index import key_of
from termsieve.models.text.packing import END, packed
from termsieve.models.text.settings import TokenizerSettings

# Snapshots record this. Raise it with any change that gives a text other terms.
VERSION = 2
MAX_TERM_BYTES = 255
# A stem is five letters or two Hangul syllables: ten parts, at two and five each.
_STEM_LETTERS, _STEM_PARTS, _LETTER_PARTS, _SYLLABLE_PARTS = 5, 10, 2, 5
_TOP_BITS, _ASCII_LETTERS, _NOT_ASCII = 0xC0C0C0C0C0, 0x4040404040, 0x8080808080
PLAIN = TokenizerSettings()


class Tokens(NamedTuple):
    """Term j is `text[starts[j]:ends[j]]`; document d has terms `offsets[d]` to `offsets[d+1]`."""

    text: Array
    starts: Array
    ends: Array
    keys: Array
    offsets: Array

    def term(self, j: int) -> str:
        return self.text[self.starts[j] : self.ends[j]].tobytes().decode()

    def part(self, rows: slice) -> "Tokens":
        """Consecutive documents, without a copy of their terms."""
        first, last, _ = rows.indices(len(self.offsets) - 1)
        offsets = self.offsets[first : last + 1]
        terms = slice(offsets[0], offsets[-1])
        columns = self.starts[terms], self.ends[terms], self.keys[terms]
        return Tokens(self.text, *columns, offsets - offsets[0])

    def stems(self) -> Array:
        """Which occurrences are stems. The same term may be a whole word elsewhere."""
        found = np.zeros(len(self.keys), bool)
        found[1:] = (self.starts[1:] == self.starts[:-1]) & (self.ends[1:] < self.ends[:-1])
        return found

    def lists(self) -> list[list[str]]:
        return [[self.term(j) for j in range(a, b)] for a, b in pairwise(self.offsets)]


def tokenize(texts: Sequence[str], settings: TokenizerSettings = PLAIN) -> Tokens:
    return scan(packed(texts, settings), len(texts), ch.TABLE, settings.phrases, settings.stems)


@kernel
def scan(data: bytes, count: int, table: Array, phrases: bool, stems: bool) -> Tokens:
    """The terms of `count` packed documents."""
    text = np.empty(3 * len(data) + 24, np.uint8)
    source, words = scanned(data), words_of(text)
    edges, offsets = np.empty(len(data) + 1, np.uint32), np.empty(count + 1, np.int64)
    offsets[0] = read = written = units = 0
    for document in range(count):
        read, written, units = _write_units(data, source, read, table, words, written, edges, units)
        offsets[document + 1] = units

    room = units * (1 + phrases + stems)
    starts, ends = np.empty(room, np.uint32), np.empty(room, np.uint32)
    keys = np.empty(room, np.uint64)
    terms = _slice_terms(text, words, edges, offsets, phrases, stems, starts, ends)
    for j in range(terms):
        keys[j] = key_of(words, starts[j], ends[j])
    return Tokens(text, starts[:terms], ends[:terms], keys[:terms], offsets)


@step
def _write_units(
    data: bytes, source: Scanned, i: int, table: Array, words: Array, n: int, edges: Array, k: int
) -> tuple[int, int, int]:
    """Fold the document at `data[i]` to `words[n]`, with the ends of its units from `edges[k]`."""
    unit, joining = ch.SEPARATOR, False
    while True:
        if is_plain(data[at(i)]):
            if unit != ch.SEPARATOR and unit != ch.LETTER:
                n, k = _end_unit(words, n, edges, k, True)
            i, n, k, inside = write_plain(source, i, words, n, edges, k, unit == ch.LETTER)
            unit, joining = ch.LETTER if inside else ch.SEPARATOR, False
        if data[at(i)] == END:
            if unit != ch.SEPARATOR:
                n, k = _end_unit(words, n, edges, k, True)
            return i + 1, n, k

        code, i = code_point(data, i)
        entry = signed(table[at(code)])
        kind = entry >> ch.KIND_SHIFT & 15
        if kind in (ch.IGNORED, ch.JOINER):
            joining |= kind == ch.JOINER
            continue
        if kind == ch.MARK:
            if unit == ch.SEPARATOR:
                continue
        elif kind == unit == ch.SYMBOL and joining:
            words[at(n)] = 0x8D80E2  # The joiner stays inside an emoji sequence.
            n += 3
        elif kind == unit == ch.FLAG:
            unit = ch.SYMBOL
        elif not kind == unit == ch.LETTER:
            if unit != ch.SEPARATOR:
                n, k = _end_unit(words, n, edges, k, not kind == unit == ch.UNSPACED)
            unit = kind
        joining = False
        words[at(n)] = entry
        n += entry >> ch.LENGTH_SHIFT & 7


@step
def _end_unit(words: Array, n: int, edges: Array, k: int, spaced: bool) -> tuple[int, int]:
    words[at(n)], edges[at(k)] = SPACE, n
    return n + spaced, k + 1


@step
def _slice_terms(
    text: Array,
    words: Array,
    edges: Array,
    offsets: Array,
    phrases: bool,
    stems: bool,
    starts: Array,
    ends: Array,
) -> int:
    """Words alone and unspaced characters in pairs; with phrases, all units and all pairs.

    `offsets` counts units on the way in and terms on the way out.
    """
    first = start = count = 0
    for document in range(1, len(offsets)):
        last, in_run = offsets[document], False
        for unit in range(first, last):
            end = signed(edges[at(unit)])
            runs_on = text[at(end)] != SPACE
            if phrases or not (runs_on or in_run):
                starts[at(count)], ends[at(count)] = start, end
                count += end - start <= MAX_TERM_BYTES
                if stems:
                    cut = _stem_end(text, words, start, end)
                    starts[at(count)], ends[at(count)] = start, cut
                    count += (cut < end) & (end - start <= MAX_TERM_BYTES)
            if runs_on or (phrases and unit + 1 < last):
                starts[at(count)], ends[at(count)] = start, edges[at(unit + 1)]
                count += edges[at(unit + 1)] - start <= MAX_TERM_BYTES
            start, in_run = end + (not runs_on), runs_on
        first, offsets[document] = last, count
    return count


@step
def _stem_end(text: Array, words: Array, start: int, end: int) -> int:
    """Where a unit's stem ends: at `end` or later if it has none, as a number or an emoji."""
    head = signed(words[at(start)])
    if not head & _NOT_ASCII:
        return start + _STEM_LETTERS if head & _TOP_BITS == _ASCII_LETTERS else end
    i, parts = start, 0
    while i < end and parts < _STEM_PARTS:
        code, i = code_point(text, i)
        if code <= ord("9") or code == 0x200D:
            return end
        parts += _SYLLABLE_PARTS if 0xAC00 <= code <= 0xD7A3 else _LETTER_PARTS
    return i


@step
def is_stem(tokens: Tokens, j: int) -> bool:
    before = at(max(signed(j) - 1, 0))
    same_start = tokens.starts[at(j)] == tokens.starts[before]
    return bool(same_start & (tokens.ends[at(j)] < tokens.ends[before]))


@step
def is_phrase(text: Array, start: int, end: int) -> bool:
    spaces = 0
    for i in range(start, end):
        spaces += text[i] == SPACE
    return spaces > 0

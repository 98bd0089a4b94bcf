"""Where a text holds the entries of the user's lists that are several terms long."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np

from termsieve.models.jit import Array, at, kernel, signed, step
from termsieve.models.text.index import index_of, slot_of
from termsieve.models.text.terms import Terms
from termsieve.models.text.tokenizer import Tokens, is_phrase, is_stem

UNLISTED, STOP, KEEP = range(3)  # Where entries overlap, the greater wins.
_ODD = np.uint64(0xD6E8FEB86659FD93)


class Entry(msgspec.Struct, frozen=True, order=True):
    """The terms are as the tokenizer gives them, with any stems and phrases between."""

    terms: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    keep: bool


def trie_of(entries: Sequence[Entry]) -> tuple[Array, Array]:
    """An index of every beginning of an entry, and for each the fate of the terms that match it."""
    terms = Terms.of(term for entry in entries for term in entry.terms)
    ends = np.cumsum([len(entry.terms) for entry in entries], dtype=np.int64)
    keys, rows = np.unique(_beginnings(terms.keys, ends), return_inverse=True)
    fates = np.full(len(keys), UNLISTED, np.uint8)
    fates[rows[ends - 1]] = [KEEP if entry.keep else STOP for entry in entries]
    return index_of(keys), fates


@kernel
def listed(tokens: Tokens, trie: Array, fates: Array) -> Array:
    """The fate of each occurrence."""
    found = np.zeros(len(tokens.keys), np.uint8)
    for document in range(1, len(tokens.offsets)):
        first, last = tokens.offsets[document - 1], tokens.offsets[document]
        for start in range(first, last):
            key = at(0)
            for end in range(start, last):
                key = _extended(key, tokens.keys[at(end)])
                row = signed(trie[slot_of(trie, key), 1]) - 1
                if row < 0 or is_stem(tokens, start):
                    break
                if fates[row]:
                    _mark(found, tokens, start, end + 1, fates[row])
    return found


@step
def _mark(found: Array, tokens: Tokens, start: int, end: int, fate: int) -> None:
    """A stopped word takes its phrases with it. No document begins or ends with a phrase."""
    for j in range(max(start - 1, 0), min(end + 1, len(found))):
        beside = fate == STOP and is_phrase(tokens.text, tokens.starts[j], tokens.ends[j])
        if start <= j < end or beside:
            found[j] = max(found[j], fate)


@step
def _extended(key: np.uint64, term: np.uint64) -> np.uint64:
    return np.uint64((key ^ key >> at(29)) * _ODD + term)


@kernel
def _beginnings(terms: Array, ends: Array) -> Array:
    keys, start = np.empty_like(terms), 0
    for end in ends:
        key = at(0)
        for j in range(start, end):
            keys[j] = key = _extended(key, terms[j])
        start = end
    return keys

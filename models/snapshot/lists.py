"""The user's lists of terms to stop and to keep, which hold whatever the model says."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from termsieve.models.settings import StoplistSettings
from termsieve.models.snapshot.sequences import Entry, listed
from termsieve.models.snapshot.snapshot import ROW, Snapshot
from termsieve.models.text.index import index_of, rows_of
from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.text.terms import Terms
from termsieve.models.text.tokenizer import tokenize


class Lists:
    """Gives a snapshot as it is applied. `tokenizer` serves until there is a model."""

    def __init__(self, stoplist: StoplistSettings, tokenizer: TokenizerSettings) -> None:
        self._keep, self._stop = stoplist.always_keep, stoplist.always_stop
        self._stoplist, self._tokenizer = stoplist, tokenizer
        self._applied = WeakKeyDictionary[Snapshot, Snapshot]()

    def __reduce__(self) -> tuple[type, tuple[StoplistSettings, TokenizerSettings]]:
        """Weak references do not pickle."""
        return Lists, (self._stoplist, self._tokenizer)

    def apply(self, snapshot: Snapshot | None) -> Snapshot:
        """The snapshot under the lists, or the warming one for None. Asking again costs nothing."""
        if snapshot is None:
            return self._warming
        if not (self._keep or self._stop):
            return snapshot
        if snapshot not in self._applied:
            self._applied[snapshot] = overridden(snapshot, self._keep, self._stop)
        return self._applied[snapshot]

    def decided(self, text: str, tokenizer: TokenizerSettings) -> set[str]:
        """The terms of a text that the lists stop or keep there."""
        bare = overridden(Snapshot.warming(tokenizer), self._keep, self._stop)
        tokens = tokenize([text], tokenizer)
        alone = rows_of(bare.table.slots, tokens.keys) >= 0
        in_sequence = listed(tokens, bare.table.trie, bare.table.fates) > 0
        return set(map(tokens.term, np.flatnonzero(alone | in_sequence).tolist()))

    @cached_property
    def _warming(self) -> Snapshot:
        return overridden(Snapshot.warming(self._tokenizer), self._keep, self._stop)


def overridden(snapshot: Snapshot, keep: Sequence[str], stop: Sequence[str]) -> Snapshot:
    """A snapshot that stops the entries of `stop`, and then keeps those of `keep`.

    An entry of one word is a row of the table. One of several terms holds only where they follow
    each other, and so does a listed word's stem.
    """
    if not keep and not stop:
        return snapshot
    (kept_words, kept), (stopped_words, stopped) = (
        _parsed(entries, snapshot.tokenizer) for entries in (keep, stop)
    )
    snapshot = _with_words(snapshot, kept_words, stopped_words)
    fates = {entry.terms: entry.keep for entry in snapshot.entries}
    fates |= dict.fromkeys(stopped, False) | dict.fromkeys(kept, True)
    entries = [Entry(terms, fate) for terms, fate in fates.items() if len(terms) > 1]

    # A word to keep is kept inside a stopped sequence too.
    inside = {term for entry in entries if not entry.keep for term in entry.terms}
    spared = snapshot.terms.take(np.flatnonzero(snapshot.rows["spared"])).tolist()
    entries += [Entry((word,), True) for word in inside.intersection(spared)]
    return replace(snapshot, entries=tuple(sorted(entries)))


def _parsed(
    entries: Sequence[str], settings: TokenizerSettings
) -> tuple[list[str], list[tuple[str, ...]]]:
    """The entries that are one word, and the terms of every entry."""
    # Not cleaned: under `redact`, one listed address would stand for them all.
    tokens = tokenize(entries, TokenizerSettings(phrases=settings.phrases, stems=settings.stems))
    bare = tokenize(entries, TokenizerSettings(phrases=settings.phrases))
    return [terms[0] for terms in bare.lists() if len(terms) == 1], [*map(tuple, tokens.lists())]


def _with_words(snapshot: Snapshot, keep: list[str], stop: list[str]) -> Snapshot:
    words = sorted({*keep, *stop})
    new = [word for word, row in zip(words, snapshot.find(words), strict=True) if row < 0]
    terms = Terms.parse(snapshot.terms.text.tobytes() + Terms.of(new).text.tobytes())
    added = np.zeros(len(new), ROW)
    added["weight"], added["category"] = snapshot.rule.unknown, -1
    rows, index = np.r_[snapshot.rows, added], index_of(terms.keys)

    weights, kept = rows["weight"], rows_of(index, Terms.of(keep).keys)
    restored = np.where(weights[kept] > 0, weights[kept], snapshot.typical_weight)
    weights[rows_of(index, Terms.of(stop).keys)] = 0
    if snapshot.tokenizer.phrases and stop:
        banned, phrases = set(stop), np.flatnonzero(terms.phrases())
        held = [not banned.isdisjoint(phrase.split()) for phrase in terms.take(phrases).tolist()]
        weights[phrases[held]] = 0
    weights[kept], rows["spared"][kept] = restored, True
    rows["spared"][weights == 0] = False
    return replace(snapshot, terms=terms, rows=rows)

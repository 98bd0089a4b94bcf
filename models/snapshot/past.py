"""Earlier snapshots, for a document that comes again after its label was learnt."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.snapshot.snapshot import Snapshot

MAX_TERMS = 500_000  # In all the snapshots together.
_OVERHEAD = 5000  # What a snapshot counts for besides its terms, which bounds their number.


class PastSnapshots:
    """A learner's own, which knows the turn at which each document got its label."""

    def __init__(self) -> None:
        self._snapshots: list[Snapshot] = []
        self._seen: list[int] = []  # For each, the last turn whose label it has seen.

    def before(self, turn: int) -> Snapshot | None:
        """The newest that has not seen the label of this turn."""
        place = bisect_left(self._seen, turn)
        return self._snapshots[place - 1] if place else None

    def add(self, snapshot: Snapshot, seen: int, turns: Array) -> None:
        """Keep it, and of the others those that serve the most of these turns for their size."""
        self._snapshots.append(replace(snapshot, spans={}))
        self._seen.append(seen)
        turns = np.sort(turns)
        while self._seen:
            served = np.diff(turns.searchsorted(self._seen, "right"), append=len(turns))
            if (least := _least_useful(self._snapshots, served)) is None:
                return
            del self._snapshots[least], self._seen[least]


class Seen(NamedTuple):
    """A snapshot as a filter elsewhere knows it."""

    snapshot: Snapshot
    ids: Array  # The digests of those whose labels it has seen, ascending.

    def has(self, ids: Array) -> Array:
        found: Array = self.ids.searchsorted(ids) < self.ids.searchsorted(ids, "right")
        return found


def digests(keys: Iterable[str]) -> Array:
    """Of ids. They are the same in every process, and do not spell the id."""
    each = (blake2b(key.encode(errors="surrogatepass"), digest_size=8).digest() for key in keys)
    return np.frombuffer(b"".join(each), "<u8")


def first_unseen(history: Sequence[Seen], ids: Array) -> Array:
    """For each id the place of the first snapshot that has not seen its label, or else the end."""
    places, rows = np.zeros(len(ids), np.int64), np.arange(len(ids))
    for seen in history:
        rows = rows[seen.has(ids[rows])]
        places[rows] += 1
    return places


def worth_keeping(newest: Seen, earlier: Iterable[Seen]) -> list[Seen]:
    """The newest, and those that serve the most of its ids for their size. The newest are first.

    No more of `earlier` is taken once every id is served.
    """
    history, unserved, earlier = [newest], newest.ids, iter(earlier)
    while len(unserved) and (seen := next(earlier, None)):
        if seen.snapshot.tokenizer == newest.snapshot.tokenizer:
            history.append(seen)
            unserved = unserved[seen.has(unserved)]
    while len(history) > 1:
        served = np.bincount(first_unseen(history, newest.ids), minlength=len(history) + 1)
        least = _least_useful([each.snapshot for each in history[:0:-1]], served[-2:0:-1])
        if least is None:
            break
        del history[-1 - least]
    return history


def _least_useful(oldest_first: Sequence[Snapshot], served: Array) -> int | None:
    """Which to drop, unless each serves some documents and there is room for all."""
    sizes = np.array([len(each.rows) + _OVERHEAD for each in oldest_first])
    if served.all() and sizes.sum() <= MAX_TERMS:
        return None
    worth = served / sizes
    if served[0]:  # The documents of any other can fall back on an older snapshot.
        worth[0] = np.inf
    return int(worth.argmin())

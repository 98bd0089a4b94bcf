"""Earlier snapshots, for a document that comes again after its label was learnt."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from termsieve.models.jit import Array
from termsieve.models.snapshot.snapshot import Snapshot

MAX_TERMS = 500_000  # In all the snapshots together.
_OVERHEAD = 5000  # What a snapshot counts for besides its terms, which bounds their number.


class PastSnapshots:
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
            sizes = np.array([len(each.rows) + _OVERHEAD for each in self._snapshots])
            if served.all() and sizes.sum() <= MAX_TERMS:
                return
            worth = served / sizes
            if served[0]:  # The turns of any other can fall back on an older snapshot.
                worth[0] = np.inf
            least = worth.argmin()
            del self._snapshots[least], self._seen[least]

"""Tells which learn-only records repeat a document that the filters have not yet committed.

Such a record must wait, or its label would shape its own document's output. Usually all records
wait a moment, until the input that existed with them is committed. Behind a backlog that would
take too long, so the learner reads the backlog ahead and compares terms and ids.
"""

import logging
from collections.abc import Callable, Iterable

import numpy as np

from termsieve.connectors.kafka.records import Offsets, Partition
from termsieve.daemon.learner.offsets import GroupOffsets
from termsieve.daemon.learner.rows import Rows
from termsieve.models.jit import Array
from termsieve.models.window.observations import DOCUMENT

log = logging.getLogger(__name__)

MAX_RECORDS = 500_000  # A longer backlog would take the learner minutes to read.
_ENTRY = np.dtype([("digest", np.int64), ("partition", np.int32), ("offset", np.int64)])


class Backlog:
    def __init__(self, offsets: GroupOffsets) -> None:
        self._offsets = offsets
        self._entries = np.empty(0, _ENTRY)  # In order of digest.
        self._digests = self._entries["digest"]
        self._scanned: Offsets = {}  # Of the input.
        self._covered: Offsets = {}  # The learn-only records that can repeat no later input.
        self._warned = False

    def scan(self, read: Callable[[Offsets, Offsets], Iterable[tuple[Partition, Rows]]]) -> None:
        """Read the uncommitted input that has not been read before."""
        offsets = self._offsets
        if self._covered == offsets.late:
            return
        if (size := sum(e - offsets.allowed[p] for p, e in offsets.ends.items())) > MAX_RECORDS:
            if not self._warned:
                text = "learn-only records with text wait until the backlog of %d is under %d"
                log.warning(text, size, MAX_RECORDS)
            self._warned = True
            return
        starts = {p: max(offsets.allowed[p], self._scanned.get(p, 0)) for p in offsets.ends}
        numbers = {partition: n for n, partition in enumerate(self._scanned | offsets.ends)}
        found = [self._entries]
        for partition, rows in read(starts, offsets.ends):
            found.append(entries := np.empty(2 * len(rows), _ENTRY))
            entries["digest"], entries["partition"] = rows.digests.ravel(), numbers[partition]
            entries["offset"] = rows.offsets.repeat(2)
        entries = np.concatenate(found)
        self._entries = entries[np.argsort(entries["digest"])]
        self._scanned, self._covered = self._scanned | offsets.ends, offsets.late
        self.prune()

    def prune(self) -> None:
        """Forget what has been committed."""
        committed = np.array([self._offsets.allowed[p] for p in self._scanned], np.int64)
        entries = self._entries
        self._entries = entries[entries["offset"] >= committed[entries["partition"]]]
        self._digests = self._entries["digest"].copy()

    def must_wait(self, partition: Partition, rows: Rows) -> Array:
        """A mask. A label with no text is harmless: it does nothing until its document comes."""
        doubtful: Array = rows.offsets >= self._offsets.allowed[partition]
        doubtful &= rows.table["kind"] == DOCUMENT
        if (covered := rows.offsets < self._covered.get(partition, 0)).any() and doubtful.any():
            first, last = (self._digests.searchsorted(rows.digests, s) for s in ("left", "right"))
            doubtful &= ~covered | (first < last).any(axis=1)
        return doubtful

"""Brings the learner its documents: from all partitions, in order of time, in bounded memory."""

import time
from collections.abc import Callable, Collection

import numpy as np

from termsieve.connectors.kafka.client import Client, Reading
from termsieve.connectors.kafka.records import Offsets, Partition, Run
from termsieve.daemon.learner.merge import Merge
from termsieve.daemon.learner.rows import Row
from termsieve.models.snapshot.snapshot import Span

BUFFER_BYTES = 48 * 2**20  # Over all partitions.
_ROW_BYTES = 200  # What a buffered document costs besides its text.
_FEW = 32  # With fewer in hand, a stray time cannot be told from its neighbours.
_WORTH_A_SEEK = 20_000


class Intake:
    def __init__(
        self,
        client: Client,
        rows_of: Callable[[Run], list[Row]],
        starts: Offsets,
        recount: dict[Partition, Span],
    ) -> None:
        """Read from `starts`. Within the spans to `recount`, take only what they held."""
        self._rows_of = rows_of
        self._recount = recount
        self._share = min(BUFFER_BYTES // len(starts), 16 * 2**20)
        fetch = min(max(self._share // 2, 2**15), 2**20)
        self._consumer = client.consumer(Reading(wait=0.1, partition_bytes=fetch))
        self._merge: Merge[Row] = Merge()
        self._fetched: Offsets = {}
        self._row_bytes: dict[Partition, float] = {}
        self._paused: set[Partition] = set()
        self.skip_to(starts)

    @property
    def out_of_turn(self) -> bool:
        return self._merge.out_of_turn

    def reached(self, allowed: Offsets) -> Offsets:
        """For each partition, the offset before which all has been handed over or passed by."""
        heads = {partition: self._merge.head(partition) for partition in self._fetched}
        return {
            partition: min(self._fetched[partition] if head is None else head, allowed[partition])
            for partition, head in heads.items()
        }

    def skip_to(self, offsets: Offsets) -> None:
        """Go forward, dropping what has been read before there. New partitions are added."""
        for partition, offset in offsets.items():
            self._merge.drop_before(partition, offset)
            self._fetched[partition] = max(offset, self._fetched.get(partition, 0))
        self._read_on()

    def take(
        self, allowed: Offsets, pending: Collection[Partition], slack: float
    ) -> list[Row] | None:
        """The next documents before the allowed offsets; None if there is nothing to do at all.

        The `pending` partitions will be allowed more soon, so the others wait for them.
        """
        if added := allowed.keys() - self._fetched.keys():
            self.skip_to(dict.fromkeys(added, 0))
        hungry = [p for p, offset in self._fetched.items() if offset < allowed[p] and self._low(p)]
        if hungry:
            self._fetch(hungry)
        unread = [p for p, offset in self._fetched.items() if offset < allowed[p]]
        rows = self._merge.take(allowed, {*unread, *pending}, slack)
        return rows if rows or hungry else None

    def _low(self, partition: Partition) -> bool:
        held = self._held_bytes(partition)
        return held < self._share / 4 or (held < self._share and self._merge.held(partition) < _FEW)

    def _held_bytes(self, partition: Partition) -> float:
        return self._merge.held(partition) * self._row_bytes.get(partition, 0)

    def _fetch(self, hungry: list[Partition]) -> None:
        # librdkafka throws away what it has fetched for a paused partition, so switch seldom.
        if full := {p for p in self._fetched if self._held_bytes(p) >= self._share} - self._paused:
            self._consumer.pause(full)
        if emptied := self._paused.intersection(hungry):
            self._consumer.resume(emptied)
        self._paused = (self._paused | full) - emptied

        runs = self._consumer.poll(0.1)
        for run in runs:
            self._fetched[run.partition] = run.end
            self._buffer(self._wanted(run))
        if not {run.partition for run in runs}.issuperset(hungry):
            self._fetched |= self._consumer.positions()  # They may end in transaction markers.
        self._jump_gaps()

    def _buffer(self, run: Run) -> None:
        if not (rows := self._rows_of(run)):
            return
        texts, _, times, _, offsets = zip(*rows, strict=True)
        self._row_bytes[run.partition] = _ROW_BYTES + sum(map(len, texts)) / len(texts)
        # No record's turn is later than the present, which is also where undated ones go.
        self._merge.add(run.partition, offsets, np.fmin(np.array(times, float), time.time()), rows)

    def _wanted(self, run: Run) -> Run:
        span = self._recount.get(run.partition)
        if span is None or run.offsets[0] >= span.end:
            return run
        offsets = np.array(run.offsets)
        near = span.held[slice(*span.held.searchsorted([offsets[0], run.end]))]
        return run.only(np.flatnonzero((offsets >= span.end) | np.isin(offsets, near)).tolist())

    def _jump_gaps(self) -> None:
        """A scarce class's documents may lie far apart, with nothing wanted between them."""
        jumps = {}
        for partition, (held, end) in list(self._recount.items()):
            row = held.searchsorted(self._fetched[partition])
            wanted = int(held[row]) if row < len(held) else end
            if wanted - self._fetched[partition] > _WORTH_A_SEEK:
                jumps[partition] = wanted
            elif self._fetched[partition] >= end:
                del self._recount[partition]
        if jumps:
            self._fetched |= jumps
            self._read_on()

    def _read_on(self) -> None:
        self._consumer.read_from(self._fetched)
        self._paused = set()

    def close(self) -> None:
        self._consumer.close()

"""Brings the learner its records: from all partitions, in order of time, in bounded memory."""

import logging
import time
from collections.abc import Collection, Iterator

import numpy as np

from termsieve.connectors.kafka.client import Consumer, Reading
from termsieve.connectors.kafka.failures import Unavailable
from termsieve.connectors.kafka.horizon import sample_of
from termsieve.connectors.kafka.ranges import read_between
from termsieve.connectors.kafka.records import Offsets, Partition, Run
from termsieve.connectors.kafka.values import Decoded
from termsieve.daemon.learner.backlog import Backlog
from termsieve.daemon.learner.handover import Piece
from termsieve.daemon.learner.merge import Merge
from termsieve.daemon.learner.offsets import GroupOffsets
from termsieve.daemon.learner.rows import Rows
from termsieve.daemon.process import kafka_metrics as metrics
from termsieve.daemon.process.metrics import RECORDS_UNTIMELY
from termsieve.daemon.process.replica import Replica
from termsieve.models.jit import Array
from termsieve.models.text.tokenizer import tokenize

log = logging.getLogger(__name__)

BUFFER_BYTES = 64 * 2**20  # Over all partitions.
TOLERANCE_SECONDS = 3600.0  # How far a time may be ahead of the clock, or behind its partition.
_FEW = 32  # With fewer in hand, a stray time cannot be told from its neighbours.
_WORTH_A_SEEK = 20_000
_SCAN_SECONDS = 2.0  # Learn-only records that have waited so long are behind a backlog.


class InputReader:
    """After `Unavailable`, close it. It keeps what it has read, and connects again when used."""

    def __init__(self, replica: Replica, offsets: GroupOffsets, starts: Offsets) -> None:
        self._fetched = dict(starts)
        self.backlog, self._scanned_at = Backlog(offsets), 0.0
        self.samples: dict[str, tuple[int, int]] = {}
        self.expired = 0  # Records that Kafka deleted before they were read; the caller resets it.
        self.busy = False  # Whether the last call had more to read.
        self._replica, self._offsets = replica, offsets
        self._config, self._values = replica.current(), replica.new_values()
        self._merge = Merge()
        self._wanted: dict[Partition, tuple[Array, int]] = {}
        self._latest: dict[Partition, float] = {}
        self._consumer: Consumer | None = None
        self._remote: set[Partition] = set()  # Those that the consumer reads.
        self._paused: set[Partition] = set()

    def reached(self) -> Offsets:
        """For each partition, the offset before which all has been taken or passed by."""
        lanes, fetched = self._merge.lanes, self._fetched
        return {
            p: min(int(lanes[p].offsets[0]) if lanes[p] else fetched.get(p, 0), end)
            for p, end in self._offsets.readable.items()
        }

    def skip_to(self, offsets: Offsets) -> None:
        """Go forward, dropping what has been read before there."""
        for partition, offset in offsets.items():
            lane = self._merge.lanes[partition]
            lane.release(lane.before(offset))
            self._fetched[partition] = max(offset, self._fetched.get(partition, 0))
        self._seek(self._remote)

    def take_only(self, wanted: dict[Partition, tuple[Array, int]], most: int) -> Rows | None:
        """The next of these records: for each partition, their offsets and where they end."""
        self._wanted = wanted
        goal = {partition: end for partition, (_, end) in wanted.items()}
        self._read(goal)
        return self._merge.take(goal, self._unread(goal), most)

    def take(self, most: int) -> Rows | None:
        """The next records that may be learnt. Partitions whose filter is behind are awaited."""
        self._wanted, readable = {}, self._offsets.readable
        self._read(readable)
        stops = self._stops()
        waited = min(self._offsets.gate_seconds, time.monotonic() - self._scanned_at)
        if stops and waited > _SCAN_SECONDS:
            self._scan()
        awaited = {*self._unread(readable), *self._offsets.pending()} - stops.keys()
        return self._merge.take(readable | stops, awaited, most)

    def peek(self) -> list[Rows]:
        """All that has been read and may be learnt, whatever its turn. It stays here."""
        if self._stops():
            self._scan()
        found = []
        for partition, end in self._offsets.readable.items():
            for rows in self._merge.lanes[partition].parts:
                usable = rows.offsets < end
                if partition in self._offsets.late:
                    usable &= ~self.backlog.must_wait(partition, rows)
                if usable.any():
                    found.append(Rows.joined([rows], np.flatnonzero(usable)))
        return found

    def _stops(self) -> Offsets:
        """For each learn-only partition, the first record that must wait for the filters."""
        stops = {}
        for partition, end in self._offsets.late.items():
            for rows in self._merge.lanes[partition].parts:
                waiting = rows.offsets[self.backlog.must_wait(partition, rows)]
                if len(waiting) and waiting[0] < end:
                    stops[partition] = int(waiting[0])
                    break
        return stops

    def _scan(self) -> None:
        def read(starts: Offsets, ends: Offsets) -> Iterator[tuple[Partition, Rows]]:
            for run in read_between(self._replica.client, starts, ends):
                if self._replica.health.stopping.is_set():
                    raise Unavailable("stopped while reading the backlog ahead")
                yield run.partition, self._rows(run, self._values.decode(run))

        self.backlog.scan(read)
        self._scanned_at = time.monotonic()

    def _unread(self, ends: Offsets) -> list[Partition]:
        return [partition for partition, end in ends.items() if self._fetched[partition] < end]

    def _read(self, ends: Offsets) -> None:
        """Fill the lanes that run low: from the filter if it has the records, else from Kafka."""
        for partition in self._offsets.allowed:
            self._fetched.setdefault(partition, 0)
        local, handover, share = set(), self._replica.handover, self._share()
        for p in ends:
            while self._low(p) and (piece := handover.take(p, self._fetched[p], share)):
                self._add(p, piece)
                local.add(p)
        hungry = set(filter(self._low, self._unread(ends)))
        handover.lack([p for p in self._offsets.pending() if self._low(p) and p not in hungry])
        if (remote := self._remote - local | hungry) != self._remote or local & remote:
            self._seek(remote)
        if hungry:
            self._fetch(hungry)
        self.busy = bool(hungry)

    def _share(self) -> int:
        return min(BUFFER_BYTES // len(self._fetched), 16 * 2**20)

    def _low(self, partition: Partition) -> bool:
        lane, share = self._merge.lanes[partition], self._share()
        return lane.nbytes < share / 4 or (lane.nbytes < share and len(lane) < _FEW)

    def _seek(self, partitions: Collection[Partition]) -> None:
        self._remote, self._paused = set(partitions), set()
        if partitions or self._consumer:
            reading = Reading(poll_bytes=min(max(self._share() // 8, 2**15), 2**20))
            self._consumer = self._consumer or self._replica.client.consumer(reading)
            self._consumer.read_from({p: self._fetched[p] for p in partitions})

    def _fetch(self, hungry: set[Partition]) -> None:
        consumer, lanes = self._consumer, self._merge.lanes
        assert consumer
        # librdkafka throws away what it has fetched for a paused partition, so switch seldom.
        if full := {p for p in self._remote if lanes[p].nbytes >= self._share()} - self._paused:
            consumer.pause(full)
        if emptied := self._paused & hungry:
            consumer.resume(emptied)
        self._paused = (self._paused | full) - emptied

        runs = consumer.poll(0.1)
        for run in runs:
            wanted = self._only_wanted(run)
            rows = self._rows(wanted, self._decode(wanted)) if wanted.offsets else None
            self._add(run.partition, Piece(run.offsets[0], run.end, rows, sample_of(run)))
        # Deleted records of a window that is being rebuilt were learnt, and are reported elsewhere.
        self.expired += sum(n for p, n in consumer.expired().items() if p not in self._wanted)
        if not hungry <= {run.partition for run in runs}:
            self._fetched |= consumer.positions()  # They may end in transaction markers.
        self._jump_gaps()

    def _decode(self, run: Run) -> Decoded:
        decoded = self._values.decode(run)
        if not self._wanted:
            self._replica.filter.survey.add(
                decoded.batch, decoded.rejections.values(), self._values.findings
            )
        if decoded.rejections and run.partition in self._offsets.late:  # Filters report the rest.
            row, (_, detail) = min(decoded.rejections.items())
            count, where = len(decoded.rejections), f"{run.partition}:{run.offsets[row]}"
            log.warning("%d records not learnt, from %s: %s", count, where, detail)
            metrics.LEARNER_REJECTED.inc(count)
        return decoded

    def _rows(self, run: Run, decoded: Decoded) -> Rows:
        return Rows.of(run, decoded, tokenize(decoded.batch.texts, self._config.tokenizer))

    def _add(self, partition: Partition, piece: Piece) -> None:
        if rows := piece.rows:
            if piece.start < self._fetched[partition]:
                rows = rows[int(rows.offsets.searchsorted(self._fetched[partition])) :]
            if rows:
                self._check_times(partition, rows.table["time"])
                self._merge.lanes[partition].extend(rows)
        self._fetched[partition] = piece.end
        if piece.sample:
            self.samples[str(partition)] = piece.sample

    def _check_times(self, partition: Partition, times: Array) -> None:
        """A time in the future counts as none, so it takes the stream's time in the window."""
        future = times > time.time() + TOLERANCE_SECONDS
        times[future], untimely = np.nan, future.sum()
        if not self._config.window.age:  # With an age, the window counts what is late for it.
            latest = np.fmax.accumulate(np.r_[self._latest.get(partition, np.nan), times])
            untimely += (times < latest[1:] - TOLERANCE_SECONDS).sum()
            self._latest[partition] = latest[-1]
        RECORDS_UNTIMELY.inc(int(untimely))

    def _only_wanted(self, run: Run) -> Run:
        if run.partition not in self._wanted:
            return run
        (held, end), offsets = self._wanted[run.partition], np.array(run.offsets)
        near = held[slice(*held.searchsorted([offsets[0], run.end]))]
        return run.only(np.flatnonzero((offsets >= end) | np.isin(offsets, near)).tolist())

    def _jump_gaps(self) -> None:
        """A scarce class's documents may lie far apart, with nothing wanted between them."""
        jumps = {}
        for partition, (held, end) in self._wanted.items():
            row = held.searchsorted(self._fetched[partition])
            wanted = int(held[row]) if row < len(held) else end
            if wanted - self._fetched[partition] > _WORTH_A_SEEK:
                jumps[partition] = wanted
        if jumps:
            self._fetched |= jumps
            self._seek(self._remote)

    def close(self) -> None:
        if self._consumer:
            self._consumer.close()
        self._consumer, self._remote = None, set()

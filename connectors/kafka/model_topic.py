"""Reads and writes the model topic."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from msgspec.structs import replace

from termsieve.connectors.kafka.client import Admin, Client, Consumer, Reading
from termsieve.connectors.kafka.failures import Denied, Unavailable
from termsieve.connectors.kafka.publication import CLAIM, Assembler, Index, Publication, chunks
from termsieve.connectors.kafka.ranges import STALL_SECONDS, read_between
from termsieve.connectors.kafka.records import Partition, Records, Run
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.connectors.kafka.topics import rules_of
from termsieve.errors import SnapshotError

log = logging.getLogger(__name__)

RECENT = 10  # Snapshots that stay however old they are, to fall back on.
_WEEK_MS = 7 * 86_400_000
_CHUNK_BYTES = 512 * 2**10
_CHUNK_OVERHEAD = 256
_PUBLISH_SECONDS = 20.0
_RETRY_DELETION_SECONDS = 600.0
_TAIL_RECORDS = 8
_INDEX_STEPS = 100  # Older snapshots are indexed, and so deleted, in this many steps.


class Deposed(Unavailable):
    """Another learner has made a claim since ours."""


class ModelReader:
    """Finds the topic's last publication, and follows it from there."""

    def __init__(
        self,
        client: Client,
        admin: Admin,
        settings: KafkaSettings,
        on_damage: Callable[[], None] = lambda: None,
    ) -> None:
        self.partition = Partition(settings.model_topic, 0)
        self._client, self._admin, self._on_damage = client, admin, on_damage
        self._start = admin.starts([self.partition])[self.partition]
        self.position = admin.ends([self.partition])[self.partition]
        self._consumer: Consumer | None = None
        self._at_hand: dict[int, Publication] = {}  # The last with a snapshot, and with `held`.
        self._read_tail()

    def _read_tail(self) -> None:
        """Go back until a publication proves that it is no deposed learner's, or to the start."""
        first, count = self.position + 1, _TAIL_RECORDS
        self.latest: Publication | None = None
        while not self.latest and first > self._start:
            first, count = max(self.position - count, self._start), 4 * count
            self._assembler, self.index = Assembler(), Index()
            for publication in self._assemble(self._records(first), self._assembler):
                if self.latest or first == self._start or self._in_place(publication):
                    self._note(publication)

    @property
    def term(self) -> int:
        return self._assembler.term

    def poll(self, timeout: float) -> list[Publication]:
        if not self._consumer:
            self._consumer = self._client.consumer(Reading(wait=2.0))
            self._consumer.read_from({self.partition: self.position})
        found = []
        for run in self._consumer.poll(timeout):
            if run.offsets[0] < self.position:
                raise Unavailable(f"topic {self.partition.topic!r} has been made anew")
            for publication in self._assemble([run], self._assembler):
                self._note(publication)
                found.append(publication)
            self.position = run.end
        self.position = max([self.position, *self._consumer.positions().values()])
        return found

    def catch_up(self) -> None:
        """Read on to the topic's present end."""
        end = self._admin.ends([self.partition])[self.partition]
        if end < self.position:
            raise Unavailable(f"topic {self.partition.topic!r} has been made anew")
        deadline = time.monotonic() + STALL_SECONDS
        while (before := self.position) < end:
            self.poll(0.5)
            if self.position > before:
                deadline = time.monotonic() + STALL_SECONDS
            elif time.monotonic() > deadline:
                raise Unavailable(f"cannot read topic {self.partition.topic!r} to its end")

    def recent(self) -> Iterator[Publication]:
        """The last few publications with a snapshot, the newest first. Each is read on demand."""
        for offset, _ in reversed(self.index.snapshots[-RECENT:]):
            if publication := self.at(offset):
                yield publication

    def at(self, offset: int | None) -> Publication | None:
        """The publication that begins at an offset of the index, unless it has been deleted."""
        if offset is None or offset < self._start:
            return None
        if offset in self._at_hand:
            return self._at_hand[offset]
        assembler = Assembler()
        found = next(self._assemble(self._records(offset), assembler), None)
        return found if assembler.first_offset == offset else None

    def history(self) -> Iterator[Publication]:
        """All publications so far, the oldest first."""
        return self._assemble(self._records(self._start), Assembler())

    def _records(self, first: int) -> Iterator[Run]:
        return read_between(self._client, {self.partition: first}, {self.partition: self.position})

    def _assemble(self, runs: Iterable[Run], assembler: Assembler) -> Iterator[Publication]:
        for run in runs:
            for offset, key, value in zip(run.offsets, run.keys, run.values, strict=True):
                try:
                    if publication := assembler.add(offset, key, value):
                        yield publication
                except SnapshotError as error:
                    log.warning("ignoring record %s:%d: %s", self.partition, offset, error)
                    self._on_damage()

    def _in_place(self, publication: Publication) -> bool:
        """False also on a mirrored topic, where a publication's own index would be wrong."""
        return publication.offset == self._assembler.first_offset

    def _note(self, publication: Publication) -> None:
        offset = self._assembler.first_offset
        index = publication.index if self._in_place(publication) else self.index
        if publication.snapshot:
            index = replace(index, snapshots=(*index.snapshots, (offset, publication.made or 0.0)))
        self.latest = publication
        self.index = replace(index, held=offset) if publication.held else index
        last = {self.index.held, *(offset for offset, _ in index.snapshots[-1:])}
        known = self._at_hand | {offset: publication}
        self._at_hand = {offset: each for offset, each in known.items() if offset in last}

    def close(self) -> None:
        if self._consumer:
            self._consumer.close()


class ModelWriter:
    """One learner's term on the topic."""

    def __init__(
        self, client: Client, admin: Admin, reader: ModelReader, settings: KafkaSettings
    ) -> None:
        self._client, self._reader, self._settings = client, reader, settings
        self._keep = settings.keep_models or RECENT
        self._keep_seconds = 0.0 if settings.keep_models else _input_retention(admin, settings)
        self._deleted, self._delete_at = 0, 0.0
        limit = rules_of(admin, reader.partition.topic).max_bytes
        self._chunk_bytes = min(_CHUNK_BYTES, limit - _CHUNK_OVERHEAD)
        self._producer = client.producer(limit, limit)
        self._term = -1

    def claim(self) -> None:
        """Fence all earlier learners. The reader then has all that they left."""
        self._term = self._producer.append(self._reader.partition, CLAIM, b"")
        self.confirm()

    def confirm(self) -> None:
        self._reader.catch_up()
        if self._reader.term != self._term:
            raise Deposed("another replica has taken over as the learner")

    def publish(self, publication: Publication) -> None:
        reader, settings = self._reader, self._settings
        topic, number = reader.partition
        publication = replace(
            publication,
            group=settings.group_id,
            output=settings.output,
            offset=reader.position,
            index=self._wanted(reader.index),
        )
        keys, values = zip(*chunks(publication, self._term, self._chunk_bytes), strict=True)
        self._producer.send(topic, Records(keys, values, [[]] * len(keys), [0] * len(keys)), number)
        if not self._producer.flush(_PUBLISH_SECONDS):
            raise Unavailable(f"cannot write to topic {topic!r}: timed out")
        self.confirm()
        if publication.held or publication.snapshot:
            self._delete_old(self._wanted(reader.index))

    def _wanted(self, index: Index) -> Index:
        """The last snapshots, and a sparse list of those that were in use within the retention."""
        older, last = index.snapshots[: -self._keep], index.snapshots[-self._keep :]
        since = time.time() - self._keep_seconds
        steps: dict[float, tuple[int, float]] = {}
        if self._keep_seconds:
            for entry, (_, replaced) in zip(older, index.snapshots[1:], strict=False):
                if replaced > since:
                    steps.setdefault(entry[1] * _INDEX_STEPS // self._keep_seconds, entry)
        return replace(index, snapshots=(*steps.values(), *last))

    def _delete_old(self, index: Index) -> None:
        needed = [offset for offset, _ in index.snapshots] + [index.held]
        first = min(offset for offset in needed if offset is not None)
        if first <= self._deleted or time.monotonic() < self._delete_at:
            return
        try:
            # An admin of its own, since one that has failed may not be used again.
            with closing(self._client.admin()) as admin:
                admin.delete_before(self._reader.partition, first)
            self._deleted = first
        except (Denied, Unavailable) as error:
            log.warning("old snapshots will pile up: %s", error)
            wait = math.inf if isinstance(error, Denied) else _RETRY_DELETION_SECONDS
            self._delete_at = time.monotonic() + wait

    def close(self) -> None:
        self._producer.close()


def _input_retention(admin: Admin, settings: KafkaSettings) -> float:
    """In seconds. An input that never expires counts as a week, or the topic would only grow."""
    return max(rules_of(admin, topic).retention or _WEEK_MS for topic in settings.input) / 1000

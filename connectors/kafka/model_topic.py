"""Reads and writes the model topic."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator

from termsieve.connectors.kafka.client import TIMEOUT, Admin, Client, Reading
from termsieve.connectors.kafka.failures import Denied, Unavailable
from termsieve.connectors.kafka.publication import CLAIM, Assembler, Publication, chunks
from termsieve.connectors.kafka.records import Partition, Records
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.connectors.kafka.topics import rules_of
from termsieve.errors import SnapshotError

log = logging.getLogger(__name__)

_CHUNK_BYTES = 512 * 2**10
_CHUNK_OVERHEAD = 256
_PUBLISH_SECONDS = 20.0


class ModelReader:
    """Follows the topic from its beginning, which the learner keeps near its end."""

    def __init__(
        self,
        client: Client,
        admin: Admin,
        settings: KafkaSettings,
        on_damage: Callable[[], None] = lambda: None,
    ) -> None:
        self.partition = Partition(settings.model_topic, 0)
        self.position = admin.starts([self.partition])[self.partition]
        self.snapshot_offsets: deque[int] = deque(maxlen=settings.keep_models)
        self._admin = admin
        self._on_damage = on_damage
        self._assembler = Assembler()
        self._consumer = client.consumer(Reading(wait=2.0))
        self._consumer.read_from({self.partition: self.position})

    @property
    def term(self) -> int:
        return self._assembler.term

    def poll(self, timeout: float) -> list[Publication]:
        found = []
        for run in self._consumer.poll(timeout):
            if run.offsets[0] < self.position:
                raise Unavailable(f"topic {self.partition.topic!r} has been made anew")
            for offset, key, value in zip(run.offsets, run.keys, run.values, strict=True):
                if publication := self._add(offset, key, value):
                    found.append(publication)
            self.position = run.end
        return found

    def _add(self, offset: int, key: bytes | None, value: bytes | None) -> Publication | None:
        try:
            publication = self._assembler.add(offset, key, value)
        except SnapshotError as error:
            log.warning("ignoring record %s:%d: %s", self.partition, offset, error)
            self._on_damage()
            return None
        if publication and publication.snapshot:
            self.snapshot_offsets.append(self._assembler.first_offset)
        return publication

    def catch_up(self) -> Iterator[Publication]:
        """The publications not yet read, up to the topic's present end."""
        end = self._admin.ends([self.partition])[self.partition]
        deadline = time.monotonic() + TIMEOUT
        while (before := self.position) < end:
            yield from self.poll(0.5)
            self.position = max([self.position, *self._consumer.positions().values()])
            if self.position > before:
                deadline = time.monotonic() + TIMEOUT
            elif time.monotonic() > deadline:
                raise Unavailable(f"cannot read topic {self.partition.topic!r} to its end")

    def close(self) -> None:
        self._consumer.close()


class ModelWriter:
    """One learner's term of office on the topic."""

    def __init__(self, client: Client, admin: Admin, reader: ModelReader) -> None:
        self._admin = admin
        self._reader = reader
        self._term = -1
        self._may_delete = True
        limit = rules_of(admin, reader.partition.topic).max_bytes
        self._chunk_bytes = min(_CHUNK_BYTES, limit - _CHUNK_OVERHEAD)
        self._producer = client.producer(limit, limit)

    def claim(self) -> Iterator[Publication]:
        """Fence all earlier learners, and return what they left."""
        self._term = self._producer.append(self._reader.partition, CLAIM, b"")
        return self._reader.catch_up()

    def confirm(self) -> None:
        """Raise `Unavailable` if another learner has made a claim since ours."""
        deque(self._reader.catch_up(), maxlen=0)
        if self._reader.term != self._term:
            raise Unavailable("another replica has taken over as the learner")

    def publish(self, publication: Publication) -> None:
        topic, number = self._reader.partition
        keys, values = zip(*chunks(publication, self._term, self._chunk_bytes), strict=True)
        self._producer.send(topic, Records(keys, values, [[]] * len(keys), [0] * len(keys)), number)
        if not self._producer.flush(_PUBLISH_SECONDS):
            raise Unavailable(f"cannot write to topic {topic!r}: timed out")
        self.confirm()
        self._delete_old()

    def _delete_old(self) -> None:
        kept = self._reader.snapshot_offsets
        if self._may_delete and len(kept) == kept.maxlen:
            try:
                self._admin.delete_before(self._reader.partition, kept[0])
            except Denied as error:
                log.warning("old snapshots will pile up: %s", error)
                self._may_delete = False

    def close(self) -> None:
        self._producer.close()

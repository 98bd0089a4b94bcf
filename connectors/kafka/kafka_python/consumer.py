"""`Consumer` on kafka-python."""

import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from kafka import ConsumerRebalanceListener, OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError

from termsieve.connectors.kafka.client import TIMEOUT, Reading
from termsieve.connectors.kafka.kafka_python.errors import translated
from termsieve.connectors.kafka.records import Offsets, Partition, Run

_JOIN_SECONDS = 2.0


class Consumer(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, consumer: Any, reading: Reading) -> None:
        self.owned: list[Partition] = []
        self.rebalances = 0
        self.group = reading.group
        self._consumer = consumer
        self._topics = list(reading.topics)
        self._reading: list[Partition] = []
        self.joining = bool(self._topics)
        if self._topics:
            consumer.subscribe(self._topics, listener=self)

    # The two listeners run on the library's I/O thread, during `poll`, and must not block.

    def on_partitions_revoked(self, revoked: Collection[Any]) -> None:
        self.owned, self._reading, self.joining = [], [], True
        self.rebalances += 1
        # If new metadata caused this join and a poll ends during it, the library forgets to finish.
        self._consumer._coordinator.request_rejoin()

    def on_partitions_assigned(self, assigned: Collection[Any]) -> None:
        self._consumer.pause(*assigned)
        for partition in assigned:
            self._consumer.seek(partition, 0)  # Or the library would look up an offset itself.
        self.owned, self.joining = sorted(Partition(*each) for each in assigned), False
        self.rebalances += 1

    def read_from(self, offsets: Offsets) -> None:
        if not self.group and offsets:
            self._consumer.assign([TopicPartition(*partition) for partition in offsets])
        self._consumer.pause(*self._consumer.assignment())
        for partition, offset in offsets.items():
            self._consumer.seek(TopicPartition(*partition), offset)
        self.resume(offsets)
        self._reading = list(offsets)
        self._topics = self._topics if self.group else sorted({p.topic for p in offsets})

    def pause(self, partitions: Collection[Partition]) -> None:
        self._consumer.pause(*(TopicPartition(*partition) for partition in partitions))

    def resume(self, partitions: Collection[Partition]) -> None:
        self._consumer.resume(*(TopicPartition(*partition) for partition in partitions))

    def poll(self, timeout: float) -> list[Run]:
        with translated(f"read {', '.join(map(repr, self._topics))}"):
            fetched = self._consumer.poll(timeout * 1000)
            # A join that ends between two polls is thrown away, so stay in the poll for it.
            deadline = time.monotonic() + _JOIN_SECONDS
            while self.joining and time.monotonic() < deadline:
                self._consumer.poll(250)
        return [_run(Partition(*key), records) for key, records in fetched.items()]

    def positions(self) -> Offsets:
        with translated("find the consumer's position"):
            found = {p: self._consumer.position(TopicPartition(*p), 0) for p in self._reading}
        return {partition: offset for partition, offset in found.items() if offset is not None}

    def commit(self, offsets: Offsets) -> None:
        with translated(f"commit offsets for group {self.group!r}"):
            self._consumer.commit(native_offsets(offsets), TIMEOUT * 1000)

    def close(self) -> None:
        with suppress(KafkaError):
            self._consumer.close(autocommit=False, timeout_ms=2000)


def native_offsets(offsets: Offsets) -> dict[Any, Any]:
    return {TopicPartition(*p): OffsetAndMetadata(offset, "", -1) for p, offset in offsets.items()}


def _run(partition: Partition, records: list[Any]) -> Run:
    column = dict(zip(records[0]._fields, zip(*records, strict=True), strict=True))
    return Run(
        partition,
        column["offset"],
        column["key"],
        column["value"],
        column["headers"],
        column["timestamp"],
    )

"""`Consumer` on kafka-python."""

import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import chain
from typing import Any

from kafka import ConsumerRebalanceListener, OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError, LogTruncationError, OffsetOutOfRangeError

from termsieve.connectors.kafka.client import TIMEOUT, Reading, jumped
from termsieve.connectors.kafka.kafka_python import internals
from termsieve.connectors.kafka.kafka_python.admin import commits_of
from termsieve.connectors.kafka.kafka_python.errors import translated
from termsieve.connectors.kafka.records import Commits, Offsets, Partition, Run

_JOIN_SECONDS = 2.0


class Consumer(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, consumer: Any, reading: Reading) -> None:
        self.owned: list[Partition] = []
        self.rebalances = 0
        self.group = reading.group
        self._consumer = consumer
        self._topics = list(reading.topics)
        self._reading: list[Partition] = []
        self._expired: Counter[Partition] = Counter()
        self.joining = bool(self._topics)
        internals.read_runs(consumer, reading.poll_bytes)
        if self._topics:
            consumer.subscribe(self._topics, listener=self)

    # The two listeners run on the library's I/O thread, during `poll`, and must not block.

    def on_partitions_revoked(self, revoked: Collection[Any]) -> None:
        self.owned, self._reading, self.joining = [], [], True
        self.rebalances += 1
        # If new metadata caused this join and a poll ends during it, the library forgets to finish.
        internals.request_rejoin(self._consumer)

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
            fetched = self._fetch(timeout)
            # A join that ends between two polls is thrown away, so stay in the poll for it.
            deadline = time.monotonic() + _JOIN_SECONDS
            while self.joining and time.monotonic() < deadline:
                self._consumer.poll(250)
        return [_joined([part.value for part in parts]) for parts in fetched.values()]

    def _fetch(self, timeout: float) -> Any:
        try:
            return self._consumer.poll(timeout * 1000)
        except OffsetOutOfRangeError as error:
            gone = error.args[0]
            for key, start in self._consumer.beginning_offsets(list(gone), TIMEOUT * 1000).items():
                self._expired[Partition(*key)] += jumped(Partition(*key), gone[key], start)
                self._consumer.seek(key, start)
        except LogTruncationError as error:  # An unclean election: go back to where the logs part.
            for key, parting in error.divergent_offsets.items():
                self._consumer.seek(
                    key, parting.offset if parting else self._consumer.position(key, 0)
                )
        return {}

    def expired(self) -> dict[Partition, int]:
        counts, self._expired = self._expired, Counter()
        return dict(+counts)

    def positions(self) -> Offsets:
        found = internals.positions(self._consumer)
        return {partition: found[partition] for partition in self._reading if partition in found}

    def commits(self, partitions: Collection[Partition]) -> Commits:
        with translated(f"read the offsets of group {self.group!r}"):
            wanted = [TopicPartition(*partition) for partition in partitions]
            return commits_of(internals.fetch_commits(self._consumer, wanted, TIMEOUT), partitions)

    def commit(self, offsets: Offsets) -> None:
        native = {TopicPartition(*p): OffsetAndMetadata(at, "", -1) for p, at in offsets.items()}
        with translated(f"commit offsets for group {self.group!r}"):
            self._consumer.commit(native, TIMEOUT * 1000)

    def close(self) -> None:
        with suppress(KafkaError):
            self._consumer.close(autocommit=False, timeout_ms=2000)


def _joined(parts: list[Run]) -> Run:
    if len(parts) == 1:
        return parts[0]
    partitions, *columns = zip(*parts, strict=True)
    return Run(partitions[0], *(list(chain.from_iterable(column)) for column in columns))

"""`Producer` on kafka-python."""

import time
from collections import defaultdict, deque
from contextlib import suppress
from typing import Any

from kafka import OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError

from termsieve.connectors.kafka.client import TIMEOUT, within
from termsieve.connectors.kafka.kafka_python.batches import Row, pack
from termsieve.connectors.kafka.kafka_python.errors import translated
from termsieve.connectors.kafka.kafka_python.internals import Delivery, abandon
from termsieve.connectors.kafka.kafka_python.partitioner import placed
from termsieve.connectors.kafka.records import Commits, Partition, Records

_BATCH_FRAME = 61


class Producer:
    """Gathers rows until the flush, so that each partition gets few and full batches."""

    def __init__(self, producer: Any, transactional_id: str | None) -> None:
        self._producer = producer
        self._transactional = transactional_id is not None
        self._in_transaction = False
        self._rows: dict[str, dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
        self._unconfirmed: deque[Delivery] = deque()
        if self._transactional:
            try:
                with translated(f"start transactions as {transactional_id!r}"):
                    producer.init_transactions()
            except BaseException:
                self.close()
                raise

    def send(self, topic: str, records: Records, partition: int | None = None) -> None:
        keys, values, headers, timestamps = records
        with translated(f"write to topic {topic!r}"):
            count = len(self._producer.partitions_for(topic))
        numbers = placed(keys, count) if partition is None else [partition] * len(keys)
        if min(timestamps, default=1) < 1:
            now = int(time.time() * 1000)
            timestamps = [each if each > 0 else now for each in timestamps]
        rows = self._rows[topic]
        for number, row in zip(
            numbers, zip(keys, values, headers, timestamps, strict=True), strict=True
        ):
            rows[number].append(row)

    def flush(self, timeout: float) -> bool:
        self._dispatch()
        deadline = time.monotonic() + timeout
        while self._unconfirmed:
            with translated(f"write to topic {self._unconfirmed[0].topic_partition.topic!r}"):
                if self._unconfirmed[0].wait(deadline) is None:
                    return False
            self._unconfirmed.popleft()
        return True

    def _dispatch(self) -> None:
        limit = self._producer.config["batch_size"] - _BATCH_FRAME
        while self._rows:
            topic, partitions = self._rows.popitem()
            with translated(f"write to topic {topic!r}"):
                self._begin()
                for number, rows in partitions.items():
                    for packed in pack(rows, limit):
                        delivery = Delivery(self._producer, Partition(topic, number), packed)
                        self._unconfirmed.append(delivery)

    def _begin(self) -> None:
        if self._transactional and not self._in_transaction:
            self._producer.begin_transaction()
            self._in_transaction = True

    def append(self, partition: Partition, key: bytes, value: bytes) -> int:
        with translated(f"write to topic {partition.topic!r}"):
            future = self._producer.send(partition.topic, value, key, None, partition.number)
            return int(future.get(TIMEOUT).offset)

    def commit(self, consumer: Any, commits: Commits) -> None:
        # confluent-kafka reads metadata up to a NUL, past its end if there is none. It writes one.
        stored = {TopicPartition(*p): commit.stored() for p, commit in commits.items()}
        native = {p: OffsetAndMetadata(at, f"{text}\0", -1) for p, (at, text) in stored.items()}

        def finish() -> None:
            self._begin()
            self._producer.send_offsets_to_transaction(native, consumer.group)
            self._producer.commit_transaction()

        self._dispatch()
        with translated(f"commit a transaction for group {consumer.group!r}"):
            within(finish)
        self._in_transaction = False

    def close(self) -> None:
        with suppress(KafkaError):
            abandon(self._producer)

"""`Producer` on kafka-python."""

import random
from contextlib import suppress
from typing import Any

from kafka import Serializer
from kafka.errors import KafkaError, KafkaTimeoutError
from kafka.partitioner import Partitioner, murmur2

from termsieve.connectors.kafka.client import TIMEOUT, within
from termsieve.connectors.kafka.kafka_python.consumer import native_offsets
from termsieve.connectors.kafka.kafka_python.errors import translated
from termsieve.connectors.kafka.records import Header, Offsets, Partition, Records

_NO_KEY = object()


class NullKeys(Serializer):  # type: ignore[misc]
    """Lets a record have neither key nor value, which Kafka allows and `send` does not."""

    def serialize(self, topic: str, headers: Any, data: Any) -> Any:
        return None if data is _NO_KEY else data


class QuickPartitioner(Partitioner):  # type: ignore[misc]
    """The default placement of keys, without sorting the partitions anew for every record."""

    def partition(
        self, topic: str, key: Any, raw_key: bytes | None, value: Any, raw_value: Any, cluster: Any
    ) -> int:
        count = len(cluster.partitions_for_topic(topic))
        if count == 1 or raw_key is None:
            return random.randrange(count)
        return int(murmur2(raw_key) & 0x7FFFFFFF) % count


# The library's encoder writes a null header value correctly, but two steps before it refuse one:
# a type check, which reads `header[1]`, and a size statistic, which skips a false list.


class _NullHeader(tuple[str, None]):
    def __getitem__(self, index: Any) -> Any:
        return super().__getitem__(index) if index == 0 else b""


class _Unmeasured(list[Any]):
    def __bool__(self) -> bool:
        return False


def _acceptable(headers: list[Header]) -> list[Any]:
    if all(value is not None for _, value in headers):
        return headers
    return _Unmeasured(_NullHeader((n, v)) if v is None else (n, v) for n, v in headers)


class Producer:
    def __init__(self, producer: Any, transactional_id: str | None) -> None:
        self._producer = producer
        self._transactional = transactional_id is not None
        self._in_transaction = False
        self._unconfirmed: list[tuple[str, list[Any]]] = []
        if self._transactional:
            try:
                with translated(f"start transactions as {transactional_id!r}"):
                    producer.init_transactions()
            except BaseException:
                self.close()
                raise

    def send(self, topic: str, records: Records, partition: int | None = None) -> None:
        send = self._producer.send
        with translated(f"write to topic {topic!r}"):
            self._begin()
            futures = [
                send(
                    topic,
                    value,
                    _NO_KEY if key is None else key,
                    _acceptable(headers),
                    partition,
                    timestamp if timestamp > 0 else None,
                )
                for key, value, headers, timestamp in zip(*records, strict=True)
            ]
        self._unconfirmed.append((topic, futures))

    def _begin(self) -> None:
        if self._transactional and not self._in_transaction:
            self._producer.begin_transaction()
            self._in_transaction = True

    def flush(self, timeout: float) -> bool:
        with translated("flush the producer"):
            try:
                self._producer.flush(timeout)
            except KafkaTimeoutError:
                return False
        # The library's flush returns normally when sends have failed, so ask every one.
        for topic, futures in self._unconfirmed:
            with translated(f"write to topic {topic!r}"):
                for future in futures:
                    if not future.succeeded():
                        future.get(TIMEOUT)
        self._unconfirmed.clear()
        return True

    def append(self, partition: Partition, key: bytes, value: bytes) -> int:
        with translated(f"write to topic {partition.topic!r}"):
            future = self._producer.send(partition.topic, value, key, None, partition.number)
            return int(future.get(TIMEOUT).offset)

    def commit(self, consumer: Any, offsets: Offsets) -> None:
        def finish() -> None:
            self._begin()
            self._producer.send_offsets_to_transaction(native_offsets(offsets), consumer.group)
            self._producer.commit_transaction()

        with translated(f"commit a transaction for group {consumer.group!r}"):
            within(finish)
        self._in_transaction = False

    def close(self) -> None:
        # The library flushes first and stays open if that times out, still retrying old records.
        self._producer.flush = lambda timeout: None
        with suppress(KafkaError):
            self._producer.close(timeout=0)

"""Every use of kafka-python's private parts. Only our own clients are changed, never a class.

pyproject.toml allows only the releases that the contract tests have passed on.
"""

import time
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import Any

from kafka import TopicPartition
from kafka.admin import ConfigResource
from kafka.consumer.fetcher import Fetcher
from kafka.errors import KafkaConnectionError, KafkaTimeoutError, RequestTimedOutError
from kafka.net.compat import KafkaNetClient
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector
from kafka.producer.future import FutureRecordMetadata
from kafka.producer.producer_batch import ProducerBatch
from kafka.record.default_records import DefaultRecord
from kafka.record.memory_records import MemoryRecordsBuilder

from termsieve.connectors.kafka.kafka_python.batches import Packed, unpack
from termsieve.connectors.kafka.records import Partition, Run


class Connections(KafkaConnectionManager):  # type: ignore[misc]
    """Keeps what the library only logs: why a connection failed, and throttling."""

    error: Exception | None = None
    greeted = False  # Whether a broker that had told its version then closed the connection.

    def __init__(self, on_throttle: Callable[[float], None], **configuration: Any) -> None:
        super().__init__(NetworkSelector(**configuration), **configuration)
        self._on_throttle = on_throttle
        # The library accepts this setting, and does not pass it on.
        self.cluster.config["allow_auto_create_topics"] = False

    async def _connect(self, node: Any, conn: Any, **options: Any) -> None:
        def lost(error: Exception) -> None:
            # The last attempt is cut short, and says nothing new.
            if not isinstance(error, KafkaTimeoutError | RequestTimedOutError):
                self.error, self.greeted = error, conn.broker_version_data is not None

        conn.close_future.add_errback(lost)
        await super()._connect(node, conn, **options)

    def send(self, request: Any, *arguments: Any, **options: Any) -> Any:
        return super().send(request, *arguments, **options).add_callback(self._answered)

    def _answered(self, response: Any) -> None:
        if milliseconds := getattr(response, "throttle_time_ms", 0):
            self._on_throttle(milliseconds / 1000)


class Network(KafkaNetClient):  # type: ignore[misc]
    def __init__(self, connections: Connections) -> None:
        super().__init__(connections._net, connections)

    def await_ready(self, node_id: Any, timeout_ms: float = 30_000) -> bool:
        """The producer retries a transaction's request on False, but loses it on an exception."""
        try:
            return bool(super().await_ready(node_id, timeout_ms))
        except KafkaConnectionError:
            time.sleep(0.05)  # It retries at once.
            return False

    def connection_delay(self, node_id: Any) -> float:
        """The producer sleeps for this many milliseconds. It would spin while it is throttled."""
        return float(max(1000 * super().connection_delay(node_id), self.throttle_delay(node_id)))


# The admin client.


def describe_topic_configuration(admin: Any, topic: str) -> Any:
    """The broker's own answer. The public call drops its error code and reason."""

    async def ask() -> Any:
        request = admin._describe_configs_request([ConfigResource("topic", topic)])
        return await admin._manager.send(request)

    return admin._manager.run(ask).results[0]


def forget_coordinators(admin: Any) -> None:
    """The admin client would go on asking a coordinator that has moved."""
    admin._manager.cluster._coordinators.clear()


# The consumer.


def request_rejoin(consumer: Any) -> None:
    consumer._coordinator.request_rejoin()


def fetch_commits(consumer: Any, partitions: Collection[Any], seconds: float) -> dict[Any, Any]:
    """The public call asks for one partition at a time."""
    return dict(consumer._coordinator.fetch_committed_offsets(partitions, seconds * 1000))


def positions(consumer: Any) -> dict[Any, int]:
    """The public call looks at every partition for each one that it is asked about."""
    states = dict(consumer._subscription.assignment)
    return {key: state.position.offset for key, state in states.items() if state.position}


def read_runs(consumer: Any, poll_bytes: int) -> None:
    """Make each record that `poll` returns stand for many, as a `Run` in its value."""
    fetcher = consumer._fetcher
    fetcher.__class__ = _Fetcher
    fetcher.poll_bytes, fetcher.fetch_bytes = poll_bytes, fetcher.config["fetch_max_bytes"]


class _Fetcher(Fetcher):  # type: ignore[misc]
    class PartitionRecords(Fetcher.PartitionRecords):  # type: ignore[misc]
        def _unpack_records(self, tp: Any, records: Any, *deserializers: Any) -> Any:
            self.batches = _Batches(records, Partition(*tp), self.fetch_offset)
            return super()._unpack_records(tp, self.batches, *deserializers)

    def fetched_records(self, *arguments: Any, **options: Any) -> tuple[Any, bool]:
        """Fetch no more while any is unread: a fetch for idle partitions would block the rest."""
        self._room = self.poll_bytes
        records, unread = super().fetched_records(*arguments, **options)
        return records, unread or bool(self._next_partition_records)

    def _handle_fetch_response(self, node: Any, offsets: Any, sent: float, response: Any) -> None:
        """Ask for less under a quota. Older brokers never answer a fetch that far exceeds it."""
        size = self.config["fetch_max_bytes"]
        size = max(size // 2, 2**16) if response.throttle_time_ms else size + size // 4
        self.config["fetch_max_bytes"] = min(size, self.fetch_bytes)
        super()._handle_fetch_response(node, offsets, sent, response)

    def _append(self, drained: Any, part: Any, max_records: int, update_offsets: bool) -> int:
        """Take one run, and return how much of the poll's allowance of records that has used."""
        part.batches.most, part.batches.room = max_records, self._room
        if not super()._append(drained, part, 1, update_offsets):
            return 0
        taken = drained[part.topic_partition][-1].value
        self._room -= part.batches.taken_bytes
        return len(taken.offsets) if self._room > 0 else max_records


class _Batches:
    """A fetch's batches. The library checks each and skips aborted ones, then we read the rest."""

    def __init__(self, records: Any, partition: Partition, start: int) -> None:
        self.most = self.room = 0  # The next run's limits, in records and in bytes.
        self.taken_bytes = 0  # The last run's size.
        self._records = records
        self._partition = partition
        self._start = start
        self._batch: Any = None

    def next_batch(self) -> Any:
        if not self._records.has_next():
            return None
        self._batch = self._records.next_batch()
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(self._batch, name)

    def __next__(self) -> Any:
        return next(self._batch)  # A transaction's marker.

    def __iter__(self) -> Iterator[Any]:
        for run in self._runs() if self._batch.magic == 2 else self._old_runs():
            if run.offsets[0] < self._start:
                run = run.split(self._start)[1]
            if run.offsets:
                yield DefaultRecord(self.taken_bytes, run.offsets[-1], 0, 0, None, run, [])

    def _runs(self) -> Iterator[Run]:
        batch = iter(self._batch)  # This decompresses it.
        data, at, left = bytes(batch._buffer), batch._pos, batch.records_count
        batch._buffer = None  # A paused partition would hold both copies.
        while left > 0:
            run = Run(self._partition, [], [], [], [], [])
            most, stop = min(left, self.most), at + self.room
            end = unpack(data, at, stop, most, run, batch.base_offset, batch.first_timestamp)
            count = len(run.offsets)
            self.taken_bytes, at, left = end - at, end, left - count
            appended = batch.timestamp_type == batch.LOG_APPEND_TIME
            yield run._replace(timestamps=[batch.max_timestamp] * count) if appended else run

    def _old_runs(self) -> Iterator[Run]:
        """The formats from before Kafka 0.11, which have no headers."""
        for each in self._batch:
            self.taken_bytes = each.size_in_bytes
            columns = [each.offset], [each.key], [each.value], [None], [each.timestamp or -1]
            yield Run(self._partition, *columns)


# The producer.


class Delivery(ProducerBatch):  # type: ignore[misc]
    """A whole batch, queued for the library to number, compress, send and retry."""

    def __init__(self, producer: Any, partition: Partition, packed: Packed) -> None:
        tp, queue = TopicPartition(*partition), producer._accumulator
        if producer._transaction_manager.is_transactional():
            producer._transaction_manager.maybe_add_partition_to_transaction(tp)
        records = MemoryRecordsBuilder(2, producer.config["compression_attrs"], 0)
        builder = records._builder
        builder._buffer += packed.data
        builder._first_timestamp, builder._max_timestamp = packed.first_time, packed.latest_time
        records._next_offset = builder._num_records = packed.records
        builder._last_offset = packed.records - 1
        super().__init__(tp, records)
        del self._record_futures
        with queue._tp_lock(tp):
            queue._batches[tp].append(self)
            queue._incomplete.add(self)
        producer._sender.wakeup()

    @cached_property
    def _record_futures(self) -> list[Any]:
        """Made only if the library splits the batch, which it does when that proves too large."""
        return [
            FutureRecordMetadata(self.produce_future, row, 0, None, -1, -1, -1)
            for row in range(self.record_count)
        ]

    def wait(self, deadline: float) -> int | None:
        """The first record's offset, or None if time is up. Raises what made the batch fail."""
        if not self.produce_future.wait(max(deadline - time.monotonic(), 0)):
            return None
        if parts := vars(self).get("_record_futures"):
            while not all(part.is_done for part in parts):
                if time.monotonic() > deadline:
                    return None
                time.sleep(0.01)
            return int(min(part.get().offset for part in parts))
        offset, _, error_of = self.produce_future.value
        if error_of:
            raise error_of(0)
        return int(offset)


def abandon(producer: Any) -> None:
    """`close` flushes first and stays open if that times out, still retrying old records."""
    producer.flush = lambda timeout: None
    producer.close(timeout=0)

"""`Producer` on librdkafka."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicPartition

from termsieve.connectors.kafka.client import BATCH_BYTES, TIMEOUT, within
from termsieve.connectors.kafka.librdkafka.calls import let_go, translate, translated
from termsieve.connectors.kafka.records import Commits, Partition, Records
from termsieve.errors import TermsieveError

_ANY_PARTITION = -1
_RECORD_BYTES = 100  # For a usual key, headers and framing.
_PAUSE_SECONDS = 0.25


class Producer:
    def __init__(
        self, make: Callable[[dict[str, bool]], Any], transactional_id: str | None
    ) -> None:
        failures: list[TermsieveError] = []

        def report(error: KafkaError | None, message: Any) -> None:
            if error and not failures:
                failures.append(translate(f"write to topic {message.topic()!r}", error))

        self._failures = failures
        self._report = report
        self._make = make
        self._room = BATCH_BYTES  # Until the next pause.
        # Reporting each success would cost as much as the send.
        self._producer = make({"delivery.report.only.error": True})
        self._transactional = transactional_id is not None
        self._in_transaction = False
        if self._transactional:
            with translated(f"start transactions as {transactional_id!r}"):
                within(partial(self._producer.init_transactions, TIMEOUT))

    def send(self, topic: str, records: Records, partition: int | None = None) -> None:
        """Pause after each batch's worth: the library spins while a partition has two to send."""
        produce, report = self._producer.produce, self._report
        number = _ANY_PARTITION if partition is None else partition
        rows, left = zip(*records, strict=True), len(records.values)
        size = _RECORD_BYTES + sum(map(len, filter(None, records.values))) // max(left, 1)
        with translated(f"write to topic {topic!r}"):
            self._begin()
            while left:
                if self._room < size:  # Slow brokers are for the caller's flush to wait for.
                    slow = self._producer.flush(_PAUSE_SECONDS)
                    self._room = sys.maxsize if slow else BATCH_BYTES
                count = min(left, max(self._room // size, 1))
                left, self._room = left - count, self._room - count * size
                for key, value, headers, at in islice(rows, count):
                    # By position, which is quicker. The two callbacks are aliases.
                    produce(topic, value, key, number, report, None, at if at > 0 else 0, headers)

    def _begin(self) -> None:
        if self._transactional and not self._in_transaction:
            self._producer.begin_transaction()
            self._in_transaction = True

    def flush(self, timeout: float) -> bool:
        with translated("write"):
            waiting = self._producer.flush(timeout)
        self._room = BATCH_BYTES
        if self._failures:
            raise self._failures[0]
        return not waiting

    def append(self, partition: Partition, key: bytes, value: bytes) -> int:
        reports: list[Any] = []
        self._reporting = self._make({"delivery.report.only.error": False})
        topic, number = partition
        try:
            with translated(f"write to topic {topic!r}"):
                self._reporting.produce(topic, value, key, number, lambda _, m: reports.append(m))
                if self._reporting.flush(TIMEOUT):
                    raise TimeoutError
                if reports[0].error():
                    raise KafkaException(reports[0].error())
                return int(reports[0].offset())
        finally:
            let_go(self, "_reporting")

    def commit(self, consumer: Any, commits: Commits) -> None:
        producer, group = self._producer, consumer.native.consumer_group_metadata()
        native = [TopicPartition(*p, *commit.stored()) for p, commit in commits.items()]

        def finish() -> None:
            producer.send_offsets_to_transaction(native, group, TIMEOUT)
            producer.commit_transaction(TIMEOUT)

        with translated(f"commit a transaction for group {consumer.group!r}"):
            self._begin()
            within(finish)  # The library can overstay its own limit if the coordinator has died.
        self._in_transaction = False

    def close(self) -> None:
        with suppress(TermsieveError), translated("close the producer"):
            self._producer.purge()
            self._producer.flush(0)  # Serves the purged records' reports, which frees them.
        let_go(self, "_producer")

"""`Consumer` on librdkafka."""

import threading
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from itertools import filterfalse, groupby
from operator import itemgetter, methodcaller
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Message, TopicPartition

from termsieve.connectors.kafka.client import POLL_RECORDS, Reading, within
from termsieve.connectors.kafka.librdkafka.calls import translated
from termsieve.connectors.kafka.records import UNREADABLE_HEADERS, Offsets, Partition, Run

_Message: Any = Message  # Its methods are mapped over whole batches.
# Some releases return with the error still pending, which a direct call in a hot loop would miss.
_read_headers = methodcaller("headers")


class Consumer:
    def __init__(self, consumer: Any, reading: Reading) -> None:
        self.owned: list[Partition] = []
        self.rebalances = 0
        self.joining = bool(reading.topics)
        self.group = reading.group
        self.native = consumer
        self._in_use = threading.Lock()  # Closing must not free what a late commit still uses.
        self._topics = list(reading.topics)
        # The library's own positions can be stale just after a seek, so we follow its events.
        self._positions: Offsets = {}
        if self._topics:
            consumer.subscribe(self._topics, on_assign=self._assigned, on_revoke=self._revoked)

    def _revoked(self, consumer: Any, partitions: list[Any]) -> None:
        self.owned, self._positions, self.joining = [], {}, True
        self.rebalances += 1

    def _assigned(self, consumer: Any, partitions: list[Any]) -> None:
        consumer.assign([])
        self.owned = sorted(Partition(each.topic, each.partition) for each in partitions)
        self.joining = False
        self.rebalances += 1

    def read_from(self, offsets: Offsets) -> None:
        with translated("seek"):
            self.native.assign(native_offsets(offsets))
        self.resume(offsets)
        self._positions = dict(offsets)
        self._topics = self._topics if self.group else sorted({p.topic for p in offsets})

    def pause(self, partitions: Collection[Partition]) -> None:
        with translated("pause"):
            self.native.pause([TopicPartition(*partition) for partition in partitions])

    def resume(self, partitions: Collection[Partition]) -> None:
        with translated("resume"):
            self.native.resume([TopicPartition(*partition) for partition in partitions])

    def poll(self, timeout: float) -> list[Run]:
        before = self.rebalances
        with translated(f"read {', '.join(map(repr, self._topics))}"):
            # `consume` waits until it has as many as were asked for.
            messages = self.native.consume(1, timeout)
            if messages:
                messages += self.native.consume(POLL_RECORDS - 1, 0)
            events = list(filter(_Message.error, messages))
            for event in events:
                if event.error().code() != KafkaError._PARTITION_EOF:
                    raise KafkaException(event.error())
        if self.rebalances != before:
            return []
        runs = _runs(list(filterfalse(_Message.error, messages)) if events else messages)
        ends = [(Partition(event.topic(), event.partition()), event.offset()) for event in events]
        self._positions |= sorted(ends + [(run.partition, run.end) for run in runs])
        return runs

    def positions(self) -> Offsets:
        return dict(self._positions)

    def commit(self, offsets: Offsets) -> None:
        def attempt() -> Any:
            with self._in_use:
                return self.native.commit(offsets=native_offsets(offsets), asynchronous=False)

        with translated(f"commit offsets for group {self.group!r}"):
            for entry in within(attempt):
                if entry.error:
                    raise KafkaException(entry.error)

    def close(self) -> None:
        def attempt() -> None:
            with self._in_use:
                self.native.close()

        with suppress(KafkaException, TimeoutError):
            within(attempt, 2)


def native_offsets(offsets: Offsets) -> list[TopicPartition]:
    return [TopicPartition(*partition, offset) for partition, offset in offsets.items()]


def _headers(message: Any) -> Any:
    try:
        return _read_headers(message)
    except (UnicodeDecodeError, SystemError):
        return UNREADABLE_HEADERS


def _runs(messages: list[Any]) -> list[Run]:
    grouped: dict[tuple[str, int], list[Any]] = defaultdict(list)
    for topic, of_topic in groupby(messages, _Message.topic):
        for number, stretch in groupby(of_topic, _Message.partition):
            grouped[topic, number] += stretch
    return [
        Run(
            Partition(*key),
            list(map(_Message.offset, group)),
            list(map(_Message.key, group)),
            list(map(_Message.value, group)),
            list(map(_headers, group)),
            list(map(itemgetter(1), map(_Message.timestamp, group))),
        )
        for key, group in grouped.items()
    ]

"""`Consumer` on librdkafka."""

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import suppress
from itertools import filterfalse, groupby
from operator import itemgetter, methodcaller
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, KafkaError, KafkaException, Message, TopicPartition

from termsieve.connectors.kafka.client import POLL_RECORDS, TIMEOUT, Reading, jumped, within
from termsieve.connectors.kafka.librdkafka.calls import translated
from termsieve.connectors.kafka.records import (
    UNREADABLE_HEADERS,
    Commit,
    Commits,
    Offsets,
    Partition,
    Run,
)

_END, _GONE = KafkaError._PARTITION_EOF, KafkaError._AUTO_OFFSET_RESET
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
        self._poll_bytes = reading.poll_bytes
        self._in_use = threading.Lock()  # Closing must not free what a late commit still uses.
        self._topics = list(reading.topics)
        # The library's own positions can be stale just after a seek, so we follow its events.
        self._positions: Offsets = {}
        self._expired: Counter[Partition] = Counter()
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
        if offsets != self._positions:  # Or what has been fetched would be fetched again.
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
            messages = self._consume(timeout)
            events = list(filter(_Message.error, messages))
            for event in events:
                if event.error().code() not in (_END, _GONE):
                    raise KafkaException(event.error())
            if self.rebalances != before:
                return []
            runs = _runs(list(filterfalse(_Message.error, messages)) if events else messages)
            ends = [(_place(e), e.offset()) for e in events if e.error().code() == _END]
            self._positions |= sorted(ends + [(run.partition, run.end) for run in runs])
            if gone := {_place(e): e.error().str() for e in events if e.error().code() == _GONE}:
                self._jump(gone)
        return runs

    def _consume(self, timeout: float) -> list[Any]:
        """Take what has arrived in growing steps, since a step's size in bytes shows only after."""
        messages: list[Any] = self.native.consume(1, timeout)  # It waits for all that is asked.
        size = sum(map(len, messages))
        while messages and len(messages) < POLL_RECORDS and size < self._poll_bytes:
            fitting = (self._poll_bytes - size) * len(messages) // (size + 1) + 1
            step = min(POLL_RECORDS - len(messages), 16 * len(messages), fitting)
            messages += (more := self.native.consume(step, 0))
            if len(more) < step:
                break
            size += sum(map(len, more))
        return messages

    def _jump(self, gone: dict[Partition, str]) -> None:
        """Go on after positions that the broker no longer has. Each comes with its error's text."""
        oldest = native_offsets(dict.fromkeys(gone, OFFSET_BEGINNING))
        for entry in _checked(self.native.offsets_for_times(oldest, TIMEOUT)):
            partition = Partition(entry.topic, entry.partition)
            # After an unclean election, go back only to where the logs part.
            if parting := re.search(r"truncation.* end offset is (\d+)", gone[partition]):
                self._positions[partition] = int(parting[1])
            else:
                self._expired[partition] += jumped(
                    partition, self._positions[partition], entry.offset
                )
                self._positions[partition] = entry.offset
        self.native.assign(native_offsets(self._positions))

    def expired(self) -> dict[Partition, int]:
        counts, self._expired = self._expired, Counter()
        return dict(+counts)

    def positions(self) -> Offsets:
        return dict(self._positions)

    def commits(self, partitions: Collection[Partition]) -> Commits:
        with translated(f"read the offsets of group {self.group!r}"):
            return read_commits(self.native, partitions) if partitions else {}

    def commit(self, offsets: Offsets) -> None:
        def attempt() -> Any:
            with self._in_use:
                return self.native.commit(offsets=native_offsets(offsets), asynchronous=False)

        with translated(f"commit offsets for group {self.group!r}"):
            _checked(within(attempt))

    def close(self) -> None:
        def attempt() -> None:
            with self._in_use:
                self.native.close()

        with suppress(KafkaException, TimeoutError):
            within(attempt, 2)


def native_offsets(offsets: Offsets) -> list[TopicPartition]:
    return [TopicPartition(*partition, offset) for partition, offset in offsets.items()]


def read_commits(consumer: Any, partitions: Collection[Partition]) -> Commits:
    found = _checked(consumer.committed([TopicPartition(*p) for p in partitions], TIMEOUT))
    return {
        Partition(e.topic, e.partition): Commit.from_stored(e.offset, e.metadata) for e in found
    }


def _checked(entries: list[Any]) -> list[Any]:
    for entry in entries:
        if entry.error:
            raise KafkaException(entry.error)
    return entries


def _place(event: Any) -> Partition:
    return Partition(event.topic(), event.partition())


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

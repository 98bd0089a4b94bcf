"""`Admin` on librdkafka."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from confluent_kafka import KafkaException, TopicPartition
from confluent_kafka.admin import ConfigResource, OffsetSpec  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewTopic

from termsieve.connectors.kafka import client
from termsieve.connectors.kafka.client import TIMEOUT, within
from termsieve.connectors.kafka.failures import TOPIC_EXISTS, UNKNOWN_TOPIC
from termsieve.connectors.kafka.librdkafka.calls import let_go, translated
from termsieve.connectors.kafka.librdkafka.consumer import read_commits
from termsieve.connectors.kafka.records import Commits, Offsets, Partition


class Admin(client.Admin):
    def __init__(self, admin: Any, new_onlooker: Callable[[str], Any]) -> None:
        """An onlooker is a consumer that names a group but never joins it."""
        self._admin = admin
        self._new_onlooker = new_onlooker
        self._onlookers: dict[str, Any] = {}

    def partitions(self, topic: str) -> list[Partition]:
        return [Partition(topic, number) for number in range(len(self._describe(topic)))]

    def replicas(self, topic: str) -> int:
        return max((len(entry.replicas) for entry in self._describe(topic)), default=1)

    def _describe(self, topic: str) -> list[Any]:
        with translated(f"describe topic {topic!r}"):
            found = self._admin.list_topics(topic, TIMEOUT).topics[topic]
            if found.error and found.error.code() != UNKNOWN_TOPIC:
                raise KafkaException(found.error)
        return list(found.partitions.values())

    def configuration(self, topic: str) -> dict[str, str]:
        with translated(f"read the configuration of topic {topic!r}", housekeeping=True):
            (found,) = self._ask("describe_configs", [ConfigResource("topic", topic)]).values()
        return {name: entry.value for name, entry in found.items()}

    def create(self, topic: str, replicas: int, configuration: dict[str, str]) -> None:
        with translated(f"create topic {topic!r}", housekeeping=True):
            try:
                self._ask("create_topics", [NewTopic(topic, 1, replicas, config=configuration)])
            except KafkaException as error:
                if error.args[0].code() != TOPIC_EXISTS:
                    raise

    def starts(self, partitions: Collection[Partition]) -> Offsets:
        return self._offsets(partitions, OffsetSpec.earliest())  # type: ignore[no-untyped-call]

    def ends(self, partitions: Collection[Partition]) -> Offsets:
        return self._offsets(partitions, OffsetSpec.latest())  # type: ignore[no-untyped-call]

    def _offsets(self, partitions: Collection[Partition], which: Any) -> Offsets:
        if not partitions:
            return {}
        with translated("list offsets"):
            found = self._ask("list_offsets", {TopicPartition(*p): which for p in partitions})
        return {Partition(key.topic, key.partition): entry.offset for key, entry in found.items()}

    def commits(self, group: str, partitions: Collection[Partition]) -> Commits:
        if not partitions:
            return {}
        # The admin call for this crashes librdkafka 2.16 when the group's coordinator has moved.
        if group not in self._onlookers:
            self._onlookers[group] = self._new_onlooker(group)
        onlooker = self._onlookers[group]
        with translated(f"read the offsets of group {group!r}"):
            try:
                return read_commits(onlooker, partitions)
            finally:
                # A denial comes as an event, while the call itself only times out.
                if event := onlooker.consume(1, 0):
                    raise KafkaException(event[0].error())

    def has_members(self, group: str) -> bool:
        # Deprecated, but its successor finds the coordinator in the way that can crash.
        with translated(f"describe group {group!r}"):
            return any(found.members for found in self._admin.list_groups(group, TIMEOUT))

    def delete_before(self, partition: Partition, offset: int) -> None:
        with translated(f"delete records of topic {partition.topic!r}", housekeeping=True):
            self._ask("delete_records", [TopicPartition(*partition, offset)])

    def _ask(self, method: str, request: Any) -> dict[Any, Any]:
        self._admin.poll(0)  # Or connection errors would pile up unread.
        futures = getattr(self._admin, method)(request, request_timeout=TIMEOUT)
        return {key: future.result(TIMEOUT + 1) for key, future in futures.items()}

    def close(self) -> None:
        for onlooker in self._onlookers.values():
            with suppress(KafkaException, TimeoutError):
                within(onlooker.close, 2)
        let_go(self, "_admin")

"""`Admin` on kafka-python."""

import time
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from kafka import OffsetSpec, TopicPartition
from kafka.errors import (
    CoordinatorLoadInProgressError,
    CoordinatorNotAvailableError,
    GroupAuthorizationFailedError,
    NodeNotReadyError,
    NotCoordinatorError,
)

from termsieve.connectors.kafka import client
from termsieve.connectors.kafka.failures import TOPIC_EXISTS, UNKNOWN_TOPIC
from termsieve.connectors.kafka.kafka_python import internals
from termsieve.connectors.kafka.kafka_python.errors import check, translated
from termsieve.connectors.kafka.records import Commit, Commits, Offsets, Partition

T = TypeVar("T")

# A new cluster has no coordinator until it is first asked for one. A throttled node is not ready.
_NOT_YET = (
    CoordinatorLoadInProgressError,
    CoordinatorNotAvailableError,
    NodeNotReadyError,
    NotCoordinatorError,
)


class Admin(client.Admin):
    def __init__(self, admin: Any) -> None:
        self._admin = admin

    def partitions(self, topic: str) -> list[Partition]:
        return [Partition(topic, number) for number in range(len(self._describe(topic)))]

    def replicas(self, topic: str) -> int:
        return max((len(entry["replica_nodes"]) for entry in self._describe(topic)), default=1)

    def _describe(self, topic: str) -> list[Any]:
        with translated(f"describe topic {topic!r}"):
            (found,) = self._ask(lambda: self._admin.describe_topics([topic]))
            if found["error_code"] != UNKNOWN_TOPIC:
                check(found["error_code"])
            return list(found["partitions"])

    def configuration(self, topic: str) -> dict[str, str]:
        with translated(f"read the configuration of topic {topic!r}", housekeeping=True):
            found = self._ask(lambda: internals.describe_topic_configuration(self._admin, topic))
            check(found.error_code, found.error_message)
        return {entry.name: entry.value for entry in found.configs}

    def create(self, topic: str, replicas: int, configuration: dict[str, str]) -> None:
        new = {"num_partitions": 1, "replication_factor": replicas, "configs": configuration}
        with translated(f"create topic {topic!r}", housekeeping=True):
            answer = self._ask(lambda: self._admin.create_topics({topic: new}, raise_errors=False))
            (found,) = answer["topics"]
            if found["error_code"] != TOPIC_EXISTS:
                check(found["error_code"], found.get("error_message"))

    def starts(self, partitions: Collection[Partition]) -> Offsets:
        return self._offsets(partitions, OffsetSpec.EARLIEST)

    def ends(self, partitions: Collection[Partition]) -> Offsets:
        return self._offsets(partitions, OffsetSpec.LATEST)

    def _offsets(self, partitions: Collection[Partition], which: Any) -> Offsets:
        wanted = {TopicPartition(*partition): which for partition in partitions}
        with translated("list offsets"):
            found = self._ask(lambda: self._admin.list_partition_offsets(wanted))
        return {Partition(*key): entry.offset for key, entry in found.items()}

    def commits(self, group: str, partitions: Collection[Partition]) -> Commits:
        with translated(f"read the offsets of group {group!r}"):
            found = self._ask(lambda: self._admin.list_group_offsets({group: list(partitions)}))
        return commits_of(found[group], partitions)

    def has_members(self, group: str) -> bool:
        def members() -> bool:
            try:
                # Unlike the description, this raises where the coordinator is not ready.
                self._admin.list_group_offsets({group: []})
            except GroupAuthorizationFailedError:
                return False
            return bool(self._admin.describe_groups([group])[group]["members"])

        with translated(f"describe group {group!r}"):
            return self._ask(members)

    def delete_before(self, partition: Partition, offset: int) -> None:
        with translated(f"delete records of topic {partition.topic!r}", housekeeping=True):
            self._ask(lambda: self._admin.delete_records({TopicPartition(*partition): offset}))

    def _ask(self, call: Callable[[], T]) -> T:
        deadline = time.monotonic() + client.TIMEOUT
        while True:
            try:
                return call()
            except _NOT_YET:
                if time.monotonic() > deadline:
                    raise
                internals.forget_coordinators(self._admin)
                time.sleep(0.1)

    def close(self) -> None:
        self._admin.close()


def commits_of(found: dict[Any, Any], partitions: Collection[Partition]) -> Commits:
    stored = {Partition(*p): Commit.from_stored(e.offset, e.metadata) for p, e in found.items()}
    return dict.fromkeys(partitions, Commit()) | stored

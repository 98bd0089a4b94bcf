"""`Admin` on kafka-python."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from kafka import OffsetSpec, TopicPartition
from kafka.admin import ConfigResource
from kafka.errors import TopicAlreadyExistsError, for_code

from termsieve.connectors.kafka.failures import UNKNOWN_TOPIC
from termsieve.connectors.kafka.kafka_python.errors import translated
from termsieve.connectors.kafka.records import Offsets, Partition


class Admin:
    def __init__(self, admin: Any) -> None:
        self._admin = admin

    def partitions(self, topic: str) -> list[Partition]:
        return [Partition(topic, number) for number in range(len(self._describe(topic)))]

    def replicas(self, topic: str) -> int:
        return max((len(entry["replica_nodes"]) for entry in self._describe(topic)), default=1)

    def _describe(self, topic: str) -> list[Any]:
        with translated(f"describe topic {topic!r}"):
            (found,) = self._admin.describe_topics([topic])
            if found["error_code"] not in (0, UNKNOWN_TOPIC):
                raise for_code(found["error_code"])()
            return list(found["partitions"])

    def configuration(self, topic: str) -> dict[str, str]:
        with translated(f"read the configuration of topic {topic!r}"):
            found = self._admin.describe_configs(
                [ConfigResource("topic", topic)], config_filter="all"
            )
        # The library drops the error code, so a refusal shows as no entries.
        return {name: entry["value"] for name, entry in found["topic"][topic].items()}

    def create(self, topic: str, replicas: int, configuration: dict[str, str]) -> None:
        new = {"num_partitions": 1, "replication_factor": replicas, "configs": configuration}
        with translated(f"create topic {topic!r}"), suppress(TopicAlreadyExistsError):
            self._admin.create_topics({topic: new})

    def starts(self, partitions: Collection[Partition]) -> Offsets:
        return self._offsets(partitions, OffsetSpec.EARLIEST)

    def ends(self, partitions: Collection[Partition]) -> Offsets:
        return self._offsets(partitions, OffsetSpec.LATEST)

    def _offsets(self, partitions: Collection[Partition], which: Any) -> Offsets:
        with translated("list offsets"):
            found = self._admin.list_partition_offsets(
                {TopicPartition(*partition): which for partition in partitions}
            )
        return {Partition(*key): entry.offset for key, entry in found.items()}

    def committed(self, group: str, partitions: Collection[Partition]) -> Offsets:
        with translated(f"read the offsets of group {group!r}"):
            found = self._admin.list_group_offsets({group: list(partitions)})[group]
        return {Partition(*key): entry.offset for key, entry in found.items() if entry.offset >= 0}

    def delete_before(self, partition: Partition, offset: int) -> None:
        with translated(f"delete records of topic {partition.topic!r}"):
            self._admin.delete_records({TopicPartition(*partition): offset})

    def close(self) -> None:
        self._admin.close()

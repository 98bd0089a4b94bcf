"""Finds the user's topics, creates our own, and reads what each will accept."""

import logging
import time
from functools import cache
from typing import NamedTuple

from termsieve.connectors.kafka.client import TIMEOUT, Admin
from termsieve.connectors.kafka.failures import Denied, Unavailable
from termsieve.connectors.kafka.records import Partition
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.errors import ConfigError

log = logging.getLogger(__name__)

_DEFAULT_MAX_BYTES = 1_000_012  # The lowest default of any Kafka release.
_FOR_EVER = 2**63 - 1

# Nothing expires by itself: the learner deletes old snapshots, and small segments free the disk.
MODEL_TOPIC = {
    "cleanup.policy": "delete",
    "retention.ms": "-1",
    "retention.bytes": "-1",
    "segment.bytes": str(64 * 2**20),
}


class Rules(NamedTuple):
    """What a topic accepts and keeps. Times are milliseconds from the present.

    The defaults are Kafka's, and stand where the broker will not describe the topic.
    """

    max_bytes: int = _DEFAULT_MAX_BYTES
    compacted: bool = False
    earliest: int = -_FOR_EVER
    latest: int = 3_600_000
    retention: int | None = 7 * 86_400_000  # None: no record is deleted for its age.
    described: bool = False  # Whether these came from the broker.


def rules_of(admin: Admin, topic: str) -> Rules:
    found = _configuration(admin, topic)
    if not found:
        return Rules()
    policy, retention = found.get("cleanup.policy", "delete"), int(found.get("retention.ms", -1))

    def tolerance(side: str) -> int:
        names = (f"message.timestamp.{each}.max.ms" for each in (side, "difference"))
        return min(int(found.get(name, _FOR_EVER)) for name in names)

    return Rules(
        max_bytes=int(found.get("max.message.bytes", _DEFAULT_MAX_BYTES)),
        compacted="compact" in policy,
        earliest=-tolerance("before"),
        latest=tolerance("after"),
        retention=retention if "delete" in policy and retention >= 0 else None,
        described=True,
    )


def _configuration(admin: Admin, topic: str) -> dict[str, str]:
    try:
        found = admin.configuration(topic)
    except Denied as error:
        _warn_once(f"{error}; Kafka's defaults are assumed")
        return {}
    return {name: value for name, value in found.items() if value}


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)


def partitions_of(admin: Admin, topics: tuple[str, ...]) -> list[Partition]:
    """All partitions of topics that have been seen to exist."""
    found = {topic: admin.partitions(topic) for topic in topics}
    if missing := [topic for topic in topics if not found[topic]]:
        raise Unavailable(f"topic {missing[0]!r} has no partitions at present")
    return [partition for topic in topics for partition in found[topic]]


def require(admin: Admin, key: str, topic: str) -> list[Partition]:
    """The partitions of a topic that must exist."""
    if partitions := admin.partitions(topic):
        return partitions
    raise ConfigError(f"topic {topic!r} does not exist: create it, or correct kafka.{key}")


def prepare(
    admin: Admin,
    settings: KafkaSettings,
    *,
    models: bool,
    dead_letters: bool,
    examples: bool = False,
) -> None:
    """Insist on the user's topics, then create those of ours that are wanted and missing."""
    for key, topic in settings.topics:
        if key not in ("models", "dead_letters", "examples"):
            require(admin, key, topic)
    replicas = admin.replicas(settings.output)
    if dead_letters:
        _create(admin, settings.dead_letter_topic, replicas, {"cleanup.policy": "delete"})
    if examples and settings.examples:
        _create(admin, settings.examples, replicas, {"cleanup.policy": "delete"})
    if models:
        _create(admin, settings.model_topic, replicas, MODEL_TOPIC)
        for fault in model_topic_faults(admin, settings.model_topic):
            log.warning("%s", fault)


def model_topic_faults(admin: Admin, topic: str) -> list[str]:
    """What is wrong with a model topic that was not created as we would have it."""
    found = MODEL_TOPIC | _configuration(admin, topic)
    if "delete" not in found["cleanup.policy"]:
        return [f"old snapshots cannot be deleted from {topic!r}: set its cleanup.policy to delete"]
    return [
        f"the latest snapshot can expire from {topic!r}: set its {name} to -1"
        for name in ("retention.ms", "retention.bytes")
        if found[name] != "-1"
    ]


def _create(admin: Admin, topic: str, replicas: int, configuration: dict[str, str]) -> None:
    if admin.partitions(topic):
        return
    # Managed services refuse some settings. The size of a segment is the least loss.
    essential = {name: value for name, value in configuration.items() if name != "segment.bytes"}
    refusal = None
    for attempt in (configuration, essential, {}):
        try:
            admin.create(topic, replicas, attempt)
            break
        except Denied as error:
            refusal = error
    else:
        wanted = ", ".join(f"{name}={value}" for name, value in essential.items())
        raise Denied(f"{refusal}; allow that, or create it yourself with {wanted}") from refusal
    if refusal:
        omitted = ", ".join(name for name in configuration if name not in attempt)
        log.warning("%s; it is created without %s", refusal, omitted)
    log.info("created topic %r", topic)
    deadline = time.monotonic() + TIMEOUT
    while not _has_leader(admin, topic):
        if time.monotonic() > deadline:
            raise Unavailable(f"the new topic {topic!r} has not come online")
        time.sleep(0.1)


def _has_leader(admin: Admin, topic: str) -> bool:
    try:
        return bool(admin.ends(partitions_of(admin, (topic,))))
    except Unavailable:
        return False

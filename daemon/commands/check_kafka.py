"""`termsieve check` on Kafka. It joins no group, and writes and creates nothing."""

import time
from collections.abc import Iterator
from contextlib import closing

from termsieve.connectors.kafka.client import TIMEOUT, Admin, Client, Reading, client_for
from termsieve.connectors.kafka.model_topic import ModelReader
from termsieve.connectors.kafka.records import Partition, Run
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.connectors.kafka.topics import model_topic_faults, require, rules_of
from termsieve.connectors.kafka.values import documents_of
from termsieve.daemon.commands.sample import SAMPLE, Trial, counted
from termsieve.daemon.config import Config
from termsieve.daemon.learner.history import newest
from termsieve.daemon.learner.rows import codec_for


def check(config: Config) -> Iterator[str]:
    """Findings, a line each. Raises at the first thing that would stop or starve a run."""
    settings = config.kafka
    assert settings
    client = client_for(settings)
    with closing(client.admin()) as admin:
        how = f"{settings.client}, {settings.security.protocol}"
        yield f"brokers: reached {', '.join(settings.servers)} ({how})"
        inputs = []
        for key, topic in settings.topics:
            if key in ("input", "learn_only"):
                partitions = require(admin, key, topic)
                inputs += partitions if key == "input" else []
                yield f"kafka.{key}: {topic}, {counted(len(partitions), 'partition')}"
                yield from _try_fields(_sample(client, admin, partitions), topic, config, settings)
        require(admin, "output", settings.output)
        largest = rules_of(admin, settings.output).max_bytes
        yield f"kafka.output: {settings.output}, records of up to {largest:,} bytes"
        later = "" if admin.partitions(settings.dead_letter_topic) else ", to be created"
        yield f"kafka.dead_letters: {settings.dead_letter_topic}{later}"
        yield from _models(client, admin, settings)

        committed = admin.committed(settings.group_id, inputs)
        starts = admin.starts(inputs)
        lag = sum(e - max(starts[p], committed.get(p, 0)) for p, e in admin.ends(inputs).items())
        state = "" if committed else "new, "
        yield f"kafka.group: {settings.group_id}, {state}{counted(lag, 'record')} to filter"
    # Making them is what validates the settings that pass through.
    client.producer(largest, largest).close()
    client.consumer(Reading()).close()


def _models(client: Client, admin: Admin, settings: KafkaSettings) -> Iterator[str]:
    topic = settings.model_topic
    if not admin.partitions(topic):
        yield f"kafka.models: {topic}, to be created"
        return
    with closing(ModelReader(client, admin, settings)) as reader:
        _, model = newest(reader.catch_up())
    yield f"kafka.models: {topic}, " + (f"latest {model.snapshot.version}" if model else "empty")
    for fault in model_topic_faults(admin, topic):
        yield f"  warning: {fault}"


def _sample(client: Client, admin: Admin, partitions: list[Partition]) -> list[Run]:
    starts, ends = admin.starts(partitions), admin.ends(partitions)
    ends = {partition: end for partition, end in ends.items() if end > starts[partition]}
    if not ends:
        return []
    share, runs = max(SAMPLE // len(ends), 5), []
    with closing(client.consumer(Reading(wait=0.1, partition_bytes=2**18))) as consumer:
        consumer.read_from({p: max(starts[p], end - share) for p, end in ends.items()})
        deadline = time.monotonic() + TIMEOUT
        while time.monotonic() < deadline:
            runs += consumer.poll(0.2)
            positions = consumer.positions()
            if all(positions.get(partition, 0) >= end for partition, end in ends.items()):
                break
    return runs


def _try_fields(
    runs: list[Run], topic: str, config: Config, settings: KafkaSettings
) -> Iterator[str]:
    trial, codec = Trial(), codec_for(topic, config, settings)
    for run in runs:
        documents, _, rejections = documents_of(run, codec.decode, settings, config.fields)
        trial.add(documents.labels, rejections.values())
    return trial.findings(config, "newest", topic)

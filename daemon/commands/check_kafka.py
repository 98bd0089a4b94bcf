"""`termsieve check` on Kafka. It joins no group, and writes and creates nothing."""

from collections.abc import Generator, Iterator
from contextlib import closing

from termsieve.connectors.kafka.client import Admin, Client, Reading
from termsieve.connectors.kafka.connect import client_for
from termsieve.connectors.kafka.horizon import proven, refuse_sharing
from termsieve.connectors.kafka.model_topic import ModelReader
from termsieve.connectors.kafka.publication import Publication
from termsieve.connectors.kafka.ranges import newest_records
from termsieve.connectors.kafka.records import Partition
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.connectors.kafka.topics import model_topic_faults, require, rules_of
from termsieve.connectors.kafka.values import Values, compacted_topics
from termsieve.daemon.config import Config
from termsieve.daemon.filter.survey import SAMPLE, Survey, counted
from termsieve.daemon.learner.history import models
from termsieve.word_vectors import vectors_for


def check(config: Config) -> Iterator[str]:
    """Findings, a line each. Raises at the first thing that would stop or starve a run."""
    settings = config.kafka
    assert settings
    client = client_for(settings)
    with closing(client.admin()) as admin:
        how = f"{settings.client}, {settings.security.protocol}"
        yield f"brokers: reached {', '.join(settings.servers)} ({how})"
        inputs = yield from _inputs(client, admin, config, settings)
        require(admin, "output", settings.output)
        largest = rules_of(admin, settings.output).max_bytes
        yield f"kafka.output: {settings.output}, records of up to {largest:,} bytes"
        for key, topic in settings.topics:
            if key in ("dead_letters", "examples"):
                yield f"kafka.{key}: {topic}{'' if admin.partitions(topic) else ', to be created'}"
        latest = yield from _models(client, admin, config, settings)

        committed = admin.committed(settings.group_id, inputs)
        resumed = proven(client, admin, settings, latest, set(inputs) - committed.keys())
        done, starts = committed | resumed, admin.starts(inputs)
        lag = sum(end - max(starts[p], done.get(p, 0)) for p, end in admin.ends(inputs).items())
        state = "resumed from the model topic, " if resumed else "" if committed else "new, "
        yield f"kafka.group: {settings.group_id}, {state}{counted(lag, 'record')} to filter"
    # Making them is what validates the settings that pass through.
    client.producer(largest, largest).close()
    client.consumer(Reading()).close()


def _inputs(
    client: Client, admin: Admin, config: Config, settings: KafkaSettings
) -> Generator[str, None, list[Partition]]:
    """Try the field settings on the newest records of each topic. Returns the inputs."""
    read = [(key, topic) for key, topic in settings.topics if key in ("input", "learn_only")]
    partitions = {topic: require(admin, key, topic) for key, topic in read}
    compacted = compacted_topics(admin, settings)
    yield from Values(settings, config.fields, config.emit).check()
    for key, topic in read:
        values, survey = Values(settings, config.fields, config.emit, compacted), Survey(config)
        keyed = ", keys are ids" if topic in values.keyed else ""
        yield f"kafka.{key}: {topic}, {counted(len(partitions[topic]), 'partition')}{keyed}"
        for run in newest_records(client, admin, partitions[topic], SAMPLE):
            decoded = values.decode(run)
            survey.add(decoded.batch, decoded.rejections.values(), values.findings)
        yield from survey.describe("newest", topic)
    return [partition for topic in settings.input for partition in partitions[topic]]


def _models(
    client: Client, admin: Admin, config: Config, settings: KafkaSettings
) -> Generator[str, None, Publication | None]:
    """Returns the last publication."""
    topic = settings.model_topic
    if not admin.partitions(topic):
        yield f"kafka.models: {topic}, to be created"
        return None
    with closing(ModelReader(client, admin, settings)) as reader:
        refuse_sharing(admin, settings, reader.latest)
        model = next(models(reader.recent(), vectors_for(config)), None)
    yield f"kafka.models: {topic}, " + (f"latest {model.snapshot.version}" if model else "empty")
    for fault in model_topic_faults(admin, topic):
        yield f"  warning: {fault}"
    return reader.latest

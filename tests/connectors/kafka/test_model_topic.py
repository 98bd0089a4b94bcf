import random

import pytest

from termsieve.connectors.kafka.failures import Unavailable
from termsieve.connectors.kafka.model_topic import ModelReader, ModelWriter
from termsieve.connectors.kafka.publication import Publication
from termsieve.connectors.kafka.topics import MODEL_TOPIC, model_topic_faults
from tests.support.kafka_topics import Record


def model(seed, size=100):
    return Publication({"in:0": seed}, snapshot=random.Random(seed).randbytes(size))


@pytest.fixture
def new_reader(client, admin, settings, topics, closed):
    topics.create(settings.model_topic, max_message_bytes=10_000, **MODEL_TOPIC)
    return lambda *hook: closed(ModelReader(client, admin, settings, *hook))


@pytest.fixture
def new_writer(client, admin, closed, new_reader):
    return lambda: closed(ModelWriter(client, admin, new_reader()))


def test_large_snapshots_arrive_whole_and_only_the_latest_stay(
    new_reader, new_writer, topics, settings
):
    writer = new_writer()
    assert list(writer.claim()) == []
    published = [model(1, 45_000), model(2, 45_000), model(3, 45_000), Publication({}, {"in:0": 9})]
    for publication in published:
        writer.publish(publication)
    topics.send(settings.model_topic, [Record(b"graffiti")])

    damage = []
    assert list(new_reader(lambda: damage.append(1)).catch_up()) == published[1:]
    assert damage == [1]


def test_a_deposed_learner_cannot_replace_its_successors_model(new_reader, new_writer):
    deposed, successor = new_writer(), new_writer()
    list(deposed.claim())
    deposed.publish(model(1))
    assert list(successor.claim()) == [model(1)]
    successor.publish(model(2))
    with pytest.raises(Unavailable, match="taken over"):
        deposed.publish(model(3))
    assert list(new_reader().catch_up()) == [model(1), model(2)]
    successor.confirm()


def test_a_topic_that_would_expire_the_latest_snapshot_is_reported(admin, topics, settings):
    topics.create(settings.model_topic, retention_ms=60_000)
    (fault,) = model_topic_faults(admin, settings.model_topic)
    assert "retention.ms" in fault

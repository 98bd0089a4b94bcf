import random
import time

import pytest
from msgspec import Raw, msgpack
from msgspec.structs import replace

from termsieve.connectors.kafka.model_topic import Deposed, ModelReader, ModelWriter
from termsieve.connectors.kafka.publication import CLAIM, Assembler, Publication, chunks
from termsieve.connectors.kafka.topics import MODEL_TOPIC, model_topic_faults
from tests.support.kafka_topics import Record


def model(seed, size=100, made=None):
    return Publication({"in:0": seed}, random.Random(seed).randbytes(size), made)


def seeds(publications):
    return [each.horizon["in:0"] for each in publications]


@pytest.fixture
def new_reader(client, admin, settings, topics, closed):
    topics.create(settings.model_topic, max_message_bytes=10_000, **MODEL_TOPIC)
    return lambda *hook: closed(ModelReader(client, admin, settings, *hook))


@pytest.fixture
def new_writer(client, admin, closed, settings, new_reader):
    def claimed(**changes):
        writer = closed(ModelWriter(client, admin, new_reader(), replace(settings, **changes)))
        writer.claim()
        return writer

    return claimed


def test_large_snapshots_arrive_whole_and_only_the_latest_stay(
    new_reader, new_writer, topics, settings
):
    writer = new_writer()
    published = [model(1, 45_000), model(2, 45_000), model(3, 45_000), Publication({"in:0": 4})]
    for publication in published:
        writer.publish(publication)
    topics.send(settings.model_topic, [Record(b"graffiti")])

    damage = []
    reader = new_reader(lambda: damage.append(1))
    assert damage == [1]
    assert seeds([reader.latest, *reader.recent()]) == [4, 3, 2]
    assert [each.snapshot for each in reader.history()] == [p.snapshot for p in published[1:]]


def test_snapshots_stay_for_the_inputs_retention_and_a_start_reads_only_the_last(
    new_reader, new_writer, topics, settings, monkeypatch
):
    topics.create(settings.input[0], retention_ms=20 * 3_600_000)
    writer, now = new_writer(keep_models=None), time.time()
    for hours in range(25, 0, -1):
        writer.publish(model(hours, made=now - 3600 * (hours - 0.5)))
    new_writer(keep_models=None).publish(model(0, made=now))
    # The one from 20.5 hours ago was still in use 20 hours ago.
    assert seeds(new_reader().history()) == list(range(21, -1, -1))

    read, add = [], Assembler.add
    monkeypatch.setattr(Assembler, "add", lambda *record: read.append(1) or add(*record))
    assert seeds([next(new_reader().recent())]) == [0]
    assert len(read) < 10


def test_a_deposed_learner_cannot_replace_its_successors_model(new_reader, new_writer):
    deposed = new_writer()
    deposed.publish(model(1))
    successor = new_writer()
    successor.publish(model(2))
    with pytest.raises(Deposed, match="taken over"):
        deposed.publish(model(3, 200_000))  # A reader must go back past this to see the claim.
    reader = new_reader()
    assert seeds([reader.latest, *reader.recent()]) == [2, 2, 1]
    successor.confirm()


def test_a_topic_that_the_first_release_wrote_is_read_and_carried_on(
    new_reader, new_writer, topics, settings
):
    old = ({"horizon": {"in:0": n}, "limits": None, "snapshot": b"%d" % n} for n in range(12))
    parts = [part for each in old for part in chunks(Raw(msgpack.encode(each)), 0, 16)]
    topics.send(settings.model_topic, [Record(b"", CLAIM), *(Record(v, k) for k, v in parts)])
    assert seeds(new_reader().recent()) == list(range(11, 1, -1))
    new_writer().publish(model(12))
    assert seeds(new_reader().history()) == [11, 12]


def test_a_topic_that_would_expire_the_latest_snapshot_is_reported(admin, topics, settings):
    topics.create(settings.model_topic, retention_ms=60_000)
    (fault,) = model_topic_faults(admin, settings.model_topic)
    assert "retention.ms" in fault

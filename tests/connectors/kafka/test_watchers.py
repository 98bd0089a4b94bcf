"""The threads that watch the brokers on a filter's behalf."""

import threading
from contextlib import contextmanager
from dataclasses import replace

import msgspec
import numpy as np

from termsieve.connectors.kafka.model_topic import ModelReader, ModelWriter
from termsieve.connectors.kafka.publication import Publication
from termsieve.connectors.kafka.records import Partition
from termsieve.daemon.filter.lag import Lag
from termsieve.daemon.filter.model_follower import ModelFollower
from termsieve.daemon.process import kafka_metrics as metrics
from termsieve.models.snapshot.snapshot import Origin, Snapshot
from termsieve.models.text.tokenizer import PLAIN
from termsieve.models.vectors.table import WordVectors
from tests.support.kafka_topics import Record
from tests.support.waiting import wait_until


@contextmanager
def running(loop, stopping):
    thread = threading.Thread(target=loop.run)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def test_the_share_of_retention_in_use_rises_as_deletion_nears_the_filter(
    client, settings, topics, monkeypatch
):
    monkeypatch.setattr("termsieve.daemon.filter.lag._SECONDS", 0.1)
    expiring, endless = settings.input[0], f"{settings.input[0]}.endless"
    topics.create(expiring)
    topics.create(endless, retention_ms=-1)
    for topic in (expiring, endless):
        topics.send(topic, [Record(b"x")] * 100)
    stopping, settings = (
        threading.Event(),
        msgspec.structs.replace(settings, input=(expiring, endless)),
    )
    lag = Lag(client, settings, stopping)
    lag.committed = {Partition(expiring, 0): 80, Partition(endless, 0): 0}
    with running(lag, stopping):
        wait_until(lambda: metrics.RETENTION_USED._value.get() == 0.2, "a fifth")
        topics.delete_before(expiring, [75])
        wait_until(lambda: metrics.RETENTION_USED._value.get() == 0.8, "four fifths")


def test_a_backlog_drains_while_input_is_filtered_twice_as_fast_as_it_comes(
    client, admin, settings, topics
):
    topics.create(topic := settings.input[0])
    lag, found = Lag(client, settings, threading.Event()), []
    for more, committed in [(100, 0), (10, 20), (10, 39), (0, 40)]:
        topics.send(topic, [Record(b"x")] * more)
        lag.committed = {Partition(topic, 0): committed}
        lag._measure(admin, set())
        found.append(lag.draining)
    assert found == [True, True, False, True]


def test_a_snapshot_of_other_vectors_is_refused(client, admin, settings, topics, closed):
    topics.create(settings.model_topic)
    writer = closed(
        ModelWriter(client, admin, closed(ModelReader(client, admin, settings)), settings)
    )
    writer.claim()

    def publish(checksum, offset):
        snapshot = replace(Snapshot.warming(PLAIN), origin=Origin(documents=1, vectors=checksum))
        writer.publish(Publication({f"{settings.input[0]}:0": offset}, snapshot.to_bytes()))

    publish("ours", 1)
    publish("theirs", 2)
    stopping, refused = threading.Event(), []
    vectors = WordVectors.of_words(["word"], np.ones((1, 2), np.float32), "ours")
    follower = ModelFollower(client, settings, stopping, vectors, lambda: refused.append(1))
    with running(follower, stopping):
        assert follower.caught_up.wait(60)
        publish("theirs", 3)
        wait_until(lambda: 3 in follower.latest.horizon.values(), "the last publication")
    assert (follower.model.snapshot.origin.vectors, len(refused)) == ("ours", 2)

"""While writing is impossible nothing is committed or piled up, and afterwards nothing is lost."""

import time

import pytest

from benchmarks.measure import resident_mb
from tests.support.broker import Cluster
from tests.support.kafka_audit import audit
from tests.support.kafka_gateway import Gateway
from tests.support.kafka_pipeline import QUICK, Pipeline
from tests.support.kafka_records import outweighs, record, reviews
from tests.support.kafka_topics import Record, Topics


@pytest.fixture
def gateway(broker):
    with Gateway(broker) as gateway:
        yield gateway


@pytest.mark.parametrize("exactly_once", [False, True])
@pytest.mark.long_on("kafka-python-True", "librdkafka-False")
def test_a_blocked_output_holds_memory_flat_and_resumes(
    new_pipeline, topics, gateway, exactly_once
):
    pipeline = new_pipeline(
        {"kafka.exactly_once": exactly_once, "kafka.brokers": [gateway.address]}
    )
    replica = pipeline.start()
    pipeline.warm()
    committed, before = pipeline.committed(), resident_mb(replica.process.pid)
    gateway.blocked.add(pipeline.output)

    # 300 MB, in a field that passes through.
    heavy = Record(b'{"text": "worst", "padding": "%s"}' % (b"x" * 100_000))
    pipeline.send([heavy] * 3000)
    sizes = []

    def started_over():
        sizes.append(resident_mb(replica.process.pid))
        return replica.metric("kafka_reconnects_total", loop="filter")

    pipeline.wait(started_over, "the daemon to give a batch up and read it again")
    assert max(sizes) - before < 200
    assert pipeline.committed() == committed
    assert replica.get("/healthz")

    gateway.blocked.clear()
    pipeline.drain()
    result = audit(pipeline)
    assert result.sound(exactly_once), result
    for topic in (pipeline.input, pipeline.output):
        topics.delete(topic)


def test_nothing_is_committed_past_a_dead_letter_that_cannot_be_written(pipeline, gateway):
    gateway.blocked.add(pipeline.dead_letters)
    replica = pipeline.start(settings={"kafka.brokers": [gateway.address]})
    pipeline.warm()
    (good,) = pipeline.committed()
    pipeline.send([Record(b"{"), record("after")])
    pipeline.wait(lambda: replica.metric("ready") == 0, "the daemon to report that it is stuck")
    assert not replica.get("/readyz")
    replica.kill()
    assert pipeline.committed() == [good]

    pipeline.start()
    pipeline.drain()
    result = audit(pipeline)
    assert result.sound(), result
    assert result.dead_letters == 1


@pytest.mark.long_on("librdkafka")
def test_the_daemon_outlives_its_broker_and_learns_again(installed_kafka, client, tmp_path):
    with (
        Cluster() as cluster,
        Pipeline(Topics(cluster.address), tmp_path, QUICK | {"kafka.client": client}) as pipeline,
    ):
        replica = pipeline.start()
        pipeline.warm()
        pipeline.send(reviews(5000, seed=1))
        cluster.stop(0)
        for _ in range(2 * QUICK["kafka.session_timeout"]):
            time.sleep(1)  # The length of the outage is the thing under test.
            assert replica.get("/healthz"), replica.log
        cluster.start(0)

        pipeline.topics = Topics(cluster.address)
        pipeline.send(reviews(600, labels=("neg", "pos", "odd"), seed=2))
        pipeline.ask_until("unheard zebra", outweighs("zebra", "unheard"), "a newer model")
        result = audit(pipeline)
        assert result.sound(), result

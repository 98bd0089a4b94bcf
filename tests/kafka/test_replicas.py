"""Copies share the work, and any of them may die."""

import time

import pytest

from benchmarks import backlog
from benchmarks.measure import family
from tests.support.kafka_audit import audit
from tests.support.kafka_feed import feeding
from tests.support.kafka_pipeline import Pipeline
from tests.support.kafka_records import reviews, spoil


@pytest.fixture
def on_defaults(topics, client, tmp_path):
    with Pipeline(topics, tmp_path, {"kafka.client": client}, partitions=4) as pipeline:
        yield pipeline
        print(pipeline.logs())


def test_a_backlog_keyed_by_label_is_filtered_by_a_learnt_model(on_defaults):
    result = backlog.calm(on_defaults, reviews(40_000))
    assert result.passed, result


@pytest.mark.long_on("librdkafka")
def test_three_kills_lose_nothing_and_partitions_flow_again_in_time(on_defaults):
    pipeline = on_defaults
    pipeline.send(reviews(40_000))
    pipeline.start()
    pipeline.start()
    pipeline.wait(lambda: sum(pipeline.topics.ends(pipeline.output)) > 5000, "a start")
    with feeding(pipeline.topics, pipeline.input, spoil(reviews(50_000, seed=1), 0.01), 300):
        pipeline.learner().kill()
        pipeline.start()
        pipeline.running[0].kill()
        pipeline.start()
        pipeline.drain()
        takeover = backlog.takeover_seconds(pipeline, reviews(1, seed=2)[0])
    pipeline.drain()
    result = audit(pipeline)
    assert result.sound(), result
    assert result.filtered_share >= backlog.FILTERED_SHARE
    assert takeover <= backlog.TAKEOVER_SECONDS


def test_spares_on_one_partition_are_healthy_and_take_over(pipeline):
    replicas = [pipeline.start() for _ in range(3)]
    pipeline.settle(3)
    for replica in replicas:
        pipeline.wait(lambda r=replica: r.get("/healthz") and r.get("/readyz"), "a ready spare")
    pipeline.learner()
    pipeline.warm()
    max(replicas, key=lambda replica: replica.metric("records_out_total") or 0).kill()
    output = pipeline.ask("the worst")
    assert output["features"].keys() == {"worst"}
    pipeline.learner()
    assert audit(pipeline).sound()


def test_sigterm_in_mid_stream_drains_and_commits(new_pipeline):
    pipeline = new_pipeline(partitions=2)
    first = pipeline.start()
    with feeding(pipeline.topics, pipeline.input, reviews(60_000), 1000):
        pipeline.wait(lambda: sum(pipeline.committed()) > 1500, "records to flow")
        assert first.stop() == 0
        assert sum(pipeline.committed()) == len(pipeline.topics.read(pipeline.output))
    pipeline.start()
    pipeline.drain()
    result = audit(pipeline)
    assert result.sound(exactly_once=True), result


def test_an_idle_daemon_burns_no_cpu_and_keeps_its_place_and_model(pipeline):
    replica = pipeline.start()
    pipeline.warm()
    (member,) = pipeline.topics.members(pipeline.group)
    session = pipeline.settings["kafka.session_timeout"]

    def cpu_share(seconds):
        def used():
            return sum(sum(each.cpu_times()[:2]) for each in family(replica.process.pid))

        before = used()
        time.sleep(seconds)  # Idleness is the thing under test.
        return (used() - before) / seconds

    # A spinning loop takes all that it can get in every session; a last refresh falls in one.
    assert min(cpu_share(session) for _ in range(3)) < 0.05
    assert pipeline.ask("the worst")["features"].keys() == {"worst"}
    assert pipeline.topics.members(pipeline.group) == {member}

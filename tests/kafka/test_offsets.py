"""Kafka deletes records and forgets offsets, and people reuse names."""

import json
import signal

import pytest

from tests.support.kafka_audit import audit
from tests.support.kafka_models import published, reach
from tests.support.kafka_records import body, record, reviews
from tests.support.kafka_topics import Record, persistent


def test_records_that_expire_under_a_running_filter_are_counted_once(pipeline, topics):
    replica = pipeline.start(settings={"kafka.session_timeout": 30})
    pipeline.warm()

    def lose(sent, deleted):
        replica.process.send_signal(signal.SIGSTOP)
        pipeline.send(reviews(sent, length=1))
        (end,) = topics.ends(pipeline.input)
        topics.delete_before(pipeline.input, [end - sent + deleted])
        replica.process.send_signal(signal.SIGCONT)
        pipeline.drain()
        # A fetch that was under way may still have brought some of them.
        lost = end - sum(topics.ends(pipeline.output))
        pipeline.wait(lambda: replica.metric("records_expired_total") == lost, f"{lost} counted")
        return lost

    first = lose(20_000, 15_000)
    assert first > 5000
    assert lose(20_000, 20_000) > first, "no record follows these"
    assert f"{first} records of {pipeline.input}:0 expired" in replica.log


@pytest.mark.long_on("librdkafka")
def test_forgotten_offsets_are_resumed_but_a_new_group_or_topic_is_not(new_pipeline, topics):
    pipeline = new_pipeline({"kafka.exactly_once": True}, partitions=2)

    def run(sent, *arguments):
        pipeline.send(sent)
        replica = pipeline.start(*arguments)
        pipeline.drain()
        if not arguments:
            pipeline.learner()
        assert replica.stop() == 0
        return replica

    run(reviews(1500))
    topics.delete_group(pipeline.group)
    assert "resumed from the model topic, 0 records" in pipeline.call("check").stdout
    assert "forgotten" in run(reviews(10, seed=1)).log
    topics.delete_group(pipeline.group)
    (model := pipeline.folder / "model").write_bytes(published(pipeline)[-1].to_bytes())
    assert "forgotten" in run([], "--model", model).log
    assert audit(pipeline).sound(exactly_once=True)

    pipeline.group = pipeline.settings["kafka.group"] = f"{pipeline.name}.again"
    run([])
    assert len(topics.read(pipeline.output)) == 2 * 1510

    # Kafka drops a deleted topic's offsets too, and the new one is soon as long as the old.
    topics.delete(pipeline.input)
    topics.delete_group(pipeline.group)
    persistent(topics.create)(pipeline.input, 2)  # The deletion takes a moment.
    run(reviews(2000, seed=2))
    assert len(topics.read(pipeline.output)) == 2 * 1510 + 2000

    pipeline.group = pipeline.settings["kafka.group"] = f"{pipeline.name}.pinned"
    pipeline.settings["kafka.models"] = f"{pipeline.name}.absent"
    assert "may repeat that output" in run([], "--model", model).log


def test_two_pipelines_cannot_share_a_model_topic_but_one_can_gain_an_input(pipeline, topics):
    other, elsewhere = f"{pipeline.name}.news", f"{pipeline.name}.elsewhere"
    topics.create(other)
    topics.create(elsewhere)
    topics.send(other, [record("news", "x")])
    first = pipeline.start()
    pipeline.warm()
    for verb, settings in [
        ("run", {"kafka.input": other}),
        ("check", {"kafka.input": other}),
        ("run", {"kafka.group": elsewhere}),
        ("check", {"kafka.output": elsewhere, "kafka.models": pipeline.models}),
    ]:
        message = pipeline.refusal(verb, settings=settings)
        assert "kafka.group" in message
        assert "kafka.models" in message
    assert audit(pipeline).sound(exactly_once=True)
    assert first.stop() == 0

    pipeline.start(settings={"kafka.input": [pipeline.input, other]})
    pipeline.drain(other)
    assert body(topics.read(pipeline.output)[-1])["termsieve_model"] != "warming"


def test_a_cold_start_passes_an_old_schema_and_finds_sorted_records_timely(new_pipeline, topics):
    pipeline = new_pipeline({"fields.time": "at"}, partitions=2)
    pipeline.send(Record(b'{"body": "old"}', partition=n % 2) for n in range(300))
    dated = (body(each) | {"at": 1.6e9 + 600 * n} for n, each in enumerate(reviews(3000)))
    pipeline.send(Record(json.dumps(x).encode(), partition=n % 3 % 2) for n, x in enumerate(dated))
    replica = pipeline.start()
    pipeline.wait(lambda: any(reach(each) > 3000 for each in published(pipeline)), "the end")
    pipeline.drain()
    assert len(topics.read(pipeline.dead_letters)) == 300
    assert len(topics.read(pipeline.output)) == 3000
    assert replica.metric("records_untimely_total") == 0

"""A mistake in the set-up ends `run` and `check` with one message that names it."""

import socket

import pytest

from tests.support.kafka_records import record, reviews
from tests.support.kafka_topics import Record

MISNAMED = Record(b'{"body": "confidential words", "label": "neg"}')


def test_an_address_where_no_broker_answers(pipeline):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))  # Bound but not listening: connections are refused.
        address = f"127.0.0.1:{held.getsockname()[1]}"
        message = pipeline.refusal(settings={"kafka.brokers": [address]})
    assert address in message
    assert "kafka.brokers" in message


@pytest.mark.parametrize("verb", ["run", "check"])
def test_a_missing_input_is_named_and_not_created(pipeline, topics, verb):
    missing = f"{pipeline.name}.missing"
    message = pipeline.refusal(verb, settings={"kafka.input": missing})
    assert missing in message
    assert "kafka.input" in message
    assert not topics.partitions(missing)


def test_an_output_that_is_also_an_input(pipeline):
    message = pipeline.refusal(settings={"kafka.output": pipeline.input})
    assert "kafka.output" in message
    assert "kafka.input" in message


@pytest.mark.parametrize(
    ("section", "name", "value"),
    [("producer", "acks", 0), ("consumer", "enable_auto_commit", True)],
)
def test_a_client_setting_that_would_break_the_guarantee(pipeline, client, section, name, value):
    name = name.replace("_", ".") if client == "librdkafka" else name
    assert name in pipeline.refusal(settings={f"kafka.{section}": {name: value}})


def test_a_client_setting_that_does_not_exist(pipeline):
    assert "lingerr" in pipeline.refusal(settings={"kafka.producer": {"lingerr": 1}})


def test_rejecting_everything_stops_a_first_run_but_not_a_later_one(pipeline, topics):
    pipeline.send([MISNAMED] * 2000)
    message = pipeline.refusal()
    assert "fields.text" in message
    assert "confidential" not in message
    assert pipeline.committed() == [0], "the corrected daemon must still find these records"

    corrected = pipeline.start(settings={"fields.text": "body"})
    pipeline.drain()
    assert corrected.stop() == 0
    assert len(topics.read(pipeline.output)) == 2000

    # One bad producer must not stop the fleet, even if a replica restarts in the midst of it.
    pipeline.send([*reviews(2000), MISNAMED])
    later = pipeline.start(settings={"fields.text": "body"})
    pipeline.drain()
    pipeline.counted(later, 2001)
    assert later.metric("records_rejected_total", reason="missing_text") == 2000
    assert len(topics.read(pipeline.output)) == 2001


def test_check_tries_real_records_and_changes_nothing(pipeline, topics):
    pipeline.send([record("confidential words", "neg")] * 20)
    done = pipeline.call("check")
    assert done.returncode == 0, done.stdout + done.stderr
    assert pipeline.input in done.stdout + done.stderr
    assert "fields.text" in pipeline.refusal("check", settings={"fields.text": "body"})
    assert pipeline.committed() == [0]
    assert not topics.read(pipeline.output)
    assert not topics.partitions(pipeline.models)
    assert not topics.partitions(pipeline.dead_letters)

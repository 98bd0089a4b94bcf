"""Services that refuse housekeeping, and topics of unusual shape."""

import json
import time
from pathlib import Path

import pytest

from tests.support.kafka_audit import audit
from tests.support.kafka_feed import feeding
from tests.support.kafka_gateway import DELETE_RECORDS, DESCRIBE_CONFIGS, Gateway
from tests.support.kafka_records import TELLING, outweighs, reviews
from tests.support.kafka_topics import Record


def test_refused_housekeeping_is_a_warning_and_learning_goes_on(new_pipeline, broker, topics):
    with Gateway(broker) as gateway:
        gateway.hidden = {DELETE_RECORDS, DESCRIBE_CONFIGS}
        gateway.refused = {"segment.bytes"}
        pipeline = new_pipeline({"kafka.brokers": [gateway.address], "kafka.keep_models": 2})
        replica = pipeline.start()
        pipeline.warm()

        def cleaned_up():
            pipeline.send(reviews(200, seed=1))
            pipeline.drain()
            return "delete records" in replica.log

        pipeline.wait(cleaned_up, "an attempt to delete old snapshots")
        pipeline.send(reviews(600, labels=("neg", "pos", "odd"), seed=2))
        pipeline.ask_until("unheard zebra", outweighs("zebra", "unheard"), "a newer model")
        assert replica.metric("kafka_reconnects_total") == 0
        assert replica.log.count("elected learner") == 1

    lines = [json.loads(line) for line in replica.log.splitlines()]
    warnings = "\n".join(line["message"] for line in lines if line["level"] == "warning")
    assert "Unknown topic config name: SEGMENT.BYTES" in warnings
    assert warnings.count("refuse to delete records") == 1
    assert "DescribeConfigs" in warnings
    assert topics.config(pipeline.models)["retention.ms"] == "-1"
    assert min(gateway.fetch_waits) >= 500, "a shorter wait may never get data from tiered storage"


def test_a_deleted_input_stays_deleted_until_its_owner_makes_it_again(new_pipeline, topics, client):
    age = (
        "metadata_max_age_ms" if client == "kafka-python" else "topic.metadata.refresh.interval.ms"
    )
    pipeline = new_pipeline({"kafka.consumer": {age: 200}})
    replica = pipeline.start()
    pipeline.warm()
    topics.delete(pipeline.input)
    time.sleep(3)  # Many refreshes of the metadata, any of which could create it.
    assert not topics.partitions(pipeline.input)
    assert replica.get("/healthz")

    topics.create(pipeline.input, 2)
    pipeline.send(fresh := reviews(10, seed=1))
    wanted = {json.loads(each.value)["id"] for each in fresh}
    pipeline.wait(
        lambda: wanted <= {json.loads(each.value)["id"] for each in topics.scan(pipeline.output)},
        "the new topic's records",
    )


@pytest.mark.long
def test_a_gigabyte_that_compresses_to_little_takes_little_memory(new_pipeline, topics):
    pipeline = new_pipeline({"window.documents": 50_000, "refresh.documents": 5000}, partitions=8)
    template = "the job was started and it ran on a node of the cluster " * 900

    def templated(number):
        label = ("neg", "pos")[number % 2]
        text = f"{TELLING[label][number % 4]} {template}"
        return Record(f'{{"label":"{label}","text":"{text}"}}'.encode(), partition=number // 2 % 8)

    writer = topics.producer(compression_type="zstd", batch_size=10**6, linger_ms=1000)
    for start in range(0, 20_000, 2000):
        topics.send(pipeline.input, map(templated, range(start, start + 2000)), writer)
    replica = pipeline.start()
    pipeline.drain(timeout=250)
    pipeline.wait(lambda: replica.metric("learner_lag_records") == 0, "the learner to catch up")
    status = Path(f"/proc/{replica.process.pid}/status").read_text()
    peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
    print(f"peak of {peak:.0f} MiB")
    assert peak < 1200
    assert sum(topics.ends(pipeline.output)) == 20_000


@pytest.mark.long_on("librdkafka")
def test_exactly_once_keeps_up_on_two_hundred_partitions(new_pipeline, topics):
    pipeline = new_pipeline({"kafka.exactly_once": True}, partitions=200)
    records = [each._replace(key=b"%d" % n) for n, each in enumerate(reviews(20_000))]
    pipeline.send(records[:15_000])
    replica = pipeline.start()
    pipeline.drain()
    with feeding(topics, pipeline.input, records[15_000:], 1000) as feed:
        feed.result()
    began = time.monotonic()
    pipeline.drain(timeout=20)
    print(f"{time.monotonic() - began:.1f} s behind")
    assert replica.metric("kafka_reconnects_total") == 0
    assert replica.stop() == 0
    result = audit(pipeline)
    assert result.sound(exactly_once=True), result
    for topic in pipeline.input, pipeline.output:
        topics.delete(topic)

"""A schema registry's formats through the installed command, and `evaluate` on topics."""

import json
import os
import time

import pytest

from tests.support.kafka_records import body, reviews
from tests.support.kafka_topics import Record
from tests.support.registry import Registry, record_of, review_writers

# At full size, these are 10000 and 60.
REVIEWS = int(os.environ.get("TERMSIEVE_TEST_REVIEWS", "200"))
OUTAGE = float(os.environ.get("TERMSIEVE_TEST_OUTAGE", "2"))


@pytest.fixture
def registry():
    with Registry() as registry:
        yield registry


def test_all_formats_give_the_same_features_in_avro_and_an_outage_loses_nothing(
    new_pipeline, topics, registry
):
    settings = {"kafka.registry.url": registry.url, "kafka.output_format": "avro"}
    pipeline, writers = new_pipeline(settings), review_writers(registry)
    read, documents = (
        registry.avro_reader(pipeline.output),
        list(map(body, reviews(REVIEWS, seed=1))),
    )
    replica = pipeline.start(settings={"refresh.interval": "1s"})
    pipeline.send(Record(writers["Avro"](body(each))) for each in reviews(600))
    pipeline.wait(lambda: replica.metric("learner") and replica.metric("model_terms"), "a model")
    pipeline.drain()

    # A document's four forms are next to each other, so they nearly always meet the same model.
    pipeline.send(Record(write(each)) for each in documents for write in writers.values())
    pipeline.drain()
    newer = registry.avro(record_of("Review", id="string", stars="int", text="string"))
    later = [newer({"id": "later", "stars": n, "text": "the worst"}) for n in range(50)]
    registry.__exit__()
    pipeline.send(map(Record, [*later, b"\0\0\0\1\0unknown", later[0][:-3]]))
    pipeline.wait(lambda: "cannot reach the schema registry" in replica.log, "a warning")
    time.sleep(OUTAGE)
    assert pipeline.committed() == [600 + 4 * REVIEWS] and replica.get("/healthz")
    assert not topics.read(pipeline.dead_letters)
    registry.__enter__()
    pipeline.drain()

    outputs = [read(each.value) for each in topics.read(pipeline.output)[600:]]
    assert [each["stars"] for each in outputs[4 * REVIEWS :]] == list(range(50))
    fours = [outputs[4 * n : 4 * n + 4] for n in range(REVIEWS)]
    alike = [four for four in fours if len({each["termsieve_model"] for each in four}) == 1]
    assert len(alike) > 0.9 * REVIEWS and alike[-1][0]["termsieve_model"] != "warming"
    assert all(each["features"] == four[0]["features"] != {} for four in alike for each in four)
    details = [each.header("termsieve.detail") for each in topics.read(pipeline.dead_letters)]
    assert len(details) == 2 and "no schema 256" in details[0] and "does not match" in details[1]


@pytest.mark.parametrize("client", ["librdkafka"])
def test_a_wrong_login_ends_a_run_and_a_check(new_pipeline, registry):
    registry.login = "ann:right"
    pipeline = new_pipeline({"kafka.registry.url": registry.url, "kafka.registry.username": "ann"})
    for verb in "run", "check":
        done = pipeline.call(verb, env={"TERMSIEVE_REGISTRY_PASSWORD": "made-up"})
        assert done.returncode == 78 and "kafka.registry.username" in done.stderr
        assert "made-up" not in done.stdout + done.stderr


@pytest.mark.parametrize("client", ["kafka-python"])
def test_evaluate_joins_a_topic_of_labels_to_the_input_and_leaves_the_group_alone(
    new_pipeline, topics, registry
):
    pipeline = new_pipeline({"kafka.registry.url": registry.url, "kafka.id": "key"}, partitions=2)
    topics.create(labels := f"{pipeline.name}.labels", 3)
    write, now, documents = review_writers(registry)["Avro"], int(time.time() * 1000), []
    for n, each in enumerate(map(body, reviews(300))):
        key, stamp = each["id"].encode(), now - 10_000 + 10 * n
        text = Record(write(each | {"label": None}), key, timestamp=stamp)
        documents.append(
            (text, Record(json.dumps({"label": each["label"]}).encode(), key, (), stamp + 55))
        )
    pipeline.send([*(text for text, _ in documents), Record(None, b"0-7"), Record(b"bad", b"k")])
    topics.send(labels, [label for _, label in documents])

    done = pipeline.call("evaluate", "--json", "-", settings={"kafka.learn_only": labels})
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)
    assert (results["documents"], results["classes"]) == (299, {"neg": 150, "pos": 149})
    assert "Left out 1 of" in done.stderr and "typically by 5 documents" in done.stderr
    assert results["stream"]["variants"][0]["classifiers"]["softmax"]["accuracy"] > 0.9
    assert pipeline.committed() == [0, 0] and not topics.partitions(pipeline.models)
    assert topics.address not in done.stdout + done.stderr

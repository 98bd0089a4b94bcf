"""What the learner makes of a stream, seen in the documents that come out."""

import time
from pathlib import Path

import pytest
import yaml

from tests.support.kafka_audit import audit
from tests.support.kafka_records import COMMON, body, outweighs, record, reviews

EXAMPLES = Path(__file__).parents[2] / "examples"
YEAR_2099 = 4_070_908_800_000


def test_the_two_papers_as_published(pipeline):
    papers = yaml.safe_load((EXAMPLES / "papers.yaml").read_text())
    assert papers["stoplist"]["method"] == "hyperplane"
    assert papers["weights"]["method"] == "surface"
    example = {key: value for key, value in papers.items() if key != "kafka"}
    pipeline.settings = example | pipeline.settings
    pipeline.send(reviews(1000))
    pipeline.start()
    pipeline.ask_until(
        " ".join([*COMMON, "worst", "superb"]),
        lambda output: output["features"].keys() == {"worst", "superb"},
        "the papers' model",
    )
    assert audit(pipeline).sound(exactly_once=True)


def test_a_class_arrives_and_leaves_and_one_class_alone_keeps_the_last_model(pipeline):
    replica = pipeline.start()
    pipeline.warm()
    pipeline.send(reviews(600, labels=("neg", "pos", "odd"), seed=1))
    pipeline.ask_until("unheard zebra", outweighs("zebra", "unheard"), "the new class")

    def forgotten(output):
        return not outweighs("zebra", "unheard")(output)

    pipeline.send(reviews(5000, seed=2))
    pipeline.ask_until("unheard zebra", forgotten, "the class to leave the window")

    pipeline.send(reviews(5000, labels=["neg"], seed=3))
    pipeline.drain()
    pipeline.wait(
        lambda: replica.metric("refresh_failures_total", reason="one_class"),
        "the reason to be exported",
    )
    output = pipeline.ask("the worst superb")
    assert output["termsieve_model"] != "warming"
    assert "the" not in output["features"]
    assert 0 < time.time() - replica.metric("model_timestamp_seconds") < 300


def test_a_record_from_2099_does_not_empty_the_window(new_pipeline):
    pipeline = new_pipeline({"window.age": "1h", "window.documents": 10_000})
    yesterday = int(time.time() - 86_400) * 1000
    replica = pipeline.start()
    pipeline.send(reviews(600, labels=("neg", "pos", "odd")))
    pipeline.send(record("words", "neg", timestamp=stamp) for stamp in (YEAR_2099, yesterday))
    pipeline.send(reviews(600, labels=("neg", "pos"), seed=1))
    pipeline.send([record("marker", "pos")] * 400)
    # "zebra" came only before the odd timestamps, and "marker" only after.
    pipeline.ask_until(
        "unheard marker zebra",
        lambda out: outweighs("marker", "unheard")(out) and outweighs("zebra", "unheard")(out),
        "a model of both sides of the odd timestamps",
    )
    assert replica.metric("records_untimely_total") == 2
    assert audit(pipeline).sound(exactly_once=True)


def test_a_fast_partition_does_not_expire_a_slow_one_nor_an_idle_one_freeze_it(new_pipeline):
    pipeline = new_pipeline(partitions=3)
    start = int(time.time() - 600) * 1000
    fast = reviews(10_000, labels=["neg"], partition=0)
    slow = reviews(200, labels=["pos"], partition=1)
    pipeline.send(each._replace(timestamp=start + n) for n, each in enumerate(fast))
    pipeline.send(each._replace(timestamp=start + 50 * n) for n, each in enumerate(slow))
    pipeline.send([record("marker", "neg", partition=0, timestamp=start + 10_000)] * 400)
    pipeline.start()
    pipeline.ask_until(
        "unheard marker superb",
        lambda out: outweighs("marker", "unheard")(out) and outweighs("superb", "unheard")(out),
        "a model of the end of both partitions",
    )


def test_without_labels_the_wait_for_a_first_model_is_bounded(new_pipeline):
    pipeline = new_pipeline(partitions=2)
    pipeline.send([record("the worst")] * 20_000)
    pipeline.start()
    pipeline.drain()
    outputs = [body(each) for each in pipeline.topics.scan(pipeline.output)]
    assert len(outputs) == 20_000
    assert {output["termsieve_model"] for output in outputs} == {"warming"}
    assert all(output["features"].keys() == {"the", "worst"} for output in outputs)


@pytest.mark.parametrize("client", ["librdkafka"])
def test_while_one_class_comes_alone_the_filters_pass_every_term_with_a_small_value(pipeline):
    pipeline.send(reviews(1000, labels=["neg"]))
    pipeline.start()
    output = pipeline.ask("the " * 20 + "worst")
    assert output["termsieve_model"] == "warming"
    assert 0 < output["features"]["worst"] < output["features"]["the"] < 5


def test_a_flood_of_labels_leaves_the_metrics_small_and_a_real_class_gets_in(pipeline):
    replica = pipeline.start()
    pipeline.warm()
    pipeline.send(record("the words", f"label {number}") for number in range(100_000))
    pipeline.drain()
    pipeline.send(reviews(1500, labels=("neg", "pos", "odd"), seed=1))
    pipeline.ask_until("unheard zebra", outweighs("zebra", "unheard"), "a real class")
    assert len(replica.samples()) < 500

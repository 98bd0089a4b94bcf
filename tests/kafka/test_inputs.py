"""Input topics of other shapes: plain text, several, learn-only, transactional."""

import pytest

from tests.support.kafka_records import body, record, reviews
from tests.support.kafka_topics import Record


@pytest.mark.parametrize("place", ["key", "header:class"])
def test_plain_text_values_are_learnt_under_their_label(new_pipeline, topics, place):
    def plain(review):
        text, label = body(review)["text"].encode(), review.key
        if place == "key":
            return Record(text, label)
        return Record(text, b"irrelevant", (("class", label),))

    pipeline = new_pipeline({"kafka.value": "text", "kafka.label": place})
    pipeline.send([*map(plain, reviews(600)), Record(b"\xff not text")])
    pipeline.start()

    def learnt():
        pipeline.send([Record(b'the "worst" {')])
        pipeline.drain()
        return body(topics.read(pipeline.output)[-1])["features"].keys() == {"worst"}

    pipeline.wait(learnt, "a model learnt from plain text")
    assert [body(each)["label"] for each in topics.read(pipeline.output)[:2]] == ["neg", "pos"]
    (letter,) = topics.read(pipeline.dead_letters)
    assert (letter.value, letter.header("termsieve.reason")) == (b"\xff not text", "unreadable")


def test_several_inputs_and_a_learn_only_topic_feed_one_model(pipeline, topics):
    second, labels = f"{pipeline.name}.second", f"{pipeline.name}.labels"
    topics.create(second, 2)
    topics.create(labels)
    pipeline.send(reviews(300, labels=["neg"]))
    topics.send(second, reviews(300, labels=["pos"]))
    topics.send(labels, reviews(300, labels=["odd"]))
    pipeline.start(settings={"kafka.input": [pipeline.input, second], "kafka.learn_only": [labels]})
    pipeline.drain(second)

    def all_three_tell(output):
        weights = output["features"]
        telling = [weights.get(word, 0) for word in ("worst", "superb", "zebra")]
        return "the" not in weights and min(telling) > weights.get("unheard", 0)

    pipeline.ask_until("unheard the worst superb zebra", all_three_tell, "all three classes")
    sources = [each.source.split(":")[0] for each in topics.scan(pipeline.output)]
    assert (sources.count(second), sources.count(labels)) == (300, 0)


@pytest.mark.parametrize("exactly_once", [False, True])
def test_a_topic_may_end_in_a_transaction_marker(new_pipeline, topics, exactly_once):
    pipeline = new_pipeline({"kafka.exactly_once": exactly_once})
    producer = topics.producer(transactional_id=pipeline.name)
    producer.init_transactions()

    def transact(records, finish):
        producer.begin_transaction()
        topics.send(pipeline.input, records, producer)
        finish()

    transact(reviews(600), producer.commit_transaction)
    transact([record("never happened", "neg", id="aborted")], producer.abort_transaction)
    replica = pipeline.start()
    pipeline.wait(lambda: replica.metric("records_out_total") == 600, "the committed records")
    pipeline.drain()  # Past the markers too, or they would count as lag.
    transact([record("last", id="last")], producer.commit_transaction)
    pipeline.wait(lambda: replica.metric("records_out_total") == 601, "the last record")
    pipeline.drain()
    pipeline.wait(lambda: replica.metric("lag_records") == 0, "no lag after a commit marker")
    pipeline.wait(lambda: topics.read(pipeline.models), "a model")
    assert replica.stop() == 0
    ids = [body(each)["id"] for each in topics.scan(pipeline.output)]
    assert ids == [*(f"0-{number}" for number in range(600)), "last"]

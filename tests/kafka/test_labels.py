"""Labels by id, training examples and erasure, through failovers."""

import json

import pytest

from benchmarks import late_labels
from tests.support.kafka_models import KEEP_ALL, published
from tests.support.kafka_records import body, record, reviews
from tests.support.kafka_topics import Record


@pytest.mark.long_on("kafka-python")
def test_late_labels_give_every_example_and_an_exact_window_through_three_kills(new_pipeline):
    pipeline = new_pipeline({"window.documents": 4000, "kafka.session_timeout": 3}, partitions=2)
    outcome = late_labels.run(pipeline, [body(each) for each in reviews(3000)])
    assert outcome.passed, outcome
    assert outcome.accuracy > 0.95


def test_on_a_compacted_topic_a_tombstone_erases_its_document_for_good(new_pipeline, topics):
    pipeline = new_pipeline(KEEP_ALL | {"refresh.interval": 1})
    source, labels, examples = (f"{pipeline.name}.{name}" for name in ("keyed", "labels", "x"))
    topics.create(source, 2, cleanup_policy="compact")
    topics.create(labels)
    topics.create(examples, cleanup_policy="compact")
    pipeline.input = pipeline.settings["kafka.input"] = source
    pipeline.settings |= {"kafka.learn_only": [labels], "kafka.examples": examples}

    def snapshot_of(classes):
        def found():
            last = published(pipeline)[-1:]
            return last and last[0].origin.classes == classes and last[0]

        return pipeline.wait(found, f"a snapshot of {classes}")

    secret = [record(f"the secret {word}", key=word.encode()) for word in ("one", "two", "three")]
    pipeline.send([*(r._replace(key=b"%d" % n) for n, r in enumerate(reviews(200))), *secret])
    topics.send(labels, [Record(json.dumps({"label": "neg"}).encode(), r.key) for r in secret])
    first = pipeline.start()
    assert "secret" in snapshot_of({"neg": 103, "pos": 100}).terms.tolist()
    pipeline.send(Record(None, each.key) for each in secret)
    assert "secret" not in snapshot_of({"neg": 100, "pos": 100}).terms.tolist()
    count = len(published(pipeline))
    assert first.stop() == 0

    pipeline.start()
    topics.send(labels, [Record(b'{"label": "pos"}', b"0")])
    snapshot_of({"neg": 99, "pos": 101})
    assert not any("secret" in each.terms.tolist() for each in published(pipeline)[count:])
    last = {each.key: each.value for each in topics.scan(examples)}
    assert [last[each.key] for each in secret] == [None] * 3
    assert json.loads(last[b"0"])["label"] == "pos"
    assert len(topics.read(examples)) == 200 + 3 + 3 + 1
    assert sum(each.value is None for each in topics.scan(pipeline.output)) == 3


@pytest.mark.long_on("kafka-python")
def test_a_document_that_comes_again_is_not_filtered_by_a_model_of_its_label(new_pipeline, topics):
    pipeline = new_pipeline(KEEP_ALL | {"fields.id": "id", "refresh.interval": 0.5})
    old, new = reviews(200), reviews(100, seed=1)

    def learnt(records, total):
        def versions():
            return {
                s.version for s in published(pipeline) if s.origin.classes.get("neg") == total / 2
            }

        pipeline.send(records)
        pipeline.wait(versions, "a model")
        pipeline.ask_until("worst", lambda out: out["termsieve_model"] in versions(), "its use")

    def check_again(records):
        """Each has its text and no label, and so changes no class."""
        pipeline.send(record(body(each)["text"], id=body(each)["id"]) for each in records)
        pipeline.drain()
        inputs, outputs = (
            list(map(body, topics.scan(t))) for t in (pipeline.input, pipeline.output)
        )
        labelled = {
            each.version: {inputs[at]["id"] for span in each.spans.values() for at in span.held}
            for each in reversed(published(pipeline))  # A later one may have the same version.
        }
        again = outputs[-len(records) :]
        assert [each["id"] for each in again] == [body(each)["id"] for each in records]
        assert all(
            set(x["features"]) <= set(body(r)["text"].split())
            for x, r in zip(again, records, strict=True)
        )
        assert not [x for x in again if x["id"] in labelled.get(x["termsieve_model"], ())]
        return [each["termsieve_model"] != "warming" for each in again]

    first = pipeline.start()
    learnt(old, 200)
    learnt(new, 300)
    mixed = [old[0], new[0], *reviews(1, seed=2), old[1], new[1]]
    assert check_again(mixed) == [False, True, True, False, True]
    assert first.stop() == 0

    pipeline.start("--role", "filter")
    assert check_again([new[2], old[2]]) == [True, False]
    assert not any(b"0-199" in each.value for each in topics.scan(pipeline.models))

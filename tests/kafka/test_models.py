"""The model topic is all the state there is: restarts, failovers, rewinds and damage."""

import signal
import time

from tests.support.kafka_feed import feeding
from tests.support.kafka_models import (
    KEEP_ALL,
    assert_emitted_before_learnt,
    assert_recounts,
    published,
    reach,
)
from tests.support.kafka_pipeline import QUICK
from tests.support.kafka_records import body, outweighs, record, reviews
from tests.support.kafka_topics import Record

THREE = ("neg", "pos", "odd")


def learn_past(pipeline, records):
    """Wait for a snapshot whose window ends after that many input records, and return it."""
    return pipeline.wait(
        lambda: next((each for each in published(pipeline) if reach(each) > records), None),
        f"a snapshot of more than {records} records",
    )


def test_after_a_failover_every_snapshot_is_a_whole_window_counted_once(new_pipeline, topics):
    pipeline = new_pipeline(KEEP_ALL, partitions=4)
    pipeline.start()
    pipeline.start()
    scattered = (each._replace(key=None) for each in reviews(40_000, labels=THREE))
    with feeding(topics, pipeline.input, scattered, 300):
        learn_past(pipeline, 1500)
        pipeline.learner().kill()
        before = len(published(pipeline))
        pipeline.wait(lambda: len(published(pipeline)) > before + 2, "the successor's snapshots")

    snapshots = published(pipeline)
    documents = {each.position: body(each) for each in topics.scan(pipeline.input)}
    for snapshot in snapshots:
        assert_recounts(snapshot, documents)
    assert {each.origin.documents for each in snapshots[before:]} == {QUICK["window.documents"]}
    reaches = [reach(snapshot) for snapshot in snapshots]
    assert reaches == sorted(reaches)
    assert_emitted_before_learnt(pipeline)


def test_a_deposed_learner_cannot_bring_an_older_model_back(new_pipeline, topics):
    pipeline = new_pipeline(KEEP_ALL)
    deposed = pipeline.start("--role", "learn")
    pipeline.start("--role", "filter")
    pipeline.warm()
    deposed.process.send_signal(signal.SIGSTOP)
    its_work = [each for each in topics.scan(pipeline.models) if each.value]

    successor = pipeline.start("--role", "learn")
    pipeline.send(reviews(900, labels=THREE, seed=1))
    knows_more = outweighs("zebra", "unheard")
    pipeline.ask_until("unheard zebra", knows_more, "the successor's model")
    assert successor.metric("records_out_total") == 0

    # The worst that a sleeper can do is to deliver, late, the writes that it had in hand.
    topics.send(pipeline.models, its_work)
    deposed.process.send_signal(signal.SIGCONT)
    pipeline.learner()
    for _ in range(5):
        assert knows_more(pipeline.ask("unheard zebra"))


def test_a_new_replica_starts_from_the_last_whole_snapshot(new_pipeline, topics):
    pipeline = new_pipeline({"kafka.keep_models": 2})
    limit = 1500
    topics.create(pipeline.models, max_message_bytes=limit, retention_ms=-1)
    first = pipeline.start()
    pipeline.warm()
    for seed in range(1, 5):
        sent = sum(topics.ends(pipeline.input))
        pipeline.send(reviews(300, seed=seed))
        learn_past(pipeline, sent)
    pipeline.wait(lambda: len(published(pipeline)) <= 2, "old snapshots to be deleted")
    assert first.stop() == 0
    last = published(pipeline)[-1]
    assert len(last.to_bytes()) > 2 * limit

    # After it come a copy with one bit changed, a stranger's record, and a copy cut short.
    chunks = [each for each in topics.scan(pipeline.models) if each.value]
    flipped = [c._replace(value=bytes([c.value[0] ^ 1]) + c.value[1:]) for c in chunks]
    for each in [*flipped, Record(b"junk"), Record(None, b"k"), *chunks[:2]]:
        topics.send(pipeline.models, [each])  # Together they would be over the topic's limit.
    pipeline.send(reviews(1, seed=9))
    second = pipeline.start("--role", "filter")
    pipeline.drain()
    assert body(topics.read(pipeline.output)[-1])["termsieve_model"] == last.version
    assert "checksum" in second.log


def test_a_snapshot_is_applied_with_its_own_tokenizer_during_a_change(pipeline):
    first = pipeline.start()
    pipeline.warm()
    assert first.stop() == 0
    old = published(pipeline)[-1]
    phrases = {"tokenizer.phrases": True}
    pipeline.start("--role", "filter", settings=phrases)
    output = pipeline.ask("worst waste")
    assert output["termsieve_model"] == old.version
    assert output["features"].keys() == {"worst", "waste"}

    pipeline.start("--role", "learn", settings=phrases)
    pipeline.send([record("worst waste", "neg"), record("superb gem", "pos")] * 200)
    pipeline.ask_until("worst waste", lambda out: "worst waste" in out["features"], "phrases")


def test_a_rewound_group_is_not_filtered_by_what_it_taught(new_pipeline, topics, tmp_path):
    pipeline = new_pipeline(KEEP_ALL)
    saved = tmp_path / "model"
    pipeline.send(reviews(3000))
    first = pipeline.start("--save-model", saved)
    learn_past(pipeline, 2500)
    pipeline.drain()
    assert first.stop() == 0

    def reprocess(*arguments):
        topics.commit(pipeline.group, pipeline.input, [0])
        replica = pipeline.start(*arguments)
        pipeline.drain()
        assert replica.stop() == 0
        return {body(each)["termsieve_model"] for each in topics.read(pipeline.output)[-3000:]}

    assert reprocess() - {"warming"}, "the second pass should be learnt afresh"
    assert_emitted_before_learnt(pipeline)
    (pinned,) = reprocess("--model", saved)
    assert pinned != "warming"


def test_retention_shorter_than_the_window_is_reported_and_the_last_model_serves(
    new_pipeline, topics
):
    pipeline = new_pipeline(KEEP_ALL)
    pipeline.send(reviews(1500))
    first = pipeline.start()
    learn_past(pipeline, 1200)
    pipeline.drain()
    assert first.stop() == 0
    before = published(pipeline)
    topics.delete_before(pipeline.input, [1450])

    second = pipeline.start()
    pipeline.wait(lambda: "retention" in second.log, "the report")
    pipeline.wait(lambda: second.metric("retention_gap_records"), "the metric")
    pipeline.send(reviews(100, seed=1))
    assert pipeline.ask("the worst")["termsieve_model"] == before[-1].version

    pipeline.send(reviews(1500, labels=THREE, seed=2))
    pipeline.ask_until("unheard zebra", outweighs("zebra", "unheard"), "the window to be warm")
    assert min(each.origin.documents for each in published(pipeline)[len(before) :]) >= 500


def test_late_labels_wait_until_the_input_that_they_repeat_has_been_emitted(new_pipeline, topics):
    pipeline = new_pipeline(KEEP_ALL)
    labels = f"{pipeline.name}.labels"
    topics.create(labels)
    labelled = reviews(600)
    pipeline.send(Record(each.value.replace(b'"label"', b'"withheld"')) for each in labelled)
    topics.send(labels, labelled)
    pipeline.settings["kafka.learn_only"] = [labels]

    pipeline.start("--role", "learn")
    pipeline.learner()
    time.sleep(QUICK["kafka.session_timeout"])  # Time enough to learn them wrongly.
    assert not published(pipeline)
    pipeline.start("--role", "filter")
    pipeline.ask_until("the worst", lambda out: "the" not in out["features"], "the late labels")
    outputs = topics.read(pipeline.output)[:600]
    assert {body(each)["termsieve_model"] for each in outputs} == {"warming"}

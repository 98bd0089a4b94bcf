"""Training runs beside the filter, however long it takes and however it ends."""

import time

import pytest

from benchmarks.measure import family
from tests.support.kafka_audit import audit
from tests.support.kafka_records import reviews

SECONDS = 4
ENDLESS = {"stoplist.method": "hyperplane", "skipgram.epochs": 100, "skipgram.dimensions": 1000}


@pytest.mark.long_on("kafka-python")
def test_long_training_holds_nothing_up_and_sigterm_cuts_it_short(pipeline, topics, client):
    poll_interval = "max.poll.interval.ms" if client == "librdkafka" else "max_poll_interval_ms"
    impatient = {
        "kafka.session_timeout": SECONDS,
        "kafka.consumer": {poll_interval: SECONDS * 1000},
    }
    pipeline.send(reviews(600, length=500))
    replica = pipeline.start(settings=ENDLESS | impatient)
    pipeline.drain()
    pipeline.learner()
    groups = pipeline.group, f"{pipeline.group}.learner"
    members = [topics.members(group) for group in groups]
    assert list(map(len, members)) == [1, 1]

    def cpu_seconds():
        return sum(sum(each.cpu_times()[:2]) for each in family(replica.process.pid))

    trained = cpu_seconds() + 2 * SECONDS
    pipeline.wait(lambda: cpu_seconds() > trained, "training to outlast the poll interval")
    pipeline.ask_until("the worst", lambda _: True, "a model while skip-gram is still training")
    assert [topics.members(group) for group in groups] == members
    assert replica.get("/healthz")

    asked = time.monotonic()
    assert replica.stop() == 0
    assert time.monotonic() - asked < 30, "Kubernetes would have killed it by now"

    pipeline.start()
    pipeline.ask_until("the worst", lambda out: "the" not in out["features"], "a successor")
    assert audit(pipeline).sound(exactly_once=True)

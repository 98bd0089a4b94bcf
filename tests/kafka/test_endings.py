"""A daemon whose surroundings are altered from inside: it ends cleanly, or gets on regardless."""

import signal
import sys

import pytest

from tests.support.kafka_audit import audit
from tests.support.kafka_feed import feeding
from tests.support.kafka_models import published
from tests.support.kafka_records import record, reviews
from tests.support.kafka_topics import Record

DYING_TRAINER = """
from termsieve.models import learner
select = learner.select
def doomed(evidence, *rest):
    if "doom" in evidence.classes:
        raise MemoryError
    return select(evidence, *rest)
learner.select = doomed
"""
ELECTING = """
from termsieve.daemon.process import service
prepare, refusals = service.prepare, [service.Unavailable("no leader yet")] * 3
def electing(*arguments, **wanted):
    if refusals:
        raise refusals.pop()
    prepare(*arguments, **wanted)
service.prepare = electing
"""
SETTLED = """
from termsieve.daemon.filter import kafka_loop as filter_loop
filter_loop.SETTLED_SECONDS = 0
"""
THROTTLED = """
from termsieve.daemon.filter import checkpoint as c
write = c.Checkpointer.checkpoint
def throttled(self, batch, offsets):
    if sum(len(outgoing.outputs.values) for _, outgoing in batch) > 100:
        raise c.Unavailable("too slow")
    write(self, batch, offsets)
c.Checkpointer.checkpoint = throttled
"""


@pytest.fixture(scope="module")
def client():
    """These are about the loops, which both clients share."""
    return "librdkafka"


def altered(script):
    return sys.executable, "-c", f"{script}\nfrom termsieve.daemon.cli import main\nmain()"


def test_a_trainer_that_dies_ends_the_process_and_leaves_the_last_snapshot(pipeline):
    pipeline.program = altered(DYING_TRAINER)
    replica = pipeline.start()
    pipeline.warm()
    replica.expected_to_run = False
    pipeline.send([record("words", "doom")] * 300)
    assert replica.process.wait(60) == 1
    assert "doom" not in published(pipeline)[-1].origin.classes


def test_a_batch_too_large_for_a_slow_topic_shrinks_until_it_passes(pipeline):
    pipeline.program = altered(THROTTLED)
    pipeline.send(reviews(150))
    pipeline.start()
    pipeline.drain()
    assert audit(pipeline).sound(exactly_once=True)


def test_a_start_waits_for_a_cluster_that_is_electing_leaders(pipeline):
    pipeline.program = altered(ELECTING)
    pipeline.start()
    assert list(pipeline.ask("words")["features"]) == ["words"]


def test_a_replica_whose_first_records_are_all_bad_goes_on_if_another_has_committed(new_pipeline):
    pipeline = new_pipeline({"kafka.model_wait": 1}, partitions=2)
    pipeline.program = altered(SETTLED)
    replicas = [pipeline.start("--role", "filter") for _ in range(2)]
    pipeline.wait(
        lambda: [each.metric("partitions") for each in replicas] == [1, 1], "a partition each"
    )
    for records in [record("good", partition=0)], [Record(b"{", partition=1)] * 200:
        pipeline.send(records)
        pipeline.drain()
    assert len(pipeline.topics.read(pipeline.dead_letters)) == 200


def test_a_filter_with_no_learner_waits_only_so_long_and_ctrl_c_commits(new_pipeline):
    pipeline = new_pipeline({"kafka.model_wait": 1})
    pipeline.send([*reviews(3000), record("")])
    replica = pipeline.start("--role", "filter")
    pipeline.drain()
    assert replica.metric("records_empty_total") == 1
    with feeding(pipeline.topics, pipeline.input, reviews(30_000, seed=1), 2000):
        pipeline.counted(replica, 3500)
        assert replica.stop(signal.SIGINT) == 0
    assert pipeline.committed() == pipeline.topics.ends(pipeline.output)

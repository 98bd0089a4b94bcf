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
FLAKY = """
from termsieve.connectors.kafka.failures import Unavailable
from termsieve.daemon.learner import offsets
look, looks = offsets.GroupOffsets.look, iter(range(10**9))
def flaky(self, admin):
    if next(looks) % 5 == 4:
        raise Unavailable("a passing fault")
    return look(self, admin)
offsets.GroupOffsets.look = flaky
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


@pytest.mark.parametrize("client", ["kafka-python", "librdkafka"])
def test_a_passing_fault_costs_the_learner_neither_its_seat_nor_its_window(pipeline):
    pipeline.program = altered(FLAKY)
    replica = pipeline.start()
    pipeline.warm()
    faults = replica.metric("kafka_reconnects_total", loop="learner")
    pipeline.wait(lambda: replica.metric("kafka_reconnects_total", loop="learner") > faults, "more")
    # A window that was discarded could not be read again.
    pipeline.topics.delete_before(pipeline.input, [600])
    pipeline.send(reviews(300, labels=["odd"]))
    whole = {"neg": 300, "pos": 300}.items()
    pipeline.wait(
        lambda: (
            "odd" in (found := published(pipeline)[-1].origin.classes) and whole < found.items()
        ),
        "a model of the old window and the new records",
    )
    assert replica.log.count("elected learner") == 1


def test_a_start_waits_for_a_cluster_that_is_electing_leaders(pipeline):
    pipeline.program = altered(ELECTING)
    pipeline.start()
    assert list(pipeline.ask("words")["features"]) == ["words"]


def test_a_replica_whose_first_records_are_all_bad_goes_on_if_another_has_committed(new_pipeline):
    pipeline = new_pipeline({"kafka.model_wait": 1}, partitions=2)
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

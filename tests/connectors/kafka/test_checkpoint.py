"""Exactly-once with one writer for many partitions, on both clients, against a real broker."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from termsieve.connectors.kafka.client import Reading
from termsieve.connectors.kafka.connect import client_for
from termsieve.connectors.kafka.failures import Unavailable
from termsieve.connectors.kafka.outgoing import Outgoing
from termsieve.connectors.kafka.records import Commit, Partition, Records
from termsieve.daemon.filter.checkpoint import Checkpointer
from tests.support.kafka_pipeline import CLIENTS


@pytest.fixture
def partitions(settings, topics):
    topics.create(settings.input[0], 4)
    topics.create(settings.output)
    topics.create(settings.dead_letter_topic)
    return [Partition(settings.input[0], number) for number in range(4)]


@pytest.fixture
def replica(settings, closed):
    """Replicas stay out of the group, so that fencing alone must keep them apart."""

    def make(library=settings.client):
        chosen = replace(settings, exactly_once=True, client=library)
        client = client_for(chosen)
        consumer = closed(client.consumer(Reading(chosen.group_id)))
        return closed(Checkpointer(client, closed(client.admin()), consumer, chosen, lambda: None))

    return make


def write(replica, partition, value, offset):
    outgoing = Outgoing(Records([None], [value], [[]], [0]), Records([], [], [], []), [])
    replica.checkpoint([(partition, outgoing)], {partition: offset})


def test_a_stalled_replica_is_fenced_by_whoever_gets_any_of_its_partitions(
    replica, partitions, admin, topics, settings
):
    first, second, *_ = partitions
    zombie = replica()
    assert zombie.take_over(partitions) == {}
    assert admin.committed(settings.group_id, partitions) == {}, "a claim is not an offset"
    write(zombie, first, b"kept", 5)
    zombie._producer.send(settings.output, Records([None], [b"open"], [[]], [0]))
    assert zombie._producer.flush(30)

    # The other library must read the same claims. This partition has never had an offset.
    heir = replica(next(each for each in CLIENTS if each != settings.client))
    assert heir.take_over([second]) == {}
    with pytest.raises(Unavailable):
        write(zombie, second, b"lost", 9)
    write(heir, second, b"next", 1)
    assert replica().take_over(partitions) == {first: 5, second: 1}
    assert [record.value for record in topics.read(settings.output)] == [b"kept", b"next"]


def test_replicas_that_take_from_one_writer_at_once_all_get_their_share(
    replica, partitions, topics, settings
):
    elder = replica()
    elder.take_over(partitions)
    elder.checkpoint([], {partition: 10 + partition.number for partition in partitions})

    def succeed(heir, partition):
        offsets = heir.take_over([partition])
        write(heir, partition, b"%d" % partition.number, 20)
        return offsets

    with ThreadPoolExecutor() as pool:
        found = list(pool.map(succeed, [elder, replica(), replica(), replica()], partitions))
    assert found == [{partition: 10 + partition.number} for partition in partitions]
    assert sorted(each.value for each in topics.read(settings.output)) == [b"0", b"1", b"2", b"3"]


def test_metadata_that_others_wrote_names_no_writer():
    assert Commit.from_stored(0, "anything") == Commit(0, "")
    assert Commit.from_stored(-1, None) == Commit()
    for commit in Commit(None, "w"), Commit(0, "w"):
        assert Commit.from_stored(*commit.stored()) == commit

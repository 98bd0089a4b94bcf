"""What `client.py` promises, on both libraries, against a real broker."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from msgspec.structs import replace

from termsieve.connectors.kafka.client import POLL_BYTES, POLL_RECORDS, Reading
from termsieve.connectors.kafka.connect import client_for
from termsieve.connectors.kafka.failures import Refused, Unavailable
from termsieve.connectors.kafka.records import UNREADABLE_HEADERS, Commit, Partition, Records
from termsieve.connectors.kafka.settings import KafkaSettings
from tests.support.broker import Cluster
from tests.support.kafka_topics import Record, Topics
from tests.support.waiting import wait_until

LIMIT = 1_000_000
HEADERS = [("trace", b"\x00\xff"), ("none", None), ("empty", b""), ("trace", b"again")]


def plain(values, keys=None):
    count = len(values)
    return Records(keys or [None] * count, values, [[]] * count, [0] * count)


def read(consumer, count):
    """The next `count` or more records, as (partition number, offset)."""
    seen = []

    def enough():
        for run in consumer.poll(0.2):
            seen.extend((run.partition.number, offset) for offset in run.offsets)
        return len(seen) >= count

    wait_until(enough, f"{count} records")
    return seen


def join(consumer, timeout=0.2):
    return wait_until(lambda: consumer.poll(timeout) or consumer.owned, "partitions")


@pytest.fixture
def topic(settings, topics):
    topics.create(settings.output, 2)
    return settings.output


def test_topics_are_described_created_and_trimmed(admin, topics, settings):
    topic = settings.output
    first = Partition(topic, 0)
    assert admin.partitions(topic) == []
    assert not topics.partitions(topic), "asking must not create it"

    for _ in range(2):
        admin.create(topic, 1, {"retention.ms": "-1"})
    assert wait_until(lambda: admin.partitions(topic), "the topic") == [first]
    assert admin.replicas(topic) == 1
    assert admin.configuration(topic)["retention.ms"] == "-1"
    assert int(admin.configuration(topic)["max.message.bytes"]) >= LIMIT

    topics.send(topic, [Record(b"x")] * 5)
    admin.delete_before(first, 2)
    assert (admin.starts([first]), admin.ends([first])) == ({first: 2}, {first: 5})


def test_awkward_records_survive_a_round_trip(client, closed, topic):
    sent = Records(
        keys=[b"k", None, b"", None],
        values=[b"v", b"", None, None],
        headers=[HEADERS, [("one", b"1")], [("none", None)], []],
        timestamps=[1_000, 1_700_000_000_000, 1_700_000_000_001, 5],
    )
    producer = closed(client.producer(LIMIT, LIMIT))
    producer.send(topic, sent, partition=1)
    assert producer.flush(30)
    assert producer.append(Partition(topic, 0), b"k", b"v") == 0
    assert producer.append(Partition(topic, 0), b"k", b"v") == 1

    consumer = closed(client.consumer(Reading()))
    consumer.read_from({Partition(topic, 1): 0})
    (run,) = wait_until(lambda: consumer.poll(1), "the records")
    assert (run.partition, list(run.offsets)) == (Partition(topic, 1), [0, 1, 2, 3])
    headers = [each or [] for each in run.headers]
    assert Records(list(run.keys), list(run.values), headers, list(run.timestamps)) == sent


def test_keys_land_where_the_java_client_puts_them(client, closed, topics, settings):
    # Hashes from the test suite of Kafka's own partitioner.
    hashes = {b"21": -973932308, b"foobar": -790332482, b"abc": 479470107}
    topics.create(settings.output, 7)
    producer = closed(client.producer(LIMIT, LIMIT))
    producer.send(settings.output, plain([b"v"] * 3, list(hashes)))
    assert producer.flush(30)
    placed = {record.key: record.partition for record in topics.read(settings.output)}
    assert placed == {key: (value & 0x7FFFFFFF) % 7 for key, value in hashes.items()}


def test_flush_reports_a_refusal_and_does_not_vouch_for_a_blocked_write(
    client, gateway, behind, closed, topics, settings
):
    topics.create(settings.output, max_message_bytes=2000)
    producer = closed(client.producer(LIMIT, LIMIT))
    producer.send(settings.output, plain([b"x" * 5000]))
    with pytest.raises(Refused, match=settings.output):
        producer.flush(30)

    gateway.blocked.add(settings.output)
    producer = closed(behind.producer(LIMIT, LIMIT))
    producer.send(settings.output, plain([b"x"]))
    assert not producer.flush(0.3)
    gateway.blocked.clear()
    assert producer.flush(30)
    assert topics.ends(settings.output) == [1]


def test_pausing_and_seeking_skip_nothing(client, closed, topics, topic):
    first, second = Partition(topic, 0), Partition(topic, 1)
    topics.send(topic, [Record(b"x" * 20, partition=n % 2) for n in range(18_000)])
    consumer = closed(client.consumer(Reading()))
    consumer.read_from({first: 0, second: 0})
    seen = read(consumer, 1)
    consumer.pause([first, second])
    assert consumer.poll(0.1) == []
    consumer.resume([first, second])
    seen += read(consumer, 18_000 - len(seen))
    for number in (0, 1):
        assert [offset for each, offset in seen if each == number] == list(range(9000))

    consumer.read_from({second: 8998})
    assert consumer.positions() == {second: 8998}, "a stale position would commit unread records"
    assert read(consumer, 2) == [(1, 8998), (1, 8999)]
    topics.delete_before(topic, [8999, 0])
    consumer.read_from({first: 5})
    assert read(consumer, 1) == [(0, 8999)]
    assert (consumer.expired(), consumer.expired()) == ({first: 8994}, {})


def test_retention_that_passes_a_reader_is_counted_even_if_it_leaves_nothing(
    client, closed, topics, topic, caplog
):
    first, second = both = Partition(topic, 0), Partition(topic, 1)
    topics.send(topic, [Record(b"x", partition=0)] * 10)
    consumer = closed(client.consumer(Reading(topic, [topic])))
    join(consumer)
    consumer.read_from(dict.fromkeys(both, 0))
    read(consumer, 10)
    consumer.pause(both)
    deadline = time.monotonic() + 2 * Reading().wait  # Until the last fetch has come back empty.
    wait_until(lambda: consumer.poll(0.1) or time.monotonic() > deadline, "the fetch to end")
    topics.send(topic, [Record(b"x", partition=n % 2) for n in range(200)])
    topics.delete_before(topic, [107, 100])
    consumer.resume(both)
    assert read(consumer, 3) == [(0, 107), (0, 108), (0, 109)]
    ends = {first: 110, second: 100}
    wait_until(lambda: consumer.poll(0.1) or consumer.positions() == ends, "both to jump")
    assert consumer.expired() == {first: 97, second: 100}

    consumer.read_from({first: 500})
    assert read(consumer, 1)[0] == (0, 107)
    assert not consumer.expired()
    assert f"{first} has no offset 500" in caplog.text


def test_a_poll_is_bounded_by_unpacked_bytes_and_by_records(client, closed, topics, topic):
    writer = topics.producer(compression_type="zstd", batch_size=2**20, linger_ms=200)
    large = [Record(b"%d" % n + b"the same words " * 3500, partition=0) for n in range(1500)]
    topics.send(topic, large + [Record(b"x", partition=1)] * 9000, writer)
    consumer = closed(client.consumer(Reading()))
    consumer.read_from({Partition(topic, 0): 0, Partition(topic, 1): 0})
    polls = []

    def all_read():
        polls.append([len(value) for run in consumer.poll(0.2) for value in run.values])
        return sum(map(len, polls)) == 10_500

    wait_until(all_read, "every record")
    assert max(map(sum, polls)) < 1.2 * POLL_BYTES
    assert max(map(len, polls)) <= POLL_RECORDS


def test_a_deleted_topic_is_not_made_again(settings, closed, topics, topic):
    key = {"kafka-python": "metadata_max_age_ms"}.get(settings.client)
    often = {key or "topic.metadata.refresh.interval.ms": 100}
    client = client_for(replace(settings, consumer=often, producer=often))
    member = closed(client.consumer(Reading(topic, [topic])))
    reader, producer = closed(client.consumer(Reading())), closed(client.producer(LIMIT, LIMIT))
    producer.send(topic, plain([b"x"]))
    assert producer.flush(30)
    for consumer in member, reader:
        consumer.read_from(dict.fromkeys(join(member), 0))
        read(consumer, 1)
    topics.delete(topic)
    deadline = time.monotonic() + 2
    while time.monotonic() < deadline:
        for consumer in member, reader:
            with suppress(Unavailable):
                consumer.poll(0.1)
    assert not topics.partitions(topic)


def test_aborted_records_are_hidden_and_markers_are_passed(client, closed, topics, topic):
    writer = topics.producer(transactional_id=topic)
    writer.init_transactions()
    for finish in (writer.commit_transaction, writer.abort_transaction):
        writer.begin_transaction()
        topics.send(topic, [Record(b"x", partition=0)], writer)
        finish()
    consumer = closed(client.consumer(Reading()))
    consumer.read_from({Partition(topic, 0): 0})
    assert read(consumer, 1) == [(0, 0)]
    wait_until(
        lambda: not consumer.poll(0.1) and consumer.positions() == {Partition(topic, 0): 4},
        "the position to pass both markers",
        timeout=20,
    )
    assert not consumer.expired()


def test_members_share_partitions_even_with_instant_polls(client, admin, closed, topics, topic):
    both = [Partition(topic, 0), Partition(topic, 1)]
    topics.send(topic, [Record(b"x", partition=n % 2) for n in range(4)])
    elder = closed(client.consumer(Reading(topic, [topic], name="a")))
    assert join(elder, timeout=0) == both
    assert (admin.has_members(topic), admin.has_members(f"{topic}.other")) == (True, False)
    assert elder.poll(0.2) == [], "nothing is read before `read_from`"
    elder.read_from({both[1]: 1})
    assert read(elder, 1) == [(1, 1)]
    elder.commit({both[1]: 2})
    assert admin.committed(topic, both) == {both[1]: 2}

    before = elder.rebalances
    younger = client.consumer(Reading(topic, [topic], name="b"))
    with ThreadPoolExecutor() as pool:
        joined = pool.submit(join, younger, 0)
        wait_until(lambda: elder.poll(0) or (joined.done() and elder.owned), "a rebalance")
    assert (elder.owned, joined.result()) == ([both[0]], [both[1]])
    assert elder.rebalances > before
    assert elder.poll(0.2) == []

    younger.close()
    wait_until(lambda: elder.poll(0) or elder.owned == both, "the leaver's partition")
    assert admin.committed(topic, both) == {both[1]: 2}, "closing commits nothing"


def test_partitions_that_appear_later_are_assigned_even_with_instant_polls(
    settings, closed, topics
):
    key = {"kafka-python": "metadata_max_age_ms"}.get(settings.client)
    watchful = replace(settings, consumer={key or "topic.metadata.refresh.interval.ms": 200})
    topics.create(topic := settings.output)
    consumer = closed(client_for(watchful).consumer(Reading(topic, [topic])))
    join(consumer)
    for count in 2, 3, 4:
        topics.widen(topic, count)
        wait_until(lambda n=count: consumer.poll(0) or len(consumer.owned) == n, "one more", 30)


def test_a_transaction_carries_offsets_and_its_successor_fences_it(
    client, admin, closed, topics, topic
):
    first = Partition(topic, 0)
    consumer = closed(client.consumer(Reading(topic, [topic])))
    join(consumer)
    zombie = closed(client.producer(LIMIT, LIMIT, topic))
    zombie.send(topic, plain([b"kept"]), 0)
    assert zombie.flush(30)
    zombie.commit(consumer, {first: Commit(7, "w")})
    zombie.send(topic, plain([b"lost"]), 0)
    assert zombie.flush(30)

    successor = closed(client.producer(LIMIT, LIMIT, topic))
    assert admin.committed(topic, [first]) == {first: 7}
    with pytest.raises(Unavailable):
        zombie.commit(consumer, {first: Commit(8, "w")})
    successor.commit(consumer, {first: Commit(9, "w")})
    wait_until(lambda: admin.committed(topic, [first]) == {first: 9}, "an empty transaction")
    assert [record.value for record in topics.read(topic)] == [b"kept"]


def test_coordinators_are_waited_for_on_a_new_cluster_and_after_a_restart(installed_kafka):
    """kafka-python would give up, or lose the request that starts a transaction."""
    with Cluster() as cluster:
        Topics(cluster.address).create("out")
        settings = KafkaSettings(brokers=(cluster.address,), input=("in",), output="out")
        client = client_for(settings)

        def first_question(library):
            with closing(client_for(replace(settings, client=library)).admin()) as admin:
                return admin.committed("group", [Partition("out", 0)])

        with ThreadPoolExecutor() as pool:
            assert list(pool.map(first_question, ["kafka-python", "librdkafka"])) == [{}, {}]
        with closing(client.producer(LIMIT, LIMIT, "id")) as producer:
            producer._producer.partitions_for("out")  # As after any earlier write.
            cluster.stop(0, signal.SIGTERM)
            producer.send("out", plain([b"x"]))
            assert not producer.flush(1)
            cluster.start(0)
            assert producer.flush(30)


def test_a_header_name_that_is_not_utf8_marks_its_record_and_stops_no_other(
    client, settings, closed, topic
):
    class Latin(str):
        def encode(self, *_):
            return super().encode("latin-1")

    producer = closed(client_for(replace(settings, client="kafka-python")).producer(LIMIT, LIMIT))
    headers, values = [HEADERS[:1], [(Latin("café"), b"x")]] * 50, [b"a", b"caf\xe9"] * 50
    producer.send(topic, plain(values)._replace(headers=headers), partition=0)
    assert producer.flush(30)
    consumer = closed(client.consumer(Reading()))
    consumer.read_from({Partition(topic, 0): 0})
    runs = []
    wait_until(lambda: runs.extend(consumer.poll(1)) or (runs and runs[-1].end == 100), "them all")
    assert [value for run in runs for value in run.values] == values
    assert [each for run in runs for each in run.headers] == [HEADERS[:1], UNREADABLE_HEADERS] * 50

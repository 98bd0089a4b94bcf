"""Write, read and administer topics, sharing no code with the product."""

import functools
import logging
import uuid
import warnings
from typing import NamedTuple

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
    NewTopic,
    OffsetSpec,
)

from tests.support.waiting import wait_until

TIMEOUT = 60

log = logging.getLogger(__name__)
log.addHandler(logging.NullHandler())  # Clients complain of every broker that a test stops.


class Record(NamedTuple):
    value: bytes | None
    key: bytes | None = None
    headers: tuple[tuple[str, bytes | None], ...] = ()
    timestamp: int = 0  # Milliseconds; to a producer, 0 means now.
    partition: int = -1  # To a producer, -1 means by key.
    offset: int = -1
    topic: str = ""

    @property
    def position(self):
        return f"{self.topic}:{self.partition}:{self.offset}"

    @property
    def source(self):
        return self.header("termsieve.source")

    def header(self, name):
        value = dict(self.headers).get(name)
        return value and value.decode()


def persistent(question):
    """Ask again while leaders or coordinators are on the move."""

    @functools.wraps(question)
    def ask(*arguments):
        def answer():
            try:
                return [question(*arguments)]
            except KafkaException as error:
                log.info("%s: %s", question.__name__, error)
                return None

        return wait_until(answer, f"the brokers to answer {question.__name__}")[0]

    return ask


class Topics:
    def __init__(self, address):
        self.address = address
        self.settings = {"bootstrap.servers": address, "logger": log}
        self.admin = AdminClient(self.settings)
        self._producer = self.producer()
        self._outsiders = {}

    def producer(self, **settings):
        defaults = {
            "enable.idempotence": True,
            "partitioner": "murmur2_random",
            "message.max.bytes": 2**25,
            "batch.size": 2**18,
            "queue.buffering.max.messages": 0,
        }
        return Producer(self.settings | defaults | _dotted(settings))

    def consumer(self, **settings):
        defaults = {
            "group.id": "onlooker",
            "enable.auto.commit": False,
            "auto.offset.reset": "earliest",
            "isolation.level": "read_committed",
            "fetch.wait.max.ms": 100,
            "fetch.queue.backoff.ms": 10,
        }
        return Consumer(self.settings | defaults | _dotted(settings))

    def create(self, topic, partitions=1, **config):
        """Create a topic on every broker. Underscores in `config` stand for Kafka's dots."""
        copies = len(self.metadata().brokers)
        new = NewTopic(topic, partitions, min(copies, 3), config=_dotted(config))
        self.admin.create_topics([new], operation_timeout=TIMEOUT)[topic].result()
        wait_until(lambda: min(self.leaders(topic), default=-1) >= 0, f"{topic} to have leaders")

    def widen(self, topic, partitions):
        self.admin.create_partitions([NewPartitions(topic, partitions)])[topic].result()

    def configure(self, topic, **config):
        """Brokers describe a change before they apply it. They apply changes in order."""
        self.create(probe := f"probe-{uuid.uuid4().hex}", max_message_bytes=100)
        self._alter(topic, **config)
        self._alter(probe, max_message_bytes=2000)
        self._accepted(probe, Record(b"x" * 1000))

    @persistent
    def _accepted(self, topic, record):
        self.send(topic, [record], self.producer())

    def _alter(self, topic, **config):
        entries = [
            ConfigEntry(name, str(value), incremental_operation=AlterConfigOpType.SET)
            for name, value in _dotted(config).items()
        ]
        resource = ConfigResource("topic", topic, incremental_configs=entries)
        self.admin.incremental_alter_configs([resource])[resource].result()

    @persistent
    def config(self, topic):
        resource = ConfigResource("topic", topic)
        entries = self.admin.describe_configs([resource])[resource].result()
        return {name: entry.value for name, entry in entries.items()}

    @persistent
    def metadata(self):
        return self.admin.list_topics(timeout=5)

    def partitions(self, topic):
        """Each partition's metadata; none for a missing topic, which asking does not create."""
        found = self.metadata().topics.get(topic)
        return [partition for _, partition in sorted(found.partitions.items())] if found else []

    def leaders(self, topic):
        return [partition.leader for partition in self.partitions(topic)]

    @persistent
    def ends(self, topic):
        """The offset that each partition's next record will get."""
        wanted = {TopicPartition(topic, p.id): OffsetSpec.latest() for p in self.partitions(topic)}
        answers = self.admin.list_offsets(wanted, request_timeout=5) if wanted else {}
        return [answers[partition].result().offset for partition in wanted]

    def delete(self, topic):
        self.admin.delete_topics([topic])[topic].result()

    def send(self, topic, records, producer=None):
        """Write records, and return once the broker has acknowledged every one."""
        producer = self._producer if producer is None else producer
        outcomes = []
        for record in records:
            producer.produce(
                topic,
                record.value,
                record.key,
                partition=record.partition,
                timestamp=record.timestamp,
                headers=list(record.headers),
                on_delivery=lambda error, _: outcomes.append(error),
            )
        if producer.flush(5 * TIMEOUT) or any(outcomes):
            raise RuntimeError(f"could not write to {topic}: {set(map(str, outcomes))}")

    def scan(self, topic):
        """Yield every record that a reader of committed transactions finds in the topic now."""
        unfinished = {partition.id for partition in self.partitions(topic)}
        consumer = self.consumer(enable_partition_eof=True)
        try:
            consumer.assign([TopicPartition(topic, p, OFFSET_BEGINNING) for p in unfinished])
            while unfinished:
                for message in wait_until(lambda: consumer.consume(5000, 0.05), f"{topic}'s end"):
                    if not message.error():
                        yield as_record(message)
                    elif message.error().code() == KafkaError._PARTITION_EOF:
                        unfinished.discard(message.partition())
        finally:
            consumer.close()

    def read(self, topic):
        return list(self.scan(topic))

    # These avoid librdkafka's newer admin calls for groups, which have crashed the process, and
    # hung it at exit, when a coordinator moved.

    @persistent
    def committed(self, group, topic):
        """The group's offset in each partition, 0 where it has none."""
        partitions = [TopicPartition(topic, partition.id) for partition in self.partitions(topic)]
        answer = {each.partition: each for each in self._outsider(group).committed(partitions, 5)}
        if errors := [each.error for each in answer.values() if each.error]:
            raise KafkaException(errors[0])
        return [max(answer[number].offset, 0) for number in sorted(answer)]

    @persistent
    def commit(self, group, topic, offsets):
        """Move a stopped group, as an operator does to reprocess."""
        partitions = [TopicPartition(topic, *pair) for pair in enumerate(offsets)]
        self._outsider(group).commit(offsets=partitions, asynchronous=False)

    @persistent
    def delete_group(self, group):
        """Forget a stopped group's offsets, as the brokers do after seven days."""
        try:
            self.admin.delete_consumer_groups([group], request_timeout=5)[group].result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.GROUP_ID_NOT_FOUND:
                raise

    @persistent
    def members(self, group):
        """The ids of the group's members; none while it rebalances."""
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            found = self.admin.list_groups(group, timeout=5)
        return {member.id for each in found if each.state == "Stable" for member in each.members}

    def _outsider(self, group):
        if group not in self._outsiders:
            self._outsiders[group] = self.consumer(
                group_id=group, isolation_level="read_uncommitted"
            )
        return self._outsiders[group]

    def delete_before(self, topic, offsets):
        """Drop the start of each partition, as retention does."""
        partitions = [TopicPartition(topic, *pair) for pair in enumerate(offsets)]
        for deleted in self.admin.delete_records(partitions).values():
            deleted.result()


def as_record(message):
    return Record(
        message.value(),
        message.key(),
        tuple(message.headers() or ()),
        message.timestamp()[1],
        message.partition(),
        message.offset(),
        message.topic(),
    )


def _dotted(settings):
    return {name.replace("_", "."): value for name, value in settings.items()}

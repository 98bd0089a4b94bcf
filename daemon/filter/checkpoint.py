"""Writes a batch's output and then its offsets, in the order that loses nothing.

With exactly-once, a replica has one transactional producer, its writer, for all its partitions.
Each committed offset names the partition's writer, so the next owner knows whom to fence. That
works on brokers of any version.
"""

import random
import time
import uuid
from collections.abc import Callable
from contextlib import closing

from termsieve.connectors.kafka.client import Admin, Client, Consumer, Producer
from termsieve.connectors.kafka.failures import Denied, Refused, Unavailable
from termsieve.connectors.kafka.outgoing import Outgoing
from termsieve.connectors.kafka.records import Commit, Commits, Offsets, Partition, offsets_of
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.connectors.kafka.topics import Rules, rules_of

# A replica that waits does not poll, and so holds up any rebalance of the whole group.
CONFIRM_SECONDS = 20.0


class Checkpointer:
    """`waiting` is called every second or so of a wait, and may raise to end it."""

    def __init__(
        self,
        client: Client,
        admin: Admin,
        consumer: Consumer,
        settings: KafkaSettings,
        waiting: Callable[[], None],
    ) -> None:
        self._client = client
        self._admin = admin
        self._consumer = consumer
        self._settings = settings
        self._waiting = waiting
        self._producer: Producer | None = None
        self._writer = ""
        self.rules = self._read_rules()  # Of the output topic, and of the dead letters'.

    def take_over(self, partitions: list[Partition]) -> Offsets:
        """Get ready to write for these partitions, and return the offsets committed for them."""
        self.close()
        if not partitions:
            return {}
        if not self._settings.exactly_once:
            self._producer = self._new_producer(None)
            return offsets_of(self._consumer.commits(partitions))
        # A new name, since whoever now has our former partitions will fence the old one.
        self._writer = uuid.uuid4().hex
        self._producer = self._new_producer(self._writer)
        return offsets_of(self._claim(partitions))

    def _claim(self, partitions: list[Partition]) -> Commits:
        """Become the writer of each partition."""
        commits = self._admin.commits(self._settings.group_id, partitions)
        deadline, pause = time.monotonic() + CONFIRM_SECONDS, 0.25
        while others := list({commit.writer for commit in commits.values()} - {self._writer}):
            self._waiting()
            writer = random.choice(others)
            try:
                commits |= self._take_from(
                    writer, [p for p in commits if commits[p].writer == writer]
                )
                deadline = time.monotonic() + CONFIRM_SECONDS
            except Unavailable:  # Most likely another replica is taking its share from this writer.
                if time.monotonic() > deadline:
                    raise
                time.sleep(random.uniform(0, pause := min(2 * pause, 2)))
        return commits

    def _take_from(self, writer: str, partitions: list[Partition]) -> Commits:
        """Fence a writer, and replace its name in a transaction under its own id.

        That id is then a lock: if anyone else takes it meanwhile, this transaction fails. The
        writer "" stands for partitions that have none yet.
        """
        with closing(self._new_producer(writer)) as lock:
            # Only now: until it was fenced, the writer could still have committed.
            found = self._consumer.commits(partitions)
            taken = {
                p: Commit(c.offset, self._writer) for p, c in found.items() if c.writer == writer
            }
            if taken:
                lock.commit(self._consumer, taken)
        return found | taken

    def _new_producer(self, writer: str | None) -> Producer:
        smallest, largest = sorted(rules.max_bytes for rules in self.rules)
        name = None if writer is None else f"{self._settings.group_id}.writer-{writer or 'none'}"
        return self._client.producer(largest, smallest, name)

    def checkpoint(self, batch: list[tuple[Partition, Outgoing]], offsets: Offsets) -> None:
        producer = self._producer
        assert producer

        # 1. Send the outputs and the dead letters.
        for _, outgoing in batch:
            if outgoing.outputs.values:
                producer.send(self._settings.output, outgoing.outputs)
            if outgoing.dead_letters.values:
                producer.send(self._settings.dead_letter_topic, outgoing.dead_letters)

        # 2. Wait until all are acknowledged. Nothing is read meanwhile, which is the back-pressure.
        self._confirm(producer)

        # 3. Commit.
        if self._settings.exactly_once:
            producer.commit(
                self._consumer, {p: Commit(at, self._writer) for p, at in offsets.items()}
            )
        else:
            self._consumer.commit(offsets)

    def _confirm(self, producer: Producer) -> None:
        deadline = time.monotonic() + CONFIRM_SECONDS
        try:
            while not producer.flush(1.0):
                self._waiting()
                if time.monotonic() > deadline:
                    raise Unavailable("a batch is still unconfirmed, so it will be read again")
        except Refused as error:
            if self._read_rules() != self.rules:
                raise  # The rules have changed, and the next attempt will know them.
            raise Denied(
                f"{error}; grant DescribeConfigs in the topic's ACLs, so that records that break "
                "its max.message.bytes or other rules can become dead letters"
            ) from error

    def _read_rules(self) -> tuple[Rules, Rules]:
        return (
            rules_of(self._admin, self._settings.output),
            rules_of(self._admin, self._settings.dead_letter_topic),
        )

    def close(self) -> None:
        if self._producer:
            self._producer.close()
        self._producer = None

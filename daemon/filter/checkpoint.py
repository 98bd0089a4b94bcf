"""Writes a batch's output and then its offsets, in the order that loses nothing."""

import time
from collections.abc import Callable

from termsieve.connectors.kafka.client import Admin, Client, Consumer, Producer
from termsieve.connectors.kafka.failures import Denied, Refused, Unavailable
from termsieve.connectors.kafka.outgoing import Outgoing
from termsieve.connectors.kafka.records import Offsets, Partition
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
        self._producers: dict[Partition, Producer] = {}
        self.rules = self._read_rules()  # Of the output topic, and of the dead letters'.

    def take_over(self, partitions: list[Partition]) -> Offsets:
        """Get ready to write for these partitions, and return the offsets committed for them."""
        self.close()
        sizes = sorted((rules.max_bytes for rules in self.rules), reverse=True)
        if self._settings.exactly_once:
            # An id for each input partition fences its last owner, on brokers of any version.
            for partition in partitions:
                self._waiting()
                name = f"{self._settings.group_id}.{partition.topic}.{partition.number}"
                self._producers[partition] = self._client.producer(sizes[0], sizes[1], name)
        elif partitions:
            self._producers = dict.fromkeys(partitions, self._client.producer(sizes[0], sizes[1]))
        # Only now: until it was fenced, the last owner could still have committed.
        return self._admin.committed(self._settings.group_id, partitions)

    def checkpoint(self, batch: list[tuple[Partition, Outgoing]], offsets: Offsets) -> None:
        # 1. Send the outputs and the dead letters.
        for partition, outgoing in batch:
            producer = self._producers[partition]
            if outgoing.outputs.values:
                producer.send(self._settings.output, outgoing.outputs)
            if outgoing.dead_letters.values:
                producer.send(self._settings.dead_letter_topic, outgoing.dead_letters)

        # 2. Wait until all are acknowledged. Nothing is read meanwhile, which is the back-pressure.
        for producer in {self._producers[partition] for partition, _ in batch}:
            self._confirm(producer)

        # 3. Commit.
        if not self._settings.exactly_once:
            self._consumer.commit(offsets)
            return
        for partition, offset in offsets.items():
            self._producers[partition].commit(self._consumer, {partition: offset})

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
        for producer in set(self._producers.values()):
            producer.close()
        self._producers = {}

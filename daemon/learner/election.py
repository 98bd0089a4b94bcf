"""Elects the learner: the member of a consumer group that is given the model topic."""

import time

from termsieve.connectors.kafka.client import Client, Reading
from termsieve.connectors.kafka.records import Partition
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.daemon.process.runtime import REFRESH_SECONDS


class Election:
    def __init__(self, client: Client, settings: KafkaSettings) -> None:
        self._seat = Partition(settings.model_topic, 0)
        # Names sort by age, so the eldest wins and a new replica does not unseat the learner.
        name = f"termsieve-learner-{time.time_ns() // 10**6:013d}"
        reading = Reading(
            settings.election_group, [self._seat.topic], name, absence=REFRESH_SECONDS
        )
        self._consumer = client.consumer(reading)  # It is not polled during a refresh.
        self._elected = False

    @property
    def rebalances(self) -> int:
        return self._consumer.rebalances

    def poll(self, timeout: float) -> bool:
        """Take part in any rebalance, and say whether this replica is the learner.

        The last result stands while a rebalance lasts. Should that be wrong for a moment, the
        model topic's fencing makes it harmless.
        """
        self._consumer.poll(timeout)
        if not self._consumer.joining:
            self._elected = self._seat in self._consumer.owned
        return self._elected

    def close(self) -> None:
        self._consumer.close()

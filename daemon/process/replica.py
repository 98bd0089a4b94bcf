"""What the filter's and the learner's loops on Kafka have in common. None of it is reassigned."""

from typing import NamedTuple

from termsieve.connectors.kafka.client import Client
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.connectors.kafka.values import Values
from termsieve.daemon.config import CurrentConfig
from termsieve.daemon.filter.filter import Filter
from termsieve.daemon.learner.handover import Handover
from termsieve.daemon.process.health import Health


class Replica(NamedTuple):
    current: CurrentConfig
    settings: KafkaSettings
    health: Health
    filter: Filter
    client: Client
    handover: Handover
    compacted: set[str]  # The topics to read that are compacted.

    def new_values(self) -> Values:
        """A decoder for one loop."""
        config = self.current()
        return Values(self.settings, config.fields, config.emit, self.compacted)

"""The learner on Kafka: stand for election, and while elected, learn and publish."""

import logging
import threading
import time
from contextlib import ExitStack, closing

from termsieve.connectors.kafka.client import TIMEOUT, Client, Consumer, Reading
from termsieve.connectors.kafka.failures import Unavailable
from termsieve.connectors.kafka.horizon import refuse_sharing
from termsieve.connectors.kafka.model_topic import Deposed, ModelReader, ModelWriter
from termsieve.connectors.kafka.records import Partition
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.daemon.learner.leader import Leader
from termsieve.daemon.process import kafka_metrics as metrics
from termsieve.daemon.process.health import REFRESH_SECONDS
from termsieve.daemon.process.replica import Replica

log = logging.getLogger(__name__)

RESIGN_SECONDS = 60.0  # A learner that fails for so long lets another replica try.


class Election:
    """The learner is the member of a consumer group that is given the model topic."""

    def __init__(self, client: Client, settings: KafkaSettings) -> None:
        self._client, self._seat = client, Partition(settings.model_topic, 0)
        # Names sort by age, so the eldest wins and a new replica does not unseat the learner.
        name = f"termsieve-learner-{time.time_ns() // 10**6:013d}"
        topics = [self._seat.topic]  # The consumer is not polled during a refresh.
        self._reading = Reading(settings.election_group, topics, name, absence=REFRESH_SECONDS)
        self._consumer: Consumer | None = None
        self._elected: bool | None = None
        self.rebalances = 0

    def poll(self, timeout: float) -> bool | None:
        """Take part in any rebalance, and say whether this replica is the learner, once known.

        The last result stands while a rebalance lasts. Should that be wrong for a moment, the
        model topic's fencing makes it harmless.
        """
        self._consumer = self._consumer or self._client.consumer(self._reading)
        try:
            self._consumer.poll(timeout)
        except Unavailable:
            self.close()
            raise
        if not self._consumer.joining:
            self._elected = self._seat in self._consumer.owned
        self.rebalances = self._consumer.rebalances
        return self._elected

    def close(self) -> None:
        if self._consumer:
            self._consumer.close()
        self._consumer = self._elected = None


class LearnerLoop:
    """The seat and the window outlive `run`, so that a passing fault costs neither."""

    def __init__(self, replica: Replica, filter_done: threading.Event | None) -> None:
        """With no filter in this process, this is the main loop."""
        self._replica, self._filter_done = replica, filter_done
        self._election = Election(replica.client, replica.settings)
        self._leader: Leader | None = None
        self._failing_since: float | None = None

    def run(self) -> None:
        try:
            while self._going_on():
                if elected := self._election.poll(0.5):
                    self._serve()
                elif elected is not None:
                    self._step_down()
        except Unavailable as error:
            now = time.monotonic()
            self._failing_since = self._failing_since or now
            if isinstance(error, Deposed) or now - self._failing_since > RESIGN_SECONDS:
                self._election.close()
                self._election = Election(self._replica.client, self._replica.settings)
                self._failing_since = None
            raise

    def _going_on(self) -> bool:
        health = self._replica.health
        if not self._filter_done:
            health.beat()
            health.ready = True
        return not health.stopping.is_set()

    def _serve(self) -> None:
        """One term. It ends when the seat is lost, or the group is rewound."""
        client, settings, election = self._replica.client, self._replica.settings, self._election
        with ExitStack() as stack:
            admin = stack.enter_context(closing(client.admin()))
            topic = stack.enter_context(closing(ModelReader(client, admin, settings)))
            refuse_sharing(admin, settings, topic.latest)
            writer = stack.enter_context(closing(ModelWriter(client, admin, topic, settings)))
            writer.claim()
            if self._leader and not self._leader.continues(topic):
                self._step_down()
            if not self._leader:
                log.info("elected learner")
                self._replica.handover.reset(accept=True)
                self._leader = Leader(self._replica, admin, topic)
            metrics.LEARNER.set(1)
            stack.callback(metrics.clear_learner)
            leader, rebalances = self._leader, election.rebalances
            leader.connect(admin, writer.publish)
            stack.callback(leader.disconnect)
            while self._going_on() and election.poll(0) and leader.step():
                self._failing_since = None
                if not self._filter_done:  # Otherwise the filter does, when the model reaches it.
                    self._replica.filter.use(*leader.published)
                if rebalances != election.rebalances:
                    rebalances = election.rebalances
                    writer.confirm()
            if self._replica.health.stopping.is_set():
                if self._filter_done:
                    self._filter_done.wait(TIMEOUT / 2)
                leader.finish()
        self._step_down()

    def _step_down(self) -> None:
        self._replica.handover.reset(accept=False)
        self._failing_since = None
        if self._leader:
            self._leader.close()
            self._leader = None
            log.info("no longer learning")

    def close(self) -> None:
        self._election.close()

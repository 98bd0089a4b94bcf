"""The learner on Kafka: stand for election, and while elected, learn and publish."""

import logging
from contextlib import ExitStack, closing

from termsieve.connectors.kafka.client import Client
from termsieve.connectors.kafka.model_topic import ModelReader, ModelWriter
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.daemon.learner.election import Election
from termsieve.daemon.learner.history import newest
from termsieve.daemon.learner.offsets import Progress
from termsieve.daemon.process import kafka_metrics as metrics
from termsieve.daemon.process.runtime import Runtime

log = logging.getLogger(__name__)


class LearnerLoop:
    def __init__(self, runtime: Runtime, client: Client, settings: KafkaSettings) -> None:
        self._runtime = runtime
        self._client = client
        self._settings = settings

    def run(self) -> None:
        with closing(Election(self._client, self._settings)) as election:
            while self._going_on():
                if election.poll(0.5):
                    self._serve(election)

    def _going_on(self) -> bool:
        if self._runtime.role == "learn":  # Then this is the main loop.
            self._runtime.beat()
            self._runtime.ready = True
        return not self._runtime.stopping.is_set()

    def _serve(self, election: Election) -> None:
        """One term of office. It ends when the seat is lost, or the group is rewound."""
        from termsieve.daemon.learner.leader import Tenure  # A spare need not load the methods.

        log.info("elected learner")
        with ExitStack() as stack:
            metrics.LEARNER.set(1)
            stack.callback(metrics.clear_learner)
            admin = stack.enter_context(closing(self._client.admin()))
            reader = stack.enter_context(closing(ModelReader(self._client, admin, self._settings)))
            writer = stack.enter_context(closing(ModelWriter(self._client, admin, reader)))
            latest, model = newest(writer.claim())
            progress = Progress(admin, self._settings)
            tenure = Tenure(self._runtime, self._client, progress, writer, latest, model)
            stack.enter_context(closing(tenure))
            rebalances = election.rebalances
            while self._going_on() and election.poll(0) and tenure.step():
                if rebalances != election.rebalances:
                    rebalances = election.rebalances
                    writer.confirm()
        log.info("no longer learning")

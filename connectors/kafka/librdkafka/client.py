"""Configures and connects confluent-kafka's three clients."""

import logging
import time
from typing import Any

import confluent_kafka
from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient

from termsieve.connectors.kafka import client
from termsieve.connectors.kafka.failures import no_connection
from termsieve.connectors.kafka.librdkafka.admin import Admin
from termsieve.connectors.kafka.librdkafka.consumer import Consumer
from termsieve.connectors.kafka.librdkafka.producer import Producer
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.connectors.kafka.tokens import tokens_for
from termsieve.errors import ConfigError

# The library unpacks a whole fetch at once, and templated text can grow a thousandfold. So a fetch
# is small, though never less than one batch, and fetching stops while the queue is full.
_FETCH_BYTES, _QUEUE_BYTES = 64 * 2**10, 8 * 2**20


class Librdkafka:
    def __init__(self, settings: KafkaSettings, on_throttle: client.OnThrottle) -> None:
        self._settings = settings
        self._on_throttle = on_throttle
        self._tokens = tokens_for(settings)

    def admin(self) -> Admin:
        errors: list[KafkaError] = []

        def remember(error: KafkaError) -> None:
            if error.code() != KafkaError._ALL_BROKERS_DOWN:
                errors[:] = [error]

        ours = {"error_cb": remember, "allow.auto.create.topics": False}
        admin = self._make(AdminClient, self._settings.consumer | ours)
        deadline = time.monotonic() + client.TIMEOUT
        while True:
            try:
                admin.list_topics(self._settings.output, 2)  # Any broker can answer this.
                return Admin(admin, self._onlooker)
            except KafkaException as error:
                admin.poll(0)
                cause = errors[0] if errors else error.args[0]
                login = cause.code() == KafkaError._AUTHENTICATION
                if login or time.monotonic() > deadline:
                    raise no_connection(self._settings, cause.str(), login=login) from error
                time.sleep(0.1)

    def _onlooker(self, group: str) -> Any:
        # Under read_committed it would wait for open transactions, and a busy group always has one.
        options = self._options(client.Reading(group)) | {"isolation.level": "read_uncommitted"}
        return self._make(confluent_kafka.Consumer, options)

    def consumer(self, reading: client.Reading) -> Consumer:
        return Consumer(self._make(confluent_kafka.Consumer, self._options(reading)), reading)

    def _options(self, reading: client.Reading) -> dict[str, Any]:
        session = int(self._settings.session_timeout * 1000)
        options = {
            # The library wants a group even from a consumer that neither joins nor commits.
            "group.id": reading.group or self._settings.group_id,
            "enable.auto.commit": False,
            "enable.auto.offset.store": False,
            "enable.partition.eof": True,
            "auto.offset.reset": "error",
            "isolation.level": "read_committed",
            "partition.assignment.strategy": "roundrobin",
            "session.timeout.ms": session,
            "heartbeat.interval.ms": session // 5,
            "fetch.max.bytes": _FETCH_BYTES,
            "message.max.bytes": 1000,  # It limits no reading, but no fetch may be smaller.
            "fetch.wait.max.ms": int(reading.wait * 1000),
            "queued.max.messages.kbytes": _QUEUE_BYTES // 1024,
            "fetch.queue.backoff.ms": 20,  # The default idles a full queue's fetcher for a second.
            **self._settings.consumer,
        }
        if reading.name:
            options["client.id"] = reading.name
        if reading.absence:
            options["max.poll.interval.ms"] = int(reading.absence * 1000)
        return options

    def producer(
        self, largest: int, smallest: int, transactional_id: str | None = None
    ) -> Producer:
        options = {
            "enable.idempotence": True,
            "allow.auto.create.topics": False,
            "partitioner": "murmur2_random",
            "message.max.bytes": min(max(largest, 1000), 10**9),  # The range that it accepts.
            "linger.ms": 100,  # Never waited out, since every batch ends in a flush.
            "batch.size": client.BATCH_BYTES,
            **self._settings.producer,
        }
        options["batch.size"] = min(int(options["batch.size"]), smallest)
        if transactional_id:
            options["transactional.id"] = transactional_id
        return Producer(
            lambda more: self._make(confluent_kafka.Producer, options | more), transactional_id
        )

    def _make(self, kind: Any, options: dict[str, Any]) -> Any:
        side = "write" if kind is confluent_kafka.Producer else "read"
        told = {"throttle_cb": lambda event: self._on_throttle(side, event.throttle_time)}
        try:
            return kind(self._common() | told | options)
        except KafkaException as error:
            raise ConfigError(f"kafka.consumer or kafka.producer: {error.args[0].str()}") from error

    def _common(self) -> dict[str, Any]:
        security = self._settings.security
        options = {
            "bootstrap.servers": ",".join(self._settings.servers),
            "client.id": "termsieve",
            "logger": logging.getLogger("librdkafka"),  # Or it would write to standard error.
            "log_level": 2,  # Lines queue until the next poll, so ask for only the gravest.
            "socket.nagle.disable": True,
            "reconnect.backoff.max.ms": 2000,
            "topic.metadata.refresh.interval.ms": int(client.METADATA_AGE * 1000),
            "security.protocol": security.protocol,
            "ssl.ca.location": security.ca_file,
            "ssl.certificate.location": security.cert_file,
            "ssl.key.location": security.key_file or security.cert_file,
            "ssl.key.password": security.key_password() or None,
        }
        if tokens := self._tokens:
            tokens.get()  # The library would report this as a failure to connect.
            options["sasl.mechanism"] = "OAUTHBEARER"
            options["oauth_cb"] = lambda _: (*tokens.get(), "termsieve", security.extensions)
        elif security.sasl:
            options["sasl.mechanism"] = security.mechanism.upper()
            options["sasl.username"] = security.username
            options["sasl.password"] = security.password()
        return {key: value for key, value in options.items() if value is not None}

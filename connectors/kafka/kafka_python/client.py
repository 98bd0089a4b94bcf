"""Configures and connects kafka-python's three clients."""

from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from kafka.errors import KafkaConfigurationError, KafkaError
from kafka.net.sasl.oauth import AbstractTokenProvider

from termsieve.connectors.kafka import client
from termsieve.connectors.kafka.failures import no_connection
from termsieve.connectors.kafka.kafka_python.admin import Admin
from termsieve.connectors.kafka.kafka_python.consumer import Consumer
from termsieve.connectors.kafka.kafka_python.internals import Connections, Network
from termsieve.connectors.kafka.kafka_python.producer import Producer
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.connectors.kafka.tokens import Tokens, tokens_for
from termsieve.errors import ConfigError

_FETCH_BYTES = 4 * 2**20  # Compressed, and kept so until each batch's turn.


class _TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, tokens: Tokens, extensions: dict[str, str]) -> None:
        self._tokens = tokens
        self._extensions = extensions

    def token(self) -> str:
        return self._tokens.get().value

    def extensions(self) -> dict[str, str]:
        return self._extensions


class KafkaPython:
    def __init__(self, settings: KafkaSettings, on_throttle: client.OnThrottle) -> None:
        self._settings = settings
        self._on_throttle = on_throttle
        self._tokens = tokens_for(settings)
        for side, given, known in (
            ("consumer", settings.consumer, KafkaConsumer.DEFAULT_CONFIG),
            ("producer", settings.producer, KafkaProducer.DEFAULT_CONFIG),
        ):
            if unknown := sorted(given.keys() - known.keys()):
                raise ConfigError(f"kafka.{side}.{unknown[0]} is not a setting of kafka-python")

    def admin(self) -> Admin:
        known = KafkaAdminClient.DEFAULT_CONFIG
        options = {key: value for key, value in self._settings.consumer.items() if key in known}
        options["request_timeout_ms"] = int(client.TIMEOUT * 1000)
        return Admin(self._connect(KafkaAdminClient, options))

    def consumer(self, reading: client.Reading) -> Consumer:
        session = int(self._settings.session_timeout * 1000)
        options = {
            "group_id": reading.group,
            "enable_auto_commit": False,
            "auto_offset_reset": "none",
            "isolation_level": "read_committed",
            "partition_assignment_strategy": [RoundRobinPartitionAssignor],
            "session_timeout_ms": session,
            "heartbeat_interval_ms": session // 5,
            "max_poll_records": client.POLL_RECORDS,
            "fetch_max_bytes": _FETCH_BYTES,
            "max_partition_fetch_bytes": min(reading.poll_bytes, 2**20),
            "fetch_max_wait_ms": int(reading.wait * 1000),
            "metrics_enabled": False,
            **self._settings.consumer,
        }
        if reading.name:
            options["client_id"] = reading.name
        if reading.absence:
            options["max_poll_interval_ms"] = int(reading.absence * 1000)
        if not reading.group:
            options.pop("group_instance_id", None)
        return Consumer(self._connect(KafkaConsumer, options), reading)

    def producer(
        self, largest: int, smallest: int, transactional_id: str | None = None
    ) -> Producer:
        options = {
            "enable_idempotence": True,
            "transactional_id": transactional_id,
            "max_request_size": largest,
            "max_block_ms": int(client.TIMEOUT * 1000),
            "metrics_enabled": False,
            "batch_size": client.BATCH_BYTES,
            **self._settings.producer,
        }
        options["batch_size"] = min(options["batch_size"], smallest)
        return Producer(self._connect(KafkaProducer, options), transactional_id)

    def _connect(self, kind: Any, options: dict[str, Any]) -> Any:
        options = self._common() | options
        side = "write" if kind is KafkaProducer else "read"
        made: list[Connections] = []
        # A constructor that fails leaves its network thread running, once for every attempt.
        with ExitStack() as on_failure:

            def network(**configuration: Any) -> Any:
                made.append(Connections(partial(self._on_throttle, side), **configuration))
                return on_failure.enter_context(closing(Network(made[0])))

            try:
                connected = kind(**options | {"kafka_client": network})
            except (KafkaConfigurationError, TypeError, ValueError) as error:
                raise ConfigError(f"kafka.consumer or kafka.producer: {error}") from error
            except KafkaError as error:
                cause = str(made[0].error or error)
                # Only the login follows the greeting, and the library often misses the refusal.
                login = made[0].greeted and self._settings.security.sasl
                raise no_connection(self._settings, cause, login=login) from error
            on_failure.pop_all()
            return connected

    def _common(self) -> dict[str, Any]:
        security = self._settings.security
        options = {
            "bootstrap_servers": self._settings.servers,
            "client_id": "termsieve",
            "bootstrap_timeout_ms": int(client.TIMEOUT * 1000),
            "reconnect_backoff_max_ms": 2000,
            "metadata_max_age_ms": int(client.METADATA_AGE * 1000),
            "security_protocol": security.protocol.upper(),
            "ssl_cafile": security.ca_file,
            "ssl_certfile": security.cert_file,
            "ssl_keyfile": security.key_file,
            "ssl_password": security.key_password(),
        }
        if self._tokens:
            self._tokens.get()  # The library would report this as a failure to connect.
            options["sasl_mechanism"] = "OAUTHBEARER"
            options["sasl_oauth_token_provider"] = _TokenProvider(self._tokens, security.extensions)
        elif security.sasl:
            options["sasl_mechanism"] = security.mechanism.upper()
            options["sasl_plain_username"] = security.username
            options["sasl_plain_password"] = security.password()
        return options

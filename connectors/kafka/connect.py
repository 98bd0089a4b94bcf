"""Chooses the client library."""

from termsieve.connectors.kafka.client import Client, OnThrottle
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.extras import needs


def client_for(
    settings: KafkaSettings, on_throttle: OnThrottle = lambda side, seconds: None
) -> Client:
    if settings.security.tls:
        settings.security.tls_context()  # A client would report a bad file as a failure to connect.
    if settings.client == "kafka-python":
        from termsieve.connectors.kafka.kafka_python.client import KafkaPython

        return KafkaPython(settings, on_throttle)
    with needs("librdkafka", "kafka.client: librdkafka"):
        from termsieve.connectors.kafka.librdkafka.client import Librdkafka
    return Librdkafka(settings, on_throttle)

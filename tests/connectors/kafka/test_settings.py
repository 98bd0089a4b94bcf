import socket
import threading

import pytest

from termsieve.connectors.kafka.connect import client_for
from termsieve.connectors.kafka.failures import Unavailable
from termsieve.connectors.kafka.security import Security
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.errors import ConfigError


def kafka(**changes):
    return KafkaSettings(
        **{"brokers": ("127.0.0.1:9",), "input": ("in",), "output": "out"} | changes
    )


def test_brokers_may_be_listed_with_commas():
    assert kafka(brokers=("a:1, b:2", "[::1]:3")).servers == ["a:1", "b:2", "[::1]:3"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"output": "in"}, "kafka.input and kafka.output"),
        ({"learn_only": ("out.models",)}, "kafka.learn_only and kafka.models"),
        ({"examples": "out"}, "kafka.output and kafka.examples"),
        ({"id": "key", "label": "key"}, "both be the key"),
        ({"output_format": "avro"}, "kafka.registry.url"),
        ({"output": "a b"}, "not a legal topic name"),
        ({"brokers": ("http://a:1",)}, "not host:port"),
        ({"label": "header"}, "header:NAME"),
        ({"producer": {"acks": 1}}, "guarantee"),
        ({"consumer": {"enable_auto_commit": True}}, "guarantee"),
        ({"consumer": {"topic.auto.offset.reset": "latest"}}, "guarantee"),
        ({"consumer": {"sasl.password": "x"}}, "kafka.security"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        kafka(**changes)


@pytest.mark.parametrize("given", [{"username": "me"}, {"ca_file": "ca.pem"}])
def test_credentials_without_their_protocol_do_not_fall_back_to_plain_text(given):
    with pytest.raises(ValueError, match="protocol"):
        Security(**given)


def test_the_password_comes_from_the_file_or_else_the_environment(tmp_path, monkeypatch):
    login = {"protocol": "sasl_ssl", "username": "me"}
    monkeypatch.delenv("TERMSIEVE_KAFKA_PASSWORD", raising=False)
    with pytest.raises(ConfigError, match="TERMSIEVE_KAFKA_PASSWORD"):
        Security(**login).password()
    monkeypatch.setenv("TERMSIEVE_KAFKA_PASSWORD", "one")
    (tmp_path / "secret").write_text("two \n")
    assert Security(**login).password() == "one"
    assert Security(**login, password_file=str(tmp_path / "secret")).password() == "two "


def test_a_missing_certificate_is_named_before_connecting(tmp_path):
    security = Security(protocol="ssl", ca_file=str(tmp_path / "absent.pem"))
    with pytest.raises(ConfigError, match=r"kafka\.security\.ca_file"):
        client_for(kafka(security=security))


@pytest.mark.parametrize("library", ["kafka-python", "librdkafka"])
def test_a_failed_connection_is_named_and_leaves_no_thread_behind(library, monkeypatch):
    monkeypatch.setattr("termsieve.connectors.kafka.client.TIMEOUT", 0.2)
    threads = threading.active_count()
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))  # Bound but not listening: connections are refused.
        address = f"127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(Unavailable, match=f"{address}: check kafka.brokers"):
            client_for(kafka(brokers=(address,), client=library)).admin()
    assert threading.active_count() <= threads

"""Fixtures for the whole suite."""

import os

import pytest

from tests.support.broker import shared_broker
from tests.support.kafka_install import NoKafka, install

HOW_TO_GET_KAFKA = (
    "Put micromamba on the PATH and the tests install Apache Kafka by themselves, or set"
    " TERMSIEVE_TEST_BROKER to the host:port of a broker in which they may create topics."
)


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects by marker.
def pytest_collection_modifyitems(items):
    for item in items:
        if {"broker", "installed_kafka"} & set(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.kafka)
        if (mark := item.get_closest_marker("long_on")) and any(n in item.name for n in mark.args):
            item.add_marker(pytest.mark.long)


@pytest.fixture(scope="session")
def installed_kafka():
    """For tests that start brokers of their own."""
    try:
        install()
    except NoKafka as reason:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"No Kafka: {reason}. {HOW_TO_GET_KAFKA}")


@pytest.fixture(scope="session")
def broker(request, tmp_path_factory):
    """The address of a real broker, which all tests share: use topic names of your own."""
    if address := os.environ.get("TERMSIEVE_TEST_BROKER"):
        yield address
        return
    request.getfixturevalue("installed_kafka")
    folder = tmp_path_factory.getbasetemp()
    with shared_broker(folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) as address:
        yield address

import uuid
from contextlib import ExitStack, closing

import pytest
from msgspec.structs import replace

from termsieve.connectors.kafka.connect import client_for
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.schema import Seconds
from tests.support.kafka_gateway import Gateway
from tests.support.kafka_topics import Topics


@pytest.fixture(scope="session")
def topics(broker):
    return Topics(broker)


@pytest.fixture(params=["kafka-python", "librdkafka"])
def settings(request, broker):
    """Fresh topic names, none of which exists yet."""
    name = f"c{uuid.uuid4().hex[:10]}"
    return KafkaSettings(
        brokers=(broker,),
        input=(f"{name}.in",),
        output=f"{name}.out",
        client=request.param,
        session_timeout=Seconds(3),
        keep_models=2,
    )


@pytest.fixture
def client(settings):
    return client_for(settings)


@pytest.fixture
def closed():
    """Closes what it is given when the test ends."""
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def admin(client, closed):
    return closed(client.admin())


@pytest.fixture
def gateway(broker):
    with Gateway(broker) as gateway:
        yield gateway


@pytest.fixture
def behind(gateway, settings):
    """The client, behind the gateway."""
    return client_for(replace(settings, brokers=(gateway.address,)))

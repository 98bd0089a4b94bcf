"""Every test that asks for `client`, or for a pipeline, runs once on each Kafka client."""

import contextlib

import pytest

from tests.support.kafka_pipeline import CLIENTS, QUICK, Pipeline
from tests.support.kafka_topics import Topics


@pytest.fixture(scope="module", params=CLIENTS)
def client(request):
    return request.param


@pytest.fixture(scope="session")
def topics(broker):
    return Topics(broker)


@pytest.fixture
def new_pipeline(topics, client, tmp_path):
    """Make pipelines whose daemons end with the test, and whose logs show if it fails."""
    with contextlib.ExitStack() as cleanup:

        def make(settings=None, partitions=1):
            chosen = QUICK | {"kafka.client": client} | (settings or {})
            pipeline = cleanup.enter_context(Pipeline(topics, tmp_path, chosen, partitions))
            cleanup.callback(lambda: print(pipeline.logs()))
            return pipeline

        yield make


@pytest.fixture
def pipeline(new_pipeline):
    return new_pipeline()

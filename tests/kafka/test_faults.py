"""A short version of the fault run, on three brokers."""

import pytest

from benchmarks import faults
from tests.support.broker import Cluster

pytestmark = [pytest.mark.xdist_group("kafka-faults"), pytest.mark.timeout(600)]


@pytest.fixture(scope="module")
def cluster(installed_kafka):
    with Cluster(3) as cluster:
        yield cluster


@pytest.mark.parametrize(
    ("client", "exactly_once", "dealt"),
    [
        ("kafka-python", False, ["scale_up", "restart_broker", "scale_down", "pause"]),
        ("librdkafka", False, ["scale_up", "kill_leader", "scale_down", "pause"]),
        ("kafka-python", True, ["kill", "kill_leader", "pause_learner"]),
        ("librdkafka", True, ["kill_learner", "restart_broker", "pause"]),
    ],
)
def test_faults_lose_nothing(cluster, tmp_path, client, exactly_once, dealt):
    settings = {"kafka.client": client, "kafka.exactly_once": exactly_once}
    outcome = faults.run(cluster, tmp_path, dealt, settings)
    assert outcome.audit.sound(exactly_once), outcome
    assert outcome.audit.dead_letters > 0


def test_a_commit_before_its_acknowledgements_is_caught(cluster, tmp_path):
    assert faults.run_hasty(cluster, tmp_path, ["kill", "kill_learner"]).audit.lost

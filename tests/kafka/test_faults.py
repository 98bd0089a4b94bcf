"""A short version of the fault run, on three brokers. test_replicas has at-least-once kills."""

import pytest

from benchmarks import faults
from tests.support.broker import Cluster

pytestmark = [pytest.mark.xdist_group("kafka-faults"), pytest.mark.timeout(600)]


@pytest.fixture(scope="module")
def cluster(installed_kafka):
    with Cluster(3) as cluster:
        yield cluster


@pytest.mark.parametrize(
    ("client", "dealt"),
    [
        ("kafka-python", ["kill", "restart_broker", "pause_learner"]),
        ("librdkafka", ["scale_up", "kill_leader", "scale_down", "pause"]),
    ],
)
def test_faults_lose_and_repeat_nothing(cluster, tmp_path, client, dealt):
    settings = {"kafka.client": client, "kafka.exactly_once": True}
    outcome = faults.run(cluster, tmp_path, dealt, settings)
    assert outcome.audit.sound(exactly_once=True), outcome
    assert outcome.audit.dead_letters > 0


def test_a_commit_before_its_acknowledgements_is_caught(cluster, tmp_path):
    assert faults.run_hasty(cluster, tmp_path, ["kill_writer"] * 2).audit.lost

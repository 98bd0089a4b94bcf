import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from termsieve.daemon.config import load_config
from termsieve.daemon.http.probes import probes
from termsieve.daemon.learner.watched import WatchedLearner
from termsieve.daemon.process.health import STALL_SECONDS, Health
from termsieve.models.learner import Learner


@pytest.fixture
def health():
    return Health()


def statuses(health):
    found = [health.state]
    for path in ("/healthz", "/readyz"):
        request = {"REQUEST_METHOD": "GET", "PATH_INFO": path}
        probes(health)(request, lambda status, _: found.append(int(status[:3])))
    return found


def test_only_a_loop_that_has_stopped_turning_is_dead(health):
    assert statuses(health) == ["starting", 200, 503]
    health.ready = True
    assert statuses(health) == ["ready", 200, 200]
    health.last_beat = time.monotonic() - STALL_SECONDS - 1
    assert statuses(health) == ["stalled", 503, 503]
    health.beat()
    health.ready = False
    assert statuses(health) == ["disconnected", 200, 503]
    health.stopping.set()
    assert statuses(health) == ["stopping", 200, 503]


def test_a_long_refresh_excuses_the_main_loop_only_if_it_runs_there(health, monkeypatch):
    alive = []

    def long_refresh(learner, retrain):
        health.last_beat = time.monotonic() - STALL_SECONDS - 1
        alive.append(health.alive)

    monkeypatch.setattr(Learner, "refresh", long_refresh)
    learner = WatchedLearner(load_config, health)
    learner.refresh()
    assert health.alive
    with ThreadPoolExecutor() as beside:
        beside.submit(learner.refresh).result()
    assert alive == [True, False]

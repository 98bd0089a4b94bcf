import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from termsieve.daemon.config import load_config
from termsieve.daemon.http import probes
from termsieve.daemon.http.listener import Request
from termsieve.daemon.learner.watched import WatchedLearner
from termsieve.daemon.process.runtime import STALL_SECONDS, Runtime
from termsieve.models.learner import Learner


@pytest.fixture
def runtime():
    return Runtime(load_config)


def statuses(runtime):
    requests = (Request("GET", path, None, b"") for path in ("/healthz", "/readyz"))
    return [runtime.state, *(probes.answer(runtime, request).status for request in requests)]


def test_only_a_loop_that_has_stopped_turning_is_dead(runtime):
    assert statuses(runtime) == ["starting", 200, 503]
    runtime.ready = True
    assert statuses(runtime) == ["ready", 200, 200]
    runtime.last_beat = time.monotonic() - STALL_SECONDS - 1
    assert statuses(runtime) == ["stalled", 503, 503]
    runtime.beat()
    runtime.ready = False
    assert statuses(runtime) == ["disconnected", 200, 503]
    runtime.stopping.set()
    assert statuses(runtime) == ["stopping", 200, 503]


def test_a_long_refresh_excuses_the_main_loop_only_if_it_runs_there(runtime, monkeypatch):
    alive = []

    def long_refresh(learner, retrain):
        runtime.last_beat = time.monotonic() - STALL_SECONDS - 1
        alive.append(runtime.alive)

    monkeypatch.setattr(Learner, "refresh", long_refresh)
    learner = WatchedLearner(runtime)
    learner.refresh()
    assert runtime.alive
    with ThreadPoolExecutor() as beside:
        beside.submit(learner.refresh).result()
    assert alive == [True, False]

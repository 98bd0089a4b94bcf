"""`termsieve.follow`, beside a real daemon, and the example that serves it."""

import json
import logging
import os
import signal
import subprocess
import sys
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest
from prometheus_client import REGISTRY
from river import naive_bayes

import termsieve
from tests.support.broker import Cluster, free_port
from tests.support.ecosystem import ROOT
from tests.support.kafka_pipeline import CLIENTS, QUICK, Pipeline
from tests.support.kafka_records import reviews
from tests.support.kafka_topics import Topics
from tests.support.waiting import wait_until

TEXT = "The <b>worst</b> waste, and a zebra"


def config_of(pipeline):
    return pipeline.command("run")[-1]


def process_state():
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    return handlers, [*logging.root.handlers], logging.root.level, [*REGISTRY._names_to_collectors]


def test_it_gives_the_streams_features_through_an_outage(installed_kafka, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "glove").write_text("worst 1 0\nthe 0 1\n")
    (tmp_path / "other").write_text("worst 1 0\nthe 0 2\n")
    settings = {"stoplist.always_keep": ["the"], "stoplist.always_stop": ["waste"]}
    settings |= {"tokenizer.html": True, "emit": "vector", "vectors.file": str(tmp_path / "glove")}
    with ExitStack() as stack:
        cluster = stack.enter_context(Cluster())
        pipeline = stack.enter_context(
            Pipeline(Topics(cluster.address), tmp_path, QUICK | settings)
        )
        config, before = config_of(pipeline), process_state()
        with pytest.raises(termsieve.TermsieveError, match=pipeline.models):
            termsieve.follow(config)
        pipeline.start()
        cold = pipeline.ask(TEXT)

        def follow(override):
            return stack.enter_context(termsieve.follow(config, [override]))

        def alike(sieve, output):
            expected = output["features"], output["vector"], output["termsieve_model"]
            return sieve.apply({"text": TEXT}) == expected

        def agreed(wanted):
            return pipeline.ask_until(
                TEXT, lambda out: wanted(out) and all(alike(s, out) for s in sieves), "one model"
            )

        sieves = [follow(f"kafka.client={client}") for client in CLIENTS]
        assert all(alike(sieve, cold) for sieve in sieves)
        pipeline.send(reviews(600))
        warm = agreed(lambda output: "and" not in output["features"])
        assert {"the", "worst"} <= warm["features"].keys() <= {"the", "worst", "a", "zebra"}
        assert follow(f"vectors.file={tmp_path / 'other'}").version == "warming"
        assert process_state() == before

        cluster.stop(0)
        with pytest.raises(termsieve.TermsieveError, match="cannot reach Kafka"):
            termsieve.follow(config)
        with ThreadPoolExecutor(4) as threads:
            assert len({str(each) for each in threads.map(sieves[0].apply, [TEXT] * 200)}) == 1
        assert all(sieve.transform_one(TEXT).keys() == warm["features"].keys() for sieve in sieves)

        cluster.start(0)
        pipeline.send(reviews(600, ("neg", "pos", "odd"), seed=1))
        agreed(lambda _: "odd" in sieves[0].snapshot.origin.classes)
    assert "termsieve" not in [thread.name for thread in threading.enumerate()]
    assert "worst" in sieves[0].transform_one(TEXT)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_example_classifies_over_http_and_a_fork_is_refused(broker, tmp_path):
    def classify(text):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError), direct.open(f"http://127.0.0.1:{port}", text, 30) as response:
            return json.load(response)

    with Pipeline(Topics(broker), tmp_path, QUICK) as pipeline:
        pipeline.start()
        pipeline.warm()
    config, port = config_of(pipeline), free_port()
    with (
        subprocess.Popen([sys.executable, ROOT / "examples/serve.py", config, str(port)]) as server,
        termsieve.follow(config) as sieve,
    ):
        try:
            wanted = [
                {"label": label, "termsieve_model": sieve.version} for label in ("neg", "pos")
            ]
            texts = b"A waste, the worst", b"Superb \xff"
            wait_until(lambda: list(map(classify, texts)) == wanted, "the example's answers")
        finally:
            server.kill()

        model = sieve | naive_bayes.MultinomialNB()
        model.learn_one("the worst", "neg")
        model.learn_one("the gem", "pos")
        assert model.predict_one("a gem") == "pos" and broker not in repr(model)

        if not (child := os.fork()):
            try:
                sieve.apply(TEXT)
            finally:
                os._exit("in each process" in str(sys.exception()))
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1


def test_there_is_nothing_to_follow_on_files():
    with pytest.raises(termsieve.TermsieveError, match="without a kafka section"):
        termsieve.follow(None)

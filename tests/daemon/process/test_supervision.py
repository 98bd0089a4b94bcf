"""A running daemon's listeners, metrics and reloads, seen from outside."""

import json
import signal
import socket
import subprocess

import psutil
import pytest
from prometheus_client import REGISTRY

from termsieve.daemon.config import load_config
from termsieve.daemon.filter.filter import Filter
from termsieve.models.learner import Learner
from tests.support.command import corpus, termsieve
from tests.support.kafka_pipeline import TERMSIEVE
from tests.support.piped import Piped, fetch
from tests.support.reviews import documents


def test_a_run_on_files_is_silent_and_opens_no_port():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([TERMSIEVE, "run"], **pipes) as process:
        process.stdin.write(corpus(100))
        process.stdin.flush()
        assert process.stdout.readline()
        assert psutil.Process(process.pid).net_connections("inet") == []
        assert process.communicate()[1] == b""
    assert process.returncode == 0


def test_probes_and_metrics_tell_what_happened(tmp_path):
    settings = "--set=window.documents=400", "--set=log.level=debug"
    with Piped(tmp_path, *settings, "--dead-letters", tmp_path / "dead") as daemon:
        assert fetch(daemon.http, "/healthz") == (200, "ok\n")
        assert [fetch(daemon.http, path)[0] for path in ("/", "/model", "/metrics/x")] == [404] * 3

        daemon.send(documents(60, labels=["neg"]))
        assert daemon.metric("refresh_blocked", reason="one_class") == 1
        assert daemon.metric("refresh_failures_total", reason="one_class") >= 1
        assert daemon.metric("records_warming_total") == 60

        last = daemon.send([*documents(600), {"words": "confidential"}, {"text": "the worst"}])
        assert daemon.metric("refresh_blocked") == 0
        assert daemon.metric("records_out_total") == 661
        assert daemon.metric("records_rejected_total", reason="missing_text") == 1
        assert daemon.metric("model_info", version=last["termsieve_model"]) == 1
        assert len(daemon.samples("model_info")) == 1
        assert 0 < daemon.metric("model_age_seconds") < 100
        assert daemon.metric("window_fill_ratio") == 1
        assert daemon.metric("class_documents", **{"class": "pos"}) == 200
        assert daemon.metric("terms_in_total") == 660 * 19 + 2
        assert daemon.metric("terms_removed_total") > 5 * 400
        assert daemon.metric("stoplist_changes_total", change="stopped") > 0

        accuracy = {tuple(s.labels.values()): s.value for s in daemon.samples("accuracy_ratio")}
        classifiers = "naive-bayes", "softmax", "logistic", "passive-aggressive"
        assert accuracy.keys() == {(c, f) for c in classifiers for f in ("emitted", "baseline")}
        assert all(0.5 < share <= 1 for share in accuracy.values())

        told = daemon.log + fetch(daemon.http, "/metrics")[1]
        assert "confidential" not in told and "worst" not in told
        assert "new model" in [json.loads(line)["message"] for line in daemon.log.splitlines()]


def test_a_reload_takes_what_it_can_and_a_bad_one_takes_nothing(tmp_path):
    config = tmp_path / "termsieve.yaml"
    config.write_text("stoplist: {always_stop: [gem]}")
    with Piped(tmp_path, "--config", config) as daemon:

        def reload(text, answer):
            config.write_text(text)
            daemon.process.send_signal(signal.SIGHUP)
            daemon.wait(lambda: answer in daemon.log, answer)
            return set(daemon.send([{"text": "the worst gem"}])["features"])

        first = daemon.send([*documents(400), {"text": "the worst gem"}])
        assert set(first["features"]) == {"worst"}
        # The learner had written `gem` into its model as stopped, so this needs both to follow.
        lists = "stoplist: {always_stop: [worst], always_keep: [the]}\nemit: tokens"
        assert reload(lists, "a restart is needed for emit") == {"the", "gem"}
        assert "stoplist.always_stop, stoplist.always_keep changed" in daemon.log
        assert daemon.metric("config_restart_needed") == 1

        version = daemon.send([{"text": "gem"}])["termsieve_model"]
        assert daemon.metric("model_info", version=version) == 1

        assert reload("stoplist: {methd: chi2}", "stoplist.methd") == {"the", "gem"}
        assert daemon.metric("config_reload_successful") == 0

        assert reload("log: {format: text}", "log.format changed") == {"worst", "gem"}
        assert daemon.metric("config_reload_successful") == 1
        assert daemon.metric("config_restart_needed") == 0


@pytest.mark.parametrize("key", ["http.listen", "status.listen"])
def test_a_chosen_port_that_is_taken_is_an_error(key):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        done = termsieve("run", f"--set={key}={address}")
    assert done.returncode == 1
    assert done.stderr.decode().startswith(f"termsieve: {key}: cannot listen on {address}")


def test_the_version_in_the_metrics_follows_a_reload_of_the_lists():
    learner = Learner(config := load_config())
    records = documents(200)
    snapshot = learner.fit([r["text"] for r in records], [r["label"] for r in records])
    pinned = Filter(config, snapshot)
    made = REGISTRY.get_sample_value("termsieve_model_timestamp_seconds")
    pinned.configure(load_config(None, ["stoplist.always_stop=worst"]))
    version = json.loads(pinned.process([b'{"text": "worst"}'])[0])["termsieve_model"]
    assert version != snapshot.version
    assert REGISTRY.get_sample_value("termsieve_model_info", {"version": version}) == 1
    assert REGISTRY.get_sample_value("termsieve_model_timestamp_seconds") == made

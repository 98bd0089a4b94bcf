"""The alerts and the dashboard, against a real Prometheus that scrapes a daemon on Kafka."""

import json
import re
from functools import partial
from urllib.parse import urlencode

import yaml

from tests.support.broker import free_port
from tests.support.kafka_pipeline import QUICK, Pipeline
from tests.support.kafka_records import reviews
from tests.support.kafka_topics import Topics
from tests.support.piped import fetch
from tests.support.tools import DEPLOY, TOP, call, server, tool

FOLDER = DEPLOY / "prometheus"
RULES = yaml.safe_load((FOLDER / "alerts.yaml").read_text())["groups"][0]["rules"]
PANELS = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
VARIABLES = {"$job": "termsieve", "$namespace": ".*", "$__rate_interval": "1m"}


def test_the_rules_pass_their_unit_tests():
    call("promtool", "check", "config", FOLDER / "prometheus.yml")
    call("promtool", "test", "rules", FOLDER / "alerts.test.yaml")


def test_each_alert_has_a_unit_test_and_a_runbook_entry():
    tested = re.findall(r'alertname="(\w+)"', (FOLDER / "alerts.test.yaml").read_text())
    explained = re.findall(r"^### (\w+)$", (TOP / "docs/runbook.md").read_text(), re.M)
    assert {rule["alert"] for rule in RULES} == set(tested) == set(explained)
    for rule in RULES:
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{rule['alert'].lower()}"


def panel_queries():
    for panel in PANELS:
        for target in panel.get("targets", ()):
            yield re.sub(r"\$\w+", lambda name: VARIABLES[name[0]], target["expr"])


def test_every_expression_evaluates_on_a_real_scrape(broker, tmp_path):
    tool("prometheus")
    port = free_port()

    def api(path, **query):
        status, text = fetch(port, f"/api/v1/{path}?{urlencode(query)}")
        assert status == 200, (query, text)
        return json.loads(text)["data"]

    def result(expression):
        return api("query", query=expression)["result"]

    def health():
        (group,) = api("rules")["groups"]
        return [rule["health"] for rule in group["rules"]]

    with Pipeline(Topics(broker), tmp_path, QUICK | {"status.listen": "off"}) as pipeline:
        replica = pipeline.start()
        config = yaml.safe_load((FOLDER / "prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
        config["rule_files"] = [str(FOLDER / name) for name in config["rule_files"]]
        config["scrape_configs"][0]["static_configs"] = [{"targets": [f"127.0.0.1:{replica.port}"]}]
        (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
        options = "--config.file=prometheus.yml", "--storage.tsdb.path=data"
        with server("prometheus", tmp_path, *options, f"--web.listen-address=127.0.0.1:{port}"):
            pipeline.warm()
            pipeline.wait(lambda: fetch(port, "/-/ready")[0] == 200, "Prometheus")
            pipeline.wait(lambda: result("termsieve_model_info"), "a scrape")
            pipeline.send(reviews(400, seed=1))
            pipeline.wait(lambda: result("rate(termsieve_records_out_total[1m]) > 0"), "a rate")
            pipeline.wait(lambda: result("termsieve_accuracy_ratio"), "an accuracy", 60)

            assert call("promtool", "check", "metrics", input=replica.get("/metrics")) == ""
            scraped = set(api("label/__name__/values"))
            documented = re.findall(r"\| `(.*\[5m\].*)`", (TOP / "docs/metrics.md").read_text())
            for expression in [*(rule["expr"] for rule in RULES), *panel_queries(), *documented]:
                names = re.findall(r"\b(?:(?:termsieve|process)_\w+|up)\b", expression)
                assert names and set(names) <= scraped, expression
                result(expression)
            # One slow scrape leaves every series stale for a moment.
            for query in panel_queries():
                pipeline.wait(partial(result, query), query, 30)
            pipeline.wait(lambda: health() == ["ok"] * len(RULES), "every rule to evaluate", 30)
            assert result('ALERTS{alertstate="firing"}') == []

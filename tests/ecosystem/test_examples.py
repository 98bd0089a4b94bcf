import re
import subprocess
import sys

import pandas as pd
import pytest

import termsieve
from tests.support.ecosystem import ROOT, WITH_COMMAND, corpus
from tests.support.kafka_pipeline import QUICK, Pipeline
from tests.support.kafka_records import record, reviews
from tests.support.kafka_topics import Record, Topics

FROM_CSV = [sys.executable, str(ROOT / "examples/from_csv.py"), "reviews.csv"]


class ExamplePipeline(Pipeline):
    def command(self, *arguments, **options):
        _program, _verb, *rest = super().command(*arguments, **options)
        return FROM_CSV + rest


@pytest.fixture
def in_folder_with_csv(tmp_path, monkeypatch):
    texts, labels = corpus(400)
    table = pd.DataFrame({"text": [*texts, "", "NA"], "label": [*labels, "pos", ""]})
    table.to_csv(tmp_path / "reviews.csv", index=False)
    monkeypatch.chdir(tmp_path)


def test_from_csv_to_a_daemon_on_a_pipe(in_folder_with_csv):
    output = subprocess.check_output(FROM_CSV, env=WITH_COMMAND, text=True)
    assert float(re.search(r"termsieve accuracy: (.*)", output)[1]) > 0.95
    assert f'"termsieve_model":"{termsieve.load("model.sieve").version}"' in output


def test_from_csv_to_a_daemon_on_kafka(broker, tmp_path, in_folder_with_csv):
    with ExamplePipeline(Topics(broker), tmp_path, QUICK) as pipeline:
        daemon = pipeline.start(env=WITH_COMMAND)
        output = pipeline.ask("The worst")
        model = termsieve.load("model.sieve")
        assert output["termsieve_model"] == model.version
        assert output["features"] == termsieve.Sieve(model=model).transform_one("The worst")
        assert daemon.stop() == 0


def test_the_consumer_learns_from_the_examples_topic(broker, tmp_path):
    with Pipeline(Topics(broker), tmp_path, QUICK) as pipeline:
        examples = f"{pipeline.name}.examples"
        awkward = [record("", "pos"), record("no label"), Record(None, b"deleted")]
        pipeline.send([*awkward, *reviews(499), record("worst gem", ["neg", "pos"])])
        replica = pipeline.start(settings={"kafka.examples": examples})
        pipeline.wait(lambda: replica.metric("examples_written_total") == 501, "the examples")
    command = [sys.executable, ROOT / "examples/consumer.py", broker, examples]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as consumer:
        try:
            line = consumer.stdout.readline()
        finally:
            consumer.kill()
    assert line.startswith("500 documents, accuracy ")
    assert float(line.split()[-1]) > 0.95

"""Labels that come later, by id, on files; and what a run says when they are of no use."""

import json
import logging
import random
import re
import time
import uuid

import pytest
from prometheus_client import REGISTRY
from pyarrow import parquet
from river.naive_bayes import MultinomialNB

from termsieve.connectors.formats.records import Decoder
from termsieve.daemon.config import load_config
from termsieve.daemon.filter import survey
from termsieve.daemon.filter.file_loop import FileLoop, Paths
from termsieve.daemon.filter.filter import Filter
from termsieve.daemon.process.health import Health
from tests.support.command import records, termsieve
from tests.support.kafka_pipeline import QUICK, Pipeline
from tests.support.kafka_records import record
from tests.support.kafka_topics import Record, Topics
from tests.support.topical import saved

DELAY = 300


def reviews(count):
    """A few telling words among bursts of words that tell nothing, as in real reviews."""
    dice = random.Random(0)
    for number in range(count):
        label = dice.choice(["neg", "pos"])
        words = [f"plot{dice.randrange(300)} " * dice.randint(1, 6) for _ in range(25)]
        for _ in range(5):
            side = label if dice.random() < 0.85 else dice.choice(["neg", "pos"])
            words.append(f"{side}{dice.randrange(25)}")
        yield {"id": number, "text": " ".join(words), "label": label}


def late(documents, delay=DELAY):
    texts = [{"id": each["id"], "text": each["text"]} for each in documents]
    labels = [{"id": each["id"], "label": each["label"]} for each in documents]
    mixed = [record for pair in zip(texts[delay:], labels, strict=False) for record in pair]
    return texts[:delay] + mixed + labels[-delay:]


def run(folder, stream, *settings):
    """The output, the examples and the filter of a run in this process."""
    config = load_config(None, settings)
    paths = Paths(
        saved(folder / "in", stream), folder / "out", folder / "dead", folder / "ex", None
    )
    FileLoop(lambda: config, Health(), filter := Filter(config), paths).run()
    return records(paths.output.read_bytes()), records(paths.examples.read_bytes()), filter


def accuracy(examples):
    classifier, hits = MultinomialNB(), 0
    for example in examples:
        hits += classifier.predict_one(example["features"]) == example["label"]
        classifier.learn_one(example["features"], example["label"])
    return hits / len(examples)


def test_each_review_gives_one_example_and_they_beat_counts(tmp_path):
    documents = list(reviews(2000))
    source, path = saved(tmp_path / "late", late(documents)), tmp_path / "examples"
    done = termsieve("run", "--input", source, "--examples", path, "--set=fields.id=id")
    assert (done.returncode, done.stderr) == (0, b"")
    assert [each["id"] for each in records(done.stdout)] == list(range(2000))
    examples = records(path.read_bytes())
    assert [(e["id"], e["label"]) for e in examples] == [(d["id"], d["label"]) for d in documents]
    assert examples[-1].keys() == {"id", "label", "features", "termsieve_model"}

    plain = "stoplist.method=none", "weights.method=counts", "fields.id=id"
    _, counts, _ = run(tmp_path, late(documents), *plain)
    assert accuracy(examples) >= accuracy(counts) + 0.02


@pytest.mark.parametrize("delay", [1, DELAY])
def test_a_label_never_changes_its_own_example(tmp_path, delay):
    documents = list(reviews(900))
    outputs, examples, _ = run(tmp_path, late(documents, delay), "fields.id=id")
    for number in (40, 333, 590):
        other = {"neg": "pos", "pos": "neg"}[documents[number]["label"]]
        changed = [each | {"label": other} if each["id"] == number else each for each in documents]
        new_outputs, new, _ = run(tmp_path, late(changed, delay), "fields.id=id")
        assert new[number] == examples[number] | {"label": other}
        assert new_outputs[number] == outputs[number]
        assert new[-1]["features"] != examples[-1]["features"]


def test_the_matched_the_expired_and_the_unmatched_are_counted(tmp_path, caplog):
    def counts():
        name, outcomes = "termsieve_label_joins_total", ("matched", "expired", "unmatched")
        return [REGISTRY.get_sample_value(name, {"outcome": each}) or 0 for each in outcomes]

    documents, before = list(reviews(400)), counts()
    early = [{"id": f"lost{n}", "text": "never labelled"} for n in range(7)]
    early += [{"id": f"stray{n}", "label": "neg"} for n in range(3)]
    stream = [each | {"at": "2024-01-01"} for each in early]
    stream += [each | {"at": "2024-02-01"} for each in late(documents, 5)]
    run(tmp_path, stream, "fields.id=id", "fields.time=at", "labels.wait=1h")
    assert [now - was for was, now in zip(before, counts(), strict=True)] == [400, 7, 3]
    assert "3 labels found no document" in caplog.text


def text(n):
    return {"id": n, "text": f"some words {n}"}


FAULTS = {
    "no record has a label in `label`; check fields.label": lambda n: [text(n) | {"tag": n % 2}],
    "`label` is always empty": lambda n: [text(n) | {"label": ["", None, [], "NULL"][n % 4]}],
    "or an object; check fields.label": lambda n: [text(n) | {"label": {"name": "a"}}],
    "or set fields.id": lambda n: [text(n), {"id": n, "label": n % 2}],
    "no two have the same label": lambda n: [text(n) | {"label": n}],
}
FAULTS_WITH_IDS = {
    "no label has the id of any": lambda n: [text(n), {"id": f"#{n}", "label": n % 2}],
    "the documents have no id": lambda n: [{"text": "a b"}, {"id": n, "label": n % 2}],
}


@pytest.mark.parametrize("cause", [*FAULTS, *FAULTS_WITH_IDS])
def test_useless_labels_are_explained_within_a_hundred_records(
    tmp_path, monkeypatch, caplog, cause
):
    report = survey.Survey.report
    monkeypatch.setattr(survey.Survey, "report", lambda self, ended=False: report(self))
    stream = [record for n in range(100) for record in (FAULTS | FAULTS_WITH_IDS)[cause](n)][:100]
    run(tmp_path, stream, *["fields.id=id"] * (cause in FAULTS_WITH_IDS))
    (line,) = (line for line in caplog.messages if line.startswith("no usable labels"))
    assert cause in line


def test_labels_that_may_yet_come_get_half_a_minute(tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "termsieve")
    report = survey.Survey.report
    monkeypatch.setattr(survey.Survey, "report", lambda self, ended=False: report(self))
    *_, filter = run(tmp_path, [text(n) for n in range(150)], "fields.id=id")
    assert not filter.survey.no_labels
    later = time.monotonic() + survey.PATIENCE_SECONDS + 1
    monkeypatch.setattr(time, "monotonic", lambda: later)
    filter.survey.report()
    filter.survey.report()
    assert caplog.text.count("no usable labels: no record has a label") == 1


def test_a_field_that_no_record_has_is_named_once(tmp_path, caplog):
    run(tmp_path, list(reviews(150)), "fields.text=titel,text")
    assert caplog.messages == ["no record has `titel`; check fields.text"]


def test_a_misspelt_text_field_does_not_turn_documents_into_labels():
    stdin = "\n".join(map(json.dumps, reviews(20))).encode()
    done = termsieve("run", "--set=fields.id=id", "--set=fields.text=body", stdin=stdin)
    assert done.returncode and b"no document; check fields.text" in done.stderr


def test_output_and_examples_may_be_parquet(tmp_path):
    config, stream = load_config(None, ["fields.id=id"]), late(list(reviews(400)), 50)
    expected = run(tmp_path, stream, "fields.id=id")[:2]
    paths = Paths(tmp_path / "in", tmp_path / "out.parquet", None, tmp_path / "ex.parquet", None)
    FileLoop(lambda: config, Health(), Filter(config), paths).run()
    for path, lines in zip((paths.output, paths.examples), expected, strict=True):
        assert parquet.read_table(path).to_pylist(maps_as_pydicts="strict") == lines


def test_on_kafka_labels_without_an_id_setting_are_explained(broker, tmp_path):
    topics, verdicts = Topics(broker), f"verdicts-{uuid.uuid4().hex}"
    topics.create(verdicts, 1)
    with Pipeline(topics, tmp_path, QUICK | {"kafka.learn_only": verdicts}) as pipeline:
        pipeline.send([record(f"some words {n}", id=n) for n in range(50)])
        topics.send(verdicts, [Record(b'{"id": %d, "label": "a"}' % n) for n in range(50)])
        replica = pipeline.start()
        pipeline.wait(lambda: "no usable labels" in replica.log, "the warning", 60)
        assert re.search("no usable labels: .* set fields.id", replica.log)


def test_an_opening_of_one_class_gets_the_learners_small_values(tmp_path):
    stream = [each | {"label": "neg"} for each in reviews(200)]
    outputs, examples, _ = run(tmp_path, stream)
    assert outputs[-1]["termsieve_model"] == "warming"
    assert set(outputs[-1]["features"]) == set(stream[-1]["text"].split())
    assert min(outputs[0]["features"].values()) >= 1 > min(outputs[-1]["features"].values())
    assert examples[-1]["features"] == outputs[-1]["features"]


def test_labels_that_the_learner_has_not_reached_are_no_fault():
    config = load_config(None, ["fields.id=id"])
    batch = Decoder(config.fields, label_only=True).decode(late(list(reviews(100)), 5))
    read = survey.Survey(config)
    read.add(batch, (), tuple)
    read.joins = survey.Joins(matched=0, documents=5, labels=0)
    assert read.label_fault() is None

"""`check` and `inspect` on files."""

import os
import re

import pytest
from click.testing import CliRunner

from termsieve import storage
from termsieve.daemon.cli import app
from termsieve.daemon.commands import explain
from termsieve.daemon.process import logs
from termsieve.errors import ConfigError, SnapshotError
from termsieve.models.settings import StoplistSettings
from termsieve.models.snapshot import kernel
from tests.support.command import termsieve
from tests.support.reviews import documents, learnt
from tests.support.topical import saved


@pytest.fixture(autouse=True)
def logging_left_alone(monkeypatch):
    monkeypatch.setattr(logs, "configure", lambda _: None)


def said(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def row(text, first):
    return next(line for line in text.splitlines() if line.startswith(f"{first} "))


@pytest.fixture
def model(tmp_path):
    storage.save(learnt(documents(400)), path := tmp_path / "model")
    return path


def test_a_summary_names_the_classes_and_their_terms(model):
    summary = said("inspect", model)
    assert storage.load(model).version in row(summary, "version")
    assert re.match(r"neg +200 +((worst|waste|dull|awful),? ?){4}", row(summary, "neg"))
    assert "the" in row(summary, "stopped").replace(",", "").split()
    tuning = storage.load(model).origin.tuning
    assert f"sharpness {tuning.recipe.sharpness:.3g}" in row(summary, "recipe")
    assert tuning.reason in row(summary, "why")
    assert row(summary, "softmax").split()[1:3] == [f"{x:.1%}" for x in tuning.accuracy["softmax"]]
    assert summary == said("inspect", "--model", model)


def test_each_kind_of_verdict_gives_its_reason(model):
    lists = "--set=stoplist.always_keep=And", "--set=stoplist.always_stop=gem"
    answer = said("inspect", model, "--explain", "The worst gem and zebra", *lists)
    assert re.search(r"stopped +400 +in 100% of .* and 100% of all", row(answer, "the"))
    assert re.search(r"kept .* of “neg” documents and \d\d% of all", row(answer, "worst"))
    assert re.search("stopped .* stoplist.always_stop", row(answer, "gem"))
    assert re.search("kept .* stoplist.always_keep", row(answer, "and"))
    assert "absent from the window" in row(answer, "zebra")


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"tokenizer.phrases": True},
        {"stoplist.method": "chi2", "weights.method": "surface"},
        {"stoplist.method": "none", "weights.method": "tfidf"},
    ],
)
def test_an_explanation_agrees_with_the_filter(settings):
    snapshot = learnt(documents(300), settings)
    for document in documents(20, labels=("neg", "odd"), seed=1):
        verdicts = explain.explain(snapshot, StoplistSettings(), document["text"])
        (features,) = kernel.features(snapshot.table, [document["text"]])
        assert {each.term: each.value for each in verdicts if each.kept} == features
        trimmed = [each.term for each in verdicts if each.weight and not each.kept]
        assert [each.term for each in verdicts if "too weak beside" in each.why] == trimmed


def test_a_diff_finds_what_changed(model, tmp_path):
    later = documents(300, labels=("neg", "odd"))
    for document in later:
        document["text"] += " worst"
        if document["label"] == "odd":
            document["text"] = document["text"].replace("the", "")
    storage.save(learnt(later), tmp_path / "later")
    answer = said("inspect", tmp_path / "later", "--diff", model)
    assert row(answer, "stopped").split()[2].strip(",") == "worst"
    assert row(answer, "restored").split()[2].strip(",") == "the"
    assert "zebra" in row(answer, "new terms") and "superb" in row(answer, "gone terms")
    assert row(answer, "new classes").endswith("odd") and row(answer, "gone classes")[-3:] == "pos"


def test_a_label_cannot_drive_the_terminal(tmp_path):
    records = [each | {"label": f"\x1b[2J{each['label']}"} for each in documents(100)]
    storage.save(learnt(records), tmp_path / "model")
    for arguments in ((), ("--explain", "worst")):
        answer = said("inspect", tmp_path / "model", *arguments)
        assert "\x1b" not in answer and "\\x1b[2jneg" in answer


def test_inspect_refuses_clearly(model, tmp_path):
    with pytest.raises(ConfigError, match="name a saved model"):
        said("inspect")
    with pytest.raises(SnapshotError, match="cannot read"):
        said("inspect", tmp_path / "none")
    (config := tmp_path / "termsieve.yaml").write_text("emit: text")
    with pytest.raises(ConfigError):
        said("inspect", model, "--config", config, "--save", config)
    assert config.read_text() == "emit: text"


def test_check_tries_the_fields_on_a_file(tmp_path):
    source = saved(tmp_path / "in.jsonl", [{"body": "stray"}, *documents(500)])
    answer = said("check", "--input", source)
    assert "first 200 records: 199 usable, 199 labelled, 2 classes" in answer
    assert "warning: 1 would be rejected" in answer
    for label, warning in (
        ("kind", "no record has a label in `kind`"),
        ("id", "no two have the same label"),
    ):
        assert warning in said("check", "--input", source, f"--set=fields.label={label}")
    assert "no record has `titel`" in said(
        "check", "--input", source, "--set=fields.text=titel,text"
    )
    assert "hint" not in answer
    mail = [{"text": "<p>Caf&eacute;<br>Write to ann@example.org</p>", "label": "a"}] * 50
    hints = said("check", "--input", saved(tmp_path / "mail.jsonl", mail))
    assert "tokenizer.html" in hints and "tokenizer.redact" in hints and "ann@" not in hints
    with pytest.raises(ConfigError, match=r"check fields\.text"):
        said("check", "--input", source, "--set=fields.text=words")


def test_terms_are_printed_in_any_locale(model):
    done = termsieve(
        "inspect", model, "--explain", "café", env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert done.returncode == 0 and b"caf\\xe9" in done.stdout

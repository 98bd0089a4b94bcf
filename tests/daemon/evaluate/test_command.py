import json
import random
import subprocess
import sys
from pathlib import Path
from string import ascii_lowercase

import pytest

from termsieve.daemon.config import load_config
from termsieve.daemon.evaluate import stream
from termsieve.errors import TermsieveError
from tests.support.evaluation import evaluate
from tests.support.topical import saved, topical


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(stream, "TIMED_WORK", 1000)

    def run(records, **options):
        evaluate(saved(tmp_path / "c.jsonl", records), json=Path("-"), **options)
        captured = capsys.readouterr()
        return json.loads(captured.out), captured.err

    return run


def test_the_installed_command_ends_with_settings_that_load(tmp_path):
    rows = "".join(f"{row['label']},{row['text']}\n" for row in topical(300))
    (tmp_path / "c.csv").write_text(f"topic,text\n{rows}")
    command = [Path(sys.executable).with_name("termsieve"), "evaluate", "c.csv"]
    command += ["--set", "fields.label=topic", "--save-config", "best.yaml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    assert "300 documents in 3 classes" in done.stdout and "English stop list" in done.stdout
    assert done.stdout.endswith((tmp_path / "best.yaml").read_text())
    assert load_config(tmp_path / "best.yaml").fields.label == "topic"


def test_the_command_imports_nothing_heavy_until_it_runs():
    code = "import sys, termsieve.daemon.evaluate.command; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_tags_late_labels_and_untidy_text(run):
    records = topical(400, signal=0.25, length=12)
    for record in records:
        record |= {
            "text": f"<b>{record['text']}</b> ann@example.org",
            "label": [record["label"], "xy"[len(record["text"]) % 2]],
        }
    prompt, late = (run(records, delay=delay) for delay in (0, 200))
    assert sum(prompt[0]["classes"].values()) == 2 * prompt[0]["labelled"] == 800
    assert "tokenizer.html" in prompt[1] and "email to tokenizer.redact" in prompt[1]
    assert "400 labels come late, typically by 200" in late[1]
    for results, blind in (prompt[0], 0), (late[0], 8):
        curve = results["stream"]["variants"][0]["classifiers"]["naive-bayes"]["accuracy_over_time"]
        assert curve.count(0) == blind and curve[-1] > 0.8


def test_stems_and_phrases_are_recommended_together_where_each_pays(run):
    chance, records = random.Random(0), []
    for n in range(900):
        label = chance.randrange(2)
        ending, pair = "".join(chance.choices(ascii_lowercase, k=6)), ("dog bites", "bites dog")
        text = pair[label] if n % 2 else ("happi", "misfo")[label] + ending
        records.append({"text": text, "label": label})
    results, shown = run(records, overrides=["tuning.classifier=softmax"])
    assert results["verdict"]["recommended"] == "with phrases and stems"
    assert "phrases: true\n  stems: true" in shown


def test_labels_that_mean_nothing_get_no_recommendation_to_filter(run):
    results, shown = run(topical(400, signal=0))
    assert results["verdict"]["outcome"] == "no_signal"
    assert "does not help" in shown and shown.endswith("weights:\n  method: counts\n")


def test_a_sorted_corpus_is_shuffled_unless_that_is_refused(run):
    records = sorted(topical(200, ("a", "b"), signal=0), key=lambda record: record["label"])
    for shuffle, note, flattered in (None, "shuffled", False), (False, "mislead", True):
        results, shown = run(records, shuffle=shuffle)
        assert "sorted by label" in shown and note in shown
        softmax = results["stream"]["variants"][0]["classifiers"]["softmax"]
        assert (softmax["accuracy"] > 0.8) is flattered


def test_river_itself_gives_the_same_figures(run):
    records = topical(120, length=10) + [{"text": "no label"}] * 30
    compiled, real = (run(records, river=river)[0]["stream"] for river in (False, True))
    assert (compiled["engine"], real["engine"]) == ("compiled", "river")
    for ours, theirs in zip(compiled["variants"], real["variants"], strict=True):
        for name, score in ours["classifiers"].items():
            # Among the first few documents, rounding decides exact ties.
            expected = theirs["classifiers"][name]["accuracy"]
            assert score["accuracy"] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"report": Path("c.jsonl")}, "same file"),
        ({"report": Path("r"), "json": Path("r")}, "same file"),
        ({"report": Path("missing/r.html")}, "missing is missing"),
        ({"report": Path()}, "is a folder"),
        ({"report": Path("-"), "json": Path("-")}, "only one of"),
        ({"stopped": "0.9"}, "--stopped"),
        ({"stopped": "100"}, "--stopped"),
        ({"classifiers": "nb,knn"}, "--classifiers"),
        ({"group": "who"}, "--group is for"),
        ({"study": ["surface"], "folds": 99}, "--folds"),
        ({"corpus": None}, "name a corpus"),
        ({}, "hold no words"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    corpus = saved(Path("c.jsonl"), [{"text": "...", "label": n % 2} for n in range(100)])
    with pytest.raises(TermsieveError, match=message):
        evaluate(**{"corpus": corpus} | options)
    assert [path.name for path in tmp_path.iterdir()] == ["c.jsonl"]

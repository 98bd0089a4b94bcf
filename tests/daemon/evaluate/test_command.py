import json
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest

from termsieve.daemon.config import load_config
from termsieve.daemon.evaluate.command import Study, evaluate
from termsieve.errors import TermsieveError
from tests.support.topical import saved, topical

LABELS = "<script>x</script>", "$\\frac{$ [/b]", "体育"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.drawn, self.cells = [], [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        if self.tags[-1:] in (["text"], ["th"]):
            (self.drawn if self.tags[-1] == "text" else self.cells).append(data)


@pytest.fixture
def run(tmp_path, capsys):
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


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_the_full_report_stands_alone_and_keeps_labels_as_text(run, tmp_path):
    records = topical(150, LABELS, signal=0.3, length=12) + [{"text": "", "label": "void"}] * 4
    options = {"folds": 2, "stopped": "90,99", "trees": 2, "overrides": ["skipgram.epochs=1"]}
    results, shown = run(records, study=[Study.all], report=tmp_path / "r.html", **options)
    assert list(results["stoplist"]["methods"]["random"]["classifiers"]) == [
        *("nb", "lr", "svm", "forest", "cart")
    ]
    assert results["stoplist"]["percents"] == [0, 90, 99]
    assert len(results["surface"]["trials"]) == 10
    assert "farthest first" in shown and "(b) boosted" in shown

    page = Page((tmp_path / "r.html").read_text("utf-8"))
    assert page.tags.count("svg") == 8 and "script" not in page.tags
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert set(LABELS) <= set(page.drawn) & set(page.cells)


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
        ({"study": [Study.surface], "folds": 99}, "--folds"),
        ({}, "hold no words"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    corpus = saved(Path("c.jsonl"), [{"text": "...", "label": n % 2} for n in range(100)])
    with pytest.raises(TermsieveError, match=message):
        evaluate(corpus, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["c.jsonl"]

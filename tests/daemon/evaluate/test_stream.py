import json
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest
from scipy.sparse import csr_array

from termsieve.daemon.config import Config, load_config
from termsieve.daemon.evaluate.replay import filtered
from termsieve.daemon.evaluate.scores import Estimates
from termsieve.daemon.evaluate.stream import Result, Score, StreamStudy
from termsieve.daemon.evaluate.variants import as_yaml, variants
from termsieve.daemon.evaluate.verdict import judge
from termsieve.models.tuning.classifiers import CLASSIFIERS
from tests.support.topical import columns, saved, topical


def test_the_study_sees_what_the_daemon_emits(tmp_path):
    records = topical(700)
    for record in records[::3]:
        del record["label"]
    settings = ["window.documents=200", "stoplist.always_stop=common1", "stoplist.method=chi2"]
    command = [Path(sys.executable).with_name("termsieve"), "run"]
    command += ["--input", saved(tmp_path / "c.jsonl", records), *(f"--set={s}" for s in settings)]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    emitted = [json.loads(line) for line in lines]

    output = filtered(load_config(overrides=settings), *columns(records))
    expected = np.zeros(output.features.shape)
    numbers = {}
    for row, record in enumerate(emitted):
        for term, value in record["features"].items():
            expected[row, numbers.setdefault(term, len(numbers))] = value
    # Columns come in another order, which leaves the products of rows unchanged.
    assert np.allclose((output.features @ output.features.T).toarray(), expected @ expected.T)
    assert output.warming == sum(record["termsieve_model"] == "warming" for record in emitted)
    raw = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
    assert output.bytes == sum(len(raw(line)["features"]) for line in lines)


def test_a_late_label_is_learnt_after_its_delay_from_features_that_have_not_seen_it():
    texts, labels = columns(topical(600))
    delays = [0 if n % 5 == 0 else 40 for n in range(600)]
    output = filtered(Config(), texts, labels, delays=delays)
    assert output.documents[output.emitted].tolist() == list(range(600))
    latest, taught = output.emitted.cumsum() - 1, output.documents[output.taught]
    assert sorted(taught) == list(range(600))
    assert latest[output.taught].tolist() == [min(n + delays[n], 599) for n in taught]

    labels[301] = "another"
    changed = filtered(Config(), texts, labels, delays=delays)
    (row,) = np.flatnonzero(output.taught & (output.documents == 301))
    assert (changed.features[: row + 1].data == output.features[: row + 1].data).all()
    assert changed.features.sum() != output.features.sum()


def test_every_variant_loads_back_from_its_yaml(tmp_path):
    (tmp_path / "words.txt").write_text("listed\n")
    given = [f"stoplist.file={tmp_path / 'words.txt'}", "stoplist.always_keep=no,1e3,null,日本"]
    given += ["fields.text=title,body", "fields.time=at", "window.age=90m", "stoplist.method=mi"]
    for variant in variants(load_config(overrides=[*given, "tokenizer.phrases=true"])):
        (tmp_path / "saved.yaml").write_text(as_yaml(variant.config), "utf-8")
        loaded, config = load_config(tmp_path / "saved.yaml"), variant.config
        assert sorted(loaded.stoplist.always_stop) == sorted(config.stoplist.always_stop)
        stoplist = msgspec.structs.replace(loaded.stoplist, always_stop=config.stoplist.always_stop)
        assert msgspec.structs.replace(loaded, stoplist=stoplist) == config
        assert config.tokenizer.phrases


def test_the_yaml_leaves_kafka_out():
    config = load_config(overrides=["kafka.brokers=hidden:1", "kafka.input=a", "kafka.output=b"])
    assert as_yaml(config) == as_yaml(Config())


def test_baselines_do_not_get_the_fixed_list_that_is_being_judged():
    compared = variants(load_config(overrides=["stoplist.method=fixed", "stoplist.always_stop=zz"]))
    assert [v.name for v in compared if "zz" in v.config.stoplist.always_stop] == ["your settings"]


Y = np.random.default_rng(1).integers(0, 2, 4000)


def verdict_on(changed, *settings):
    """Rows are (accuracy or one for each classifier, features). Those not given are poor."""
    compared, results, table = variants(load_config(overrides=settings)), [], {}
    luck = np.random.default_rng(0).random(len(Y))
    for variant in compared:
        given = {"counts": (0.8, 100)} | changed
        accuracies, size = given.get(variant.name, (0.5, 100))
        table[variant.name] = {
            kind: Estimates.of(csr_array(np.eye(2)[Y]), np.where(luck < accuracy, Y, 1 - Y))
            for kind, accuracy in zip(CLASSIFIERS, np.resize(accuracies, 4), strict=True)
            if kind in variant.classifiers
        }
        scores = dict.fromkeys(variant.classifiers, Score(0, 0, [], [], 1.0))
        results.append(Result(variant.name, variant.role, size, size, 0, 0, scores))
    return judge(StreamStudy("compiled", 1, 1, [], results), compared, table)


@pytest.mark.parametrize(
    ("changed", "outcome", "recommended"),
    [
        ({"termsieve": (0.9, 50)}, "helps", "termsieve"),
        ({"termsieve": (0.9, 50), "with phrases": (0.95, 90)}, "helps", "with phrases"),
        ({"termsieve": (0.9, 50), "with phrases": (0.9, 40)}, "helps", "termsieve"),
        ({"termsieve": (0.9, 50), "with stems": ([1, 1, 1, 0.85], 60)}, "helps", "termsieve"),
        (
            {"termsieve": (0.85, 50), "with phrases": (0.9, 90), "with stems": (0.9, 70)},
            "helps",
            "with stems",
        ),
        ({"termsieve": (0.8, 50)}, "smaller", "termsieve"),
        ({"termsieve": (0.8, 95)}, "does_not_help", "termsieve"),
        ({"termsieve": (0.7, 10)}, "does_not_help", "counts"),
        ({"termsieve": (0.85, 50), "χ², top 10%": (0.9, 30)}, "does_not_help", "χ², top 10%"),
        ({"termsieve": (0.85, 50), "TF-IDF, length 1": (0.9, 99)}, "does_not_help", "termsieve"),
        ({"counts": (0.5, 100)}, "no_signal", "counts"),
    ],
)
def test_the_verdict(changed, outcome, recommended):
    verdict = verdict_on(changed)
    assert (verdict.outcome, verdict.recommended) == (outcome, recommended)
    assert ("helps" in verdict.headline) == (outcome == "helps")


def test_a_classifier_that_loses_is_named_and_every_gain_is_over_its_reference():
    changed = {"termsieve": ([0.9, 0.9, 0.85, 0.8], 50), "TF-IDF": ([0.5, 0.5, 0.885, 0.5], 100)}
    changed["tuned: logistic"] = 0.95, 70
    verdict = verdict_on(changed)
    assert verdict.outcome == "mixed"
    assert verdict.headline.startswith(
        "Filtering helps naive Bayes and softmax. It makes no measurable difference to "
        "passive-aggressive. It hurts logistic regression."
    )
    logistic = verdict.classifiers["logistic"]
    assert (logistic.reference, verdict.classifiers["softmax"].reference) == ("TF-IDF", "counts")
    assert logistic.accuracy.value == pytest.approx(-0.035, abs=0.01)
    assert logistic.recommended_accuracy.value == pytest.approx(0.065, abs=0.01)
    assert f"`tuning.classifier: logistic`: {logistic.recommended_accuracy}" in verdict.details[-1]
    assert "classifier: logistic" in logistic.settings and "tuning" not in verdict.settings
    assert verdict_on(changed, "tuning.classifier=softmax").outcome == "helps"
    assert verdict_on(changed, "tuning.classifier=logistic").recommended == "TF-IDF"

import json
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest

from termsieve.daemon.config import Config, load_config
from termsieve.daemon.evaluate.stream import Result, Score, StreamStudy, filtered
from termsieve.daemon.evaluate.variants import as_yaml, variants
from termsieve.daemon.evaluate.verdict import Merit, judge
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


def guessing(y, accuracy, seed):
    right = np.random.default_rng(seed).random(len(y)) < accuracy
    return dict.fromkeys(["naive_bayes", "softmax"], np.where(right, y, 1 - y))


@pytest.mark.parametrize(
    ("changed", "outcome", "recommended"),
    [
        ({"termsieve": (0.9, 50)}, "helps", "termsieve"),
        ({"termsieve": (0.9, 50), "termsieve, phrases": (0.95, 90)}, "helps", "termsieve, phrases"),
        ({"termsieve": (0.9, 50), "termsieve, phrases": (0.9, 90)}, "helps", "termsieve"),
        ({"termsieve": (0.8, 50)}, "smaller", "termsieve"),
        ({"termsieve": (0.8, 95)}, "does_not_help", "counts"),
        ({"termsieve": (0.7, 10)}, "does_not_help", "counts"),
        ({"termsieve": (0.85, 50), "χ², top 10%": (0.9, 30)}, "does_not_help", "χ², top 10%"),
        ({"counts": (0.5, 100)}, "no_signal", "counts"),
    ],
)
def test_the_verdict(changed, outcome, recommended):
    y, compared = np.random.default_rng(1).integers(0, 2, 4000), variants(Config())
    results, guesses = [], []
    for name, role, _ in compared:
        accuracy, features = ({"counts": (0.8, 100)} | changed).get(name, (0.5, 100))
        guesses.append(guessing(y, accuracy, 0))
        scores = dict.fromkeys(guesses[-1], Score(accuracy, accuracy, [], [], 1.0))
        results.append(Result(name, role, features, features, 0, 0, scores))
    verdict = judge(StreamStudy("compiled", 1, 1, [], results), compared, y, guesses)
    assert (verdict.outcome, verdict.recommended) == (outcome, recommended)
    assert ("not help" in verdict.headline) == (outcome in ("does_not_help", "no_signal"))


def test_the_margin_is_two_standard_errors():
    y = np.random.default_rng(0).integers(0, 2, 2000)
    merits = [Merit(y, guessing(y, 0.8, seed)) for seed in range(1, 31)]
    margins = [one.margin(other) for one, other in zip(merits[::2], merits[1::2], strict=True)]
    assert np.mean(margins) == pytest.approx(2 * np.sqrt(2 * 0.8 * 0.2 / 2000), rel=0.15)

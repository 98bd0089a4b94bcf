"""The daemon, the river transformer and the vectorizer are one model."""

import pickle
import random

import pandas as pd
import pytest

import termsieve
from termsieve import Sieve, SieveVectorizer
from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot.kernel import features
from termsieve.models.window import window
from termsieve.models.window.observations import Observations
from tests.support.ecosystem import AWKWARD, corpus, daemon_features, rows

SETTINGS = {
    "defaults": ({}, []),
    "sliding phrases": (
        {"phrases": True, "stems": True, "html": True, "redact": ["email"]}
        | {"window": 300, "refresh": 70, "always_stop": ["Gem"], "classifier": "logistic"},
        [
            "--set=tokenizer.phrases=true",
            "--set=tokenizer.stems=true",
            "--set=tokenizer.html=true",
            "--set=tokenizer.redact=email",
            "--set=tuning.classifier=logistic",
            "--set=window.documents=300",
            "--set=refresh.documents=70",
            "--set=stoplist.always_stop=Gem",
        ],
    ),
    "surface": (
        {"stoplist": "chi2", "fraction": 0.5, "weights": "surface"},
        [
            "--set=stoplist.method=chi2",
            "--set=stoplist.fraction=0.5",
            "--set=weights.method=surface",
        ],
    ),
}
each_setting = pytest.mark.parametrize(("parameters", "options"), SETTINGS.values(), ids=SETTINGS)


def frame_rows(frame):
    return rows(frame.sparse.to_coo(), frame.columns)


def one_at_a_time(sieve, texts, labels):
    for text, label in zip(texts, labels, strict=True):
        yield sieve.transform_one(text)
        sieve.learn_one(text, label)


@each_setting
def test_a_stream_gives_the_daemons_features_and_model(tmp_path, parameters, options):
    texts, labels = corpus(900, labels=("neg", "pos", "odd"))
    labels = [label if number % 7 else None for number, label in enumerate(labels)]
    expected = daemon_features(texts, labels, *options, "--save-model", tmp_path / "model")
    assert "the" in expected[0]
    assert "the" not in expected[-1]

    single, batched, vectorizer = (
        Sieve(**parameters),
        Sieve(**parameters),
        SieveVectorizer(**parameters),
    )
    assert list(one_at_a_time(single, texts, labels)) == expected
    for start in range(0, 900, 113):
        part = slice(start, start + 113)
        batched.learn_many(pd.Series(texts[part]), pd.Series(labels[part]))
        vectorizer.partial_fit(texts[part], labels[part])
    assert single.snapshot.version == batched.snapshot.version == vectorizer.snapshot.version
    assert single.refresh_now().version == termsieve.load(tmp_path / "model").version


@each_setting
def test_one_snapshot_gives_the_same_features_everywhere(tmp_path, parameters, options):
    termsieve.save(SieveVectorizer(**parameters).fit(*corpus(300)).snapshot, tmp_path / "model")
    texts = corpus(600, seed=1)[0] + AWKWARD
    expected = daemon_features(texts, [None] * len(texts), "--model", tmp_path / "model")
    assert any(expected)

    model = termsieve.load(str(tmp_path / "model"))
    sieve, vectorizer = Sieve(model=model), SieveVectorizer(model=model).fit(texts)
    names = vectorizer.get_feature_names_out()
    assert list(one_at_a_time(sieve, texts, ["a", "b", "c", "d", "e"] * 121)) == expected
    assert frame_rows(sieve.transform_many(pd.Series(texts))) == expected
    assert rows(vectorizer.transform(texts), names) == expected
    assert [rows(vectorizer.transform([text]), names)[0] for text in texts[-20:]] == expected[-20:]


def test_holding_documents_back_never_delays_a_refresh(monkeypatch):
    monkeypatch.setattr(window, "max_terms", lambda _: 6000)  # So that long texts force some.
    chance = random.Random(0)
    texts, labels = corpus(1200)
    texts = [f"{text} " * chance.choice([0, 1, 1, 1, 1, 3, 12]) for text in texts]
    labels[:40] = ["pos"] * 40  # While there is one class, the learner has a rule of its own.
    learner, expected = Learner(ModelSettings()), []
    for step in learner.run(Observations.of(texts, labels, learner.settings.tokenizer)):
        expected += features(step.snapshot.table, texts[step.rows])
    assert list(one_at_a_time(Sieve(), texts, labels)) == expected


def test_transforming_never_changes_the_model():
    texts, labels = corpus(130)
    sieve, vectorizer = Sieve(), SieveVectorizer().fit(texts, labels)
    list(one_at_a_time(sieve, texts, labels))
    before = pickle.dumps((sieve, vectorizer))
    sieve.transform_one("unseen words")
    sieve.transform_many(pd.Series(AWKWARD * 100))
    vectorizer.transform(AWKWARD * 100)
    assert pickle.dumps((sieve, vectorizer)) == before

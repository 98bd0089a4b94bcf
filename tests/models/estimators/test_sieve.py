import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from river import base, compose, evaluate, metrics, naive_bayes

from termsieve import Sieve
from termsieve.errors import ConfigError
from tests.support.ecosystem import corpus


class Recorder(base.Classifier):
    """Remembers the features that it is taught with."""

    def __init__(self):
        self.seen = []

    def learn_one(self, x, y):
        self.seen.append(x)

    def learn_many(self, X, y):
        self.seen.append(X.sparse.to_dense().to_dict())

    def predict_proba_one(self, x):
        return {}


def trained(**parameters):
    sieve = Sieve(**parameters)
    sieve.learn_many(*corpus(200))
    return sieve


@pytest.mark.parametrize("wrap", [str, lambda text: {"id": 1, "text": text}])
def test_progressive_validation(wrap):
    texts, labels = corpus(400)
    model = Sieve() | naive_bayes.MultinomialNB()
    stream = zip(map(wrap, texts), labels, strict=True)
    assert evaluate.progressive_val_score(stream, model, metrics.Accuracy()).get() > 0.95
    assert "the" in model[0].snapshot.stoplist()


def test_mini_batches_in_a_pipeline():
    table = pd.DataFrame(dict(zip(("text", "label"), corpus(500), strict=True)))
    model = Sieve() | naive_bayes.MultinomialNB()
    for start in range(0, 400, 100):
        model.learn_many(table.text[start : start + 100], table.label[start : start + 100])
    assert (model.predict_many(table.text[400:]) == table.label[400:]).mean() > 0.95
    all_stopped = pd.Series(["the", ""])
    model.learn_many(all_stopped, pd.Series(["pos", "pos"]))
    assert model.predict_many(all_stopped).tolist() == ["pos", "pos"]


@pytest.mark.parametrize("first", [Sieve, lambda **p: compose.TransformerUnion(Sieve(**p))])
def test_a_label_cannot_reach_its_own_features(first):
    texts, labels = corpus(40)
    seen = []
    for label in ("neg", "pos"):
        model = first(refresh=1) | Recorder()
        for text, known in zip([*texts, texts[0], texts[0]], [*labels, label, None], strict=True):
            model.learn_one(text, known)
        seen.append(model[-1].seen[-2:])
    (own, later), (other_own, other_later) = seen
    assert own == other_own
    assert later != other_later


def test_labels_cannot_reach_their_own_mini_batch():
    texts, labels = map(pd.Series, corpus(60))
    seen = []
    for given in (labels, labels.sort_values()):
        model = trained() | Recorder()
        model.learn_many(texts, given)
        model.learn_many(texts, given)
        seen.append(model[-1].seen)
    assert seen[0][0] == seen[1][0]
    assert seen[0][1] != seen[1][1]


@pytest.mark.parametrize(
    "record",
    [
        {"doc": {"body": "worst gem"}},
        {"doc.body": "worst", "title": "gem"},
        {"title": ["worst", "gem"]},
    ],
)
def test_a_record_is_read_as_the_daemon_reads_it(record):
    sieve = trained(on=["doc.body", "title"])
    assert sieve.transform_one(record) == sieve.transform_one("worst gem")


def test_a_lone_column_does_not_stand_in_for_one_that_was_named():
    with pytest.raises(ValueError, match="no 'body'"):
        trained(on="body").transform_many(pd.DataFrame({"label": ["worst"]}))


def test_a_fixed_stoplist_needs_its_words():
    with pytest.raises(ValueError, match="needs a list"):
        trained(stoplist="fixed")


def test_shapes_of_input():
    sieve = trained(on=["title", "body"])
    expected = sieve.transform_one("worst gem")
    assert set(expected) == {"worst", "gem"}
    assert sieve.transform_one({"title": "worst", "body": "gem", "other": "dull"}) == expected
    frame = pd.DataFrame({"title": ["worst", None], "body": ["gem", np.nan], "n": 1}, index=[7, 9])
    result = sieve.transform_many(frame).sparse.to_dense().to_dict("index")
    assert result == {7: expected, 9: {"worst": 0, "gem": 0}}
    with pytest.raises(ValueError, match="no 'title'; set `on`"):
        sieve.transform_one({"text": "worst"})
    with pytest.raises(TypeError, match="not bytes"):
        sieve.transform_one(b"worst")


def test_a_pickle_goes_on_learning_and_a_clone_starts_afresh():
    sieve = trained(window=500)
    sieve.learn_one("held back", "neg")
    copy, clone = pickle.loads(pickle.dumps(sieve)), sieve.clone()
    for each in (sieve, copy):
        each.learn_many(*corpus(200, seed=1))
    assert copy.snapshot.version == sieve.snapshot.version != trained().snapshot.version
    assert (clone.window, clone.snapshot.version) == (500, "warming")


def test_a_pinned_model_survives_cloning_and_takes_the_lists():
    snapshot = trained().snapshot
    sieve = Sieve(model=snapshot, always_keep=["The"], always_stop=["worst"]).clone()
    assert set(sieve.transform_one("the worst gem")) == {"the", "gem"}


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"stoplist": "chi"}, "stoplist.*did you mean chi2"),
        ({"window": 0}, "window"),
        ({"skipgram": {"epoch": 1}}, "did you mean skipgram.epochs"),
        ({"model": "model.sieve"}, "termsieve.load"),
        ({"vectors": "words.vec"}, "termsieve.load_vectors"),
        ({"emit": "vector"}, "needs vectors"),
        ({"emit": "vw"}, "emit: expected"),
        ({"classifier": "svm"}, "tuning.classifier"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message):
    with pytest.raises(ConfigError, match=message):
        Sieve(**parameters).transform_one("text")


def test_names_match_as_in_the_daemon():
    sieve = trained()
    assert sieve.transform_one({"Text ": "worst"}) == sieve.transform_one("worst") != {}
    assert list(sieve.transform_many(pd.DataFrame({"TEXT": ["worst"], "n": 1}))) == ["worst"]


ARROW_AND_POLARS = {
    "array": pa.array,
    "chunked": lambda values: pa.chunked_array([values[:7], values[7:]]),
    "table": lambda values: pa.table({"text": values}),
    "series": pl.Series,
    "frame": lambda values: pl.DataFrame({"text": values}),
}


@pytest.mark.parametrize("column", ARROW_AND_POLARS.values(), ids=ARROW_AND_POLARS)
def test_arrow_and_polars_columns_stay_sparse(column):
    texts, labels = corpus(200)
    model = Sieve() | naive_bayes.MultinomialNB()
    for _ in range(2):
        model.learn_many(column(texts), pl.Series(labels))
    assert (model.predict_many(column(texts)) == labels).mean() > 0.95
    texts = [f"worst unique{n}" for n in range(500)] + [None]
    frame = model[0].transform_many(column(texts))
    assert frame.equals(model[0].transform_many(pd.Series(texts)))
    assert frame.memory_usage().sum() < 40 * len(texts)
    sieve = Sieve()
    sieve.learn_many(*map(column, corpus(200)))
    assert sieve.snapshot.version == trained().snapshot.version


def test_tags_as_lists_or_as_river_gives_them():
    texts, labels = corpus(90)
    listed, mapped, reused = Sieve(), Sieve(), []
    for n, (text, label) in enumerate(zip(texts, labels, strict=True)):
        reused[:] = [label, "third"] if n % 3 == 0 else [label]
        listed.learn_one(text, reused)
        mapped.learn_one(text, {tag: tag in reused for tag in ("neg", "pos", "third")})
    assert listed.refresh_now().origin.classes == {"neg": 45, "pos": 45, "third": 30}
    assert mapped.refresh_now().version == listed.snapshot.version

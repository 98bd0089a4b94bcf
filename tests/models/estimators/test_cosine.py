import pickle

import pytest
from river import evaluate, metrics

from termsieve import CosineClassifier
from termsieve.errors import ConfigError
from termsieve.models.methods.categories import WEIGHTINGS
from tests.support.ecosystem import corpus


def teach(classifier, texts, labels):
    for text, label in zip(texts, labels, strict=True):
        classifier.learn_one({"text": text}, label)
    return classifier


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_progressive_validation(weighting):
    stream = zip(*corpus(900, labels=("neg", "pos", "odd")), strict=True)
    classifier = CosineClassifier(weighting=weighting).clone()
    assert evaluate.progressive_val_score(stream, classifier, metrics.Accuracy()).get() > 0.9


def test_it_predicts_nothing_before_a_refresh():
    classifier = teach(CosineClassifier(), *corpus(5))
    assert (classifier.predict_one("worst"), classifier.predict_proba_one("worst")) == (None, {})
    classifier.refresh_now()
    assert classifier.predict_one("worst waste dull awful") == "neg"


@pytest.mark.parametrize(
    "spellings", [[True, False], [1, 0, "1", 0.0], ["Neg", "Pos", "NEG ", "pos"]]
)
def test_labels_come_back_as_first_given(spellings):
    classifier = teach(CosineClassifier(), corpus(100)[0], (spellings * 50)[:100])
    classifier = pickle.loads(pickle.dumps(classifier))
    assert repr([classifier.predict_one(text) for text in ("worst", "gem")]) == repr(spellings[:2])


def test_scores_sum_to_one_and_fall_back_on_class_sizes():
    classifier = teach(CosineClassifier(), *corpus(90, labels=("neg", "pos", "pos")))
    classifier.refresh_now()
    scores = classifier.predict_proba_one("worst waste gem")
    assert sum(scores.values()) == pytest.approx(1)
    assert max(scores, key=scores.get) == classifier.predict_one("worst waste gem")
    assert classifier.predict_proba_one("") == pytest.approx({"neg": 1 / 3, "pos": 2 / 3})
    assert classifier.predict_one("unheard") == "pos"


def test_classes_come_and_go_with_the_window():
    classifier = teach(CosineClassifier(window=100), *corpus(100))
    teach(classifier, *corpus(400, labels=("pos", "odd")))
    assert set(classifier.predict_proba_one("zebra")) == {"pos", "odd"}
    assert classifier.predict_one("zebra") == "odd"


def test_an_unknown_weighting_is_refused():
    with pytest.raises(ConfigError, match="weighting: expected one of"):
        CosineClassifier(weighting="bm25")

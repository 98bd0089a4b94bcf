import numpy as np
import pytest
from river import linear_model, multiclass, naive_bayes, optim
from scipy.sparse import csr_array

from termsieve.models.tuning.classifiers import CLASSIFIERS, NOTHING, hits, predictions

RIVER = {
    "naive-bayes": naive_bayes.MultinomialNB,
    "softmax": lambda: linear_model.SoftmaxRegression(optim.AdaGrad(0.5)),
    "logistic": lambda: multiclass.OneVsRestClassifier(linear_model.LogisticRegression()),
    "passive-aggressive": lambda: multiclass.OneVsRestClassifier(linear_model.PAClassifier()),
}


def stream(seed, count=400, classes=4):
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=count)
    chances = rng.random((classes, 60)) ** 2 * 0.15 + 0.05
    features = (rng.random((count, 60)) < chances[y]) * rng.uniform(0.2, 3, (count, 60))
    features[:, 0] = 1
    return features, y, rng.random(count) < 0.8


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_each_guesses_as_rivers_does(classifier):
    features, y, taught = stream(len(classifier))
    model, expected = RIVER[classifier](), []
    for row, label, shown in zip(features, y.tolist(), taught, strict=True):
        row = row / np.linalg.norm(row) if classifier == "softmax" else row
        x = {term: value for term, value in enumerate(row.tolist()) if value}
        expected.append(model.predict_one(x))
        if shown:
            model.learn_one(x, label)
    members = csr_array(np.eye(4)[y] * taught[:, None])
    guesses = predictions(classifier, csr_array(features), members)
    assert guesses[0] == NOTHING
    assert guesses[20:].tolist() == expected[20:]  # The first few hang on how ties break.
    assert 0.3 < (guesses == y).mean() < 0.9


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_document_teaches_each_of_its_tags(classifier):
    features = csr_array(np.tile(3 * np.eye(3), (40, 1)))
    members = csr_array(np.tile([[1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]], (40, 1)))
    assert hits(predictions(classifier, features, members), members)[60:].all()


def test_a_guess_is_right_if_it_is_any_of_the_tags():
    members = csr_array(np.array([[1, 1, 0], [1, 1, 0], [0, 0, 0], [0, 0, 1]]))
    assert hits(np.array([1, 2, 0, NOTHING]), members).tolist() == [True, False, False, False]

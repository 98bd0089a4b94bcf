import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn import metrics

from termsieve.daemon.evaluate import online
from termsieve.daemon.evaluate.scores import ClassCounts


@pytest.mark.parametrize("classifier", online.CLASSIFIERS)
@pytest.mark.parametrize("seed", range(3))
def test_the_compiled_loops_predict_as_river_does(classifier, seed):
    rng = np.random.default_rng(seed)
    y = rng.choice([7, 2, 5, 0], 250)
    y[200::5] = 9  # A class that comes late.
    rates = 0.8 / np.arange(1, 401) ** 0.8 * rng.uniform(0.3, 1, (10, 400))
    values = (rng.random((250, 400)) < rates[y]) * rng.uniform(0.1, 3, (250, 400))
    values[[0, 1, 2, 90]] = 0
    y[rng.random(250) < 0.3 * seed] = online.NOTHING
    guesses = online.predictions(classifier, csr_array(values), y)
    assert guesses.tolist() == online.river_predictions(classifier, csr_array(values), y).tolist()
    assert guesses[0] == online.NOTHING
    assert len(set(guesses)) > 4


@pytest.mark.parametrize("classifier", online.CLASSIFIERS)
def test_a_document_is_predicted_before_it_is_learnt(classifier):
    features, y = csr_array(np.eye(50)), np.arange(50)
    assert not (online.predictions(classifier, features, y) == y).any()


def test_scores_are_scikit_learns():
    rng = np.random.default_rng(0)
    y, guesses, parts = rng.integers(0, 4, 200), rng.integers(1, 5, 200), np.arange(200) % 3
    whole, split = ClassCounts.of(y, guesses, 7), ClassCounts.by_part(parts, y, guesses, 7)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(y, guesses, zero_division=0)
    assert whole.accuracy == metrics.accuracy_score(y, guesses)
    assert whole.macro_f1 == pytest.approx(f1.mean())
    assert [*whole.precision[:5], *whole.recall[:5]] == pytest.approx([*precision, *recall])
    assert split.accuracy[1] == (y == guesses)[parts == 1].mean()
    assert split.without_each().accuracy[1] == (y == guesses)[parts != 1].mean()

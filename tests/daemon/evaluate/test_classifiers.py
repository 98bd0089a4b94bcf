import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn import metrics

from termsieve.daemon.evaluate import classifiers
from termsieve.daemon.evaluate.classifiers import Compiled, River
from termsieve.daemon.evaluate.scores import ClassCounts, Estimates
from termsieve.models.tuning.classifiers import CLASSIFIERS, NOTHING, predictions


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_the_guesses_are_the_tuners_and_rivers(classifier, monkeypatch):
    monkeypatch.setattr(classifiers, "PART", 7)
    rng = np.random.default_rng(len(classifier))
    y = rng.choice([7, 2, 5, 0], 250)
    y[200::5] = 9  # A class that comes late.
    rates = 0.8 / np.arange(1, 901) ** 0.8 * rng.uniform(0.3, 1, (10, 900))
    values = (rng.random((250, 900)) < rates[y]) * rng.uniform(0.1, 3, (250, 900))
    values[[0, 1, 2, 90]] = 0
    rows = csr_array(values), csr_array(np.eye(10)[y] * (rng.random((250, 1)) < 0.7))
    guesses = Compiled(*rows).predictions(classifier)
    assert guesses[91:].tolist() == predictions(classifier, *rows)[91:].tolist()
    assert guesses[0] == NOTHING and len(set(guesses)) > 3
    # The first few hang on how ties break.
    assert guesses[20:].tolist() == River(*rows).predictions(classifier)[20:].tolist()


def test_the_margin_is_two_standard_errors():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 2000)
    runs = [
        Estimates.of(csr_array(np.eye(2)[y]), np.where(rng.random(2000) < 0.8, y, 1 - y))
        for _ in range(30)
    ]
    margins = [
        a.accuracy.over(b.accuracy).margin for a, b in zip(runs[::2], runs[1::2], strict=True)
    ]
    assert np.mean(margins) == pytest.approx(2 * np.sqrt(2 * 0.8 * 0.2 / 2000), rel=0.15)


def test_scores_are_scikit_learns():
    rng = np.random.default_rng(0)
    y, guesses, parts = rng.integers(0, 4, 200), rng.integers(1, 5, 200), np.arange(200) % 3
    members = csr_array(np.eye(7)[y])
    whole, split = ClassCounts.of(members, guesses), ClassCounts.by_part(parts, members, guesses)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(y, guesses, zero_division=0)
    assert whole.accuracy == metrics.accuracy_score(y, guesses)
    assert whole.macro_f1 == pytest.approx(f1.mean())
    assert [*whole.precision[:5], *whole.recall[:5]] == pytest.approx([*precision, *recall])
    assert split.accuracy[1] == (y == guesses)[parts == 1].mean()
    assert split.without_each().accuracy[1] == (y == guesses)[parts != 1].mean()


def test_with_tags_a_guess_may_be_any_of_them_and_each_has_its_own_f1():
    rng = np.random.default_rng(0)
    tags, guesses = rng.random((200, 5)) < 0.4, rng.integers(0, 4, 200)
    counts = ClassCounts.of(csr_array(tags), guesses)
    assert counts.accuracy == tags[np.arange(200), guesses].mean()
    assert counts.macro_f1 == pytest.approx(
        metrics.f1_score(tags, np.eye(5)[guesses], average="macro")
    )

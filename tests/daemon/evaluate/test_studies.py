import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2
from sklearn.naive_bayes import MultinomialNB

from termsieve.daemon.config import Config, load_config
from termsieve.daemon.evaluate.corpus import read_corpus
from termsieve.daemon.evaluate.papers import folds
from termsieve.daemon.evaluate.papers.periods import periods
from termsieve.daemon.evaluate.papers.separability import separability
from termsieve.daemon.evaluate.papers.stoplist_study import StoplistGrid, stoplist_study
from termsieve.daemon.evaluate.papers.surface_study import surface_study
from termsieve.errors import InputError
from tests.support.topical import columns, evidence_from, saved, topical

QUICK = load_config(overrides=["skipgram.dimensions=8", "skipgram.epochs=2"])


@pytest.fixture
def read(tmp_path):
    return lambda records, config=QUICK, **more: read_corpus(
        saved(tmp_path / "c.jsonl", records), config, **more
    )


def test_the_stoplist_study_agrees_with_a_plain_pipeline(read):
    corpus = read(topical(300, ("a", "b"), signal=0.08))
    assigned = folds.assign(corpus, 3)
    study, picture = stoplist_study(corpus, QUICK, assigned, StoplistGrid(["nb"], [0, 90], 1))

    texts, right = np.array(corpus.texts), np.zeros(2)
    for tested in (assigned == fold for fold in range(3)):
        vectorizer, y = CountVectorizer(), corpus.y[~tested]
        train, test = vectorizer.fit_transform(texts[~tested]), vectorizer.transform(texts[tested])
        order = np.argsort(chi2(train, y)[0])
        for place, kept in enumerate([order, order[int(0.9 * len(order)) :]]):
            guesses = MultinomialNB().fit(train[:, kept], y).predict(test[:, kept])
            right[place] += (guesses == corpus.y[tested]).sum()
    curve = study.methods["chi2"].classifiers["nb"]
    assert curve.accuracy[0] == right[0] / 300
    assert curve.accuracy[1] == pytest.approx(right[1] / 300, abs=0.03)  # Scores tie at the cut.
    assert np.mean(curve.accuracy_by_period, axis=1) == pytest.approx(curve.accuracy)
    assert all(word.startswith("own") for word in study.methods["mi"].top_words[:5])
    assert all(overlap.shared[0] == pytest.approx(1) for overlap in study.overlaps)
    assert picture.centroid[0] > 0
    farthest = picture.words[(abs(picture.points[:, 0]) * (picture.documents > 1)).argmax()]
    assert farthest == study.methods["hyperplane"].top_words[0]


def test_neither_study_finds_anything_in_noise(read):
    """Selection that had seen the held-out labels would."""
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in rng.integers(0, 3000, 60)) for _ in range(300)]
    corpus = read([{"text": text, "label": n % 2} for n, text in enumerate(texts)])
    assigned = folds.assign(corpus, 3)
    study, _ = stoplist_study(corpus, QUICK, assigned, StoplistGrid(["nb"], [0, 90], 1))
    assert max(m.classifiers["nb"].accuracy[1] for m in study.methods.values()) < 0.6
    assert max(trial.accuracy for trial in surface_study(corpus, QUICK, assigned)[0].trials) < 0.6


def test_both_studies_take_a_text_that_the_window_holds_fewer_copies_of(read):
    corpus = read(topical(150, signal=0.3) + topical(1, length=100) * 150)
    assigned = folds.assign(corpus, 2)
    study, _ = stoplist_study(corpus, QUICK, assigned, StoplistGrid(["nb"], [0, 90], 1))
    assert study.methods["chi2"].classifiers["nb"].accuracy[1] > 0.7
    assert surface_study(corpus, QUICK, assigned)[0].trials[0].accuracy > 0.9


def test_the_surface_study(read):
    records = topical(300, signal=0.3) + [{"text": "tiny secret", "label": "d"}] * 2
    records[0]["text"] += " password123" * 50
    corpus = read(records)
    study, planes = surface_study(corpus, QUICK, folds.assign(corpus, 3))
    for trial in study.trials:
        confusion = np.array(trial.confusion)
        assert confusion.sum(axis=1).tolist() == np.bincount(corpus.y).tolist()
        assert trial.accuracy == confusion.trace() / 302 > 0.9
        assert trial.recall == pytest.approx(confusion.diagonal() / confusion.sum(axis=1))
    regions = study.regions["b"]
    assert regions["B"].examples[0] == "common1"
    assert all(word.startswith("own1") for word in regions["C"].examples)
    assert sum(region.words for region in regions.values()) == len(planes["b"].x)
    assert "password123" not in repr(study)


def test_separability_matches_its_definitions():
    texts, labels = columns(topical(45, length=8))
    apart = separability(evidence_from(texts, labels))
    counts = CountVectorizer().fit_transform(texts).toarray()
    df, own = (counts > 0).sum(axis=0), np.array(labels) == "a"
    vectors = counts * np.sqrt(45 / df)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    a, b = vectors[own].mean(axis=0), vectors[np.array(labels) == "b"].mean(axis=0)
    distances, inside = np.linalg.norm(vectors[own] - a, axis=1), (counts[own] > 0).sum(axis=0)

    found = apart.categories["a"]
    assert (found.intra_distance, found.extent) == pytest.approx((distances.mean(), max(distances)))
    assert found.unique == pytest.approx(
        np.mean([(df[row > 0] == 1).mean() for row in counts[own]])
    )
    assert (found.words, found.exclusive_words) == ((inside > 0).sum(), (inside == df).sum())
    assert found.single_document_words == pytest.approx((inside[inside > 0] == 1).mean())
    assert apart.distances[0][1] == pytest.approx(np.linalg.norm(a - b))
    cosine = a @ b / np.linalg.norm(a) / np.linalg.norm(b)
    assert apart.angles[1][0] == pytest.approx(np.degrees(np.arccos(cosine)))
    assert apart.boosted_angles[0][1] > apart.angles[0][1]
    pairs = (vectors @ vectors.T)[~np.eye(45, dtype=bool)]
    assert apart.density["tfidf-sqrt"] == pytest.approx(pairs.mean())


def test_a_group_stays_in_one_fold(read):
    records = [row | {"by": {"name": n % 12}} for n, row in enumerate(topical(120))]
    corpus = read(records, group="by.name")
    assigned = folds.assign(corpus, 4, "by.name")
    assert set(assigned) == {0, 1, 2, 3}
    assert all(len(set(assigned[member::12])) == 1 for member in range(12))
    with pytest.raises(InputError, match="only 12 groups"):
        folds.assign(corpus, 13, "by.name")
    with pytest.raises(InputError, match="--group: no labelled document"):
        folds.assign(read(records, group="who"), 4, "who")


@pytest.mark.parametrize(
    ("times", "names"),
    [
        (
            ["1969-12-31", "1980-01-01", "1981-06-01", "2020-01-01"],
            ["1969", "1980", "1981", "2020"],
        ),
        (
            ["2020-11-30", "2020-12-01", "2021-01-09", "2021-02-01", None],
            ["2020-11", "2020-12", "2021-01", "2021-02", "undated"],
        ),
    ],
)
def test_periods_take_the_longest_unit_that_gives_several(read, times, names):
    records = [row | {"at": times[n % len(times)]} for n, row in enumerate(topical(100))]
    found, numbers = periods(read(records, load_config(overrides=["fields.time=at"])))
    assert (found, numbers[: len(times)].tolist()) == (names, list(range(len(times))))
    assert len(periods(read(records, Config()))[0]) == 10

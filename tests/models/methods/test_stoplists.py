import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2, mutual_info_classif

from termsieve.models.learner import Learner
from termsieve.models.methods import hyperplane, stoplists
from termsieve.models.methods.registry import Ranking
from termsieve.models.methods.selection import stopped
from termsieve.models.settings import ModelSettings
from termsieve.models.vectors.table import Vectors
from termsieve.models.window.observations import Observations
from termsieve.schema import build
from tests.support.oracles import labelled


def evidence_of(texts, labels, settings=()):
    learner = Learner(build(ModelSettings, dict(settings)))
    learner.add(Observations.of(texts, labels, learner.settings.tokenizer))
    return learner.evidence()


def test_chi2_and_mutual_information_equal_scikit_learns():
    texts, labels = labelled(200, "abc", weights=(5, 2, 1))
    evidence = evidence_of(texts, labels)
    counts = CountVectorizer(vocabulary=evidence.terms.tolist(), token_pattern=r"\w+").transform(
        texts
    )
    assert stoplists.chi2(evidence).scores == pytest.approx(chi2(counts, labels)[0], abs=1e-9)
    information = mutual_info_classif(counts > 0, labels)
    assert stoplists.mutual_information(evidence).scores == pytest.approx(information, abs=1e-9)


def test_a_fraction_stops_the_lowest_ranked():
    scores = np.array([5.0, 1, 4, 2, 3])
    assert stopped(Ranking(scores), 0.4).tolist() == [False, True, False, True, False]
    assert stopped(Ranking(scores, cut=4), None).sum() == 3
    assert stopped(Ranking(scores, cut=4), 0.2).sum() == 1


@pytest.mark.parametrize("classes", ["ab", "abcd"])
def test_planes_lie_midway_between_centroids_of_distinct_words(classes):
    texts, labels = labelled(60, classes)
    evidence = evidence_of(texts, labels)
    terms = evidence.terms.tolist()
    values = np.random.default_rng(0).normal(size=(len(terms), 5))
    sides = hyperplane.planes(evidence, Vectors(np.arange(len(terms)), values)).sides(values)

    def centroid(wanted):
        chosen = (text for text, label in zip(texts, labels, strict=True) if label in wanted)
        return values[[terms.index(w) for w in set(" ".join(chosen).lower().split())]].mean(axis=0)

    for column, label in enumerate(classes):
        a, b = centroid({label}), centroid(set(classes) - {label})
        expected = (values - (a + b) / 2) @ (a - b) / np.linalg.norm(a - b)
        assert sides[:, column] == pytest.approx(expected, abs=1e-5)


def test_the_papers_synthetic_example_puts_the_shared_words_nearest_the_plane():
    """Its two disjoint dictionaries and one shared one, at a tenth of the size."""
    rng, labels = random.Random(0), ["w", "v"] * 200
    texts = []
    for label in labels:
        words = [f"{label}{rng.randrange(200)}" for _ in range(300)]
        words += [f"m{rng.randrange(30)}" for _ in range(10)]
        texts.append(" ".join(rng.sample(words, len(words))))
    evidence = evidence_of(texts, labels)
    nearest = evidence.terms.take(hyperplane.ranking(evidence).scores.argsort()[:30]).tolist()
    assert set(nearest) == {f"m{n}" for n in range(30)}


def test_the_end_of_a_very_long_document_is_trained():
    filler = " ".join(f"w{n % 5000}" for n in range(25_000))
    settings = {"skipgram.dimensions": 10, "skipgram.epochs": 2}
    evidence = evidence_of([f"{filler} {'telling last ' * 20}"], ["a"], settings)
    terms, values = evidence.embeddings.skipgram(evidence)
    (row,) = np.flatnonzero(terms == evidence.terms.tolist().index("last"))
    assert abs(values[row]).max() > 1 / 10  # The bound of an untrained vector.


def test_the_only_telling_word_of_a_very_long_document_is_found_last():
    filler = " ".join(f"w{n % 50}" for n in range(25_000))
    labels = ["good", "bad"] * 10
    texts = [f"only{n} {filler} {label}" for n, label in enumerate(labels)]
    snapshot = Learner(ModelSettings()).fit(texts, labels)
    assert set(snapshot.terms.tolist()) - set(snapshot.stoplist()) == {"good", "bad"}

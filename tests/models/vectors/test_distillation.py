import numpy as np
import pytest

from termsieve.models.vectors import distillation
from termsieve.models.vectors.distillation import distilled, random_phrases


def test_means_of_words_imitate_an_encoder_that_heeds_some_words_more(monkeypatch):
    monkeypatch.setattr(distillation, "LEAST_VARIETY", 200)
    rng, documents = np.random.default_rng(0), np.r_[np.full(200, 9), np.zeros(5, int)]
    meanings, heed = rng.normal(size=(205, 16)), np.r_[np.tile([0.2, 2], 100), np.ones(5)]

    def encode(rows):
        return (meanings * heed[:, None])[rows].mean(axis=1) + 3

    phrases = random_phrases(documents)
    values = distilled(meanings - 7, encode(phrases), phrases, documents)

    def agreement(vectors):
        """With the encoder, on how alike new texts are. That does not depend on the axes."""
        ours, theirs = vectors[texts].mean(axis=1), encode(texts) - 3
        return np.corrcoef((ours @ ours.T)[pairs], (theirs @ theirs.T)[pairs])[0, 1]

    texts, pairs = rng.integers(200, size=(100, 5)), np.triu_indices(100, 1)
    assert agreement(meanings) < 0.7 and agreement(values) > 0.9
    lengths = np.linalg.norm(values, axis=1) / np.linalg.norm(meanings, axis=1)
    # A word that no phrase holds is on the same scale as the others.
    assert np.median(lengths[:200:2]) < min(lengths[200:]) <= max(lengths[200:])
    assert max(lengths[200:]) < np.median(lengths[1:200:2])
    assert documents @ values == pytest.approx(np.zeros(16), abs=1e-9)


def test_phrases_are_bounded_and_favour_common_words():
    phrases = random_phrases(np.r_[np.tile([100, 1], 50_000), 0])
    assert len(phrases) == distillation.MOST_PHRASES and phrases.max() < 100_000
    assert (phrases % 2).mean() == pytest.approx(1 / 11, abs=0.005)


def test_other_words_make_up_the_phrases_of_a_small_corpus():
    phrases = random_phrases(np.r_[np.ones(100), np.zeros(20_000)])
    assert len(phrases) == 2 * distillation.LEAST_VARIETY
    assert (phrases < 100).mean() == pytest.approx(0.1, abs=0.01)


def test_an_encoder_that_tells_no_words_apart_gives_zeros():
    documents = np.array([2, 2])
    phrases = random_phrases(documents)
    assert not distilled(np.ones((2, 3)), np.ones((len(phrases), 3)), phrases, documents).any()

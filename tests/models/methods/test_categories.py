import numpy as np
import pytest

from termsieve.errors import ConfigError
from termsieve.models.methods import surface
from termsieve.models.methods.categories import WEIGHTINGS, categories
from tests.support.topical import by_term, columns, evidence_from, topical


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def dense(texts, words):
    return np.array([[text.split().count(word) for word in words] for text in texts], float)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_cosines_match_the_formulas(weighting):
    (texts, labels), (queries, _) = columns(topical(60)), columns(topical(9, seed=1))
    evidence = evidence_from(texts, labels)
    words, members = evidence.terms.tolist(), [np.array(labels) == name for name in "abc"]
    counts = dense(texts, words)
    rarity = len(texts) / (counts > 0).sum(axis=0)
    if weighting.startswith("surface"):
        scale, source = 1, counts > 0 if weighting == "surface" else counts
        x = np.array([source[rows].sum(axis=0) * (900 / rows.sum()) for rows in members])
        y = (x.sum(axis=0) - x) / 2
        starts = np.r_[0, (x > 0).sum(axis=1).cumsum()]
        fitted = surface.fit(x[x > 0], y[x > 0], starts, np.sum(members, axis=1))
        vectors = fitted.weight(x, y)
    else:
        scale = np.log(rarity) if weighting == "tfidf" else np.sqrt(rarity)
        vectors = np.array([unit(counts * scale)[rows].mean(axis=0) for rows in members])
    if weighting == "tfidf-boosted":
        rates = np.array([counts[rows].mean(axis=0) for rows in members])
        vectors *= rates / rates.sum(axis=0)

    model = categories(evidence, weighting)
    assert model.vectors.toarray() == pytest.approx(vectors)
    expected = unit(dense(queries, words) * scale) @ unit(vectors).T
    assert model.similarities(queries) == pytest.approx(expected)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_pruning_removes_rare_and_evenly_spread_words(weighting):
    texts = ["even cat once", "even cat", "cat", "even dog", "even dog", "dog"]
    evidence = evidence_from(texts, list("aaabbb"))
    totals = by_term(evidence, categories(evidence, weighting, prune=True).vectors.sum(axis=0))
    assert {word for word, total in totals.items() if total} == {"cat", "dog"}


def test_a_text_with_no_known_word_goes_to_the_largest_class():
    model = categories(evidence_from(["x", "x", "y", "y", "y", "z"], [*"aabbb", None]), "tfidf")
    assert [model.classes[n] for n in model.predict(["", "new", "z", "x new"])] == list("bbba")
    assert model.predict([]).shape == (0,)


def test_fitting_leaves_the_evidence_as_it_was():
    evidence = evidence_from(*columns(topical(40)))
    arrays = evidence.tokens, evidence.df.indices, evidence.df.data, evidence.tf.data
    before = [array.copy() for array in arrays]
    for weighting in WEIGHTINGS:
        categories(evidence, weighting)
    assert all(map(np.array_equal, arrays, before))


def test_an_unknown_weighting_is_refused():
    with pytest.raises(ConfigError, match="surface-tf"):
        categories(evidence_from(["x"] * 4, list("aabb")), "bm25")

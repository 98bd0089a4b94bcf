import numpy as np

from termsieve.models.vectors import lsa
from tests.support.topical import by_term, columns, evidence_from, topical


def test_incidence_marks_each_distinct_term_of_the_chosen_documents():
    texts = ["b a b", "", "c", "a a d"]
    evidence = evidence_from(texts, [None] * 4)
    matrix = lsa.incidence(evidence, np.array([3, 1, 0])).toarray()
    found = {term: column.tolist() for term, column in by_term(evidence, matrix.T).items()}
    assert found == {"a": [1, 0, 1], "b": [0, 0, 1], "c": [0, 0, 0], "d": [1, 0, 0]}


def test_the_sample_is_the_newest_that_fit_and_never_empty(monkeypatch):
    monkeypatch.setattr(lsa, "SAMPLE_TERMS", 5)
    evidence = evidence_from(["a b c d e f g", "a b", "a b", "a b c"], [None] * 4)
    assert lsa.sample(evidence, np.arange(4)).tolist() == [3, 2]
    assert lsa.sample(evidence, np.arange(1)).tolist() == [0]


def test_it_finds_the_leading_directions_of_an_exact_svd():
    texts, labels = columns(topical(600, signal=0.5))
    evidence = evidence_from(texts, labels)
    terms, vectors = lsa.lsa(evidence)
    documents = [set(text.split()) for text in texts]
    words = evidence.terms.take(terms).tolist()
    matrix = np.array([[word in document for word in words] for document in documents], float)
    assert matrix.sum(axis=0).min() >= 2
    idf = np.log(601 / matrix.sum(axis=0))
    matrix *= idf
    exact = np.linalg.svd(matrix / np.linalg.norm(matrix, axis=1, keepdims=True))[2][:3]
    assert np.linalg.norm(exact @ (vectors / idf[:, None]), axis=1).min() > 0.98


def test_few_documents_give_few_dimensions():
    assert lsa.lsa(evidence_from(["a b", "a b", "c"], [None] * 3)).values.shape == (2, 1)
    assert not len(lsa.lsa(evidence_from(["a", "b"], [None] * 2)).terms)

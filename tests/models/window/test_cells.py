import numpy as np
import pytest
from scipy.sparse import csr_array

from termsieve.models.window import cells


@pytest.mark.parametrize("block", [1, 7, 10**6])
def test_sums_and_maxima_are_those_of_the_dense_matrix(monkeypatch, block):
    monkeypatch.setattr(cells, "_BLOCK", block)
    dense = np.random.default_rng(block).poisson(0.4, (12, 30))
    dense[[0, 5, 11]] = dense[:, 3] = 0
    matrix, values = csr_array(dense), dense * np.arange(1, 13)[:, None] ** 0.3

    def value(some):
        return some.counts * (some.classes + 1) ** 0.3

    best, held = cells.best_by_term(matrix, value), dense.any(axis=0)
    assert cells.sum_by_term(matrix, value) == pytest.approx(values.sum(axis=0))
    assert best.values == pytest.approx(values.max(axis=0))
    assert best.classes.tolist() == np.where(held, values.argmax(axis=0), -1).tolist()
    assert best.counts.tolist() == dense[values.argmax(axis=0), range(30)].tolist()


@pytest.mark.parametrize("repeats", [False, True])
def test_a_class_of_more_documents_than_sixteen_bits_count(repeats):
    documents = np.random.default_rng(0).zipf(1.3, (140_000, 3)).clip(max=500)
    documents[:, 0], order, starts = 0, np.arange(140_000), np.array([0, 135_000, 140_000])
    tokens, offsets = documents.ravel().astype(np.uint32), 3 * np.arange(140_001)
    *parts, df, tf = cells.count(tokens, offsets, order, starts, 501, 100, repeats)
    counts = csr_array((np.ones(len(tokens)), tokens, offsets))
    counts.sum_duplicates()
    wanted = counts if repeats else counts.astype(bool)
    rows = [wanted[:135_000].sum(axis=0), wanted[135_000:].sum(axis=0)]
    assert np.array_equal(csr_array(tuple(parts)).toarray(), rows)
    assert np.array_equal([df, tf], [counts.astype(bool).sum(axis=0), counts.sum(axis=0)])

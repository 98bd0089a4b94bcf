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

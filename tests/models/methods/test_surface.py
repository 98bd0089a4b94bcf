import math

import numpy as np
import pytest

from termsieve.models.methods import surface
from tests.support.topical import by_term, columns, evidence_from, topical

SURFACE = surface.Surface(np.array([10.0, 30.0]), np.array([1.0, 3.0]), np.array([5.0, 15.0]))


def height(x):
    return math.log(1 + surface.MU * x / 100) / math.log(1 + surface.MU)


@pytest.mark.parametrize(
    ("x", "y", "share"),
    [(20, 0, 1), (20, 2, 1), (20, 4, 0.75), (20, 10, 0), (20, 99, 0), (500, 9, 0.5), (1, 3, 0.5)],
)
def test_weight_falls_between_curves_that_are_flat_past_the_knots(x, y, share):
    assert SURFACE.weight(np.array(x), np.array(y)) == pytest.approx(share * height(x))


def test_each_zone_has_the_papers_shares_under_and_over_its_curves():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 80, 16_000)
    y = rng.uniform(0, 1, len(x)) * (1 + x // 10)
    knots, low, high = surface.fit(x, y, np.array([0, len(x)]), np.ones(1))
    assert knots == pytest.approx(np.arange(5, 80, 10), abs=1)
    for zone, cells in enumerate(np.split(np.argsort(x), 8)):
        assert (y[cells] < low[zone]).mean() == pytest.approx(0.05, abs=0.002)
        assert (y[cells] > high[zone]).mean() == pytest.approx(0.30, abs=0.002)


def test_categories_are_averaged_by_size_and_an_empty_one_is_skipped():
    x, y = np.random.default_rng(1).uniform(0, 9, (2, 500))
    one = surface.fit(x, y, np.array([0, 500]), np.ones(1))
    rows, sizes = np.array([0, 500, 500, 1000]), np.array([30, 7, 10])
    both = surface.fit(np.r_[x, 5 * x], np.r_[y, 5 * y], rows, sizes)
    assert np.array(both) == pytest.approx(2 * np.array(one))


def test_a_word_of_one_category_keeps_its_weight_where_the_curves_coincide():
    evidence = evidence_from([f"the w{n}a w{n}b w{n}c w{n}d" for n in range(20)], ["a", "b"] * 10)
    weights = by_term(evidence, surface.over_documents(evidence).values)
    assert weights.pop("the") == 0
    assert list(weights.values()) == pytest.approx([height(90)] * 80)


def test_only_the_surface_over_terms_counts_repeats():
    evidence = evidence_from(["one two two two", "x", "y", "z"], ["a", "a", "b", "b"])
    documents = by_term(evidence, surface.over_documents(evidence).values)
    terms = by_term(evidence, surface.over_terms(evidence).values)
    assert documents["two"] == documents["one"] == terms["one"] < terms["two"]


def test_the_size_of_a_class_does_not_move_its_words():
    records = topical(90)
    more = records + 4 * [record for record in records if record["label"] == "a"]
    even, uneven = (evidence_from(*columns(rows)) for rows in (records, more))
    assert np.allclose(uneven.plane(uneven.df), even.plane(even.df))

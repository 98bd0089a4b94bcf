import math

import pytest

from termsieve.models.methods import weights
from tests.support.topical import by_term, evidence_from

TEXTS = ["all rare half half half", "all", "all half", "all", "all lost"]
LABELS = ["a", "a", "b", "b", None]


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        (weights.counts, {"all": 1, "rare": 1, "half": 1, "lost": 1}),
        (
            weights.log_idf,
            {"all": 0, "rare": math.log(5), "half": math.log(2.5), "lost": math.log(5)},
        ),
        (weights.sqrt_idf, {"all": 1, "rare": 5**0.5, "half": 2.5**0.5, "lost": 5**0.5}),
        (weights.boosted_idf, {"all": 0.5, "rare": 5**0.5, "half": 0.75 * 2.5**0.5, "lost": 0}),
    ],
)
def test_values_worked_by_hand(method, expected):
    evidence = evidence_from(TEXTS, LABELS)
    assert by_term(evidence, method(evidence).values) == pytest.approx(expected)


def test_a_larger_class_earns_no_boost():
    evidence = evidence_from(["word"] * 22, ["a"] * 20 + ["b"] * 2)
    assert weights.boosted_idf(evidence).values == pytest.approx([0.5])

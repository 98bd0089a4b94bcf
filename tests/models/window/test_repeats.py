"""Repeated and outsized documents must not bend the counts."""

import pytest

from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.schema import build
from tests.support.oracles import labelled
from tests.support.topical import by_term, evidence_from

TEXTS, LABELS = labelled(1000)
TEXTS = [f"{text} only{n}" for n, text in enumerate(TEXTS)]


def documents_of(texts, labels):
    evidence = evidence_from(texts, labels)
    return by_term(evidence, evidence.documents)


@pytest.mark.parametrize(("terms", "least", "most"), [(2, 100, 200), (200, 1, 2)])
def test_a_text_that_is_half_of_the_stream_keeps_few_copies_unless_it_is_short(terms, least, most):
    flood = " ".join(f"flood{n}" for n in range(terms))
    documents = documents_of([*TEXTS, *[flood] * 1000], [*LABELS, *["red"] * 1000])
    assert least <= documents["flood0"] <= most


def test_repeats_push_no_other_document_out():
    learner = Learner(build(ModelSettings, {"window.documents": 1200, "tuning.classifier": "none"}))
    learner.fit([*TEXTS, *["again and again " * 9] * 20_000], [*LABELS, *["red"] * 20_000])
    assert "only0" in learner.window.vocabulary.terms.tolist()


def test_honest_repeats_and_a_stream_of_nothing_else_count_in_full():
    assert documents_of([*TEXTS, *["good app"] * 100], [*LABELS, *["red"] * 100])["app"] == 100
    assert documents_of(["good film", "bad film"] * 500, ["a", "b"] * 500)["film"] == 1000


def test_a_text_sent_again_with_its_label_is_one_document():
    assert documents_of(TEXTS * 2, [None] * 1000 + LABELS) == documents_of(TEXTS, LABELS)


@pytest.mark.parametrize("labels", [["red"] * 10, [None] * 10, [None] * 10 + ["red"] * 10])
def test_ten_copies_do_not_publish_a_secret(labels):
    texts = [*TEXTS, *["hunter2 leaked"] * len(labels), "leaked elsewhere"]
    learner = Learner(build(ModelSettings, {"tuning.classifier": "none"}))
    terms = learner.fit(texts, [*LABELS, *labels, "red"]).terms.tolist()
    assert "leaked" in terms and "hunter2" not in terms


def test_of_an_outsized_document_only_the_ends_count():
    outsized = " ".join(["first", *(f"filler{n} the" for n in range(50_000)), "last"])
    evidence = evidence_from([*TEXTS, outsized], [*LABELS, "red"])
    plain, counted = evidence_from(TEXTS, LABELS), by_term(evidence, evidence.labelled)
    assert (counted["first"], counted["filler25000"], counted["last"]) == (1, 0, 1)
    assert evidence.tf.sum() - plain.tf.sum() == 1000
    assert evidence.documents.min() == 1

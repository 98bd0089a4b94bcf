import random
from collections import Counter

import numpy as np
import pytest

from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.models.text.tokenizer import tokenize
from termsieve.models.window import evidence as evidence_module
from termsieve.models.window import retention
from termsieve.models.window import window as window_module
from termsieve.models.window.observations import Held, Observations, Positions
from termsieve.schema import build
from tests.support import oracles

DAY = 86400.0


def learner_with(documents, **others):
    settings = {"window.documents": documents} | {k.replace("_", "."): v for k, v in others.items()}
    return Learner(build(ModelSettings, settings))


def feed(learner, texts, labels, times=None):
    """Learn and slide; give the numbers, from the stream's start, of the documents that stay."""
    first = learner.window.arrived
    positions = Positions(["s"] * len(texts), range(first, first + len(texts)))
    tokens = tokenize(texts, learner.settings.tokenizer)
    learner.add(Observations(tokens, labels, times=times, positions=positions))
    learner.slide()
    return learner.held()["s"].window.tolist()


def distinct(count, words=1, first=0):
    return [f"word{n} " * words for n in range(first, first + count)]


def cells(evidence, counts):
    terms, coo = evidence.terms.tolist(), counts.tocoo()
    return {
        (evidence.classes[c], terms[t]): n for c, t, n in zip(*coo.coords, coo.data, strict=True)
    }


@pytest.mark.parametrize("seed", range(10))
def test_the_window_equals_a_recount_of_its_documents(seed):
    rng, phrases, size = random.Random(seed), bool(seed % 2), 20 + 9 * seed
    learner = learner_with(size, window_age=rng.choice([None, 60]), tokenizer_phrases=phrases)
    texts, labels = [], []
    for _ in range(12):
        count = rng.randint(1, 60)
        times = [len(texts) + n + rng.gauss(0, 20) for n in range(count)]
        texts += [oracles.wild_text(rng) for _ in range(count)]
        labels += rng.choices(["a", "b", "c", ["a", "c"], None], [10, 4, 1, 3, 5], k=count)
        held = feed(learner, texts[-count:], labels[-count:], times)
        evidence = learner.evidence()

        terms = {n: oracles.terms(texts[n], phrases) for n in held}
        tags = {n: [labels[n]] if isinstance(labels[n], str) else labels[n] or [] for n in held}
        sizes = Counter(tag for n in held for tag in tags[n])
        sizes = {label: count for label, count in sizes.items() if count > 1}
        counted = [(tag, n) for n in held for tag in tags[n] if tag in sizes]
        assert len(held) <= size
        assert dict(zip(evidence.classes, evidence.sizes, strict=True)) == sizes
        for counts, each in (evidence.df, set), (evidence.tf, list):
            recount = Counter((tag, term) for tag, n in counted for term in each(terms[n]))
            assert cells(evidence, counts) == recount
        # Equal keys too: a term that has left is no longer stored.
        documents = dict(zip(evidence.terms.tolist(), evidence.documents, strict=True))
        assert documents == Counter(term for n in held for term in set(terms[n]))
        known = Counter(term for n in {n for _, n in counted} for term in set(terms[n]))
        assert evidence.labelled.tolist() == [known[term] for term in documents]
        assert feed(learner, [], []) == held, "a second slide changes nothing"


def test_balanced_classes_leave_oldest_first():
    assert feed(learner_with(100), *oracles.labelled(350)) == list(range(250, 350))


@pytest.mark.parametrize(("documents", "oldest"), [(1000, 92), (50, 150)])
def test_the_tighter_of_count_and_age_holds(documents, oldest):
    held = feed(learner_with(documents, window_age=100), *oracles.labelled(200), range(200))
    assert held == list(range(oldest, 200))  # The stream's time, a median, is 192.


def test_a_record_from_2099_neither_empties_the_window_nor_outstays_it():
    learner, start = learner_with(1000, window_age="1d"), 1.7e9
    feed(learner, *oracles.labelled(50), [start + n for n in range(50)])
    assert len(feed(learner, ["later"], ["red"], [4.1e9])) == 51
    assert feed(learner, *oracles.labelled(20), [start + 3 * DAY] * 20)[0] > 50


def test_a_late_record_is_counted_and_leaves_at_once():
    learner = learner_with(1000, window_age="1h")
    feed(learner, *oracles.labelled(50), [10 * DAY] * 50)
    assert feed(learner, ["old", "undated"], ["red"] * 2, [9 * DAY, None]) == [*range(50), 51]
    assert learner.clock.untimely == 1


def test_a_first_record_from_2099_does_not_hold_the_clock():
    learner = learner_with(1000, window_age="1d")
    assert len(feed(learner, *oracles.labelled(5), [4.1e9, DAY, DAY, DAY, DAY])) >= 4


def test_unlabelled_traffic_does_not_push_labels_out():
    learner = learner_with(100)
    feed(learner, *oracles.labelled(30))
    assert feed(learner, distinct(500), [None] * 500) == [*range(30), *range(460, 530)]


def test_the_majority_does_not_push_a_scarce_class_out():
    learner = learner_with(200)
    texts, labels = oracles.labelled(5000, ("common", "rare"), weights=(99, 1))
    for start in range(0, 5000, 100):
        held = feed(learner, texts[start : start + 100], labels[start : start + 100])
    assert len(held) == 200
    assert sum(labels[n] == "rare" for n in held) > 30  # In order of arrival it would have two.


def test_a_class_that_stops_arriving_leaves_within_one_window():
    learner = learner_with(200)
    feed(learner, *oracles.labelled(200, "abc"))
    feed(learner, *oracles.labelled(200, "ab"))
    assert set(learner.window.class_sizes()) == {"a", "b"}


def test_a_flood_of_terms_is_capped_and_a_real_new_term_gets_in(monkeypatch):
    monkeypatch.setattr(window_module, "MAX_VOCABULARY", 500)
    learner = learner_with(1000)
    for batch in range(10):
        texts = [" ".join(f"u{batch}x{n}x{k}" for k in range(5)) for n in range(100)]
        texts[-1] += " newcomer" * (batch > 4)
        feed(learner, texts, ["a", "b"] * 50)
        assert len(learner.window.vocabulary) <= 500
    evidence = learner.evidence()
    assert evidence.documents[evidence.terms.tolist().index("newcomer")] == 5


def test_a_flood_of_labels_leaves_real_classes_in_and_lets_a_new_one_in():
    learner = learner_with(1000)
    for batch in range(100):
        labels = [f"flood {batch} {n}" for n in range(1000)]
        labels[:30] = ["red", "blue", "green" if batch > 95 else "red"] * 10
        feed(learner, distinct(1000, first=1000 * batch), labels)
        assert len(learner.window.class_sizes()) <= 1000
    assert learner.evidence().classes == ["blue", "green", "red"]


def test_past_the_limit_on_classes_the_largest_count(monkeypatch):
    monkeypatch.setattr(evidence_module, "MAX_CLASSES", 2)
    learner = learner_with(100)
    feed(learner, ["text"] * 9, list("aaaabbccc"))
    assert learner.evidence().classes == ["a", "c"]


def test_of_equal_classes_as_many_count_as_the_limit_allows():
    learner = learner_with(50_000)
    feed(learner, distinct(24_000), [n // 2 for n in range(24_000)])
    assert len(learner.evidence().classes) == evidence_module.MAX_CLASSES


def test_long_terms_are_capped_by_their_bytes(monkeypatch):
    monkeypatch.setattr(window_module, "MAX_SPELLING", 5000)
    learner = learner_with(1000)
    feed(learner, [f"common {n:x>200}" for n in range(500)], ["a", "b"] * 250)
    assert 4000 < len(learner.window.vocabulary.terms.text) <= 5000
    assert "common" in learner.window.vocabulary.terms.tolist()


@pytest.mark.parametrize("way", ["add", "fit", "run", "restore"])
def test_the_bound_on_text_holds_between_refreshes(monkeypatch, way):
    for module in retention, window_module:
        monkeypatch.setattr(module, "max_terms", lambda _: 20_000)
    sizes, add = [], window_module.Window.add
    monkeypatch.setattr(
        window_module.Window,
        "add",
        lambda w, *rest: (sizes.append(len(w.tokens)), add(w, *rest))[1],
    )
    learner = learner_with(5000, refresh_documents=5000, tuning_classifier="none")
    texts, labels, rows = distinct(2000, 100), ["a", "b"] * 1000, np.arange(2000)
    batch = Observations(tokenize(texts), labels, list(rows), None, Positions(["s"] * 2000, rows))
    if way == "restore":
        for start in range(0, 2000, 50):
            held = {"s": Held(rows[-200:], rows[:-200], rows[-200:])}
            learner.restore(batch.part(slice(start, start + 50)), held)
    else:
        learner.fit(texts, labels) if way == "fit" else list(getattr(learner, way)(batch))
    assert 15_000 <= max(sizes) <= 25_000


def test_tags_take_room_for_each_and_a_huge_document_leaves_first(monkeypatch):
    monkeypatch.setattr(retention, "max_terms", lambda _: 10_000)
    assert len(feed(learner_with(1000), distinct(500, 10), [list("abcd")] * 500)) == 100
    texts = [*distinct(500, 10), "huge " * 9000]
    assert feed(learner_with(1000), texts, ["a"] * 501) == list(range(500))


def test_long_documents_fill_the_window_sooner(monkeypatch):
    monkeypatch.setattr(retention, "max_terms", lambda _: 1000)
    assert feed(learner_with(100), distinct(30, 100), ["a", "b"] * 15) == list(range(20, 30))

"""Labels by id, against a plain dictionary."""

import random
from collections import Counter
from typing import NamedTuple

import numpy as np
import pytest

from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot import kernel
from termsieve.models.text.tokenizer import tokenize
from termsieve.models.window import join
from termsieve.models.window.labels import classes_of
from termsieve.models.window.observations import Observations, Positions
from termsieve.schema import build
from tests.support.oracles import labelled, terms


class Record(NamedTuple):
    """With no text it is a label alone, and with neither a tombstone."""

    id: object
    text: str | None = None
    label: object = None
    time: float | None = None


def learner_with(settings=(), snapshot=None):
    return Learner(build(ModelSettings, dict(settings)), snapshot=snapshot, examples=True)


def observe(records, offsets):
    ids, texts, labels, times = zip(*records, strict=True)
    textless = [row for row, text in enumerate(texts) if text is None]
    return Observations(
        tokenize([text or "" for text in texts]),
        labels,
        ids,
        times,
        Positions([f"topic:{offset % 3}" for offset in offsets], offsets),
        label_only=[row for row in textless if labels[row] is not None],
        tombstones=[row for row in textless if labels[row] is None],
    )


def features(snapshot, tokens):
    return [(snapshot.version, x) for x in kernel.apply(snapshot.table, tokens, "features").lines]


def run(learner, records, batch=10**9, first=0):
    """Each record's output, and the examples as id, label, and output."""
    outputs, examples = [], []
    for start in range(0, len(records), batch):
        part = records[start : start + batch]
        for step in learner.run(observe(part, range(first + start, first + start + len(part)))):
            outputs += features(step.snapshot, step.tokens)
            for snapshot, tokens, ids, labels in step.examples:
                examples += zip(ids, labels, features(snapshot, tokens), strict=True)
    return outputs, examples


def contents(learner):
    """The window as a multiset of texts with their classes."""
    learner.slide()
    window = learner.window
    names, rows, numbers = window.members()
    classes = [tuple(names[n] for n in numbers[rows == row]) for row in range(len(window))]
    terms, offsets = window.spelt(np.arange(len(window)))
    texts = map(" ".join, terms.as_tokens(offsets).lists())
    return Counter(zip(texts, classes, strict=True))


def late(count, delay):
    texts, labels = labelled(count)
    records = [(n, Record(n, text)) for n, text in enumerate(texts)]
    records += [(n + delay + 0.5, Record(str(n), label=label)) for n, label in enumerate(labels)]
    return [record for _, record in sorted(records)]


def unruly(seed, count=900, ids=250):
    """Documents, labels, both, corrections and tombstones, in any order."""
    rng, records = random.Random(seed), []
    for n, (text, label) in enumerate(zip(*labelled(count, "abc", seed=seed), strict=True)):
        text, label = " ".join([*terms(text), f"only{n}"]), rng.choice([label, label, [label, "d"]])
        parts = rng.choices([(text, None), (None, label), (text, label), ()], [5, 5, 2, 1])[0]
        records.append(Record(n // 4 + rng.randrange(ids), *parts))
    return records


def oracle(records):
    """The documents that are left, and the examples as id and label."""
    texts, labels, examples = {}, {}, []
    for key, text, label, _ in records:
        before = texts.get(key), classes_of(labels.get(key))
        if text is None and label is None:
            texts.pop(key, None), labels.pop(key, None)
        texts |= {key: text} if text else {}
        labels |= {key: label} if label else {}
        changed = before != (texts.get(key), classes_of(labels.get(key)))
        if key in texts and key in labels and changed and (label or not before[0]):
            examples.append((key, labels[key]))
    return Counter((text, classes_of(labels.get(key))) for key, text in texts.items()), examples


@pytest.mark.parametrize("seed", range(4))
def test_the_window_and_the_examples_are_those_of_a_dictionary(seed):
    records, learner = unruly(seed), learner_with()
    _, examples = run(learner, records, batch=100)
    assert (contents(learner), [example[:2] for example in examples]) == oracle(records)


@pytest.mark.parametrize("seed", range(2))
def test_batching_changes_nothing(seed):
    records = [record._replace(time=n) for n, record in enumerate(unruly(seed))]
    settings = {"window.documents": 60, "labels.wait": 200} if seed else {}
    runs = [run(learner_with(settings), records, batch) for batch in (1, 37, 5000)]
    assert runs[0] == runs[1] == runs[2]


@pytest.mark.parametrize("delay", [-40, 0, 300])
def test_each_document_gives_one_example_even_after_it_has_left_the_window(delay):
    records, learner = late(600, delay), learner_with({"window.documents": 100})
    _, examples = run(learner, records)
    assert [(int(key), label) for key, label, _ in examples] == list(enumerate(labelled(600)[1]))
    assert (learner.join.matched, learner.join.waiting_documents) == (600, 0)
    assert sum(learner.refresh().origin.classes.values()) == 100


def test_an_example_has_the_features_that_its_model_gives_the_text():
    learner, records = learner_with({"window.documents": 50}), late(300, 150)
    texts, checked = labelled(300)[0], 0
    for step in learner.run(observe(records, range(600))):
        for snapshot, tokens, ids, _ in step.examples:
            again = tokenize([texts[int(key)] for key in ids])
            assert features(snapshot, tokens) == features(snapshot, again)
            checked += len(ids)
    assert checked == 300


def test_no_label_of_a_document_reaches_its_outputs_or_examples():
    def own(key, first, second):
        records = late(150, 10)
        text = records[[record.id for record in records].index(key)].text
        records = [r._replace(label=first) if r.id == str(key) else r for r in records]
        records[250:250] = [Record(key, label=second), Record(key, text)]
        records[280:280] = [Record(key), Record(key, text, first)]
        outputs, examples = run(learner_with(), records)
        mine = [out for out, r in zip(outputs, records, strict=True) if r.id == key and r.text]
        return mine + [out for of, _, out in examples if int(of) == key]

    for key in 2, 40, 90, 115:
        assert own(key, "red", "blue") == own(key, "blue", "red")
        assert len(own(key, "red", "blue")) == 6
    assert "warming" not in dict(own(90, "red", "blue"))


def test_a_repeated_label_or_document_changes_nothing():
    records, once, twice = late(100, 5), learner_with(), learner_with()
    examples = run(once, records)[1]
    assert [example[:2] for example in run(twice, records * 2)[1]] == [x[:2] for x in examples]
    assert contents(once) == contents(twice)


def test_waiting_ends_by_event_time():
    learner = learner_with({"labels.wait": "1h"})
    records = [
        Record("soon", "a", time=0),
        Record("late", "b", time=0),
        Record("never", "c", time=0),
    ]
    records += [Record("stale", label="x", time=0), Record("lone", label="x", time=0)]
    records += [Record("soon", label="x", time=3600), Record("late", label="x", time=3601)]
    records += [Record("stale", "d", time=3601), Record("soon", label="y", time=9000)]
    records += [Record(n, f"w{n}", time=7000) for n in range(15)]
    assert [example[:2] for example in run(learner, records)[1]] == [("soon", "x"), ("soon", "y")]
    learner.slide()
    counts = learner.join
    assert (counts.matched, counts.expired, counts.unmatched) == (2, 2, 3)
    assert (counts.waiting_documents, counts.waiting_labels) == (16, 0)


def test_what_waits_is_bounded_and_the_oldest_go(monkeypatch):
    monkeypatch.setattr(join, "LEAST_ROOM", 200)
    learner = learner_with({"window.documents": 50})
    run(learner, [r for n in range(1000) for r in (Record(n, f"w{n}"), Record(-1 - n, label="x"))])
    learner.slide()
    counts = learner.join
    assert (counts.waiting_documents, counts.expired) == (200, 800)
    assert (counts.waiting_labels, counts.unmatched) == (200, 800)
    records = Record(799, label="x"), Record(800, label="x"), Record(-1000, "new")
    assert [example[0] for example in run(learner, records)[1]] == [800, -1000]


def test_a_tombstone_takes_the_terms_and_classes_that_only_its_documents_held():
    records = [Record(n, *pair) for n, pair in enumerate(zip(*labelled(100), strict=True))]
    records += [Record(f"k{n}", f"hunter2 w{n}", "private") for n in range(3)]
    learner = learner_with()
    run(learner, records)
    assert "hunter2" in learner.refresh().terms.tolist()
    run(learner, [Record(f"k{n}") for n in range(3)], first=103)
    snapshot = learner.refresh()
    assert "hunter2" not in snapshot.terms.tolist() + learner.window.vocabulary.terms.tolist()
    assert (set(snapshot.origin.classes), learner.join.erased) == ({"red", "blue"}, 3)


@pytest.mark.parametrize("seed", range(6))
def test_a_successor_restores_the_same_state_from_offsets_in_any_order(seed):
    settings = {"window.documents": 80 if seed % 2 else 5000}
    records, first = unruly(seed, 1200), learner_with(settings)
    run(first, records[:900])
    if seed < 4:
        first.refresh()
    held, second = first.held(), learner_with(settings, first.snapshot)
    wanted = {int(offset) for each in held.values() for role in each for offset in role}
    offsets = sorted(wanted | set(range(50)))
    random.Random(seed).shuffle(offsets)
    for start in range(0, len(offsets), 100):
        part = offsets[start : start + 100]
        second.restore(observe([records[offset] for offset in part], part), held)
    assert (second.join.matched, second.join.unmatched) == (0, 0)
    assert second.join.waiting_labels == first.join.waiting_labels > 0
    assert second.join.waiting_documents == first.join.waiting_documents > 0
    for source, roles in second.held().items():
        assert [role.tolist() for role in roles] == [role.tolist() for role in held[source]]
    if seed != 5:  # There the window is over its bound, and the order decides who leaves.
        assert contents(second) == contents(first)
    if not seed % 2:
        later = [
            [x[:2] for x in run(each, records[900:], first=900)[1]] for each in (first, second)
        ]
        assert later[0] == later[1]
        assert contents(second) == oracle(records)[0]

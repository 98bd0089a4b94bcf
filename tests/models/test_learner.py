import random
from decimal import Decimal
from enum import Enum

import numpy as np
import pytest

from termsieve.models.learner import Learner
from termsieve.models.methods.registry import STOPLISTS, WEIGHTS
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot import kernel
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.window.labels import class_of, classes_of, classes_of_each
from termsieve.models.window.observations import Observations
from termsieve.schema import build
from tests.support.oracles import labelled


def learner_with(settings=()):
    return Learner(build(ModelSettings, dict(settings)))


def stream(learner, texts, labels, times=None, batch=10**9):
    """Each document's snapshot version and features."""
    out, tokenizer = [], learner.settings.tokenizer
    for start in range(0, len(texts), batch):
        rows = slice(start, start + batch)
        part = Observations.of(texts[rows], labels[rows], tokenizer, times and times[rows])
        for step in learner.run(part):
            features = kernel.features(step.snapshot.table, texts[rows][step.rows])
            out += [(step.snapshot.version, each) for each in features]
    return out


def weight(snapshot, term):
    (row,) = snapshot.find([term])
    return None if row < 0 else snapshot.weights[row]


@pytest.mark.parametrize("seed", range(3))
def test_batching_changes_nothing(seed):
    rng = random.Random(seed)
    texts, labels = (a + b for a, b in zip(labelled(700), labelled(500, "xyz"), strict=True))
    labels = [label if rng.random() < 0.6 else None for label in labels]
    times = [None if rng.random() < 0.1 else n + rng.gauss(0, 90) for n in range(len(texts))]
    settings = {"window.documents": 400, "window.age": 300, "refresh.interval": 200}
    settings = settings if seed else {}
    runs = [stream(learner_with(settings), texts, labels, times, batch) for batch in (1, 37, 5000)]
    assert runs[0] == runs[1] == runs[2]
    assert len({version for version, _ in runs[0]}) > 10


def test_a_label_never_reaches_its_own_features():
    texts, labels = labelled(70)
    original = stream(learner_with(), texts, labels)
    for row in range(70):
        for other in "green", None:
            changed = stream(learner_with(), texts, [*labels[:row], other, *labels[row + 1 :]])
            assert changed[: row + 1] == original[: row + 1]


@pytest.mark.parametrize(
    "same",
    [
        [1, 1.0, "1", "1.0", " 1 ", np.int64(1), np.float32(1)],
        ["Spam", "spam ", "SPAM", "ｓｐａｍ"],
        [True, "true", "TRUE", np.True_],
        [0, "0", "-0.0", -0.0],
        [3.1, "3.1", Decimal("3.10"), np.float32(3.1)],
        [1e22, 10**22],
    ],
)
def test_spellings_of_one_class(same):
    assert len({class_of(label) for label in same} - {None}) == 1
    assert class_of(same[-1]) == class_of(same[0])


def test_distinct_classes_and_no_class():
    labels = [1, 10, "007", 7, 0.1, True, 2**64, 2**64 + 1, "C++", "C#", -1, "3.1", "3.10"]
    assert len({class_of(label) for label in labels} - {None}) == len(labels)
    assert {class_of(x) for x in [None, "", "  ", float("nan"), ["a"], {}, "x" * 2000]} == {None}


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_start_with_almost_nothing(count):
    learner = learner_with()
    assert learner.fit([f"rare{n}" for n in range(count)], list("abc"[:count])) is None
    assert learner.obstacle


@pytest.mark.parametrize("phrases", [False, True])
@pytest.mark.parametrize(
    ("stoplist", "weights"), [*((s, "counts") for s in STOPLISTS), *(("none", w) for w in WEIGHTS)]
)
def test_every_method_gives_a_sound_snapshot(stoplist, weights, phrases):
    settings = {
        "stoplist.method": stoplist,
        "stoplist.always_stop": ["of"] if stoplist == "fixed" else [],
        "weights.method": weights,
        "tokenizer.phrases": phrases,
    }
    tiny = ["one", "two", "", "four"], list("aabb")
    for texts, labels in tiny, (["same words"] * 6, list("aabbcc")), labelled(300, "abc"):
        snapshot = learner_with(settings).fit(texts, labels)
        assert Snapshot.from_bytes(snapshot.to_bytes()).version == snapshot.version
    if stoplist != "hyperplane":  # Its vectors need more text than this.
        assert weight(snapshot, "aish") > 0


def test_with_one_class_left_the_last_good_model_stays():
    learner = learner_with({"window.documents": 100})
    stream(learner, *labelled(200))
    versions = [version for version, _ in stream(learner, *labelled(400, ["red"]))]
    assert learner.reason == "one_class"
    assert set(versions[200:]) == {learner.snapshot.version}
    assert weight(learner.snapshot, "blueish") > 0


def test_a_third_class_appears_and_the_first_leaves():
    learner = learner_with({"window.documents": 200})
    stream(learner, *labelled(300))
    stream(learner, *labelled(300, ["blue", "green"]))
    assert set(learner.snapshot.origin.classes) == {"blue", "green"}
    assert weight(learner.snapshot, "greenish") > 0
    assert weight(learner.snapshot, "redish") is None


def test_a_minority_keeps_its_terms_with_one_percent_labelled():
    learner = learner_with({"window.documents": 2000})
    texts, labels = labelled(60_000, ("common", "rare"), weights=(99, 1))
    labels = [label if n % 100 == 0 else None for n, label in enumerate(labels)]
    list(learner.run(Observations.of(texts, labels, learner.settings.tokenizer)))
    assert weight(learner.snapshot, "rareish") > 0 == weight(learner.snapshot, "the")


def test_a_term_seen_once_is_not_in_the_snapshot():
    texts, labels = labelled(100)
    texts[5] += " hunter2 hunter2"
    assert weight(learner_with().fit(texts, labels), "hunter2") is None
    assert weight(learner_with({"stoplist.min_documents": 1}).fit(texts, labels), "hunter2") > 0


def test_a_word_seen_four_times_a_refresh_gets_scored():
    learner = learner_with({"window.documents": 1000, "refresh.documents": 100})
    for seed in range(50):
        texts, labels = labelled(96, seed=seed)
        stream(learner, [*texts, *["steady"] * 4], [*labels, *["red"] * 4])
    assert weight(learner.snapshot, "steady") > 0


def test_a_phrase_needs_three_documents():
    texts, labels = labelled(60)
    texts += [f"{pair} only{n}" for n, pair in enumerate(["not good"] * 3 + ["so bad"] * 2)]
    snapshot = learner_with({"tokenizer.phrases": True}).fit(texts, labels + ["green"] * 5)
    assert set(kernel.features(snapshot.table, ["not good, so bad"])[0]) >= {"not good"}
    assert weight(snapshot, "so bad") is None


def test_methods_that_need_no_labels_learn_without_them():
    learner = learner_with({"stoplist.method": "none", "weights.method": "tfidf"})
    _, features = stream(learner, labelled(100)[0], [None] * 100)[-1]
    assert features and "the" not in features


def test_refreshes_follow_the_count_and_event_time():
    def gaps(settings):
        learner, (texts, labels) = learner_with(settings), labelled(3000)
        versions = [version for version, _ in stream(learner, texts, labels, list(range(3000)))]
        return np.diff([n for n in range(2000, 3000) if versions[n] != versions[n - 1]])

    assert set(gaps({"window.documents": 1000, "refresh.documents": 150})) == {150}
    assert set(gaps({"window.documents": 1000, "refresh.interval": 50})) == {51}


def test_drift_brings_the_refresh_forward_and_a_steady_stream_does_not():
    for on_drift in True, False:
        settings = {"window.documents": 3000, "refresh.documents": 3000}
        learner = learner_with(settings | {"refresh.on_drift": on_drift})
        stream(learner, *labelled(6600))
        assert learner.drift.alarms == 0
        stream(learner, *labelled(500, ["green", "pink"]))
        assert ("green" in learner.snapshot.origin.classes) == on_drift


def test_an_enum_or_bytes_names_a_class():
    assert class_of(Enum("Kind", "SPAM").SPAM) == class_of(b"Spam") == "spam"


def test_a_list_names_each_of_its_classes_once():
    tags = ["B", "a", "b ", None, ["nested"]]
    assert classes_of(tags) == classes_of({"a", "b"}) == classes_of(np.array(["b", "a"]))
    assert [classes_of(x) for x in (tags, "a", [], list(range(101)))] == [
        ("a", "b"),
        ("a",),
        (),
        (),
    ]
    assert classes_of_each([1, True, "1"]) == [("1",), ("true",), ("1",)]


@pytest.mark.parametrize(
    ("stoplist", "weights"),
    [("chi2", "surface"), ("mi", "surface-tf"), ("chi2", "tfidf-boosted"), ("fused", "fused")],
)
def test_a_class_that_is_only_ever_a_second_tag_is_learnt(stoplist, weights):
    texts, labels = labelled(300, "abc")
    tagged = [n % 4 == 0 for n in range(300)]
    texts = [text + " urgent" * tag for text, tag in zip(texts, tagged, strict=True)]
    labels = [[label, "z"] if tag else label for label, tag in zip(labels, tagged, strict=True)]
    settings = {"stoplist.method": stoplist, "weights.method": weights}
    snapshot = learner_with(settings).fit(texts, labels)
    assert snapshot.origin.classes["z"] == 75
    assert weight(snapshot, "urgent") > weight(snapshot, "the")


@pytest.mark.parametrize(("refresh", "grace"), [(None, 400), (100, 0)])
def test_only_a_full_windows_default_refresh_can_wait_and_not_past_a_window(refresh, grace):
    settings = {"window.documents": 500, "refresh.documents": refresh, "refresh.on_drift": False}
    learner, rows, waits = learner_with(settings), zip(*labelled(1100), strict=True), []
    for number, (text, label) in enumerate(rows, 1):
        learner.add(Observations.of([text], [label], learner.settings.tokenizer))
        waits.append(learner.due and learner.can_wait)
        if number in (100, 500):
            learner.refresh()
    assert waits == [False] * 599 + [True] * grace + [False] * (501 - grace)

import pickle

import numpy as np
import pytest

from benchmarks.streams import Stream
from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot import kernel
from termsieve.models.snapshot.snapshot import WARMING, Rule, Snapshot
from termsieve.models.tuning import tuner
from termsieve.models.tuning.classifiers import CLASSIFIERS
from termsieve.models.tuning.recipe import Recipe
from termsieve.models.tuning.replay import Replay
from termsieve.models.window.observations import Observations
from termsieve.schema import build
from tests.support.topical import columns, topical


def streamed(texts, labels, settings=None, snapshot=None, batch=10**9):
    """The learner afterwards, and each document's features."""
    learner, features = Learner(build(ModelSettings, settings or {}), snapshot=snapshot), []
    for start in range(0, len(texts), batch):
        part = slice(start, start + batch)
        for step in learner.run(
            Observations.of(texts[part], labels[part], learner.settings.tokenizer)
        ):
            features += kernel.features(step.snapshot.table, texts[part][step.rows])
    return learner, features


def skewed(count, seed=0):
    """One large class, little signal and many rare words, which mislead naive Bayes."""
    rng = np.random.default_rng(seed)
    y = rng.choice(3, count, p=[0.7, 0.2, 0.1]).tolist()
    texts = [" ".join(f"w{n}" for n in rng.zipf(1.1, 12)) for _ in y]
    return [f"{t} hint{c}" if rng.random() < 0.2 else t for t, c in zip(texts, y, strict=True)], y


def titled(count):
    """Only the first two words tell the class. The same words follow at random."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=count).tolist()
    words = [[*(20 * c + rng.integers(20, size=2)), *rng.integers(60, size=25)] for c in y]
    return [" ".join(f"w{n}" for n in each) for each in words], y


def test_it_backs_away_from_a_scale_that_harms_naive_bayes():
    stream, bold = Stream.of("", *skewed(3000)), Recipe(scale=4)
    tuned, fixed = (
        stream.right(
            stream.features({"tuning.classifier": name}, tuner.Tuner(None, bold)), "naive-bayes"
        )
        for name in ("any", "none")
    )
    assert tuned[1000:].mean() > 0.68 > fixed[1000:].mean() + 0.1


def test_it_finds_that_the_first_words_matter_and_says_so():
    learner, _ = streamed(*titled(2500))
    tuning = learner.snapshot.origin.tuning
    assert tuning.recipe.lead > Recipe().lead and " went from " in tuning.reason
    assert all(emitted > baseline + 0.05 for emitted, baseline in tuning.accuracy.values())


def test_among_equally_good_recipes_it_takes_a_smaller_output():
    texts, labels = columns(topical(2500, signal=0.5))
    noise = np.random.default_rng(0).integers(3000, size=(len(texts), 60))
    texts = [text + "".join(f" n{n}" for n in row) for text, row in zip(texts, noise, strict=True)]
    stream = Stream.of("", texts, labels)
    tuned, fixed = (stream.features({"tuning.classifier": name}) for name in ("any", "none"))
    assert tuned.nnz < 0.95 * fixed.nnz
    assert (stream.accuracies(tuned) > stream.accuracies(fixed) - 0.5).all()


def test_each_named_classifier_gets_its_own_scale():
    scales = {
        name: streamed(*skewed(2000), {"tuning.classifier": name})[0].tuner.tuning.recipe.scale
        for name in ("naive-bayes", "logistic")
    }
    assert scales["logistic"] > 2 * scales["naive-bayes"]


@pytest.mark.parametrize(
    "settings",
    [{"tuning.classifier": "none"}, {"stoplist.fraction": 0.5}, {"weights.method": "tfidf"}],
)
def test_what_the_user_chose_is_measured_and_never_tuned(settings):
    tuning = streamed(*titled(1000), settings)[0].snapshot.origin.tuning
    assert tuning.recipe == Recipe() and tuning.accuracy.keys() == set(CLASSIFIERS)


def test_the_live_accuracy_is_that_of_classifiers_on_the_real_output(monkeypatch):
    rounds = []
    monkeypatch.setattr(tuner, "Replay", lambda each: rounds.append(each) or Replay(each))
    texts, labels = columns(topical(700, signal=0.05))
    learner, _ = streamed(texts, labels)
    count, tuning = len(rounds[-1].lengths), learner.tuner.tuning
    stream = Stream.of("", texts, labels)
    features = stream.features({})[6 : 6 + count]  # The first six come before any refresh.
    scored = Stream.of("", texts[6 : 6 + count], labels[6 : 6 + count])
    for name, (emitted, _) in tuning.accuracy.items():
        right = scored.right(features, name)[-tuning.documents :]
        assert 0.4 < emitted == pytest.approx(right.mean(), abs=0.005)


def test_batching_and_pickling_change_nothing():
    texts, labels = titled(900)
    (whole, features), (_, again) = streamed(texts, labels), streamed(texts, labels, batch=37)
    assert features == again and whole.tuner.tuning.recipe != Recipe()
    assert pickle.loads(pickle.dumps(whole)).refresh().version == whole.refresh().version


def test_a_new_learner_resumes_from_the_stored_recipe_unless_the_classifier_changed():
    texts, labels = titled(1500)
    stored = Snapshot.from_bytes(streamed(texts, labels)[0].snapshot.to_bytes())
    recipes = {}
    for name in "any", "none":
        successor = Learner(build(ModelSettings, {"tuning.classifier": name}), snapshot=stored)
        successor.add(Observations.of(texts, labels, stored.tokenizer))
        recipes[name] = successor.refresh().origin.tuning.recipe
    assert recipes["any"] == stored.origin.tuning.recipe != recipes["none"] == Recipe()


def test_fit_tunes_too_even_on_a_collection_sorted_by_label():
    texts, labels = zip(
        *sorted(zip(*titled(2000), strict=True), key=lambda row: row[1]), strict=True
    )
    assert Learner(ModelSettings()).fit(texts, labels).origin.tuning.recipe.lead > Recipe().lead


@pytest.mark.parametrize("classes", [2, 1000])
def test_the_work_is_bounded_whatever_the_classes(classes, monkeypatch):
    cells = []

    def replay(each):
        cells.append(len(each.keys) * (1 + len(set(each.classes.tolist())) / 20))
        return Replay(each)

    monkeypatch.setattr(tuner, "Replay", replay)
    texts, labels = columns(topical(6000, range(classes), length=60))
    streamed([*texts[:50], "huge " * 10**5, *texts[51:]], labels)
    passes = 3 + 2 * len(tuner.LADDERS) / 3
    assert cells and sum(cells) * passes < tuner.BUDGET


def test_an_opening_run_of_one_class_does_not_handicap_naive_bayes(monkeypatch):
    rng = np.random.default_rng(0)
    labels = [0] * 1000 + rng.integers(2, size=1500).tolist()
    habits = rng.gamma(8, size=(2, 2000)) / np.arange(1, 2001)
    habits[1, :100] = habits[0, :100]  # The stop words.
    words = (rng.choice(2000, 150, p=habits[c] / habits[c].sum()) for c in labels)
    texts = [" ".join(f"w{n}" for n in each) for each in words]
    learner, features = streamed(texts[:100], labels[:100])
    assert learner.model.version == WARMING and set(features[-1]) == set(texts[99].split())
    stream = Stream.of("", texts, labels)
    muted = stream.right(stream.features({}), "naive-bayes")[-1300:].mean()
    monkeypatch.setattr("termsieve.models.learner.MUTED", Rule())
    assert muted > stream.right(stream.features({}), "naive-bayes")[-1300:].mean() + 0.1

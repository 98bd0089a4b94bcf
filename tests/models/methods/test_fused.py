import random
import tracemalloc

import numpy as np
import pytest

from benchmarks.streams import COUNTS, Stream
from termsieve.models.learner import Learner
from termsieve.models.methods import fused, prior
from termsieve.models.methods.selection import select
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot import kernel
from termsieve.models.tuning.recipe import Recipe, Tuning
from termsieve.models.tuning.tuner import Tuner
from termsieve.schema import build
from tests.support.oracles import labelled
from tests.support.topical import by_term, columns, evidence_from, topical


def fitted(texts, labels, settings=None, **recipe):
    """With a fixed recipe: the tuner has tests of its own."""
    learner = Learner(build(ModelSettings, {"tuning.classifier": "none"} | (settings or {})))
    learner.tuner = Tuner(None, Recipe(**recipe))
    return learner.fit(texts, labels)


def weights_of(snapshot):
    return dict(zip(snapshot.terms.tolist(), snapshot.weights.tolist(), strict=True))


def test_values_worked_by_hand():
    evidence = evidence_from(["all own own", "all own", "all few", "all few"], list("aabb"))
    smoothing = 2.2 * 2**0.25 / 4
    height = np.log2((2 + smoothing) / smoothing)
    assert by_term(evidence, fused.ranking(evidence, Recipe()).scores)["own"] == pytest.approx(
        height
    )
    recipe = Recipe(3, sharpness=2, support=1, taper=0.5, doubt=0.5, floor=0.2, topicality=0.25)
    weights = fused.weights(evidence, recipe)
    values = by_term(evidence, weights.values)
    assert values["own"] == pytest.approx((height**2 + 0.25 / 3 + 0.04) * (4 / 3) ** 0.5 * 3)
    rarity = np.log(5 / 4) / np.log(5 / 2)
    assert values["all"] == pytest.approx((0.25 / 5 + 0.04) * rarity**0.5 * 5)
    assert (weights.unknown, weights.rescale) == pytest.approx((0.25 + 0.04, 3 * 2**0.5))


def test_a_recipe_can_go_as_far_as_plain_counts():
    plain = Recipe(sharpness=0, support=0, cut=0, trim=0, lead=0, taper=0)
    snapshot = select(evidence_from(*labelled(200)), Tuning(plain))
    (features,) = kernel.features(snapshot.table, ["the redish unheard w1"])
    assert features == dict.fromkeys(["the", "redish", "unheard", "w1"], 1)


def test_a_snapshot_is_a_function_of_the_evidence_and_the_recipe():
    evidence = evidence_from(*labelled(200))
    recipes = Recipe(), Recipe(smoothing=9), Recipe()
    first, other, again = (select(evidence, Tuning(each)).version for each in recipes)
    assert first == again != other


def styled(count, seed=0):
    """Classes that differ only in how often they use 30 common words. Rarer words are chance."""
    rng = np.random.default_rng(seed)
    y = rng.choice(2, count, p=[0.7, 0.3])
    habits = rng.dirichlet(np.full(30, 60), 2)
    texts = [
        " ".join(f"c{n}" for n in rng.choice(30, 60, p=habits[label]))
        + "".join(f" r{n}" for n in rng.integers(20_000, size=60))
        for label in y
    ]
    return texts, y


def test_where_only_common_words_tell_the_class_they_are_what_counts():
    stream = Stream.of("", *styled(3000))
    ours, plain = stream.features({}), stream.features(COUNTS)
    for classifier in "naive-bayes", "softmax":
        accuracy = [stream.right(each, classifier)[1000:].mean() for each in (ours, plain)]
        assert accuracy[0] > accuracy[1] - 0.01


def test_noise_among_rare_terms_does_not_spare_a_common_word_where_others_are_clear():
    texts, labels = labelled(2000)
    rng = random.Random(0)
    texts = [f"{text} id{rng.randrange(1000)} id{rng.randrange(1000)}" for text in texts]
    assert weights_of(fitted(texts, labels))["the"] == 0


COMMON = [f"common{number}" for number in range(20)]


def chatter(count, rng):
    """Each common word is in three documents of five. A class's own word is in three of ten."""
    labels = rng.choices("ab", [4, 1], k=count)
    texts = [" ".join(w for w in COMMON if rng.random() < 0.6) for _ in labels]
    return [
        f"{t} own{c}" if rng.random() < 0.3 else t for t, c in zip(texts, labels, strict=True)
    ], labels


def ids(count, among, rng):
    return "".join(f" id{rng.randrange(among)}" for _ in range(count))


NUISANCES = {
    "recurring ids": lambda t, c, rng: ([text + ids(60, 60_000, rng) for text in t], c),
    "unique ids in one class": lambda t, c, rng: (
        [text + ids(5 * (label == "a"), 10**12, rng) for text, label in zip(t, c, strict=True)],
        c,
    ),
    "one flood": lambda t, c, rng: ([*t, ids(100_000, 10**12, rng)], [*c, "a"]),
    "a label mistyped twice": lambda t, c, rng: (t, ["aa", "aa", *c[2:]]),
}


@pytest.mark.parametrize("nuisance", NUISANCES)
def test_a_nuisance_does_not_bring_the_stop_words_back(nuisance):
    rng = random.Random(0)
    weights = weights_of(fitted(*NUISANCES[nuisance](*chatter(4000, rng), rng), cut=0.25))
    assert not any(weights[word] for word in COMMON)
    assert weights["owna"] > 0 < weights["ownb"]


def test_one_flood_does_not_rescale_every_document():
    rng = random.Random(0)
    clean = chatter(2000, rng)
    assert fitted(*NUISANCES["one flood"](*clean, rng)).rule.rescale == fitted(*clean).rule.rescale


@pytest.mark.parametrize("classes", [2, 3, 20])
def test_shared_words_are_stopped_and_own_words_kept(classes):
    names = [f"c{number}x" for number in range(classes)]
    weights = weights_of(fitted(*labelled(100 * classes, names)))
    assert weights["the"] == weights["of"] == 0
    assert min(weights[f"{name}ish"] for name in names) > 1


def test_an_even_spread_stops_a_word_only_on_enough_evidence():
    assert weights_of(fitted(["the red", "the blue"] * 4, ["a", "b"] * 4))["the"] > 0
    assert weights_of(fitted(["the red", "the blue"] * 6, ["a", "b"] * 6))["the"] == 0


@pytest.mark.parametrize("share", [1, 0.3])
def test_a_minority_of_one_in_a_hundred_keeps_its_terms(share):
    texts, labels = labelled(4000, weights=(99, 1))
    rng = random.Random(1)
    snapshot = fitted(texts, [label if rng.random() < share else None for label in labels])
    (features,) = kernel.features(snapshot.table, ["the blueish of w1 w2"])
    assert "the" not in features and max(features, key=features.get) == "blueish"


@pytest.mark.parametrize("share", [1, 0.05])
def test_noise_in_a_skewed_stream_does_not_turn_naive_bayes_to_the_small_classes(share):
    rng = np.random.default_rng(0)
    y = rng.choice(4, 3000, p=[0.75, 0.17, 0.05, 0.03])
    texts = [" ".join(f"w{n}" for n in rng.zipf(1.2, 200)) for _ in y]
    stream = Stream.of("", texts, y.tolist()).labelled(share)
    assert stream.right(stream.features({}), "naive-bayes")[1000:].mean() > 0.65


def test_a_tiny_class_does_not_claim_a_word_that_a_large_one_uses_as_much():
    texts = ["rain"] * 90 + ["sun"] * 110 + ["rain"] * 2
    snapshot = fitted(texts, ["wet"] * 100 + ["dry"] * 100 + ["odd"] * 2)
    (category,) = snapshot.rows["category"][snapshot.find(["rain"])]
    assert list(snapshot.origin.classes)[category] == "wet"


def test_a_long_document_loses_a_larger_share_than_a_short_one():
    snapshot = fitted(*columns(topical(600)), trim=70, lead=0)
    unknown = [f"new{number}" for number in range(150)]
    strong = [f"own0x{number}" for number in range(50)]
    texts = [" ".join(unknown[:3] + strong[:1]), " ".join(unknown + strong * 2)]
    short, long = kernel.features(snapshot.table, texts)
    assert set(short) == {*unknown[:3], strong[0]} and set(long) == set(strong)
    mean = snapshot.rule.rescale / len(long) ** snapshot.rule.taper
    assert np.mean(list(long.values())) == pytest.approx(mean, abs=0.001)


@pytest.mark.parametrize("settings", [{"stoplist.method": "none"}, {"stoplist.fraction": 0.5}])
def test_a_chosen_stoplist_turns_trimming_off(settings):
    assert fitted(*labelled(100)).rule.trim and not fitted(*labelled(100), settings).rule.trim


@pytest.mark.parametrize("classes", [2, 10])
def test_a_fraction_stops_rare_terms_before_the_classes_own(classes):
    names, rng = [f"c{number}x" for number in range(classes)], random.Random(0)
    texts, labels = columns(topical(100 * classes, names, signal=0.3))
    texts = [text + ids(20, 10**12, rng) for text in texts]
    weights = weights_of(fitted(texts, labels, {"stoplist.fraction": 0.9}))
    assert all(weight for term, weight in weights.items() if term.startswith("own"))


def test_one_document_cannot_make_a_term_heavy_by_repeating_it():
    texts, labels = labelled(200)
    weights = weights_of(fitted([*texts, "spam " * 50_000, "spam"], [*labels, "red", "red"]))
    assert weights["spam"] < weights["redish"]


def test_the_planes_sort_words_that_no_labelled_document_holds():
    texts, labels = columns(topical(1000, signal=0.4))
    # Alike in how often they occur: one follows a class, the other falls anywhere.
    texts[30:] = [
        text + " follower" * (label == "a") + " stray" * (number % 3 == 0)
        for number, (text, label) in enumerate(zip(texts[30:], labels[30:], strict=True))
    ]
    evidence = evidence_from(texts, labels[:30] + [None] * 970)
    votes = by_term(evidence, prior.votes(evidence, 5).toarray().T)
    assert votes["follower"][evidence.classes.index("a")] > 0.9 * votes["follower"].sum()
    assert votes["follower"].sum() < 5
    weights = weights_of(select(evidence, Tuning(Recipe(sharpness=1))))
    assert weights["follower"] > 2 * weights["stray"]


def test_plentiful_labels_outweigh_the_planes():
    texts, labels = columns(topical(2000, signal=0.4))
    # The unlabelled documents tie the word to one class; the labelled ones show it everywhere.
    texts = [t + " disputed" * (n < 1000 or labels[n] == "a") for n, t in enumerate(texts)]
    assert weights_of(fitted(texts, labels[:1000] + [None] * 1000))["disputed"] == 0


def test_a_labelled_window_trains_no_embeddings():
    assert prior.votes(evidence_from(*labelled(100)), 5) is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("phrases", [False, True])
def test_any_tiny_window_gives_usable_weights_and_the_same_twice(phrases):
    rng, settings = random.Random(0), {"tokenizer.phrases": phrases}
    for _ in range(150):
        labels = list("aabb") + rng.choices(["a", "c", None, None], k=rng.randrange(6))
        words = rng.choice(["x", "xy", "tuvwxyz"])
        texts = [" ".join(rng.choices(words, k=rng.randrange(4))) for _ in labels]
        texts[rng.randrange(len(texts))] += " x"
        snapshot = fitted(texts, labels, settings)
        assert np.isfinite(snapshot.weights).all() and np.isfinite(snapshot.rows["score"]).all()
        assert snapshot.version == fitted(texts, labels, settings).version


def test_thousands_of_classes_need_no_table_of_terms_by_classes():
    numbers = [number % 3000 for number in range(9000)]
    texts = ["the " + " ".join(f"w{n}x{k}" for k in range(8)) for n in numbers]
    texts = [f"{text} id{number}" for number, text in enumerate(texts)]  # Copies would count once.
    evidence = evidence_from(texts, [f"c{n}" for n in numbers[:6000]] + [None] * 3000)
    select(evidence_from(texts[:2] * 3, list("abab") + [None] * 2))  # Compile first.
    tracemalloc.start()
    weights = weights_of(select(evidence))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3000 * len(weights) * 4 / 4  # A quarter of such a table in single precision.
    assert weights["the"] == 0 < weights["w7x0"]

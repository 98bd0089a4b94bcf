import random
import threading

import numpy as np
import pytest
from gensim.models import Word2Vec

from termsieve.models.learner import Learner
from termsieve.models.methods import hyperplane
from termsieve.models.settings import ModelSettings
from termsieve.models.text.terms import Terms
from termsieve.models.text.tokenizer import tokenize
from termsieve.models.vectors import skipgram
from termsieve.models.vectors.embeddings import Embeddings
from termsieve.models.vectors.table import WordVectors
from termsieve.models.window.observations import Observations
from termsieve.schema import build
from tests.support.oracles import labelled
from tests.support.waiting import wait_until


def learner_with(settings=None, background=False):
    quick = {"stoplist.method": "hyperplane", "skipgram.dimensions": 8, "skipgram.epochs": 2}
    return Learner(build(ModelSettings, quick | (settings or {})), Embeddings(None, background))


def vectors_of(learner):
    evidence = learner.evidence()
    terms, values = learner.embeddings.skipgram(evidence)
    return dict(zip(evidence.terms.take(terms).tolist(), values.tolist(), strict=True))


@pytest.fixture
def lessons(monkeypatch):
    """Each training's lesson and result."""
    given, train = [], skipgram.train

    def spy(lesson, earlier):
        given.append((lesson, result := train(lesson, earlier)))
        return result

    monkeypatch.setattr(skipgram, "train", spy)
    return given


def keys(*terms):
    return Terms.of(terms).keys.tolist()


@pytest.mark.parametrize("tokenizer", ["phrases", "stems"])
def test_survivors_keep_their_vectors_and_only_new_words_are_trained(lessons, tokenizer):
    learner = learner_with({"window.documents": 3, f"tokenizer.{tokenizer}": True})
    learner.fit(["departing soon", "staying put", "staying shared"], "abb")
    before = vectors_of(learner)
    assert set(before) == {"departing", "soon", "staying", "put", "shared"}

    learner.fit(["arriving shared"], "a")
    after = vectors_of(learner)
    (_, _), (lesson, result) = lessons
    assert [lesson.keys[words].tolist() for words in lesson.documents] == [
        keys("arriving", "shared")
    ]
    assert sorted(result.keys) == sorted(keys("staying", "put", "shared", "arriving"))
    assert after["staying"] == before["staying"]
    assert after["shared"] == pytest.approx(before["shared"], abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_a_long_stream_trains_its_share_whatever_the_documents_lengths(monkeypatch, lessons, seed):
    monkeypatch.setattr(skipgram, "HEAD_START", 0)
    rng, learner, lengths = random.Random(seed), learner_with({"skipgram.share": 0.1}), []
    learner.fit(["first words"] * 4, "aabb")
    for _ in range(15):
        new = [rng.choice([0, 1, 5, 200]) for _ in range(rng.choice([1, 3, 50]))]
        learner.fit([" ".join(rng.choices("abcdefg", k=n)) for n in new], ["a"] * len(new))
        lengths += new
    trained = sum(each.epochs * sum(map(len, each.documents)) for each, _ in lessons[1:])
    assert trained == pytest.approx(0.1 * sum(lengths), abs=400)


def test_the_first_training_is_the_papers_on_the_newest_words(lessons):
    texts, labels = labelled(400)
    learner_with({"skipgram.tokens": 1200, "skipgram.epochs": 5}).fit([*texts, ""], [*labels, None])
    ((lesson, _),) = lessons
    assert (len(lesson.documents), lesson.epochs, lesson.rate) == (200, 5, 0.025)
    assert lesson.keys[lesson.documents[-1]].tolist() == keys(*texts[-1].lower().split())


def test_training_gives_what_gensim_gives_with_a_vocabulary_that_it_built():
    documents = list(np.random.default_rng(0).zipf(1.3, (40, 100)) % 900)
    result = skipgram.train(
        skipgram.Lesson(np.arange(1, 901, dtype="u8"), documents, 2, 0.03, 8), None
    )

    paper = {"sg": 1, "negative": 5, "min_count": 1, "workers": 1, "sorted_vocab": 0}
    model, words = Word2Vec(vector_size=8, alpha=0.03, **paper), np.concatenate(documents)
    model.build_vocab_from_freq({f"w{key - 1}": (words == key - 1).sum() for key in result.keys})
    model.train([[f"w{word}" for word in each] for each in documents], total_examples=40, epochs=2)
    assert len(result.keys) == len(set(words))
    assert np.array_equal(result.values, np.stack([model.wv.vectors, model.syn1neg], axis=1))


def test_the_same_stream_gives_the_same_vectors_and_a_new_length_starts_again():
    learners, (texts, labels) = [learner_with(), learner_with()], labelled(300)
    for learner in learners:
        for start in 0, 100, 200:
            learner.fit(texts[start : start + 100], labels[start : start + 100])
    assert vectors_of(learners[0]) == vectors_of(learner)
    learner.settings = learner_with({"skipgram.dimensions": 3}).settings
    assert np.shape(list(vectors_of(learner).values())) == (len(vectors_of(learners[0])), 3)


def test_a_snapshot_does_not_wait_for_training_in_the_background(monkeypatch):
    go, train = threading.Event(), skipgram.train
    monkeypatch.setattr(skipgram, "train", lambda *given: go.wait(60) and train(*given))
    learner, stream = learner_with(background=True), labelled(300)

    first = learner.fit(*stream)
    assert {"the", "of"} <= set(first.stoplist()) and not learner.due
    go.set()
    wait_until(lambda: learner.due, "the end of training to ask for a refresh")
    assert learner.refresh().rows.tolist() == learner_with().fit(*stream).rows.tolist()

    # A short training asks for a refresh only if no later document is going to.
    learner.fit(["a little more"], ["red"])
    wait_until(lambda: learner.due, "the next training")
    learner.add(Observations.of(["and more"], ["red"], learner.settings.tokenizer))
    assert not learner.due
    assert "little" in vectors_of(learner)
    wait_until(lambda: learner.due, "the last training")
    learner.settings = ModelSettings()  # As after a reload.
    assert learner.refresh() and not learner.due


def test_vectors_from_a_few_documents_do_not_judge_a_backlog(monkeypatch):
    learner, go, train = learner_with(background=True), threading.Event(), skipgram.train
    learner.fit(["a first", "few words"] * 2, ["red", "blue"] * 2)
    wait_until(lambda: learner.due, "the first training")
    monkeypatch.setattr(skipgram, "train", lambda *given: go.wait(60) and train(*given))
    snapshot = learner.fit(*labelled(300))
    go.set()
    assert snapshot.rows["score"][snapshot.find(["redish", "blueish"])].all()


def test_distances_by_a_files_vectors_with_stems_and_phrases():
    words = {"wonderful": 3, "wonders": 1, "plain": 0, "terrible": -4}
    values = np.array([[x, 0] for x in words.values()], np.float32)
    settings = learner_with({"tokenizer.stems": True, "tokenizer.phrases": True}).settings
    learner = Learner(settings, Embeddings(WordVectors.of_words(list(words), values, "sum")))
    learner.fit(["wonderful wonders plain", "plain terrible"] * 2, "abab")
    evidence = learner.evidence()
    scores = dict(zip(evidence.terms.tolist(), hyperplane.ranking(evidence).scores, strict=True))
    # The centroids are at 4/3 and -2, and a file's vector counts for more in more documents.
    assert scores["wonderful"] == pytest.approx((3 + 1 / 3) * np.sqrt(2))
    assert scores["plain"] == pytest.approx(1 / 3 * np.sqrt(4))
    assert scores["wonde"] == scores["wonderful wonders"] == scores["wonderful"]
    assert scores["wonders plain"] == scores["wonders"]
    assert scores["terri"] == scores["plain terrible"] == scores["terrible"]


def test_an_erased_documents_own_word_leaves_the_snapshot_and_the_vectors(lessons):
    learner, (texts, labels) = learner_with({"stoplist.min_documents": 1}), labelled(50)
    tokens = tokenize([*texts, "the hunter2"])
    learner.add(Observations(tokens, [*labels, "red"], list(range(51))))
    assert "hunter2" in learner.refresh().terms.tolist()
    learner.add(Observations(tokenize(["", "the end"]), [None, "red"], [50, 51], tombstones={0}))
    assert "hunter2" not in learner.refresh().terms.tolist()
    assert [keys("hunter2")[0] in result.keys for _, result in lessons] == [True, False]


def test_a_failure_in_the_background_reaches_the_learner(monkeypatch):
    monkeypatch.setattr(skipgram, "train", lambda *_: 1 / 0)
    learner = learner_with(background=True)
    learner.fit(*labelled(50))
    wait_until(lambda: learner.due, "the failure")
    with pytest.raises(ZeroDivisionError):
        learner.refresh()

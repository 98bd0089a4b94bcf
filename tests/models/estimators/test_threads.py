import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from termsieve import CosineClassifier, Sieve, SieveVectorizer
from tests.support.ecosystem import corpus, rows

THREADS, EACH = 4, 300


@pytest.fixture(autouse=True)
def eager_switching():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


def together(work):
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(lambda seed: work(*corpus(EACH, seed=seed)), range(THREADS)))


def test_threads_share_a_sieve_and_lose_no_document():
    sieve = Sieve(refresh=100)

    def work(texts, labels):
        for number, (text, label) in enumerate(zip(texts, labels, strict=True)):
            sieve.transform_one(text)
            sieve.learn_one(text, label)
            if number % 100 == 99:
                pickle.loads(pickle.dumps(sieve)).refresh_now()

    together(work)
    assert sieve.refresh_now().origin.classes == dict.fromkeys(["neg", "pos"], THREADS * EACH // 2)
    assert sieve.clone().snapshot.version == "warming"


def test_threads_share_a_classifier():
    classifier = CosineClassifier(refresh=100)

    def work(texts, labels):
        for number, (text, label) in enumerate(zip(texts, labels, strict=True)):
            classifier.learn_one(text, label)
            if number % 20 == 0:
                assert classifier.predict_one(text) in (None, "neg", "pos")

    together(work)
    classifier.refresh_now()
    assert classifier.predict_proba_one("") == {"neg": 0.5, "pos": 0.5}
    assert classifier.predict_one("worst waste") == "neg"


def test_threads_share_a_vectorizer_and_each_term_has_one_column():
    vectorizer = SieveVectorizer(n_features=2000, refresh=100)

    def work(texts, labels):
        for start in range(0, EACH, 15):
            batch = texts[start : start + 15]
            vectorizer.partial_fit(batch, labels[start : start + 15])
            found = rows(vectorizer.transform(batch), vectorizer.get_feature_names_out())
            assert all(
                term in text.lower() for row, text in zip(found, batch, strict=True) for term in row
            )

    together(work)
    assert len(set(vectorizer.get_feature_names_out())) == 2000
    assert vectorizer.stream_.refresh().origin.documents == THREADS * EACH

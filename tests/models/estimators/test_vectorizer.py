import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from termsieve import Sieve, SieveVectorizer
from tests.support.ecosystem import corpus, rows


def topic(name, count=100):
    """Two classes whose words no other topic has."""
    texts = [f"{name}{n % 2} {name}x{n % 10} common" for n in range(count)]
    return texts, [n % 2 for n in range(count)]


@pytest.mark.parametrize("classifier", [MultinomialNB, LinearSVC])
def test_grid_search(classifier):
    grid = {
        "sievevectorizer__fraction": np.array([0.5, 0.999]),
        "sievevectorizer__window": np.array([150]),
    }
    search = GridSearchCV(make_pipeline(SieveVectorizer(), classifier()), grid, cv=2)
    search.fit(*map(np.array, corpus(300)))
    assert search.best_params_["sievevectorizer__fraction"] == 0.5
    assert search.score(*corpus(100, seed=1)) > 0.95


def test_fit_transform_is_fit_and_transform():
    texts, labels = corpus(600)
    vectorizer = SieveVectorizer()
    matrix = vectorizer.fit_transform(iter(texts), iter(labels))
    names = vectorizer.get_feature_names_out().tolist()
    assert sparse.issparse(matrix)
    assert (matrix != vectorizer.transform(texts)).nnz == 0
    assert len(set(names)) == len(names) == matrix.shape[1]
    assert "worst" in names
    assert "the" not in names


def test_fit_learns_every_document_unless_a_window_is_set():
    texts, labels = topic("a", 50_100)
    assert SieveVectorizer().fit(texts, labels).snapshot.origin.documents == 50_100
    assert SieveVectorizer(window=900).fit(texts, labels).snapshot.origin.documents == 900


def test_a_term_without_a_column_is_left_out_and_the_others_keep_their_values():
    vectorizer = SieveVectorizer(stoplist="none").fit(*corpus(200))
    whole = Sieve(model=vectorizer.snapshot).transform_one("unheard worst")
    [row] = rows(vectorizer.transform(["unheard worst"]), vectorizer.get_feature_names_out())
    assert set(whole) == {"unheard", "worst"}
    assert row == {"worst": whole["worst"]}


def test_clone_and_pickle():
    texts, labels = corpus(200)
    vectorizer = SieveVectorizer(phrases=True, always_stop=["gem"]).fit(texts, labels)
    expected = vectorizer.transform(texts)
    assert (pickle.loads(pickle.dumps(vectorizer)).transform(texts) != expected).nnz == 0
    with pytest.raises(NotFittedError):
        clone(vectorizer).transform(texts)
    assert (clone(vectorizer).fit_transform(texts, labels) != expected).nnz == 0
    pinned = clone(SieveVectorizer(model=vectorizer.snapshot))
    assert (pinned.fit_transform(texts) != expected).nnz == 0


def test_columns_stay_put_while_the_window_slides():
    vectorizer, classifier = SieveVectorizer(window=200), MultinomialNB(alpha=0.01)
    met = []
    for name in "abcde":
        texts, labels = topic(name)
        classifier.partial_fit(vectorizer.transform_partial_fit(texts, labels), labels, [0, 1])
        names = vectorizer.get_feature_names_out()
        assert names[: len(met)].tolist() == met
        met = names[: len(vectorizer.columns_.names)].tolist()
        assert f"{name}0" in met
    assert vectorizer.snapshot.find(["a0"])[0] == -1
    assert classifier.score(vectorizer.transform(topic("a")[0]), topic("a")[1]) == 1


def test_labels_cannot_reach_their_own_batch():
    texts, labels = corpus(100, seed=1)
    first, second = (SieveVectorizer().partial_fit(*corpus(100)) for _ in range(2))
    features = [
        rows(each.transform_partial_fit(texts, given), each.get_feature_names_out())
        for each, given in ((first, labels), (second, sorted(labels)))
    ]
    assert features[0] == features[1]
    assert first.snapshot.version != second.snapshot.version


@pytest.mark.filterwarnings("error")
def test_a_new_term_takes_the_column_of_one_that_has_left():
    vectorizer = SieveVectorizer(window=200, n_features=40)
    columns = {}
    for name in "abcdefgh":
        matrix = vectorizer.transform_partial_fit(*topic(name, 200))
        names = vectorizer.get_feature_names_out().tolist()
        columns[name] = names.index(f"{name}0")
        assert f"{name}0" in rows(matrix, np.array(names))[0]
        vectorizer.partial_fit(*topic(name))
        assert vectorizer.get_feature_names_out()[columns[name]] == f"{name}0"
    assert (matrix.shape[1], "a0" in names) == (40, False)


def test_too_few_columns_go_to_the_commonest_terms():
    with pytest.warns(UserWarning, match="n_features"):
        vectorizer = SieveVectorizer(n_features=2).fit(*topic("a"))
    assert vectorizer.get_feature_names_out().tolist() == ["a0", "a1"]


@pytest.mark.parametrize("column", ["body", ["body"]])
def test_in_a_column_transformer(column):
    texts, labels = corpus(100)
    frame = pd.DataFrame({"body": [*texts[:-1], None], "stars": 1})
    both = make_column_transformer((SieveVectorizer(), column), remainder="passthrough")
    assert both.fit_transform(frame, labels).shape == (100, len(both.get_feature_names_out()))
    assert "sievevectorizer__worst" in both.get_feature_names_out()


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["a", "b"], None, "pass y"),
        (["a", "b"], [1, 1], "two classes"),
        (["a", "b"], [1], "2 documents and 1 labels"),
        ([], [], "no text"),
        ("a text", [1], "a single one"),
    ],
)
def test_what_cannot_be_fitted_says_why(texts, labels, message):
    with pytest.raises(ValueError, match=message):
        SieveVectorizer().fit(texts, labels)


@pytest.mark.parametrize("column", [pd.DataFrame, lambda values: np.array(values)[:, None]])
def test_texts_and_labels_as_single_columns(column):
    texts, labels = corpus(50)
    expected = SieveVectorizer().fit_transform(texts, labels)
    assert (SieveVectorizer().fit_transform(column(texts), column(labels)) != expected).nnz == 0


def test_methods_that_need_no_labels():
    vectorizer = SieveVectorizer(stoplist="none", weights="counts")
    assert vectorizer.fit_transform(["a b a", "", "b"]).toarray().sum(axis=1).tolist() == [3, 0, 1]
    assert vectorizer.transform([]).shape == (0, 2)


def test_a_second_column_of_text_is_never_ignored_in_silence():
    texts, labels = corpus(100)
    frame = pd.DataFrame({"title": "headline", "text": texts, "label": labels, "stars": 1})

    def names(columns, **parameters):
        both = make_column_transformer((SieveVectorizer(stoplist="none", **parameters), columns))
        return {name.split("__")[1] for name in both.fit(frame, labels).get_feature_names_out()}

    with pytest.raises(ValueError, match=r"on=\['title', 'text'\]"):
        names(["title", "text"])
    alone = names(["text", "label", "stars"], weights="counts")
    assert alone == names(["title", "text"], on="text", weights="counts")
    assert names(["title", "text"], on=["title", "text"], weights="counts") == alone | {"headline"}


def test_parameters_set_between_batches_take_effect_or_are_refused():
    batches = corpus(200), corpus(50, seed=1)
    changed = {"stoplist": "chi2", "weights": "tfidf", "always_stop": ["worst"]}
    vectorizer = SieveVectorizer().partial_fit(*batches[0]).set_params(**changed)
    matrix = vectorizer.transform_partial_fit(*batches[1])
    expected = Sieve(model=SieveVectorizer(**changed).fit(*batches[0]).snapshot)
    found = rows(matrix, vectorizer.get_feature_names_out())
    assert found == [expected.transform_one(text) for text in batches[1][0]]
    for name, value in {"phrases": True, "window": 10, "n_features": 9, "redact": ["url"]}.items():
        with pytest.raises(ValueError, match=f"{name} cannot change"):
            vectorizer.set_params(**{name: value}).partial_fit(*batches[1])
        vectorizer.set_params(**{name: None})
    assert vectorizer.set_params(phrases=True).fit(*batches[0]).snapshot.tokenizer.phrases


def test_tags_as_lists_or_as_a_matrix():
    texts, labels = corpus(90)
    tags = [[label, "third"] if n % 3 == 0 else [label] for n, label in enumerate(labels)]
    matrix = MultiLabelBinarizer().fit_transform(tags)
    frame = pd.DataFrame(matrix, columns=["neg", "pos", "third"])
    fitted = [
        SieveVectorizer().fit(texts, y).snapshot
        for y in (tags, frame, matrix, sparse.csr_matrix(matrix), matrix.tolist())
    ]
    assert fitted[0].origin.classes == fitted[1].origin.classes
    assert {tuple(each.origin.classes.values()) for each in fitted} == {(45, 45, 30)}

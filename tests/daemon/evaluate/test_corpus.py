import pytest

from termsieve.daemon.config import Config, load_config
from termsieve.daemon.evaluate import corpus
from termsieve.daemon.evaluate.corpus import read_corpus
from termsieve.errors import TermsieveError
from tests.support.topical import saved, topical


def labelled(labels):
    return [{"text": f"word {n}", "label": label} for n, label in enumerate(labels)]


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([], "has no documents"),
        (labelled([None, "", []] * 50), "has a label.*fields.label"),
        (labelled(["Spam", "spam ", "SPAM"] * 50), "only one class"),
        (labelled(["a", "b"] * 20 + [None] * 200), "too few labelled documents: 40"),
        (labelled(range(300)), "takes 300 values.*fields.label"),
        ([{"body": "x", "label": "a"}] * 5, "first 5 records.*rejected.*fields.text"),
        ([{"body": "x", "label": "a"}] * 500, "rejected.*fields.text"),
    ],
)
def test_a_corpus_that_cannot_be_evaluated_says_why(tmp_path, records, message):
    with pytest.raises(TermsieveError, match=message):
        read_corpus(saved(tmp_path / "c.jsonl", records), Config())


def test_bad_rows_are_left_out_and_counted(tmp_path):
    path = saved(tmp_path / "c.jsonl", topical(120))
    path.write_bytes(path.read_bytes() + b'{"text": \n{"label": "a"}\n\xff\n')
    read = read_corpus(path, Config())
    assert len(read.y) == 120
    assert "3 of 123" in read.notes[0] and "line 121" in read.notes[0]


def test_a_sample_spans_the_whole_file_in_order(tmp_path):
    path = saved(tmp_path / "c.jsonl", labelled(n // 1000 for n in range(4000)))
    read = read_corpus(path, Config(), documents=400)
    numbers = [int(text.split()[1]) for text in read.texts]
    assert len(numbers) == 400 and numbers == sorted(numbers)
    assert all(70 < read.labels.count((name,)) < 130 for name in "0123")
    assert "400 of the 4,000" in read.notes[0]


def test_long_texts_make_a_smaller_sample_unless_a_size_is_given(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "CHARACTERS", 15_000)
    path = saved(tmp_path / "c.jsonl", [{"text": "x" * 100, "label": n % 2} for n in range(900)])
    assert len(read_corpus(path, Config()).y) == 150
    assert len(read_corpus(path, Config(), documents=5000).y) == 900


def test_labels_find_their_documents_by_id_and_an_id_is_one_document(tmp_path):
    records = [{"id": 1, "label": "early"}, {"id": "nobody", "label": "a"}]
    for n in range(2000):
        records += [{"id": n, "text": f"word {n}"}, {"id": str(n - 3), "label": "ab"[n % 2]}]
    records += [{"id": 5, "label": ["a", "b"]}, {"id": 6, "text": "edited"}]
    path, config = saved(tmp_path / "c.jsonl", records), load_config(overrides=["fields.id=id"])
    read = read_corpus(path, config)
    assert len(read.documents) == 2000 and "left out: 4 of them" in read.notes[0]
    assert [each[:3] for each in read.documents[4:7]] == [
        ("word 4", ("b",), 3),
        ("word 5", ("a", "b"), 3),
        ("edited", ("b",), 3),
    ]
    assert (read.documents[1].delay, read.documents[-1].classes) == (0, ())
    assert (len(read.y), len(read.single().y)) == (1997, 1996)
    sample = read_corpus(path, config, documents=200)
    assert len(sample.y) > 190 and set(sample.texts) < set(read.texts)


def test_small_classes_become_unlabelled(tmp_path):
    path = saved(tmp_path / "c.jsonl", labelled([*"b" * 60, *"a" * 70, *"ccc", "d"]))
    read = read_corpus(path, Config(), classes=2)
    assert (read.classes, read.labels[-5:]) == (["a", "b"], [("a",), (), (), (), ()])
    assert "only once" in read.notes[0] and "2 largest of 3" in read.notes[1]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("a" * 100 + "b" * 100, True),
        (("a" * 100 + "b" * 100 + "c" * 100) * 2, True),
        ("aabab" * 40, False),
        (("a" * 99 + "b") * 5, False),
    ],
)
def test_sorting_by_label_is_noticed(tmp_path, labels, expected):
    path = saved(tmp_path / "c.jsonl", labelled(labels))
    assert read_corpus(path, Config()).is_sorted() is expected

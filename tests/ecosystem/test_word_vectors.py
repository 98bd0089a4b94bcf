"""Other programs' word vectors, from the file to the output."""

import gzip
import hashlib

import numpy as np
import pytest
from gensim.models import KeyedVectors

from termsieve.errors import ConfigError
from termsieve.models.text.terms import Terms
from termsieve.word_vectors import load_vectors

WORDS = ["Film", "film", "GREAT", "Great", "New_York", ",", "naïve", "ＦＵＬＬ", "電影", "1"]
VALUES = np.arange(30, dtype=np.float32).reshape(10, 3) / 4 - 3


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


def saved(path, words=WORDS, values=VALUES, **options):
    vectors = KeyedVectors(values.shape[1])
    vectors.add_vectors(words, values)
    vectors.save_word2vec_format(str(path), **options)
    return path


def rows(vectors, *terms):
    """Each term's row of VALUES."""
    found, values = vectors.of(Terms.of(terms).keys)
    return {terms[t]: VALUES.tolist().index(v) for t, v in zip(found, values.tolist(), strict=True)}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("word2vec.txt", {}),
        ("word2vec.bin", {"binary": True}),
        ("no extension", {"binary": True}),
        ("word2vec.bin.gz", {"binary": True}),
        ("glove.txt", {"write_header": False}),
    ],
)
def test_each_format_gives_its_words_vectors_to_our_terms(tmp_path, name, options):
    vectors = load_vectors(path := saved(tmp_path / name, **options))
    found = rows(vectors, "film", "great", "new", "york", "naïve", "full", "電影", "1", "other")
    assert found == {"film": 1, "great": 2, "naïve": 6, "full": 7, "電影": 8, "1": 9}
    assert vectors.checksum == hashlib.sha256(path.read_bytes()).hexdigest()


def test_fasttexts_trailing_spaces_a_repeated_word_and_a_broken_character(tmp_path):
    path = tmp_path / "wiki.vec"
    path.write_bytes(b"4 3\r\na -3 -2.75 -2.5 \r\na 9 9 9 \r\n\xe2\x80 9 9 9 \r\nb 0 .25 5e-1 \r\n")
    assert rows(load_vectors(path), "a", "b") == {"a": 0, "b": 4}


def test_a_blank_last_line(tmp_path):
    (path := tmp_path / "glove.txt").write_text("a -3 -2.75 -2.5\n\n")
    assert rows(load_vectors(path), "a") == {"a": 0}


def test_the_copy_is_mapped_and_parsed_once_and_never_needed(tmp_path, cache, monkeypatch):
    path = saved(tmp_path / "vectors.txt")
    assert isinstance(load_vectors(path).values.base, np.memmap)
    with monkeypatch.context() as patch:
        patch.delattr(KeyedVectors, "load_word2vec_format")
        vectors = load_vectors(path)
        assert rows(vectors, "film") == {"film": 1}

    copy = cache / "termsieve" / "vectors" / vectors.checksum
    for damaged in copy, copy.with_suffix(".txt"):
        damaged.write_bytes(damaged.read_bytes()[:20])
        assert rows(load_vectors(path), "1") == {"1": 9}
    monkeypatch.setenv("XDG_CACHE_HOME", str(path))  # Not a folder.
    assert rows(load_vectors(path), "film") == {"film": 1}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("absent", None, "No such file"),
        ("empty", b"", "first line"),
        ("corpus.jsonl", b'{"text": "a b c"}\n', "first line"),
        ("fasttext.bin", b"\xba\x16\x4f\x2f\x0c\0\0\0", "first line"),
        ("none", b"0 3\n", "there are none"),
        ("short", b"3 2\na 1 2\n", "promises 3 words, and 1 follow"),
        ("short.bin", b"2 2\na \0\0\0\0\0\0\0\0b \0", "end of input"),
        ("ragged", b"a 1 2\nb 1 2 3\n", "line 2 is not a word and 2 numbers"),
        ("one number", b"a 1 2\nb 1\n", "line 2 is not a word and 2 numbers"),
        ("words", b"a 1 2\nb one two\n", "convert"),
        ("nan", b"a 1 nan\n", "not finite"),
        ("huge", b"a 1 1e99\n", "not finite"),
        ("wide", b"1 100000\n", "dimensions"),
        ("vast", b"99999999999999 300\n", "more words than"),
        ("cut.gz", gzip.compress(b"a 1 2\n" * 99)[:-12], "ended"),
        ("damaged.gz", gzip.compress(b"a 1 2\n")[:10] + b"\xff" * 20, "decompress"),
        ("damaged.xz", b"not xz at all, by any means", "format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_explained(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(ConfigError, match=f"^vectors.file: .*{name}.*{cause}"):
        load_vectors(tmp_path / name)

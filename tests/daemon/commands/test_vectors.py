"""Word vectors through the command: making them with an encoder, and running with them."""

import hashlib
import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from sklearn.base import clone

from termsieve import Sieve, SieveVectorizer, load, load_vectors
from termsieve.connectors.encoder import SentenceEncoder, files_of
from termsieve.daemon.commands.vectors import make_vectors
from termsieve.daemon.config import load_config
from termsieve.errors import TermsieveError
from termsieve.models.text.tokenizer import tokenize
from tests.support.command import corpus, records, termsieve
from tests.support.oracles import labelled

ENCODER = "Xenova/all-MiniLM-L6-v2"
TEXTS = ["A cat, a dog: 4111111111111111", "The kitten, the invoice, the receipt"] * 2 + ["hunter2"]
COLOURS = {"Redish": [1, 0, 0], "blueish": [-1, 0, 0], "the": [0, 1, 0], "of": [0, 0, 1]}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = (json.dumps({"text": f"{text} n{n}"}) for n, text in enumerate(TEXTS))
    Path("pets.jsonl").write_text("\n".join([*lines, "{}"]))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The encoder, as a user would keep it beside an offline job."""
    in_ci = os.environ.get("CI") == "true"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", not in_ci)
        try:
            files = files_of(ENCODER)
        except TermsieveError:
            if in_ci:
                raise
            pytest.skip(f"{ENCODER} has not been downloaded; CI=true downloads it")
    folder = tmp_path_factory.mktemp("encoder")
    for file in files:
        (folder / file.name).symlink_to(file)
    return folder


def test_an_encoder_gives_a_file_that_gensim_reads_and_that_depends_on_counts_alone(folder):
    options = "--encoder", ENCODER, "--output", "pets.bin", "--words", "100"
    done = termsieve("vectors", "pets.jsonl", *options)
    assert done.returncode == 0 and b"Left out 1 " in done.stderr
    made = KeyedVectors.load_word2vec_format("pets.bin", binary=True)
    assert made.index_to_key[:7] == ["a", "cat", "dog", "invoice", "kitten", "receipt", "the"]
    assert made.vectors.shape == (100, 64)
    assert {*made.index_to_key[7:]} <= {*SentenceEncoder(str(folder)).vocabulary()}
    assert tokenize(made.index_to_key).lists() == [[word] for word in made.index_to_key]
    own = made.vectors_for_all(made.index_to_key[:7])
    assert [own.most_similar(word)[0][0] for word in ("kitten", "receipt")] == ["cat", "invoice"]

    # The same words in other company, and other secrets.
    texts = ["receipt, dog, kitten", "the cat, a invoice"] * 2
    lines = (json.dumps({"text": f"{text} m{n}"}) for n, text in enumerate(texts))
    Path("other.jsonl").write_text("\n".join(lines))
    make_vectors(Path("other.jsonl"), str(folder), Path("other.vec.gz"), load_config(), 100)
    as_text = KeyedVectors.load_word2vec_format("other.vec.gz")
    assert as_text[made.index_to_key] == pytest.approx(made.vectors, abs=1e-5)


def test_a_texts_vector_does_not_depend_on_its_batch(folder):
    encoder, texts, done = SentenceEncoder(str(folder), 1), [*TEXTS, "", "word " * 900], []
    together = encoder.encode(texts, done.append)
    assert together == pytest.approx(np.vstack([encoder.encode([t]) for t in texts]), abs=1e-4)
    assert len(done) > 1 and done[-1] == len(texts)


@pytest.mark.parametrize(
    ("encoder", "output", "overrides", "message"),
    [
        (".", "out", [], "--encoder: . is not usable"),
        ("not/a/folder", "out", [], "--encoder: not/a/folder is not a folder"),
        (".", "pets.jsonl", [], "same file as the input"),
        (".", "absent/out", [], "cannot write absent/out"),
        (".", "out", ["fields.text=body"], "check fields.text"),
    ],
)
def test_a_failure_is_explained_and_leaves_no_file(encoder, output, overrides, message):
    with pytest.raises(TermsieveError, match=message):
        make_vectors(Path("pets.jsonl"), encoder, Path(output), load_config(None, overrides), 100)
    assert [path.name for path in Path().iterdir()] == ["pets.jsonl"]


def test_a_file_serves_the_hyperplane_and_the_vector_and_its_snapshot_refuses_another(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "cache")
    glove = "".join(f"{word} {x} {y} {z}\n" for word, (x, y, z) in COLOURS.items())
    Path("glove.txt").write_text(glove)
    Path("other.txt").write_text(glove.replace("-1", "-2"))
    settings = "emit=vector", "stoplist.method=hyperplane", "stoplist.fraction=0.97"
    run = ["run", *(f"--set={setting}" for setting in settings), "--set"]

    done = termsieve(*run, "vectors.file=glove.txt", "--save-model", "model", stdin=corpus(300))
    first, *_, last = records(done.stdout)
    assert first["termsieve_model"] == "warming"
    assert np.abs(first["vector"]).tolist() == [0.577] * 3
    assert last["vector"] == [1 if last["label"] == "red" else -1, 0, 0]
    assert f"{last['label']}ish" in last["features"] and "the" not in last["features"]
    assert load("model").origin.vectors == hashlib.sha256(glove.encode()).hexdigest()

    done = termsieve(*run, "vectors.file=other.txt", "--model", "model", stdin=corpus(1))
    assert done.returncode and not done.stdout and b"vectors.file: its SHA-256" in done.stderr


def test_the_estimators_give_the_daemons_vectors(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "cache")
    texts, labels = labelled(200)
    labels[::2] = [None] * 100  # So that the vectors serve the default's prior too.
    words, chance = sorted({*" ".join(texts).split()}), np.random.default_rng(0)
    Path("glove").write_text("".join(f"{w} {chance.normal()} {chance.normal()}\n" for w in words))
    lines = (json.dumps({"text": t, "label": y}) for t, y in zip(texts, labels, strict=True))
    run = "run", "--set=emit=vector", "--set=vectors.file=glove"
    outputs = records(termsieve(*run, stdin="\n".join(lines).encode()).stdout)

    options = {"vectors": load_vectors("glove"), "emit": "vector"}
    sieve = Sieve(**options).clone()
    for text, label, output in zip(texts, labels, outputs, strict=True):
        vector = dict(zip(["vector_0", "vector_1"], output["vector"], strict=True))
        assert sieve.transform_one(text) == output["features"] | vector
        sieve.learn_one(text, label)

    pinned = clone(SieveVectorizer(model=sieve.snapshot, **options)).fit(texts, labels)
    matrix = pickle.loads(pickle.dumps(pinned)).transform(texts).toarray()
    expected = [[*sieve.transform_one(text).values()][-2:] for text in texts]
    assert matrix[:, -2:] == pytest.approx(np.array(expected), abs=1e-6)
    without = Sieve()
    without.learn_many(texts, labels)
    assert without.refresh_now().weights.tolist() != sieve.refresh_now().weights.tolist()

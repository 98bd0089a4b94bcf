"""`termsieve vectors`: a file of word vectors, from a corpus's words and a sentence encoder."""

import sys
from pathlib import Path
from typing import BinaryIO

import numpy as np
from msgspec.structs import replace

from termsieve.connectors.encoder import SentenceEncoder
from termsieve.connectors.files.reader import Reader
from termsieve.connectors.files.writer import refuse_overlap, writing
from termsieve.daemon.config import Config
from termsieve.daemon.process.progress_bar import progress
from termsieve.errors import InputError
from termsieve.models.jit import Array
from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings, StoplistSettings, WeightSettings
from termsieve.models.text.tokenizer import tokenize
from termsieve.models.vectors.distillation import distilled, random_phrases
from termsieve.models.window.observations import Observations
from termsieve.models.window.settings import WindowSettings

DOCUMENTS = 1_000_000  # The words are those of so many of the corpus's last documents.


def make_vectors(corpus: Path, name: str, output: Path, config: Config, most: int) -> None:
    refuse_overlap([corpus], [output])
    with writing(output) as out:  # First, so that a bad path is not found after the work.
        documents = _documents(corpus, config)
        encoder = SentenceEncoder(name)
        # Later text will have words that the corpus lacks. The encoder's own are no secret.
        words = list(dict.fromkeys([*documents, *_terms_among(encoder.vocabulary())]))[:most]
        values = _encoded(encoder, words, np.array([documents.get(word, 0) for word in words]))
        _write(out, words, values, binary=".bin" in output.suffixes)
    print(f"Wrote {len(words):,} words of {values.shape[1]} dimensions", file=sys.stderr)


def _documents(corpus: Path, config: Config) -> dict[str, int]:
    """How many hold each word, commonest first. Nothing else leaves the corpus."""
    least = config.stoplist.min_documents
    settings = ModelSettings(
        tokenizer=replace(config.tokenizer, phrases=False, stems=False),
        window=WindowSettings(documents=DOCUMENTS),
        stoplist=StoplistSettings(method="none", min_documents=least),
        weights=WeightSettings(method="counts"),
    )
    learner, rejected, first = Learner(settings), 0, None
    with (
        Reader(corpus, config.fields, config.files) as reader,
        progress(f"Reading {reader.name}", reader.size) as advance,
    ):
        for batch, dead_letters in reader.batches():
            texts = batch.documents().texts
            learner.add(Observations.of(texts, [None] * len(texts), settings.tokenizer))
            rejected += len(dead_letters)
            first = first or next(iter(dead_letters), None)
            advance(reader.consumed)
    if rejected:
        print(f"Left out {rejected:,} unusable records. The first is {first}", file=sys.stderr)
    snapshot = learner.refresh()
    if not snapshot or len(snapshot.rows) < 2:
        raise InputError(
            f"{reader.name} has too few words that are in {least} documents; "
            "check fields.text and stoplist.min_documents"
        )
    counted = zip(snapshot.terms.tolist(), snapshot.rows["documents"].tolist(), strict=True)
    # Ties go by spelling, since the order in which words first came would spell out documents.
    return dict(sorted(counted, key=lambda pair: (-pair[1], pair[0])))


def _terms_among(pieces: list[str]) -> list[str]:
    split = tokenize(pieces).lists()
    return [piece for piece, terms in zip(pieces, split, strict=True) if terms == [piece]]


def _encoded(encoder: SentenceEncoder, words: list[str], documents: Array) -> Array:
    phrases = random_phrases(documents)
    with progress("Encoding words", len(words)) as advance:
        alone = encoder.encode(words, advance)
    with progress("Encoding random phrases", len(phrases)) as advance:
        together = encoder.encode([" ".join(words[n] for n in row) for row in phrases], advance)
    return distilled(alone, together, phrases, documents)


def _write(out: BinaryIO, words: list[str], values: Array, binary: bool) -> None:
    """word2vec's format. gensim's writer takes only a name, and so cannot write all or nothing."""
    out.write(b"%d %d\n" % values.shape)
    numbers = b" ".join([b"%.5f"] * values.shape[1])
    for word, vector in zip(words, values.astype("<f4"), strict=True):
        row = vector.tobytes() if binary else numbers % tuple(vector.tolist())
        out.write(b"%s %s\n" % (word.encode(), row))

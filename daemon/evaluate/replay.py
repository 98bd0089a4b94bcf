"""A corpus through the daemon's own learner and kernel, and what a classifier then receives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from termsieve.models.jit import Array
from termsieve.models.learner import Learner
from termsieve.models.settings import ModelSettings
from termsieve.models.snapshot import kernel
from termsieve.models.snapshot.snapshot import WARMING, Snapshot
from termsieve.models.text.terms import Vocabulary
from termsieve.models.text.tokenizer import Tokens, tokenize
from termsieve.models.vectors.embeddings import Embeddings
from termsieve.models.window.observations import Observations, Times
from termsieve.word_vectors import vectors_for

BATCH = 1000


class Output(NamedTuple):
    """A row for each output record, and if labels come late for each training example, in order."""

    features: csr_array  # Rows by terms.
    documents: Array  # The document of each row.
    emitted: Array  # Whether a row is an output record, whose class is to be predicted.
    taught: Array  # Whether it is then learnt, given a label.
    bytes: int  # Of the output records' `features`.
    warming: int  # Documents that came before the first model.


def filtered(
    settings: ModelSettings,
    texts: Sequence[str],
    labels: Sequence[object],
    times: Times = None,
    delays: Sequence[int] = (),
) -> Output:
    """What `termsieve run` gives. A label with a delay comes by id, so many documents later."""
    count, late = len(texts), np.flatnonzero(delays)
    # Each record's document. A late label follows the document that ends its delay.
    after = np.r_[np.arange(count), late + np.array(delays, int)[late]]
    order = np.argsort(after, kind="stable")
    records, label_only = np.r_[np.arange(count), late][order], order >= count
    has_label = label_only | ~np.isin(records, late)
    clock = None if times is None else np.array(times, float)[np.minimum(after[order], count - 1)]
    label_places = dict(
        zip(records[has_label].tolist(), np.flatnonzero(has_label).tolist(), strict=True)
    )

    learner = Learner(settings, Embeddings(vectors_for(settings)), examples=len(late) > 0)
    outputs, examples = _Matrix(vocabulary := Vocabulary()), _Matrix(vocabulary)
    example_places, warming = list[int](), 0
    for start in range(0, len(records), BATCH):
        part = slice(start, start + BATCH)
        ids, alone = records[part].tolist(), label_only[part]
        own = ["" if no_text else texts[i] for i, no_text in zip(ids, alone, strict=True)]
        batch = Observations(
            tokenize(own, settings.tokenizer),
            [labels[i] if shown else None for i, shown in zip(ids, has_label[part], strict=True)],
            ids if len(late) else None,
            None if clock is None else clock[part].tolist(),
            label_only=np.flatnonzero(alone).tolist(),
        )
        for step in learner.run(batch):
            outputs.add(step.snapshot, step.tokens)
            warming += int((~alone[step.rows]).sum()) * (step.snapshot.version == WARMING)
            for each in step.examples:
                examples.add(each.snapshot, each.tokens)
                example_places += map(label_places.__getitem__, each.ids)

    size = outputs.bytes - len(late) * len(b"{}")
    if not len(late):
        return Output(_joined([outputs]), records, ~label_only, ~label_only, size, warming)
    places = np.r_[np.arange(len(records)), np.array(example_places, np.int64)]
    rows = np.argsort(places, kind="stable")
    rows = rows[(rows >= len(records)) | ~label_only[places[rows]]]
    emitted, features = rows < len(records), _joined([outputs, examples])[rows]
    return Output(features, records[places[rows]], emitted, ~emitted, size, warming)


class _Matrix:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.bytes = vocabulary, 0
        self.parts: list[tuple[Array, Array, Array]] = []  # Values, columns and rows' lengths.

    def add(self, snapshot: Snapshot, tokens: Tokens) -> None:
        lines, _, (tokens, picks, values, offsets) = kernel.apply(
            snapshot.table, tokens, "features"
        )
        columns = np.empty(len(picks), np.uint32)
        starts, ends, keys = tokens.starts[picks], tokens.ends[picks], tokens.keys[picks]
        self.vocabulary.number(tokens._replace(starts=starts, ends=ends, keys=keys), columns)
        self.parts.append((values.astype(np.float32), columns.view(np.int32), np.diff(offsets)))
        self.bytes += sum(map(len, lines))


def _joined(matrices: Sequence[_Matrix]) -> csr_array:
    parts = (part for matrix in matrices for part in matrix.parts)
    values, columns, lengths = map(np.concatenate, zip(*parts, strict=True))
    shape = len(lengths), len(matrices[0].vocabulary)
    return csr_array((values, columns, np.r_[0, lengths.cumsum()].astype(np.int32)), shape)

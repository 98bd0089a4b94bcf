"""Records of one partition as the learner takes them: tokenized, and in columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from termsieve.connectors.kafka.records import Run
from termsieve.connectors.kafka.values import Decoded
from termsieve.models.jit import Array, at, kernel
from termsieve.models.text.tokenizer import Tokens
from termsieve.models.window.observations import (
    DOCUMENT,
    LABEL_ONLY,
    TOMBSTONE,
    Observations,
    Positions,
)

_ROW = np.dtype(
    [
        ("source", object),
        ("offset", np.int64),
        ("time", np.float64),  # NaN where there is none.
        ("kind", np.int8),
        ("label", object),
        ("id", object),
    ]
)
_ROW_BYTES = 200  # With the objects that a row points to.
_PADDING = np.zeros(32, np.uint8)  # Kernels read text eight bytes at a time.


@dataclass(frozen=True)
class Rows:
    table: Array
    tokens: Tokens

    @classmethod
    def of(cls, run: Run, decoded: Decoded, tokens: Tokens) -> "Rows":
        """`tokens` are those of `decoded.batch`. Tombstones take their places among them."""
        batch, count = decoded.batch, len(decoded.batch)
        places = np.r_[decoded.rows, list(decoded.erased)].astype(np.int64)
        table = np.empty(len(places), _ROW)
        table["source"], table["offset"] = str(run.partition), np.asarray(run.offsets)[places]
        table["kind"][:count], table["kind"][count:] = DOCUMENT, TOMBSTONE
        table["kind"][list(batch.label_only)] = LABEL_ONLY
        table["label"][:count] = _objects(batch.labels)
        table["id"][:count], table["id"][count:] = batch.ids, [*decoded.erased.values()]
        if batch.times is None:
            stamps = np.asarray(run.timestamps)[places]
            table["time"] = np.where(stamps > 0, stamps / 1000, np.nan)
        else:
            table["time"][:count], table["time"][count:] = np.array(batch.times, float), np.nan
        if not decoded.erased:
            return cls(table, tokens)
        order = np.argsort(places)
        lengths = np.r_[np.diff(tokens.offsets), np.zeros(len(decoded.erased), np.int64)]
        return cls(table[order], tokens._replace(offsets=np.r_[0, lengths[order].cumsum()]))

    @classmethod
    def joined(cls, parts: Sequence["Rows"], order: Array) -> "Rows":
        """These rows of the parts, which are numbered end to end."""
        if len(parts) == 1 and np.array_equal(order, np.arange(len(parts[0]))):
            return parts[0]
        table = np.concatenate([part.table for part in parts])
        lengths = np.concatenate([np.diff(part.tokens.offsets) for part in parts])
        offsets, targets = np.r_[0, lengths[order].cumsum()], np.full(len(table), -1)
        targets[order] = offsets[:-1]
        text = np.concatenate([*(part.tokens.text[part.span] for part in parts), _PADDING])
        starts, ends, keys = (np.empty(offsets[-1], each.dtype) for each in parts[0].tokens[1:4])
        tokens, row, size = Tokens(text, starts, ends, keys, offsets), 0, 0
        for part in parts:
            _copy_terms(part.tokens, size - part.span.start, targets[row:], tokens)
            row, size = row + len(part), size + part.span.stop - part.span.start
        return cls(table[order], tokens)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: slice) -> "Rows":
        return Rows(self.table[rows], self.tokens.part(rows))

    @property
    def offsets(self) -> Array:
        return self.table["offset"]

    @cached_property
    def span(self) -> slice:
        """The part of the text that these rows' terms cover."""
        _, starts, ends, _, _ = self.tokens
        return slice(int(starts.min()), int(ends.max())) if len(starts) else slice(0, 0)

    @cached_property
    def nbytes(self) -> int:
        text, starts, ends, keys, _ = self.tokens
        return _ROW_BYTES * len(self) + sum(x.nbytes for x in (text[self.span], starts, ends, keys))

    @cached_property
    def digests(self) -> Array:
        """Two for each row: of its terms, and of its id or else its terms again."""
        sums = np.r_[np.uint64(0), self.tokens.keys.cumsum()][self.tokens.offsets]
        terms = np.diff(sums).view(np.int64)
        pairs = zip(self.table["id"].tolist(), terms.tolist(), strict=True)
        ids = [digest if id_ is None else hash(str(id_)) for id_, digest in pairs]
        return np.column_stack([terms, np.array(ids, np.int64)])

    def observations(self) -> Observations:
        table, ids = self.table, self.table["id"].tolist()
        return Observations(
            self.tokens,
            table["label"].tolist(),
            ids if ids.count(None) < len(ids) else None,
            table["time"].tolist(),
            Positions(table["source"].tolist(), table["offset"].tolist()),
            set(np.flatnonzero(table["kind"] == LABEL_ONLY).tolist()),
            set(np.flatnonzero(table["kind"] == TOMBSTONE).tolist()),
        )


def _objects(values: Sequence[object]) -> Array:
    return np.fromiter(values, object, len(values))


@kernel
def _copy_terms(source: Tokens, shift: int, targets: Array, out: Tokens) -> None:
    """Each document's terms go to its target, if not -1. Their text has moved by `shift`."""
    for row in range(len(source.offsets) - 1):
        target, first, last = targets[row], source.offsets[row], source.offsets[row + 1]
        if target >= 0:
            # One loop for each column, since only then are they vectorized.
            for j in range(last - first):
                out.starts[at(target + j)] = source.starts[at(first + j)] + shift
            for j in range(last - first):
                out.ends[at(target + j)] = source.ends[at(first + j)] + shift
            for j in range(last - first):
                out.keys[at(target + j)] = source.keys[at(first + j)]

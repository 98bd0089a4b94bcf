"""Records of one partition as the learner takes them: tokenized, and in columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from termsieve.connectors.kafka.records import Run
from termsieve.connectors.kafka.values import Decoded
from termsieve.models.jit import Array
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
    def joined(cls, parts: Sequence["Rows"], order: Array | None = None) -> "Rows":
        """The parts end to end, and then in this order."""
        whole = parts[0]
        if len(parts) > 1:
            tables = np.concatenate([part.table for part in parts])
            whole = cls(tables, _concatenated([part.tokens for part in parts]))
        if order is None or np.array_equal(order, np.arange(len(whole))):
            return whole
        text, starts, ends, keys, offsets = whole.tokens
        lengths = np.diff(offsets)[order]
        moved = np.r_[0, lengths.cumsum()]
        terms = np.repeat(offsets[order] - moved[:-1], lengths) + np.arange(moved[-1])
        return cls(whole.table[order], Tokens(text, starts[terms], ends[terms], keys[terms], moved))

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: slice) -> "Rows":
        return Rows(self.table[rows], self.tokens.part(rows))

    @property
    def offsets(self) -> Array:
        return self.table["offset"]

    @cached_property
    def nbytes(self) -> int:
        _, starts, ends, keys, _ = self.tokens
        text = int(ends.max()) - int(starts.min()) if len(keys) else 0
        return _ROW_BYTES * len(self) + text + int(starts.nbytes + ends.nbytes + keys.nbytes)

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


def _concatenated(parts: Sequence[Tokens]) -> Tokens:
    """Only the text that a part's terms cover is copied."""
    texts, starts, ends, size = [], [], [], 0
    for part in parts:
        first, last = (int(part.starts.min()), int(part.ends.max())) if len(part.keys) else (0, 0)
        texts.append(part.text[first:last])
        starts.append(part.starts - first + size)
        ends.append(part.ends - first + size)
        size += last - first
    lengths = np.concatenate([np.diff(part.offsets) for part in parts])
    columns = [*texts, _PADDING], starts, ends, [part.keys for part in parts]
    return Tokens(*map(np.concatenate, columns), np.r_[0, lengths.cumsum()])  # type: ignore[call-arg]

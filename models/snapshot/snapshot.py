"""A snapshot: the immutable table from term to weight that every method compiles to."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from termsieve.models.jit import Array
from termsieve.models.snapshot.kernel import Table
from termsieve.models.text import tokenizer
from termsieve.models.text.index import index_of, rows_of
from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.text.terms import Terms

WARMING = "warming"
_FORMAT_1_FIELDS = "phrases", "unknown", "sublinear", "rescale", "trim"

# One for each term. Only `weight` and `spared` affect output; the rest explain it.
ROW = np.dtype(
    [
        ("weight", "<f4"),  # 0 stops the term.
        ("spared", "u1"),  # Never trimmed from a document, since the user listed it.
        ("score", "<f4"),  # What the stoplist method ranked it by.
        ("documents", "<u4"),  # Of the window that hold it, labelled or not.
        ("category", "<i4"),  # The class in which it is commonest, or -1.
        ("x", "<f4"),  # Its place on that class's reference plane.
        ("y", "<f4"),
    ]
)


class Rule(msgspec.Struct, frozen=True):
    """How weights become a document's values."""

    unknown: float = 1.0
    sublinear: bool = False
    rescale: float = 0.0
    trim: float = 0.0


class Origin(msgspec.Struct, frozen=True):
    """What a snapshot was learnt from, and how."""

    stoplist: str = "none"
    weights: str = "counts"
    cut: float | None = None  # Words that scored less were stopped.
    documents: int = 0
    classes: dict[str, int] = {}  # The documents of each.
    event_time: float | None = None
    vectors: str | None = None  # The checksum of `vectors.file`.


class Span(NamedTuple):
    """The part of one source that a window covers."""

    held: Array  # The offsets of its documents, ascending.
    end: int  # Nothing from this offset on has been learnt.

    @property
    def start(self) -> int:
        return int(self.held[0]) if len(self.held) else self.end


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    tokenizer: TokenizerSettings
    terms: Terms
    rows: Array
    rule: Rule = field(default_factory=Rule)
    origin: Origin = field(default_factory=Origin)
    spans: dict[str, Span] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.rows.flags.writeable = False

    def __repr__(self) -> str:
        return f"<Snapshot {self.version}: {len(self.rows)} terms>"

    @classmethod
    def warming(cls, settings: TokenizerSettings) -> "Snapshot":
        """What applies before anything is learnt: every word passes, with its count."""
        return cls(settings, Terms.of([]), np.empty(0, ROW))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Snapshot":
        from termsieve.models.snapshot.format import decode

        return decode(data)

    def to_bytes(self) -> bytes:
        from termsieve.models.snapshot.format import encode

        return encode(self)

    @cached_property
    def version(self) -> str:
        """A digest of all that decides the output, so equal versions filter alike."""
        if not self.origin.documents:
            return WARMING
        digest = hashlib.sha256(
            msgspec.msgpack.encode([_stated(self.tokenizer), _stated(self.rule)])
        )
        digest.update((self.origin.vectors or "").encode())
        digest.update(self.terms.text.data)
        digest.update(self._signed_weights.astype("<f4").data)
        return digest.hexdigest()[:12]

    @property
    def weights(self) -> Array:
        return self.rows["weight"]

    @property
    def _signed_weights(self) -> Array:
        spared = self.rows["spared"] != 0
        return np.where(spared, -self.weights, self.weights) if self.rule.trim else self.weights

    @property
    def bounds(self) -> dict[str, tuple[int, int]]:
        """For each source, the window's first offset and the one after its last."""
        return {source: (span.start, span.end) for source, span in self.spans.items()}

    @cached_property
    def table(self) -> Table:
        weights = np.r_[np.float32(self.rule.unknown), self._signed_weights]
        rule = self.rule
        options = self.tokenizer.phrases, rule.sublinear, float(rule.rescale), float(rule.trim)
        return Table(self.tokenizer, index_of(self.terms.keys), weights, *options)

    def find(self, terms: Sequence[str]) -> Array:
        """The row of each term, spelt as the tokenizer gives it, or -1."""
        return rows_of(self.table.slots, Terms.of(terms).keys)

    def stoplist(self) -> list[str]:
        """The stopped terms, the commonest first."""
        stopped = np.flatnonzero(self.weights == 0)
        order = np.argsort(-self.rows["documents"][stopped].astype(np.int64), kind="stable")
        return self.terms.take(stopped[order]).tolist()

    def churn(self, earlier: "Snapshot") -> tuple[Array, Array]:
        """The rows of the terms that `earlier` knew and that are now stopped, and now restored."""
        rows = rows_of(earlier.table.slots, self.terms.keys)
        was_kept, is_kept = earlier.table.weights[rows + 1] != 0, self.weights > 0
        changed = (rows >= 0) & (was_kept != is_kept)
        return np.flatnonzero(changed & was_kept), np.flatnonzero(changed & is_kept)

    def overridden(self, keep: Sequence[str], stop: Sequence[str]) -> "Snapshot":
        """A snapshot that stops `stop`, and their phrases, and then keeps `keep`."""
        if not keep and not stop:
            return self
        keep, stop = self._terms_in(keep), self._terms_in(stop)
        listed = sorted({*keep, *stop})
        new = [term for term, row in zip(listed, self.find(listed), strict=True) if row < 0]
        terms = Terms.parse(self.terms.text.tobytes() + Terms.of(new).text.tobytes())
        added = np.zeros(len(new), ROW)
        added["weight"], added["category"] = self.rule.unknown, -1
        rows, index = np.r_[self.rows, added], index_of(terms.keys)

        weights, kept = rows["weight"], rows_of(index, Terms.of(keep).keys)
        typical = np.median(weights[weights > 0]) if weights.any() else 1
        restored = np.where(weights[kept] > 0, weights[kept], typical)
        weights[rows_of(index, Terms.of(stop).keys)] = 0
        if self.tokenizer.phrases and stop:
            banned = set(stop)
            weights[[not banned.isdisjoint(term.split()) for term in terms.tolist()]] = 0
        weights[kept], rows["spared"][kept] = restored, True
        rows["spared"][weights == 0] = False
        return replace(self, terms=terms, rows=rows)

    def _terms_in(self, entries: Sequence[str]) -> list[str]:
        """Entries as people write them, as terms. With phrases, two words mean just their pair."""
        phrases = self.tokenizer.phrases
        lists = tokenizer.tokenize(entries, self.tokenizer).lists()
        return [
            t for terms in lists for t in (terms[1:2] if phrases and len(terms) == 3 else terms)
        ]


def _stated(settings: msgspec.Struct) -> dict[str, object]:
    """Without the newer fields that are at their defaults, so that old versions stay the same."""
    values, defaults = map(msgspec.structs.asdict, (settings, type(settings)()))
    return {k: v for k, v in values.items() if k in _FORMAT_1_FIELDS or v != defaults[k]}

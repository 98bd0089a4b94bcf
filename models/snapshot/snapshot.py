"""A snapshot: the immutable table from term to weight that every method compiles to."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from termsieve.errors import SnapshotError
from termsieve.models.jit import Array
from termsieve.models.snapshot.format import seal, unseal
from termsieve.models.snapshot.kernel import Table
from termsieve.models.snapshot.sequences import Entry, trie_of
from termsieve.models.text import tokenizer
from termsieve.models.text.index import index_of, rows_of
from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.text.terms import Terms
from termsieve.models.tuning.recipe import Tuning

WARMING = "warming"
_FORMAT_1_FIELDS = "phrases", "unknown", "sublinear", "rescale", "trim"
_WEIGHT_RANGE = 1e-9, 1e6  # Any sum or ratio of such weights is finite.
_MOST_RESCALE = 1e3
_TRIM_RANGE = 1, 1e6  # Below this, rounding could trim a document's strongest term.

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

    unknown: float = 1.0  # The weight of a term that the snapshot lacks.
    sublinear: bool = False  # Count a repeated term as 1 + ln(count).
    rescale: float = 0.0  # Scale each document to this mean value, unless 0.
    trim: float = 0.0  # Drop each document's weakest terms, unless 0.
    taper: float = 0.0  # Divide that mean by this power of the document's number of terms.
    lead: float = 0.0  # A term at the start of a document weighs this much more.


class Origin(msgspec.Struct, frozen=True):
    """What a snapshot was learnt from, and how."""

    stoplist: str = "none"
    weights: str = "counts"
    cut: float | None = None  # Words that scored less were stopped.
    documents: int = 0
    classes: dict[str, int] = {}  # The documents of each.
    event_time: float | None = None
    vectors: str | None = None  # The checksum of `vectors.file`.
    tuning: Tuning | None = None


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
    entries: tuple[Entry, ...] = ()  # Of the user's lists, those that are more than a row.

    def __post_init__(self) -> None:
        self.rows.flags.writeable = False

    def __repr__(self) -> str:
        return f"<Snapshot {self.version}: {len(self.rows)} terms>"

    def __getstate__(self) -> dict[str, object]:
        """Without what is cached, which another thread may be adding to."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @classmethod
    def warming(cls, settings: TokenizerSettings) -> "Snapshot":
        """What applies before anything is learnt: every word passes, with its count."""
        return cls(settings, Terms.of([]), np.empty(0, ROW))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Snapshot":
        try:
            return _restored(msgspec.msgpack.decode(unseal(data), type=_Stored))
        except SnapshotError:
            raise
        except (ValueError, KeyError, RecursionError) as error:
            raise SnapshotError("the snapshot is corrupt: its contents are malformed") from error

    def to_bytes(self) -> bytes:
        stored = _Stored(
            tokenizer.VERSION,
            self.tokenizer,
            self.rule,
            self.origin,
            self.terms.text.tobytes(),
            {name: self.rows[name].tobytes() for name in ROW.names or ()},
            {
                source: (np.diff(held, prepend=0).astype("<i8").tobytes(), end)
                for source, (held, end) in self.spans.items()
            },
            self.entries,
        )
        return seal(msgspec.msgpack.encode(stored))

    @cached_property
    def version(self) -> str:
        """A digest of all that decides the output, so equal versions filter alike."""
        if not self.origin.documents:
            return WARMING
        digest = hashlib.sha256(
            msgspec.msgpack.encode([_stated(self.tokenizer), _stated(self.rule)])
        )
        digest.update((self.origin.vectors or "").encode())
        digest.update(b"".join(map(msgspec.msgpack.encode, self.entries)))
        digest.update(self.terms.text.data)
        digest.update(self._signed_weights.astype("<f4").data)
        return digest.hexdigest()[:12]

    @property
    def weights(self) -> Array:
        return self.rows["weight"]

    @property
    def typical_weight(self) -> float:
        """What a term gets that the user keeps and the model would stop."""
        return float(np.median(self.weights[self.weights > 0])) if self.weights.any() else 1.0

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
        rule, (trie, fates) = self.rule, trie_of(self.entries)
        return Table(
            self.tokenizer,
            index_of(self.terms.keys),
            weights,
            trie,
            fates,
            self.typical_weight if self.entries else 0.0,
            self.tokenizer.phrases,
            rule.sublinear,
            *map(float, (rule.rescale, rule.trim, rule.taper, rule.lead)),
        )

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


class _Stored(msgspec.Struct):
    tokenizer_version: int
    tokenizer: TokenizerSettings
    rule: Rule
    origin: Origin
    terms: bytes  # UTF-8, each with a newline after it.
    columns: dict[str, bytes]  # Those of ROW.
    spans: dict[str, tuple[bytes, int]]  # The steps between held offsets, and the end.
    entries: tuple[Entry, ...] = ()


def _restored(stored: _Stored) -> Snapshot:
    """Raises ValueError or KeyError for content that the kernel could not use safely."""
    if stored.tokenizer_version > tokenizer.VERSION:
        needed = stored.tokenizer_version
        raise SnapshotError(f"the snapshot needs version {needed} of the tokenizer")
    stored.terms.decode()
    columns = {name: np.frombuffer(stored.columns[name], ROW[name]) for name in ROW.names or ()}
    count = stored.terms.count(b"\n")
    if any(len(column) != count for column in columns.values()) or b"\n\n" in b"\n" + stored.terms:
        raise ValueError("terms and columns differ")
    rows = np.empty(count, ROW)
    for name, column in columns.items():
        rows[name] = column

    weights = np.r_[rows["weight"], stored.rule.unknown]
    least, most = _WEIGHT_RANGE
    if not ((weights == 0) | (weights >= least) & (weights <= most)).all():
        raise ValueError("a weight is out of range")
    rescale, trim, (least, most) = stored.rule.rescale, stored.rule.trim, _TRIM_RANGE
    if not (0 <= rescale <= _MOST_RESCALE and (trim == 0 or least <= trim <= most)):
        raise ValueError("the rule is out of range")
    if not (0 <= stored.rule.taper <= 1 and 0 <= stored.rule.lead <= _MOST_RESCALE):
        raise ValueError("the rule is out of range")
    if not ((rows["category"] >= -1) & (rows["category"] < len(stored.origin.classes))).all():
        raise ValueError("a category is out of range")
    spans = {
        source: Span(np.frombuffer(steps, "<i8").cumsum(), end)
        for source, (steps, end) in stored.spans.items()
    }
    terms = Terms.parse(stored.terms)
    return Snapshot(
        stored.tokenizer, terms, rows, stored.rule, stored.origin, spans, stored.entries
    )


def _stated(settings: msgspec.Struct) -> dict[str, object]:
    """Without the newer fields that are at their defaults, so that old versions stay the same."""
    values, defaults = map(msgspec.structs.asdict, (settings, type(settings)()))
    return {k: v for k, v in values.items() if k in _FORMAT_1_FIELDS or v != defaults[k]}

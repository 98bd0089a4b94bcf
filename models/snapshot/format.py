"""Snapshots as bytes: a magic line, the format's version, a SHA-256, and zstd over MessagePack."""

import hashlib
import struct

import msgspec
import numpy as np
import zstandard

from termsieve.errors import SnapshotError
from termsieve.models.snapshot.snapshot import ROW, Origin, Rule, Snapshot, Span
from termsieve.models.text import tokenizer
from termsieve.models.text.settings import TokenizerSettings
from termsieve.models.text.terms import Terms

FORMAT = 1
MAX_SNAPSHOT_BYTES = 512 * 2**20  # Stored, and unpacked.
_MAGIC = b"termsieve\n"
_HEADER = struct.Struct(f"<{len(_MAGIC)}sH32s")
_WEIGHT_RANGE = 1e-9, 1e6  # Any sum or ratio of such weights is finite.
_MOST_RESCALE = 1e3
_TRIM_RANGE = 1, 1e6  # Below this, rounding could trim a document's strongest term.


class _Stored(msgspec.Struct):
    tokenizer_version: int
    tokenizer: TokenizerSettings
    rule: Rule
    origin: Origin
    terms: bytes  # UTF-8, each with a newline after it.
    columns: dict[str, bytes]  # Those of ROW.
    spans: dict[str, tuple[bytes, int]]  # The steps between held offsets, and the end.


def encode(snapshot: Snapshot) -> bytes:
    stored = _Stored(
        tokenizer.VERSION,
        snapshot.tokenizer,
        snapshot.rule,
        snapshot.origin,
        snapshot.terms.text.tobytes(),
        {name: snapshot.rows[name].tobytes() for name in ROW.names or ()},
        {
            source: (np.diff(held, prepend=0).astype("<i8").tobytes(), end)
            for source, (held, end) in snapshot.spans.items()
        },
    )
    return seal(msgspec.msgpack.encode(stored))


def seal(content: bytes) -> bytes:
    body = zstandard.compress(content, 1)
    return _HEADER.pack(_MAGIC, FORMAT, hashlib.sha256(body).digest()) + body


def unseal(data: bytes) -> bytes:
    if len(data) < _HEADER.size or not data.startswith(_MAGIC):
        raise SnapshotError("not a termsieve snapshot")
    _, version, digest = _HEADER.unpack_from(data)
    if version != FORMAT:
        raise SnapshotError(f"snapshot format {version} is not one that this release reads")
    body = memoryview(data)[_HEADER.size :]
    if hashlib.sha256(body).digest() != digest:
        raise SnapshotError("the snapshot is truncated or corrupt: its checksum does not match")
    if not 0 <= zstandard.frame_content_size(body) <= MAX_SNAPSHOT_BYTES:
        raise SnapshotError(f"the snapshot is over the limit of {MAX_SNAPSHOT_BYTES >> 20} MiB")
    return zstandard.decompress(body)


def decode(data: bytes) -> Snapshot:
    try:
        return _restore(msgspec.msgpack.decode(unseal(data), type=_Stored))
    except SnapshotError:
        raise
    except (ValueError, KeyError, RecursionError, zstandard.ZstdError) as error:
        raise SnapshotError("the snapshot is corrupt: its contents are malformed") from error


def _restore(stored: _Stored) -> Snapshot:
    if stored.tokenizer_version > tokenizer.VERSION:
        raise SnapshotError(
            f"the snapshot needs version {stored.tokenizer_version} of the tokenizer"
        )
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
    if not ((rows["category"] >= -1) & (rows["category"] < len(stored.origin.classes))).all():
        raise ValueError("a category is out of range")
    spans = {
        source: Span(np.frombuffer(steps, "<i8").cumsum(), end)
        for source, (steps, end) in stored.spans.items()
    }
    terms = Terms.parse(stored.terms)
    return Snapshot(stored.tokenizer, terms, rows, stored.rule, stored.origin, spans)

"""A snapshot's envelope: a magic line, the format's version, a SHA-256, and the content in zstd."""

import hashlib
import struct

import zstandard

from termsieve.errors import SnapshotError

# Each format has only added fields, whose defaults do what the earlier formats did.
FORMAT = 2
MAX_SNAPSHOT_BYTES = 512 * 2**20  # Stored, and unpacked.
_MAGIC = b"termsieve\n"
_HEADER = struct.Struct(f"<{len(_MAGIC)}sH32s")


def seal(content: bytes) -> bytes:
    body = zstandard.compress(content, 1)
    return _HEADER.pack(_MAGIC, FORMAT, hashlib.sha256(body).digest()) + body


def unseal(data: bytes) -> bytes:
    if len(data) < _HEADER.size or not data.startswith(_MAGIC):
        raise SnapshotError("not a termsieve snapshot")
    _, version, digest = _HEADER.unpack_from(data)
    if not 1 <= version <= FORMAT:
        raise SnapshotError(f"snapshot format {version} is not one that this release reads")
    body = memoryview(data)[_HEADER.size :]
    if hashlib.sha256(body).digest() != digest:
        raise SnapshotError("the snapshot is truncated or corrupt: its checksum does not match")
    try:
        if not 0 <= zstandard.frame_content_size(body) <= MAX_SNAPSHOT_BYTES:
            raise SnapshotError(f"the snapshot is over the limit of {MAX_SNAPSHOT_BYTES >> 20} MiB")
        return zstandard.decompress(body)
    except zstandard.ZstdError as error:
        raise SnapshotError("the snapshot is corrupt: it cannot be unpacked") from error

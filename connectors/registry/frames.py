"""Where a value names its schema. Nothing here needs the `registry` extra."""

from collections.abc import Sequence

HEADER = "__value_schema_id"  # Newer producers may put the frame here, and not before the payload.
_LENGTHS = {0: 5, 1: 17}  # By the first byte: a schema's number follows, or its GUID.

Framed = tuple[bytes, bytes]  # The frame and the payload.


def framed(
    value: bytes, headers: Sequence[tuple[str, bytes | None]] | None = None
) -> Framed | None:
    if headers and (frame := dict(headers).get(HEADER)):
        value = frame + value
    length = _LENGTHS.get(value[0], 0) if value else 0
    return (value[:length], value[length:]) if 0 < length <= len(value) else None


def framed_key(key: bytes | None) -> Framed | None:
    """Keys are often binary numbers or hashes, so only a likely id counts: from 1 to 2**24."""
    return framed(key) if key and key[:2] == b"\0\0" and any(key[2:5]) else None


def frame_of(schema_id: int) -> bytes:
    return b"\0" + schema_id.to_bytes(4)

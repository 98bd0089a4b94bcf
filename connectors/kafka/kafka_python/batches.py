"""The records inside a batch (message format 2), read into columns and written from rows.

kafka-python makes several objects for each record, which costs more than filtering it. It also
stops for ever at a header name that is not UTF-8, and will not write a null header value.
Checksums, compression and the batch's own header are left to it.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from termsieve.connectors.kafka.records import UNREADABLE_HEADERS, Header, Run

Row = tuple[bytes | None, bytes | None, list[Header], int]  # Key, value, headers, timestamp.
_NULL = b"\x01"  # The length -1.


def unpack(
    data: bytes, at: int, stop: int, count: int, run: Run, base_offset: int, base_time: int
) -> int:
    """Add up to `count` records to the run's lists, from position `at` until one reaches `stop`.

    Returns where they end.
    """
    offsets, keys, values, headers, timestamps = (column.append for column in run[1:])  # type: ignore[union-attr]
    for _ in range(count):
        length, at = _read_number(data, at)
        end = at + length
        delta, at = _read_number(data, at + 1)
        timestamps(base_time + delta)
        delta, at = _read_number(data, at)
        offsets(base_offset + delta)
        key, at = _read_bytes(data, at)
        keys(key)
        value, at = _read_bytes(data, at)
        values(value)
        own, at = _read_headers(data, at) if data[at] else (None, at + 1)
        headers(own)
        if at != end or end > len(data):
            raise ValueError("a record is not as long as it says")
        if at >= stop:
            break
    return at


def _read_number(data: bytes, at: int) -> tuple[int, int]:
    """A zigzag varint, and the position after it."""
    number = data[at]
    if number > 127:
        number &= 127
        shift = 7
        while (byte := data[at := at + 1]) > 127:
            number |= (byte & 127) << shift
            shift += 7
        number |= byte << shift
    return (number >> 1) ^ -(number & 1), at + 1


def _read_bytes(data: bytes, at: int) -> tuple[bytes | None, int]:
    length, at = _read_number(data, at)
    return (None, at) if length < 0 else (data[at : at + length], at + length)


def _read_headers(data: bytes, at: int) -> tuple[list[Header], int]:
    count, at = _read_number(data, at)
    pairs = []
    for _ in range(count):
        name, at = _read_bytes(data, at)
        value, at = _read_bytes(data, at)
        pairs.append((name or b"", value))
    try:
        return [(name.decode(), value) for name, value in pairs], at
    except UnicodeDecodeError:
        return UNREADABLE_HEADERS, at


class Packed(NamedTuple):
    data: bytes
    records: int
    first_time: int
    latest_time: int


def pack(rows: Sequence[Row], limit: int) -> Iterator[Packed]:
    """Cut rows into batches of at most `limit` bytes. A larger record goes alone."""
    start = 0
    while start < len(rows):
        parts: list[bytes] = []
        size = count = 0
        first = latest = rows[start][3]
        for row in range(start, len(rows)):
            key, value, headers, timestamp = rows[row]
            fields = [b"\0", _number(timestamp - first), _number(count)]
            fields += (_NULL,) if key is None else (_number(len(key)), key)
            fields += (_NULL,) if value is None else (_number(len(value)), value)
            fields.append(_number(len(headers)))
            for name, content in headers:
                fields.append(_name(name))
                fields += (_NULL,) if content is None else (_number(len(content)), content)
            record = b"".join(fields)
            length = _number(len(record))
            size += len(length) + len(record)
            if size > limit and count:
                break
            parts += length, record
            count += 1
            if timestamp > latest:
                latest = timestamp
        yield Packed(b"".join(parts), count, first, latest)
        start += count


@lru_cache(maxsize=2**14)
def _number(number: int) -> bytes:
    rest, encoded = (number << 1) ^ (number >> 63), bytearray()
    while rest > 127:
        encoded.append(rest & 127 | 128)
        rest >>= 7
    encoded.append(rest)
    return bytes(encoded)


@lru_cache(maxsize=64)
def _name(name: str) -> bytes:
    encoded = name.encode()
    return _number(len(encoded)) + encoded

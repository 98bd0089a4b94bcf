"""Lets kafka-python read past a header name that is not UTF-8. It would fail there for ever."""

from typing import Any

from kafka.record.default_records import DefaultRecordBatch

from termsieve.connectors.kafka.records import UNREADABLE_HEADERS

_read = DefaultRecordBatch._read_msg


class _Name(bytes):
    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


class _Lenient:
    """A batch's buffer, whose slices always decode."""

    def __init__(self, buffer: bytearray) -> None:
        self._buffer = buffer

    def __getitem__(self, index: Any) -> Any:
        part = self._buffer[index]
        return _Name(part) if isinstance(index, slice) else part


def _read_or_mark(batch: Any) -> Any:
    try:
        return _read(batch)
    except UnicodeDecodeError:
        buffer, batch._buffer = batch._buffer, _Lenient(batch._buffer)
        record = _read(batch)
        batch._buffer, record.headers[:] = buffer, UNREADABLE_HEADERS
        return record


def install() -> None:
    DefaultRecordBatch._read_msg = _read_or_mark

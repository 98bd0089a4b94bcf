"""Lets kafka-python read past a header name that is not UTF-8. It would fail there for ever."""

from typing import Any

from kafka.record.default_records import DefaultRecordBatch

from termsieve.connectors.kafka.records import UNREADABLE_HEADERS

_read = DefaultRecordBatch._read_msg


class _Lenient(bytearray):
    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return _Lenient(part) if isinstance(index, slice) else part

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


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

"""JSON objects, parsed only as far as they are needed, so other fields pass byte for byte."""

import codecs
import re
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Raw

from termsieve.connectors.formats.batch import Record
from termsieve.connectors.formats.rejection import (
    MAX_RECORD_BYTES,
    NOT_UTF8,
    OVERSIZED,
    TOO_DEEP,
    Rejection,
)

FAULTS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_parse_object = msgspec.json.Decoder(dict[str, Raw]).decode
_parse_value = msgspec.json.Decoder().decode
_STRING_OR_NAN = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity')
_ESCAPE = re.compile(rb"\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f][0-9a-f]{2})|.)", re.IGNORECASE)


def parse(values: Sequence[bytes]) -> list[Record | Rejection]:
    """Each value as a record whose fields are still `Raw`."""
    if max(map(len, values), default=0) <= MAX_RECORD_BYTES:
        try:
            return list(map(_parse_object, values))
        except FAULTS:
            pass
    return list(map(_record, values))


def values_of(cells: list[Any]) -> list[Any]:
    """A column with its `Raw` cells parsed. One that cannot be becomes a `Rejection`."""
    if Raw not in (kinds := set(map(type, cells))):
        return cells
    raws = cells if len(kinds) == 1 else [cell for cell in cells if type(cell) is Raw]
    try:
        values: list[Any] = _parse_value(msgspec.json.encode(raws))
    except FAULTS:
        values = list(map(value_of, raws))
    if raws is cells:
        return values
    parsed = iter(values)
    return [next(parsed) if type(cell) is Raw else cell for cell in cells]


def value_of(raw: Raw) -> Any:
    try:
        try:
            return _parse_value(raw)
        except msgspec.ValidationError:  # A number beyond the range of a float.
            return bytes(raw).decode()
        except msgspec.DecodeError:
            return _parse_value(_whole_characters(bytes(raw)))
    except FAULTS as error:
        return _rejection(error, bytes(raw))


def opened(value: Any) -> Any:
    """An unparsed object as a record. Any other value stays as it is."""
    if type(value) is Raw and memoryview(value)[0] == ord("{"):
        return _record(bytes(value))
    return value


def _record(value: bytes) -> Record | Rejection:
    if len(value) > MAX_RECORD_BYTES:
        return OVERSIZED
    try:
        try:
            return _parse_object(value)
        except msgspec.DecodeError:
            return _lenient(value.removeprefix(codecs.BOM_UTF8))
    except FAULTS as error:
        return _rejection(error, value)


def _lenient(value: bytes) -> Record:
    # Python and pandas write a missing value as NaN. JSON has null for that, and for Infinity.
    value = _STRING_OR_NAN.sub(lambda match: match[1] or b"null", value)
    buffer = bytearray(_whole_characters(value))
    record = _parse_object(buffer)
    buffer[:] = value  # The fields are views of the buffer, so they pass on as they came.
    return record


def _whole_characters(value: bytes) -> bytes:
    """Replace each half of a surrogate pair, as left by cutting an emoji, keeping the length."""
    return _ESCAPE.sub(lambda match: rb"\ufffd" if match[1] else match[0], value)


def _rejection(error: Exception, value: bytes) -> Rejection:
    if isinstance(error, RecursionError):
        return TOO_DEEP
    if value.decode(errors="ignore").encode() != value:
        return NOT_UTF8
    return Rejection("unreadable", f"not a JSON object: {error}")

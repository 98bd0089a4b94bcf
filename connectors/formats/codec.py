"""Records as JSON objects: take the text out, and put the filter's result in its place.

Other fields are never parsed, so their values pass through byte for byte.
"""

import codecs
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple
from urllib.parse import quote

import msgspec
from msgspec import Raw

from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.paths import Record, find, parse_record
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES, NOT_UTF8, Reason, Rejection
from termsieve.connectors.formats.times import Times

MODEL_FIELD = "termsieve_model"
_parse_text = msgspec.json.Decoder(str | list[str] | None).decode
_parse_string = msgspec.json.Decoder(str).decode
# A number that is not whole stays as it was typed.
_parse_value = msgspec.json.Decoder(float_hook=str).decode
_serialize = msgspec.json.Encoder().encode
_STRING_OR_NAN = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|NaN')
_VW_SYNTAX = re.compile(r"""[\s\x00-\x1f|:,'%\\]""")


class Documents(NamedTuple):
    """A batch, a row for each record. A rejected row has no text and no label."""

    texts: list[str]
    labels: list[object]
    times: list[float | None] | None  # None without `fields.time`.
    others: list[bytes]  # The fields that pass through, as a JSON object.
    rejections: dict[int, Rejection]

    def take(self, rows: slice | Sequence[int]) -> "Documents":
        """Some of the accepted rows."""
        columns = [
            column and (column[rows] if isinstance(rows, slice) else [column[row] for row in rows])
            for column in self[:-1]
        ]
        return Documents(*columns, {})  # type: ignore[arg-type, call-arg]

    def accepted(self) -> "Documents":
        if not self.rejections:
            return self
        return self.take([row for row in range(len(self.texts)) if row not in self.rejections])


class _RejectedError(Exception):
    def __init__(self, reason: Reason, detail: str) -> None:
        self.rejection = Rejection(reason, detail)


class Codec:
    def __init__(self, fields: Fields, emit: str = "features") -> None:
        self._fields, self._emit = fields, emit
        self._name = "filtered_text" if emit == "text" and fields.keep_text else emit

    def decode(self, values: Sequence[bytes]) -> Documents:
        try:
            documents = self._decode_alike(values)
        except (KeyError, UnicodeDecodeError, msgspec.DecodeError, RecursionError):
            documents = None
        return documents or self._decode_each(values)

    def _decode_alike(self, values: Sequence[bytes]) -> Documents | None:
        """A batch of flawless records, a column at a time, which spares the calls for each.

        Anything unusual gives None or raises, and is left for `_decode_each` to judge.
        """
        fields, (path, *more) = self._fields, self._fields.text
        if more or fields.time or max(map(len, values), default=0) > MAX_RECORD_BYTES:
            return None
        records = list(map(parse_record, values))
        take = dict.__getitem__ if fields.keep_text else dict.pop
        texts = list(map(_parse_string, map(take, records, repeat(path))))
        names = set().union(*records)
        if self._name in names or MODEL_FIELD in names:
            return None
        others = list(map(_serialize, records))
        b"".join(others).decode()
        found = (record.get(fields.label) or find(record, fields.label) for record in records)
        labels = _parse_value(b"[%b]" % b",".join([raw or b"null" for raw in found]))
        return Documents(texts, labels, None, others, {})

    def _decode_each(self, values: Sequence[bytes]) -> Documents:
        count = len(values)
        times: list[float | None] | None = [None] * count if self._fields.time else None
        documents = Documents([""] * count, [None] * count, times, [b"{}"] * count, {})
        for row, value in enumerate(values):
            try:
                self._decode(value, row, documents)
            except _RejectedError as error:
                documents.rejections[row] = error.rejection
            except RecursionError:
                documents.rejections[row] = Rejection("oversized", "the record nests too deeply")
            except (UnicodeDecodeError, msgspec.DecodeError) as error:
                readable = value.decode(errors="ignore").encode() == value
                unparsed = Rejection("unreadable", f"not a JSON object: {error}")
                documents.rejections[row] = unparsed if readable else NOT_UTF8
        return documents

    def encode(self, documents: Documents, results: Sequence[bytes], version: str) -> list[bytes]:
        """Each row with its result, and the version of the snapshot that gave it."""
        if self._emit == "vw":
            tag = f" '{version}|".encode()
            spelt = lru_cache(None, typed=True)(_vw_label)
            labels = (spelt(x) if isinstance(x, str | int) else b"" for x in documents.labels)
            return [label + tag + result for label, result in zip(labels, results, strict=True)]
        first, later = f'"{self._name}":'.encode(), f',"{self._name}":'.encode()
        end, join = f',"{MODEL_FIELD}":"{version}"}}'.encode(), b"".join
        return [
            join((others[:-1], later if len(others) > 2 else first, result, end))
            for others, result in zip(documents.others, results, strict=True)
        ]

    def _decode(self, value: bytes, row: int, into: Documents) -> None:
        if len(value) > MAX_RECORD_BYTES:
            raise _RejectedError("oversized", f"the record is over {MAX_RECORD_BYTES >> 20} MiB")
        try:
            record = parse_record(value)
        except msgspec.DecodeError:
            # Python and pandas write a missing value as NaN, which JSON spells null.
            mended = _STRING_OR_NAN.sub(lambda match: match[1] or b"null", value)
            record = parse_record(mended.removeprefix(codecs.BOM_UTF8))
        text = self._text(record)
        if (self._name in record or MODEL_FIELD in record) and self._emit != "vw":
            name = MODEL_FIELD if MODEL_FIELD in record else self._name
            raise _RejectedError(
                "name_clash", f"the record has a field `{name}`, which emit writes"
            )
        others = _serialize(record)
        others.decode()  # Unparsed values have not been checked for UTF-8 yet.
        label = find(record, self._fields.label)
        if into.times is not None:
            into.times[row] = self._time(record)
        into.texts[row], into.labels[row], into.others[row] = text, label and _value(label), others

    def _text(self, record: Record) -> str:
        paths, remove, parts = self._fields.text, not self._fields.keep_text, []
        for path in paths:
            raw = find(record, path, remove)
            try:
                text = _parse_text(raw) if raw else None
            except msgspec.ValidationError:
                raise _RejectedError("missing_text", f"fields.text: `{path}` is not text") from None
            if text is not None:
                parts.append("\n".join(text) if isinstance(text, list) else text)
        if not parts:
            names = "` or `".join(paths)
            raise _RejectedError("missing_text", f"the record has no `{names}`; check fields.text")
        return "\n".join(parts)

    def _time(self, record: Record) -> float | None:
        raw = find(record, self._fields.time or "")
        value = raw and _value(raw)
        if value is None or (isinstance(value, str) and not value.strip()):
            return None
        if not isinstance(value, str | int) or isinstance(value, bool):
            raise _RejectedError("bad_time", "fields.time: the value is not a date or a number")
        [time] = Times(self._fields.time_format).read([value])
        if isinstance(time, ValueError):
            raise _RejectedError("bad_time", str(time))
        return time


def _value(raw: Raw) -> object:
    try:
        return _parse_value(raw)
    except msgspec.ValidationError:  # An integer of thousands of digits.
        return bytes(raw).decode()


def _vw_label(label: str | int) -> bytes:
    """VW has no escapes, so what it would read as syntax is percent-encoded."""
    text = str(label).lower() if isinstance(label, bool) else str(label).strip()
    return _VW_SYNTAX.sub(lambda match: quote(match[0], safe=""), text).encode()

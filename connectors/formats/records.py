"""From records to a batch, a column at a time. Every format's fields are read here."""

import math
from collections.abc import Iterator, Sequence
from copy import copy
from decimal import Decimal
from functools import partial
from itertools import repeat
from typing import Any, TypeGuard

import msgspec

from termsieve.connectors.formats import json_values
from termsieve.connectors.formats.batch import Batch, Columns, Id, Record
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.json_columns import JsonColumns
from termsieve.connectors.formats.rejection import NOT_UTF8, Rejection
from termsieve.connectors.formats.times import Times
from termsieve.paths import MISSING, find

Records = Sequence[bytes] | Sequence[Record | Rejection] | Columns  # Bytes are JSON.

MAX_ID_LENGTH = 1000
_NULLS = {"null", "\\n"}  # NULL and \N, as databases export a missing value, in lower case.
_KINDS = {str: "a string", list: "a list", dict: "an object", bool: "true or false"}
_WRAPPED = "a list of records, each of which may need a line or an element of its own"
_serialize = msgspec.json.Encoder().encode


class Decoder:
    """One for each stream, since it remembers which fields it has met.

    `emit` is None where nothing is added to a record, so that no name can clash. With `label_only`,
    a record with a label needs no text, though it needs an id if `fields.id` is set.
    """

    def __init__(self, fields: Fields, emit: str | None = None, label_only: bool = False) -> None:
        self.fields = fields
        self.absent = fields.paths()  # The paths that no record has had yet, and their settings.
        self.times = Times(fields.time_format)
        self._added = fields.added(emit)
        self._label_only = label_only
        self._no_label = _NULLS | {_spelling(value) for value in fields.no_label}
        self._any_read = self._named_tags = False
        self._for_vw = emit == "vw"

    def findings(self) -> Iterator[str]:
        """Warnings about all the records so far. Labels may come late, so they are left out."""
        for path, setting in self.absent.items():
            if self._any_read and setting != "label":
                yield f"no record has `{path}`; check fields.{setting}"
        if self._named_tags:
            yield "some tags are names, which VW's --multilabel_oaa reads as 0; number them"

    def decode(
        self, records: Records, ids: list[Any] | None = None, labels: list[Any] | None = None
    ) -> Batch:
        """The records become the batch's other fields, so their text is taken out of them.

        `ids` and `labels` came beside the records, and take the place of those fields.
        """
        if _are_json(records):
            records = JsonColumns.parse(records, self.fields, self._added) or parsed(records)
        rejections: dict[int, Rejection] = {}
        others: Any = records if isinstance(records, Columns) else _sifted(records, rejections, {})
        column = others.column if isinstance(others, Columns) else partial(_column, others)
        # The text is taken last, since another setting may name the same field.
        columns = {
            path: column(path, path in self.fields.text and not self.fields.keep_text)
            for path in sorted(self.fields.paths(), key=self.fields.text.__contains__)
        }
        names = others.names if isinstance(others, Columns) else set().union(*others)
        for row in () if isinstance(others, Columns) else _not_utf8(others):
            rejections.setdefault(row, NOT_UTF8)
        batch = self._batch(columns, others, rejections, ids, labels)
        if any(name in names for name in self._added):
            for row, record in enumerate(batch.records()):
                if row not in batch.label_only and (clash := self._clash(record)):
                    rejections.setdefault(row, clash)
        return batch

    def _batch(
        self,
        columns: dict[str, list[Any]],
        others: Any,
        rejections: dict[int, Rejection],
        ids: list[Any] | None,
        labels: list[Any] | None,
    ) -> Batch:
        fields = self.fields
        self._any_read |= len(rejections) < len(others)
        for path in [p for p in self.absent if columns[p].count(MISSING) < len(others)]:
            del self.absent[path]
        stated = columns[fields.label] if labels is None else labels
        labels = _sifted(self._labels(stated), rejections)
        ids = columns[fields.id] if ids is None and fields.id else ids
        ids = ids and _sifted(_ids(ids), rejections)
        texts = _texts({path: columns[path] for path in fields.text})
        label_only = set()
        if set(map(type, texts)) - {str}:
            for row in [row for row, text in enumerate(texts) if text is MISSING]:
                has_id, has_label = not ids or ids[row] is not None, stated[row]
                if self._label_only and has_id and has_label is not MISSING:
                    label_only.add(row)
                    texts[row] = ""
                else:
                    texts[row] = self._no_text(
                        next(iter(others[row : row + 1])), labels[row] is not None
                    )
            texts = _sifted(texts, rejections, "")
        times = _sifted(self._times(columns[fields.time]), rejections) if fields.time else None
        return Batch(texts, labels, ids, times, others, rejections, label_only - rejections.keys())

    def _clash(self, names: Any) -> Rejection | None:
        """Whether one of a record's other fields has a name that the output needs."""
        result = self._added[0]
        for name in self._added:
            if name in names:
                advice = "set fields.output to another name" if name == result else "rename it"
                detail = f"the record has a field `{name}`, which emit writes; {advice}"
                return Rejection("name_clash", detail)
        return None

    def _no_text(self, record: Record, labelled: bool) -> Rejection:
        detail = f"the record has no `{'` or `'.join(self.fields.text)}`"
        for path in self.fields.text:
            while path := path.rpartition(".")[0]:
                (value,) = _column([record], path, False)
                if value is not MISSING and not isinstance(value, dict):
                    detail += f", as `{path}` is {_kind(value)} and not an object"
        for value in json_values.values_of([*record.values()]):
            if any(find(value, path) is not MISSING for path in self.fields.text):
                detail += ", but an object inside it has"
                break
        else:
            if not labelled and (wrapped := _list_of_records(record)):
                detail += f", and `{wrapped}` is {_WRAPPED}"
        advice = "check fields.text"
        if labelled and not self.fields.id:
            advice += ", or set fields.id if it labels an earlier document"
        return Rejection("missing_text", f"{detail}; {advice}")

    def _labels(self, column: list[Any]) -> list[Any]:
        kinds = set(map(type, column))
        if kinds <= {str, int, type(None), object}:  # Judge each distinct label once.
            changed = {x: None for x in set(column) if x is not None and self._label(x) is None}
            return list(map(changed.get, column, column)) if changed else column
        return list(map(self._label, column))

    def _label(self, value: Any) -> Any:
        if type(value) is list:
            tags = (self._label(tag) for tag in value if type(tag) is not list)
            kept = [tag for tag in tags if tag is not None]
            if self._for_vw and not all(_spelling(tag).isdecimal() for tag in kept):
                self._named_tags = True
            return kept
        if value is MISSING or value != value:
            return None
        if isinstance(value, str | int | float) and _spelling(value) in self._no_label:
            return None
        return value

    def _times(self, column: list[Any]) -> list[Any]:
        times = self.times.read([None if value is MISSING else value for value in column])
        return [Rejection("bad_time", str(t)) if type(t) is ValueError else t for t in times]


def _are_json(records: Records) -> TypeGuard[Sequence[bytes]]:
    return not isinstance(records, Columns) and bool(records) and isinstance(records[0], bytes)


def parsed(records: Records) -> Any:
    return json_values.parse(records) if _are_json(records) else records


def column_of(records: Records, path: str) -> list[Any]:
    """What each record holds at a path, or `MISSING`."""
    if isinstance(records, Columns):
        return records.column(path, False)
    return _column(_sifted(parsed(records), {}, {}), path, False)


def _column(records: list[Record], path: str, remove: bool) -> list[Any]:
    cells = list(map(dict.pop if remove else dict.get, records, repeat(path), repeat(MISSING)))
    if object in set(map(type, cells)):
        # Most often the records just lack the field, and their names show that at a glance.
        head, names = path.partition(".")[0].casefold(), set().union(*records) - {path}
        near = {head, path.casefold()}
        if any(str(name).strip().casefold() in near for name in names):
            cells = [
                find(record, path, remove, json_values.opened) if cell is MISSING else cell
                for record, cell in zip(records, cells, strict=True)
            ]
    return json_values.values_of(cells)


def _not_utf8(records: list[Record]) -> list[int]:
    """Fields that were never parsed have not been checked yet."""
    try:
        _serialize(records).decode()
    except UnicodeError:
        return [0] if len(records) == 1 else [r for r, x in enumerate(records) if _not_utf8([x])]
    return []


def _sifted(
    column: Sequence[Any], rejections: dict[int, Rejection], blank: Any = None
) -> list[Any]:
    """Move a column's rejections to those of the batch. A row's first one stands."""
    if Rejection not in set(map(type, column)):
        return list(column)
    for row, value in enumerate(column):
        if type(value) is Rejection:
            rejections.setdefault(row, value)
    return [copy(blank) if type(value) is Rejection else value for value in column]


def _texts(columns: dict[str, list[Any]]) -> list[Any]:
    """Each row's text, `MISSING` if it has none of the fields, or a rejection."""
    if all(set(map(type, column)) == {str} for column in columns.values()):
        first, *more = columns.values()
        return list(map("\n".join, zip(first, *more, strict=True))) if more else first
    return [
        _text(dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)
    ]


def _text(values: dict[str, Any]) -> Any:
    parts = []
    for path, value in values.items():
        for part in value if type(value) is list else [value]:
            if isinstance(part, bytes):
                try:
                    part = part.decode()
                except UnicodeDecodeError:
                    return NOT_UTF8
            if isinstance(part, str):
                parts.append(part)
            elif type(part) is Rejection:
                return part
            elif part is not None and part is not MISSING:
                return Rejection(
                    "missing_text", f"fields.text: `{path}` is {_kind(part)}, not text"
                )
    return MISSING if all(value is MISSING for value in values.values()) else "\n".join(parts)


def _ids(column: list[Any]) -> list[Any]:
    return column if set(map(type, column)) == {int} else list(map(_id, column))


def _id(value: Any) -> Id | Rejection | None:
    if value is MISSING or value is None or value != value:
        return None
    if type(value) in (int, Rejection):
        return value  # type: ignore[no-any-return]
    if isinstance(value, float | Decimal) and math.isfinite(value) and value == int(value):
        return int(value)
    # An object, such as MongoDB's {"$oid": …}, is told by its JSON.
    text = value if isinstance(value, str) else _serialize(value).decode().strip('"')
    if len(text) > MAX_ID_LENGTH:
        return Rejection("oversized", f"fields.id: the id is over {MAX_ID_LENGTH} characters")
    return None if text.strip().lower() in ("", *_NULLS) else without_point(text)


def _spelling(label: str | int | float) -> str:
    """A label as `fields.no_label` matches it: -1, -1.0 and " -1" are alike."""
    return without_point(str(label).strip().lower())


def without_point(text: str) -> str:
    """pandas writes 7 as 7.0 in a column that has gaps."""
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdecimal() else text


def _list_of_records(record: Record, depth: int = 3) -> str | None:
    """The path of one, as in a page that an API gave."""
    for name, value in zip(record, json_values.values_of([*record.values()]), strict=True):
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return name[:100]
        if isinstance(value, dict) and depth and (inner := _list_of_records(value, depth - 1)):
            return f"{name[:100]}.{inner}"
    return None


def _kind(value: object) -> str:
    return "null" if value is None else _KINDS.get(type(value), "a number")

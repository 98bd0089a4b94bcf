"""From records to a batch, a column at a time. Every format's fields are read here."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any, TypeGuard

import msgspec

from termsieve.connectors.formats import cells, json_values
from termsieve.connectors.formats.batch import Batch, Columns, Record
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.json_columns import JsonColumns
from termsieve.connectors.formats.rejection import NOT_UTF8, Rejection
from termsieve.connectors.formats.times import Times
from termsieve.paths import MISSING

Records = Sequence[bytes] | Sequence[Record | Rejection] | Columns  # Bytes are JSON.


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
        self._labels = cells.Labels(fields.no_label)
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
        column = others.column if isinstance(others, Columns) else partial(cells.cells_at, others)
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
        labels = _sifted(self._labels.read(stated), rejections)
        self._named_tags |= self._for_vw and cells.has_named_tags(labels)
        ids = columns[fields.id] if ids is None and fields.id else ids
        ids = ids and _sifted(cells.ids_of(ids), rejections)
        parts, label_only = {path: columns[path] for path in fields.text}, set()
        texts: list[Any] | None = cells.plain_texts(parts)
        if texts is None:
            texts = cells.texts_of(parts)
            for row in [row for row, text in enumerate(texts) if text is MISSING]:
                has_id = not ids or ids[row] is not None
                if self._label_only and has_id and stated[row] is not MISSING:
                    label_only.add(row)
                    texts[row] = ""
                else:
                    (record,) = others[row : row + 1]
                    texts[row] = cells.no_text(record, fields, labels[row] is not None)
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
    return cells.cells_at(_sifted(parsed(records), {}, {}), path, False)


def _not_utf8(records: list[Record]) -> list[int]:
    """Fields that were never parsed have not been checked yet."""
    try:
        msgspec.json.encode(records).decode()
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

"""What the values in a column mean as texts, labels and ids. `MISSING` marks an absent field."""

import math
from collections.abc import Iterable
from decimal import Decimal
from itertools import chain, repeat
from typing import Any

import msgspec

from termsieve.connectors.formats import json_values
from termsieve.connectors.formats.batch import MAX_ID_LENGTH, Id, Record
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.rejection import NOT_UTF8, Rejection
from termsieve.paths import MISSING, find

_NULLS = {"null", "\\n"}  # NULL and \N, as databases export a missing value, in lower case.
_KINDS = {str: "a string", list: "a list", dict: "an object", bool: "true or false"}
_WRAPPED = "a list of records, each of which may need a line or an element of its own"


def cells_at(records: list[Record], path: str, remove: bool) -> list[Any]:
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


class Labels:
    """Takes the values that mean no label out of a column."""

    def __init__(self, no_label: Iterable[str | int | float]) -> None:
        self._no_label = _NULLS | set(map(_spelling, no_label))

    def read(self, column: list[Any]) -> list[Any]:
        kinds, values = set(map(type, column)), column
        if kinds == {list}:
            values = list(chain.from_iterable(column))
            kinds = set(map(type, values))
        if kinds <= {str, int, type(None), object}:  # Judge each distinct value once.
            unusable = {value: None for value in set(values) if self._label(value) is None}
            if not unusable:
                return column
            if values is column:
                return list(map(unusable.get, column, column))
        return list(map(self._label, column))

    def _label(self, value: Any) -> Any:
        if type(value) is list:
            tags = (self._label(tag) for tag in value if type(tag) is not list)
            return [tag for tag in tags if tag is not None]
        if value is MISSING or value != value:
            return None
        if isinstance(value, str | int | float) and _spelling(value) in self._no_label:
            return None
        return value


def has_named_tags(labels: list[Any]) -> bool:
    tags = (tag for label in labels if type(label) is list for tag in label)
    return not all(_spelling(tag).isdecimal() for tag in tags)


def plain_texts(columns: dict[str, list[Any]]) -> list[str] | None:
    """Each row's text, if every cell is a string."""
    if any(set(map(type, column)) != {str} for column in columns.values()):
        return None
    first, *more = columns.values()
    return list(map("\n".join, zip(first, *more, strict=True))) if more else first


def texts_of(columns: dict[str, list[Any]]) -> list[Any]:
    """Each row's text, `MISSING` if it has none of the fields, or a rejection."""
    if len(columns) == 1:
        ((path, cells),) = columns.items()
        return [cell if type(cell) in (str, object) else _text({path: cell}) for cell in cells]
    rows = zip(*columns.values(), strict=True)
    return [_text(dict(zip(columns, row, strict=True))) for row in rows]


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


def ids_of(column: list[Any]) -> list[Any]:
    return column if set(map(type, column)) == {int} else list(map(_id, column))


def _id(value: Any) -> Id | Rejection | None:
    if value is MISSING or value is None or value != value:
        return None
    if type(value) in (int, Rejection):
        return value  # type: ignore[no-any-return]
    if isinstance(value, float | Decimal) and math.isfinite(value) and value == int(value):
        return int(value)
    # An object, such as MongoDB's {"$oid": …}, is told by its JSON.
    text = value if isinstance(value, str) else msgspec.json.encode(value).decode().strip('"')
    if len(text) > MAX_ID_LENGTH:
        return Rejection("oversized", f"fields.id: the id is over {MAX_ID_LENGTH} characters")
    return None if text.strip().lower() in ("", *_NULLS) else without_point(text)


def _spelling(label: str | int | float) -> str:
    """A label as `fields.no_label` matches it: -1, -1.0 and " -1" are alike."""
    return without_point(str(label).strip().lower())


def without_point(text: str) -> str:
    """pandas writes 7 as 7.0 in a column that has gaps."""
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdecimal() else text


def no_text(record: Record, fields: Fields, labelled: bool) -> Rejection:
    """Why a record has no text, from its shape."""
    detail = f"the record has no `{'` or `'.join(fields.text)}`"
    for path in fields.text:
        while path := path.rpartition(".")[0]:
            (value,) = cells_at([record], path, False)
            if value is not MISSING and not isinstance(value, dict):
                detail += f", as `{path}` is {_kind(value)} and not an object"
    for value in json_values.values_of([*record.values()]):
        if any(find(value, path) is not MISSING for path in fields.text):
            detail += ", but an object inside it has"
            break
    else:
        if not labelled and (wrapped := _list_of_records(record)):
            detail += f", and `{wrapped}` is {_WRAPPED}"
    advice = "check fields.text"
    if labelled and not fields.id:
        advice += ", or set fields.id if it labels an earlier document"
    return Rejection("missing_text", f"{detail}; {advice}")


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

"""JSON records that all have the same fields, as most streams do.

msgspec parses them into a struct made for those fields, in one pass and with no dict, which is
quicker. `Decoder` reads the columns as it reads any others.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import repeat
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import UNSET, Raw, UnsetType

from termsieve.connectors.formats.batch import Columns, Record
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.json_values import FAULTS, parse, values_of
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES
from termsieve.paths import MISSING, key_of

_MAX_FIELDS = 200


class JsonColumns(Columns):
    def __init__(self, rows: list[Any], slots: dict[str, str], names: list[str]) -> None:
        self._rows, self._slots = rows, slots  # The attribute for each name that a row may have.
        self.names: list[str] = names
        self._texts: dict[str, list[str]] = {}

    @classmethod
    def parse(
        cls, values: Sequence[bytes], fields: Fields, added: tuple[str, ...]
    ) -> "JsonColumns | None":
        """None unless every record is flawless, flat where it is read, and like the first."""
        if not values or max(map(len, values)) > MAX_RECORD_BYTES:
            return None
        (first,) = parse(values[:1])
        if not isinstance(first, dict) or len(first) > _MAX_FIELDS:
            return None
        if any("." in path and not key_of(first, path) for path in fields.paths()):
            return None
        found = (key_of(first, path) for path in fields.text if not fields.keep_text)
        texts = tuple(dict.fromkeys(name for name in found if name is not None))
        try:
            decode, slots = _layout(tuple(first), texts, added)
            columns = cls(list(map(decode, values)), slots, [n for n in first if n not in texts])
            for name in texts:
                columns._texts[name] = columns._cells(name)
                columns._set(name, repeat(UNSET))
            msgspec.json.encode(columns._rows).decode()  # What is unparsed may not be UTF-8.
        except (*FAULTS, ValueError):
            return None
        return columns

    def column(self, path: str, remove: bool) -> list[Any]:
        """The texts that are to be removed were taken out in parsing."""
        if (name := key_of([*self.names, *self._texts], path)) is None:
            return [MISSING] * len(self)
        return self._texts[name] if name in self._texts else values_of(self._cells(name))

    def extended(self, columns: dict[str, Iterable[Any]]) -> list[Any]:
        for name, values in columns.items():
            self._set(name, values)
        return self._rows

    def __getitem__(self, rows: slice | Sequence[int]) -> "JsonColumns":
        part = self._rows[rows] if isinstance(rows, slice) else [self._rows[row] for row in rows]
        return JsonColumns(part, self._slots, self.names)

    def __iter__(self) -> Iterator[Record]:
        return ({n: getattr(row, self._slots[n]) for n in self.names} for row in self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def _cells(self, name: str) -> list[Any]:
        return list(map(attrgetter(self._slots[name]), self._rows))

    def _set(self, name: str, values: Iterable[Any]) -> None:
        deque(map(setattr, self._rows, repeat(self._slots[name]), values), 0)


@lru_cache(16)
def _layout(
    names: tuple[str, ...], texts: tuple[str, ...], added: tuple[str, ...]
) -> tuple[Any, dict[str, str]]:
    """A parser of records with just these fields, and with room for those that will be added."""
    slots = {name: f"f{number}" for number, name in enumerate(names + added)}
    if len(slots) < len(names + added):
        raise ValueError("a field has the name of one that is added")
    fields: list[Any] = [(slots[name], str if name in texts else Raw) for name in names]
    fields += [(slots[name], UnsetType, UNSET) for name in added]
    rename = {slot: name for name, slot in slots.items()}
    row = msgspec.defstruct("Row", fields, rename=rename, forbid_unknown_fields=True, gc=False)
    return msgspec.json.Decoder(row).decode, slots

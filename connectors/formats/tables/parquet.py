"""Parquet input. Columns that pass through stay in Arrow, with their types."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import repeat
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from termsieve.connectors.files.settings import FileSettings
from termsieve.connectors.files.source import BLOCK_BYTES, Chunk, Source
from termsieve.connectors.formats.batch import Columns, Record
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES, OVERSIZED
from termsieve.connectors.formats.tables.header import lacking, missing
from termsieve.errors import InputError
from termsieve.paths import MISSING, key_of

_MAX_ROWS = 4096  # Of a chunk. Repeated values take far more room once read than stored.


class ArrowColumns(Columns):
    def __init__(self, arrays: dict[str, Any], rows: int) -> None:
        self.arrays, self._rows = arrays, rows
        self.names = arrays.keys()

    def column(self, path: str, remove: bool) -> list[Any]:
        if (array := _find(self.arrays, path, remove)) is None:
            return [MISSING] * self._rows
        values = _listed(array)
        if array.type in (pa.binary(), pa.large_binary()):  # As Impala writes strings.
            values = list(map(_decoded, values))
        if array.nbytes > MAX_RECORD_BYTES:
            return [OVERSIZED if len(str(v).encode()) > MAX_RECORD_BYTES else v for v in values]
        return values

    def supplied(self, fields: dict[str, str | None]) -> "ArrowColumns":
        for name, value in fields.items():
            self.arrays.setdefault(name, pa.repeat(pa.scalar(value, pa.string()), self._rows))
        return self

    def __getitem__(self, rows: slice | Sequence[int]) -> "ArrowColumns":
        if isinstance(rows, slice):
            count = len(range(self._rows)[rows])
            return ArrowColumns({name: array[rows] for name, array in self.arrays.items()}, count)
        places = from_numpy(np.array(rows, np.int64))
        return ArrowColumns({n: array.take(places) for n, array in self.arrays.items()}, len(rows))

    def __iter__(self) -> Iterator[Record]:
        columns = map(_listed, self.arrays.values())
        rows = zip(*columns, strict=True) if self.arrays else repeat((), self._rows)
        return map(dict, map(zip, repeat(list(self.arrays)), rows))

    def __len__(self) -> int:
        return self._rows


def read(source: Source, paths: dict[str, str], settings: FileSettings) -> Iterator[Chunk]:
    try:
        # Without a buffer, or with prefetching, whole row groups would be held in memory.
        file = pq.ParquetFile(source.whole(), buffer_size=2**16, pre_buffer=False)
        metadata, names = file.metadata, file.schema_arrow.names
        if len(set(names)) < len(names):
            raise InputError("two columns have the same name")
        heads = {p if key_of(names, p) else p.partition(".")[0]: s for p, s in paths.items()}
        if absent := lacking(names, heads):
            raise missing(absent[0], "text", names)
        size = sum(metadata.row_group(n).total_byte_size for n in range(metadata.num_row_groups))
        rows, done = min(BLOCK_BYTES * metadata.num_rows // max(size, 1) + 1, _MAX_ROWS), 0
        for part in file.iter_batches(rows, use_threads=False):
            yield _chunk(part, done)
            done += len(part)
            source.reach(done / metadata.num_rows)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"it is not Parquet, or is cut short or damaged: {error}") from None


def from_numpy(values: Any) -> Any:
    """As `pa.array`, which would import pandas."""
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])


def _chunk(part: Any, done: int) -> Chunk:
    def columns(rows: Any) -> ArrowColumns:
        return ArrowColumns(dict(zip(rows.schema.names, rows.columns, strict=True)), len(rows))

    def raw(row: int) -> bytes:
        return msgspec.json.encode(*columns(part.slice(row, 1)))

    return Chunk(columns(part), range(done + 1, done + len(part) + 1), raw)


def _find(arrays: dict[str, Any], path: str, remove: bool) -> Any:
    """The array at a dotted path through structs, or None."""
    if (key := key_of(arrays, path)) is not None:
        return arrays.pop(key) if remove else arrays[key]
    head, dot, rest = path.partition(".")
    if not dot or (key := key_of(arrays, head)) is None:
        return None
    if pa.types.is_map((outer := arrays[key]).type):
        raise InputError(f"`{head}` is a map, and a dotted path leads only through structs")
    if not pa.types.is_struct(outer.type):
        return None
    inner = {field.name: array for field, array in zip(outer.type, outer.flatten(), strict=True)}
    found = _find(inner, rest, remove)
    if remove and found is not None:
        if inner:
            arrays[key] = pa.StructArray.from_arrays(inner.values(), inner, mask=outer.is_null())
        else:
            del arrays[key]  # Parquet has no empty struct.
    return found


def _listed(array: Any) -> list[Any]:
    """Python values. What Python's own types cannot hold, such as nanoseconds, becomes text."""
    for fitting in (_in_microseconds, _as_text):
        with suppress(pa.ArrowException, ValueError, OverflowError, KeyError):
            kind = _retyped(array.type, fitting)
            cast = array if kind == array.type else array.cast(kind)
            # The option makes pyarrow take its slow way, so flat columns go without.
            return list(cast.to_pylist(maps_as_pydicts="strict" if kind.num_fields else None))
    if array.type in (pa.string(), pa.large_string()):  # One that is not UTF-8 costs only its row.
        return list(map(_decoded, array.cast(pa.large_binary()).to_pylist()))
    raise InputError(f"a column of type {array.type} holds a value that cannot be read")


def _retyped(kind: Any, leaf: Any) -> Any:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_retyped(field.type, leaf)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(kind.key_field, kind.item_field.with_type(_retyped(kind.item_type, leaf)))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        inner = _retyped(kind.value_type, leaf)
        return kind if inner == kind.value_type else pa.large_list(inner)
    return leaf(kind)


def _in_microseconds(kind: Any) -> Any:
    if getattr(kind, "unit", None) != "ns":
        return kind
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    return pa.time64("us") if pa.types.is_time(kind) else pa.duration("us")


def _as_text(kind: Any) -> Any:
    return pa.string() if pa.types.is_temporal(kind) else kind


def _decoded(value: bytes | None) -> str | bytes | None:
    with suppress(UnicodeDecodeError):
        return None if value is None else value.decode()
    return value

"""Parquet output, a row group at a time. Features are a map from term to value."""

import shutil
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from termsieve.connectors.formats.batch import Arrays, Batch
from termsieve.connectors.formats.fields import MODEL_FIELD, VECTOR_FIELD, Fields
from termsieve.connectors.formats.json_values import values_of
from termsieve.connectors.formats.tables.parquet import ArrowColumns, from_numpy
from termsieve.errors import InputError

ROW_GROUP_BYTES = 2**25
MAX_COLUMNS = 1000
_MISFITS = (pa.ArrowException, OverflowError, RecursionError)
_serialize = msgspec.json.Encoder(decimal_format="number").encode


class ParquetWriter:
    """A file has one schema, but later records may bring a new field or a wider type.

    So row groups go to a temporary file for each schema, and are brought to the last at the end.
    """

    columnar = True

    def __init__(self, folder: Path, fields: Fields, emit: str, stack: ExitStack) -> None:
        self._folder, self._emit, self._stack = folder, emit, stack
        self._ours = fields.added(emit)
        self._types: dict[str, Any] = {}  # Of every column so far.
        self._held: list[dict[str, Any]] = []
        self._held_bytes = 0
        self._spools: list[tuple[BinaryIO, Any]] = []  # Each with its writer.

    def write(self, batch: Batch, results: Arrays) -> int:
        columns = _others(batch) | self._results(results) if len(batch) else {}
        for name, array in columns.items():
            self._types[name] = _common(self._types.get(name, array.type), array.type)
        if len(self._types) > MAX_COLUMNS:
            raise InputError(f"the records have over {MAX_COLUMNS} fields, too many for Parquet")
        size = int(sum(array.nbytes for array in columns.values()))
        self._held += [columns] if columns else []
        self._held_bytes += size
        if self._held_bytes >= ROW_GROUP_BYTES:
            self._spool()
        return size

    def flush(self) -> None:
        """Nothing can be read before the file is finished."""

    def isatty(self) -> bool:
        return False

    def finish(self, file: BinaryIO) -> None:
        if not self._types:
            none, start = np.empty(0), np.zeros(1, np.int32)
            empty = self._results(Arrays("", none, start, none, start))
            self._types = {name: array.type for name, array in empty.items()}
        self._spool()
        for spool, writer in self._spools:
            writer.close()
            spool.seek(0)
        if len(self._spools) == 1:
            shutil.copyfileobj(spool, file, 2**20)
            return
        with self._writer(file, schema := self._schema()) as writer:
            for part in (pq.ParquetFile(spool) for spool, _ in self._spools):
                for group in map(part.read_row_group, range(part.num_row_groups)):
                    columns = dict(zip(group.column_names, group.columns, strict=True))
                    writer.write_table(_conformed(columns, schema))

    def _results(self, results: Arrays) -> dict[str, Any]:
        offsets, rows = from_numpy(results.offsets), len(results.offsets) - 1
        result = _strings(results.ends, results.text)
        if self._emit == "tokens":
            result = pa.ListArray.from_arrays(offsets, result)
        elif self._emit != "text":
            result = pa.MapArray.from_arrays(offsets, result, from_numpy(results.values))
        columns = {self._ours[0]: result}
        if (vectors := results.vectors) is not None:
            starts = from_numpy(np.arange(rows + 1, dtype=np.int32) * vectors.shape[1])
            columns[VECTOR_FIELD] = pa.ListArray.from_arrays(starts, from_numpy(vectors.ravel()))
        ends = np.arange(rows + 1, dtype=np.int32) * len(results.version)
        return columns | {MODEL_FIELD: _strings(ends, results.version.encode() * rows)}

    def _schema(self) -> Any:
        names = sorted(self._types, key=self._ours.__contains__)
        return pa.schema([(name, self._types[name]) for name in names])

    def _writer(self, file: BinaryIO, schema: Any) -> Any:
        # Nobody filters rows by the least and the greatest term, which are slow to find.
        filtered = [name for name in schema.names if name not in self._ours[:-1]]
        return pq.ParquetWriter(file, schema, write_statistics=filtered, write_batch_size=2**16)

    def _spool(self) -> None:
        schema = self._schema()
        if not self._spools or self._spools[-1][1].schema != schema:
            spool = self._stack.enter_context(TemporaryFile(dir=self._folder))  # noqa: SIM115
            self._spools.append((spool, self._stack.enter_context(self._writer(spool, schema))))
        if self._held:
            group = pa.concat_tables(_conformed(columns, schema) for columns in self._held)
            self._spools[-1][1].write_table(group)
        self._held, self._held_bytes = [], 0


def _strings(ends: Any, text: Any) -> Any:
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.string(), len(ends) - 1, buffers)


def _others(batch: Batch) -> dict[str, Any]:
    if isinstance(batch.others, ArrowColumns):
        return batch.others.arrays
    records = batch.records()
    names = dict.fromkeys(name for record in records for name in record)
    return {name: _inferred([record.get(name) for record in records]) for name in names}


def _inferred(cells: list[Any]) -> Any:
    """Values of no one type, or of one that Parquet lacks, are kept as text."""
    values = values_of(cells)
    with suppress(*_MISFITS):
        if _storable((array := pa.array(values)).type):
            return array
    return _as_text(values)


def _storable(kind: Any, depth: int = 0) -> bool:
    if depth > 20 or (pa.types.is_struct(kind) and not 0 < kind.num_fields <= MAX_COLUMNS):
        return False
    return all(_storable(kind.field(n).type, depth + 1) for n in range(kind.num_fields))


def _as_text(values: list[Any]) -> Any:
    texts = [v if v is None or type(v) is str else _serialize(v).strip(b'"') for v in values]
    return pa.array(texts, pa.string())


def _common(old: Any, new: Any) -> Any:
    if old == new:
        return old
    with suppress(*_MISFITS):
        schemas = [pa.schema([("", kind)]) for kind in (old, new)]
        if _storable(kind := pa.unify_schemas(schemas, promote_options="permissive").types[0]):
            return kind
    return pa.string()


def _conformed(columns: dict[str, Any], schema: Any) -> Any:
    rows, arrays = len(columns[MODEL_FIELD]), []
    for field in schema:
        array = columns[field.name] if field.name in columns else pa.nulls(rows, field.type)
        if array.type != field.type and field.type == pa.string():
            array = _as_text(array.to_pylist())
        try:
            arrays.append(array if array.type == field.type else array.cast(field.type))
        except pa.ArrowException:
            raise InputError(f"`{field.name}` has values that no one Parquet type holds") from None
    return pa.Table.from_arrays(arrays, schema=schema)

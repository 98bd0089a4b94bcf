"""The one reader of files, folders and pipes, behind `run` and `evaluate` alike."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, Self

from termsieve.connectors.files.blocks import BLOCK_BYTES, Source, Stopped, as_utf8, until
from termsieve.connectors.files.chunk import Chunk
from termsieve.connectors.files.compression import COMPRESSIONS, DAMAGED
from termsieve.connectors.files.dead_letters import DeadLetter
from termsieve.connectors.files.folder import Folder
from termsieve.connectors.files.settings import FileSettings, Format
from termsieve.connectors.formats import json_values
from termsieve.connectors.formats.batch import Batch
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.json_records import read_json
from termsieve.connectors.formats.records import Decoder
from termsieve.connectors.formats.table import read_table
from termsieve.errors import InputError

__all__ = ["Chunk", "Reader", "is_standard"]

_EXTENSIONS: dict[str, Format] = {".json": "json", ".csv": "csv", ".tsv": "tsv", ".tab": "tsv"}
_FORMATS: dict[Format, Callable[[Iterator[bytes], Fields], Iterator[Chunk]]] = {
    "jsonl": lambda blocks, _: read_json(blocks, lines_expected=True),
    "json": lambda blocks, _: read_json(blocks, lines_expected=False),
    "csv": partial(read_table, separator=","),
    "tsv": partial(read_table, separator="\t"),
}


def is_standard(path: Path | None) -> bool:
    """Whether a path stands for standard input or output."""
    return path is None or str(path) == "-"


class Reader:
    """A context manager that iterates over an input's records in chunks.

    A chunk may be empty: an idle pipe yields one twice a second. Iteration ends early, at a whole
    record, once `stopped()` is true. A fault of the whole input raises `InputError`.
    """

    def __init__(
        self,
        path: Path | None,
        fields: Fields,
        settings: FileSettings,
        stopped: Callable[[], bool] = lambda: False,
        emit: str | None = None,
    ) -> None:
        self.decoder = Decoder(fields, emit, label_only=bool(fields.id))
        self._path = None if is_standard(path) else path
        self._fields, self._settings, self._stopped = fields, settings, stopped
        self._stack = ExitStack()
        self._source: Source | Folder | None = None
        self.name = str(self._path or "standard input")
        self.size: int | None = None  # In bytes as stored. A pipe has none.

    @property
    def consumed(self) -> int:
        """How much of `size` has been read."""
        return self._source.consumed if self._source else 0

    def __enter__(self) -> Self:
        with self._explained():
            if self._path and self._path.is_dir():
                self._source = Folder(self._path, self._fields, self._settings.encoding)
                self.size = self._source.size
            else:
                file = self._stack.enter_context(self._open())
                status = os.fstat(file.fileno())
                self.size = status.st_size if stat.S_ISREG(status.st_mode) else None
                self._source = Source(file)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def __iter__(self) -> Iterator[Chunk]:
        with self._explained(), suppress(Stopped):
            if isinstance(self._source, Source):
                yield from self._read(self._source)
            elif self._source is None:
                raise RuntimeError("a Reader is used in a `with` block")
            else:
                yield from until(self._stopped, self._source)

    def batches(self) -> Iterator[tuple[Batch, list[DeadLetter]]]:
        for values, lines, broken in self:
            records = json_values.parse(values)
            batch = self.decoder.decode([broken.get(r, x) for r, x in enumerate(records)])
            rejected = sorted(batch.rejections.items())
            yield batch, [DeadLetter(self.name, lines[r], values[r], why) for r, why in rejected]

    def findings(self) -> Iterator[str]:
        """Warnings about all that has been read."""
        return self.decoder.findings()

    def _open(self) -> BinaryIO:
        if self._path is None:
            return open(sys.stdin.fileno(), "rb", buffering=0, closefd=False)
        return self._path.open("rb", buffering=0)

    def _read(self, source: Source) -> Iterator[Chunk]:
        name = Path(self._path.name.lower() if self._path else "")
        if compression := COMPRESSIONS.get(name.suffix):
            name = name.with_suffix("")
            blocks = iter(partial(compression.reader(source).read, BLOCK_BYTES), b"")
        elif self.size is None:
            blocks = source.arrivals()
        else:
            blocks = iter(partial(source.read, BLOCK_BYTES), b"")
        read = _FORMATS[self._settings.format or _EXTENSIONS.get(name.suffix, "jsonl")]
        return read(as_utf8(until(self._stopped, blocks), self._settings.encoding), self._fields)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        except DAMAGED as error:
            raise InputError(f"{self.name} is cut short or damaged: {error}") from None
        except OSError as error:
            name = error.filename or self.name
            raise InputError(f"cannot read {name}: {error.strerror or error}") from None

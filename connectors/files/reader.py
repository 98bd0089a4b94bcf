"""The one reader of files, folders and pipes, behind `run`, `check` and `evaluate` alike."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from msgspec.structs import replace

from termsieve.connectors.files.compression import DAMAGED, split_name
from termsieve.connectors.files.dead_letters import DeadLetter
from termsieve.connectors.files.folder import ClassFolders, partition_of, record_files
from termsieve.connectors.files.settings import FileSettings
from termsieve.connectors.files.source import Chunk, Source, Stopped
from termsieve.connectors.formats import EXTENSIONS, FORMATS
from termsieve.connectors.formats.batch import Batch, Columns
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.records import Decoder, column_of, parsed
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES
from termsieve.errors import InputError


def is_standard(path: Path | None) -> bool:
    """Whether a path stands for standard input or output."""
    return path is None or str(path) == "-"


class Reader:
    """A context manager that gives an input's records in batches.

    A batch may be empty: an idle pipe yields one twice a second. Iteration ends early, at a whole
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
        self._path = None if is_standard(path) else path
        self._fields, self._settings, self._stopped = fields, settings, stopped
        self._stack = ExitStack()
        self._parts: Sequence[Path | None] = [None]  # In a folder of records, its files.
        self._source: Source | ClassFolders | None = None
        self._finished = 0  # Bytes of the parts before the one in hand.
        self.decoder = Decoder(fields, emit, label_only=bool(fields.id))
        self.name = str(self._path or "standard input")
        self.size: int | None = None  # In bytes as stored. A pipe has none.

    @property
    def consumed(self) -> int:
        """How much of `size` has been read."""
        return self._finished + (self._source.consumed if self._source else 0)

    def __enter__(self) -> Self:
        with _explained(self.name):
            if not self._path or not self._path.is_dir():
                self.size = self._open(self._path).size
            elif parts := record_files(self._path, self._settings):
                self._parts, self.size = parts, sum(part.stat().st_size for part in parts)
            else:
                self._source = ClassFolders(self._path, self._fields, self._settings.encoding)
                self.size = self._source.size
        if self._path and self.size is not None:
            self.decoder.times.look_ahead = self._all_times
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def batches(self) -> Iterator[tuple[Batch, list[DeadLetter]]]:
        """Each batch, with a dead letter for each of its rejected rows."""
        for name, (records, lines, raw) in self.chunks():
            with _explained(name):
                batch = self.decoder.decode(records)
            letters = [
                DeadLetter(name, lines[row], raw(row)[:MAX_RECORD_BYTES], rejection)
                for row, rejection in sorted(batch.rejections.items())
            ]
            yield batch, letters

    def findings(self) -> Iterator[str]:
        """Warnings about all that has been read."""
        return self.decoder.findings()

    def chunks(self) -> Iterator[tuple[str, Chunk]]:
        """The records before they are decoded, with the name of their file."""
        with suppress(Stopped):
            for part in self._parts:
                with _explained(name := str(part or self.name)):
                    yield from ((name, chunk) for chunk in self._read(part))

    def _open(self, path: Path | None) -> Source:
        self._stack.close()
        file = open(path or sys.stdin.fileno(), "rb", buffering=0, closefd=bool(path))  # noqa: SIM115
        source = Source(self._stack.enter_context(file), split_name(path)[0], self._stopped)
        self._finished, self._source = self.consumed, source
        return source

    def _read(self, part: Path | None) -> Iterator[Chunk]:
        source, settings = self._open(part) if part else self._source, self._settings
        if source is None:
            raise RuntimeError("a Reader is used in a `with` block")
        if isinstance(source, ClassFolders):
            for chunk in source:
                yield chunk
                if self._stopped():
                    return
            return
        usual = "csv" if settings.columns or settings.separator else "jsonl"
        name = settings.format or EXTENSIONS.get(split_name(part or self._path)[1], usual)
        supplied = partition_of(part.relative_to(self.name)) if part else {}
        paths = {path: use for path, use in self._fields.paths().items() if path not in supplied}
        for chunk in FORMATS[name].load().read(source, paths, replace(settings, format=name)):
            yield chunk._replace(records=_supply(chunk.records, supplied)) if supplied else chunk

    def _all_times(self) -> Iterator[list[object]]:
        again = Reader(self._path, self._fields, self._settings, self._stopped)
        with suppress(InputError), again:  # The first reading will meet the same fault.
            for _, chunk in again.chunks():
                yield column_of(chunk.records, self._fields.time or "")


def _supply(records: Any, fields: dict[str, str | None]) -> Any:
    """Give every record these fields, unless it has its own."""
    if isinstance(records, Columns):
        return records.supplied(fields)
    return [
        record | {name: fields[name] for name in fields if name not in record}
        if isinstance(record, dict)
        else record
        for record in parsed(records)
    ]


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except DAMAGED as error:
        raise InputError(f"{name} is cut short or damaged: {error}") from None
    except OSError as error:
        raise InputError(
            f"cannot read {error.filename or name}: {error.strerror or error}"
        ) from None

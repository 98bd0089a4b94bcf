"""Where a run's records go, and the check that this destroys nothing."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from termsieve.connectors.files.compression import COMPRESSIONS, split_name
from termsieve.connectors.files.reader import is_standard
from termsieve.connectors.formats import EXTENSIONS
from termsieve.connectors.formats.batch import Batch
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.output import Encoder
from termsieve.errors import ConfigError
from termsieve.extras import needs
from termsieve.storage import explained, replacing

_STDIN, _STDOUT = 0, 1
_UNWRITTEN = {extension for extension, name in EXTENSIONS.items() if "json" not in name} | {
    *(".xls", ".ods", ".avro", ".orc", ".arrow", ".feather", ".ipc", ".xml", ".yaml", ".html"),
    *(".npy", ".npz", ".pkl", ".h5", ".db", ".sqlite", ".svm", ".libsvm", ".arff", ".tfrecord"),
    *(".zip", ".tar", ".tgz", ".7z", ".bz2", ".lz4", ".br", ".snappy"),
}


@contextmanager
def writing(path: Path | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that appears, compressed by its extension, only on success."""
    if path is None or is_standard(path):
        with explained("standard output"):
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
    elif compression := COMPRESSIONS.get(path.suffix.lower()):
        with replacing(path) as file, compression.writer(file) as compressed:
            yield compressed
    else:
        with replacing(path) as file:
            yield file


class Writer(Protocol):
    columnar: bool  # Whether `write` takes `Arrays` in place of `Rendered`.

    def write(self, batch: Batch, results: Any) -> int:
        """Returns the size of the records in bytes."""

    def flush(self) -> None: ...

    def isatty(self) -> bool: ...


class _LineWriter:
    columnar = False

    def __init__(self, file: BinaryIO, fields: Fields, emit: str) -> None:
        self._file, self._encoder = file, Encoder(fields, emit)

    def flush(self) -> None:
        self._file.flush()

    def isatty(self) -> bool:
        return self._file.isatty()

    def write(self, batch: Batch, results: Any) -> int:
        return self._file.write(self._encoder.lines(batch, results))


@contextmanager
def open_writer(path: Path | None, fields: Fields, emit: str) -> Iterator[Writer]:
    """Lines, or Parquet if the extension says so."""
    if path and EXTENSIONS.get(path.suffix.lower()) == "parquet" and emit != "vw":
        with needs("parquet", "a .parquet file"):
            from termsieve.connectors.formats.tables.parquet_output import ParquetWriter
        with writing(path) as file, ExitStack() as stack:
            writer = ParquetWriter(path.parent, fields, emit, stack)
            yield writer
            writer.finish(file)
    else:
        with writing_lines(path, emit == "vw") as file:
            yield _LineWriter(file, fields, emit)


def writing_lines(path: Path | None, vw: bool = False) -> AbstractContextManager[BinaryIO]:
    """As `writing`, but a name that promises anything other than the lines is refused."""
    _, extension = split_name(path)
    if extension in _UNWRITTEN or (extension == ".vw" and not vw):
        raise ConfigError(
            f"cannot write {path}: these are {'VW lines' if vw else 'JSON Lines'}, so end the name "
            f"in {'.vw' if vw else '.jsonl'}, and add .gz, .xz or .zst to compress them. Records "
            "can also be written to a plain .parquet, unless emit is vw"
        )
    return writing(path)


def refuse_overlap(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    """Raise `ConfigError` if an output would land on an input or on another output.

    None and "-" are the standard stream, whichever file that is redirected to, so leave out the
    options that were not given.
    """
    taken: dict[object, str] = {}
    for path in inputs:
        taken[_identity(path, _STDIN)] = f"the input {_name(path, 'standard input')}"
    taken.pop(None, None)
    folders = dict(taken)
    for path in outputs:
        name, identity = _name(path, "standard output"), _identity(path, _STDOUT)
        # Writers that share standard output share its position too, and overwrite nothing.
        if identity is None or (is_standard(path) and taken.get(identity) == f"the output {name}"):
            continue
        if identity in taken:
            raise ConfigError(f"{name} is the same file as {taken[identity]}; write to another")
        for parent in [] if is_standard(path) else Path(os.path.realpath(name)).parents:
            if folder := folders.get(_identity(parent, _STDOUT)):
                raise ConfigError(f"{name} is inside {folder}; write to another folder")
        taken[identity] = f"the output {name}"


def _name(path: Path | None, standard: str) -> str:
    return standard if is_standard(path) else str(path)


def _identity(path: Path | None, descriptor: int) -> object:
    """What all names of one file share. None for devices and pipes, which store nothing."""
    try:
        status = os.fstat(descriptor) if is_standard(path) else Path(str(path)).stat()
    except OSError:
        return os.path.realpath(str(path))
    stores = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return (status.st_dev, status.st_ino) if stores else None

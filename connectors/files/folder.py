"""A folder of record files, as Spark writes them, or a folder per class of documents."""

import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from termsieve.connectors.files.compression import DAMAGED, split_name
from termsieve.connectors.files.settings import FileSettings
from termsieve.connectors.files.source import BLOCK_BYTES, Chunk, as_utf8, not_encoded
from termsieve.connectors.formats import EXTENSIONS
from termsieve.connectors.formats.batch import Record
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES, OVERSIZED, Rejection
from termsieve.errors import InputError

log = logging.getLogger(__name__)

_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}
_PART = re.compile(r"part-([mr]-)?\d{5}|\d{6}_\d+$")  # As Spark, Hadoop and Hive name them.
_NOTE = re.compile(r"/(_|~\$)")  # Spark's own files, such as _SUCCESS, and Excel's locks.
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def record_files(root: Path, settings: FileSettings) -> list[Path]:
    """In order of name. Empty unless they hold most of the bytes, or a setting names a format."""
    if (root / "_delta_log").exists() or (root / ".hoodie").exists():
        raise InputError("a Delta or Hudi table keeps deleted rows in its files; export it first")
    files = [file for file in _files(str(root)) if not _NOTE.search(file.path, len(str(root)))]
    parts = [file for file in files if _holds_records(file.name)]
    if not parts or 2 * _size(parts) <= _size(files):
        parts = files if settings.format or settings.columns else []
    if parts and len(parts) < len(files):
        log.warning("%s: %d files of other kinds are not read", root, len(files) - len(parts))
    parts.sort(key=lambda part: re.sub(r"\d+", lambda number: number[0].zfill(20), part.path))
    return [Path(part.path) for part in parts]


def partition_of(path: Path) -> dict[str, str | None]:
    """The fields that are kept in the names of a file's folders, such as `label=spam`."""
    pairs = (_printable(name).split("=", 1) for name in path.parent.parts if "=" in name)
    return {unquote(k): None if v == _NULL_PARTITION else unquote(v) for k, v in pairs}


def _holds_records(name: str) -> bool:
    return split_name(Path(name))[1] in EXTENSIONS or bool(_PART.match(name))


def _size(files: list[os.DirEntry[str]]) -> int:
    return sum(file.stat().st_size for file in files)


class ClassFolders:
    def __init__(self, root: Path, fields: Fields, encoding: str) -> None:
        if fields.time or len(fields.text) > 1:
            raise InputError(
                "a folder gives each document one text and no time; unset fields.time, and name"
                " one field in fields.text"
            )
        self._root, self._fields, self._encoding = root, fields, encoding
        self._documents = _interleaved(root)
        self.size = sum(size for _, _, size in self._documents)
        self.consumed = 0

    def __iter__(self) -> Iterator[Chunk]:
        records, raws, held = [], [], 0
        for number, (label, path, size) in enumerate(self._documents, 1):
            raw, record = self._read(label, Path(path))
            records.append(record)
            raws.append(raw)
            held += len(raw)
            self.consumed += size
            if held >= BLOCK_BYTES or number == len(self._documents):
                yield Chunk(records, range(number - len(raws) + 1, number + 1), raws.__getitem__)
                records, raws, held = [], [], 0

    def _read(self, label: str | None, path: Path) -> tuple[bytes, Record | Rejection]:
        name = _printable(path.relative_to(self._root).as_posix())
        compression, _ = split_name(path)
        raw = b""
        try:
            with path.open("rb") as file:
                stream = compression.reader(file) if compression else file
                while len(raw) <= MAX_RECORD_BYTES and (block := stream.read(BLOCK_BYTES)):
                    raw += block
            if len(raw) > MAX_RECORD_BYTES:
                return raw, Rejection("oversized", f"{name}: {OVERSIZED.detail}")
            text = b"".join(as_utf8([raw], self._encoding)).decode()
        except UnicodeDecodeError:
            return raw, Rejection("unreadable", not_encoded(name, self._encoding))
        except (InputError, OSError, *DAMAGED) as error:
            return raw, Rejection("unreadable", f"{name}: {error}")
        return raw, {"id": name, self._fields.label: label, self._fields.text[0]: text}


def _interleaved(root: Path) -> list[tuple[str | None, str, int]]:
    """Each document's label, path and size, with every class spread evenly through the list.

    Class after class would show a sliding window only one class at a time.
    """
    entries = _visible(str(root))
    classes: dict[str | None, list[os.DirEntry[str]]] = {
        _printable(entry.name): list(_files(entry.path)) for entry in entries if entry.is_dir()
    }
    loose = [entry for entry in entries if entry.is_file()]
    if not classes:
        classes[None] = [entry for entry in loose if not _holds_records(entry.name)]
    if unread := len(loose) - len(classes.get(None, ())):
        log.warning("%s: %d files beside the documents are not read", root, unread)
    placed = [
        ((rank + 0.5) / len(files), (label, file.path, file.stat().st_size))
        for label, files in classes.items()
        for rank, file in enumerate(files)
    ]
    if not placed:
        raise InputError("the folder holds no documents; give each class a folder of text files")
    return [document for _, document in sorted(placed, key=lambda item: item[0])]


def _files(folder: str) -> Iterator[os.DirEntry[str]]:
    for entry in _visible(folder):
        if entry.is_dir():
            yield from _files(entry.path)
        elif entry.is_file():
            yield entry


def _visible(folder: str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        kept = [e for e in entries if e.name[0] != "." and e.name.lower() not in _SYSTEM_FILES]
    return sorted(kept, key=lambda entry: entry.name)


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")

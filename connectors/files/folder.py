"""A folder per class, with a file per document."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from termsieve.connectors.files.blocks import BLOCK_BYTES, as_utf8, not_encoded
from termsieve.connectors.files.chunk import OVERSIZED, Chunk, Entry
from termsieve.connectors.files.compression import COMPRESSIONS, DAMAGED
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES, Rejection
from termsieve.errors import InputError

log = logging.getLogger(__name__)

_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}


class Folder:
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
        entries: list[Entry] = []
        held = 0
        for number, (label, path, size) in enumerate(self._documents, 1):
            value, rejection = self._read(label, Path(path))
            entries.append((number, value, rejection))
            held += len(value)
            self.consumed += size
            if held >= BLOCK_BYTES:
                yield Chunk.of(entries)
                entries, held = [], 0
        yield Chunk.of(entries)

    def _read(self, label: str | None, path: Path) -> tuple[bytes, Rejection | None]:
        name = _printable(path.relative_to(self._root).as_posix())
        compression = COMPRESSIONS.get(path.suffix.lower())
        raw = b""
        try:
            with path.open("rb") as file:
                stream = compression.reader(file) if compression else file
                while len(raw) <= MAX_RECORD_BYTES and (block := stream.read(BLOCK_BYTES)):
                    raw += block
            if len(raw) > MAX_RECORD_BYTES:
                return raw[:MAX_RECORD_BYTES], Rejection("oversized", f"{name}: {OVERSIZED.detail}")
            text = b"".join(as_utf8([raw], self._encoding)).decode()
        except UnicodeDecodeError:
            return raw, Rejection("unreadable", not_encoded(name, self._encoding))
        except (InputError, OSError, *DAMAGED) as error:
            return raw, Rejection("unreadable", f"{name}: {error}")
        record = {"id": name, self._fields.label: label, self._fields.text[0]: text}
        return msgspec.json.encode(record), None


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
        classes[None] = loose
    elif loose:
        log.warning("%s: %d files beside the class folders are not read", root, len(loose))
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

"""Snapshots on disk, and writing any file whole or not at all."""

import os
import re
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from termsieve.errors import SnapshotError, TermsieveError

if TYPE_CHECKING:
    from termsieve.models.snapshot.snapshot import Snapshot

# These may lead to a file that the shell has opened, such as a log, which is not ours to replace.
_OPEN_STREAM = re.compile(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+")
_unfinished: set[Path] = set()


def load(path: str | os.PathLike[str]) -> "Snapshot":
    """Read a snapshot that `save` or `termsieve run --save-model` wrote."""
    from termsieve.models.snapshot.format import MAX_SNAPSHOT_BYTES
    from termsieve.models.snapshot.snapshot import Snapshot

    try:
        with Path(path).open("rb") as file:
            size, data = os.fstat(file.fileno()).st_size, bytearray()
            # A pipe has no size, so count as well.
            while max(size, len(data)) <= MAX_SNAPSHOT_BYTES:
                if not (block := file.read(2**20)):
                    return Snapshot.from_bytes(bytes(data))
                data += block
        raise SnapshotError(f"over the limit of {MAX_SNAPSHOT_BYTES >> 20} MiB for a snapshot")
    except OSError as error:
        raise SnapshotError(f"cannot read {path}: {error.strerror or error}") from None
    except SnapshotError as error:
        raise SnapshotError(f"{path}: {error}") from None


def save(snapshot: "Snapshot", path: str | os.PathLike[str]) -> None:
    """Write a snapshot for `load` or `termsieve run --model`. A failure keeps the earlier file."""
    with replacing(Path(path)) as file:
        file.write(snapshot.to_bytes())


@contextmanager
def explained(name: object) -> Iterator[None]:
    """Turn a failed write into a message. A closed pipe is left for the command to end on."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TermsieveError(f"cannot write {name}: {error.strerror or error}") from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block succeeds, and vanishes if it fails.

    An existing file keeps its mode, and a link stays a link. A device or pipe is written as is.
    """
    with explained(path):
        existing = path.stat() if path.exists() else None
        if existing and (not stat.S_ISREG(existing.st_mode) or _OPEN_STREAM.fullmatch(str(path))):
            with path.open("ab") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        temporary = target.with_name(f".{target.name[:48]}.{secrets.token_hex(6)}.tmp")
        _unfinished.add(temporary)
        try:
            with temporary.open("xb") as file:
                if existing:
                    temporary.chmod(stat.S_IMODE(existing.st_mode))
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            _remove(temporary)


def abandon() -> None:
    """Remove what `replacing` has begun, for a process that is about to end without unwinding."""
    for temporary in list(_unfinished):
        _remove(temporary)


def _remove(temporary: Path) -> None:
    with suppress(OSError):
        temporary.unlink()
    _unfinished.discard(temporary)

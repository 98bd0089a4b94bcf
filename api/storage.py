"""Writing a file whole or not at all."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from termsieve.errors import TermsieveError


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
        if existing and not stat.S_ISREG(existing.st_mode):
            with path.open("wb") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        temporary = target.with_name(f".{target.name[:48]}.{secrets.token_hex(6)}.tmp")
        try:
            with temporary.open("xb") as file:
                if existing:
                    temporary.chmod(stat.S_IMODE(existing.st_mode))
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        except BaseException:
            with suppress(OSError):
                temporary.unlink()
            raise

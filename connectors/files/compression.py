"""gzip, xz and zstd, chosen by a file's extension."""

import gzip
import lzma
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from backports import zstd

DAMAGED = (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, zstd.ZstdError)


class Compression(NamedTuple):
    """Both functions wrap an open file, and closing the wrapper leaves that file open."""

    reader: Callable[[Any], Any]
    writer: Callable[[BinaryIO], Any]


_GZIP = Compression(
    lambda file: gzip.GzipFile(fileobj=file, mode="rb"),
    # With no name and no time in the header, the same records give the same bytes.
    lambda file: gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0),
)
_XZ = Compression(lzma.LZMAFile, partial(lzma.LZMAFile, mode="wb", preset=1))
_ZSTD = Compression(
    # Public dumps, such as Reddit's, are made with `zstd --long=31`.
    partial(zstd.ZstdFile, options={zstd.DecompressionParameter.window_log_max: 31}),
    partial(zstd.ZstdFile, mode="wb", options={zstd.CompressionParameter.checksum_flag: 1}),
)
COMPRESSIONS = {".gz": _GZIP, ".gzip": _GZIP, ".xz": _XZ, ".zst": _ZSTD, ".zstd": _ZSTD}


def split_name(path: Path | None) -> tuple[Compression | None, str]:
    """A file's compression, and the extension before that one."""
    name = Path(path.name.lower() if path else "")
    compression = COMPRESSIONS.get(name.suffix)
    return compression, (name.with_suffix("") if compression else name).suffix

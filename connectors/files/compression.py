"""gzip, xz and zstd, chosen by a file's extension."""

import gzip
import io
import lzma
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO, NamedTuple

import zstandard

DAMAGED = (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, zstandard.ZstdError)


class _ZstdReader(io.RawIOBase):
    """zstandard's own reader takes a truncated file for a whole one, which would lose records."""

    # One compressed byte can stand for 32 KB, so small steps keep memory bounded.
    _STEP = 2048

    def __init__(self, source: BinaryIO) -> None:
        self._source = source
        self._decompressor = zstandard.ZstdDecompressor(max_window_size=2**31)
        self._frame = self._decompressor.decompressobj()
        self._ready = memoryview(b"")

    def readinto(self, buffer: Any) -> int:
        filled = 0
        while filled < len(buffer) and (self._ready or self._decompress()):
            part = self._ready[: len(buffer) - filled]
            buffer[filled : filled + len(part)] = part
            self._ready = self._ready[len(part) :]
            filled += len(part)
        return filled

    def _decompress(self) -> bool:
        data = (self._frame.eof and self._frame.unused_data) or self._source.read(self._STEP)
        if not data:
            if not self._frame.eof:
                raise EOFError("it ends in the middle of a frame")
            return False
        if self._frame.eof:
            self._frame = self._decompressor.decompressobj()
        self._ready = memoryview(self._frame.decompress(data))
        return True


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
    _ZstdReader,
    lambda file: zstandard.ZstdCompressor(write_checksum=True).stream_writer(file, closefd=False),
)
COMPRESSIONS = {".gz": _GZIP, ".gzip": _GZIP, ".xz": _XZ, ".zst": _ZSTD, ".zstd": _ZSTD}

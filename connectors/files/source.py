"""What a file format reads from, as blocks of UTF-8, lines or a whole file, and what it gives.

Every stage passes an empty block on as an empty result, so that an idle pipe is felt at the top.
"""

import codecs
import io
import os
import select
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, BinaryIO, NamedTuple

from termsieve.connectors.files.compression import Compression
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES
from termsieve.errors import InputError

BLOCK_BYTES = 2**20
IDLE_SECONDS = 0.5

_NOT_TEXT = {
    (b"\xff\xfe", b"\xfe\xff"): "it is UTF-16, not UTF-8; set files.encoding to utf-16",
    (b"\x1f\x8b\x08", b"\xfd7zXZ\0", b"\x28\xb5\x2f\xfd"): (
        "it is compressed; decompress it, or give it its extension (.gz, .xz or .zst)"
    ),
    (b"PAR1",): "it is Parquet; set files.format to parquet",
    (b"PK\x03\x04",): "it is an archive or a workbook; unpack it, or set files.format to xlsx",
    (b"\xd0\xcf\x11\xe0", b"BZh91AY", b"Obj\x01", b"ARROW1", b"ORC\n"): (
        "it is an old workbook, bzip2, Avro, Arrow or ORC; save it as CSV, JSON Lines or Parquet"
    ),
}


class Chunk(NamedTuple):
    """Consecutive records of a file."""

    records: Any  # What `Decoder.decode` takes.
    lines: Sequence[int]  # Where each starts, from 1: its line, or else its number.
    raw: Callable[[int], bytes]  # A record as it was stored, for its dead letter.


NOTHING = Chunk([], [], bytes)


class Stopped(Exception):
    """The caller asked to stop. Unlike the end of the input, this completes no partial record."""


class Source:
    """An open file that counts the bytes taken from it, which a pipe cannot tell."""

    def __init__(
        self, file: BinaryIO, compression: Compression | None, stopped: Callable[[], bool]
    ) -> None:
        self._file, self._compression, self._stopped = file, compression, stopped
        status = os.fstat(file.fileno())
        self.size = status.st_size if stat.S_ISREG(status.st_mode) else None
        self.consumed = 0

    def blocks(self, encoding: str) -> Iterator[bytes]:
        return as_utf8(self._blocks(), encoding)

    def whole(self) -> BinaryIO:
        """For a format that is read from its end, and that reports its progress by `reach`."""
        if self._compression or self.size is None:
            raise InputError("this format cannot be piped or compressed; give the plain file")
        return self._file

    def reach(self, share: float) -> None:
        self.consumed = round((self.size or 0) * share)
        if self._stopped():
            raise Stopped

    def read(self, size: int = -1) -> bytes:
        data = self._file.read(size)
        self.consumed += len(data)
        return data

    def _blocks(self) -> Iterator[bytes]:
        stream = self._compression.reader(self) if self._compression else self
        piped = stream is self and self.size is None
        for block in self._arrivals() if piped else iter(partial(stream.read, BLOCK_BYTES), b""):
            yield block
            if self._stopped():
                raise Stopped

    def _arrivals(self) -> Iterator[bytes]:
        """What a pipe holds as soon as it holds anything, and an empty block while it is idle."""
        descriptor = self._file.fileno()
        while True:
            parts: list[bytes] = []
            size, wait = 0, IDLE_SECONDS
            while size < BLOCK_BYTES and select.select([descriptor], [], [], wait)[0]:
                if not (part := os.read(descriptor, BLOCK_BYTES)):
                    yield from filter(None, [b"".join(parts)])
                    return
                parts.append(part)
                size, wait = size + len(part), 0
                self.consumed += len(part)
            yield b"".join(parts)


def as_utf8(blocks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """The blocks in UTF-8, without a byte-order mark and with every line ending as a line feed."""
    if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
        blocks = _transcoded(blocks, encoding)
    head: bytes | None = b""
    after_return = False
    for block in blocks:
        if head is not None:
            head += block
            if codecs.BOM_UTF8.startswith(head):
                yield b""
                continue
            block, head = head.removeprefix(codecs.BOM_UTF8), None
            _require_text(block)
        if block:
            start = after_return and block.startswith(b"\n")
            block, after_return = block[start:], block.endswith(b"\r")
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield block


def _require_text(head: bytes) -> None:
    for signatures, advice in _NOT_TEXT.items():
        if head.startswith(signatures):
            raise InputError(advice)


def _transcoded(blocks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for block in blocks:
            yield decoder.decode(block).encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError:
        raise InputError(not_encoded("it", encoding)) from None


def not_encoded(what: str, encoding: str) -> str:
    return (
        f"{what} is not valid {encoding}; set files.encoding to the encoding that it was saved in"
        " (Excel on Windows often uses cp1252)"
    )


def split_lines(blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """The lines that each block completes, with their line feeds.

    Only the first of a list can be longer than a block. Past the record limit it is cut short,
    though not so short as to fit.
    """
    begun = bytearray()
    for block in blocks:
        # `readlines` finds line ends with memchr, several times faster than `split`.
        lines = io.BytesIO(block).readlines()
        rest = lines.pop() if lines and not block.endswith(b"\n") else b""
        if lines and begun:
            lines[0] = bytes(begun) + lines[0]
            begun.clear()
        if len(begun) <= MAX_RECORD_BYTES:
            begun += rest
        yield lines
    if begun:
        yield [bytes(begun)]

"""JSON Lines and JSON arrays. Records are only cut apart here, so every digit stays as it came."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, compress

from termsieve.connectors.files.blocks import BLOCK_BYTES, split_lines
from termsieve.connectors.files.chunk import OVERSIZED, Chunk, Entry
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES
from termsieve.errors import InputError

_STRING_BODY = rb'[^"\\\n]*+(?:\\.[^"\\\n]*+)*+'
_REST_OF_STRING = re.compile(_STRING_BODY)
_TO_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"%s")*+' % _STRING_BODY)
_TO_SEPARATOR = re.compile(rb'[^"\[\]{},]*+')
_GAP = re.compile(rb"[\s,]*+")


def read_json(blocks: Iterator[bytes], *, lines_expected: bool) -> Iterator[Chunk]:
    """An array or JSON Lines, since files of both kinds go by both extensions."""
    head = b""
    for block in blocks:
        head += block
        if head.strip() not in (b"", b"[") or len(head) > BLOCK_BYTES:
            break
        yield Chunk.of([])
    # Where lines are expected, a first line that is merely bad must not pass for another layout.
    spans_lines = re.match(rb"\s*\[\s*\{" if lines_expected else rb"\s*(\[|\{ *\n)", head)
    read = _read_values if spans_lines else _read_lines
    yield from read(chain([head], blocks))


def _read_lines(blocks: Iterable[bytes]) -> Iterator[Chunk]:
    first = 1
    for lines in split_lines(blocks):
        numbers = range(first, first + len(lines))
        first += len(lines)
        values = list(map(bytes.rstrip, lines))
        broken = {}
        if lines and len(lines[0]) - lines[0].endswith(b"\n") > MAX_RECORD_BYTES:
            values[0], broken = lines[0][:MAX_RECORD_BYTES], {0: OVERSIZED}
        if all(values):
            yield Chunk(values, numbers, broken)
        else:
            yield Chunk(list(filter(None, values)), list(compress(numbers, values)), broken)


def _read_values(blocks: Iterable[bytes]) -> Iterator[Chunk]:
    splitter = _Splitter()
    for block in blocks:
        yield Chunk.of(splitter.feed(block))
    if splitter.in_array or splitter.depth or splitter.in_string:
        raise InputError(f"the JSON is cut short, or left open, at line {splitter.line}")
    yield Chunk.of(splitter.feed(b","))


class _Splitter:
    """Cuts a stream into its values, and an outermost array into its elements."""

    def __init__(self) -> None:
        self.line = 1  # Where the value in hand starts.
        self.in_array = self.in_string = False
        self.depth = 0
        self._value = bytearray()
        self._value_lines = 0
        self._escape = b""  # A backslash that ended the last block.

    def feed(self, block: bytes) -> Iterator[Entry]:
        block, self._escape = self._escape + block, b""
        at = 0
        while at < len(block):
            if not self._value:
                start = _skip(_GAP, block, at)
                self.line += block.count(b"\n", at, start)
                at = start
                if block.startswith(b"]" if self.in_array else b"[", at):
                    self.in_array = not self.in_array
                    at += 1
                    continue
            start = at
            at, complete = self._advance(block, at)
            self._value_lines += block.count(b"\n", start, at)
            if len(self._value) <= MAX_RECORD_BYTES:
                self._value += block[start:at]
            if complete:
                # Strings hold no raw line feed, so these are all between tokens.
                yield self.line, bytes(self._value).replace(b"\n", b" "), None
                self.line += self._value_lines
                self._value, self._value_lines = bytearray(), 0
            elif self._escape:
                return

    def _advance(self, block: bytes, at: int) -> tuple[int, bool]:
        """Move to the end of the value or of the block, and say whether the value is complete."""
        while True:
            inside = _TO_BRACKET if self.depth else _TO_SEPARATOR
            at = _skip(_REST_OF_STRING if self.in_string else inside, block, at)
            mark = block[at : at + 1]
            if not mark:
                return at, False
            if mark == b'"':
                self.in_string = not self.in_string
            elif self.in_string:
                if block[at:] == b"\\":
                    self._escape = mark
                    return at, False
                raise InputError(f"the record at line {self.line} has a string that is not closed")
            elif mark in b"[{":
                self.depth += 1
            elif self.depth:
                self.depth -= 1
                if not self.depth:
                    return at + 1, True
            elif mark == b"," or (mark == b"]" and self.in_array):
                return at, True
            else:
                raise InputError(f"the JSON has a stray bracket after line {self.line}")
            at += 1


def _skip(pattern: re.Pattern[bytes], block: bytes, at: int) -> int:
    match = pattern.match(block, at)
    return match.end() if match else at

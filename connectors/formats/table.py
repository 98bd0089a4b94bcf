"""CSV and TSV. Every cell stays a string, so that 007 and long numbers arrive as they were."""

import csv
import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec

from termsieve.connectors.files.blocks import Stopped, not_encoded, split_lines
from termsieve.connectors.files.chunk import OVERSIZED, Chunk, Entry
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.header import (
    HEADER_LINES,
    Header,
    column_names,
    find_header,
    no_header,
    rearranged,
)
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES, Rejection
from termsieve.errors import InputError

log = logging.getLogger(__name__)

_TELLING_ROWS = 20  # In a TSV, so many whole rows show that a quote before them opened no cell.
_BAD_QUOTES = Rejection("unreadable", "a quoted cell is not closed; write a quote in one as two")


def read_table(blocks: Iterable[bytes], fields: Fields, separator: str) -> Iterator[Chunk]:
    """`separator` is the format's usual one. The header decides."""
    csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_RECORD_BYTES))
    batches = _decoded(split_lines(blocks))
    top: list[str] = []
    header = None
    for lines in batches:
        top += lines
        header = find_header(top, fields, separator)
        if header or len(top) >= HEADER_LINES or sum(map(len, top)) > MAX_RECORD_BYTES:
            break
        yield Chunk.of([])
    if header is None:
        if any(map(str.strip, top)):
            raise no_header(top, fields, separator)
        return
    rows = _Rows(header, column_names(header, fields))
    with suppress(Stopped):  # Whole lines may be held behind a stray quote.
        for lines in chain([top[header.end :]], batches):
            yield Chunk.of(rows.feed(lines))
    yield Chunk.of(rows.feed([], last=True))


def _decoded(batches: Iterable[list[bytes]]) -> Iterator[list[str]]:
    number = 0
    for batch in batches:
        lines = []
        for line in batch:
            number += 1
            try:
                # An oversized line was cut, perhaps inside a character, and will be rejected.
                lines.append(line.decode(errors="replace" if _too_long(line) else "strict"))
            except UnicodeDecodeError:
                raise InputError(not_encoded(f"line {number}", "utf-8")) from None
        yield lines


def _too_long(line: bytes) -> bool:
    return len(line) > MAX_RECORD_BYTES


class _Rows:
    """Parses lines as they arrive, holding back those of a row whose quoted cell is still open."""

    def __init__(self, header: Header, names: list[str]) -> None:
        self._header = header
        self._first_names = names
        self._arrange(list(range(len(names))))
        self._held: list[str] = []
        self._held_size = 0
        self._in_oversized_cell = False
        self._line = header.end + 1  # The number of the first held line.

    def _arrange(self, columns: list[int]) -> None:
        self._columns = columns
        self._names = [self._first_names[column] for column in columns]
        self._required = max(i for i, name in enumerate(self._names, 1) if name)

    def feed(self, arrived: list[str], last: bool = False) -> Iterator[Entry]:
        arrived = self._past_oversized_cell(arrived)
        nothing_closes = len(self._held) >= _TELLING_ROWS and '"' not in "".join(arrived)
        self._held += arrived
        self._held_size += sum(map(len, arrived))
        if nothing_closes and not last and self._held_size <= MAX_RECORD_BYTES:
            return
        lines, at = self._held, 0
        while at < len(lines):
            lines[at] = lines[at].removeprefix("\ufeff")  # Where two files were joined.
            cells, count = self._parse(lines, at, last)
            if not count:
                break
            raw = "".join(lines[at : at + count])
            if cells and (columns := rearranged(self._header, cells)):
                if columns != self._columns:
                    log.warning(
                        "line %d repeats the header, and changes the columns' order", self._line
                    )
                self._arrange(columns)
            elif cells is None or any(map(str.strip, cells)):
                yield self._line, *self._record(cells, raw)
            at, self._line = at + count, self._line + count
            self._held_size -= len(raw)
        self._held = lines[at:]

    def _past_oversized_cell(self, lines: list[str]) -> list[str]:
        skipped = 0
        while self._in_oversized_cell and skipped < len(lines):
            self._in_oversized_cell = lines[skipped].count('"') % 2 == 0
            skipped += 1
        self._line += skipped
        return lines[skipped:]

    def _parse(self, lines: list[str], at: int, last: bool) -> tuple[list[str] | None, int]:
        """The cells of the row that starts at a line, and its count of lines: 0 if it goes on."""
        first = lines[at]
        if '"' not in first and not self._header.padded:
            return self._split(first), 1
        # The empty line at the end is only reached from inside an open cell.
        reader = self._reader(chain(map(lines.__getitem__, range(at, len(lines))), [""]))
        try:
            cells = next(reader)
        except csv.Error:
            cells = None
        still_open = at + reader.line_num > len(lines)
        if cells is not None and reader.line_num == 1:
            return cells, 1
        span = lines[at : at + reader.line_num]
        if len(span) >= _TELLING_ROWS and self._are_unquoted(span[:_TELLING_ROWS]):
            return self._split(first), 1
        if still_open and not last and self._held_size <= MAX_RECORD_BYTES:
            return None, 0
        if self._are_unquoted(span[:1] if cells is None else span):
            return self._split(first), 1
        if cells is not None:
            return cells, len(span)
        if first.count('"') % 2 == 0:
            return next(self._reader([first.rstrip()], strict=False)), 1
        swallowed = span[1:] if still_open else span[1:-1]
        rows = sum(self._are_rows([line]) and '"' not in line for line in swallowed)
        if len(self._names) > 1 and (2 * rows > len(swallowed) or not swallowed):
            return None, 1  # A stray quote, which must not cost the rows after it.
        self._in_oversized_cell = still_open
        return None, len(span)

    def _split(self, line: str) -> list[str]:
        return line.removesuffix("\n").split(self._header.separator)

    def _reader(self, lines: Iterable[str], strict: bool = True) -> Any:
        header = self._header
        return csv.reader(
            lines, delimiter=header.separator, skipinitialspace=header.padded, strict=strict
        )

    def _are_unquoted(self, lines: list[str]) -> bool:
        """Many TSV files quote nothing. If each line is a whole row, a quote is only a quote."""
        indented = any(line.startswith("\t") and line.strip() for line in lines[1:])
        return self._header.separator == "\t" and not indented and self._are_rows(lines)

    def _are_rows(self, lines: list[str]) -> bool:
        separator, expected = self._header.separator, len(self._names) - 1
        counts = (line.count(separator) for line in lines if line.strip())
        return expected > 0 and all(count == expected for count in counts)

    def _record(self, cells: list[str] | None, raw: str) -> tuple[bytes, Rejection | None]:
        width = len(self._names)
        if len(raw) > MAX_RECORD_BYTES:
            rejection = OVERSIZED
        elif cells is None:
            rejection = _BAD_QUOTES
        elif len(cells) < self._required or any(map(str.strip, cells[width:])):
            detail = f"the row has {len(cells)} cells and the header has {width}"
            rejection = Rejection("unreadable", detail)
        else:
            record = {
                name or f"column_{number}": cell
                for number, (name, cell) in enumerate(zip(self._names, cells, strict=False), 1)
                if name or cell.strip()
            }
            value = msgspec.json.encode(record)
            if not _too_long(value):
                return value, None
            rejection = OVERSIZED
        return raw.removesuffix("\n").encode(), rejection

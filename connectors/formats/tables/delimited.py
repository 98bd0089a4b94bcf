"""CSV and TSV. Every cell stays a string, so that 007 and long numbers arrive as they were.

The `csv` module parses. What is here keeps a stray quote from costing the rows after it.
"""

import csv
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from termsieve.connectors.files.settings import FileSettings
from termsieve.connectors.files.source import (
    NOTHING,
    Chunk,
    Source,
    Stopped,
    not_encoded,
    split_lines,
)
from termsieve.connectors.formats.batch import Record
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES, OVERSIZED, Rejection
from termsieve.connectors.formats.tables.header import (
    HEADER_LINES,
    Header,
    Reading,
    find_header,
    no_header,
)
from termsieve.errors import InputError

log = logging.getLogger(__name__)

SEPARATORS = ",;\t|"
_HEADING_LINES = 10
_SINGLE_QUOTED = re.compile("'.*'")
_TELLING_ROWS = 20  # In a TSV, so many whole rows show that a quote before them opened no cell.


class Dialect(NamedTuple):
    separator: str
    quote: str
    escape: str
    padded: bool  # A space follows each separator, as in a table typed by hand.

    def reader(self, lines: Iterable[str], strict: bool = True) -> Any:
        return csv.reader(
            map(self._literal_escapes, lines) if self.escape else lines,
            delimiter=self.separator,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape or None,
            skipinitialspace=self.padded,
            strict=strict,
        )

    def _literal_escapes(self, line: str) -> str:
        """Before an ordinary character, as in C:\\new or \\N, the escape character is text."""
        special = f"{self.separator}{self.quote}{self.escape}\n"
        escaped = f"(?s){re.escape(self.escape)}(.)"
        return re.sub(escaped, lambda m: self.escape * (m[1] not in special) + m[0], line)


def read(source: Source, paths: dict[str, str], settings: FileSettings) -> Iterator[Chunk]:
    csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_RECORD_BYTES))
    batches = _decoded(split_lines(source.blocks(settings.encoding)))
    top: list[str] = []
    first = None
    for lines in batches:
        top += lines
        readings = list(_readings(top, settings))
        first = _named(readings, settings) if settings.columns else find_header(readings, paths)
        if first or len(top) >= HEADER_LINES or sum(map(len, top)) > MAX_RECORD_BYTES:
            break
        yield NOTHING
    if first is None:
        if not any(map(str.strip, top)):
            return
        if settings.columns:
            count = len(settings.columns)
            raise InputError(f"no row has {count} cells; check files.columns and files.separator")
        raise no_header(readings, paths)
    below = [row.cells for row in readings if row.dialect == first.dialect]
    wrapped = sum(any(map(_SINGLE_QUOTED.fullmatch, cells)) for cells in below)
    if first.dialect.quote == '"' and 2 * wrapped >= len(below) > 0:
        log.warning("cells seem to be in single quotes; if so, set files.quote to '")
    rows = _Rows(Header(first.cells, paths), first.dialect, first.end + 1)
    with suppress(Stopped):  # Whole lines may be held behind a stray quote.
        for lines in chain([top[first.end :]], batches):
            yield rows.feed(lines)
    yield rows.feed([], last=True)


def _decoded(batches: Iterable[list[bytes]]) -> Iterator[list[str]]:
    number = 0
    for batch in batches:
        lines = []
        for line in batch:
            number += 1
            try:
                # An oversized line was cut, perhaps inside a character, and will be rejected.
                text = line.decode(errors="replace" if len(line) > MAX_RECORD_BYTES else "strict")
            except UnicodeDecodeError:
                raise InputError(not_encoded(f"line {number}", "utf-8")) from None
            lines.append(text)
        yield lines


def _readings(lines: Sequence[str], settings: FileSettings) -> Iterator[Reading]:
    given, *marks = settings.marks()
    usual = "\t" if settings.format == "tsv" else ","
    for position, line in enumerate(lines[:HEADER_LINES]):
        for separator in given or dict.fromkeys(usual + SEPARATORS):
            dialect = Dialect(separator, marks[0], marks[1], padded=separator != " ")
            try:
                cells = next(reader := dialect.reader(lines[position : position + _HEADING_LINES]))
            except csv.Error:
                cells = next(reader := dialect.reader([line], strict=False))
            padded = 0 < line.count(separator) == line.count(separator + " ")
            dialect = dialect._replace(padded=padded and not settings.columns)
            yield Reading(position, position + reader.line_num, cells, dialect)


def _named(readings: list[Reading], settings: FileSettings) -> Reading | None:
    """`files.columns` as a header, in the dialect that gives the most rows of its width."""
    fitting = [row.dialect for row in readings if len(row.cells) == len(settings.columns)]
    if not fitting:
        return None
    usual = [row.dialect for row in readings if row.position == 0]
    return Reading(0, 0, list(settings.columns), max(usual, key=fitting.count))


class _Rows:
    """Parses lines as they arrive, holding back those of a row whose quoted cell is still open."""

    def __init__(self, header: Header, dialect: Dialect, line: int) -> None:
        self._header, self._dialect = header, dialect
        self._quote = dialect.quote or "\r"  # Which no line holds.
        self._held: list[str] = []
        self._held_size = 0
        self._in_oversized_cell = False
        self._line = line  # The number of the first held line.

    def feed(self, arrived: list[str], last: bool = False) -> Chunk:
        arrived = self._past_oversized_cell(arrived)
        nothing_closes = len(self._held) >= _TELLING_ROWS and self._quote not in "".join(arrived)
        self._held += arrived
        self._held_size += sum(map(len, arrived))
        waits = nothing_closes and not self._dialect.escape and self._held_size <= MAX_RECORD_BYTES
        if waits and not last:
            return NOTHING
        lines, at = self._held, 0
        records, numbers, raws = [], [], []
        while at < len(lines):
            lines[at] = lines[at].removeprefix("\ufeff")  # Where two files were joined.
            cells, count = self._parse(lines, at, last)
            if not count:
                break
            raw = "".join(lines[at : at + count])
            if cells is None or (
                any(map(str.strip, cells)) and not self._header.is_repeated(cells, self._line)
            ):
                records.append(self._record(cells, raw))
                numbers.append(self._line)
                raws.append(raw)
            at, self._line = at + count, self._line + count
            self._held_size -= len(raw)
        self._held = lines[at:]
        return Chunk(records, numbers, lambda row: raws[row].removesuffix("\n").encode())

    def _past_oversized_cell(self, lines: list[str]) -> list[str]:
        skipped = 0
        while self._in_oversized_cell and skipped < len(lines):
            self._in_oversized_cell = self._quotes(lines[skipped]) % 2 == 0
            skipped += 1
        self._line += skipped
        return lines[skipped:]

    def _parse(self, lines: list[str], at: int, last: bool) -> tuple[list[str] | None, int]:
        """The cells of the row that starts at a line, and its count of lines: 0 if it goes on."""
        first, dialect = lines[at], self._dialect
        if self._quote not in first and not dialect.padded and not dialect.escape:
            return self._split(first), 1
        # The empty line at the end is only reached from inside an open cell.
        reader = dialect.reader(chain(map(lines.__getitem__, range(at, len(lines))), [""]))
        try:
            cells = next(reader)
        except csv.Error:
            cells = None
        if cells is not None and reader.line_num == 1:
            return cells, 1
        still_open = at + reader.line_num > len(lines)
        span = lines[at : at + reader.line_num]
        if len(span) >= _TELLING_ROWS and self._are_unquoted(span[:_TELLING_ROWS]):
            return self._split(first), 1
        if still_open and not last and self._held_size <= MAX_RECORD_BYTES:
            return None, 0
        if cells is None and "\\" in "".join(span) and (count := self._lines_if_escaped(lines, at)):
            return None, count
        if self._are_unquoted(span[:1] if cells is None else span):
            return self._split(first), 1
        if cells is not None:
            return cells, len(span)
        if self._quotes(first) % 2 == 0:
            return next(dialect.reader([first.rstrip()], strict=False)), 1
        swallowed = span[1:] if still_open else span[1:-1]
        rows = sum(self._are_rows([line]) and self._quote not in line for line in swallowed)
        if len(self._header.names) > 1 and (2 * rows > len(swallowed) or not swallowed):
            return None, 1  # A stray quote, which must not cost the rows after it.
        self._in_oversized_cell = still_open
        return None, len(span)

    def _lines_if_escaped(self, lines: list[str], at: int) -> int:
        """How many lines a bad row has if backslashes explain it, so that it is not misread."""
        rest = map(lines.__getitem__, range(at, len(lines)))
        reader = self._dialect._replace(escape="\\").reader(rest)
        with suppress(csv.Error):
            if len(next(reader)) == len(self._header.names):
                return int(reader.line_num)
        return 0

    def _quotes(self, line: str) -> int:
        escaped = self._dialect.escape and line.count(self._dialect.escape + self._quote)
        return line.count(self._quote) - (escaped or 0)

    def _split(self, line: str) -> list[str]:
        return line.removesuffix("\n").split(self._dialect.separator)

    def _are_unquoted(self, lines: list[str]) -> bool:
        """Many TSV files quote nothing. If each line is a whole row, a quote is only a quote."""
        indented = any(line.startswith("\t") and line.strip() for line in lines[1:])
        return self._dialect.separator == "\t" and not indented and self._are_rows(lines)

    def _are_rows(self, lines: list[str]) -> bool:
        separator, expected = self._dialect.separator, len(self._header.names) - 1
        counts = (line.count(separator) for line in lines if line.strip())
        return expected > 0 and all(count == expected for count in counts)

    def _record(self, cells: list[str] | None, raw: str) -> Record | Rejection:
        header, width = self._header, len(self._header.names)
        if 4 * len(raw) > MAX_RECORD_BYTES < len(raw.encode()):
            return OVERSIZED
        if cells is None:
            fault = "a quoted cell is not closed"
        elif len(cells) < header.required or any(map(str.strip, cells[width:])):
            fault = f"the row has {len(cells)} cells and the header has {width}"
        else:
            return header.record(cells)
        separator = self._dialect.separator
        if not self._dialect.escape and ("\\" + self._quote in raw or "\\" + separator in raw):
            fault += "; if a backslash escapes a character, set files.escape to \\"
        elif self._quote != "'" and re.search(f"(^|{re.escape(separator)}) ?'|'$", raw):
            fault += "; if cells are in single quotes, set files.quote to '"
        elif cells is None:
            fault += "; write a quote in one as two, or set files.quote to none"
        return Rejection("unreadable", fault)

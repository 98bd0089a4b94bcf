"""Excel workbooks: the rows of each visible sheet that has the text column."""

import logging
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

import msgspec
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from termsieve.connectors.files.settings import FileSettings
from termsieve.connectors.files.source import Chunk, Source
from termsieve.connectors.formats.tables.header import (
    HEADER_LINES,
    Header,
    Reading,
    find_header,
    no_header,
)
from termsieve.errors import InputError

log = logging.getLogger(__name__)

# A sheet is held in memory, with room for every cell up to its last row and column.
MAX_UNPACKED_BYTES, MAX_CELLS = 2**30, 30_000_000
_ROWS = 500
_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')


def read(source: Source, paths: dict[str, str], settings: FileSettings) -> Iterator[Chunk]:
    try:
        _require_small(file := source.whole())
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        shown = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
        names = [each.name for each in book.sheets_metadata if (each.typ, each.visible) == shown]
        refusals: dict[str, InputError] = {}
        any_read = False
        for done, name in enumerate(names):
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = ([*map(_value, row)] for row in (sheet.iter_rows() if sheet.height else ()))
            top = list(islice(rows, HEADER_LINES))
            readings = [Reading(n, n + 1, _texts(row)) for n, row in enumerate(top)]
            given = Reading(0, 0, list(settings.columns)) if settings.columns and top else None
            if not (first := given or find_header(readings, paths)):
                refusals |= {name: no_header(readings, paths)} if top else {}
                continue
            if len(first.cells) != len(top[0]):
                raise InputError(f"sheet {name!r} has {len(top[0])} columns; check files.columns")
            header, any_read = Header(first.cells, paths), True
            numbered = enumerate(chain(top[first.end :], rows), first.end + 1)
            while part := list(islice(numbered, _ROWS)):
                yield _chunk(header, part, [p for p in paths if paths[p] == "text"])
                source.reach((done + part[-1][0] / (sheet.total_height + 1)) / len(names))
    except (CalamineError, BadZipFile) as error:
        raise InputError(f"it is not a workbook, or is damaged or encrypted: {error}") from None
    for name, refusal in refusals.items():
        if not any_read:
            raise refusal
        log.warning("sheet %r is not read, as it has no column for fields.text", name)
    source.reach(1)


def _require_small(file: BinaryIO) -> None:
    with ZipFile(file) as archive:
        sheets = (name for name in archive.namelist() if "worksheets/" in name)
        # The stated extent is quick to read, but it counts cells that are only formatted.
        too_large = sum(
            member.file_size for member in archive.filelist
        ) > MAX_UNPACKED_BYTES or any(
            _area(_EXTENT.findall(archive.open(name).read(4096))) > MAX_CELLS
            and _area(_FILLED.findall(archive.read(name))) > MAX_CELLS
            for name in sheets
        )
    if too_large:
        raise InputError(
            f"it is over the limit of {MAX_UNPACKED_BYTES >> 30} GiB unpacked or {MAX_CELLS:,} "
            "cells in a sheet; save it as CSV"
        )


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    """From A1 to the last row and column of cells such as (b"AB", b"12")."""
    last = max((column.rjust(3, b"@") for column, _ in cells), default=b"")
    width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(last)))
    return width * max((int(row) for _, row in cells), default=0)


def _value(cell: Any) -> Any:
    """A workbook keeps every number as a float, and every line end as its maker typed it."""
    if type(cell) is str:
        return cell.replace("\r\n", "\n") or None
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell


def _texts(row: list[Any]) -> list[str]:
    return ["" if cell is None else str(cell) for cell in row]


def _chunk(header: Header, rows: list[tuple[int, list[Any]]], texts: list[str]) -> Chunk:
    records, numbers, kept = [], [], []
    for number, row in rows:
        if any(map(str.strip, cells := _texts(row))) and not header.is_repeated(cells, number):
            # Excel makes a number of a text such as 10.
            as_text = {
                name: cells[header.names.index(name)] for name in texts if name in header.names
            }
            records.append(header.record(row) | as_text)
            numbers.append(number)
            kept.append(row)
    return Chunk(records, numbers, lambda row: msgspec.json.encode(kept[row]))

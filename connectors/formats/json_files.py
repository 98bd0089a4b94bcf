"""JSON Lines and JSON arrays. Records are only cut apart here, so every digit stays as it came."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress

from termsieve.connectors.files.settings import FileSettings
from termsieve.connectors.files.source import (
    BLOCK_BYTES,
    NOTHING,
    Chunk,
    Source,
    Stopped,
    split_lines,
)
from termsieve.connectors.formats.json_values import parse, values_of
from termsieve.connectors.formats.records import column_of
from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES, OVERSIZED
from termsieve.errors import InputError

_scan = json.JSONDecoder(parse_int=str, parse_float=str).raw_decode
_GAP = re.compile(r"[ \t\n,]*+")
_TOKEN = re.compile(r'"(?:[^"\\\n]++|\\.)*+("|\\?\Z)?|[\[\]{},]')
_INDENTED = rb'\s*(\[\s*\{|\{ *\n\s+")'
_ONE_VALUE = (
    "the whole input is one JSON object{}; give each record a line or an element of its own"
)


def read(source: Source, paths: dict[str, str], settings: FileSettings) -> Iterator[Chunk]:
    """An array or JSON Lines, since files of both kinds go by both extensions."""
    head, blocks = b"", source.blocks(settings.encoding)
    for block in blocks:
        head += block
        if head.strip() not in (b"", b"[") or len(head) > BLOCK_BYTES:
            break
        yield NOTHING
    # Where lines are expected, a first line that is merely bad must not pass for another layout.
    spans_lines = re.match(rb"\s*(\[|\{ *\n)" if settings.format == "json" else _INDENTED, head)
    chunks = (_elements if spans_lines else _lines)(chain([head], blocks))
    for first in chunks if head.lstrip().startswith(b"{") else ():
        if len(first.lines) == 1 and (shape := _shape_of_table(first, paths, settings)):
            second: Chunk | None = NOTHING
            with suppress(Stopped):  # A pipe that falls idle has not ended, so it is not held up.
                second = next((c for c in chunks if c.lines or source.size is None), None)
            if second is None:
                raise InputError(_ONE_VALUE.format(shape))
            chunks = chain([second], chunks)
        yield first
        if first.lines:
            break
    yield from chunks


def _shape_of_table(chunk: Chunk, paths: dict[str, str], settings: FileSettings) -> str | None:
    """The way in which a record may hold a whole table. It does so if no other follows."""
    (record,) = parse(chunk.records)
    if not isinstance(record, dict):
        is_vast = record == OVERSIZED and settings.format == "json"
        return f", of over {MAX_RECORD_BYTES >> 20} MiB" if is_vast else None
    named = {setting: column_of([record], path)[0] for path, setting in paths.items()}
    texts, labels = named["text"], named.get("label")
    if isinstance(texts, list) and len(texts) > 1:
        aligned = isinstance(labels, list) and len(labels) == len(texts)
        if aligned or all(isinstance(value, list) for value in values_of([*record.values()])):
            return " with a list for each column"
    if isinstance(texts, dict) and isinstance(labels, dict):
        return ' with an object for each column, as pandas writes without orient="records"'
    if {"columns", "data"} <= record.keys() and not isinstance(texts, str):
        return " with the names in `columns` and the rows in `data`"
    return None


def _chunk(values: list[bytes], lines: Sequence[int]) -> Chunk:
    return Chunk(values, lines, lambda row: values[row].rstrip())


def _lines(blocks: Iterable[bytes]) -> Iterator[Chunk]:
    first = 1
    for lines in split_lines(blocks):
        numbers = range(first, first + len(lines))
        first += len(lines)
        if lines:
            lines[0] = lines[0].removesuffix(b"\n") or b" "  # Only this can be near the limit.
        if any(map(bytes.isspace, lines)):
            filled = [not line.isspace() for line in lines]
            yield _chunk(list(compress(lines, filled)), list(compress(numbers, filled)))
        else:
            yield _chunk(lines, numbers)


def _elements(blocks: Iterable[bytes]) -> Iterator[Chunk]:
    """The values of a stream, and the elements of an outermost array.

    Latin-1 gives a character for each byte, so what is not UTF-8 costs only its own record.
    """
    text, line, in_array = "", 1, False
    oversized, skipped_lines = "", 0  # The start of a value that is too long to hold.
    for block in chain(blocks, [None]):
        # A last comma ends a value that has no closing mark.
        text, at = text + ("," if block is None else block.decode("latin-1")), 0
        values, lines = [], []
        while True:
            start = _GAP.match(text, at).end()  # type: ignore[union-attr]
            line, at = line + text.count("\n", at, start), start
            if not oversized and text.startswith("]" if in_array else "[", start):
                in_array, at = not in_array, start + 1
                continue
            end, still_open = _end(text, start, line)
            if end is None:
                break
            # Strings hold no raw line feed, so these are all between tokens.
            values.append((oversized or text[start:end]).replace("\n", " ").encode("latin-1"))
            lines.append(line)
            line, at = line + text.count("\n", start, end) + skipped_lines, end
            oversized, skipped_lines = "", 0
        text = text[at:]
        if len(text) > (0 if oversized else MAX_RECORD_BYTES):
            oversized, skipped_lines = oversized or text, skipped_lines + text.count("\n")
            text = still_open or "?"
        if values or block is not None:
            yield _chunk(values, lines)
    if text or in_array:
        raise InputError(f"the JSON is cut short, or left open, at line {line}")


def _end(text: str, start: int, line: int) -> tuple[int | None, str]:
    """Where a value ends, or else the brackets and the quote that are still open."""
    if text.startswith("{", start):
        with suppress(ValueError, RecursionError):
            return _scan(text, start)[1], ""
    depth = 0  # The value is unfinished or malformed, which must not cost those after it.
    for token in _TOKEN.finditer(text, start):
        mark = text[token.start()]
        if mark == '"' and token[1] is None:
            raise InputError(f"the record at line {line} has a string that is not closed")
        if mark == '"' and token[1] != '"':
            return None, "[" * depth + mark + token[1]
        if not depth and mark in ",]}":
            if token.start() == start:
                raise InputError(f"the JSON has a stray bracket after line {line}")
            return token.start(), ""
        depth += (mark in "[{") - (mark in "]}")
        if not depth and mark in "]}":
            return token.end(), ""
    return None, "[" * depth

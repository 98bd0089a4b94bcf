"""Finding a table's header, and with it the separator, by the columns that it must have."""

import csv
import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from termsieve.connectors.formats.fields import Fields
from termsieve.errors import InputError

log = logging.getLogger(__name__)

SEPARATORS = ",;\t|"
HEADER_LINES = 100  # How far down a header may stand.
_HEADING_LINES = 10
_NAME = re.compile(r"(?!.*\d{5})\S+(\s+\S+){0,2}")  # Up to three words, with no long number.


class Header(NamedTuple):
    position: int  # Of its first line, among those searched.
    end: int  # Of the line after it. A heading may hold line breaks.
    separator: str
    padded: bool  # A space follows each separator, as in a table typed by hand.
    cells: list[str]


def find_header(lines: Sequence[str], fields: Fields, usual: str) -> Header | None:
    """The first line that has the text columns and the most of the other configured ones."""
    texts = set(map(_key, fields.text))
    wanted = set(map(_key, _configured(fields)))

    def merit(header: Header) -> tuple[int, int, int]:
        return len(wanted & set(map(_key, header.cells))), -header.position, len(header.cells)

    readings = list(_readings(lines, usual))
    fitting = (row for row in readings if texts <= set(map(_key, row.cells)))
    best = max(fitting, key=merit, default=None)
    # Below a full row, a cell that says "text" is a value, unless other names bear it out.
    if best and merit(best)[0] == 1 < len(best.cells):
        above = (row for row in readings if row.end <= best.position)
        if any(sum(map(bool, row.cells)) == len(best.cells) for row in above):
            return None
    return best


def no_header(lines: Sequence[str], fields: Fields, usual: str) -> InputError:
    """The error for a table without its text columns."""
    rows = [row for row in _readings(lines, usual) if sum(map(bool, row.cells)) > 1]
    found = rows[0].cells if rows else []
    absent = (name for name in fields.text if _key(name) not in map(_key, found))
    below = {cell for row in rows if row.position > rows[0].position for cell in row.cells if cell}
    # A cell that recurs below is a label, so its row is a document.
    is_header = below and below.isdisjoint(found)
    return _missing(next(absent, fields.text[0]), "text", found if is_header else [])


def rearranged(header: Header, cells: list[str]) -> list[int] | None:
    """If a row repeats the header, as in joined files: the column that each cell names."""
    if len(cells) != len(header.cells) or max(map(len, cells)) > 2 * max(map(len, header.cells)):
        return None
    columns = range(len(cells))
    if len(cells) == 1:  # A lone word in another case is likelier a document.
        return [0] if cells == header.cells else None
    old, new = list(map(_key, header.cells)), list(map(_key, cells))
    if sorted(old) != sorted(new):
        return None
    places = zip(
        sorted(columns, key=new.__getitem__), sorted(columns, key=old.__getitem__), strict=True
    )
    return [column for _, column in sorted(places)]


def column_names(header: Header, fields: Fields) -> list[str]:
    """A distinct name for each column: the configured one where it matches, and "" for none."""
    names = [cell.strip() for cell in header.cells]
    for name, setting in _configured(fields).items():
        alike = [i for i, cell in enumerate(names) if _key(cell) == _key(name)]
        matches = [i for i in alike if names[i] == name] or alike
        if len(matches) > 1:
            raise InputError(f"fields.{setting} is {name!r}, and several columns have that name")
        if matches:
            names[matches[0]] = name
        elif setting == "label" and name == Fields().label:
            log.warning("%s. Reading the rows as unlabelled.", _missing(name, setting, names))
        else:
            raise _missing(name, setting, names)
    taken: set[str] = set()
    for i in range(len(names)):
        while names[i] and names[i] in taken:
            names[i] += f"_{i + 1}"
        taken.add(names[i])
    return names


def _configured(fields: Fields) -> dict[str, str]:
    time = {fields.time: "time"} if fields.time else {}
    return dict.fromkeys(fields.text, "text") | {fields.label: "label"} | time


def _key(name: str) -> str:
    """A name without its letter case, width and word separators."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def _readings(lines: Sequence[str], usual: str) -> Iterator[Header]:
    for position, line in enumerate(lines[:HEADER_LINES]):
        for separator in dict.fromkeys(usual + SEPARATORS):
            read = partial(csv.reader, delimiter=separator, skipinitialspace=True)
            try:
                reader = read(lines[position : position + _HEADING_LINES], strict=True)
                cells = next(reader)
            except csv.Error:
                cells = next(reader := read([line]))
            padded = 0 < line.count(separator) == line.count(separator + " ")
            yield Header(position, position + reader.line_num, separator, padded, cells)


def _missing(name: str, setting: str, cells: Sequence[str]) -> InputError:
    # With no header, the first row is a document, and a message must not quote it.
    named = [cell.strip() for cell in cells if cell.strip()]
    are_names = named and all(len(cell) <= 40 and _NAME.fullmatch(cell) for cell in named)
    advice = f"one of {', '.join(map(repr, named[:30]))}" if are_names else "a name in the header"
    return InputError(f"no column is named {name!r}; set fields.{setting} to {advice}")

"""A table's header: finding it by the columns that it must have, and keying rows by it."""

import logging
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

from termsieve.connectors.formats.batch import Record
from termsieve.connectors.formats.fields import Fields
from termsieve.errors import InputError

log = logging.getLogger(__name__)

HEADER_LINES = 100  # How far down a header may stand.
_NAME = re.compile(r"(?!.*\d{5})\S+(\s+\S+){0,2}")  # Up to three words, with no long number.


class Reading(NamedTuple):
    """A row at the top of a table, as one dialect reads it."""

    position: int  # Of its first line.
    end: int  # Of the line after it. A heading may hold line breaks.
    cells: list[str]
    dialect: Any = None


def find_header(readings: Sequence[Reading], paths: dict[str, str]) -> Reading | None:
    """The first row that has the columns that are needed, and the most of the other `paths`."""
    wanted = set(map(_key, paths))

    def merit(row: Reading) -> tuple[int, int, int]:
        return len(wanted & set(map(_key, _distinct(row.cells)))), -row.position, len(row.cells)

    fitting = (row for row in readings if not lacking(_distinct(row.cells), paths))
    best = max(fitting, key=merit, default=None)
    # Below a full row, a cell that says "text" is a value, unless other names bear it out.
    if best and merit(best)[0] == 1 < len(best.cells):
        above = (row for row in readings if row.end <= best.position)
        if any(sum(map(bool, row.cells)) == len(best.cells) for row in above):
            return None
    return best


def lacking(names: Sequence[str], paths: dict[str, str]) -> list[str]:
    """The text columns that a table lacks. One of ids and labels alone needs none."""
    keys = set(map(_key, names))
    found = {setting for path, setting in paths.items() if _key(path) in keys}
    absent = [p for p, setting in paths.items() if setting == "text" and _key(p) not in keys]
    only_labels = found - {"time"} == {"id", "label"} and len(found) == len(names)
    return [] if only_labels else absent


def no_header(readings: Sequence[Reading], paths: dict[str, str]) -> InputError:
    """The error for a table without its text columns."""
    rows = [row for row in readings if sum(map(bool, row.cells)) > 1]
    found = rows[0].cells if rows else []
    below = {cell for row in rows if row.position > rows[0].position for cell in row.cells if cell}
    # A cell that recurs below is a label, so its row is a document.
    is_header = below and below.isdisjoint(found)
    name = (lacking(found, paths) or lacking([], paths))[0]
    error = missing(name, "text", found if is_header else [])
    if any(not lacking([cell.strip(" '") for cell in row.cells], paths) for row in rows[:1]):
        return InputError(f"{error}, or files.quote to '")
    return InputError(f"{error}. With no header, name the columns in files.columns")


def missing(name: str, setting: str, cells: Sequence[str]) -> InputError:
    # With no header, the first row is a document, and a message must not quote it.
    named = [cell.strip() for cell in cells if cell.strip()]
    are_names = named and all(len(cell) <= 40 and _NAME.fullmatch(cell) for cell in named)
    advice = f"one of {', '.join(map(repr, named[:30]))}" if are_names else "a name in the header"
    return InputError(f"no column is named {name!r}; set fields.{setting} to {advice}")


class Header:
    """Turns rows into records. A column that matches one of `paths` takes that name."""

    def __init__(self, cells: list[str], paths: dict[str, str]) -> None:
        self._cells, self._keys = cells, list(map(_key, cells))
        self._longest = 2 * max(map(len, cells))
        names = _distinct(cells)
        shown = [name for name, cell in zip(names, cells, strict=True) if cell.strip()]
        for path, setting in paths.items():
            alike = [i for i, name in enumerate(names) if _key(name) == _key(path)]
            matches = [i for i in alike if names[i] == path] or alike
            if len(matches) > 1:
                raise InputError(f"fields.{setting} is {path!r}, and several columns are so named")
            if matches:
                names[matches[0]] = path
            elif (setting, path) == ("label", Fields().label):
                log.warning("%s. Reading the rows as unlabelled.", missing(path, setting, shown))
            elif setting != "text" or lacking(names, paths):
                raise missing(path, setting, shown)
        # A column with no name is most often empty, and then no field.
        self._unnamed = {n for n, cell in zip(names, cells, strict=True) if not cell.strip()}
        self._unnamed -= paths.keys()
        self._first_names = names
        self._arrange(names)

    def _arrange(self, names: list[str]) -> None:
        self.names = names
        self.required = max(i for i, name in enumerate(names, 1) if name not in self._unnamed)

    def record(self, cells: Sequence[Any]) -> Record:
        record = dict(zip(self.names, cells, strict=False))
        for name in self._unnamed:
            if record.get(name) is None or not str(record[name]).strip():
                record.pop(name, None)
        return record

    def is_repeated(self, cells: list[str], line: int) -> bool:
        """Whether a row repeats the header, as in joined files. Its order holds from there on."""
        if len(cells) != len(self._cells) or max(map(len, cells)) > self._longest:
            return False
        if len(cells) == 1:  # A lone word in another case is likelier a document.
            return cells == self._cells
        old, new, columns = self._keys, list(map(_key, cells)), range(len(cells))
        if sorted(old) != sorted(new):
            return False
        places = zip(*(sorted(columns, key=keys.__getitem__) for keys in (new, old)), strict=True)
        names = [self._first_names[column] for _, column in sorted(places)]
        if names != self.names:
            log.warning("line %d repeats the header, and changes the columns' order", line)
        self._arrange(names)
        return True


def _distinct(cells: Sequence[str]) -> list[str]:
    """A name for each column. A repeated or missing one is told apart by its column's number."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell.strip() or f"column_{number}"
        while name in names:
            name += f"_{number}"
        names[name] = None
    return list(names)


def _key(name: str) -> str:
    """A name without its letter case, width and word separators."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())

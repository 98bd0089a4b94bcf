"""Finding a table's header, and with it the separator, by the columns that it must have."""

import csv
import logging
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from termsieve.connectors.fields import Fields
from termsieve.errors import InputError

log = logging.getLogger(__name__)

SEPARATORS = ",;\t|"
HEADER_LINES = 100  # How far down a header may stand.


class Header(NamedTuple):
    position: int  # Among the lines searched.
    separator: str
    padded: bool  # A space follows each separator, as in a table typed by hand.
    cells: list[str]


def find_header(lines: Sequence[str], fields: Fields, usual: str) -> Header | None:
    """The first line that has the text columns and the most of the other configured ones."""
    texts = set(map(_key, fields.text))
    wanted = set(map(_key, _configured(fields)))

    def merit(header: Header) -> tuple[int, int, int]:
        return len(wanted & set(map(_key, header.cells))), -header.position, len(header.cells)

    fitting = (row for row in _readings(lines, usual) if texts <= set(map(_key, row.cells)))
    return max(fitting, key=merit, default=None)


def no_header(lines: Sequence[str], fields: Fields, usual: str) -> InputError:
    """The error for a table without its text columns."""
    rows = (row.cells for row in _readings(lines, usual))
    found = next((cells for cells in rows if sum(map(bool, cells)) > 1), [])
    keys = set(map(_key, found))
    return _missing(next(name for name in fields.text if _key(name) not in keys), "text", found)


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
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            padded = 0 < line.count(separator) == line.count(separator + " ")
            yield Header(position, separator, padded, cells)


def _missing(name: str, setting: str, cells: Sequence[str]) -> InputError:
    # With no header, the first row is a document, and a message must not quote it.
    named = [cell.strip() for cell in cells if cell.strip()]
    are_names = named and all(len(cell) <= 40 and len(cell.split()) <= 3 for cell in named)
    advice = f"one of {', '.join(map(repr, named[:30]))}" if are_names else "a name in the header"
    return InputError(f"no column is named {name!r}; set fields.{setting} to {advice}")

"""A snapshot's stoplist and weights, in forms that other programs read."""

import csv
import io
import re
from collections.abc import Iterator
from typing import BinaryIO, Literal

import numpy as np

from termsieve.models.snapshot.snapshot import Snapshot

Kind = Literal["stoplist", "weights"]

# What a spreadsheet would run as a formula, or silently turn into a number, date or truth value.
_NOT_TEXT_IN_A_SPREADSHEET = re.compile(
    r"[\d=+@'\"#$€£¥(.-]|(true|false)$"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ ./-]?\d"
)


def export(snapshot: Snapshot, kind: Kind, out: BinaryIO) -> None:
    """Write the stopped words, one a line; or a CSV table of every term. Both are UTF-8."""
    if kind == "stoplist":
        words = (term for term in snapshot.stoplist() if " " not in term)
        out.write("".join(f"{word}\n" for word in words).encode())
    else:
        table = io.StringIO()
        csv.writer(table).writerows(_weights(snapshot))
        out.write(table.getvalue().encode("utf-8-sig"))  # Excel needs the mark to read UTF-8.


def _weights(snapshot: Snapshot) -> Iterator[tuple[object, ...]]:
    yield "term", "weight", "documents", "class"
    classes = [*map(_as_text, snapshot.origin.classes), ""]
    order = np.lexsort((-snapshot.rows["documents"].astype(np.int64), -snapshot.weights))
    rows = snapshot.rows[order][["weight", "documents", "category"]].tolist()
    for term, (weight, documents, category) in zip(
        snapshot.terms.take(order).tolist(), rows, strict=True
    ):
        yield _as_text(term), float(f"{weight:.6g}"), documents, classes[category]


def _as_text(cell: str) -> str:
    """A leading apostrophe keeps a cell text. A semicolon, where it separates, starts a cell."""
    cell = re.sub(r"(?<=;)(?=\s*[\"=+@-])", "'", cell)
    return f"'{cell}" if _NOT_TEXT_IN_A_SPREADSHEET.match(cell) else cell

"""What every file format is read into."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from termsieve.connectors.formats.rejection import MAX_RECORD_BYTES, Rejection

OVERSIZED = Rejection("oversized", f"the record is longer than {MAX_RECORD_BYTES // 2**20} MiB")

# A record's line, its bytes, and why it cannot be used, if it cannot.
Entry = tuple[int, bytes, Rejection | None]


class Chunk(NamedTuple):
    """Consecutive records, each the bytes of a JSON object on one line."""

    values: list[bytes]
    lines: Sequence[int]  # Where each starts, from 1. In a folder, the document's number.
    broken: dict[int, Rejection]  # By index into `values`, which then holds the raw bytes.

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> "Chunk":
        values: list[bytes] = []
        lines, broken = [], {}
        for line, value, rejection in entries:
            if len(value) > MAX_RECORD_BYTES:
                value, rejection = value[:MAX_RECORD_BYTES], OVERSIZED
            if rejection:
                broken[len(values)] = rejection
            values.append(value)
            lines.append(line)
        return cls(values, lines, broken)

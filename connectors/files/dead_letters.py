"""Rejected records as JSON Lines."""

from typing import NamedTuple

import msgspec

from termsieve.connectors.formats.rejection import Rejection


class DeadLetter(NamedTuple):
    source: str
    line: int  # Or the number of a row, or of a folder's document.
    raw: bytes
    rejection: Rejection

    def __str__(self) -> str:
        return f"{self.source}, line {self.line}: {self.rejection.detail}"

    def to_json(self) -> bytes:
        """The record's bytes are in `raw`, or in `raw_base64` where they are not UTF-8."""
        letter = {"source": self.source.encode(errors="replace").decode(), "line": self.line}
        letter |= self.rejection._asdict()
        try:
            return msgspec.json.encode(letter | {"raw": self.raw.decode()}) + b"\n"
        except UnicodeDecodeError:
            return msgspec.json.encode(letter | {"raw_base64": self.raw}) + b"\n"

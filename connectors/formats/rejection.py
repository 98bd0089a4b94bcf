"""Why a record became a dead letter."""

from typing import Literal, NamedTuple

Reason = Literal["unreadable", "missing_text", "oversized", "name_clash", "bad_time", "missing_key"]

MAX_RECORD_BYTES = 16 * 2**20


class Rejection(NamedTuple):
    reason: Reason
    detail: str  # Logged, so it names settings and limits but never quotes the document.


NOT_UTF8 = Rejection("unreadable", "the record is not UTF-8; in a file, check files.encoding")
OVERSIZED = Rejection("oversized", f"the record is longer than {MAX_RECORD_BYTES >> 20} MiB")
TOO_DEEP = Rejection("oversized", "the record nests too deeply")

"""Logs on standard error: JSON or text, rate-limited, and free of what libraries might quote."""

import json
import logging
import sys
import traceback
from dataclasses import dataclass
from datetime import UTC, datetime

from termsieve.daemon.process.settings import LogSettings

BURST = 10  # Lines that one place in the code may log in a period.
PERIOD = 60.0
_SILENT = logging.CRITICAL + 1


def configure(settings: LogSettings) -> None:
    """Take over the process's logging. May be called again, with other settings."""
    readable = settings.format == "text" or (settings.format == "auto" and sys.stderr.isatty())
    # Libraries retry noisily, and we report the outcome. Below WARNING they print whole records.
    theirs = logging.WARNING if settings.level == "debug" else _SILENT
    handler = _Handler(readable)
    handler.addFilter(lambda record: _is_ours(record) or record.levelno >= theirs)
    handler.addFilter(RateLimit())
    logging.basicConfig(handlers=[handler], level=theirs, force=True)
    logging.getLogger("termsieve").setLevel(settings.level.upper())
    logging.captureWarnings(True)


def _is_ours(record: logging.LogRecord) -> bool:
    return record.name.partition(".")[0] == "termsieve"


@dataclass
class _Allowance:
    since: float
    lines: int = 0


class RateLimit(logging.Filter):
    """The first line after a silenced stretch says how many were `suppressed`."""

    def __init__(self) -> None:
        self._places: dict[tuple[str, int], _Allowance] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        place = record.pathname, record.lineno
        used = self._places.setdefault(place, _Allowance(record.created))
        if not 0 <= record.created - used.since < PERIOD:
            record.suppressed = max(used.lines - BURST, 0)
            used.since, used.lines = record.created, 0
        used.lines += 1
        return used.lines <= BURST


class _Handler(logging.Handler):
    def __init__(self, readable: bool) -> None:
        super().__init__()
        self._render = _as_text if readable else json.dumps

    def emit(self, record: logging.LogRecord) -> None:
        try:
            # Looked up each time, since a progress bar swaps the stream to keep itself last.
            sys.stderr.write(self._render(_fields(record)) + "\n")
        except Exception:
            self.handleError(record)


def _fields(record: logging.LogRecord) -> dict[str, object]:
    fields: dict[str, object] = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": record.getMessage(),
        **getattr(record, "fields", {}),
    }
    if suppressed := getattr(record, "suppressed", 0):
        fields["suppressed"] = suppressed
    if record.exc_info and (error := record.exc_info[1]):
        # Where it happened, but not the exception's own words, which may quote a document.
        fields["error"] = type(error).__name__
        frames = traceback.extract_tb(error.__traceback__)
        fields["stack"] = [f"{frame.filename}:{frame.lineno}" for frame in frames]
    return fields


def _as_text(fields: dict[str, object]) -> str:
    time, level, _, message = (str(fields.pop(k)) for k in ("time", "level", "logger", "message"))
    extras = (f"{name}={value}" for name, value in fields.items())
    clock = f"{datetime.fromisoformat(time).astimezone():%H:%M:%S}"
    return printable(" ".join([clock, f"{level:<7}", message, *extras]))


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that it cannot drive a terminal."""
    return "".join(
        char if char.isprintable() or char in "\u200c\u200d" else ascii(char)[1:-1] for char in text
    )

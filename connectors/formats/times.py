"""Event times, as records and spreadsheets spell them."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from dateutil import parser

_ADVICE = "set fields.time_format to a strptime format, such as %d/%m/%Y %H:%M"
_UNKNOWN = f"the time is not ISO 8601, an e-mail date or an epoch time; {_ADVICE}"
_IMPOSSIBLE = f"the time is not on the calendar or the clock; {_ADVICE}"
# The zones that e-mail may name (RFC 5322), apart from UTC. Other abbreviations are ambiguous.
_ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?(E[+-]?\d+)?")
_FIGURES = re.compile(r"(?<![\d:.])(\d{1,4})([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?![\d:])")
# dateutil refuses a comment at the end, and reads GMT+1 as POSIX does: an hour behind.
_MISLEADING = re.compile(r"\([^()]*\)$|(GMT|UTC?) ?(?=[+-]\d)")
_UNITS = 1, 10**3, 10**6, 10**9
_EARLIEST, _LATEST = 10**8, 10**11  # March 1973 in seconds, and in milliseconds.


class Times:
    """Reads one column of times. The order of day, month and year belongs to the column."""

    def __init__(self, time_format: str | None) -> None:
        self._format = time_format
        self._orders = {"dmy", "mdy", "ymd"}  # Those that fit every date in figures so far.
        # The whole column, where an input can be read twice. It is asked for once at most.
        self.look_ahead: Callable[[], Iterable[list[object]]] | None = None

    def read(self, column: list[object]) -> list[float | ValueError | None]:
        """Seconds since the epoch, or an error that does not quote the value."""
        present = [value for value in column if value is not None]
        if not self._format and (plain := _all_plain(present)):
            found = iter(plain)
            return [None if value is None else next(found) for value in column]
        dates = self._meet(column)
        if self.look_ahead and any(len(self._readings(*figures)) > 1 for figures in dates):
            columns, self.look_ahead = self.look_ahead(), None
            for later in columns:
                self._meet(later)
                if len(self._orders) <= 1:
                    break
        times: list[float | ValueError | None] = []
        for value in column:
            try:
                times.append(self._time(value))
            except ValueError as error:
                times.append(error)
        return times

    def _meet(self, column: list[object]) -> set[tuple[str, ...]]:
        """Learn from a column's dates in figures, and return them."""
        texts = (_normalized(value[:100]) for value in column if isinstance(value, str))
        dates = set() if self._format else {m.groups() for m in map(_FIGURES.search, texts) if m}
        for figures in dates:
            # A date whose year has four digits and comes first says nothing of the others.
            if len(figures[0]) <= 2 and (fitting := _dates(*figures)):
                self._orders &= fitting.keys()
        return dates

    def _readings(self, *figures: str) -> set[date]:
        dates = _dates(*figures)
        return {dates[order] for order in self._orders & dates.keys() or dates}

    def _time(self, value: object) -> float | None:
        if value is None or value != value or (isinstance(value, str) and not value.strip()):
            return None
        if isinstance(value, date):
            return _seconds(datetime.fromisoformat(value.isoformat()))
        if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal):
            raise ValueError("the time is neither text nor a number; check fields.time")
        if len(text := str(value).strip()) > 100:
            raise ValueError("the time is too long to be one; check fields.time")
        if self._format:
            return _formatted(text, self._format)
        if _NUMBER.fullmatch(text := _normalized(text)):
            return _epoch(float(text))
        if figures := _FIGURES.search(text):
            text = text.replace(figures[0], self._date(*figures.groups()).isoformat(), 1)
        try:
            return _seconds(datetime.fromisoformat(text))
        except ValueError:
            return _seconds(_everyday(text))

    def _date(self, *figures: str) -> date:
        readings = self._readings(*figures)
        if len(readings) > 1:
            swapped = len({reading.year for reading in readings}) < len(readings)
            cause = "day could be its month" if swapped else "year could be its first number"
            raise ValueError(f"the date is ambiguous, as its {cause}; {_ADVICE}")
        if not readings:
            raise ValueError(_IMPOSSIBLE)
        return readings.pop()


def _all_plain(values: list[Any]) -> list[float] | None:
    """Most columns hold only ISO 8601, or only recent epoch times, and are read at once."""
    with suppress(TypeError, ValueError, OverflowError):
        if all(type(value) is str and value[4:5] == "-" for value in values):
            return list(map(_seconds, map(datetime.fromisoformat, values)))
        numbers = list(map(float, values))
        for unit in _UNITS:
            if all(3e8 * unit <= number < 1e10 * unit for number in numbers):
                return [number / unit for number in numbers]
    return None


def _normalized(text: str) -> str:
    text = re.sub("[年月]", "/", unicodedata.normalize("NFKC", text)).replace("日", " ")
    return " ".join(text.upper().split())


def _seconds(moment: datetime) -> float:
    """A time without a zone is in UTC, on every machine."""
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _formatted(text: str, time_format: str) -> float:
    with suppress(ValueError, re.error):
        if time_format != "%s":
            return _seconds(datetime.strptime(re.sub(r"^(\d+)\.0$", r"\1", text), time_format))
        if abs(float(text)) < _LATEST:
            return float(text)
    raise ValueError(f"the time does not fit fields.time_format, {time_format}")


def _epoch(number: float) -> float:
    """Seconds, or else milli-, micro- or nanoseconds: the first to give a time before `_LATEST`."""
    if re.fullmatch(r"(19|20)\d{6}(\d{4}|\d{6})?", digits := f"{number:.0f}"):
        # ISO 8601's 20240131 and 20240131120000, which as epoch times are 1970 and after 2500.
        with suppress(ValueError):
            return _seconds(datetime.fromisoformat(f"{digits[:8]}T{digits[8:] or '00'}"))
    if abs(number) < _EARLIEST:
        raise ValueError(
            "the time is too small for an epoch time; set fields.time_format, to %Y for years or "
            "%s for seconds, or format a spreadsheet's day numbers as dates"
        )
    for unit in _UNITS:
        if abs(number) < _LATEST * unit:
            return number / unit
    raise ValueError(f"the time is too large for an epoch time; {_ADVICE}")


@lru_cache(4096)
def _dates(first: str, separator: str, second: str, third: str) -> dict[str, date]:
    """The date that each order of three figures would give."""
    usual = ["dmy"] if separator == "." else ["dmy", "mdy", "ymd"]  # Dots put the day first.
    dates = {}
    for order in ["ymd"] if len(first) > 2 else usual:
        parts = dict(zip(order, (first, second, third), strict=True))
        with suppress(ValueError):
            year = datetime.strptime(parts["y"], "%y" if len(parts["y"]) == 2 else "%Y").year
            dates[order] = date(year, int(parts["m"]), int(parts["d"]))
    return dates


def _everyday(text: str) -> datetime:
    """An e-mail date, or a date in words, with an optional time of day."""
    text = _MISLEADING.sub("", text)
    try:
        # dateutil fills what is missing from a default, so that is tried with two.
        moment = parser.parse(text, default=datetime(4, 1, 1), tzinfos=_offset)
        doubtful = 1 in (moment.month, moment.day) or moment.year == 4
        if doubtful and moment != parser.parse(text, default=datetime(8, 3, 3), tzinfos=_offset):
            raise ValueError
        moment.utcoffset()  # Which raises for an offset of over a day.
    except (ValueError, ArithmeticError) as error:
        out_of_range = isinstance(error.__cause__, ValueError)
        raise ValueError(_IMPOSSIBLE if out_of_range else _UNKNOWN) from None
    return moment


def _offset(zone: str | None, seconds: int | None) -> int:
    if seconds is None and zone not in (None, "UT", *_ZONES):
        raise ValueError
    return 3600 * _ZONES.get(zone or "", 0) if seconds is None else seconds

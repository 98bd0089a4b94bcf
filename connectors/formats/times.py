"""Event times, as records and spreadsheets spell them."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone

_ADVICE = "set fields.time_format to a strptime format, such as %d/%m/%Y %H:%M"
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
# The zones that e-mail may name (RFC 5322), apart from UTC. Other abbreviations are ambiguous.
_ZONES = {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?(e[+-]?\d+)?")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_CLOCK = re.compile(
    r"(?:t|,? (?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<zone>z|utc|gmt|ut|[ecmp][sd]t)? ?"
    r"(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?: ?\([^()]*\))?(?= |$)"
)
_LATEST = 10**11  # The year 5138 in seconds, and March 1973 in milliseconds.


def parse_time(value: object, time_format: str | None) -> float:
    """Seconds since the epoch. A time without a zone is in UTC, on every machine.

    Raises `ValueError`, with a message that does not quote the value.
    """
    if isinstance(value, date):
        return _seconds(value if isinstance(value, datetime) else datetime(*value.timetuple()[:3]))
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("the time is neither text nor a number; check fields.time")
    if time_format:
        try:
            return _seconds(datetime.strptime(str(value).strip(), time_format))
        except (ValueError, re.error):
            raise ValueError(f"the time does not fit fields.time_format, {time_format}") from None
    if not isinstance(value, str):
        return _epoch(value)
    if len(value) > 100:
        raise ValueError("the time is too long to be one; check fields.time")
    text = " ".join(unicodedata.normalize("NFKC", value).lower().split())
    if _NUMBER.fullmatch(text):
        return _epoch(float(text))
    try:
        return _seconds(datetime.fromisoformat(text.upper()))
    except ValueError:
        return _seconds(_everyday(text))


def _seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _epoch(number: float) -> float:
    """Seconds, or else milli-, micro- or nanoseconds: the first to give a time before `_LATEST`."""
    if 19_000_101 <= number <= 21_001_231 or 19e12 <= number < 21.1e12:
        # ISO 8601's 20240131 and 20240131120000, which as epoch times are 1970 and after 2500.
        digits = str(int(number))
        with suppress(ValueError):
            return _seconds(datetime.fromisoformat(f"{digits[:8]}T{digits[8:] or '00'}"))
    for unit in (1, 10**3, 10**6, 10**9):
        if abs(number) < _LATEST * unit:
            return number / unit
    raise ValueError(f"the time is too large for an epoch time; {_ADVICE}")


def _everyday(text: str) -> datetime:
    """An e-mail date, or a date in words or figures with an optional time of day."""
    clock = _CLOCK.search(text)
    rest = f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text
    year, month, day = _date(_WEEKDAY.sub("", rest))
    try:
        midnight = datetime(year, month, day)
        return _at(midnight, clock) if clock else midnight
    except (ValueError, OverflowError):
        raise ValueError(f"the time is not on the calendar or the clock; {_ADVICE}") from None


def _date(text: str) -> tuple[int, int, int]:
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b|[年月日]", " ", text)
    parts = re.findall(r"[^\s,./-]+", text)
    numbers = [part for part in parts if part.isdecimal()]
    months = [
        number
        for part in parts
        for number, name in enumerate(_MONTHS, 1)
        if len(part) >= 3 and name.startswith(part)
    ]
    if len(parts) == 3 and len(numbers) == 2 and months:
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        if len(year) == 4:
            return int(year), months[0], int(day)
        if len(year) == 2:  # As in old e-mail, and as strptime reads %y.
            return int(year) + (1900 if int(year) >= 69 else 2000), months[0], int(day)
    elif len(parts) == len(numbers) == 3:
        first, second, third = map(int, numbers)
        if len(numbers[0]) == 4:
            return first, second, third
        if len(numbers[2]) == 4:
            if "." in text or first > 12 or first == second:  # With dots, the day comes first.
                return third, second, first
            if second > 12:
                return third, first, second
        raise ValueError(f"the date is ambiguous, as its day could be its month; {_ADVICE}")
    raise ValueError(f"the time is not ISO 8601, an e-mail date or an epoch time; {_ADVICE}")


def _at(midnight: datetime, clock: re.Match[str]) -> datetime:
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        zone = timezone(-offset if clock["sign"] == "-" else offset)
    else:
        zone = timezone(timedelta(hours=_ZONES.get(clock["zone"], 0)))
    second = float((clock["second"] or "0").replace(",", "."))
    if second >= 61:
        raise ValueError
    moment = midnight.replace(hour=hour, minute=int(clock["minute"]), tzinfo=zone)
    return moment + timedelta(seconds=second)

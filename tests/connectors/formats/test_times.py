import email.utils
import random
import time
from datetime import UTC, datetime, timedelta, timezone

import pytest

from termsieve.connectors.files import source
from termsieve.connectors.files.reader import Reader
from termsieve.connectors.files.settings import FileSettings
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.formats.times import Times
from tests.connectors.files.samples import save

DAY = datetime(2024, 3, 15, tzinfo=UTC).timestamp()
MOMENT = DAY + 14.5 * 3600


def parse_time(value, time_format):
    [found] = Times(time_format).read([value])
    if isinstance(found, ValueError):
        raise found
    return found


@pytest.fixture(autouse=True)
def far_from_greenwich(monkeypatch):
    monkeypatch.setenv("TZ", "XYZ-9")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    "value",
    [
        "2024-03-15T14:30:00Z",
        " 2024-03-15 14:30 ",
        "2024-03-15t14:30:00.000000000z",
        "2024-03-15T20:00:00+05:30",
        "2024-03-15 09:30:00 -0500",
        "2024-03-15 14:30:00 UTC",
        "20240315T143000Z",
        "20240315143000",
        "Fri, 15 Mar 2024 14:30:00 GMT",
        "Fri, 15 Mar 2024 07:30:00 -0700 (PDT)",
        "15 Mar 24 09:30 EST",
        "Fri Mar 15 14:30:00 +0000 2024",
        "Friday, March 15th, 2024 at 2:30 PM",
        "15-MAR-2024 14:30:00.00",
        "15/03/2024 14:30",
        "3/15/2024 2:30:00 pm",
        "15.03.2024, 15:30 GMT+1",
        "2024/3/15 14:30",
        "3/15/24 14:30",
        "15.03.24 14:30",
        "2024. 3. 15. 14:30",
        "Fri Mar 15 2024 07:30:00 GMT-0700 (Pacific Daylight Time)",
        202403151430,
        datetime(2024, 3, 15, 14, 30),
        "２０２４年３月１５日 14:30",
        int(MOMENT),
        MOMENT,
        str(MOMENT),
        int(MOMENT) * 10**3,
        f"{MOMENT * 1000:.9E}",
        int(MOMENT) * 10**6,
        int(MOMENT) * 10**9,
    ],
)
def test_spellings_of_one_moment(value):
    assert parse_time(value, None) == MOMENT


@pytest.mark.parametrize(
    "value", ["2024-03-15", "20240315", 20240315, "15 March 2024", "3/15/2024 12:00 AM"]
)
def test_a_date_is_its_midnight(value):
    assert parse_time(value, None) == DAY


def test_seeded_moments_round_trip():
    rng = random.Random(0)
    for _ in range(500):
        seconds = rng.randrange(10**8, 4 * 10**9)
        moment = datetime.fromtimestamp(
            seconds, timezone(timedelta(minutes=15 * rng.randint(-48, 56)))
        )
        for value in (moment.isoformat(), email.utils.format_datetime(moment), seconds * 1000):
            assert parse_time(value, None) == seconds


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("01/02/2024", "ambiguous"),
        ("1-2-2024 10:00", "ambiguous"),
        ("15/03/24", "year could be its first"),
        ("15 March", "not ISO 8601"),
        ("14:30", "not ISO 8601"),
        ("15 Mar 2024 14:30 +9900", "not ISO 8601"),
        (2010, "too small"),
        ("45366.5", "too small"),
        ("202403", "too small"),
        ("2024-02-30", "calendar"),
        ("2024-03-15 25:00", "calendar"),
        ("15 Mar 2024 14:30 IST", "not ISO 8601"),
        ("March 2024", "not ISO 8601"),
        ("yesterday", "not ISO 8601"),
        ("1e999", "too large"),
        (10**40, "too large"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_refusal_names_the_cause_and_the_setting_but_not_the_value(value, cause):
    with pytest.raises(ValueError, match=rf"{cause}.*fields\.time_format") as caught:
        parse_time(value, None)
    assert str(value) not in str(caught.value)


@pytest.mark.parametrize("value", [True, [], "9" * 5000], ids=type)
def test_other_values_are_refused(value):
    with pytest.raises(ValueError, match=r"fields\.time"):
        parse_time(value, None)


def test_a_format_settles_an_ambiguous_date():
    assert parse_time("01/02/2024", "%d/%m/%Y") == parse_time("2024-02-01", None)
    assert parse_time("01/02/2024", "%m/%d/%Y") == parse_time("2024-01-02", None)
    with pytest.raises(ValueError, match=r"does not fit fields\.time_format"):
        parse_time("secret", "%d/%m/%Y")
    assert parse_time(2024.0, "%Y") == parse_time("2024-01-01", None)
    assert parse_time(7, "%s") == 7


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y %H:%M", "%m-%d-%y", "%-d.%-m.%y"])
@pytest.mark.parametrize("block", [30, 2**19])
def test_the_order_of_day_and_month_belongs_to_the_column(tmp_path, monkeypatch, spelling, block):
    monkeypatch.setattr(source, "BLOCK_BYTES", block)
    days = [datetime(2023, 1, 1, tzinfo=UTC) + timedelta(n) for n in range(365)]
    path = save(tmp_path, "a.csv", "text,at\n" + "".join(f"a,{d:{spelling}}\n" for d in days))
    with Reader(path, Fields(time="at"), FileSettings()) as reader:
        times = [time for batch, _ in reader.batches() for time in batch.times]
    assert times == [day.timestamp() for day in days]


def test_a_column_with_both_orders_settles_nothing():
    first, second, third = Times(None).read(["15/03/2024", "03/15/2024", "01/02/2024"])
    assert first == second == DAY
    assert "day could be its month" in str(third)


def test_epoch_digits_are_never_taken_for_an_iso_date():
    assert Times(None).read(["1701011200000", None]) == [1701011200, None]
